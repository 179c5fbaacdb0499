package sat

import "wopt/internal/dense"

// clause is a place in solver.lits, which holds a clause's length and then its literals.
type clause uint32

const noClause clause = 0

type watch struct {
	clause  clause
	blocker Lit // another of its literals; if that is true, the clause need not be read
}

type variable struct {
	activity   float64
	reason     clause
	level      int32
	place      int32 // in the heap, from one
	last       Lit   // one if it was last false
	used, seen bool
}

// solver is conflict-driven clause learning, with two watched literals and activity-ordered decisions.
type solver struct {
	vars    []variable
	isTrue  []bool    // by literal
	watches [][]watch // by literal: the clauses to visit when it becomes false
	lits    []Lit
	trail   []Lit
	levels  []int // where each decision is on the trail
	done    int   // how much of the trail is propagated
	heap    []uint32
	bump    float64
	learned []Lit
	steps   int
}

func (s *solver) reset(vars int) {
	s.vars, s.isTrue, s.watches = dense.Cleared(s.vars, vars), dense.Cleared(s.isTrue, 2*vars), dense.Grown(s.watches, 2*vars)
	for l := range 2 * vars {
		s.watches[l] = s.watches[l][:0]
	}
	s.lits, s.trail, s.levels, s.heap = append(s.lits[:0], 0), s.trail[:0], s.levels[:0], append(s.heap[:0], 0)
	s.done, s.bump, s.steps = 0, 1, 0
}

func (s *solver) use(l Lit) {
	if v := &s.vars[l.gate()]; !v.used {
		v.used, v.last = true, 1
	}
}

func (s *solver) literals(c clause) []Lit { return s.lits[c+1 : c+1+clause(s.lits[c])] }

func (s *solver) addClause(lits ...Lit) clause {
	c := clause(len(s.lits))
	s.lits = append(append(s.lits, Lit(len(lits))), lits...)
	s.watches[lits[0]] = append(s.watches[lits[0]], watch{c, lits[1]})
	s.watches[lits[1]] = append(s.watches[lits[1]], watch{c, lits[0]})
	s.steps++
	return c
}

func (s *solver) assign(l Lit, reason clause) {
	v := &s.vars[l.gate()]
	v.reason, v.level, v.last = reason, int32(len(s.levels)), l&1
	s.isTrue[l], s.trail = true, append(s.trail, l)
}

// start makes ready to search for a model in which l is true.
func (s *solver) start(l Lit) {
	s.assign(l, noClause)
	for v := range s.vars { // inputs come early, and are the best first decisions
		if s.vars[v].used {
			s.push(uint32(v))
		}
	}
}

// refute reports whether the clauses have no model, if it can tell within the budget. It can be called again with more.
func (s *solver) refute(budget int) (refuted, known bool) {
	for conflicts, restart := 0, 100; s.steps < budget; {
		conflict := s.propagate()
		switch {
		case conflict != noClause && len(s.levels) == 0:
			return true, true
		case conflict != noClause:
			s.learn(conflict)
			conflicts++
		case conflicts > restart:
			s.backtrack(0)
			conflicts, restart = 0, restart*3/2
		case !s.decide():
			return false, true
		}
	}
	return false, false
}

func (s *solver) decide() bool {
	for len(s.heap) > 1 {
		if v := s.pop(); !s.isTrue[2*v] && !s.isTrue[2*v+1] {
			s.levels = append(s.levels, len(s.trail))
			s.assign(Lit(2*v)|s.vars[v].last, noClause)
			return true
		}
	}
	return false
}

// propagate assigns every literal that a clause forces, and returns a clause that is false, if it meets one.
func (s *solver) propagate() (conflict clause) {
	for ; s.done < len(s.trail) && conflict == noClause; s.done++ {
		falsified := s.trail[s.done].Not()
		list := s.watches[falsified]
		kept := list[:0]
		s.steps += 1 + len(list)
	next:
		for _, w := range list {
			if conflict != noClause || s.isTrue[w.blocker] {
				kept = append(kept, w)
				continue
			}
			lits := s.literals(w.clause)
			if lits[0] == falsified {
				lits[0], lits[1] = lits[1], lits[0]
			}
			if w.blocker = lits[0]; !s.isTrue[lits[0]] {
				for i := 2; i < len(lits); i++ {
					if !s.isTrue[lits[i].Not()] {
						lits[1], lits[i] = lits[i], lits[1]
						s.watches[lits[1]] = append(s.watches[lits[1]], w)
						continue next
					}
				}
				if s.isTrue[lits[0].Not()] {
					conflict = w.clause
				} else {
					s.assign(lits[0], w.clause)
				}
			}
			kept = append(kept, w)
		}
		s.watches[falsified] = kept
	}
	return conflict
}

// learn resolves the conflict back to its first unique implication point, and jumps back to where the result forces a literal.
func (s *solver) learn(conflict clause) {
	s.learned = append(s.learned[:0], 0)
	pending, at := 0, len(s.trail)
	for lits := s.literals(conflict); ; {
		for _, l := range lits {
			if v := &s.vars[l.gate()]; !v.seen && v.level > 0 {
				v.seen, v.activity = true, v.activity+s.bump
				if s.up(v.place); int(v.level) == len(s.levels) {
					pending++
				} else {
					s.learned = append(s.learned, l)
				}
			}
		}
		for at--; !s.vars[s.trail[at].gate()].seen; {
			at--
		}
		v := &s.vars[s.trail[at].gate()]
		if v.seen, pending = false, pending-1; pending == 0 {
			break
		}
		lits = s.literals(v.reason)[1:]
	}
	s.learned[0] = s.trail[at].Not()
	level := int32(0)
	for i := 1; i < len(s.learned); i++ {
		v := &s.vars[s.learned[i].gate()]
		if v.seen = false; v.level > level {
			level, s.learned[1], s.learned[i] = v.level, s.learned[i], s.learned[1]
		}
	}
	s.backtrack(int(level))
	reason := noClause
	if len(s.learned) > 1 {
		reason = s.addClause(s.learned...)
	}
	s.assign(s.learned[0], reason)
	if s.bump *= 1.0625; s.bump > 1e100 {
		for i := range s.vars {
			s.vars[i].activity /= 1e100
		}
		s.bump /= 1e100
	}
}

func (s *solver) backtrack(level int) {
	if level == len(s.levels) {
		return
	}
	for _, l := range s.trail[s.levels[level]:] {
		if s.isTrue[l] = false; s.vars[l.gate()].place == 0 {
			s.push(l.gate())
		}
	}
	s.done, s.trail, s.levels = s.levels[level], s.trail[:s.levels[level]], s.levels[:level]
}

// before orders the heap of variables that may be unassigned.
func (s *solver) before(a, b uint32) bool {
	x, y := s.vars[a].activity, s.vars[b].activity
	return x > y || x == y && a < b
}

func (s *solver) put(v uint32, at int32) { s.heap[at], s.vars[v].place = v, at }

func (s *solver) push(v uint32) {
	s.vars[v].place = int32(len(s.heap))
	s.heap = append(s.heap, v)
	s.up(s.vars[v].place)
}

func (s *solver) up(at int32) {
	if at == 0 {
		return
	}
	v := s.heap[at]
	for ; at > 1 && s.before(v, s.heap[at/2]); at /= 2 {
		s.put(s.heap[at/2], at)
	}
	s.put(v, at)
}

func (s *solver) pop() uint32 {
	top := s.heap[1]
	v := dense.Pop(&s.heap)
	at, n := int32(1), int32(len(s.heap))
	for child := 2 * at; child < n; at, child = child, 2*child {
		if child+1 < n && s.before(s.heap[child+1], s.heap[child]) {
			child++
		}
		if !s.before(s.heap[child], v) {
			break
		}
		s.put(s.heap[child], at)
	}
	if n > 1 {
		s.put(v, at)
	}
	s.vars[top].place = 0
	return top
}
