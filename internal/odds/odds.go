// Package odds guesses, from a function's graph alone, which way its branches go.
// The signs are among those of Ball and Larus, "Branch prediction for free".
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
// Code seldom fails, a loop mostly goes on, a call on the side is mostly a slow path, and values mostly differ.
func (g *Guesser) Likelier(b ir.Block) ir.Edge {
	yes, no := g.f.Succs(b)[0], g.f.Succs(b)[1]
	if g.doomed[b] {
		return ir.NoEdge
	}
	for _, beats := range [...]func(e, other ir.Edge) bool{g.survives, g.staysInLoop, g.avoidsCall, g.findsUnequal} {
		if beats(yes, no) {
			return yes
		}
		if beats(no, yes) {
			return no
		}
	}
	return ir.NoEdge
}

// Rare reports whether b is a call on the side for when two values are equal, such as one that grows a full vector.
func (g *Guesser) Rare(b ir.Block) bool {
	f := g.f
	if len(f.Preds(b)) != 1 || f.TermOp(f.From(f.Preds(b)[0])) != wasm.BrIf {
		return false
	}
	e := f.Preds(b)[0]
	other := f.Succs(f.From(e))[0]
	if other == e {
		other = f.Succs(f.From(e))[1]
	}
	return g.Likelier(f.From(e)) == other && g.avoidsCall(other, e) && g.findsUnequal(other, e)
}

func (g *Guesser) survives(e, other ir.Edge) bool { return g.Hopeful(e) && !g.Hopeful(other) }

func (g *Guesser) staysInLoop(e, other ir.Edge) bool {
	loop := g.loops.Of(g.f.From(e))
	return g.loops.Contains(loop, g.f.To(e)) && !g.loops.Contains(loop, g.f.To(other))
}

func (g *Guesser) avoidsCall(e, other ir.Edge) bool { return g.onlyCalls(other) && !g.onlyCalls(e) }

// onlyCalls reports whether e leads to a call and little else.
func (g *Guesser) onlyCalls(e ir.Edge) bool {
	f, to := g.f, g.f.To(e)
	return len(f.Preds(to)) == 1 && len(g.dom.Subtree(to)) <= 2 &&
		slices.ContainsFunc(f.Insts(to), func(v ir.Value) bool { return ir.IsCall(f.Op(v)) })
}

func (g *Guesser) findsUnequal(e, _ ir.Edge) bool {
	f, b := g.f, g.f.From(e)
	switch f.Op(f.Arg(f.Term(b), 0)) {
	case wasm.I32Ne, wasm.I64Ne, wasm.F32Ne, wasm.F64Ne:
		return e == f.Succs(b)[0]
	case wasm.I32Eq, wasm.I64Eq, wasm.F32Eq, wasm.F64Eq:
		return e == f.Succs(b)[1]
	}
	return false
}
