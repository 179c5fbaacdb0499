package lower

import (
	"wopt/internal/dense"
	"wopt/ir"
)

// blockIndex is a block's place in a layout.
type blockIndex uint32

// blockSpan is a block's part of the code.
type blockSpan struct {
	span
	hoist     point // zero if the block has no place for its edges' copies
	loopEnd   point // of the outermost loop around the block
	liveUntil point // on the current walk
}

// read is a place where a value is needed.
type read struct {
	block blockIndex
	at    point
}

// walker finds the points that lie between a definition and its reads.
type walker struct {
	extents []blockSpan                    // by block index
	inflow  dense.Groups[blockIndex, read] // where the edges into each block leave
	budget  int

	marks   dense.Marks
	visited []uint32 // block indices, in the order found
	found   spans
}

// walk marks the way back from r to the point def in the block home. It gives
// up, unmarks what it marked and returns false if that way meets busy, which may be nil.
func (w *walker) walk(r read, home blockIndex, def point, busy *liveSet) bool {
	first := len(w.visited)
	for next, reads := first, []read{r}; ; next++ {
		for _, r := range reads {
			x := &w.extents[r.block]
			if w.marks.Add(uint32(r.block)) {
				w.visited = append(w.visited, uint32(r.block))
			} else if r.at <= x.liveUntil {
				continue
			}
			if busy != nil && (r.block != home && w.budget < 0 || busy.meets(span{max(x.start, def), r.at})) {
				for _, b := range w.visited[first:] {
					w.marks.Remove(b)
				}
				w.visited = w.visited[:first]
				return false
			}
			x.liveUntil = r.at
		}
		if next == len(w.visited) {
			return true
		}
		if reads = nil; w.visited[next] != uint32(home) {
			reads = w.inflow.Of(blockIndex(w.visited[next]))
			w.budget -= len(reads)
		}
	}
}

// walked returns the points marked since it was last called, none before def. They last until the next call.
func (w *walker) walked(def point) spans {
	w.found = w.found[:0]
	for _, b := range w.marks.Drain(w.visited[:0]) {
		x := &w.extents[b]
		w.found = w.found.with(span{max(x.start, def), x.liveUntil})
	}
	w.visited = w.visited[:0]
	return w.found
}

func (a *allocator) indexOf(b ir.Block) blockIndex { return a.sites[b].index }

// departure returns where control has left along e. An exception leaves before the call's results are stored.
func (a *allocator) departure(e ir.Edge) read {
	from := a.indexOf(a.f.From(e))
	if x := &a.extents[from]; x.hoist != 0 && a.order.hasPads && a.f.IsPad(a.f.To(e)) {
		return read{from, x.hoist + 1}
	}
	return read{from, a.extents[from].end}
}
