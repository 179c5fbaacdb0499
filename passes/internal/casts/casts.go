// Package casts removes the casts and null checks that neither a trap nor validation needs. It
// runs late, since until then a cast tells the other passes something.
package casts

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type remover struct {
	f *ir.Func
	// needed marks the casts that some use needs the type of.
	needed          []bool
	params, results []wasm.ValType
}

func isCast(op wasm.Op) bool { return op == wasm.RefCast || op == wasm.RefAsNonNull }

// Run removes needless casts from f.
func Run(w *pass.Worker, f *ir.Func) {
	if !f.Module().TypedRefs() {
		return
	}
	r := pass.Scratch[remover](w)
	r.f, r.needed = f, dense.Cleared(r.needed, f.NumValues())
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			r.noteOperands(v)
		}
		r.noteOperands(f.Term(b))
		for _, e := range f.Succs(b) {
			for i, arg := range f.EdgeArgs(e) {
				r.note(arg, f.Type(f.Params(f.To(e))[i]))
			}
		}
	}
	for _, b := range f.Blocks() {
		insts := slices.Clone(f.Insts(b))
		for i, v := range insts {
			if int(v) >= len(r.needed) || !isCast(f.Op(v)) || r.needed[v] {
				continue
			}
			if f.Effects(v)&wasm.AnyTrap != 0 {
				if !r.isCheckedNext(v, insts[i+1:]) {
					continue
				}
				// The access may have been guarded by the check that it now makes itself.
				next := insts[i+1]
				insts[i+1] = f.Make(f.Instr(next), f.Type(next), f.Args(next)...)
				f.Replace(next, insts[i+1])
			}
			w.Count("casts/removed")
			f.Replace(v, f.Arg(v, 0))
			insts[i] = ir.NoValue
		}
		f.SetInsts(b, slices.DeleteFunc(insts, func(v ir.Value) bool { return v == ir.NoValue }))
	}
}

// isCheckedNext reports whether v is a null check that the next instruction would make, before anything else, as well.
func (r *remover) isCheckedNext(v ir.Value, rest []ir.Value) bool {
	f := r.f
	if f.Op(v) != wasm.RefAsNonNull || len(rest) == 0 {
		return false
	}
	op := f.Op(rest[0])
	return (op >= wasm.StructGet && op <= wasm.StructSet || op >= wasm.ArrayGet && op <= wasm.ArrayLen) && f.Arg(rest[0], 0) == v
}

func (r *remover) noteOperands(v ir.Value) {
	f := r.f
	args := f.Args(v)
	if !slices.ContainsFunc(args, func(arg ir.Value) bool { return isCast(f.Op(arg)) }) {
		return
	}
	var known bool
	switch in := f.Instr(v); in.Op {
	case wasm.Return:
		r.params, known = append(r.params[:0], f.Results()...), true
	case wasm.RefIsNull:
		return
	case wasm.RefCast: // it may go too
	default:
		r.params, r.results, known = f.Module().Signature(in, r.params[:0], r.results[:0])
	}
	for i, arg := range args {
		if known {
			r.note(arg, r.params[i])
		} else {
			r.needed[arg] = true
		}
	}
}

// note records a use of v that takes any value of the type wanted.
func (r *remover) note(v ir.Value, wanted wasm.ValType) {
	if f := r.f; isCast(f.Op(v)) && !f.Module().Subtyping().IsSubtype(f.Type(f.Arg(v, 0)), wanted) {
		r.needed[v] = true
	}
}
