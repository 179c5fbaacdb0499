package lower

import (
	"slices"

	"wopt/ir"
)

// shortenTries moves the blocks that cannot reach a pad out of its legacy try,
// where each of their calls would need a delegate to get past it.
func (o *order) shortenTries() {
	f := o.f
	o.children = map[ir.Block][]ir.Block{}
	for _, b := range o.sorted[1:] {
		parent := o.dom.Parent(b)
		o.children[parent] = append(o.children[parent], b)
		if o.blocks[b].handler = o.blocks[parent].handler; f.IsHandler(b) {
			o.blocks[b].handler = b
		}
	}
	budget := 64 * len(o.sorted)
	for _, pad := range o.sorted {
		if f.IsPad(pad) && budget > 0 {
			o.shortenTry(pad)
			budget -= len(o.region)
		}
	}
}

func (o *order) shortenTry(pad ir.Block) {
	top := o.blocks[pad].home
	o.markRegion(pad, top)
	var moved []ir.Block
	for _, b := range o.region[1:] {
		// A rethrow must stay inside its catch.
		if o.blocks[b].handler != o.blocks[top].handler {
			continue
		}
		o.children[b] = slices.DeleteFunc(o.children[b], func(child ir.Block) bool {
			leaves := o.leavesRegion(child, pad)
			if leaves {
				o.blocks[child].home, o.blocks[child].moved, moved = top, true, append(moved, child)
			}
			return leaves
		})
	}
	o.children[top] = append(o.children[top], moved...)
}

// markRegion lists pad, and the blocks that lead to it from top.
func (o *order) markRegion(pad, top ir.Block) {
	o.region, o.blocks[pad].region = append(o.region[:0], pad), pad
	for i := 0; i < len(o.region); i++ {
		if o.region[i] == top {
			continue
		}
		for _, e := range o.f.Preds(o.region[i]) {
			if from := o.f.From(e); o.blocks[from].region != pad {
				o.region, o.blocks[from].region = append(o.region, from), pad
			}
		}
	}
}

// leavesRegion reports whether b, whose dominator leads to pad, belongs after pad's try.
func (o *order) leavesRegion(b, pad ir.Block) bool {
	f := o.f
	if o.blocks[b].region == pad || f.IsHandler(b) {
		return false
	}
	return !f.IsPad(b) || slices.ContainsFunc(f.Preds(b), func(e ir.Edge) bool { return o.blocks[f.From(e)].region != pad })
}
