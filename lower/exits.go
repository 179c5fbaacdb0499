package lower

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// shortenExits copies a block that only returns or traps into its predecessors,
// where that is shorter than branching to it. It reports whether it changed anything.
func (p *preparer) shortenExits() bool {
	f, before := p.f, p.f.Edits()
	p.exit = ir.NoBlock
	for _, b := range slices.Backward(f.Blocks()[1:]) {
		op := f.TermOp(b)
		if len(f.Insts(b)) > 0 || op != wasm.Return && op != wasm.Unreachable {
			continue
		}
		p.edges = append(p.edges[:0], f.Preds(b)...)
		if op == wasm.Return && len(f.Results()) == 0 && len(f.Params(b)) == 0 {
			p.joinExit(b)
			continue
		}
		if len(p.edges) == 1 {
			continue
		}
		all := p.worthCopyingEverywhere(b)
		for _, e := range p.edges {
			if all || f.TermOp(f.From(e)) == wasm.Br && p.copyingCost(e) <= 0 {
				p.copyExit(b, e)
			}
		}
	}
	return f.Edits() != before
}

func (p *preparer) joinExit(b ir.Block) {
	if p.exit == ir.NoBlock {
		p.exit = b
		return
	}
	for _, e := range p.edges {
		p.f.Attach(e, p.exit)
	}
}

// copyingCost returns the bytes that ending e with a copy of its target adds.
func (p *preparer) copyingCost(e ir.Edge) int {
	f, to := p.f, p.f.To(e)
	cost := 1 - bytecost.Branch
	if f.TermOp(f.From(e)) != wasm.Br {
		cost = 1 // a drop after the br_if
		if len(f.Args(f.Term(to))) != 1 {
			cost = bytecost.Block + 1 - bytecost.Branch
		}
	}
	for _, v := range f.Args(f.Term(to)) {
		arg := p.along(e, v)
		switch {
		case f.BlockOf(v) != to && f.IsConst(v):
			cost += f.Instr(v).Size()
		case f.BlockOf(v) != to || isZero(f, arg):
			cost += bytecost.LocalAccess
		case f.IsConst(arg) || p.uses[arg] == 1 && f.BlockOf(arg) == f.From(e) && !isEntryParam(f, arg):
			cost -= bytecost.LocalAccess
		default:
			cost += bytecost.LocalAccess
		}
	}
	return cost
}

func isEntryParam(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == ir.OpParam && f.BlockOf(v) == ir.Entry
}

func (p *preparer) worthCopyingEverywhere(b ir.Block) bool {
	f := p.f
	cost := 0
	for _, e := range p.edges {
		switch f.TermOp(f.From(e)) {
		case wasm.Br:
			cost += max(0, p.copyingCost(e))
		case wasm.BrIf:
			cost += p.copyingCost(e)
		default:
			return false
		}
	}
	// Keeping b needs no more than an if, as a rule, and one edge falls through to it.
	return cost < bytecost.LocalAccess*len(f.Args(f.Term(b)))
}

// along returns what v, an operand in e's target, stands for when control comes along e.
func (p *preparer) along(e ir.Edge, v ir.Value) ir.Value {
	if p.f.BlockOf(v) == p.f.To(e) {
		return p.f.EdgeArg(e, p.f.ParamIndex(v))
	}
	return v
}

func (p *preparer) copyExit(b ir.Block, e ir.Edge) {
	f := p.f
	p.values = p.values[:0]
	for _, v := range f.Args(f.Term(b)) {
		p.values = append(p.values, p.along(e, v))
	}
	from := f.From(e)
	if f.TermOp(from) != wasm.Br {
		from = f.SplitEdge(e)
	}
	f.SetTerm(from, f.Duplicate(f, f.Term(b), p.values...))
	p.uses = dense.Grown(p.uses, f.NumValues())
}
