package prove

import (
	"cmp"
	"encoding/binary"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/term"
	"wopt/ir"
	"wopt/wasm"
)

// place is a point in each program.
type place struct{ before, after pc }

// variable is a slot that is live at a merge, or one half of it.
type variable struct {
	side *side
	slot slot
	part part
}

type part uint8

const (
	whole part = iota
	lowHalf
	highHalf // it follows the low half
)

// arrival is one way into a merge.
type arrival struct {
	values []term.ID // by variable
	facts  *fact
}

// merge is where paths meet. It is explored once, from terms that cover all the arrivals so far. One
// that comes later, as round a loop, must fit those terms; if not, the next pass starts from better ones.
type merge struct {
	place
	variables []variable
	arrivals  []arrival

	// Set once it is explored.
	id      term.Merge
	first   term.ID // the terms from here on are newer than it
	values  []term.ID
	leaders []int // by variable: the first with the same phi, or -1 if it has none
	facts   *fact // that hold on every way in
	isLoop  bool  // later arrivals are expected
	claims  []claim
	active  int   // the claims on it that are being shown
	passed  *fact // the first of each path from it
}

// lesson is what earlier passes found of a merge's later arrivals.
type lesson struct {
	varies  []bool // by variable
	classes []int  // by variable: only those of one class may share a phi
	depth   int    // of the facts that hold on all of them
}

// guess is what is taken to vary round a loop, before any arrival has shown it. A wrong guess can keep the sides from ever getting round.
type guess uint8

const (
	likeValuesVary guess = iota // its parameters, and all that begin equal to one
	paramsVary
	nothingVaries
	twinsVary // the parameters after, each with the variables before that it stands for
)

// merges is a simulation's state for merges.
type merges struct {
	byPlace  map[place]*merge
	waiting  []*merge // the next to explore is last
	from     place    // the merge that the current path began at
	explored []*merge // by id, from one
	lessons  map[place]*lesson
	// taught says that an arrival of this pass did not fit, and hopeful that a merge got its first lesson.
	taught, hopeful bool
	guess           guess
	arena           dense.Arena[term.ID]
	key             []byte
}

func (s *simulation) resetMerges() {
	s.byPlace, s.waiting, s.from, s.explored, s.taught, s.hopeful = map[place]*merge{}, s.waiting[:0], place{}, s.explored[:0], false, false
	s.arena.Reset()
}

// merge ends the current path. A side that has entered a join goes back to it; all that it has done since is private.
func (s *simulation) merge() (ended bool) {
	if !s.settle() {
		return s.fail(trapsDiffer)
	}
	b, a := &s.b, &s.a
	at := place{b.resumesAt(), a.resumesAt()}
	movedBefore, movedAfter := b.moved || at.before != s.from.before, a.moved || at.after != s.from.after
	if !movedBefore && a.wentBack || !movedAfter && b.wentBack || !movedBefore && !movedAfter {
		return s.fail("one side may loop while the other stands still")
	}
	m := s.byPlace[at]
	if m == nil {
		m = &merge{place: at, variables: slices.Concat(b.variablesAt(at.before), a.variablesAt(at.after))}
		i, _ := slices.BinarySearchFunc(s.waiting, m, func(x, y *merge) int { return cmp.Or(cmp.Compare(y.after, x.after), cmp.Compare(y.before, x.before)) })
		s.byPlace[at], s.waiting = m, slices.Insert(s.waiting, i, m)
		s.spend(len(s.waiting) / 16)
	}
	s.spend(instSteps * len(m.variables))
	for _, x := range s.sides() {
		if x.joined {
			x.rewind(x.joinTrail)
		}
	}
	s.unify(m)
	values := s.arena.Make(len(m.variables))
	for _, v := range m.variables {
		x := v.side.get(v.slot)
		if v.part == lowHalf {
			x = s.Trunc(x, 32)
		} else if v.part == highHalf {
			x = s.High(x)
		}
		values = append(values, x)
	}
	if m.arrivals = append(m.arrivals, arrival{values, s.facts}); m.id != 0 {
		s.admit(m, *dense.Last(m.arrivals))
	}
	return true
}

func (s *side) resumesAt() pc {
	if s.joined {
		return s.join
	}
	return s.pc
}

// rewind gives each slot the term that it had when the trail was of the given length. A fork can still take that back.
func (s *side) rewind(length int) {
	for _, u := range slices.Backward(s.trail[length:]) {
		s.put(u.slot, u.old)
	}
}

func (s *side) variablesAt(at pc) []variable {
	live := s.liveAt(at)
	s.spend(int(s.blocks[s.insts[at].block].end - at))
	variables := make([]variable, 0, len(live)+int(firstGlobal)+len(s.globals))
	for x := s.state; int(x) < len(s.env); x++ {
		live = append(live, x)
	}
	for _, x := range live {
		if s.halves && s.Width(s.get(x)) == 64 {
			variables = append(variables, variable{s, x, lowHalf}, variable{s, x, highHalf})
		} else {
			variables = append(variables, variable{s, x, whole})
		}
	}
	return variables
}

// paramsAt returns the parameters of the block that starts at the given place, if one does.
func (p *program) paramsAt(at pc) []slot {
	if b := &p.blocks[p.insts[at].block]; b.start == at {
		return p.list(b.params)
	}
	return nil
}

// unify gives one term to variables that should be equal, and can be shown to be. They will then share a phi.
func (s *simulation) unify(m *merge) {
	b, a := &s.b, &s.a
	for state := range firstGlobal + slot(len(s.globals)) {
		x, y := b.env[b.state+state], a.env[a.state+state]
		if x != y && (state < firstGlobal || s.globals[state-firstGlobal].compared) && state != exceptionState && s.equal(x, y, forState) {
			a.set(a.state+state, x)
		}
	}
	if s.becomes == nil {
		return
	}
	params := a.paramsAt(m.after)
	isCopy := len(params) > 0 && s.copies[a.blocks[a.insts[m.after].block].name] != 0
	join := func(x, twin slot) {
		if now := a.env[twin]; now != term.None && now != b.env[x] && s.equal(b.env[x], now, forPhis+purpose(x)) {
			b.set(x, now)
		}
	}
	for i, param := range b.paramsAt(m.before) {
		if isCopy && i < len(params) {
			join(param, params[i])
		} else if twin := s.becomes(param); a.isKnownAt(m, twin) {
			join(param, twin)
		}
	}
	for _, v := range m.variables {
		if s.converts && v.side == b && v.slot < b.state && slices.Contains(params, s.becomes(v.slot)) {
			join(v.slot, s.becomes(v.slot))
		}
	}
}

// isKnownAt reports whether x is a constant or is live at m.
func (s *side) isKnownAt(m *merge, x slot) bool {
	return s.liveness.home[x] == 0 || slices.ContainsFunc(m.variables, func(v variable) bool { return v.slot == x && v.side == s })
}

// whole returns the term at m of the slot that the i'th variable is, or is half of.
func (m *merge) whole(t *term.Table, i int) term.ID {
	switch m.variables[i].part {
	case lowHalf:
		return t.Concat(m.values[i+1], m.values[i])
	case highHalf:
		return t.Concat(m.values[i], m.values[i-1])
	}
	return m.values[i]
}

func (s *simulation) exploreMerges() {
	for len(s.waiting) > 0 {
		m := dense.Pop(&s.waiting)
		s.generalize(m)
		s.b.rollBack(0)
		s.a.rollBack(0)
		for i, v := range m.variables {
			if v.part != lowHalf {
				v.side.set(v.slot, m.whole(s.Table, i))
			}
		}
		s.from, s.b.cursor, s.a.cursor = m.place, cursor{pc: m.before}, cursor{pc: m.after}
		if s.guided && s.partner[m.after].before == m.before {
			s.b.left, s.a.left = m.before+1, m.after+1
		}
		m.passed = s.push(m.facts, term.None, m)
		s.facts = m.passed
		s.explore()
	}
}

// generalize finds terms for the variables of m. Those that get the same value on each way in share a phi.
func (s *simulation) generalize(m *merge) {
	s.explored = append(s.explored, m)
	m.id, m.first, m.facts = term.Merge(len(s.explored)), s.Next(), m.arrivals[0].facts
	for _, in := range m.arrivals[1:] {
		m.facts = commonFacts(m.facts, in.facts)
	}
	l := s.lessons[m.place]
	for l != nil && m.facts.length() > l.depth {
		m.facts = m.facts.up
	}
	m.isLoop = l != nil || !s.guided && s.b.startsLoop(m.before) || s.a.startsLoop(m.after)
	m.values, m.leaders = slices.Clone(m.arrivals[0].values), slices.Repeat([]int{-1}, len(m.variables))
	if len(m.arrivals) == 1 && !m.isLoop {
		return
	}
	if l == nil && m.isLoop && s.guess == twinsVary {
		l = s.twins(m)
	}
	leaders, varies, column := map[string]int{}, make([]bool, len(m.variables)), make([]term.ID, len(m.arrivals))
	spreads := make([]bool, len(m.variables)) // by leader
	fill := func(i int) {
		for j, in := range m.arrivals {
			column[j] = in.values[i]
		}
	}
	for i := range m.variables {
		fill(i)
		differs := slices.ContainsFunc(column, func(x term.ID) bool { return x != column[0] })
		if !differs && !m.isLoop {
			continue
		}
		if s.key = s.key[:0]; l != nil {
			s.key = binary.AppendUvarint(s.key, uint64(l.classes[i]))
		}
		for _, x := range column {
			s.key = binary.AppendUvarint(s.key, uint64(x))
		}
		leader, found := leaders[string(s.key)]
		if !found {
			leader, leaders[string(s.key)] = i, i
		}
		m.leaders[i], varies[i] = leader, differs || l != nil && l.varies[i] || l == nil && s.guess != nothingVaries && s.mayVary(m, i)
		spreads[leader] = spreads[leader] || varies[i] && l == nil && s.guess == likeValuesVary
	}
	firstVarying := slices.Repeat([]int{-1}, len(m.variables))
	for i, leader := range m.leaders {
		if leader < 0 || !varies[i] && !spreads[leader] {
			m.leaders[i] = -1
			continue
		}
		switch m.leaders[i] = firstVarying[leader]; {
		case m.leaders[i] >= 0:
			m.values[i] = m.values[m.leaders[i]]
			continue
		case m.isLoop:
			m.values[i] = s.Phi(m.id, i, s.Width(m.values[i]), nil)
		default:
			fill(i)
			m.values[i] = s.Phi(m.id, i, s.Width(m.values[i]), column)
		}
		m.leaders[i], firstVarying[leader] = i, i
	}
}

// twins guesses, from ids and hints, the lesson that the loop at m will teach.
func (s *simulation) twins(m *merge) *lesson {
	l := &lesson{varies: make([]bool, len(m.variables)), classes: make([]int, len(m.variables))}
	params, first := s.a.paramsAt(m.after), m.arrivals[0].values
	tied, isState := make([]bool, len(params)), make([]bool, len(params))
	for i, v := range m.variables {
		twin := v.slot
		if v.slot >= v.side.state {
			l.varies[i] = s.mayVary(m, i)
			continue
		} else if v.side == &s.b {
			twin = s.twin(m, i)
		}
		at := slices.Index(params, twin)
		_, fixed := s.Value(first[i])
		switch {
		case at < 0:
			l.varies[i] = !s.threads && v.isParam(m) && (v.part != whole || s.a.widths[twin] == 0)
		case v.side == &s.b:
			tied[at], isState[at] = true, fixed && slices.Contains(s.states, ir.Value(v.slot))
			fallthrough
		case tied[at]:
			l.varies[i], l.classes[i] = !isState[at], 2*at+2+int(v.part/highHalf)
		default:
			l.varies[i] = true
		}
	}
	return l
}

// twin returns the slot after that should stand, at m, for its i'th variable, which is one before.
func (s *simulation) twin(m *merge, i int) slot {
	x := m.variables[i].slot
	if twin := s.becomes(x); !s.threads || s.a.isKnownAt(m, twin) && s.a.widths[twin] != 0 {
		return twin
	}
	var twin slot
	for j, v := range m.variables {
		if v.side == &s.a && m.values[j] == m.values[i] && v.isParam(m) && (twin == 0 || s.locals(v.slot) == s.locals(x)) {
			twin = v.slot
		}
	}
	return twin
}

func (v variable) isParam(m *merge) bool {
	if v.side == &v.side.b {
		return slices.Contains(v.side.paramsAt(m.before), v.slot)
	}
	return slices.Contains(v.side.paramsAt(m.after), v.slot)
}

func (p *program) startsLoop(at pc) bool {
	b := &p.blocks[p.insts[at].block]
	return b.isLoop && b.start == at
}

// mayVary guesses whether a loop changes the i'th variable of m.
func (s *simulation) mayVary(m *merge, i int) bool {
	v := m.variables[i]
	if v.slot >= v.side.state {
		writes := s.b.blocks[s.b.insts[m.before].block].writes | s.a.blocks[s.a.insts[m.after].block].writes
		return writes&wasm.WritesGlobal != 0 || v.slot == v.side.state+memoryState && writes != 0
	}
	if !v.isParam(m) || v.side == &s.a || s.becomes == nil || s.unfolded {
		return v.isParam(m)
	}
	_, fixed := s.Value(m.values[i])
	return !fixed && s.becomes(v.slot) == v.slot || slices.Contains(s.a.paramsAt(m.after), s.becomes(v.slot))
}

// admit checks an arrival at a merge that has been explored.
func (s *simulation) admit(m *merge, in arrival) {
	common := commonFacts(m.facts, in.facts)
	fits := common == m.facts
	for i, x := range in.values {
		if leader := m.leaders[i]; leader < 0 {
			fits = fits && x == m.values[i]
		} else {
			fits = fits && x == in.values[leader] && s.Within(x, m.values[i])
		}
	}
	if fits = fits && (m.isLoop || len(m.claims) == 0); fits {
		s.upholdClaims(m, in)
	}
	// Even if it fits, it may show that a phi was needless, which helps if this pass fails.
	s.taught, s.hopeful = s.taught || !fits, s.hopeful || s.lessons[m.place] == nil
	s.learn(m, in, common.length())
}

// learn records what a later arrival shows of m, for the next pass.
func (s *simulation) learn(m *merge, in arrival, depth int) {
	l := s.lessons[m.place]
	if l == nil {
		l = &lesson{varies: make([]bool, len(m.variables)), classes: make([]int, len(m.variables)), depth: int(^uint(0) >> 1)}
		s.lessons[m.place] = l
	}
	if depth < m.facts.length() {
		l.depth = min(l.depth, depth)
	}
	type class struct {
		old         int
		value, next term.ID
	}
	classes := map[class]int{}
	for i, x := range in.values {
		key := class{l.classes[i], m.values[i], x}
		if _, found := classes[key]; !found {
			classes[key] = i
		}
		l.classes[i], l.varies[i] = classes[key], l.varies[i] || x != m.values[i]
	}
}
