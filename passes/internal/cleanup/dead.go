package cleanup

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// removeDead keeps what can be observed and what that uses, and removes the rest.
func (c *cleaner) removeDead() {
	f := c.f
	c.uses = dense.Cleared(c.uses, f.NumValues())
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if f.Effects(v)&wasm.Observable != 0 {
				c.use(v)
			}
		}
		c.use(f.Term(b))
	}
	for len(c.work) > 0 {
		switch v := dense.Pop(&c.work); f.Op(v) {
		case ir.OpParam:
			for _, e := range f.Preds(f.BlockOf(v)) {
				c.use(f.EdgeArg(e, f.ParamIndex(v)))
			}
		case ir.OpResult:
			c.use(f.Producer(v))
		default:
			for _, arg := range f.Args(v) {
				c.use(arg)
			}
		}
	}
	dead := func(v ir.Value) bool { return c.uses[v] == 0 }
	for _, b := range f.Blocks() {
		f.RemoveInsts(b, dead)
		if b != ir.Entry {
			f.RemoveParams(b, dead)
		}
	}
}

func (c *cleaner) use(v ir.Value) {
	if c.uses[v]++; c.uses[v] == 1 {
		c.work = append(c.work, v)
	}
}
