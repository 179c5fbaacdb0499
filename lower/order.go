package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// order decides where each block goes. A block with one way in is written where
// that edge leaves. Any other has a label, and follows the code of its home,
// which is its immediate dominator as a rule.
type order struct {
	f       *ir.Func
	dom     *ir.Dominators
	hasPads bool
	blocks  []placement // by block
	sorted  []ir.Block  // each before its successors, back edges aside
	ready   []ir.Block  // a heap

	labelled dense.Groups[ir.Block, ir.Block] // by home
	// sources lists, for each block, where in the dominator tree's preorder its forward edges come from.
	sources dense.Groups[ir.Block, uint32]
	jumps   dense.Groups[ir.Block, uint32] // those of them that can fall through

	children map[ir.Block][]ir.Block // by home, or by dominator
	region   []ir.Block
}

type placement struct {
	forward, back uint32 // edges into the block
	waiting       uint32
	preorder      uint32
	home          ir.Block // NoBlock if the block has no label
	region        ir.Block // the last pad found to be reachable from here
	handler       ir.Block // the innermost one that dominates the block
	moved         bool     // out of a try
}

func (o *order) find(f *ir.Func, exit ir.Block) {
	o.f, o.dom = f, f.Dominators()
	o.blocks = dense.Cleared(o.blocks, f.NumBlocks())
	o.countEdges()
	o.sort()
	o.hasPads = false
	for _, b := range o.sorted[1:] {
		from := f.TermOp(o.dom.Parent(b))
		isPad := f.IsPad(b)
		o.hasPads = o.hasPads || isPad
		if o.blocks[b].forward > 1 || from == wasm.BrTable || isPad || from == ir.OpPad && !f.Module().Legacy {
			o.blocks[b].home = o.dom.Parent(b)
		}
	}
	if o.hasPads && f.Module().Legacy {
		o.shortenTries()
		o.sort()
	}
	o.labelled.Reset()
	for _, b := range o.sorted {
		if home := &o.blocks[b].home; *home != ir.NoBlock && b != exit {
			if f.IsPad(*home) {
				*home = o.blocks[*home].home
			}
			o.labelled.Add(*home, b)
		}
	}
	o.labelled.Seal(f.NumBlocks())
}

func (o *order) countEdges() {
	f := o.f
	o.sources.Reset()
	o.jumps.Reset()
	for i, b := range o.dom.Preorder() {
		o.blocks[b].preorder = uint32(i)
		for _, e := range f.Succs(b) {
			if to := f.To(e); o.dom.Place(to) <= o.dom.Place(b) {
				o.blocks[to].back++
			} else if o.blocks[to].forward++; len(f.Preds(to)) > 1 {
				o.sources.Add(to, uint32(i))
				if o.canFall(e) {
					o.jumps.Add(to, uint32(i))
				}
			}
		}
	}
	o.sources.Seal(f.NumBlocks())
	o.jumps.Seal(f.NumBlocks())
}

// canFall reports whether e could be the last thing written for its block's code.
func (o *order) canFall(e ir.Edge) bool {
	f, from := o.f, o.f.From(e)
	if op := f.TermOp(from); op != wasm.BrIf {
		return op != wasm.BrTable
	}
	return len(f.Preds(f.To(f.Succs(from)[0]))) > 1 && len(f.Preds(f.To(f.Succs(from)[1]))) > 1
}

// within counts the places in list that root dominates.
func (o *order) within(list []uint32, root ir.Block) int {
	first := o.blocks[root].preorder
	from, _ := slices.BinarySearch(list, first)
	to, _ := slices.BinarySearch(list, first+uint32(len(o.dom.Subtree(root))))
	return to - from
}

// sort keeps to the input's layout wherever the edges allow.
func (o *order) sort() {
	f := o.f
	o.sorted, o.ready = o.sorted[:0], append(o.ready[:0], ir.Entry)
	for len(o.ready) > 0 {
		b := o.popReady()
		o.sorted, o.blocks[b].waiting = append(o.sorted, b), 0
		for _, e := range f.Succs(b) {
			if to := f.To(e); o.dom.Place(to) > o.dom.Place(b) {
				if o.blocks[to].waiting++; o.blocks[to].waiting == o.blocks[to].forward {
					o.pushReady(to)
				}
			}
		}
	}
}

// before puts pads first and what was moved out of a try last, so that a try ends as soon as it can.
func (o *order) before(a, b ir.Block) bool {
	if padA, padB := o.f.IsPad(a), o.f.IsPad(b); padA != padB {
		return padA
	}
	if o.blocks[a].moved != o.blocks[b].moved {
		return o.blocks[b].moved
	}
	return o.f.CompareLayout(a, b) < 0
}

func (o *order) pushReady(b ir.Block) {
	o.ready = append(o.ready, b)
	for i := len(o.ready) - 1; i > 0 && o.before(b, o.ready[(i-1)/2]); i = (i - 1) / 2 {
		o.ready[i], o.ready[(i-1)/2] = o.ready[(i-1)/2], b
	}
}

func (o *order) popReady() ir.Block {
	first := o.ready[0]
	o.ready[0] = *dense.Last(o.ready)
	dense.Pop(&o.ready)
	for i, child := 0, 1; child < len(o.ready); i, child = child, 2*child+1 {
		if child+1 < len(o.ready) && o.before(o.ready[child+1], o.ready[child]) {
			child++
		}
		if !o.before(o.ready[child], o.ready[i]) {
			break
		}
		o.ready[i], o.ready[child] = o.ready[child], o.ready[i]
	}
	return first
}
