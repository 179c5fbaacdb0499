package prove

import (
	"iter"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/term"
)

// maxFactsRead bounds the facts among which a question for SAT looks for those that bear on it.
const maxFactsRead = 3000

// fact is a condition that holds on a path, or a merge that the path has passed. Facts form a tree.
type fact struct {
	cond  term.ID
	merge *merge
	up    *fact
	depth int
	told  bool
}

// knowledge is a simulation's state for facts. The solver is told of one only once a question is asked below it.
type knowledge struct {
	facts *fact   // of the current path
	path  []*fact // those of the current question, from the root
	// homes gives, by label, the fact below which a condition holds. It is nil for a claim that was withdrawn.
	homes []*fact
	cells dense.Arena[fact]
}

func (k *knowledge) forget() {
	k.facts, k.path, k.homes = nil, k.path[:0], k.homes[:0]
	k.cells.Reset()
}

func (f *fact) length() int {
	if f == nil {
		return 0
	}
	return f.depth
}

func commonFacts(f, g *fact) *fact {
	for f != g {
		if f.length() < g.length() {
			f, g = g, f
		}
		f = f.up
	}
	return f
}

func (k *knowledge) push(up *fact, cond term.ID, m *merge) *fact {
	return &append(k.cells.Make(1), fact{cond: cond, merge: m, up: up, depth: up.length() + 1})[0]
}

func (k *knowledge) isOnPath(f *fact) bool {
	return f != nil && f.depth <= len(k.path) && k.path[f.depth-1] == f
}

// pushAll adds each conjunct of cond to the facts.
func (s *simulation) pushAll(facts *fact, cond term.ID) *fact {
	if x, y, ok := s.Conjuncts(cond); ok {
		return s.pushAll(s.pushAll(facts, x), y)
	} else if cond == term.True {
		return facts
	}
	return s.push(facts, cond, nil)
}

// assume records that cond holds on the current path.
func (s *simulation) assume(cond term.ID) { s.facts = s.pushAll(s.facts, cond) }

// tell lets the solver use cond below the fact home.
func (s *simulation) tell(cond term.ID, home *fact) term.Label {
	label := term.Label(len(s.homes))
	s.homes = append(s.homes, home)
	s.Tell(cond, label)
	return label
}

// focus makes the given facts those that the solver may use.
func (s *simulation) focus(facts *fact) {
	s.path = dense.Grown(s.path[:min(len(s.path), facts.length())], facts.length())
	for f := facts; f != nil && !s.isOnPath(f); f = f.up {
		if s.Steps++; !f.told && f.merge == nil {
			s.tell(f.cond, f)
		}
		s.path[f.depth-1], f.told = f, true
	}
}

func (s *simulation) isStated(goal term.ID, facts *fact) bool {
	s.focus(facts)
	return s.Stated(goal)
}

// conditions yields the claims on the merge that a goal is about, which are the likeliest to matter, and then the nearest facts and claims.
func conditions(facts *fact, about term.Merge) iter.Seq[term.ID] {
	return func(yield func(term.ID) bool) {
		for _, first := range [...]bool{true, false} {
			for f := facts; f != nil && facts.depth-f.depth < maxFactsRead && (about != 0 || !first); f = f.up {
				if f.merge == nil && !first && !yield(f.cond) {
					return
				} else if f.merge == nil || f.merge.id == about != first {
					continue
				}
				for _, c := range slices.Backward(f.merge.claims) {
					if !yield(c.goal) {
						return
					}
				}
				if first {
					break
				}
			}
		}
	}
}
