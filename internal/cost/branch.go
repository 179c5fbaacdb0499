package cost

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// Predictor is static branch prediction, by heuristics from Ball and Larus, "Branch
// prediction for free". It knows only the blocks that there were at Reset.
type Predictor struct {
	f     *ir.Func
	loops *ir.Loops
	dom   *ir.Dominators
	fails []bool // by block
}

// Reset analyzes f.
func (p *Predictor) Reset(f *ir.Func) {
	p.f, p.loops, p.dom, p.fails = f, f.Loops(), f.Dominators(), dense.Cleared(p.fails, f.NumBlocks())
	for _, b := range slices.Backward(f.Blocks()) {
		op := f.TermOp(b)
		p.fails[b] = op != wasm.Return && !ir.IsTailCall(op) && !slices.ContainsFunc(f.Succs(b), p.Normal)
	}
}

// Fails reports whether every path from b traps or throws without going round a loop.
func (p *Predictor) Fails(b ir.Block) bool { return p.fails[b] }

// Normal reports whether e can be taken by a run that neither traps nor throws.
func (p *Predictor) Normal(e ir.Edge) bool { return !p.fails[p.f.To(e)] && !p.f.IsPad(p.f.To(e)) }

// Likelier returns the edge by which the br_if that ends b is guessed to leave more often, or NoEdge.
// In order: paths that trap are unlikely, loops repeat, a lone call is a slow path, and values differ.
func (p *Predictor) Likelier(b ir.Block) ir.Edge {
	yes, no := p.f.Succs(b)[0], p.f.Succs(b)[1]
	if p.fails[b] {
		return ir.NoEdge
	}
	for _, beats := range [...]func(e, other ir.Edge) bool{p.avoidsFailure, p.staysInLoop, p.avoidsCall, p.findsUnequal} {
		if beats(yes, no) {
			return yes
		}
		if beats(no, yes) {
			return no
		}
	}
	return ir.NoEdge
}

// Rare reports whether b is a lone call behind a test for equality, such as one that grows a full vector.
func (p *Predictor) Rare(b ir.Block) bool {
	f := p.f
	if len(f.Preds(b)) != 1 || f.TermOp(f.From(f.Preds(b)[0])) != wasm.BrIf {
		return false
	}
	e := f.Preds(b)[0]
	other := f.Succs(f.From(e))[0]
	if other == e {
		other = f.Succs(f.From(e))[1]
	}
	return p.Likelier(f.From(e)) == other && p.avoidsCall(other, e) && p.findsUnequal(other, e)
}

func (p *Predictor) avoidsFailure(e, other ir.Edge) bool { return p.Normal(e) && !p.Normal(other) }

func (p *Predictor) staysInLoop(e, other ir.Edge) bool {
	loop := p.loops.Of(p.f.From(e))
	return p.loops.Contains(loop, p.f.To(e)) && !p.loops.Contains(loop, p.f.To(other))
}

func (p *Predictor) avoidsCall(e, other ir.Edge) bool { return p.onlyCalls(other) && !p.onlyCalls(e) }

// onlyCalls reports whether e leads to a call and little else.
func (p *Predictor) onlyCalls(e ir.Edge) bool {
	f, to := p.f, p.f.To(e)
	return len(f.Preds(to)) == 1 && len(p.dom.Subtree(to)) <= 2 &&
		slices.ContainsFunc(f.Insts(to), func(v ir.Value) bool { return ir.IsCall(f.Op(v)) })
}

func (p *Predictor) findsUnequal(e, _ ir.Edge) bool {
	f, b := p.f, p.f.From(e)
	switch f.Op(f.Arg(f.Term(b), 0)) {
	case wasm.I32Ne, wasm.I64Ne, wasm.F32Ne, wasm.F64Ne:
		return e == f.Succs(b)[0]
	case wasm.I32Eq, wasm.I64Eq, wasm.F32Eq, wasm.F64Eq:
		return e == f.Succs(b)[1]
	}
	return false
}
