package flow

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// isArithmetic reports whether op computes one scalar from one or two others.
func isArithmetic(op wasm.Op) bool {
	o := fold.Describe(op)
	return o.Kind != fold.None && !o.Vector
}

func (b *body) findStored() {
	f := b.f
	if f.Term(ir.Entry) == ir.NoValue {
		return // the initializers, whose operands are single numbers
	}
	for _, block := range f.Blocks() {
		for v := range program.Instructions(f, block) {
			args := f.Args(v)
			switch op := f.Op(v); {
			case op == wasm.BrIf || op == wasm.BrTable || isArithmetic(op):
				continue
			case op == wasm.CallIndirect || op == wasm.ReturnCallIndirect:
				args = args[:len(args)-1]
			}
			for _, arg := range args {
				b.stored[arg] = true
			}
		}
		for _, e := range f.Succs(block) {
			for _, arg := range f.EdgeArgs(e) {
				b.stored[arg] = true
			}
		}
	}
}

// updateArithmetic computes on sets, as a test of a class id needs. A counter would grow its set
// one number at a time, so several results are kept only where they cannot come round again.
func (a *analysis) updateArithmetic(in *instruction) {
	b, f := in.body, in.body.f
	args, o, result := f.Args(in.v), fold.Describe(f.Op(in.v)), b.node(in.v)
	xs, ys := a.lists[a.setOf(b, args[0])], a.lists[a.setOf(b, args[len(args)-1])]
	if len(xs) == 0 || len(ys) == 0 {
		return
	}
	if len(args) == 1 {
		ys = ys[:1]
	}
	several := len(xs)*len(ys) > 1
	if xs[0] == a.anyNumber || ys[0] == a.anyNumber || min(len(xs), len(ys)) > 1 || several && b.stored[in.v] && !o.Kind.Compares() && o.Kind != fold.Eqz {
		a.add(result, a.of(a.anyNumber))
		return
	}
	var results []atom
	for _, x := range xs {
		for _, y := range ys {
			bits, ok := o.Scalar(a.atoms[x].constant.Bits, a.atoms[y].constant.Bits)
			if !ok {
				a.add(result, a.of(a.anyNumber))
				return
			}
			results = append(results, a.constant(fold.Number{bits}.Instr(f.Type(in.v))))
		}
	}
	a.add(result, a.ofUnsorted(results))
}

// unpacked returns what a read of a packed field yields, given what was stored there.
func (a *analysis) unpacked(stored set, t wasm.ValType, signed bool) set {
	width := t.PackedBits()
	var results []atom
	for _, x := range a.lists[stored] {
		if x == a.anyNumber {
			return stored
		}
		n := a.atoms[x].constant.Bits & fold.Mask(width)
		if signed {
			n = uint64(fold.Signed(n, width))
		}
		results = append(results, a.constant(wasm.ConstI32(int32(n))))
	}
	return a.ofUnsorted(results)
}

func (s *sets) ofUnsorted(numbers []atom) set {
	slices.Sort(numbers)
	return s.of(slices.Compact(numbers)...)
}
