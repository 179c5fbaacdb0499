package prove

import (
	"cmp"
	"math/bits"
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
	earlier   *merge // at the same pc after

	// Set once it is explored.
	id      term.Merge
	early   int     // how many arrivals it had then
	first   term.ID // the terms from here on are newer than it
	values  []term.ID
	leaders []int // by variable: the first with the same phi, or -1 if it has none
	facts   *fact // that hold on every way in
	isLoop  bool  // later arrivals are expected
	// What the loop may write, as a guess.
	writes  wasm.Effects
	written globalSet
	stalls  [2][]*merge // by side: where the paths end on which it stands still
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
	localsVary                  // the same, but that parameters which pair up by their locals go their own way
	paramsVary
	nothingVaries
	twinsVary // the parameters after, each with the variables before that it stands for
)

// merges is a simulation's state for merges.
type merges struct {
	latest   []*merge // by pc after: the last that was made there
	waiting  []*merge // the next to explore is last
	from     *merge   // where the current path began
	reached  dense.Stamps[term.Merge]
	explored []*merge // by id, from one
	lessons  map[place]*lesson
	// taught says that an arrival of this pass did not fit, and hopeful that a merge got its first lesson.
	taught, hopeful bool
	guess           guess
	loopsEnd        pc // after: the end of the loops that were entered before any failure

	// Storage for one pass.
	terms     dense.Arena[term.ID]
	ints      dense.Arena[int]
	flags     dense.Arena[bool]
	all       dense.Arena[merge]
	variables dense.Arena[variable]
	arrivals  dense.Arena[arrival]
	buckets   []int
}

func (s *simulation) resetMerges() {
	s.latest, s.waiting, s.from, s.explored, s.taught, s.hopeful = dense.Cleared(s.latest, len(s.after.insts)), s.waiting[:0], new(merge), s.explored[:0], false, false
	s.loopsEnd = 0
	s.terms.Reset()
	s.ints.Reset()
	s.flags.Reset()
	s.all.Reset()
	s.variables.Reset()
	s.arrivals.Reset()
}

// filled returns n times x, in an arena.
func filled[T any](arena *dense.Arena[T], n int, x T) []T {
	list := arena.Make(n)[:n]
	for i := range list {
		list[i] = x
	}
	return list
}

// mergeAt returns the merge at a place. A new one waits for its turn.
func (s *simulation) mergeAt(at place) *merge {
	for m := s.latest[at.after]; m != nil; m = m.earlier {
		if s.Steps++; m.place == at {
			return m
		}
	}
	m := &filled(&s.all, 1, merge{place: at, earlier: s.latest[at.after], arrivals: s.arrivals.Make(2)})[0]
	m.variables = s.a.appendVariables(s.b.appendVariables(nil, at.before), at.after)
	i, _ := slices.BinarySearchFunc(s.waiting, m, func(x, y *merge) int { return cmp.Or(cmp.Compare(y.after, x.after), cmp.Compare(y.before, x.before)) })
	s.latest[at.after], s.waiting = m, slices.Insert(s.waiting, i, m)
	s.spend(len(s.waiting) / 16)
	return m
}

// merge ends the current path. A side that has entered a join goes back to it; all that it has done since is private.
func (s *simulation) merge() (ended bool) {
	if !s.settle() {
		return s.fail(trapsDiffer)
	}
	b, a := &s.b, &s.a
	at := place{b.resumesAt(), a.resumesAt()}
	m := s.mergeAt(at)
	for i, moved := range [...]bool{b.moved || at.before != s.from.before, a.moved || at.after != s.from.after} {
		if moved {
			continue
		} else if s.reached.Reset(); s.stallsUntil(m, s.from, i) {
			return s.fail("one side may loop while the other stands still")
		}
		s.from.stalls[i] = append(s.from.stalls[i], m)
	}
	s.spend(instSteps * len(m.variables))
	for _, x := range s.sides() {
		if x.joined {
			x.rewind(x.joinTrail)
		}
	}
	s.unify(m)
	values := s.terms.Make(len(m.variables))
	for _, v := range m.variables {
		x := v.side.get(v.slot)
		if v.part == lowHalf {
			x = s.Trunc(x, 32)
		} else if v.part == highHalf {
			x = s.High(x)
		}
		values = append(values, x)
	}
	if m.arrivals = s.arrivals.Append(m.arrivals, arrival{values, s.facts}); m.id != 0 {
		s.admit(m, *dense.Last(m.arrivals))
	}
	return true
}

// stallsUntil reports whether paths on which the i'th side stands still lead from m to goal.
func (s *simulation) stallsUntil(m, goal *merge, i int) bool {
	if s.Steps++; m == goal || m.id == 0 || s.reached.Has(m.id) {
		return m == goal
	}
	s.reached.Add(m.id)
	return slices.ContainsFunc(m.stalls[i], func(next *merge) bool { return s.stallsUntil(next, goal, i) })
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

func (s *side) appendVariables(variables []variable, at pc) []variable {
	live := s.liveAt(at)
	if b := &s.blocks[s.insts[at].block]; at != b.start {
		s.spend(int(b.end - at))
	}
	for x := s.state; int(x) < len(s.env); x++ {
		live = append(live, x)
	}
	s.liveness.live, variables = live, append(s.variables.Make(len(variables)+len(live)), variables...)
	for _, x := range live {
		if s.halves && s.Width(s.get(x)) == 64 {
			variables = s.variables.Append(variables, variable{s, x, lowHalf}, variable{s, x, highHalf})
		} else {
			variables = s.variables.Append(variables, variable{s, x, whole})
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
	for _, state := range s.observed {
		x, y := b.env[b.state+state], a.env[a.state+state]
		if x != y && s.equal(x, y, forState) {
			a.set(a.state+state, x)
		}
	}
	if s.becomes == nil {
		return
	}
	params := a.paramsAt(m.after)
	isCopy := len(params) > 0 && s.copies[a.blocks[a.insts[m.after].block].name] != 0
	join := func(x, twin slot) {
		if now := s.restated(b.env[x], a.env[twin], forPhis+purpose(x), true); now != b.env[x] {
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
	for len(s.waiting) > 0 && (s.failure == "" || s.isInLoop(*dense.Last(s.waiting)) && s.Steps <= s.patience) {
		m := dense.Pop(&s.waiting)
		if s.generalize(m); s.failure == "" {
			s.loopsEnd = max(s.loopsEnd, s.after.blocks[s.after.insts[m.after].block].loopEnd)
		}
		s.b.rollBack(0)
		s.a.rollBack(0)
		for i, v := range m.variables {
			if v.part != lowHalf {
				v.side.set(v.slot, m.whole(s.Table, i))
			}
		}
		s.from, s.b.cursor, s.a.cursor = m, cursor{pc: m.before}, cursor{pc: m.after}
		if s.guided && s.partner[m.after].before == m.before {
			s.b.left, s.a.left = m.before+1, m.after+1
		}
		m.passed = s.push(m.facts, term.None, m)
		if s.facts = m.passed; s.failure == "" {
			s.claimDemands(m)
		}
		s.explore()
	}
}

// isInLoop guesses whether m is in a loop that has been entered. After a failure, only such merges can teach anything of use.
func (s *simulation) isInLoop(m *merge) bool { return m.after < s.loopsEnd }

// generalize finds terms for the variables of m. Those that get the same value on each way in share a phi.
func (s *simulation) generalize(m *merge) {
	s.explored = append(s.explored, m)
	m.id, m.early, m.first, m.facts = term.Merge(len(s.explored)), len(m.arrivals), s.Next(), m.arrivals[0].facts
	for _, in := range m.arrivals[1:] {
		m.facts = commonFacts(m.facts, in.facts)
	}
	l := s.lessons[m.place]
	for l != nil && m.facts.length() > l.depth {
		m.facts = m.facts.up
	}
	m.isLoop = l != nil || !s.guided && s.b.startsLoop(m.before) || s.a.startsLoop(m.after)
	n := len(m.variables)
	m.values, m.leaders = append(s.terms.Make(n), m.arrivals[0].values...), filled(&s.ints, n, -1)
	if len(m.arrivals) == 1 && !m.isLoop {
		return
	}
	if l == nil && m.isLoop {
		s.b.guessWrites(m, m.before)
		s.a.guessWrites(m, m.after)
	}
	spreading := l == nil && (s.guess == likeValuesVary || s.guess == localsVary)
	if l == nil && m.isLoop && s.guess == twinsVary {
		l = s.twins(m)
	} else if l == nil && m.isLoop && s.guess == localsVary {
		l = s.pairedByLocal(m)
	}
	varies, column := filled(&s.flags, n, false), filled(&s.terms, len(m.arrivals), term.None)
	spreads := filled(&s.flags, n, false) // by leader
	s.buckets = dense.Cleared(s.buckets, 2<<bits.Len(uint(n)))
	fill := func(i int) {
		for j, in := range m.arrivals {
			column[j] = in.values[i]
		}
	}
	for i := range m.variables {
		differs := m.differs(i)
		if !differs && !m.isLoop {
			continue
		}
		leader := s.firstLike(m, l, i)
		m.leaders[i], varies[i] = leader, differs || l != nil && l.varies[i] || l == nil && s.guess != nothingVaries && s.mayVary(m, i)
		spreads[leader] = spreads[leader] || varies[i] && spreading
	}
	firstVarying := filled(&s.ints, n, -1)
	for i, leader := range m.leaders {
		// The other side may spell out a constant, and have no variable for it.
		if _, fixed := s.Value(m.values[i]); leader < 0 || !varies[i] && (fixed || !spreads[leader]) {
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

// differs reports whether the i'th variable has more than one term on the ways into m.
func (m *merge) differs(i int) bool {
	for _, in := range m.arrivals[1:] {
		if in.values[i] != m.arrivals[0].values[i] {
			return true
		}
	}
	return false
}

// firstLike returns the first variable, of those that it has been asked about, with the class of the i'th and its term on each way into m.
func (s *simulation) firstLike(m *merge, l *lesson, i int) int {
	hash := uint64(0)
	for _, in := range m.arrivals {
		hash = (hash + uint64(in.values[i])) * 0x9e3779b97f4a7c15
	}
	for at := int(hash >> 40); ; at++ {
		bucket := &s.buckets[at&(len(s.buckets)-1)]
		if *bucket == 0 {
			*bucket = i + 1
			return i
		}
		j := *bucket - 1
		if (l == nil || l.classes[i] == l.classes[j]) && !slices.ContainsFunc(m.arrivals, func(in arrival) bool { return in.values[i] != in.values[j] }) {
			return j
		}
	}
}

// twins guesses, from ids and hints, the lesson that the loop at m will teach.
func (s *simulation) twins(m *merge) *lesson {
	l := &lesson{varies: filled(&s.flags, len(m.variables), false), classes: filled(&s.ints, len(m.variables), 0)}
	params, first := s.a.paramsAt(m.after), m.arrivals[0].values
	tied, isState := filled(&s.flags, len(params), false), filled(&s.flags, len(params), false)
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

// pairedByLocal guesses the lesson that the loop at m will teach: two parameters with one local and one first value stay equal, and so do the sides' states.
func (s *simulation) pairedByLocal(m *merge) *lesson {
	l := &lesson{varies: filled(&s.flags, len(m.variables), false), classes: filled(&s.ints, len(m.variables), 0)}
	var unpaired []int
	local := func(i int) ir.Local { return m.variables[i].side.localAt(m.variables[i].place(m), m.variables[i].slot) }
	for i, v := range m.variables {
		switch l.varies[i] = s.mayVary(m, i); {
		case v.slot >= v.side.state+firstGlobal && s.globals[v.slot-v.side.state-firstGlobal].index >= s.newGlobals:
			l.classes[i] = i
		case v.slot >= v.side.state:
			l.classes[i] = -1 - int(v.slot-v.side.state)
		case !l.varies[i] || local(i) == ir.NoLocal:
		case v.side == &s.b:
			unpaired = append(unpaired, i)
		default:
			s.Steps += len(unpaired)
			if at := slices.IndexFunc(unpaired, func(j int) bool { return m.values[j] == m.values[i] && local(j) == local(i) }); at >= 0 {
				l.classes[i], l.classes[unpaired[at]] = i, i
				unpaired = slices.Delete(unpaired, at, at+1)
			}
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
		if v.side == &s.a && m.values[j] == m.values[i] && v.isParam(m) && (twin == 0 || s.local(v.slot) == s.local(x)) {
			twin = v.slot
		}
	}
	return twin
}

// place returns where m is on the side of v.
func (v variable) place(m *merge) pc {
	if v.side == &v.side.b {
		return m.before
	}
	return m.after
}

func (v variable) isParam(m *merge) bool { return slices.Contains(v.side.paramsAt(v.place(m)), v.slot) }

// localAt returns the local of a parameter of the block that starts at the given place, if that is known.
func (p *program) localAt(at pc, param slot) ir.Local {
	if locals := p.blocks[p.insts[at].block].locals; locals.count > 0 {
		return p.locals[int(locals.start)+slices.Index(p.paramsAt(at), param)]
	}
	return ir.NoLocal
}

func (p *program) startsLoop(at pc) bool {
	b := &p.blocks[p.insts[at].block]
	return b.isLoop && b.start == at
}

// guessWrites finds what the loop that starts at m may write, from the blocks up to its last back edge.
func (s *side) guessWrites(m *merge, start pc) {
	for at, end := start, s.blocks[s.insts[start].block].loopEnd; at < end; at++ {
		switch in := &s.insts[at]; {
		case in.Op == wasm.Call:
			m.writes, m.written = m.writes|s.summary(in.Func()).effects, m.written|s.summary(in.Func()).written
		case in.Op == wasm.GlobalSet:
			m.written |= only(s.m, in.Global())
		case in.Op < wasm.NumOps:
			if m.writes |= in.Op.Info().Effects; in.Op.Info().Effects&wasm.WritesGlobal != 0 {
				m.written = everyGlobal
			}
		}
		s.Steps++
	}
}

// mayVary guesses whether a loop changes the i'th variable of m.
func (s *simulation) mayVary(m *merge, i int) bool {
	v := m.variables[i]
	if v.slot >= v.side.state {
		state := v.slot - v.side.state
		return state == memoryState && m.writes&wasm.WritesMemory != 0 || state == otherState && m.writes&otherEffects != 0 ||
			state >= firstGlobal && m.written.has(s.m, s.globals[state-firstGlobal].index)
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
	s.buckets = dense.Cleared(s.buckets, 2<<bits.Len(uint(len(in.values))))
	turn, old := merge{arrivals: []arrival{{values: m.values}, in}}, lesson{classes: append(s.ints.Make(len(l.classes)), l.classes...)}
	for i, x := range in.values {
		l.classes[i], l.varies[i] = s.firstLike(&turn, &old, i), l.varies[i] || x != m.values[i]
	}
}
