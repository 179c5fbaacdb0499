package simplifycfg

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// removeBlocks sends edges past empty blocks, then joins blocks that always run together.
func (c *cleaner) removeBlocks() {
	f, blocks := c.f, c.f.Blocks()
	for _, b := range slices.Backward(blocks[1:]) {
		if len(f.Insts(b)) == 0 && f.TermOp(b) == wasm.Br && c.canBypass(b) {
			c.bypass(b)
		}
	}
	f.RemoveUnreachable()
	for _, b := range f.Blocks() {
		for !f.Removed(b) && f.TermOp(b) == wasm.Br && len(f.Preds(f.To(f.Succs(b)[0]))) == 1 {
			f.Absorb(b)
		}
	}
}

func (c *cleaner) canBypass(b ir.Block) bool {
	f, out := c.f, c.f.Succs(b)[0]
	next := f.To(out)
	if next == b || len(f.Preds(next)) == 1 && len(f.Params(b)) > 0 {
		return false
	}
	passedOn, stores := uint32(0), false
	for i, arg := range f.EdgeArgs(out) {
		if f.BlockOf(arg) == b {
			passedOn++
		}
		if f.IsUndefined(arg) {
			continue
		}
		stores = stores || f.IsConst(arg) || f.BlockOf(arg) != b && f.Local(arg) != f.Local(f.Params(next)[i])
	}
	for _, p := range f.Params(b) {
		passedOn -= c.uses[p]
	}
	// A block that stores to locals does so once for all its edges, and a table's edge cannot.
	return passedOn == 0 && (!stores || len(f.Preds(b)) == 1 && f.TermOp(f.From(f.Preds(b)[0])) != wasm.BrTable)
}

func (c *cleaner) bypass(b ir.Block) {
	f, out := c.f, c.f.Succs(b)[0]
	next := f.To(out)
	for len(f.Preds(b)) > 0 {
		e := *dense.Last(f.Preds(b))
		for _, arg := range f.EdgeArgs(e) {
			c.uses[f.Producer(arg)]--
		}
		c.args = c.args[:0]
		for _, arg := range f.EdgeArgs(out) {
			if f.BlockOf(arg) == b {
				arg = f.EdgeArg(e, f.ParamIndex(arg))
			}
			c.args = append(c.args, arg)
			c.uses[f.Producer(arg)]++
		}
		f.Redirect(e, next, c.args...)
	}
	for _, arg := range f.EdgeArgs(out) {
		c.uses[f.Producer(arg)]--
	}
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
	c.uses = dense.Grown(c.uses, f.NumValues())
}
