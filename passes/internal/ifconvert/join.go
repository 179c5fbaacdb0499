package ifconvert

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/ir"
	"wopt/wasm"
)

// test is a condition, and whether it must be zero or not for an edge to be taken.
type test struct {
	cond  ir.Value
	holds bool
}

// joinBranches makes one br_if of b's and the next, if both may lead to one place.
//
//	br_if a, out;  br_if b, out    =>    br_if a | b, out
func (c *chooser) joinBranches(b ir.Block) bool {
	f := c.f
	for i, onward := range f.Succs(b) {
		next := f.To(onward)
		if next == b || !c.private(next) || f.TermOp(next) != wasm.BrIf {
			continue
		}
		for j, out := range f.Succs(next) {
			if !f.SameTarget(f.Succs(b)[1-i], out) {
				continue
			}
			first, second := test{f.Arg(f.Term(b), 0), i == 1}, test{f.Arg(f.Term(next), 0), j == 0}
			if c.joinPays(b, next, first, second) && c.join(b, next, first, second) {
				return true
			}
		}
	}
	return false
}

// joinPays accepts any cheap test where bytes come first. Elsewhere it takes only
// the two ends of a range, which the rules make one comparison.
func (c *chooser) joinPays(b, next ir.Block, first, second test) bool {
	f := c.f
	if f.Instr(f.Term(b)).Hint() != f.Instr(f.Term(next)).Hint() {
		return false
	}
	bound := func(v ir.Value) bool {
		kind := fold.Describe(f.Op(v)).Kind
		return kind >= fold.LtS && kind.Compares() && f.IsConst(f.Arg(v, 1))
	}
	if bound(first.cond) && bound(second.cond) && f.Arg(first.cond, 0) == f.Arg(second.cond, 0) {
		return c.earlyWork(next) <= 1
	}
	return c.policy.Size && c.earlyWork(next) <= c.policy.Speculation/2
}

// join has next test both conditions, and b jump to it. It declines where a test would need an eqz.
func (c *chooser) join(b, next ir.Block, first, second test) bool {
	f := c.f
	taken := 1
	if second.holds {
		taken = 0
	}
	var cond ir.Value
	switch {
	case c.canHave(first, true) && c.canHave(second, true):
		cond = c.emit(next, wasm.I32Or, c.with(b, first, true), c.with(next, second, true))
	case c.canHave(first, false) && c.canHave(second, false) && c.boolean(first.cond) && c.boolean(second.cond):
		cond, taken = c.emit(next, wasm.I32And, c.with(b, first, false), c.with(next, second, false)), 1-taken
	default:
		return false
	}
	c.w.Count("selects/join")
	f.SetArg(f.Term(next), 0, cond)
	if taken == 1 {
		f.SwapSuccs(next)
	}
	if onward := f.Succs(b)[0]; f.To(onward) == next {
		f.KeepOnly(onward)
	} else {
		f.KeepOnly(f.Succs(b)[1])
	}
	return true
}

func (c *chooser) canHave(t test, holds bool) bool {
	_, inverts := fold.Inverse(c.f.Op(t.cond))
	return t.holds == holds || inverts && c.usesOf(t.cond) == 1
}

// with returns t's condition, or its opposite computed in b, so that it takes the edge as holds says.
func (c *chooser) with(b ir.Block, t test, holds bool) ir.Value {
	if t.holds == holds {
		return t.cond
	}
	inverse, _ := fold.Inverse(c.f.Op(t.cond))
	return c.emit(b, inverse, c.f.Args(t.cond)...)
}

func (c *chooser) boolean(v ir.Value) bool {
	f := c.f
	isTest := func(v ir.Value) bool {
		kind := fold.Describe(f.Op(v)).Kind
		return kind.Compares() || kind == fold.Eqz || known.Intrinsic(f, v).Max() <= 1
	}
	return isTest(v) || f.Op(v) == wasm.I32And && (isTest(f.Arg(v, 0)) || isTest(f.Arg(v, 1)))
}
