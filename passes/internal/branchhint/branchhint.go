// Package branchhint writes what a profile shows as branch hints. V8 moves the code behind
// an unlikely edge out of line, and spills there what it would otherwise spill on every path.
//
// Without a profile nothing is hinted: guesses gain less than the noise, and take bytes.
package branchhint

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/profile"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// odds is how many runs of a branch there must be for each that takes an unlikely edge.
const odds = 8

type hinter struct {
	f       *ir.Func
	counts  *profile.Counts
	hottest []float32 // by block: the highest count among those that it dominates
}

// Run hints the hot branches of f that have no hint yet.
func Run(w *pass.Worker, f *ir.Func) {
	if w.Profile == nil {
		return
	}
	h := pass.Scratch[hinter](w)
	h.f, h.counts, h.hottest = f, w.Profile, dense.Cleared(h.hottest, f.NumBlocks())
	for _, b := range slices.Backward(f.Blocks()) {
		_, count := h.counts.Block(f, b)
		h.hottest[b] = max(h.hottest[b], count)
		parent := f.Dominators().Parent(b)
		h.hottest[parent] = max(h.hottest[parent], h.hottest[b])
	}
	for _, b := range f.Blocks() {
		in := f.Instr(f.Term(b))
		if in.Op != wasm.BrIf || in.Hint() != wasm.NoHint {
			continue
		}
		yes, no := f.Succs(b)[0], f.Succs(b)[1]
		if seldomTaken := h.seldom(yes); seldomTaken != h.seldom(no) {
			if in.Small = uint8(wasm.Likely); seldomTaken {
				in.Small = uint8(wasm.Unlikely)
			}
			f.Rewrite(f.Term(b), in, f.Args(f.Term(b))...)
			w.Count("hints/branch")
		}
	}
}

// seldom reports whether e is seldom taken, and has no busy code behind it. An
// engine takes all that only e leads to for cold, as it would a loop that follows a loop.
func (h *hinter) seldom(e ir.Edge) bool {
	f, from, to := h.f, h.f.From(e), h.f.To(e)
	total, _ := h.counts.At(f.Instr(f.Term(from)).Pos)
	switch loops := f.Loops(); {
	case !h.counts.IsHot(total) || h.counts.Edge(f, e) > total/odds:
		return false
	case !loops.Contains(loops.Of(from), to):
		return !h.counts.IsHot(h.hottest[to])
	}
	return len(f.Preds(to)) > 1 || h.hottest[to] <= total/2
}
