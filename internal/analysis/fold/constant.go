package fold

import (
	"wopt/ir"
	"wopt/wasm"
)

// Number holds the bits of a scalar, zero-extended, or of a vector, low half first.
type Number [2]uint64

func (n Number) lane(i, width uint8) uint64 {
	at := uint(i) * uint(width)
	return n[at/64] >> (at % 64) & Mask(width)
}

func (n *Number) setLane(i, width uint8, x uint64) {
	at := uint(i) * uint(width)
	n[at/64] = n[at/64]&^(Mask(width)<<(at%64)) | x&Mask(width)<<(at%64)
}

// Instr returns the instruction that pushes n as a value of type t.
func (n Number) Instr(t wasm.ValType) wasm.Instr {
	if t == wasm.V128 {
		return wasm.ConstV128(n[0], n[1])
	}
	in := wasm.Zero(t)
	in.Bits = n[0]
	return in
}

// Constant returns the bits of v if it is a number, a vector, or the splat of a number.
func Constant(f *ir.Func, v ir.Value) (Number, bool) {
	switch in := f.Instr(v); in.Op {
	case wasm.I32Const, wasm.I64Const, wasm.F32Const, wasm.F64Const, wasm.V128Const:
		low, high := in.V128()
		return Number{low, high}, true
	default:
		if width := SplatBits(in.Op); width != 0 && f.IsConst(f.Arg(v, 0)) {
			return splat(f.Instr(f.Arg(v, 0)).Bits, width), true
		}
	}
	return Number{}, false
}

// SplatBits returns the width of the lanes that op fills with one number, or zero if it does not.
func SplatBits(op wasm.Op) uint8 {
	switch op {
	case wasm.I8x16Splat:
		return 8
	case wasm.I16x8Splat:
		return 16
	case wasm.I32x4Splat, wasm.F32x4Splat:
		return 32
	case wasm.I64x2Splat, wasm.F64x2Splat:
		return 64
	}
	return 0
}

func splat(x uint64, width uint8) Number {
	half := x & Mask(width) * (Mask(64) / Mask(width))
	return Number{half, half}
}

// Eval returns the result of in for these operands. It reports false if in
// traps, or is not an op with one result that this package computes.
func Eval(in wasm.Instr, a, b, c Number) (Number, bool) {
	switch o := Describe(in.Op); {
	case o.Vector:
		return o.onLanes(a, b), true
	case o.Kind != None:
		x, ok := o.Scalar(a[0], b[0])
		return Number{x}, ok
	}
	return evalOther(in, a, b, c)
}

func (o Operation) onLanes(a, b Number) (result Number) {
	for i := range 128 / o.In {
		y := b.lane(i, o.In)
		if o.Kind >= Shl && o.Kind <= ShrU {
			y = b[0]
		}
		x, _ := o.Scalar(a.lane(i, o.In), y)
		if o.Kind.Compares() || o.Kind >= floatEq && o.Kind <= floatGe {
			x = -x
		}
		result.setLane(i, o.In, x)
	}
	return result
}

func evalOther(in wasm.Instr, a, b, c Number) (Number, bool) {
	switch in.Op {
	case wasm.Select:
		if c[0] != 0 {
			return a, true
		}
		return b, true
	case wasm.V128Bitselect:
		return Number{a[0]&c[0] | b[0]&^c[0], a[1]&c[1] | b[1]&^c[1]}, true
	case wasm.V128AnyTrue:
		return Number{truth(a != Number{})}, true
	case wasm.I8x16Shuffle:
		var result Number
		low, high := in.V128()
		for i := range uint8(16) {
			from := uint8(Number{low, high}.lane(i, 8))
			result.setLane(i, 8, [2]Number{a, b}[from/16].lane(from%16, 8))
		}
		return result, true
	}
	if width := SplatBits(in.Op); width != 0 {
		return splat(a[0], width), true
	}
	if in.Op >= wasm.NumOps || in.Op.Info().Imm != wasm.ImmLane {
		return Number{}, false
	}
	info := in.Op.Info()
	width := 128 / info.Lanes
	switch {
	case len(info.Params) == 2:
		a.setLane(in.Small, width, b[0])
		return a, true
	case in.Op == wasm.I8x16ExtractLaneS || in.Op == wasm.I16x8ExtractLaneS:
		return Number{uint64(uint32(Signed(a.lane(in.Small, width), width)))}, true
	}
	return Number{a.lane(in.Small, width)}, true
}

// Value returns the constant that the instruction v yields for these operands,
// which need not be its own, or NoValue.
func Value(f *ir.Func, v ir.Value, args []ir.Value) ir.Value {
	var operands [3]Number
	if len(args) == 0 || len(args) > len(operands) {
		return ir.NoValue
	}
	for i, arg := range args {
		var ok bool
		if operands[i], ok = Constant(f, arg); !ok {
			return ir.NoValue
		}
	}
	result, ok := Eval(f.Instr(v), operands[0], operands[1], operands[2])
	if !ok {
		return ir.NoValue
	}
	return f.Const(result.Instr(f.Type(v)))
}
