package term

import (
	"math"
	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// A float is its bits. Arithmetic on floats is an uninterpreted function, which
// takes the spec's choice of NaN to be the same each time for the same operands.

// onFloats spells out the ops on signs and the comparisons, and gives one form to some that are exactly equal.
func (t *Table) onFloats(o wasm.Op, w Width, x, y ID) ID {
	of := func(o wasm.Op, args ...ID) ID { return t.Apply(wasm.Instr{Op: o}, w, args...) }
	if o >= wasm.F32Eq && o <= wasm.F64Ge {
		return t.Zext(t.compareFloats(o, x, y), w)
	}
	switch o {
	case wasm.I32ReinterpretF32, wasm.I64ReinterpretF64, wasm.F32ReinterpretI32, wasm.F64ReinterpretI64:
		return x
	case wasm.F32Neg, wasm.F64Neg:
		return t.withBits(xor, x, w.sign())
	case wasm.F32Abs, wasm.F64Abs:
		return t.withBits(and, x, w.sign()-1)
	case wasm.F32Copysign, wasm.F64Copysign:
		return t.binary(or, t.withBits(and, x, w.sign()-1), t.withBits(and, y, w.sign()))
	case wasm.F32Sub, wasm.F64Sub:
		return of(o-1, x, t.withBits(xor, y, w.sign()))
	case wasm.F32Mul, wasm.F64Mul:
		if two := t.float(w, 2); x == two || y == two {
			return of(o-2, x^y^two, x^y^two)
		}
	case wasm.F32Div, wasm.F64Div:
		if c, ok := t.floatValue(y); ok {
			inverse := t.float(w, 1/c)
			rounded, _ := t.floatValue(inverse)
			if fraction, _ := math.Frexp(c); math.Abs(fraction) == 0.5 && rounded*c == 1 || c == 0 || math.IsInf(c, 0) {
				return t.Compute(wasm.Instr{Op: o - 1}, w, []ID{x, inverse})
			}
		}
	case wasm.F32ConvertI32S, wasm.F64ConvertI32S:
		return of(o+2, t.extend(sext, x, 64))
	case wasm.F32ConvertI32U, wasm.F64ConvertI32U:
		return of(o+1, t.Zext(x, 64))
	case wasm.F32ConvertI64U, wasm.F64ConvertI64U:
		return t.Select(t.withBits(ltS, x, 0), of(o, x), of(o-1, x))
	}
	return None
}

// ofFloat returns what holds of r, if arithmetic on floats has made it: mostly, when it is no NaN.
func (t *Table) ofFloat(r ID) ID {
	made, args := t.Applies(r)
	x, y := args[0], args[1]
	magnitude := func(x ID) ID { return t.withBits(and, x, t.Width(x).sign()-1) }
	finite := func(x ID) ID { return t.binary(ltU, magnitude(x), t.float(t.Width(x), math.Inf(1))) }
	number := func(x ID) ID { return t.Not(t.binary(ltU, t.float(t.Width(x), math.Inf(1)), magnitude(x))) }
	converted := func(negative ID) ID {
		return t.And(finite(r), t.And(t.Eq(t.withBits(ltS, r, 0), negative), t.Eq(t.NonZero(magnitude(r)), t.NonZero(x))))
	}
	var given ID
	switch made.Op {
	case wasm.F32ConvertI64S, wasm.F64ConvertI64S:
		return converted(t.withBits(ltS, x, 0))
	case wasm.F32ConvertI64U, wasm.F64ConvertI64U:
		return converted(False)
	case wasm.F32Ceil, wasm.F32Floor, wasm.F32Trunc, wasm.F32Nearest, wasm.F64Ceil, wasm.F64Floor, wasm.F64Trunc, wasm.F64Nearest:
		return t.And(t.Eq(number(r), number(x)), t.Eq(finite(r), finite(x)))
	case wasm.F64PromoteF32:
		const leastNormal, rebias = 1 << 23, (1023 - 127) << 52
		normal := t.Plus(t.withBits(shl, t.Zext(magnitude(x), 64), 52-23), rebias)
		small := t.And(t.withBits(ltU, magnitude(r), rebias+1<<52), t.Eq(t.NonZero(magnitude(r)), t.NonZero(magnitude(x))))
		exact := t.Select(t.withBits(ltU, magnitude(x), leastNormal), small, t.Eq(magnitude(r), t.Select(finite(x), normal, t.float(64, math.Inf(1)))))
		return t.Select(number(x), t.And(exact, t.Eq(t.withBits(ltS, r, 0), t.withBits(ltS, x, 0))), t.Not(number(r)))
	case wasm.F32DemoteF64:
		given = number(x)
	case wasm.F32Min, wasm.F32Max, wasm.F64Min, wasm.F64Max:
		given = t.And(number(x), number(y))
	case wasm.F32Add, wasm.F64Add:
		given = t.And(t.And(number(x), number(y)), t.Or(finite(x), finite(y)))
		if minusZero := t.Const(t.Width(r), t.Width(r).sign()); x == minusZero || y == minusZero {
			other := x ^ y ^ minusZero
			return t.Select(number(other), t.Eq(r, other), t.Not(number(r)))
		}
	case wasm.F32Mul, wasm.F64Mul:
		regular := func(x ID) ID { return t.And(finite(x), t.NonZero(magnitude(x))) }
		given = t.Or(t.And(finite(x), finite(y)), t.Or(t.And(regular(x), number(y)), t.And(number(x), regular(y))))
	default:
		return True
	}
	return t.Or(t.Not(given), number(r))
}

func (t *Table) float(w Width, x float64) ID {
	if w == 32 {
		return t.Const(w, uint64(math.Float32bits(float32(x))))
	}
	return t.Const(w, math.Float64bits(x))
}

func (t *Table) floatValue(x ID) (float64, bool) {
	c, ok := t.Value(x)
	if t.Width(x) == 32 {
		return float64(math.Float32frombits(uint32(c))), ok
	}
	return math.Float64frombits(c), ok
}

// compareFloats compares two floats by their signs and magnitudes.
func (t *Table) compareFloats(o wasm.Op, x, y ID) ID {
	w := t.Width(x)
	if o >= wasm.F64Eq {
		o -= wasm.F64Eq - wasm.F32Eq
	}
	magnitude := func(x ID) ID { return t.withBits(and, x, w.sign()-1) }
	isNumber := func(x ID) ID { return t.Not(t.binary(ltU, t.float(w, math.Inf(1)), magnitude(x))) }
	rank := func(x ID) ID { return t.Select(t.withBits(ltS, x, 0), t.minus(t.Const(w, 0), magnitude(x)), x) }
	kind := [...]fold.Kind{fold.Eq, fold.Eq, fold.LtS, fold.GtS, fold.LeS, fold.GeS}[o-wasm.F32Eq]
	holds := t.And(t.And(isNumber(x), isNumber(y)), t.compare(kind, rank(x), rank(y)))
	if o == wasm.F32Ne {
		return t.Not(holds)
	}
	return holds
}
