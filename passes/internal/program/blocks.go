package program

import (
	"iter"

	"wopt/ir"
	"wopt/wasm"
)

// Instructions yields the instructions of b, and then its terminator.
func Instructions(f *ir.Func, b ir.Block) iter.Seq[ir.Value] {
	return func(yield func(ir.Value) bool) {
		for _, v := range f.Insts(b) {
			if !yield(v) {
				return
			}
		}
		yield(f.Term(b))
	}
}

// Cut ends b with unreachable after its first n instructions.
func Cut(f *ir.Func, b ir.Block, n int) {
	f.SetInsts(b, f.Insts(b)[:n])
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
}

// NullCheck returns an instruction that traps, in the place of v, where ref is null.
func NullCheck(f *ir.Func, v, ref ir.Value) ir.Value {
	return f.Make(wasm.Instr{Op: wasm.RefAsNonNull, Pos: f.Instr(v).Pos}, f.Type(ref).WithNull(false), ref)
}

// Zero returns the constant zero of a number type, or the null that fits every nullable type of t's hierarchy.
func Zero(f *ir.Func, t wasm.ValType) ir.Value {
	if t.IsRef() {
		t = wasm.RefTo(f.Module().BottomHeap(t.Heap()), true)
	}
	return f.Const(wasm.Zero(t))
}

// IsZero reports whether v is the value that a field has by default.
func IsZero(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == wasm.RefNull || f.IsConst(v) && !f.Type(v).IsRef() && f.Instr(v) == wasm.Zero(f.Type(v))
}

// IsAccess reports whether op reads or writes the struct or array that is its first operand.
func IsAccess(op wasm.Op) bool {
	return op >= wasm.StructGet && op <= wasm.StructSet || op >= wasm.ArrayGet && op <= wasm.ArrayInitElem
}
