// Package fold computes number and vector ops on constants, exactly as Wasm
// does. An op that would trap is not folded, and arithmetic that yields a NaN
// yields the positive canonical one.
package fold

import (
	"strings"

	"wopt/wasm"
)

// Kind is what an op computes, whatever its width.
type Kind uint8

// The kinds. Those from Eq to GeU are the integer comparisons.
const (
	None Kind = iota
	Eq
	Ne
	LtS
	GeS
	GtS
	LeS
	LtU
	GeU
	GtU
	LeU
	Eqz
	Add
	Sub
	Mul
	DivS
	DivU
	RemS
	RemU
	And
	Or
	Xor
	Shl
	ShrS
	ShrU
	Rotl
	Rotr
	Clz
	Ctz
	Popcnt
	Extend8S
	Extend16S
	Extend32S
	Wrap
	ExtendS
	ExtendU
	MinS
	MinU
	MaxS
	MaxU

	// Integer kinds that only lanes have.
	abs
	neg
	not
	andNot
	addSatS
	addSatU
	subSatS
	subSatU
	average

	// Floats, and conversions to and from them.
	floatEq
	floatNe
	floatLt
	floatGt
	floatLe
	floatGe
	floatAbs
	floatNeg
	floatCopysign
	floatPmin
	floatPmax
	reinterpret
	floatAdd
	floatSub
	floatMul
	floatDiv
	floatMin
	floatMax
	floatSqrt
	floatCeil
	floatFloor
	floatTrunc
	floatNearest
	resize
	convertS
	convertU
	truncS
	truncU
	truncSatS
	truncSatU
	numKinds
)

// Compares reports whether k compares two integers.
func (k Kind) Compares() bool { return k >= Eq && k <= LeU }

// OnIntegers reports whether k takes and gives only integers.
func (k Kind) OnIntegers() bool { return k != None && k < floatEq }

// Inverse returns the integer comparison that holds where k does not.
func (k Kind) Inverse() Kind { return (k - Eq) ^ 1 + Eq }

// Mirror returns the integer comparison that gives k's answer with the operands swapped.
func (k Kind) Mirror() Kind {
	if k < LtS {
		return k
	}
	return (k - LtS) ^ 2 + LtS
}

// Operation describes an op that works on scalars, or on each lane alone.
type Operation struct {
	Kind Kind
	// In and Out are the bits of an operand and of the result, or of their lanes.
	In, Out uint8
	// Vector says that it works on lanes.
	Vector bool
}

// Describe returns what op computes. Its Kind is None for any other op, those of the IR included.
func Describe(op wasm.Op) Operation {
	if op >= wasm.NumOps {
		return Operation{}
	}
	return operations[op]
}

// IntOp returns the op of kind k on operands of the integer type t, or zero if there is none.
func IntOp(k Kind, t wasm.ValType) wasm.Op {
	if t == wasm.I32 {
		return int32Ops[k]
	}
	return int64Ops[k]
}

var intKinds = map[string]Kind{
	"eq": Eq, "ne": Ne, "lt_s": LtS, "ge_s": GeS, "gt_s": GtS, "le_s": LeS,
	"lt_u": LtU, "ge_u": GeU, "gt_u": GtU, "le_u": LeU, "eqz": Eqz,
	"add": Add, "sub": Sub, "mul": Mul, "div_s": DivS, "div_u": DivU, "rem_s": RemS, "rem_u": RemU,
	"and": And, "or": Or, "xor": Xor, "shl": Shl, "shr_s": ShrS, "shr_u": ShrU, "rotl": Rotl, "rotr": Rotr,
	"clz": Clz, "ctz": Ctz, "popcnt": Popcnt,
	"extend8_s": Extend8S, "extend16_s": Extend16S, "extend32_s": Extend32S,
	"wrap_i64": Wrap, "extend_i32_s": ExtendS, "extend_i32_u": ExtendU,
	"min_s": MinS, "min_u": MinU, "max_s": MaxS, "max_u": MaxU,
	"abs": abs, "neg": neg, "not": not, "andnot": andNot, "avgr_u": average,
	"add_sat_s": addSatS, "add_sat_u": addSatU, "sub_sat_s": subSatS, "sub_sat_u": subSatU,
	"reinterpret_f32": reinterpret, "reinterpret_f64": reinterpret,
	"trunc_f32_s": truncS, "trunc_f64_s": truncS, "trunc_f32_u": truncU, "trunc_f64_u": truncU,
	"trunc_sat_f32_s": truncSatS, "trunc_sat_f64_s": truncSatS, "trunc_sat_f32x4_s": truncSatS,
	"trunc_sat_f32_u": truncSatU, "trunc_sat_f64_u": truncSatU, "trunc_sat_f32x4_u": truncSatU,
}

var floatKinds = map[string]Kind{
	"eq": floatEq, "ne": floatNe, "lt": floatLt, "gt": floatGt, "le": floatLe, "ge": floatGe,
	"abs": floatAbs, "neg": floatNeg, "copysign": floatCopysign, "pmin": floatPmin, "pmax": floatPmax,
	"add": floatAdd, "sub": floatSub, "mul": floatMul, "div": floatDiv, "min": floatMin, "max": floatMax,
	"sqrt": floatSqrt, "ceil": floatCeil, "floor": floatFloor, "trunc": floatTrunc, "nearest": floatNearest,
	"demote_f64": resize, "promote_f32": resize, "reinterpret_i32": reinterpret, "reinterpret_i64": reinterpret,
	"convert_i32_s": convertS, "convert_i64_s": convertS, "convert_i32x4_s": convertS,
	"convert_i32_u": convertU, "convert_i64_u": convertU, "convert_i32x4_u": convertU,
}

var laneBits = map[string]uint8{"i8x16": 8, "i16x8": 16, "i32x4": 32, "i64x2": 64, "f32x4": 32, "f64x2": 64, "v128": 64}

// Bits returns the width of the scalar type t.
func Bits(t wasm.ValType) uint8 {
	if t == wasm.I32 || t == wasm.F32 {
		return 32
	}
	return 64
}

// The names in the op table say what each op computes.
var operations, int32Ops, int64Ops = func() (all [wasm.NumOps]Operation, narrow, wide [numKinds]wasm.Op) {
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		info := op.Info()
		shape, name, _ := strings.Cut(info.Name, ".")
		kind := intKinds[name]
		if shape[0] == 'f' {
			kind = floatKinds[name]
		}
		if kind == None || shape == "ref" {
			continue
		}
		if bits, ok := laneBits[shape]; ok {
			all[op] = Operation{Kind: kind, In: bits, Out: bits, Vector: true}
			continue
		}
		all[op] = Operation{Kind: kind, In: Bits(info.Params[0]), Out: Bits(info.Results[0])}
		switch info.Params[0] {
		case wasm.I32:
			narrow[kind] = op
		case wasm.I64:
			wide[kind] = op
		}
	}
	return all, narrow, wide
}()

// Mirror returns the op that gives op's result, bit for bit, with the two operands swapped.
func Mirror(op wasm.Op) (wasm.Op, bool) {
	if op >= wasm.NumOps {
		return 0, false
	}
	return mirrors[op], mirrors[op] != 0
}

// Inverse returns the comparison that holds exactly where op does not.
func Inverse(op wasm.Op) (wasm.Op, bool) {
	if op >= wasm.NumOps {
		return 0, false
	}
	return inverses[op], inverses[op] != 0
}

var mirrors, inverses = func() (mirror, inverse [wasm.NumOps]wasm.Op) {
	comparisons := map[Operation]wasm.Op{}
	for op, o := range operations {
		comparisons[o] = wasm.Op(op)
	}
	for op, o := range operations {
		like := func(k Kind) wasm.Op { return comparisons[Operation{k, o.In, o.Out, o.Vector}] }
		switch k := o.Kind; {
		case k.Compares():
			mirror[op], inverse[op] = like(k.Mirror()), like(k.Inverse())
		case k == floatEq || k == floatNe:
			mirror[op], inverse[op] = wasm.Op(op), like(floatEq+floatNe-k)
		case k >= floatLt && k <= floatGe:
			mirror[op] = like((k - floatLt) ^ 1 + floatLt)
		case op != 0 && wasm.Op(op).Info().Commutative:
			mirror[op] = wasm.Op(op)
		}
	}
	return mirror, inverse
}()
