package simplify

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/ir"
	"wopt/wasm"
)

// caseRange bounds the indices that take one edge of a br_table.
type caseRange struct {
	low, high uint32
	used      bool
}

// enter sets up what is known at the start of b, and reports whether b can be reached.
func (s *walker) enter(b ir.Block) bool {
	state, parent := &s.blocks[b], &s.blocks[s.dom.Parent(b)]
	state.visited, s.block = true, b
	if b == ir.Entry {
		state.live = true
		return true
	}
	loops, sideEntry := s.edgesToCome(b)
	if state.live = parent.live && (state.entries > 0 || sideEntry); !state.live {
		return false
	}
	s.restore(parent.mark)
	if state.entries == 1 && !sideEntry {
		s.assumeEdge(state.entry)
	}
	for i, p := range s.f.Params(b) {
		switch {
		case loops || sideEntry:
			if s.facts[p] = (known.Int{}); int(p) < len(s.seeds) {
				s.facts[p] = s.seeds[p]
			}
		case state.entries == 1 && s.f.Resolve(p) == p:
			arg := s.f.EdgeArg(state.entry, i)
			s.replace(p, arg)
			s.dropUse(arg, 0)
			continue
		}
		if r, ok := s.facts.Range(p); ok {
			s.hints.Ranges = append(s.hints.Ranges, r)
		}
		if bits, ok := s.facts[p].Constant(); ok && !s.f.Type(p).IsRef() {
			s.w.Count("simplify/known-parameter")
			s.replace(p, s.integer(s.f.Type(p), bits))
		}
	}
	return true
}

// edgesToCome reports whether blocks yet to be walked lead to b: ones that b dominates, and others.
func (s *walker) edgesToCome(b ir.Block) (loops, sideEntry bool) {
	for _, e := range s.f.Preds(b) {
		if from := s.f.From(e); from == b || !s.blocks[from].visited {
			inside := s.dom.Dominates(b, from)
			loops, sideEntry = loops || inside, sideEntry || !inside
		}
	}
	return loops, sideEntry
}

func (s *walker) assumeEdge(e ir.Edge) {
	f, from := s.f, s.f.From(e)
	switch term := f.Term(from); f.Op(term) {
	case wasm.BrIf:
		s.assume(f.Arg(term, 0), f.Succs(from)[0] == e)
	case wasm.BrTable:
		s.learn(f.Arg(term, 0), known.Between(uint64(s.ranges[e].low), uint64(s.ranges[e].high), 32), 0)
	}
}

// leave tells b's successors what may reach their parameters.
func (s *walker) leave(b ir.Block) {
	f := s.f
	for _, e := range f.Succs(b) {
		to := &s.blocks[f.To(e)]
		if to.visited {
			continue
		}
		to.entries, to.entry = to.entries+1, e
		params := f.Params(f.To(e))
		if len(params) == 0 {
			continue
		}
		if s.testsArgument(e) {
			s.assumeEdge(e)
		}
		for i, arg := range f.EdgeArgs(e) {
			if k := &s.facts[params[i]]; !k.Full() {
				*k = k.Join(s.known(arg))
			}
		}
		s.restore(s.blocks[b].mark)
	}
}

// testsArgument reports whether e passes the value that its branch tests, or one that it compares.
func (s *walker) testsArgument(e ir.Edge) bool {
	f := s.f
	term := f.Term(f.From(e))
	if f.Op(term) != wasm.BrIf && f.Op(term) != wasm.BrTable {
		return false
	}
	tested := f.Arg(term, 0)
	return slices.Contains(f.EdgeArgs(e), tested) || len(f.Args(tested)) > 0 && slices.Contains(f.EdgeArgs(e), f.Arg(tested, 0))
}

func (s *walker) terminator(b ir.Block) {
	term := s.f.Term(b)
	s.pos = s.f.Instr(term).Pos
	switch s.f.Op(term) {
	case wasm.BrIf:
		s.branch(b)
	case wasm.BrTable:
		s.switchOn(b, term)
	default:
		s.useConstants(term)
	}
	s.f.SetInsts(b, s.out)
}

// simplifyTest simplifies the condition of b's br_if, and returns it.
func (s *walker) simplifyTest(b ir.Block) ir.Value {
	term := s.f.Term(b)
	s.pos = s.f.Instr(term).Pos
	c, inverted := s.condition(s.f.Arg(term, 0))
	s.setArg(term, 0, c)
	if inverted {
		s.f.SwapSuccs(b)
	}
	return c
}

func (s *walker) branch(b ir.Block) {
	if holds, ok := s.truth(s.simplifyTest(b)); ok && holds {
		s.keepOnly(s.f.Succs(b)[0])
	} else if ok {
		s.keepOnly(s.f.Succs(b)[1])
	}
}

func (s *walker) keepOnly(e ir.Edge) {
	s.w.Count("simplify/known-branch")
	s.dropOperands(s.f.Term(s.block), 0)
	s.f.KeepOnly(e)
	s.grow()
}

// switchOn removes the cases of a br_table that its index cannot take.
func (s *walker) switchOn(b ir.Block, term ir.Value) {
	f := s.f
	index := s.current(f.Arg(term, 0))
	if x, ok := index.Constant(); ok {
		s.keepOnly(f.Taken(b, uint32(x)))
		return
	}
	cases := f.Cases(b)
	last := int(min(uint64(len(cases)-1), index.Max()))
	s.cases = append(s.cases[:0], cases[:last+1]...)
	for i := range s.cases[:last] {
		if !index.Has(uint64(i)) {
			s.cases[i] = s.cases[last]
		}
	}
	if !slices.Equal(s.cases, cases) {
		s.w.Count("simplify/known-cases")
		f.SetCases(b, s.cases)
	}
	for i, place := range f.Cases(b) {
		r := &s.ranges[f.Succs(b)[place]]
		if !r.used {
			r.low, r.used = uint32(i), true
		}
		if r.high = uint32(i); i == last {
			r.high = uint32(fold.Mask(32))
		}
	}
}

// condition returns the simplest value that is zero where c is or, if inverted, where c is not.
func (s *walker) condition(c ir.Value) (simple ir.Value, inverted bool) {
	for range maxDepth {
		if s.f.Op(c) == wasm.I32Eqz {
			c, inverted = s.f.Arg(c, 0), !inverted
		} else if with := s.apply(s.rules.Tests(), ir.NoValue, []ir.Value{c}); with != ir.NoValue {
			c = with
		} else {
			break
		}
	}
	return c, inverted
}
