package known

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

const (
	// exactSweeps is how long the parameters of loops grow before they are widened.
	exactSweeps = 2
	// maxSweeps is when the search gives up on those that still grow.
	maxSweeps = 7
)

// Solver finds what is known of every value of a function. It assumes that no
// edge is taken and no value has a member until that is shown, and so sees through loops.
type Solver struct {
	f       *ir.Func
	dom     *ir.Dominators
	facts   Table
	changed []uint8 // by value: the last sweep that must look at its users again
	reached []uint8 // by block: the sweep that first runs it
	sweep   uint8
	again   bool
}

// Solve returns a table that lasts until the next call. Values that cannot be reached have no entry.
func (s *Solver) Solve(f *ir.Func) Table {
	s.f, s.dom = f, f.Dominators()
	s.facts, s.changed = dense.Cleared(s.facts, f.NumValues()), dense.Cleared(s.changed, f.NumValues())
	s.reached = dense.Cleared(s.reached, f.NumBlocks())
	s.reached[ir.Entry] = 1
	for s.sweep, s.again = 1, true; s.again; s.sweep++ {
		if s.again = false; s.sweep == maxSweeps {
			s.giveUp()
		}
		for _, b := range f.Blocks() {
			if s.reached[b] != 0 {
				s.visit(b)
			}
		}
	}
	return s.facts
}

// giveUp assumes the worst of every edge that leads back, so that one more sweep is enough.
func (s *Solver) giveUp() {
	f := s.f
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			if to := f.To(e); s.dom.Place(to) <= s.dom.Place(b) && s.reached[to] != s.sweep {
				s.reached[to] = s.sweep
				for _, p := range f.Params(to) {
					s.facts[p], s.changed[p] = OfType(f.Type(p)), s.sweep
				}
			}
		}
	}
}

func (s *Solver) visit(b ir.Block) {
	f, first := s.f, s.reached[b] == s.sweep
	for _, v := range f.Insts(b) {
		if f.Type(v) == 0 || !first && !s.stale(f.Args(v)) {
			continue
		}
		if k := s.facts.Compute(f, v); k != s.facts[v] {
			s.facts[v], s.changed[v] = k, s.sweep
		}
	}
	succs := f.Succs(b)
	switch f.TermOp(b) {
	case wasm.BrIf:
		cond := s.facts.Of(f, f.Arg(f.Term(b), 0))
		if cond.Max() != 0 {
			s.follow(succs[0])
		}
		if cond.Has(0) {
			s.follow(succs[1])
		}
		return
	case wasm.BrTable:
		if x, ok := s.facts.Of(f, f.Arg(f.Term(b), 0)).Constant(); ok {
			s.follow(f.Taken(b, uint32(x)))
			return
		}
	}
	for _, e := range succs {
		s.follow(e)
	}
}

func (s *Solver) stale(args []ir.Value) bool {
	for _, arg := range args {
		if s.changed[arg] >= s.sweep {
			return true
		}
	}
	return false
}

func (s *Solver) follow(e ir.Edge) {
	f, to, next := s.f, s.f.To(e), s.sweep
	back := s.dom.Place(to) <= s.dom.Place(f.From(e))
	if back {
		next++
	}
	if s.reached[to] == 0 {
		s.reached[to], s.again = next, s.again || back
	}
	params := f.Params(to)
	for i, arg := range f.EdgeArgs(e) {
		p, old := params[i], s.facts[params[i]]
		if arg == p || old.Full() {
			continue
		}
		k := s.onEdge(e, arg)
		if old.holds(k) {
			continue
		}
		if k = old.Join(k); k == old {
			continue
		}
		if back && s.sweep >= exactSweeps && old.Valid() {
			k = k.Widened(old)
		}
		s.facts[p], s.changed[p], s.again = k, next, s.again || back
	}
}

func (k Int) holds(other Int) bool {
	return k.mask() == other.mask() && k.Zeros()&^other.Zeros()|k.Ones()&^other.Ones() == 0 && k.reach(other) == k.span
}

// onEdge returns what is known of arg where e is taken, which is more if the branch compares it.
func (s *Solver) onEdge(e ir.Edge, arg ir.Value) Int {
	f, from, k := s.f, s.f.From(e), s.facts.Of(s.f, arg)
	if f.TermOp(from) != wasm.BrIf {
		return k
	}
	cond := f.Arg(f.Term(from), 0)
	kind := fold.Describe(f.Op(cond)).Kind
	if !kind.Compares() || f.Arg(cond, 0) != arg {
		return k
	}
	if f.Succs(from)[0] != e {
		kind = kind.Inverse()
	}
	return k.Given(kind, s.facts.Of(f, f.Arg(cond, 1)))
}
