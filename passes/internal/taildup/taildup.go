// Package taildup is tail duplication along the hot paths of a profile. It forms
// superblocks: runs of code that other paths may leave, but do not join.
//
//	hot: br m; cold: br m; m: X    =>    hot: X; cold: br m; m: X
//
// What is known on the hot path then holds further, for wopt's passes and for an engine.
// Where paths join, wazero forgets the memory's base, its length and every checked address.
package taildup

import (
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/internal/profile"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
)

const (
	// leastShare is the part of a block's runs that an edge must bring, to get a copy of its own.
	leastShare = 0.5
	// A function may grow by baseGrowth bytes, and by its own size.
	baseGrowth = 200
)

type duplicator struct {
	f      *ir.Func
	cloner ir.Cloner
	// share is, by edge, its part of the runs of the block that it leaves. A copy
	// has the counts of its original, so runs holds, by block, what is left to each.
	share, runs []float32
}

// Run gives the busiest edge into each join a copy of that block, where that is worth the bytes.
func Run(w *pass.Worker, f *ir.Func) {
	if w.Profile == nil || f.Loops().Irreducible() {
		return
	}
	pass.Scratch[hint.Func](w).Threaded = true
	d, policy, loops := pass.Scratch[duplicator](w), cost.For(w.Settings), f.Loops()
	d.measure(f, w.Profile)
	d.cloner.Reset(f)
	// Half of the limit is left for the error of the estimate, and for the copies that new phis need.
	budget, changed := min(baseGrowth+f.Size(), w.Limits.Max(pass.BodySize)/2-f.Size()), false
	for _, b := range f.Blocks()[1:] {
		if loops.Of(b) == b { // a copy of a header would be a second way into its loop
			continue
		}
		busiest, most := d.weigh(b)
		if len(f.Preds(b)) < 2 || !f.CanClone(b) || !f.Branches(f.From(busiest)) || w.Profile.ColdBlock(f, b) || most < d.runs[b]*leastShare {
			continue
		}
		if size := f.BlockSize(b); size <= min(budget, policy.MeasuredWorth(cost.Join, w.Profile.Heat(most))) {
			d.copyFor(busiest, most)
			budget, changed = budget-size, true
			w.Count("superblocks/join")
		}
	}
	if changed {
		d.cloner.Finish()
	}
}

// measure finds the shares of all edges, and the runs of the entry and of the loop headers.
func (d *duplicator) measure(f *ir.Func, counts *profile.Counts) {
	d.f, d.share, d.runs = f, dense.Cleared(d.share, f.NumEdges()), dense.Cleared(d.runs, f.NumBlocks())
	for _, b := range f.Blocks() {
		var total float32
		for _, e := range f.Succs(b) {
			d.share[e] = counts.Edge(f, e)
			total += d.share[e]
		}
		for _, e := range f.Succs(b) {
			if d.share[e] /= max(total, 1); len(f.Succs(b)) == 1 {
				d.share[e] = 1
			}
		}
		if f.Loops().Of(b) == b {
			_, d.runs[b] = counts.Block(f, b)
		}
	}
	d.runs[ir.Entry], _ = counts.Calls(&f.Module().Funcs[f.Index()])
}

// weigh sums up the runs of b. It returns the edge that brings most, and how many.
func (d *duplicator) weigh(b ir.Block) (busiest ir.Edge, most float32) {
	for _, e := range d.f.Preds(b) {
		runs := float32(d.runs[d.f.From(e)] * d.share[e]) // the conversion keeps it from being fused with the sum
		if d.runs[b] += runs; busiest == ir.NoEdge || runs > most {
			busiest, most = e, runs
		}
	}
	return busiest, most
}

func (d *duplicator) copyFor(e ir.Edge, runs float32) {
	f, b := d.f, d.f.To(e)
	clone := d.cloner.Clone(b, f.From(e))
	f.Attach(e, clone)
	d.share, d.runs = dense.Grown(d.share, f.NumEdges()), dense.Grown(d.runs, f.NumBlocks())
	d.runs[clone], d.runs[b] = runs, d.runs[b]-runs
	for i, out := range f.Succs(clone) {
		d.share[out] = d.share[f.Succs(b)[i]]
	}
}
