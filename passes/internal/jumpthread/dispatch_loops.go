package jumpthread

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
)

// maxLoopCopy bounds the bytes of a cycle that is copied into a real loop.
const maxLoopCopy = 4000

// loopCopier finds the loops that the code had before its jumps went through a hub.
type loopCopier struct {
	sketch ir.Func      // the graph with every jump direct, and the hub's first target as its only one
	facts  []loopFacts  // by header
	chosen []ir.Block   // by block: the header of the loop with which it is copied
	copies []ir.Block   // by block
	edges  []attachment // to make once all is cloned
	cloner ir.Cloner
	// earliest is, by block, the first place in the sketch of a chosen header that direct edges lead to.
	earliest []int
}

type loopFacts struct {
	size            int
	hasJump, barred bool
	hot             bool // a profile does not say otherwise
}

type attachment struct {
	edge ir.Edge
	to   ir.Block // an original, to whose copy the edge goes
}

// copyLoops gives each small cycle a copy that is entered at its header alone,
// and in which every jump is direct. The original serves the hub's other
// targets, until it comes round to the header.
func (d *dispatcher) copyLoops() {
	if !d.resumable() {
		return
	}
	c, f := &d.loops, d.f
	d.sketchGraph()
	d.measureLoops()
	d.chooseLoops()
	if !d.dropEntangled() {
		return
	}
	c.cloner.Reset(f)
	c.copies, c.edges = dense.Cleared(c.copies, f.NumBlocks()), c.edges[:0]
	blocks := c.sketch.Blocks()
	for _, b := range blocks {
		if c.chosen[b] != ir.NoBlock {
			d.copyBlock(b)
		}
	}
	for _, a := range c.edges {
		f.Attach(a.edge, c.copies[a.to])
	}
	for _, b := range blocks {
		for c.chosen[b] == b && len(f.Preds(b)) > 0 {
			f.Attach(f.Preds(b)[0], c.copies[b])
		}
	}
	c.cloner.Finish()
}

// resumable reports whether the first selector is unknown. If it is known, the
// loop is a state machine, which needs no original beside its copy.
func (d *dispatcher) resumable() bool {
	dom := d.f.Dominators()
	return slices.ContainsFunc(d.f.Preds(d.hub), func(e ir.Edge) bool {
		return !dom.Dominates(d.hub, d.f.From(e)) && d.run(e) == ir.NoEdge
	})
}

func (d *dispatcher) sketchGraph() {
	f, sketch := d.f, &d.loops.sketch
	sketch.Reset(f.Module(), f.Index())
	for sketch.NumBlocks() < f.NumBlocks() {
		sketch.NewBlock(ir.NoBlock)
	}
	first := slices.MinFunc(f.Succs(d.hub), func(a, b ir.Edge) int { return f.CompareLayout(f.To(a), f.To(b)) })
	sketch.AddEdge(ir.Entry, f.To(first))
	for _, b := range f.Dominators().Subtree(d.hub)[1:] {
		for _, e := range f.Succs(b) {
			if to := d.target(e); to != d.hub {
				sketch.AddEdge(b, to)
			}
		}
	}
}

func (d *dispatcher) measureLoops() {
	f, c := d.f, &d.loops
	loops, dom := c.sketch.Loops(), c.sketch.Dominators()
	c.facts = dense.Cleared(c.facts, f.NumBlocks())
	for _, b := range c.sketch.Blocks() {
		h := loops.Of(b)
		if h == ir.NoBlock {
			continue
		}
		c.facts[h].size += f.BlockSize(b)
		c.facts[h].hot = c.facts[h].hot || !d.w.Profile.ColdBlock(f, b)
		c.facts[h].barred = c.facts[h].barred || !f.CanClone(b)
		for _, e := range f.Succs(b) {
			to := d.target(e)
			if to == d.hub {
				continue
			}
			c.facts[h].hasJump = c.facts[h].hasJump || d.exit[e] != ir.NoEdge && loops.Contains(h, to)
			if dom.Place(to) < dom.Place(b) && !dom.Dominates(to, b) {
				c.facts[h].barred = true // the copy would be irreducible
			}
		}
	}
	for _, h := range slices.Backward(loops.Headers()) {
		inner, outer := c.facts[h], &c.facts[loops.Parent(h)]
		*outer = loopFacts{outer.size + inner.size, outer.hasJump || inner.hasJump, outer.barred || inner.barred, outer.hot}
	}
}

// chooseLoops picks the outermost loops that are small enough.
func (d *dispatcher) chooseLoops() {
	c := &d.loops
	loops := c.sketch.Loops()
	c.chosen = dense.Cleared(c.chosen, d.f.NumBlocks())
	for _, h := range loops.Headers() {
		switch facts := c.facts[h]; {
		case c.chosen[loops.Parent(h)] != ir.NoBlock:
			c.chosen[h] = c.chosen[loops.Parent(h)]
		case !facts.hasJump || !facts.hot:
		case facts.barred || facts.size > maxLoopCopy:
			d.w.Explain("dispatch loop: a cycle of %d bytes stays: it is too large, or cannot be copied", facts.size)
		default:
			c.chosen[h] = h
		}
	}
	for _, b := range c.sketch.Blocks() {
		c.chosen[b] = c.chosen[loops.Of(b)]
	}
}

// dropEntangled gives up each loop from which direct edges lead to its own
// header or an earlier one: its copy would close a cycle that the hub can enter
// anywhere. It reports whether any loop is left.
func (d *dispatcher) dropEntangled() (left bool) {
	f, c := d.f, &d.loops
	dom, sketched := f.Dominators(), c.sketch.Dominators()
	c.earliest = dense.Cleared(c.earliest, f.NumBlocks())
	for _, b := range slices.Backward(f.Blocks()) {
		c.earliest[b] = f.NumBlocks()
		h := c.chosen[b]
		if h == b {
			c.earliest[b] = sketched.Place(b)
		}
		for _, e := range f.Succs(b) {
			if to := f.To(e); dom.Place(to) > dom.Place(b) {
				c.earliest[b] = min(c.earliest[b], c.earliest[to])
				if h != ir.NoBlock && c.chosen[to] != h && c.earliest[to] <= sketched.Place(h) {
					c.facts[h].barred = true
				}
			}
		}
	}
	for _, b := range c.sketch.Blocks() {
		if h := c.chosen[b]; c.facts[h].barred {
			c.chosen[b] = ir.NoBlock
		} else if h == b {
			left = true
			d.w.Count("dispatch/loop")
			d.w.Explain("dispatch loop: a cycle of %d bytes is copied into a real loop", c.facts[h].size)
		}
	}
	return left
}

func (d *dispatcher) copyBlock(b ir.Block) {
	f, c := d.f, &d.loops
	clone := pass.Scratch[hint.Func](d.w).Copied(c.cloner.Clone(b, b), b)
	c.copies[b] = clone
	for i, e := range f.Succs(b) {
		to, copied := d.target(e), f.Succs(clone)[i]
		if c.chosen[to] != c.chosen[b] {
			continue
		}
		if d.exit[e] != ir.NoEdge {
			through := c.cloner.CloneAlong(d.exit[e], b)
			f.Attach(copied, through)
			copied = f.Succs(through)[0]
		}
		c.edges = append(c.edges, attachment{copied, to})
	}
}
