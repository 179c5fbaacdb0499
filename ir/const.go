package ir

import (
	"math/bits"

	"wopt/internal/dense"
	"wopt/wasm"
)

// constTable interns constants by open addressing, so equal constants are one Value.
type constTable struct {
	slots []Value
	used  int
}

func (t *constTable) reset() { t.slots, t.used = dense.Cleared(t.slots, 64), 0 }

// adopt enters the first n values of f, which are distinct constants.
func (t *constTable) adopt(f *Func, n int) {
	t.slots, t.used = dense.Cleared(t.slots, max(64, 4<<bits.Len(uint(n)))), n
	for v := Value(1); int(v) <= n; v++ {
		*t.slot(f, f.values[v].Instr) = v
	}
}

func (t *constTable) slot(f *Func, in wasm.Instr) *Value {
	hash := (in.Bits ^ uint64(in.Op)<<48 ^ uint64(in.A)<<16 ^ uint64(in.B)<<24) * 0x9e3779b97f4a7c15
	mask := len(t.slots) - 1
	for i := int(hash>>33) & mask; ; i = (i + 1) & mask {
		if v := t.slots[i]; v == NoValue || f.values[v].Instr == in {
			return &t.slots[i]
		}
	}
}

func (t *constTable) grow(f *Func) {
	old := append(f.valueLists.Make(len(t.slots)), t.slots...)
	t.slots = dense.Cleared(t.slots, 4*len(old))
	for _, v := range old {
		if v != NoValue {
			*t.slot(f, f.values[v].Instr) = v
		}
	}
}

// IsConstOp reports whether op pushes a constant: a number, a vector, a null or a function.
func IsConstOp(op wasm.Op) bool {
	switch op {
	case wasm.I32Const, wasm.I64Const, wasm.F32Const, wasm.F64Const, wasm.V128Const, wasm.RefNull, wasm.RefFunc:
		return true
	}
	return false
}

// IsConst reports whether v is a constant.
func (f *Func) IsConst(v Value) bool { return IsConstOp(f.values[v].Op) }

// Const returns the constant that in pushes. Equal constants are the same Value.
func (f *Func) Const(in wasm.Instr) Value {
	in.Pos = 0
	slot := f.consts.slot(f, in)
	if *slot != NoValue {
		return *slot
	}
	v := f.Make(in, f.constType(in))
	*slot = v
	if f.consts.used++; 2*f.consts.used > len(f.consts.slots) {
		f.consts.grow(f)
	}
	return v
}

func (f *Func) constType(in wasm.Instr) wasm.ValType {
	switch in.Op {
	case wasm.RefNull:
		return in.ValType()
	case wasm.RefFunc:
		if !f.module.TypedRefs() {
			return wasm.FuncRef
		}
		return wasm.RefTo(wasm.DefinedHeap(f.module.Funcs[in.Func()].Type), false)
	}
	return in.Op.Info().Results[0]
}

// Int returns the constant of type i32 or i64 with the low bits of bits.
func (f *Func) Int(t wasm.ValType, bits uint64) Value {
	if t == wasm.I32 {
		return f.Const(wasm.ConstI32(int32(bits)))
	}
	return f.Const(wasm.ConstI64(int64(bits)))
}

// IntValue returns the bits of an i32 or i64 constant, zero-extended.
func (f *Func) IntValue(v Value) (uint64, bool) {
	if x := &f.values[v]; x.Op == wasm.I32Const || x.Op == wasm.I64Const {
		return x.Bits, true
	}
	return 0, false
}

// Undefined returns a constant of the defaultable type t that stands for any value. Passes see a zero
// of its own; lowering stores nothing for it on an edge. The prover does not know it.
//
// Deprecated: it is for wopt's own passes.
func (f *Func) Undefined(t wasm.ValType) Value {
	in := wasm.Zero(t)
	in.Small = undefined
	return f.Const(in)
}

// IsUndefined reports whether v came from Undefined.
//
// Deprecated: it is for wopt's own passes.
func (f *Func) IsUndefined(v Value) bool { return f.values[v].Small == undefined && f.IsConst(v) }

// undefined goes in a field that no constant uses.
const undefined = 1
