// Package odds guesses, from a function's graph alone, which way its branches go.
package odds

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// Guesser describes one function after another. It knows only the blocks that there were at Reset.
type Guesser struct {
	f      *ir.Func
	loops  *ir.Loops
	dom    *ir.Dominators
	doomed []bool // by block
}

// Reset turns to f.
func (g *Guesser) Reset(f *ir.Func) {
	g.f, g.loops, g.dom, g.doomed = f, f.Loops(), f.Dominators(), dense.Cleared(g.doomed, f.NumBlocks())
	for _, b := range slices.Backward(f.Blocks()) {
		op := f.TermOp(b)
		g.doomed[b] = op != wasm.Return && !ir.IsTailCall(op) && !slices.ContainsFunc(f.Succs(b), g.Hopeful)
	}
}

// Doomed reports whether every path from b traps or throws without going round a loop.
func (g *Guesser) Doomed(b ir.Block) bool { return g.doomed[b] }

// Hopeful reports whether a run that goes well can take e.
func (g *Guesser) Hopeful(e ir.Edge) bool { return !g.doomed[g.f.To(e)] && !g.f.IsPad(g.f.To(e)) }

// Likelier returns the edge by which the br_if that ends b is guessed to leave more often, or NoEdge.
// Code seldom fails, a loop mostly goes on, and a short way out is mostly for a special case.
func (g *Guesser) Likelier(b ir.Block) ir.Edge {
	yes, no := g.f.Succs(b)[0], g.f.Succs(b)[1]
	if g.doomed[b] {
		return ir.NoEdge
	}
	for _, beats := range [...]func(e, other ir.Edge) bool{g.survives, g.staysInLoop, g.leadsToMore} {
		if beats(yes, no) {
			return yes
		}
		if beats(no, yes) {
			return no
		}
	}
	return ir.NoEdge
}

func (g *Guesser) survives(e, other ir.Edge) bool { return g.Hopeful(e) && !g.Hopeful(other) }

func (g *Guesser) staysInLoop(e, other ir.Edge) bool {
	loop := g.loops.Of(g.f.From(e))
	return g.loops.Contains(loop, g.f.To(e)) && !g.loops.Contains(loop, g.f.To(other))
}

func (g *Guesser) leadsToMore(e, other ir.Edge) bool {
	return len(g.dom.Subtree(g.f.To(e))) > 2*len(g.dom.Subtree(g.f.To(other)))
}
