package jumpthread

import (
	"container/heap"

	"wopt/internal/dense"
	"wopt/ir"
)

// ordering sorts the blocks so that direct edges go forward, and most jumps do.
// The input's layout will not do: a cold block is laid out last, and jumps back
// though it closes no cycle.
type ordering struct {
	f       *ir.Func
	waits   []waiting // by block
	place   []uint32  // by block; zero until it is placed
	ready   []ir.Block
	blocked []ir.Block // a heap by layout of blocks that wait only for jumps
}

// waiting counts the edges into a block from blocks not yet placed.
type waiting struct{ direct, jumps uint32 }

// sort returns each block's place. It is a topological sort that, faced with a
// cycle, gives up on the jumps into the earliest block.
func (o *ordering) sort(d *dispatcher) []uint32 {
	f := d.f
	o.f, o.waits, o.place = f, dense.Cleared(o.waits, f.NumBlocks()), dense.Cleared(o.place, f.NumBlocks())
	dom := f.Dominators()
	// counter returns the count that holds e, or nil for an edge that closes a loop.
	counter := func(e ir.Edge) *uint32 {
		switch from, to := f.From(e), d.target(e); {
		case d.exit[e] != ir.NoEdge && !dom.Dominates(to, from):
			return &o.waits[to].jumps
		case d.exit[e] == ir.NoEdge && dom.Place(from) < dom.Place(to):
			return &o.waits[to].direct
		}
		return nil
	}
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			if count := counter(e); count != nil {
				*count++
			}
		}
	}
	o.ready = append(o.ready[:0], ir.Entry)
	for placed := uint32(1); len(o.ready)+len(o.blocked) > 0; placed++ {
		b := o.next()
		if o.place[b] != 0 {
			continue
		}
		o.place[b] = placed
		for _, e := range f.Succs(b) {
			if count := counter(e); count != nil {
				*count--
				o.offer(d.target(e))
			}
		}
	}
	return o.place
}

func (o *ordering) next() ir.Block {
	if len(o.ready) > 0 {
		return dense.Pop(&o.ready)
	}
	b := o.blocked[0]
	heap.Pop(o)
	return b
}

func (o *ordering) offer(b ir.Block) {
	switch waits := o.waits[b]; {
	case waits.direct > 0 || o.place[b] != 0:
	case waits.jumps == 0:
		o.ready = append(o.ready, b)
	default:
		o.blocked = append(o.blocked, b)
		heap.Fix(o, len(o.blocked)-1)
	}
}

// These make blocked a heap. Blocks go in and out by the slice, which saves boxing them.

func (o *ordering) Len() int           { return len(o.blocked) }
func (o *ordering) Less(i, j int) bool { return o.f.CompareLayout(o.blocked[i], o.blocked[j]) < 0 }
func (o *ordering) Swap(i, j int)      { o.blocked[i], o.blocked[j] = o.blocked[j], o.blocked[i] }
func (o *ordering) Push(any)           {}
func (o *ordering) Pop() any           { dense.Pop(&o.blocked); return nil }
