package lower

import (
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// takeResult makes the parameter p the result of the scopes that end at its
// block, and leaves it waiting for the current use, if that is possible and shorter.
func (s *stacker) takeResult(p ir.Value) bool {
	b, at := s.f.BlockOf(p), s.values[p].at
	site := &s.sites[b]
	if !s.canHaveResult(b) || !s.canWait(site.start, at) {
		return false
	}
	// Operands pushed just before a loop would count as part of its header.
	if s.nodes[site.start].kind == loopNode && len(s.pending) > 0 && !dense.Last(s.pending).waits {
		return false
	}
	gain := s.resultGain(p)
	if s.values[p].reads == 0 {
		gain += bytecost.LocalAccess + 1 // and one local fewer settles a tie
	}
	if gain <= 0 {
		return false
	}
	site.result = p
	s.push(pending{value: p, waits: true, until: site.start})
	return true
}

// chooseResult returns the parameter of b, if any, that is best passed on the stack and then stored.
func (s *stacker) chooseResult(b ir.Block) ir.Value {
	if !s.canHaveResult(b) {
		return ir.NoValue
	}
	best := bytecost.LocalAccess
	for _, p := range s.f.Params(b) {
		if gain := s.resultGain(p); gain > best {
			best, s.sites[b].result = gain, p
		}
	}
	return s.sites[b].result
}

func (s *stacker) canHaveResult(b ir.Block) bool {
	f, site := s.f, &s.sites[b]
	if s.options.Regular || site.result != ir.NoValue || site.loop != noScope || site.start == 0 || len(f.Params(b)) == 0 || f.IsPad(b) {
		return false
	}
	for _, e := range f.Preds(b) {
		if f.TermOp(f.From(e)) == wasm.BrTable {
			return false
		}
	}
	return true
}

// resultGain estimates the bytes that p's edges save by pushing their arguments instead of storing them.
func (s *stacker) resultGain(p ir.Value) int {
	f, b := s.f, s.f.BlockOf(p)
	gain := 0
	for _, e := range f.Preds(b) {
		arg, from := f.EdgeArg(e, f.ParamIndex(p)), f.From(e)
		state := &s.values[arg]
		if f.TermOp(from) == wasm.BrIf || from >= s.firstSplit {
			gain-- // a drop, or an else
		}
		switch home := f.BlockOf(arg); {
		case f.IsUndefined(arg):
			gain -= f.Instr(arg).Size()
		case home == ir.NoBlock && isZero(f, arg) && s.sites[b].loopDepth == 0:
			gain -= f.Instr(arg).Size() // a fresh local holds it for nothing
		case home == ir.NoBlock && state.mark == p:
			gain -= f.Instr(arg).Size() // one store can serve several edges
		case home == ir.NoBlock:
			state.mark = p
			gain += bytecost.LocalAccess
		case s.uses[arg] == 1 && state.at != 0 && home == s.branchPoint(from) && f.Op(arg) != ir.OpParam:
			gain += bytecost.LocalAccess
		case s.uses[arg] == 1 && state.at != 0 && home == from:
			// It may be a result itself.
		case state.reads > 0 || s.sites[home].loopDepth < s.sites[b].loopDepth:
			gain += bytecost.LocalAccess // it lives on, so it would have to be copied
		default:
			gain -= bytecost.LocalAccess
		}
	}
	for _, e := range f.Preds(b) {
		s.values[f.EdgeArg(e, f.ParamIndex(p))].mark = ir.NoValue
	}
	return gain
}
