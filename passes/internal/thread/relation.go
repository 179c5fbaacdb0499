package thread

import (
	"wopt/ir"
	"wopt/wasm"
)

// outcomes is a set of the five ways in which two integers can compare.
type outcomes uint8

const (
	equal outcomes = 1 << iota
	lessBoth
	lessSigned   // but greater unsigned
	lessUnsigned // but greater signed
	greaterBoth

	anyOutcome = greaterBoth<<1 - 1
	unequal    = anyOutcome &^ equal
	ltS        = lessBoth | lessSigned
	ltU        = lessBoth | lessUnsigned
	gtS        = unequal &^ ltS
	gtU        = unequal &^ ltU
)

// comparisons follows the order of the ops from eq to ge_u.
var comparisons = [...]outcomes{equal, unequal, ltS, ltU, gtS, gtU, ltS | equal, ltU | equal, gtS | equal, gtU | equal}

func outcomesOf(op wasm.Op) (outcomes, bool) {
	switch {
	case op >= wasm.I32Eq && op <= wasm.I32GeU:
		return comparisons[op-wasm.I32Eq], true
	case op >= wasm.I64Eq && op <= wasm.I64GeU:
		return comparisons[op-wasm.I64Eq], true
	}
	return 0, false
}

// relation says how x compares with y, or with bits if y is NoValue.
type relation struct {
	holds outcomes
	x, y  ir.Value
	bits  uint64
}

// tested returns the relation that holds when the condition v is true. Rename
// gives the value that stands for an operand.
func tested(f *ir.Func, v ir.Value, rename func(ir.Value) ir.Value) relation {
	r := relation{holds: unequal, x: rename(v)}
	for range maxChain {
		if r.y != ir.NoValue || r.bits != 0 || r.holds != equal && r.holds != unequal {
			break
		}
		op, args, inner := f.Op(r.x), f.Args(r.x), relation{holds: equal}
		if holds, ok := outcomesOf(op); ok {
			inner = compared(f, holds, rename(args[0]), rename(args[1]))
		} else if op == wasm.I32Eqz || op == wasm.I64Eqz {
			inner.x = rename(args[0])
		} else {
			break
		}
		if r.holds == equal {
			inner = inner.not()
		}
		r = inner
	}
	return r
}

func same(v ir.Value) ir.Value { return v }

// compared puts a constant last, and other operands in one order.
func compared(f *ir.Func, holds outcomes, x, y ir.Value) relation {
	if f.IsConst(x) || !f.IsConst(y) && x > y {
		if x, y = y, x; holds != equal && holds != unequal {
			holds ^= unequal
		}
	}
	if bits, ok := f.IntValue(y); ok {
		return relation{holds: holds, x: x, bits: bits}
	}
	return relation{holds: holds, x: x, y: y}
}

func (r relation) not() relation {
	r.holds ^= anyOutcome
	return r
}

// implies reports whether q holds wherever r does.
func (r relation) implies(f *ir.Func, q relation) bool {
	if r.x != q.x || r.y != q.y {
		return false
	}
	if r.bits == q.bits && r.holds&^q.holds == 0 {
		return true
	}
	if r.y != ir.NoValue {
		return false
	}
	ones := ir.AllOnes(f.Type(r.x))
	inner, ok := r.span(ones)
	outer, ok2 := q.span(ones)
	offset := (inner.first - outer.first) & ones
	return ok && ok2 && offset <= outer.more && inner.more <= outer.more-offset
}

// span is the integer first and the next more integers, wrapping round.
type span struct{ first, more uint64 }

// span returns the values of x for which a comparison with a constant holds, or false if there are none.
func (r relation) span(ones uint64) (span, bool) {
	switch r.holds {
	case equal:
		return span{r.bits, 0}, true
	case unequal:
		return span{r.bits + 1, ones - 1}, true
	}
	var least uint64
	order := r.holds &^ equal
	if order == ltS || order == gtS {
		least = ones>>1 + 1
	}
	below := (r.bits - least) & ones
	s := span{least, below}
	if order == gtS || order == gtU {
		s = span{r.bits, ones - below}
	}
	if r.holds&equal != 0 {
		return s, true
	}
	if order == gtS || order == gtU {
		s.first++
	}
	return span{s.first, s.more - 1}, s.more > 0
}

// along returns the relation that holds on e, an edge of a br_if.
func along(f *ir.Func, e ir.Edge) relation {
	b := f.From(e)
	r := tested(f, f.Arg(f.Term(b), 0), same)
	if e != f.Succs(b)[0] {
		return r.not()
	}
	return r
}
