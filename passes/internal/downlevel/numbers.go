package downlevel

import (
	"maps"
	"math"
	"slices"

	"wopt/passes/pass"
	"wopt/wasm"
)

var signExtensions = map[wasm.Op][]wasm.Instr{
	wasm.I32Extend8S:  {wasm.ConstI32(24), op(wasm.I32Shl), wasm.ConstI32(24), op(wasm.I32ShrS)},
	wasm.I32Extend16S: {wasm.ConstI32(16), op(wasm.I32Shl), wasm.ConstI32(16), op(wasm.I32ShrS)},
	wasm.I64Extend8S:  {wasm.ConstI64(56), op(wasm.I64Shl), wasm.ConstI64(56), op(wasm.I64ShrS)},
	wasm.I64Extend16S: {wasm.ConstI64(48), op(wasm.I64Shl), wasm.ConstI64(48), op(wasm.I64ShrS)},
	wasm.I64Extend32S: {op(wasm.I32WrapI64), op(wasm.I64ExtendI32S)},
}

// SignExtension replaces the sign-extension ops.
//
//	i32.extend8_s x  =>  i32.shr_s (i32.shl x 24) 24
func SignExtension(c *pass.Context, m *wasm.Module) error {
	return replace(c, m, slices.Collect(maps.Keys(signExtensions)), func(in wasm.Instr) []wasm.Instr { return signExtensions[in.Op] })
}

// truncation describes a saturating conversion by its trapping twin.
type truncation struct {
	trapping wasm.Op
	signed   bool
}

var truncations = map[wasm.Op]truncation{
	wasm.I32TruncSatF32S: {wasm.I32TruncF32S, true}, wasm.I32TruncSatF32U: {wasm.I32TruncF32U, false},
	wasm.I32TruncSatF64S: {wasm.I32TruncF64S, true}, wasm.I32TruncSatF64U: {wasm.I32TruncF64U, false},
	wasm.I64TruncSatF32S: {wasm.I64TruncF32S, true}, wasm.I64TruncSatF32U: {wasm.I64TruncF32U, false},
	wasm.I64TruncSatF64S: {wasm.I64TruncF64S, true}, wasm.I64TruncSatF64U: {wasm.I64TruncF64U, false},
}

// floatOps are the ops of one float type.
type floatOps struct {
	constant func(float64) wasm.Instr
	lt, gt   wasm.Op
}

var floats = map[wasm.ValType]floatOps{
	wasm.F32: {func(v float64) wasm.Instr {
		return wasm.Instr{Op: wasm.F32Const, Bits: uint64(math.Float32bits(float32(v)))}
	}, wasm.F32Lt, wasm.F32Gt},
	wasm.F64: {func(v float64) wasm.Instr {
		return wasm.Instr{Op: wasm.F64Const, Bits: math.Float64bits(v)}
	}, wasm.F64Lt, wasm.F64Gt},
}

// SaturatingConversion replaces the conversions from float to integer that do
// not trap with calls to functions of this form. NaN fails every comparison.
//
//	if low < x && x < high { return trunc(x) }
//	return x > 0 ? max : x < 0 ? min : 0
func SaturatingConversion(c *pass.Context, m *wasm.Module) error {
	return replace(c, m, slices.Collect(maps.Keys(truncations)), func(in wasm.Instr) []wasm.Instr {
		const x = 0
		t, info := truncations[in.Op], in.Op.Info()
		from, to := floats[info.Params[0]], ints[info.Results[0]]
		bits := 32
		if info.Results[0] == wasm.I64 {
			bits = 64
		}
		low, high, largest := 0.0, math.Ldexp(1, bits), int64(-1)
		if t.signed {
			low, high, largest = -high/2, high/2, 1<<(bits-1)-1
		}
		var b builder
		b.add(get(x), from.constant(low), op(from.gt), get(x), from.constant(high), op(from.lt), op(wasm.I32And))
		b.add(op(wasm.If), get(x), op(t.trapping), op(wasm.Return), op(wasm.End))
		b.add(to.constant(largest))
		if t.signed {
			b.add(to.constant(-largest-1), to.constant(0), get(x), from.constant(0), op(from.lt), op(wasm.Select))
		} else {
			b.add(to.constant(0))
		}
		b.add(get(x), from.constant(0), op(from.gt), op(wasm.Select))
		return b.define(m, in)
	})
}
