package prove

import (
	"cmp"
	"maps"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
)

// maxBatch bounds the steps that are proved at once, each of which holds a copy of the function.
const maxBatch = 8

// step is a function as a pass left it.
type step struct {
	*program
	Verdict
	broken  string // why it could not be copied
	hints   hint.Func
	forward []slot     // by slot: the one that has taken its place, or itself
	locals  []ir.Local // by slot
}

func (s *step) record(c *copier, f *ir.Func) (reason string) {
	c.copy(s.program, f)
	s.forward, s.locals = s.forward[:0], s.locals[:0]
	for x := range ir.Value(f.NumValues()) {
		s.forward, s.locals = append(s.forward, slot(f.Resolve(x))), append(s.locals, f.Local(x))
	}
	return ""
}

// reshapes reports whether a step with these hints moves branches or changes the form of loop variables.
func reshapes(h *hint.Func) bool {
	return len(h.Inlined) > 0 || h.Threaded || h.Converted || len(h.Narrowed) > 0
}

// mayFollow guesses whether a step with these hints can be proved together with those before it.
// Two that reshape the function seldom can, nor one that does and one that rewrites its values.
func mayFollow(steps []*step, h *hint.Func) bool {
	return len(steps) < maxBatch && len(h.Inlined) == 0 && !slices.ContainsFunc(steps, func(s *step) bool {
		return len(s.hints.States) > 0 || reshapes(&s.hints) && (reshapes(h) || h.InPlace) || s.hints.InPlace && reshapes(h)
	})
}

// guide is what steers the search for a proof. None of it is trusted.
type guide struct {
	// becomes, if not nil, says that names mean the same on both sides, and returns the slot that takes the place of one.
	becomes                                      func(slot) slot
	halves, converts, inPlace, unfolded, threads bool
	// hasty says that there is an easier way to go on if this proof fails.
	hasty   bool
	ranges  []hint.Range
	demands []uint64
	copies  map[ir.Block]ir.Block
	states  []ir.Value
	locals  []ir.Local
}

// guideFor joins the hints of some steps.
func guideFor(steps []*step) guide {
	last := *dense.Last(steps)
	g := guide{hasty: len(steps) > 1, locals: last.locals}
	var narrowed []ir.Value
	for _, s := range steps {
		h := &s.hints
		if len(h.Narrowed) > 0 {
			narrowed, g.halves = h.Narrowed, true
		}
		if len(h.Demands) > 0 {
			g.demands = h.Demands
		}
		if g.copies == nil {
			g.copies = h.Copies
		} else {
			maps.Copy(g.copies, h.Copies)
		}
		g.converts, g.inPlace, g.threads = g.converts || h.Converted, g.inPlace || h.InPlace, g.threads || h.Threaded
		g.ranges, g.states = append(g.ranges, h.Ranges...), append(g.states, h.States...)
	}
	slices.SortStableFunc(g.ranges, func(a, b hint.Range) int { return cmp.Compare(a.Value, b.Value) })
	g.becomes = func(x slot) slot {
		if int(x) < len(narrowed) {
			x = cmp.Or(slot(narrowed[x]), x)
		}
		if int(x) >= len(last.forward) {
			return 0
		}
		return last.forward[x]
	}
	return g
}

func (g *guide) local(x slot) ir.Local {
	if int(x) >= len(g.locals) {
		return ir.NoLocal
	}
	return g.locals[x]
}
