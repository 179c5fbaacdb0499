// Package remat undoes value numbering where keeping a value in a local
// takes more bytes than working it out again.
//
//	a = wrap x; load a; ..; store a   =>   a = wrap x; load a; ..; b = wrap x; store b
package remat

import (
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type recomputer struct {
	f      *ir.Func
	values []usage
	insts  []ir.Value
}

type usage struct {
	uses     int
	atHome   bool // one use is in the value's own block
	onEdge   bool
	repeated bool
}

// Run repeats the cheap values of f at each of their uses.
func Run(w *pass.Worker, f *ir.Func) {
	r := pass.Scratch[recomputer](w)
	r.f = f
	r.count()
	found := false
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if r.values[v].uses > 1 && r.worthRepeating(v) || r.worthRereading(v) {
				r.values[v].repeated, found = true, true
				w.Count("recompute/value")
			}
		}
	}
	if !found {
		return
	}
	for _, b := range f.Blocks() {
		r.insts = r.insts[:0]
		for _, v := range f.Insts(b) {
			if u := r.values[v]; !u.repeated || u.onEdge {
				r.operands(v)
				r.insts = append(r.insts, v)
			}
		}
		r.operands(f.Term(b))
		f.SetInsts(b, r.insts)
	}
}

func (r *recomputer) count() {
	f := r.f
	r.values = dense.Cleared(r.values, f.NumValues())
	note := func(user ir.Value, b ir.Block) {
		for _, v := range f.Args(user) {
			u := &r.values[v]
			u.uses++
			u.atHome = u.atHome || f.BlockOf(v) == b
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			note(v, b)
		}
		note(f.Term(b), b)
		for _, e := range f.Succs(b) {
			for _, v := range f.EdgeArgs(e) {
				r.values[v].onEdge = true
			}
		}
	}
}

// worthRepeating looks at ops on one value that is in a local anyway, and perhaps a constant.
func (r *recomputer) worthRepeating(v ir.Value) bool {
	f, u, args := r.f, r.values[v], r.f.Args(v)
	if u.onEdge || len(args) == 0 || len(args) > 2 || f.Effects(v) != 0 || f.Guarded(v) || f.IsConst(args[0]) {
		return false
	}
	size := bytecost.LocalAccess + f.Instr(v).Size()
	if len(args) == 2 {
		if !f.IsConst(args[1]) {
			return false
		}
		size += f.Instr(args[1]).Size()
	}
	if x := r.values[args[0]]; x.repeated || x.uses == 1 && f.Op(args[0]) != ir.OpParam {
		return false
	}
	shared := size + bytecost.LocalAccess*u.uses
	if !u.atHome {
		shared += bytecost.LocalAccess
	}
	return size*u.uses <= shared
}

// worthRereading looks at reads of a constant object, whose local would need a declaration of its own.
func (r *recomputer) worthRereading(v ir.Value) bool {
	f, u := r.f, r.values[v]
	if f.Op(v) != wasm.GlobalGet || !f.Type(v).IsRef() || f.Effects(v) != 0 || u.uses == 0 {
		return false
	}
	return (f.Instr(v).Size()-bytecost.LocalAccess)*(u.uses-1) <= 2*bytecost.LocalAccess+bytecost.LocalAccess
}

func (r *recomputer) operands(user ir.Value) {
	f := r.f
	for i, v := range f.Args(user) {
		if r.values[v].repeated {
			again := f.Duplicate(f, v, f.Args(v)...)
			f.SetArg(user, i, again)
			r.insts = append(r.insts, again)
		}
	}
}
