package term

import "wopt/internal/dense"

// Label names a fact that the solver has been told, to the one who knows where that holds.
type Label uint32

const (
	// learnDepth bounds how far a fact is passed on to operands.
	learnDepth = 8
	// estimateSteps bounds the terms that one estimate looks into.
	estimateSteps = 400
	// maxNotes bounds the notes that are read of one term.
	maxNotes = 250
)

// note is what one fact says of a term.
type note struct {
	label Label
	next  uint32
	value interval
	// source, if not None, is a comparison of the term, whose outcome is the value; or an access that is in bounds, with the term as its base or its address.
	source ID
}

// estimator finds intervals for terms, from their operands and from the facts that hold.
type estimator struct {
	// Holds reports whether a fact may be used now.
	Holds func(Label) bool
	// Thorough makes it read more of the facts on each term.
	Thorough bool
	// Phis lists those that the last call of Evident looked at.
	Phis []ID

	notes        []note
	latest       []uint32 // by term
	estimated    dense.Stamps[ID]
	estimates    []interval
	left         int
	contradicted bool
}

// Reset removes every term and fact, and makes room for about n terms.
func (s *Solver) Reset(n int) {
	s.Table.Reset(n)
	s.notes, s.latest = append(s.notes[:0], note{}), s.latest[:0]
}

// Tell records that cond is true wherever its label holds.
func (s *Solver) Tell(cond ID, label Label) { s.learn(cond, exactly(1, 1), label, learnDepth) }

func (s *Solver) addNote(x ID, n note) {
	s.Steps++
	s.latest = dense.Grown(s.latest, int(x)+1)
	n.next, s.latest[x] = s.latest[x], uint32(len(s.notes))
	s.notes = append(s.notes, n)
}

// byForm returns what holds of x without any fact.
func (t *Table) byForm(x ID) interval {
	e := &t.terms[x]
	if e.op == constant {
		return exactly(e.width, e.imm)
	}
	return interval{0, e.most, 0, e.maybe, e.width}
}

// learn notes that x is in value, and what follows for its operands.
func (s *Solver) learn(x ID, value interval, label Label, depth int) {
	e := s.terms[x]
	if e.op == constant || depth == 0 || value == anyOf(e.width) {
		return
	}
	s.addNote(x, note{label: label, value: value})
	p, q := e.args[0], e.args[1]
	value = value.and(s.byForm(x))
	pass := func(x ID, value interval) { s.learn(x, value, label, depth-1) }
	c, fixed := s.Value(q)
	switch w := s.Width(p); {
	case e.op == inBounds && value.ones == 1:
		base, _ := s.Offset(p)
		if s.addNote(base, note{label: label, source: x}); base != p { // a frame's base can have too many notes to read
			s.addNote(p, note{label: label, source: x})
		}
	case e.op >= eq && e.op <= ltS && value.extent == 0:
		if pass(p, standing(e.op, true, value.ones == 1, s.byForm(q))); !fixed {
			pass(q, standing(e.op, false, value.ones == 1, s.byForm(p)))
			s.addNote(p, note{label: label, value: value, source: x})
			s.addNote(q, note{label: label, value: value, source: x})
		}
	case e.op == add && fixed:
		pass(p, value.plus(exactly(w, -c)))
	case e.op == xor && fixed:
		pass(p, result(xor, w, value, exactly(w, c)))
	case e.op == and:
		pass(p, withBits(w, value.ones, value.maybe|^s.byForm(q).ones))
		pass(q, withBits(w, value.ones, w.mask()))
	case e.op == or:
		_, most := value.unsigned()
		value = between(w, 0, most).and(withBits(w, 0, value.maybe))
		pass(p, value)
		pass(q, value)
	case e.op == zext || e.op == sext:
		pass(p, value.and(anyOf(w).extended(e.op, e.width)).truncated(w))
	case e.op == load && access(e.imm).bytes() < vectorBytes: // a part of it is a load of its own
		for part := Width(8); part < e.width; part *= 4 {
			pass(s.Trunc(x, part), value.truncated(part))
		}
	case e.op == choose:
		for arm, outcome := range [...]uint64{0, 1} {
			if _, can := value.meet(s.byForm(e.args[1+arm])); !can {
				pass(p, exactly(1, outcome))
				pass(e.args[2-arm], value)
			}
		}
	case e.op == trunc:
		pass(p, withBits(w, value.ones, value.maybe|^e.width.mask()))
	}
}

// eachNote visits the notes of x that hold, until told to stop.
func (s *Solver) eachNote(x ID, visit func(n *note) (stop bool)) (stopped bool) {
	if int(x) >= len(s.latest) {
		return false
	}
	most := maxNotes
	if base, _ := s.Offset(x); base != x || s.Thorough { // few terms ask for these
		most *= 20
	}
	for at, left := s.latest[x], most; at != 0 && left > 0; at, left = s.notes[at].next, left-1 {
		if s.Steps++; s.Holds(s.notes[at].label) && visit(&s.notes[at]) {
			return true
		}
	}
	return false
}

// Stated reports whether the condition goal is one of the facts, or an access within one that is.
func (s *Solver) Stated(goal ID) bool {
	if s.IsInBounds(goal) {
		base, _ := s.Offset(s.terms[goal].args[0])
		return s.eachNote(base, func(n *note) bool { return s.Covers(n.source, goal) })
	}
	want := exactly(1, 1)
	if inverse, _, ok := s.withConstant(goal, xor); ok {
		goal, want = inverse, exactly(1, 0)
	}
	return s.eachNote(goal, func(n *note) bool { return n.source == None && n.value == want })
}

// Evident reports whether the intervals of its terms show goal to be true, or to be false.
func (s *Solver) Evident(goal ID) (holds, fails bool) {
	s.estimated.Reset()
	s.left, s.contradicted, s.Phis = estimateSteps, false, s.Phis[:0]
	outcome := s.estimate(goal)
	return s.contradicted || outcome.ones == 1, !s.contradicted && outcome.maybe == 0
}

func (s *Solver) estimate(x ID) interval {
	e := &s.terms[x]
	if e.op == constant {
		return exactly(e.width, e.imm)
	} else if s.estimated.Has(x) {
		return s.estimates[x]
	}
	s.estimated.Add(x)
	s.estimates = dense.Grown(s.estimates, int(x)+1)
	value := s.byForm(x)
	narrow := func(to interval) {
		both, ok := value.meet(to)
		if s.contradicted = s.contradicted || !ok; ok {
			value, s.estimates[x] = both, both
		}
	}
	s.estimates[x] = value
	s.Steps += 10
	s.eachNote(x, func(n *note) bool {
		if n.source == None {
			narrow(n.value)
		}
		return false
	})
	if s.left--; s.left < 0 || value.extent == 0 {
		return value
	}
	if e.op == phi {
		s.Phis = append(s.Phis, x)
	} else if e.op >= divU {
		narrow(s.byOperands(e))
	} else if e.op == load && access(e.imm).bytes() < vectorBytes {
		for part := Width(8); part < e.width; part *= 2 {
			if low := *s.slot(&node{op: load, width: part, args: e.args, imm: uint64(access(e.imm).sized(uint64(part / 8)))}); low != None {
				known := s.estimate(low)
				narrow(withBits(e.width, known.ones, known.maybe|^part.mask()))
			}
		}
	}
	base, offset := s.Offset(x)
	accessed := func(n *note) bool {
		if s.IsInBounds(n.source) && s.Width(s.terms[n.source].args[0]) == e.width {
			narrow(s.addresses(n.source, offset))
		}
		return false
	}
	if base != x {
		s.eachNote(base, accessed)
	}
	s.eachNote(x, func(n *note) bool {
		if n.source != None && !s.IsInBounds(n.source) {
			narrow(s.compared(x, n.source, n.value.ones == 1))
		}
		return accessed(n)
	})
	return value
}

// addresses returns the values of the base of an access that is in bounds, plus offset.
func (s *Solver) addresses(access ID, offset uint64) interval {
	e := &s.terms[access]
	w := s.Width(e.args[0])
	_, own := s.Offset(e.args[0])
	bytes, fixed := s.Value(e.args[1])
	size := s.terms[e.args[2]].most
	if w == 32 {
		size = min(size, 1<<32)
	}
	if !fixed || bytes == 0 || bytes > size {
		return anyOf(w)
	}
	return between(w, offset-own, offset-own+size-bytes)
}

// compared returns what the outcome of a comparison says of x, if that is one of its operands.
func (s *Solver) compared(x, comparison ID, holds bool) interval {
	switch e := &s.terms[comparison]; {
	case e.op < eq || e.op > ltS:
	case x == e.args[0]:
		return standing(e.op, true, holds, s.estimate(e.args[1]))
	case x == e.args[1]:
		return standing(e.op, false, holds, s.estimate(e.args[0]))
	}
	return anyOf(s.Width(x))
}

func (s *Solver) byOperands(e *entry) interval {
	p, q := e.args[0], e.args[1]
	switch e.op {
	case choose:
		arm := func(x ID, holds bool) interval { return s.estimate(x).and(s.compared(x, p, holds)) }
		if outcome, decided := s.estimate(p).value(); decided {
			return s.estimate(e.args[2-outcome])
		}
		return arm(q, true).join(arm(e.args[2], false))
	case inBounds:
		_, address := s.estimate(p).unsigned()
		_, bytes := s.estimate(q).unsigned()
		return truth(true, address <= e.imm && bytes <= e.imm-address || s.endsEarlier(e, bytes))
	case zext, sext, trunc:
		q = p
	case eq:
		if s.simplest(p) == s.simplest(q) {
			return exactly(1, 1)
		}
	}
	return result(e.op, e.width, s.estimate(p), s.estimate(q))
}

// endsEarlier reports whether an access of at most the given bytes ends no later than one that is in bounds.
func (s *Solver) endsEarlier(goal *entry, bytes uint64) bool {
	base, offset := s.Offset(goal.args[0])
	w := s.Width(goal.args[0])
	return s.eachNote(base, func(n *note) bool {
		fact := &s.terms[n.source]
		if fact.op != inBounds || fact.args[2] != goal.args[2] || s.Width(fact.args[0]) != w {
			return false
		}
		_, own := s.Offset(fact.args[0])
		has, fixed := s.Value(fact.args[1])
		below := (own - offset) & w.mask()
		if !fixed || below > longestRange || bytes > has && bytes-has > below {
			return false
		}
		least, _ := s.estimate(fact.args[0]).unsigned()
		return least >= below
	})
}

// simplest returns x, or an operand that the intervals show to be equal to it.
func (s *Solver) simplest(x ID) ID {
	switch e := &s.terms[x]; e.op {
	case choose:
		if outcome, decided := s.estimate(e.args[0]).value(); decided {
			return s.simplest(e.args[2-outcome])
		}
	case and:
		if s.estimate(e.args[0]).maybe&^s.estimate(e.args[1]).ones == 0 {
			return s.simplest(e.args[0])
		}
	case zext, sext:
		if inner := &s.terms[e.args[0]]; inner.op == trunc && s.Width(inner.args[0]) == e.width {
			whole, fitting := s.estimate(inner.args[0]), anyOf(inner.width).extended(e.op, e.width)
			if fitting.spans(whole.low) && whole.extent <= (fitting.high()-whole.low)&e.width.mask() {
				return s.simplest(inner.args[0])
			}
		}
	}
	return x
}
