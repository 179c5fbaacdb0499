package jumpthread

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/ir"
	"wopt/wasm"
)

const unequal = known.AnyOrder &^ known.Equal

// relation says how x compares with y. A constant comes last, and other operands in the order of their ids.
type relation struct {
	holds known.Order
	x, y  ir.Value
}

// tested returns the relation that holds when the condition v is true. Rename
// gives the value that stands for an operand.
func tested(f *ir.Func, v ir.Value, rename func(ir.Value) ir.Value) relation {
	zero := f.Int(wasm.I32, 0)
	r := relation{unequal, rename(v), zero}
	for range maxChain {
		o := fold.Describe(f.Op(r.x))
		if r.y != zero || r.holds != known.Equal && r.holds != unequal || !o.Kind.Compares() && o.Kind != fold.Eqz {
			break
		}
		x := rename(f.Arg(r.x, 0))
		inner := relation{known.Equal, x, f.Int(f.Type(x), 0)}
		if o.Kind != fold.Eqz {
			inner = compared(f, known.Holds(o.Kind), x, rename(f.Arg(r.x, 1)))
		}
		if r.holds == known.Equal {
			inner = inner.not()
		}
		r = inner
	}
	return r
}

func compared(f *ir.Func, holds known.Order, x, y ir.Value) relation {
	if f.IsConst(x) || !f.IsConst(y) && x > y {
		return relation{holds.Swapped(), y, x}
	}
	return relation{holds, x, y}
}

func (r relation) not() relation { return relation{r.holds ^ known.AnyOrder, r.x, r.y} }

// implies reports whether q holds wherever r does.
func (r relation) implies(f *ir.Func, q relation) bool {
	if r.x != q.x {
		return false
	}
	if r.y == q.y {
		return r.holds&^q.holds == 0
	}
	given, ok := f.IntValue(r.y)
	asked, ok2 := f.IntValue(q.y)
	if !ok || !ok2 {
		return false
	}
	width := fold.Bits(f.Type(r.x))
	x := known.Any(width).Given(r.holds.Comparison(), known.Exactly(given, width))
	return known.Orders(x, known.Exactly(asked, width))&^q.holds == 0
}

// along returns the relation that holds on e, an edge of a br_if.
func along(f *ir.Func, e ir.Edge) relation {
	b := f.From(e)
	r := tested(f, f.Arg(f.Term(b), 0), func(v ir.Value) ir.Value { return v })
	if e != f.Succs(b)[0] {
		return r.not()
	}
	return r
}
