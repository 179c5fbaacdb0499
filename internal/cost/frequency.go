package cost

import (
	"math"

	"wopt/internal/dense"
	"wopt/ir"
)

const (
	// Trips is how often a loop is guessed to run each time that it is entered.
	Trips = 16
	// deepestLoop is the nesting depth beyond which loops add nothing.
	deepestLoop = 3
	// leastProbability keeps code behind a long chain of branches from looking dead.
	leastProbability = 1.0 / 16
)

// Frequencies estimates how often each block runs in one call of its function.
// Every normal edge of a branch is taken to be as likely as the others.
type Frequencies struct {
	frequency   []float64 // by block
	probability []float64 // by block: of running in one iteration of its innermost loop
	branches    Predictor
}

// Of returns the frequency of b. It is zero if b is rare, or can only trap or throw.
func (g *Frequencies) Of(b ir.Block) float64 { return g.frequency[b] }

// Estimate analyzes f.
func (g *Frequencies) Estimate(f *ir.Func) {
	loops, dom, n := f.Loops(), f.Dominators(), f.NumBlocks()
	g.frequency, g.probability = dense.Cleared(g.frequency, n), dense.Cleared(g.probability, n)
	g.branches.Reset(f)
	g.probability[ir.Entry] = 1
	for _, b := range f.Blocks() {
		if g.branches.Fails(b) && loops.Of(b) == ir.NoBlock {
			continue
		}
		if loops.Of(b) == b {
			g.probability[b] = 1
		}
		if !g.branches.Rare(b) {
			g.frequency[b] = min(max(g.probability[b], leastProbability), 1)
		}
		for range min(loops.Depth(b), deepestLoop) {
			g.frequency[b] *= Trips
		}
		ways := 0
		for _, e := range f.Succs(b) {
			if g.branches.Normal(e) && loops.Contains(loops.Of(b), f.To(e)) {
				ways++
			}
		}
		for _, e := range f.Succs(b) {
			switch to := f.To(e); {
			case !g.branches.Normal(e) || dom.Place(to) <= dom.Place(b):
			case loops.Contains(loops.Of(b), to):
				g.probability[to] += g.probability[b] / float64(ways)
			default:
				g.probability[to] += 0.5 // a loop exit
			}
		}
	}
}

// Calls returns how often a function is guessed to be called, given how many
// loops its callers are in. Those are less certain than its own, and count half.
func Calls(depth int) float64 {
	calls := 1.0
	for range depth {
		calls *= math.Sqrt(Trips)
	}
	return calls
}
