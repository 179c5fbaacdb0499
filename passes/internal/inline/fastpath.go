package inline

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

const (
	// far is the length of a path that cannot be copied.
	far = 1 << 20
	// leastChance rejects unlikely fast paths: a call that misses them repeats their tests.
	leastChance = 0.25
)

// pathFacts is what keepFastPaths knows of one block.
type pathFacts struct {
	size    int
	toExit  int  // the fewest bytes that must be copied to go from its start to a return
	whole   int  // the bytes of all that it can lead to
	commits bool // it has an effect that must not be repeated

	kept      bool
	committed bool // it, or a kept block before it, commits
	behind    int  // the fewest bytes on a path from the entry to its start
	chance    float64
}

// keepFastPaths narrows the copy to the short paths that return without a loop
// or a call, and returns their bytes. An edge off them makes the call after all,
// which starts again, so no such edge may come after an effect. The exception is
// a write to the global that the callee reads first, such as a stack pointer:
// that edge puts the old value back.
func (c *callee) keepFastPaths(limit int) (size int, ok bool) {
	if c.Loops().Irreducible() {
		return 0, false
	}
	c.paths, c.saved = dense.Cleared(c.paths, c.NumBlocks()), c.firstGlobalRead()
	for _, b := range slices.Backward(c.Blocks()) {
		if c.copied[b] {
			c.measure(b)
		}
	}
	// Each path fits the bound on its own. It shrinks until they fit together.
	for bound := limit; bound >= c.paths[ir.Entry].toExit; bound -= 1 + bound/5 {
		if size, chance := c.keepWithin(bound); size <= limit && chance >= leastChance {
			c.dropOthers()
			return size + 2*(bytecost.Block+bytecost.Branch), true
		}
	}
	return 0, false
}

// keepWithin keeps the paths of at most bound bytes. It returns their bytes, and a guess at the chance that a call takes one.
func (c *callee) keepWithin(bound int) (size int, chance float64) {
	for i := range c.paths {
		p := &c.paths[i]
		p.kept, p.committed, p.chance = false, p.commits, 0
	}
	c.paths[ir.Entry].kept, c.paths[ir.Entry].behind, c.paths[ir.Entry].chance = true, 0, 1
	for _, b := range c.Blocks() {
		if p := &c.paths[b]; p.kept {
			size += p.size
			c.keepSuccessors(b, bound)
			if c.TermOp(b) == wasm.Return {
				chance += p.chance
			}
		}
	}
	return size, chance
}

func (c *callee) dropOthers() {
	writesSaved := false
	for _, b := range c.Blocks() {
		c.copied[b] = c.paths[b].kept
		writesSaved = writesSaved || c.copied[b] && slices.ContainsFunc(c.Insts(b), c.writesSaved)
	}
	if !writesSaved {
		c.saved = ir.NoValue
	}
}

// firstGlobalRead returns the entry's first read of a mutable global, if no write comes before it.
func (c *callee) firstGlobalRead() ir.Value {
	for _, v := range c.Insts(ir.Entry) {
		if c.Effects(v)&wasm.WritesGlobal != 0 {
			break
		}
		if c.Op(v) == wasm.GlobalGet && c.Module().Globals[c.Instr(v).Global()].Mutable {
			return v
		}
	}
	return ir.NoValue
}

func (c *callee) writesSaved(v ir.Value) bool {
	return c.saved != ir.NoValue && c.Op(v) == wasm.GlobalSet && c.Instr(v).Global() == c.Instr(c.saved).Global()
}

// ways returns the edges that b can take.
func (c *callee) ways(b ir.Block) []ir.Edge {
	if c.only[b] != ir.NoEdge {
		return c.only[b : b+1]
	}
	return c.Succs(b)
}

func (c *callee) measure(b ir.Block) {
	p := &c.paths[b]
	p.size, p.toExit, p.whole = c.sizes[b], far, far
	isCall := func(v ir.Value) bool { return ir.IsCall(c.Op(v)) }
	if c.Loops().Of(b) != ir.NoBlock || slices.ContainsFunc(c.Insts(b), isCall) || !c.Branches(b) && c.TermOp(b) != wasm.Return {
		return
	}
	p.commits = slices.ContainsFunc(c.Insts(b), func(v ir.Value) bool {
		return c.Effects(v)&(wasm.Observable&^wasm.AnyTrap) != 0 && !c.writesSaved(v)
	})
	nearest, all := far, 0
	for _, e := range c.ways(b) {
		next := &c.paths[c.To(e)]
		nearest, all = min(nearest, next.toExit), min(all+next.whole, far)
	}
	if p.commits || c.TermOp(b) == wasm.Return {
		nearest = all
	}
	p.toExit, p.whole = min(p.size+nearest, far), min(p.size+all, far)
}

func (c *callee) keepSuccessors(b ir.Block, bound int) {
	p := &c.paths[b]
	behind, likely := p.behind+p.size, 0
	for _, e := range c.ways(b) {
		if c.TermOp(c.To(e)) != wasm.Unreachable {
			likely++
		}
	}
	for _, e := range c.ways(b) {
		if next := &c.paths[c.To(e)]; p.committed || behind+next.toExit <= bound {
			if !next.kept || behind < next.behind {
				next.behind = behind
			}
			next.kept, next.committed = true, next.committed || p.committed
			next.chance += p.chance / float64(likely)
		}
	}
}
