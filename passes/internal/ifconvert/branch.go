package ifconvert

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

const (
	// lookBack bounds the search for the selects that share a condition, and for the work that feeds an arm.
	lookBack = 16
	// worthABranch is the work, in cycles, that is better skipped even at the risk of a misprediction.
	worthABranch = 12
	// selectsPerBranch is how many selects on one condition take more bytes than an if.
	selectsPerBranch = 2
	// branchesPerBlock keeps the time spent on one long block linear.
	branchesPerBlock = 16
)

// toBranches turns selects in b into a branch: one with a costly arm, for speed,
// or several on one condition, for size.
func (c *chooser) toBranches(b ir.Block) {
	f := c.f
	for at, made := len(f.Insts(b))-1, 0; at >= 0 && made < branchesPerBlock; at-- {
		if f.Op(f.Insts(b)[at]) != wasm.Select {
			continue
		}
		before := f.Insts(b)[max(0, at-lookBack) : at+1]
		if c.policy.Speed && c.sinkCostlyArm(b, at, before) || c.policy.Smallest && c.shareBranch(b, at, before) {
			at, made = len(f.Insts(b)), made+1
		}
	}
}

// sinkCostlyArm computes an arm of the last of insts only where it is chosen.
func (c *chooser) sinkCostlyArm(b ir.Block, at int, insts []ir.Value) bool {
	f, v := c.f, insts[len(insts)-1]
	for arm := range 2 {
		c.args = append(c.args[:0], f.Arg(v, arm))
		var sunk [lookBack]ir.Value
		first, total := len(sunk), 0
		for _, x := range slices.Backward(insts[:len(insts)-1]) {
			if slices.Contains(c.args, x) && int(x) < len(c.uses) && c.uses[x] == 1 && f.Effects(x) == 0 && !ir.IsCall(f.Op(x)) {
				first, total = first-1, total+work(f.Op(x))
				sunk[first], c.args = x, append(c.args, f.Args(x)...)
			}
		}
		if total >= worthABranch {
			c.group = append(c.group[:0], v)
			c.branchOut(b, at, arm, sunk[first:])
			return true
		}
	}
	return false
}

// shareBranch gathers the selects among insts that have the last one's condition and can wait for it.
func (c *chooser) shareBranch(b ir.Block, at int, insts []ir.Value) bool {
	f, last := c.f, insts[len(insts)-1]
	c.group, c.args = c.group[:0], c.args[:0]
	for _, v := range slices.Backward(insts) {
		if f.Op(v) == wasm.Select && f.Arg(v, 2) == f.Arg(last, 2) && !slices.Contains(c.args, v) {
			c.group = append(c.group, v)
		}
		c.args = append(c.args, f.Args(v)...)
	}
	for arm := range 2 {
		// Each result must be able to stay in the local that holds its other arm.
		moves := func(v ir.Value) bool { return f.Local(v) == ir.NoLocal || f.Local(v) != f.Local(f.Arg(v, 1-arm)) }
		if len(c.group) >= selectsPerBranch && !slices.ContainsFunc(c.group, moves) {
			slices.Reverse(c.group)
			c.branchOut(b, at, arm, nil)
			return true
		}
	}
	return false
}

// branchOut replaces the group of selects, whose last is at index at, with a
// triangle. Its one block is on the side of the given arm, and runs sunk.
func (c *chooser) branchOut(b ir.Block, at, arm int, sunk []ir.Value) {
	c.w.Count("selects/to-branch")
	f, last := c.f, c.f.Insts(b)[at]
	side := f.NewBlock(b)
	rest := f.Split(b, at+1)
	f.RemoveInsts(b, func(v ir.Value) bool { return slices.Contains(c.group, v) || slices.Contains(sunk, v) })
	f.Append(side, sunk...)
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: f.Instr(last).Pos}, 0, f.Arg(last, 2)))
	f.AddEdge(b, side)
	through, around := f.Jump(side, rest), f.AddEdge(b, rest)
	if arm == 1 {
		f.SwapSuccs(b)
	}
	for _, v := range c.group {
		f.AddEdgeArg(through, f.Arg(v, arm))
		f.AddEdgeArg(around, f.Arg(v, 1-arm))
		f.Replace(v, f.AddParam(rest, f.Type(v)))
	}
}
