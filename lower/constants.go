package lower

import (
	"math"
	"math/bits"

	"wopt/ir"
	"wopt/wasm"
)

// isZero reports whether v is what a declared local holds at first.
func isZero(f *ir.Func, v ir.Value) bool {
	return f.BlockOf(v) == ir.NoBlock && f.Type(v).Defaultable() && f.Instr(v) == wasm.Zero(f.Type(v))
}

// isLongZero reports whether v is a zero that is shorter to read from a local that nothing sets.
func isLongZero(f *ir.Func, v ir.Value) bool {
	op := f.Op(v)
	return (op == wasm.F32Const || op == wasm.F64Const || op == wasm.V128Const) && isZero(f, v)
}

// shortForm returns a constant and an op on it that yield exactly what in does,
// in fewer bytes. The op is zero if there are none.
func shortForm(in wasm.Instr) (wasm.Instr, wasm.Op) {
	short, then := in, wasm.Op(0)
	consider := func(exact bool, operand wasm.Instr, op wasm.Op) {
		if exact && formSize(operand, op) < formSize(short, then) {
			short, then = operand, op
		}
	}
	switch in.Op {
	case wasm.F32Const:
		if x := math.Float32frombits(uint32(in.Bits)); x > -1<<31 && x < 1<<31 {
			consider(math.Float32bits(float32(int32(x))) == uint32(in.Bits), wasm.ConstI32(int32(x)), wasm.F32ConvertI32S)
		}
	case wasm.F64Const:
		x := math.Float64frombits(in.Bits)
		if math.Abs(x) < 1<<31 {
			consider(math.Float64bits(float64(int32(x))) == in.Bits, wasm.ConstI32(int32(x)), wasm.F64ConvertI32S)
		}
		consider(float64(float32(x)) == x, wasm.Instr{Op: wasm.F32Const, Bits: uint64(math.Float32bits(float32(x)))}, wasm.F64PromoteF32)
	case wasm.V128Const:
		low, high := in.V128()
		repeats := func(width int) bool { return low == high && bits.RotateLeft64(low, width) == low }
		consider(repeats(32), wasm.ConstI32(int32(low)), wasm.I32x4Splat)
		consider(repeats(16), wasm.ConstI32(int32(int16(low))), wasm.I16x8Splat)
		consider(repeats(8), wasm.ConstI32(int32(int8(low))), wasm.I8x16Splat)
		consider(repeats(64), wasm.ConstI64(int64(low)), wasm.I64x2Splat)
	}
	return short, then
}

func formSize(operand wasm.Instr, op wasm.Op) int {
	if op == 0 {
		return operand.Size()
	}
	return operand.Size() + wasm.Instr{Op: op}.Size()
}

func shortSize(in wasm.Instr) int { return formSize(shortForm(in)) }
