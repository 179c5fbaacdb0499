// Package retype gives a whole program the least types that it validates with.
//
// Every value, private global, signature and field gets the join of what flows into it, which
// makes casts needless. A private type then keeps only the fields that are accessed through it,
// is mutable only where it is written, and has a supertype only where a flow or a cast needs one.
// Nothing here rests on what values can be, only on how they are declared to move.
package retype

import (
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run retypes p. The new private types follow the old ones, which are left for the sweep.
func Run(w *pass.Worker, p *program.Program) {
	r := &retyper{w: w, p: p, constants: map[wasm.ValType]*slot{}}
	r.declareFields()
	r.declareItems()
	r.infer()
	for _, b := range r.bodies {
		r.simplify(b)
	}
	r.findHierarchy()
	r.rename()
}

type retyper struct {
	w *pass.Worker
	p *program.Program

	bodies    []*body
	queue     []*body
	constants map[wasm.ValType]*slot
	globals   []slot
	// A function that is only called directly has a signature of its own. The others share their type's.
	ownSignatures, typeSignatures []*signature
	fields                        [][]field // by type

	hierarchy
	naming
}

// body is a function or an initializer.
type body struct {
	f      *ir.Func
	init   *program.Initializer
	types  []wasm.ValType // by value; zero where nothing has flowed yet
	queued bool
	// listens says that it is among the readers of every slot that it reads.
	listens map[*slot]bool
}

func (b *body) blocks() []ir.Block {
	if b.init != nil {
		return []ir.Block{b.init.Block}
	}
	return b.f.Blocks()
}

// slot is a place with a declared type.
type slot struct {
	declared wasm.ValType
	joined   wasm.ValType // of what flows in
	fixed    bool         // it keeps its declared type
	// strict says that it must not come to admit null, since what is read from it cannot be checked on the way.
	strict  bool
	readers []*body
	field   *field // that it is the type of, if any
}

type signature struct{ params, results []slot }

func newSlot(t wasm.ValType, fixed bool) slot {
	if fixed = fixed || !t.IsRef(); fixed {
		return slot{declared: t, joined: t, fixed: true, strict: true}
	}
	return slot{declared: t}
}

// constant returns a slot of the fixed type t.
func (r *retyper) constant(t wasm.ValType) *slot {
	if r.constants[t] == nil {
		r.constants[t] = new(newSlot(t, true))
	}
	return r.constants[t]
}

func newSignature(t *wasm.Type, fixed bool) *signature {
	s := &signature{}
	for _, param := range t.Params {
		s.params = append(s.params, newSlot(param, fixed))
	}
	for _, result := range t.Results {
		s.results = append(s.results, newSlot(result, fixed))
	}
	return s
}

func (r *retyper) declareItems() {
	m := r.p.Module.Module
	for i, public := range stackcode.Public(m, wasm.GlobalSpace) {
		r.globals = append(r.globals, newSlot(m.Globals[i].Type, public))
	}
	r.declareSignatures()
	shared := make([]wasm.ValType, r.p.Init.NumValues())
	for i := range r.p.Initializers {
		r.bodies = append(r.bodies, &body{f: r.p.Init, init: &r.p.Initializers[i], types: shared})
	}
	for _, f := range r.p.Bodies {
		if f != nil {
			r.bodies = append(r.bodies, &body{f: f, types: make([]wasm.ValType, f.NumValues())})
		}
	}
}

func (r *retyper) declareSignatures() {
	m := r.p.Module.Module
	// A function type stays as it is if the host may call through it, if it is a tag's, or if it must agree with a relative.
	fixed := append([]bool(nil), r.p.Public...)
	for t := range wasm.TypeIdx(len(m.Types)) {
		if super, ok := program.Super(m, t); ok {
			fixed[t], fixed[super] = true, true
		}
	}
	for f, called := range r.p.HostCalled {
		fixed[m.Funcs[f].Type] = fixed[m.Funcs[f].Type] || called
	}
	for _, tag := range m.Tags {
		fixed[tag.Type] = true
	}
	r.typeSignatures, r.ownSignatures = make([]*signature, len(m.Types)), make([]*signature, len(m.Funcs))
	for t := range m.Types {
		if m.Types[t].Kind == wasm.FuncKind {
			r.typeSignatures[t] = newSignature(&m.Types[t], fixed[t])
		}
	}
	for f, referenced := range r.p.Referenced() {
		if r.p.Bodies[f] != nil && !referenced && !r.p.HostCalled[f] {
			r.ownSignatures[f] = newSignature(m.FuncType(wasm.FuncIdx(f)), false)
		}
	}
	r.p.EachBlock(func(f *ir.Func, b ir.Block) {
		if ir.IsTailCall(f.TermOp(b)) {
			results := r.callee(f.Instr(f.Term(b))).results
			for i := range results {
				results[i].strict = true
			}
		}
	})
}

func (r *retyper) signatureOf(f wasm.FuncIdx) *signature {
	if own := r.ownSignatures[f]; own != nil {
		return own
	}
	return r.typeSignatures[r.p.Funcs[f].Type]
}

func (r *retyper) callee(call wasm.Instr) *signature {
	if call.Op == wasm.Call || call.Op == wasm.ReturnCall {
		return r.signatureOf(call.Func())
	}
	return r.typeSignatures[call.Type()]
}
