package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
)

// classID names a set of values that share a local. At first each value that needs one has its own.
type classID uint32

type class struct {
	value    ir.Value // the first one
	home     ir.Block // where that is defined,
	def      point    // and at which point
	live     spans
	accesses uint32
	param    bool // it holds a function's parameter, which is value
	zeroed   bool // it counts on its local's first value
	apart    bool // it must not be coalesced
	color    colorID
}

// blockSpan is a block's part of the code.
type blockSpan struct {
	span
	hoist     point // zero if the block has no place for its edges' copies
	loopEnd   point // of the outermost loop around the block
	stamp     uint32
	liveUntil point
}

type read struct {
	block ir.Block
	at    point
}

// allocator finds where the values that need locals are live, and shares locals among them.
type allocator struct {
	*stacker
	classOf []classID // by value
	classes []class
	sets    dense.Sets[classID]
	extents []blockSpan // by block
	reads   dense.Groups[classID, read]
	arena   dense.Arena[span]

	stamp   uint32
	budget  int
	visited []uint32 // indices in blocks
	work    []ir.Block
	scratch spans

	coalescer
	palette
}

func (a *allocator) allocate(s *stacker) {
	a.stacker = s
	a.arena.Reset()
	a.scan()
	a.budget = 1<<20 + 64*len(a.items)
	for id := classID(1); int(id) < len(a.classes); id++ {
		a.findLiveness(id)
	}
	a.sets.Reset(len(a.classes))
	a.budget = 1<<16 + 32*len(a.items)
	a.onEdge.Reset()
	a.hoisted.Reset()
	a.left = a.left[:0]
	a.coalesce()
	a.hoist(false)
	a.onEdge.Seal(a.f.NumEdges())
	a.hoisted.Seal(a.f.NumBlocks())
}

func (a *allocator) define(v ir.Value, b ir.Block, at point) {
	a.classOf[v] = classID(len(a.classes))
	c := class{value: v, home: b, def: at, zeroed: a.f.BlockOf(v) == ir.NoBlock, accesses: a.values[v].reads + 1}
	c.param = at == 0 && !c.zeroed
	a.classes = append(a.classes, c)
}

// scan finds the definitions, the reads and the blocks among the items.
func (a *allocator) scan() {
	f := a.f
	a.classOf, a.classes = dense.Cleared(a.classOf, f.NumValues()), append(a.classes[:0], class{})
	a.extents, a.stamp = dense.Cleared(a.extents, f.NumBlocks()), 0
	a.reads.Reset()
	var b ir.Block
	for i, it := range a.items {
		switch at := point(i); it.kind {
		case enterItem:
			a.extents[b].end = at
			b = ir.Block(it.id)
			a.extents[b].start = at
			for _, p := range f.Params(b) {
				if b == ir.Entry || p != a.sites[b].result {
					a.define(p, b, at)
				}
			}
		case hoistItem:
			a.extents[b].hoist = at
		case setItem, teeItem:
			a.define(it.value, b, at)
		case getItem:
			if a.classOf[it.value] == 0 { // a zero, read from a local that nothing sets
				a.define(it.value, ir.Entry, 0)
			}
			a.reads.Add(a.classOf[it.value], read{b, at})
		}
	}
	a.extents[b].end = point(len(a.items))
	a.listPairs()
	a.reads.Seal(len(a.classes))
	var loopEnd point
	for _, b := range slices.Backward(a.blocks) {
		if a.sites[b].loopDepth == 0 {
			loopEnd = 0
		} else if loopEnd == 0 {
			loopEnd = a.extents[b].end
		}
		a.extents[b].loopEnd = loopEnd
	}
}

// departure returns the point by which control has left along e. An exception
// leaves before the call's results are stored.
func (a *allocator) departure(e ir.Edge) point {
	from := &a.extents[a.f.From(e)]
	if from.hoist != 0 && a.f.IsPad(a.f.To(e)) {
		return from.hoist + 1
	}
	return from.end
}

func (a *allocator) findLiveness(id classID) {
	c, reads := &a.classes[id], a.reads.Of(id)
	end, local := c.def+1, true
	for _, r := range reads {
		end, local = max(end, r.at), local && r.block == c.home
	}
	if !local && a.budget > 0 {
		a.beginWalk()
		for _, r := range reads {
			a.walk(r, c.home, nil)
		}
		c.live = a.arena.Append(nil, a.walked(c.home, c.def)...)
		return
	}
	// Past the budget, a value is taken to be live wherever it could be.
	for _, r := range reads {
		if r.block != c.home {
			end = max(end, a.extents[r.block].loopEnd)
		}
	}
	c.live = a.arena.Append(nil, span{c.def, end})
}

func (a *allocator) beginWalk() {
	a.stamp++
	a.visited = a.visited[:0]
}

// walk marks the way back from r to the block home. If avoid is not nil, it
// gives up and returns false on coming to a span that avoid rejects.
func (a *allocator) walk(r read, home ir.Block, avoid func(b ir.Block, until point) bool) bool {
	mark := func(b ir.Block, until point) bool {
		x := &a.extents[b]
		if x.stamp != a.stamp {
			x.stamp, x.liveUntil = a.stamp, 0
			a.visited = append(a.visited, a.sites[b].index)
			if b != home {
				a.work = append(a.work, b)
			}
		}
		if until > x.liveUntil {
			if avoid != nil && avoid(b, until) {
				return false
			}
			x.liveUntil = until
		}
		return true
	}
	a.work = a.work[:0]
	ok := mark(r.block, r.at)
	for ok && len(a.work) > 0 {
		for _, e := range a.f.Preds(dense.Pop(&a.work)) {
			a.budget--
			ok = ok && mark(a.f.From(e), a.departure(e))
		}
	}
	return ok
}

// walked returns the points that walk marked, from def in home on. They last until the next call.
func (a *allocator) walked(home ir.Block, def point) spans {
	slices.Sort(a.visited)
	a.scratch = a.scratch[:0]
	for _, index := range a.visited {
		b := a.blocks[index]
		x := span{a.extents[b].start, a.extents[b].liveUntil}
		if b == home {
			x.start = def
		}
		a.scratch = a.scratch.with(x)
	}
	return a.scratch
}
