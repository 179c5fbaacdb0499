// Package program holds a whole module in SSA form at once, its constant
// expressions included, for the passes that reason about all of it.
package program

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Program is a module with every body unpacked.
type Program struct {
	*ir.Module
	// Bodies is nil for an import, and for a function that nothing can call.
	Bodies []*ir.Func
	// Init has a block for each of Initializers, which returns the expression's value. No edge joins them.
	Init         *ir.Func
	Initializers []Initializer
	Subtyping    *wasm.Subtyping
	// Public marks the types that the host may know, which must stay as they are.
	Public []bool
	// HostCalled marks the functions that the host may get a reference to. Their signatures must stay.
	HostCalled []bool
}

// Load unpacks m. It returns nil if some function is not lifted, or if two types are equal, as none are after a sweep.
func Load(c *pass.Context, m *ir.Module) (*Program, error) {
	p := &Program{Module: m, Bodies: make([]*ir.Func, len(m.Funcs)), Subtyping: m.Subtyping()}
	if HasEqualTypes(m.Module, p.Subtyping) {
		return nil, nil
	}
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		if m.Funcs[f].Import == nil && !m.Lifted(f) {
			return nil, nil
		}
	}
	if len(m.Funcs) == 0 {
		return nil, nil
	}
	p.Public, p.HostCalled = PublicTypes(m.Module, c.Assume), make([]bool, len(m.Funcs))
	p.liftInitializers()
	return p, c.ForEach(len(m.Funcs), func(_ *pass.Worker, i int) error {
		if f := wasm.FuncIdx(i); m.Lifted(f) && m.Usage(f).Live() {
			p.Bodies[i] = new(ir.Func)
			p.Bodies[i].Load(m, f)
		}
		return nil
	})
}

// Store packs the program back into its module. Functions without a body are emptied.
func (p *Program) Store() {
	p.storeInitializers()
	p.declareFuncRefs()
	// An old summary may no longer be true, so callees are packed first, and one on a cycle counts as unknown.
	order := p.calleesFirst()
	for _, index := range order {
		p.SetBody(index, ir.Body{})
	}
	var packer ir.Packer
	var empty ir.Func
	for _, index := range order {
		f := p.Bodies[index]
		if p.Funcs[index].Origin.Specialized = true; f == nil {
			f = &empty
			f.Reset(p.Module, index)
			f.SetTerm(ir.Entry, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
		}
		f.Tie()
		p.SetBody(index, packer.Pack(f))
	}
}

// calleesFirst lists the defined functions in a postorder of the call graph as it was loaded.
func (p *Program) calleesFirst() (order []wasm.FuncIdx) {
	seen := make([]bool, len(p.Funcs))
	var visit func(f wasm.FuncIdx)
	visit = func(f wasm.FuncIdx) {
		if seen[f] || !p.Lifted(f) {
			return
		}
		seen[f] = true
		for _, site := range p.Calls(f) {
			visit(site.Callee)
		}
		order = append(order, f)
	}
	for f := range wasm.FuncIdx(len(p.Funcs)) {
		visit(f)
	}
	return order
}

// Referenced marks the functions that code or an initializer takes a reference to.
func (p *Program) Referenced() []bool {
	referenced := make([]bool, len(p.Funcs))
	note := func(f *ir.Func, values []ir.Value) {
		for _, v := range values {
			if f.Op(v) == wasm.RefFunc {
				referenced[f.Instr(v).Func()] = true
			}
		}
	}
	p.EachBlock(func(f *ir.Func, b ir.Block) {
		for v := range Instructions(f, b) {
			note(f, f.Args(v))
		}
		for _, e := range f.Succs(b) {
			note(f, f.EdgeArgs(e))
		}
	})
	return referenced
}

// declareFuncRefs makes a declarative segment list every function with a reference, since
// that is how later passes of the trip know that it has callers which they cannot see.
func (p *Program) declareFuncRefs() {
	declared := wasm.Elem{Mode: wasm.Declarative, Type: wasm.RefTo(wasm.HeapFunc, false)}
	for f, referenced := range p.Referenced() {
		if referenced {
			declared.Items = append(declared.Items, wasm.ConstExpr{{Op: wasm.RefFunc, A: uint32(f)}})
		}
	}
	for i := range p.Elems {
		if p.Elems[i].Mode == wasm.Declarative {
			p.Elems[i].Items = nil
		}
	}
	if len(declared.Items) > 0 {
		p.Elems = append(slices.Clip(p.Elems), declared)
	}
}

// EachBlock visits the blocks of the initializers, and the reachable ones of every body.
func (p *Program) EachBlock(visit func(f *ir.Func, b ir.Block)) {
	for _, init := range p.Initializers {
		visit(p.Init, init.Block)
	}
	for _, f := range p.Bodies {
		if f != nil {
			for _, b := range f.Blocks() {
				visit(f, b)
			}
		}
	}
}
