package prove

import (
	"iter"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/internal/prove/term"
)

// fact is a condition that holds on a path, or a merge that the path has passed. Facts form a tree.
type fact struct {
	cond  term.ID
	merge *merge
	up    *fact
	depth int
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

// claim is a condition that holds on every way into a merge. One on a loop is an inductive
// invariant: it is assumed at once, and each later arrival must uphold it.
type claim struct {
	goal    term.ID
	site    site
	nesting int // the free variables in goal are of scopes up to this
}

// purpose tells apart the questions that are asked at one place.
type purpose uint32

const (
	forOperands purpose = iota
	forState
	forChecks
	forSense
	forBefore
	forAfter
	forRanges
	forCases purpose = 1 << 30 // plus an edge
	forPhis  purpose = 1 << 31 // plus a slot
)

// site is a question, in a form that is the same from pass to pass.
type site struct {
	place
	purpose purpose
}

// The bounds on one question.
const (
	maxFactsRead  = 3000
	maxNesting    = 200 // claims that wait for each other
	maxActive     = 2   // of those, on one merge
	maxHypotheses = 3
	questionSteps = 1_000_000
)

type question struct {
	goal  term.ID
	facts *fact
	deep  bool
}

type claimKey struct {
	merge *merge
	goal  term.ID
}

// claims is a simulation's state for showing conditions.
type claims struct {
	site     site
	deadline int
	nesting  int
	made     []*merge // that of each claim, in order
	verdicts map[claimKey]bool
	failed   map[question]bool
	// refuted lists the sites whose claims a later arrival did not uphold. Once banned, a site claims nothing of loops.
	refuted []site
	banned  map[site]bool
	cells   dense.Arena[fact]
}

func (s *simulation) resetClaims() {
	s.nesting, s.made, s.refuted, s.verdicts, s.failed = 0, s.made[:0], s.refuted[:0], nil, nil
	s.cells.Reset()
}

func (s *simulation) push(up *fact, cond term.ID, m *merge) *fact {
	return &append(s.cells.Make(1), fact{cond, m, up, up.length() + 1})[0]
}

// assume records that cond holds on the current path.
func (s *simulation) assume(cond term.ID) {
	if x, y, ok := s.Conjuncts(cond); ok {
		s.assume(x)
		s.assume(y)
	} else if cond != term.True {
		s.facts = s.push(s.facts, cond, nil)
	}
}

// conditions yields the nearest facts, and the claims on the merges among them.
func conditions(facts *fact) iter.Seq[term.ID] {
	return func(yield func(term.ID) bool) {
		for f := facts; f != nil && facts.depth-f.depth < maxFactsRead; f = f.up {
			if f.merge == nil {
				if !yield(f.cond) {
					return
				}
				continue
			}
			for _, c := range slices.Backward(f.merge.claims) {
				if !yield(c.goal) {
					return
				}
			}
		}
	}
}

func (s *simulation) isStated(goal term.ID, facts *fact) bool {
	for cond := range conditions(facts) {
		if s.Steps++; s.Covers(cond, goal) {
			return true
		}
	}
	return false
}

// show tries to show that goal holds on the current path. If deep is set, it may look at the ways into merges.
func (s *simulation) show(goal term.ID, why purpose, deep bool) bool {
	if goal == term.True {
		return true
	}
	s.spend(0)
	deep = deep && s.failure == "" // what is left of a failed pass only gathers lessons
	s.site, s.deadline = site{place{s.b.pc, s.a.pc}, why}, s.Steps+questionSteps
	return s.holds(goal, s.facts, deep)
}

// isImpossible tries to show that one of the last branches of the current path cannot have gone as it did.
func (s *simulation) isImpossible() bool {
	const most = 4
	facts, tried := s.facts, 0
	defer func() { s.facts = facts }()
	for f := facts; f != nil && tried < most; f = f.up {
		if f.merge == nil && !s.IsInBounds(f.cond) {
			if s.facts, tried = f.up, tried+1; s.show(s.Not(f.cond), forRanges, true) {
				return true
			}
		}
	}
	return false
}

func (s *simulation) holds(goal term.ID, facts *fact, deep bool) bool {
	q := question{goal, facts, deep}
	switch x, y, both := s.Conjuncts(goal); {
	case goal == term.True:
		return true
	case s.Steps > s.deadline || s.failed[q]:
		return false
	case both:
		return s.holds(x, facts, deep) && s.holds(y, facts, deep)
	case s.isStated(goal, facts) || s.derive(q):
		return true
	}
	if s.failed == nil {
		s.failed = map[question]bool{}
	}
	s.failed[q] = true
	return false
}

func (s *simulation) derive(q question) bool {
	if q.goal == term.False {
		return false
	}
	equations, exact := s.Congruence(q.goal)
	byParts := func(deep bool) bool {
		return len(equations) > 0 && !slices.ContainsFunc(equations, func(e term.ID) bool { return !s.holds(e, q.facts, deep) })
	}
	if q.deep {
		return s.holds(q.goal, q.facts, false) || exact && byParts(true) || s.split(q.goal, q.facts) || !exact && byParts(true)
	}
	return exact && byParts(false) || s.Valid(q.goal) || !exact && byParts(false) || s.Implies(conditions(q.facts), q.goal)
}

// split tries to show goal by showing it on each way into a merge that the path has passed.
func (s *simulation) split(goal term.ID, facts *fact) bool {
	direct, all := s.Newest(goal)
	if s.IsInBounds(goal) { // each way may have made the access
		return s.splitAt(goal, facts, func(m *merge) bool { return len(m.arrivals) > 1 || m.id <= direct })
	}
	at := func(id term.Merge) bool {
		return id != 0 && s.splitAt(goal, facts, func(m *merge) bool { return m.id <= id })
	}
	return at(direct) || all != direct && s.IsEquation(goal) && at(all)
}

func (s *simulation) splitAt(goal term.ID, facts *fact, wanted func(*merge) bool) bool {
	f := facts
	for ; f != nil && (f.merge == nil || !wanted(f.merge)); f = f.up {
		s.Steps++
	}
	if f == nil {
		return false
	}
	m := f.merge
	if s.seed(m, goal) && s.Implies(conditions(facts), goal) {
		return true
	}
	// What the path has learned of the phis since may be needed. On a loop it may also spoil the induction.
	weaker, hypotheses := goal, 0
	for g := facts; g != f && hypotheses < maxHypotheses; g = g.up {
		if newest, _ := s.Newest(g.cond); g.merge == nil && newest == m.id && s.Related(g.cond, goal) && !s.IsInBounds(g.cond) {
			weaker, hypotheses = s.Or(s.Not(g.cond), weaker), hypotheses+1
		}
	}
	return s.claim(m, goal) || weaker != goal && s.claim(m, weaker)
}

func compareRange(r hint.Range, x slot) int { return int(r.Value) - int(x) }

// seed claims the hinted ranges of the phis of m that bear on goal, and reports whether there were new ones.
func (s *simulation) seed(m *merge, goal term.ID) (added bool) {
	if len(s.ranges) == 0 {
		return false
	}
	m.seeded = dense.Grown(m.seeded, len(m.variables))
	asker := s.site
	for i, v := range m.variables {
		x := m.values[i]
		at, found := slices.BinarySearchFunc(s.ranges, v.slot, compareRange)
		if !found || v.side != &s.b || v.part != whole || m.seeded[i] || m.leaders[i] < 0 || !s.Related(x, goal) {
			continue
		}
		r := s.ranges[at]
		m.seeded[i], s.site = true, site{m.place, forPhis + forCases + purpose(v.slot)}
		added = s.claim(m, s.And(s.Masked(x, r.Zeros|r.Ones, r.Ones), s.Between(x, r.Low, r.High))) || added
	}
	s.site = asker
	return added
}

// claim tries to show that goal holds on every way into m. It may be assumed wherever m has been passed, even while it is being shown.
func (s *simulation) claim(m *merge, goal term.ID) bool {
	if verdict, known := s.verdicts[claimKey{m, goal}]; known || goal == term.True {
		return verdict || !known
	}
	if m.isLoop && s.banned[s.site] || s.nesting >= maxNesting || m.active == maxActive {
		return false
	}
	if s.verdicts == nil {
		s.verdicts = map[claimKey]bool{}
	}
	before := len(s.made)
	s.made, m.claims, s.verdicts[claimKey{m, goal}] = append(s.made, m), append(m.claims, claim{goal, s.site, s.nesting}), true
	m.active++
	holds := !slices.ContainsFunc(m.arrivals, func(in arrival) bool { return !s.holdsOn(m, in, goal) })
	m.active--
	for !holds && len(s.made) > before { // all since may rest on it
		other := dense.Pop(&s.made)
		delete(s.verdicts, claimKey{other, dense.Pop(&other.claims).goal})
	}
	s.verdicts[claimKey{m, goal}] = holds
	return holds
}

func (s *simulation) holdsOn(m *merge, in arrival, goal term.ID) bool {
	s.nesting++
	defer func() { s.nesting-- }()
	s.Steps += 10 * instSteps
	return s.holds(s.Substitute(goal, m.id, m.first, s.nesting, func(i int) term.ID { return in.values[i] }), in.facts, true)
}

// upholdClaims shows the claims on m for an arrival that came after them.
func (s *simulation) upholdClaims(m *merge, in arrival) {
	for _, c := range slices.Clone(m.claims) {
		s.spend(0)
		if s.site, s.deadline, s.nesting = c.site, s.Steps+questionSteps, c.nesting; !s.holdsOn(m, in, c.goal) {
			s.refuted = append(s.refuted, c.site)
		}
	}
	s.nesting = 0
}
