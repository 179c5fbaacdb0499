package inline

import (
	"wopt/internal/dense"
	"wopt/internal/odds"
	"wopt/ir"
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
	runs  []float64 // by block
	share []float64 // by block: its chance in one turn of its innermost loop
	odds  odds.Guesser
}

func (g *frequencies) estimate(f *ir.Func) {
	loops, dom, n := f.Loops(), f.Dominators(), f.NumBlocks()
	g.runs, g.share = dense.Cleared(g.runs, n), dense.Cleared(g.share, n)
	g.odds.Reset(f)
	g.share[ir.Entry] = 1
	for _, b := range f.Blocks() {
		// A function that only ends in a trap, as one that exits does, still runs its loops.
		if g.odds.Doomed(b) && loops.Of(b) == ir.NoBlock {
			continue
		}
		if loops.Of(b) == b {
			g.share[b] = 1
		}
		if !g.odds.Rare(b) {
			g.runs[b] = min(max(g.share[b], leastShare), 1)
		}
		for range min(loops.Depth(b), deepestLoop) {
			g.runs[b] *= loopTurns
		}
		ways := 0
		for _, e := range f.Succs(b) {
			if g.odds.Hopeful(e) && loops.Contains(loops.Of(b), f.To(e)) {
				ways++
			}
		}
		for _, e := range f.Succs(b) {
			switch to := f.To(e); {
			case !g.odds.Hopeful(e) || dom.Place(to) <= dom.Place(b):
			case loops.Contains(loops.Of(b), to):
				g.share[to] += g.share[b] / float64(ways)
			default:
				g.share[to] += 0.5 // an exit from a loop
			}
		}
	}
}
