package prove

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/internal/prove/term"
)

// claim is a condition that holds on every way into a merge. One on a loop is an inductive
// invariant: it is assumed at once, and each later arrival must uphold it.
type claim struct {
	goal    term.ID
	site    site
	label   term.Label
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
	maxNesting    = 200 // claims that wait for each other
	maxActive     = 2   // of those, on one merge
	maxHypotheses = 3
	maxCases      = 4 // selects whose arms are taken one by one
	questionSteps = 400_000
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
	site           site
	deadline       int
	nesting, cases int
	made           []*merge // that of each claim, in order
	verdicts       map[claimKey]bool
	failed         map[question]bool
	// refuted lists the sites whose claims a later arrival did not uphold. Once banned, a site claims nothing of loops.
	refuted []site
	banned  map[site]bool
}

func (s *simulation) resetClaims() {
	s.nesting, s.made, s.refuted, s.verdicts, s.failed = 0, s.made[:0], s.refuted[:0], nil, nil
}

// show tries to show that goal holds on the current path. If deep is set, it may look at the ways into merges.
func (s *simulation) show(goal term.ID, why purpose, deep bool) bool {
	if goal == term.True {
		return true
	}
	s.spend(0)
	deep = deep && s.failure == "" // what is left of a failed pass only gathers lessons
	s.site, s.deadline = site{place{s.b.pc, s.a.pc}, why}, s.Steps+questionSteps
	holds := s.holds(goal, s.facts, deep)
	if !holds && why <= forSense {
		s.doubt = goal
	}
	return holds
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
	made := len(s.made)
	if holds, fails := s.isEvident(q); holds || fails {
		return holds
	}
	equations, exact := s.Congruence(q.goal)
	byParts := func(deep bool) bool {
		return len(equations) > 0 && !slices.ContainsFunc(equations, func(e term.ID) bool { return !s.holds(e, q.facts, deep) })
	}
	if x, y, ok := s.Memories(q.goal); ok {
		byContent := func(bytewise bool) bool {
			for cond := range s.Differences(x, y, bytewise) {
				if s.Steps += 5 * instSteps; !s.holds(cond, q.facts, q.deep) {
					return false
				}
			}
			return true
		}
		bySteps := func(x, y term.ID) bool {
			earlier, last, ok := s.LastWrites(x, y)
			return ok && s.holds(last, q.facts, q.deep) && s.holds(earlier, q.facts, q.deep)
		}
		return q.deep && s.holds(q.goal, q.facts, false) || byParts(q.deep) || bySteps(x, y) || bySteps(y, x) || byContent(false) || byContent(true) || q.deep && s.split(q.goal, q.facts)
	}
	if q.deep {
		return s.holds(q.goal, q.facts, false) || len(s.made) > made && s.isImplied(q) || exact && byParts(true) || s.split(q.goal, q.facts) || !exact && byParts(true)
	}
	if s.SameSum(q.goal) || exact && byParts(false) {
		return true
	} else if s.failure != "" {
		return false
	} else if s.Valid(q.goal) {
		return true
	}
	if cond, then, otherwise := s.Cases(q.goal); cond != term.None && s.cases < maxCases {
		s.cases++
		defer func() { s.cases-- }()
		given := func(cond, goal term.ID) bool {
			return s.holds(goal, s.pushAll(q.facts, cond), false) || s.holds(s.Not(cond), q.facts, false)
		}
		return given(cond, then) && given(s.Not(cond), otherwise)
	}
	return !exact && byParts(false) || s.isImplied(q)
}

func (s *simulation) isImplied(q question) bool {
	s.focus(q.facts)
	about, _ := s.Newest(q.goal)
	return s.Implies(conditions(q.facts, about), q.goal)
}

// isEvident decides a question by intervals, if need be with those that the hints give for its phis.
func (s *simulation) isEvident(q question) (holds, fails bool) {
	for {
		s.focus(q.facts)
		if holds, fails = s.Evident(q.goal); holds || fails || !q.deep || !s.seed(slices.Clone(s.Phis)) {
			return holds, fails
		}
	}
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
	if at(direct) || all != direct && s.IsEquation(goal) && at(all) {
		return true
	}
	// Each way into a later merge may have tested it.
	return s.threads && s.splitAt(goal, facts, func(m *merge) bool { return len(m.arrivals) > 1 && m.id > all })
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
	// What the path has learned of the phis since may be needed. On a loop it may also spoil the induction.
	weaker, hypotheses := goal, 0
	for g := facts; g != f && hypotheses < maxHypotheses; g = g.up {
		if newest, _ := s.Newest(g.cond); g.merge == nil && newest == m.id && s.Related(g.cond, goal) && !s.IsInBounds(g.cond) {
			weaker, hypotheses = s.Or(s.Not(g.cond), weaker), hypotheses+1
		}
	}
	return s.claim(m, goal, false) || weaker != goal && s.claim(m, weaker, false)
}

func compareRange(r hint.Range, x slot) int { return int(r.Value) - int(x) }

// seed claims the hinted ranges of some phis, and reports whether any is new.
func (s *simulation) seed(phis []term.ID) (added bool) {
	if len(s.ranges) == 0 {
		return false
	}
	asker := s.site
	for _, x := range phis {
		id, _ := s.Newest(x)
		m := s.explored[id-1]
		for i, v := range m.variables {
			if v.side != &s.b || m.values[i] != x {
				continue
			}
			if at, found := slices.BinarySearchFunc(s.ranges, v.slot, compareRange); found {
				r, value := s.ranges[at], m.whole(s.Table, i)
				goal := s.And(s.Masked(value, r.Zeros|r.Ones, r.Ones), s.Between(value, r.Low, r.High))
				if _, known := s.verdicts[claimKey{m, goal}]; !known && goal != term.True {
					s.site = site{m.place, forPhis + forCases + purpose(v.slot)}
					added = s.claim(m, goal, true) || added
				}
			}
		}
	}
	s.site = asker
	return added
}

// claimDemands claims that each parameter at m agrees with its twin, where they have not got one phi, in the bits that are said to matter.
func (s *simulation) claimDemands(m *merge) {
	for _, x := range s.b.paramsAt(m.before) {
		if int(x) >= len(s.demands) {
			continue
		}
		old, now, mask := s.b.env[x], s.a.env[s.becomes(x)], s.demands[x]
		if old == term.None || now == term.None || s.Width(now) > s.Width(old) {
			continue
		}
		if all := ^uint64(0) >> (64 - s.Width(now)); mask&all != all {
			s.site, s.deadline = site{m.place, forPhis + forCases + purpose(x)}, s.Steps+questionSteps
			s.claim(m, s.Eq(s.Bits(s.Trunc(old, s.Width(now)), mask), s.Bits(now, mask)), true)
		}
	}
}

// claim tries to show that goal holds on every way into m. It may be assumed wherever m has been passed, even while it is being shown.
func (s *simulation) claim(m *merge, goal term.ID, hinted bool) bool {
	if verdict, known := s.verdicts[claimKey{m, goal}]; known || goal == term.True {
		return verdict || !known
	}
	if m.isLoop && s.banned[s.site] || s.nesting >= maxNesting || m.active >= maxActive && !hinted {
		return false
	}
	if s.verdicts == nil {
		s.verdicts = map[claimKey]bool{}
	}
	before := len(s.made)
	s.made, m.claims, s.verdicts[claimKey{m, goal}] = append(s.made, m), append(m.claims, claim{goal, s.site, s.tell(goal, m.passed), s.nesting}), true
	m.active++
	holds := !slices.ContainsFunc(m.arrivals, func(in arrival) bool { return !s.holdsOn(m, in, goal) })
	m.active--
	for !holds && len(s.made) > before { // all since may rest on it
		other := dense.Pop(&s.made)
		withdrawn := dense.Pop(&other.claims)
		s.homes[withdrawn.label] = nil
		delete(s.verdicts, claimKey{other, withdrawn.goal})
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
