package simplifycfg

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// passedOver marks, in place of a count of uses, a value that the sweep took to be dead.
const passedOver = ^uint32(0)

// removeDead keeps what can be observed and what that uses, and removes the rest.
// One backward sweep meets every use before its definition, but for those on back edges.
func (c *cleaner) removeDead() {
	f := c.f
	c.uses, c.doubted = dense.Cleared(c.uses, f.NumValues()), c.doubted[:0]
	for _, b := range slices.Backward(f.Blocks()) {
		c.doubts = 0
		c.useOperands(f.Term(b))
		for _, v := range slices.Backward(f.Insts(b)) {
			c.sweep(v, c.uses[v] > 0 || f.Effects(v)&wasm.Observable != 0)
		}
		for _, p := range f.Params(b) {
			c.sweep(p, c.uses[p] > 0 || b == ir.Entry)
		}
		if c.doubts > 0 {
			c.doubted = append(c.doubted, b)
		}
	}
	for len(c.work) > 0 {
		c.useOperands(dense.Pop(&c.work))
	}
	dead := func(v ir.Value) bool { return c.uses[v] == passedOver }
	for _, b := range c.doubted {
		f.RemoveInsts(b, dead)
		f.RemoveParams(b, dead)
	}
}

func (c *cleaner) sweep(v ir.Value, live bool) {
	if live {
		c.useOperands(v)
	} else {
		c.uses[v] = passedOver
		c.doubts++
	}
}

func (c *cleaner) useOperands(v ir.Value) {
	f := c.f
	if f.Op(v) != ir.OpParam {
		for _, arg := range f.Args(v) {
			c.use(arg)
		}
		return
	}
	for _, e := range f.Preds(f.BlockOf(v)) {
		c.use(f.EdgeArg(e, f.ParamIndex(v)))
	}
}

func (c *cleaner) use(v ir.Value) {
	v = c.f.Producer(v)
	if c.uses[v]++; c.uses[v] == 0 {
		c.uses[v], c.work = 1, append(c.work, v)
	}
}
