package simplify

import (
	"math"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/wasm"
)

// floatSet says which unusual values a float may have.
type floatSet uint8

const (
	notANumber floatSet = 1 << iota
	minusZero
	infinite

	anyFloat   = notANumber | minusZero | infinite
	floatDepth = 4
)

// floatClasses looks a few instructions back to see what v may be.
func floatClasses(f *ir.Func, v ir.Value, depth int) floatSet {
	if f.IsConst(v) {
		return classOf(fold.Float(f.Instr(v).Bits, fold.Bits(f.Type(v))))
	}
	if depth == floatDepth {
		return anyFloat
	}
	operand := func(i int) floatSet { return floatClasses(f, f.Arg(v, i), depth+1) }
	switch op := f.Op(v); op {
	case wasm.F32ConvertI32S, wasm.F32ConvertI32U, wasm.F32ConvertI64S, wasm.F32ConvertI64U,
		wasm.F64ConvertI32S, wasm.F64ConvertI32U, wasm.F64ConvertI64S, wasm.F64ConvertI64U:
		return 0
	case wasm.F32Abs, wasm.F64Abs:
		return operand(0) &^ minusZero
	case wasm.F64PromoteF32:
		return operand(0)
	case wasm.F32Neg, wasm.F32Copysign, wasm.F32Ceil, wasm.F32Floor, wasm.F32Trunc, wasm.F32Nearest,
		wasm.F64Neg, wasm.F64Copysign, wasm.F64Ceil, wasm.F64Floor, wasm.F64Trunc, wasm.F64Nearest:
		return operand(0) | minusZero
	case wasm.F32DemoteF64:
		return operand(0) | minusZero | infinite
	case wasm.Select, wasm.F32Min, wasm.F32Max, wasm.F64Min, wasm.F64Max:
		return operand(0) | operand(1)
	case wasm.F32Add, wasm.F32Sub, wasm.F64Add, wasm.F64Sub:
		// A sum is -0 only if its first operand is, and NaN only from a NaN or two infinities.
		a, b := operand(0), operand(1)
		if a&b&infinite != 0 {
			return a | notANumber
		}
		return a | b&notANumber | infinite
	case wasm.F32Mul, wasm.F64Mul:
		if (operand(0)|operand(1))&^minusZero == 0 {
			return minusZero | infinite
		}
	}
	return anyFloat
}

func classOf(x float64) floatSet {
	switch {
	case math.IsNaN(x):
		return notANumber
	case math.IsInf(x, 0):
		return infinite
	case x == 0 && math.Signbit(x):
		return minusZero
	}
	return 0
}
