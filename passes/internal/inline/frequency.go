package inline

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

const (
	// loopTurns guesses how often a loop runs each time that it is entered.
	loopTurns = 16
	// deepestLoop is the depth beyond which loops count no more.
	deepestLoop = 3
	// leastShare keeps code behind many branches from counting for nothing.
	leastShare = 1.0 / 16
)

// frequencies guesses how often each block runs in one call.
type frequencies struct {
	runs   []float64 // by block
	share  []float64 // by block: its chance in one turn of its innermost loop
	doomed []bool    // by block: every path from it traps or throws
}

func (g *frequencies) estimate(f *ir.Func) {
	loops, dom, n := f.Loops(), f.Dominators(), f.NumBlocks()
	g.runs, g.share, g.doomed = dense.Cleared(g.runs, n), dense.Cleared(g.share, n), dense.Cleared(g.doomed, n)
	hopeful := func(e ir.Edge) bool { return !g.doomed[f.To(e)] && !f.IsPad(f.To(e)) }
	for _, b := range slices.Backward(f.Blocks()) {
		op := f.TermOp(b)
		g.doomed[b] = op != wasm.Return && !ir.IsTailCall(op) && !slices.ContainsFunc(f.Succs(b), hopeful)
	}
	g.share[ir.Entry] = 1
	for _, b := range f.Blocks() {
		// A function that only ends in a trap, as one that exits does, still runs its loops.
		if g.doomed[b] && loops.Of(b) == ir.NoBlock {
			continue
		}
		if loops.Of(b) == b {
			g.share[b] = 1
		}
		g.runs[b] = min(max(g.share[b], leastShare), 1)
		for range min(loops.Depth(b), deepestLoop) {
			g.runs[b] *= loopTurns
		}
		ways := 0
		for _, e := range f.Succs(b) {
			if hopeful(e) && loops.Contains(loops.Of(b), f.To(e)) {
				ways++
			}
		}
		for _, e := range f.Succs(b) {
			switch to := f.To(e); {
			case !hopeful(e) || dom.Place(to) <= dom.Place(b):
			case loops.Contains(loops.Of(b), to):
				g.share[to] += g.share[b] / float64(ways)
			default:
				g.share[to] += 0.5 // an exit from a loop
			}
		}
	}
}
