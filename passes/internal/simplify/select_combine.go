package simplify

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/ir"
	"wopt/wasm"
)

// choice is select combining: it simplifies a select, before the rules see it. An arm that it drops keeps its own effects.
func (s *walker) choice(v ir.Value) ir.Value {
	f := s.f
	c := s.simplifyChoice(v)
	if holds, ok := s.truth(c); ok {
		s.w.Count("simplify/known-select")
		return s.arm(v, holds)
	}
	s.skipInnerSelect(v, 0, true)
	s.skipInnerSelect(v, 1, false)
	a, b := f.Arg(v, 0), f.Arg(v, 1)
	if a == b || f.Op(a) == wasm.RefNull && f.Op(c) == wasm.RefIsNull && f.Arg(c, 0) == b {
		s.w.Count("simplify/equal-arms")
		return b
	}
	if !f.Type(v).IsRef() {
		if f.Op(v) == wasm.SelectT {
			f.Rewrite(v, wasm.Instr{Op: wasm.Select}, a, b, c)
		}
		if with := s.rewritten(v); with != ir.NoValue {
			return with
		}
	}
	if s.notes[v].extremum != fold.None {
		s.facts[v] = s.compute(v)
	} else if s.known(a).Valid() {
		s.facts[v] = s.armFacts(v)
	}
	return s.numbered(v)
}

// simplifyChoice simplifies the condition of the select v, and returns it.
func (s *walker) simplifyChoice(v ir.Value) ir.Value {
	f := s.f
	c, inverted := s.condition(f.Arg(v, 2))
	s.setArg(v, 2, c)
	if inverted {
		f.Rewrite(v, f.Instr(v), f.Arg(v, 1), f.Arg(v, 0), c)
	}
	return c
}

func (s *walker) arm(v ir.Value, holds bool) ir.Value {
	if holds {
		return s.f.Arg(v, 0)
	}
	return s.f.Arg(v, 1)
}

// skipInnerSelect looks through an arm that is a select whose condition the outer one decides.
func (s *walker) skipInnerSelect(v ir.Value, arm int, holds bool) {
	inner := s.f.Arg(v, arm)
	if op := s.f.Op(inner); op != wasm.Select && op != wasm.SelectT {
		return
	}
	before := s.mark()
	s.assume(s.f.Arg(v, 2), holds)
	innerHolds, ok := s.truth(s.f.Arg(inner, 2))
	s.restore(before)
	if ok {
		s.w.Count("simplify/nested-select")
		s.setArg(v, arm, s.arm(inner, innerHolds))
	}
}

// armFacts joins what is known of each arm of v where it is the one chosen.
func (s *walker) armFacts(v ir.Value) (joined known.Int) {
	for _, holds := range [...]bool{true, false} {
		before := s.mark()
		s.assume(s.f.Arg(v, 2), holds)
		joined = joined.Join(s.current(s.arm(v, holds)))
		s.restore(before)
	}
	return joined
}
