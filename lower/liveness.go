package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
)

// classID names a set of values that share a local. At first each value that needs one has its own.
type classID uint32

type class struct {
	value    ir.Value   // the first one
	home     blockIndex // where that is defined,
	def      point      // and at which point
	live     liveSet
	accesses uint32
	param    bool // it holds a function's parameter, which is value
	zeroed   bool // it counts on its local's first value
	apart    bool // it must not be coalesced
	color    colorID
}

// allocator finds where the values that need locals are live, and shares locals among them.
type allocator struct {
	*stacker
	classOf []classID // by value
	classes []class
	sets    dense.Sets[classID]
	reads   dense.Groups[classID, read]
	arena   dense.Arena[span]

	walker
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

func (a *allocator) define(v ir.Value, b blockIndex, at point) {
	a.classOf[v] = classID(len(a.classes))
	c := class{value: v, home: b, def: at, zeroed: a.f.BlockOf(v) == ir.NoBlock, accesses: a.values[v].reads + 1}
	c.param = at == 0 && !c.zeroed
	a.classes = append(a.classes, c)
}

// scan finds the definitions, the reads and the blocks among the items.
func (a *allocator) scan() {
	f := a.f
	a.classOf, a.classes = dense.Cleared(a.classOf, f.NumValues()), append(dense.Reserved(a.classes, len(a.nodes)/6), class{})
	a.extents = dense.Cleared(a.extents, len(a.blocks))
	a.marks.Reset(len(a.blocks))
	a.reads.Reset()
	var here blockIndex
	for i, it := range a.items {
		switch at := point(i); it.kind {
		case enterItem:
			b := ir.Block(it.id)
			a.extents[here].end, here = at, a.indexOf(b)
			a.extents[here].start = at
			for _, p := range f.Params(b) {
				if p != a.sites[b].result {
					a.define(p, here, at)
				}
			}
		case hoistItem:
			a.extents[here].hoist = at
		case setItem, teeItem:
			a.define(it.value, here, at)
		case getItem:
			if a.classOf[it.value] == 0 { // a zero, read from a local that nothing sets
				a.define(it.value, 0, 0)
			}
			a.reads.Add(a.classOf[it.value], read{here, at})
		}
	}
	a.extents[here].end = point(len(a.items))
	a.scanEdges()
	a.reads.Seal(len(a.classes))
	var loopEnd point
	for i, b := range slices.Backward(a.blocks) {
		if a.sites[b].loopDepth == 0 {
			loopEnd = 0
		} else if loopEnd == 0 {
			loopEnd = a.extents[i].end
		}
		a.extents[i].loopEnd = loopEnd
	}
}

func (a *allocator) findLiveness(id classID) {
	c, reads := &a.classes[id], a.reads.Of(id)
	end, local := c.def+1, true
	for _, r := range reads {
		end, local = max(end, r.at), local && r.block == c.home
	}
	if !local && a.budget > 0 {
		for _, r := range reads {
			a.walk(r, c.home, c.def, nil)
		}
		c.live.main = a.arena.Append(nil, a.walked(c.def)...)
		return
	}
	// Past the budget, a value is taken to be live wherever it could be.
	for _, r := range reads {
		if r.block != c.home {
			end = max(end, a.extents[r.block].loopEnd)
		}
	}
	c.live.main = a.arena.Append(nil, span{c.def, end})
}
