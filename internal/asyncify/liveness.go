package asyncify

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
)

// liveness finds the blocks at whose ends a value is live.
type liveness struct {
	readers dense.Groups[ir.Value, ir.Block] // the other blocks that use a value
	in, out []uint32                         // by block: the last walk that passed its start, or its end
	walk    uint32
	work    []ir.Block
	siteIn  []*site // by block
}

// eachUse visits the operands and edge arguments of b.
func eachUse(f *ir.Func, b ir.Block, visit func(v ir.Value)) {
	for _, v := range f.Insts(b) {
		for _, arg := range f.Args(v) {
			visit(arg)
		}
	}
	for _, arg := range f.Args(f.Term(b)) {
		visit(arg)
	}
	for _, e := range f.Succs(b) {
		for _, arg := range f.EdgeArgs(e) {
			visit(arg)
		}
	}
}

// findLive lists what is live after each call that is resumed.
func (x *instrumenter) findLive() {
	f := x.f
	x.in, x.out, x.walk = dense.Cleared(x.in, f.NumBlocks()), dense.Cleared(x.out, f.NumBlocks()), 0
	x.siteIn = dense.Cleared(x.siteIn, f.NumBlocks())
	for _, s := range x.resumed {
		x.siteIn[s.block] = s
	}
	x.readers.Reset()
	for _, b := range f.Blocks() {
		eachUse(f, b, func(v ir.Value) {
			if home := f.BlockOf(v); home != b && home != ir.NoBlock {
				x.readers.Add(v, b)
			}
		})
	}
	x.readers.Seal(f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		x.eachLiveOut(v, func(b ir.Block) {
			if s := x.siteIn[b]; s != nil && f.Producer(v) != s.call {
				s.live = append(s.live, v)
			}
		})
	}
	for _, s := range x.resumed {
		if e := f.Unwind(s.block); e != ir.NoEdge {
			s.live = append(s.live, f.EdgeArgs(e)...)
			s.live = slices.DeleteFunc(s.live, f.IsConst)
			slices.Sort(s.live)
			s.live = slices.Compact(s.live)
		}
	}
}

// eachLiveOut visits, once each, the blocks that hand v on to another. An edge's argument alone does not count.
func (x *instrumenter) eachLiveOut(v ir.Value, visit func(b ir.Block)) {
	f := x.f
	x.walk++
	for x.work = append(x.work, x.readers.Of(v)...); len(x.work) > 0; {
		b := dense.Pop(&x.work)
		if x.in[b] == x.walk {
			continue
		}
		x.in[b] = x.walk
		for _, e := range f.Preds(b) {
			if from := f.From(e); x.out[from] != x.walk {
				x.out[from] = x.walk
				if visit(from); from != f.BlockOf(v) {
					x.work = append(x.work, from)
				}
			}
		}
	}
}
