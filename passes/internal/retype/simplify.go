package retype

import (
	"slices"

	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// simplify gives a body its inferred types, still in terms of the old type section, and drops the casts that they settle.
func (r *retyper) simplify(b *body) {
	f := b.f
	settle := func(v ir.Value) {
		if declared := f.Type(v); declared.IsRef() {
			b.types[v] = r.orBottom(b.types[v], declared)
			f.SetType(v, b.types[v])
		}
	}
	var insts []ir.Value
	for _, block := range slices.Clone(b.blocks()) {
		insts = insts[:0]
		for _, p := range f.Params(block) {
			settle(p)
		}
		cut := false
		for v := range program.Instructions(f, block) {
			for i := range f.NumResults(v) {
				settle(f.Result(v, i))
			}
			if missing, ok := r.missingObject(b, v); ok {
				insts, cut = append(insts, program.NullCheck(f, v, missing)), true
				break
			}
			insts = r.checkOperands(b, v, insts)
			if v != f.Term(block) && r.stays(b, v) {
				insts = append(insts, v)
			}
		}
		if f.SetInsts(block, insts); cut {
			program.Cut(f, block, len(insts))
		}
	}
	if b.init == nil {
		f.RemoveUnreachable()
	}
}

// missingObject returns an operand that the access v needs to be an object, but that can only be null.
func (r *retyper) missingObject(b *body, v ir.Value) (ir.Value, bool) {
	if op := b.f.Op(v); isAccess(op) {
		if _, ok := r.receiver(b, v, 0); !ok {
			return b.f.Arg(v, 0), true
		}
		if op == wasm.ArrayCopy {
			if _, ok := r.receiver(b, v, 2); !ok {
				return b.f.Arg(v, 2), true
			}
		}
	}
	return ir.NoValue, false
}

// checkOperands restores the type of what came from a field that admits null only for the sake of unread objects.
func (r *retyper) checkOperands(b *body, v ir.Value, insts []ir.Value) []ir.Value {
	f := b.f
	r.flows(b, v, func(from wasm.ValType, to *slot, operand int) {
		if operand != noOperand && from.Nullable() && !r.final(to).Nullable() {
			check := f.Make(wasm.Instr{Op: wasm.RefAsNonNull}, from.WithNull(false), f.Arg(v, operand))
			f.Guard(check)
			f.SetArg(v, operand, check)
			insts = append(insts, check)
		}
	})
	return insts
}

// stays brings the types that v names up to date, and reports whether v is still needed.
func (r *retyper) stays(b *body, v ir.Value) bool {
	f := b.f
	in := f.Instr(v)
	switch op := in.Op; {
	case op == wasm.RefCast || op == wasm.RefAsNonNull:
		switch operand := r.typeOf(b, f.Arg(v, 0)); {
		case r.p.Subtyping.IsSubtype(operand, f.Type(v)):
			r.w.Count("retype/cast")
			f.Replace(v, f.Arg(v, 0))
			return false
		case op == wasm.RefAsNonNull || operand.Heap() == f.Type(v).Heap() && f.Effects(v)&wasm.AnyTrap == 0:
			in.Op, in.A = wasm.RefAsNonNull, 0
		default:
			in.A = uint32(f.Type(v))
		}
	case op == wasm.RefTest:
		in.A = uint32(r.meet(r.typeOf(b, f.Arg(v, 0)), in.ValType()))
	case op == wasm.SelectT:
		in.A = uint32(f.Type(v))
	case isAccess(op):
		t, _ := r.receiver(b, v, 0)
		if in.A = uint32(t); op == wasm.ArrayCopy {
			t, _ = r.receiver(b, v, 2)
			in.B = uint32(t)
		}
	default:
		return true
	}
	f.Rewrite(v, in, f.Args(v)...)
	return true
}
