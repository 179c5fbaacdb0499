package simplify

import (
	"math/bits"
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/ir"
	"wopt/passes/internal/rules"
	"wopt/wasm"
)

// ledger adds up what a rewrite does to the size of the code.
type ledger struct {
	growth  int
	uses    [rules.NumSlots]int // the change in each matched value's count
	freed   [rules.NumSlots]bool
	invalid bool // a constant in the result cannot be computed
}

// pays reports whether the rule leaves the code no larger. If it leaves part of
// its pattern behind for other users, it must gain, as live ranges grow.
func (s *walker) pays(r *rules.Matcher, m *match) bool {
	var l ledger
	s.charge(&l, r.Result, m)
	if l.invalid || r.Flags&rules.Always != 0 || r.Result.Form == rules.Variable {
		return !l.invalid
	}
	s.free(&l, r, m, rules.RootSlot, r.Root.Form, r.Root.Op)
	if r.Root.Op == wasm.Select && r.Result.Op != wasm.Select {
		l.growth -= s.policy.Worth(cost.Select, 1)
	}
	leavesPart := false
	for slot, change := range l.uses {
		if v := m[slot]; change != 0 && !l.freed[slot] {
			l.growth += s.holdingCost(v, int(s.uses[v])+change) - s.holdingCost(v, int(s.uses[v]))
			leavesPart = leavesPart || slot > rules.RootSlot && change < 0 && !keeps(r.Result, slot)
		}
	}
	return l.growth < 0 || l.growth == 0 && !leavesPart || r.Result.Static
}

func keeps(t *rules.Term, slot int) bool {
	for _, arg := range t.Args {
		if keeps(arg, slot) {
			return true
		}
	}
	return t.Form == rules.Variable && int(t.Slot) == slot
}

// holdingCost estimates the bytes that bring v to each of its uses.
func (s *walker) holdingCost(v ir.Value, uses int) int {
	switch {
	case s.f.IsConst(v):
		return uses * constantSize(s.f.Type(v), s.f.Instr(v).Bits)
	case uses <= 0:
		return -1 // it goes too
	case s.f.Op(v) != ir.OpParam && s.passedOn(v):
		return max(uses-1, 1) * bytecost.LocalAccess // it is stored anyway, and a tee serves one more use
	case uses == 1 && s.f.Op(v) != ir.OpParam && s.f.BlockOf(v) == s.block:
		return 0
	}
	return uses * bytecost.LocalAccess
}

// passedOn reports whether the br or br_if that ends the current block takes v along, as it does a loop's counter.
func (s *walker) passedOn(v ir.Value) bool {
	succs := s.f.Succs(s.block)
	return len(succs) <= 2 && slices.ContainsFunc(succs, func(e ir.Edge) bool { return slices.Contains(s.f.EdgeArgs(e), v) })
}

func (s *walker) charge(l *ledger, t *rules.Term, m *match) {
	switch {
	case t.Form == rules.Variable:
		l.uses[t.Slot]++
	case t.Form == rules.Literal && t.Type == wasm.V128:
		l.growth += constantSize(wasm.I64, t.Bits) + opSize(rules.Apply, wasm.I64x2Splat)
	case t.Static:
		bits, ok := s.evaluate(t, m)
		l.growth, l.invalid = l.growth+constantSize(t.Type, bits), l.invalid || !ok
	default:
		l.growth += opSize(t.Form, t.Op)
		for range repeats(t.Form) {
			for _, arg := range t.Args {
				s.charge(l, arg, m)
			}
		}
	}
}

// free takes the instruction in slot out of the code, with the operands that only it needs.
func (s *walker) free(l *ledger, r *rules.Matcher, m *match, slot uint8, form rules.Form, op wasm.Op) {
	l.freed[slot] = true
	l.growth -= opSize(form, op)
	for i := range r.Steps {
		step := &r.Steps[i]
		if step.From != slot {
			continue
		}
		if step.Form == rules.Literal {
			l.growth -= repeats(form) * constantSize(step.Op.Info().Results[0], step.Bits)
			continue
		}
		l.uses[step.Slot] -= repeats(form)
		v := m[step.Slot]
		if step.Slot > rules.RootSlot && !l.freed[step.Slot] && int(s.uses[v])+l.uses[step.Slot] <= 0 && s.removable(v) {
			if s.uses[v] > 1 || s.f.BlockOf(v) != s.block {
				l.growth -= s.holdingCost(v, int(s.uses[v]))
			}
			s.free(l, r, m, step.Slot, step.Form, step.Op)
		}
	}
}

// repeats says how often an instruction uses each operand: a minimum also compares them.
func repeats(form rules.Form) int {
	if form == rules.Extremum {
		return 2
	}
	return 1
}

func opSize(form rules.Form, op wasm.Op) int {
	switch {
	case form == rules.Test:
		return 0
	case form == rules.Extremum:
		return 2
	case op.Info().Feature&(wasm.FeatureSIMD|wasm.FeatureSatConversion) != 0:
		return 2
	}
	return 1
}

// constantSize returns the bytes of the instruction that pushes a constant.
func constantSize(t wasm.ValType, x uint64) int {
	switch t {
	case wasm.F32:
		return 5
	case wasm.F64:
		return 9
	case wasm.V128:
		return 18
	}
	signed := fold.Signed(x, fold.Bits(t))
	return 2 + bits.Len64(uint64(signed^signed>>63))/7
}
