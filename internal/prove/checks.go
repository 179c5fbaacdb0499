package prove

import (
	"math"
	"slices"

	"wopt/internal/prove/term"
)

// window is a run of checks that the sides may make in different orders. All of them end
// in one kind of trap and see one state, so it is enough that both sides pass all or neither does.
type window struct {
	open  bool
	trap  term.ID
	state []term.ID
}

// leftBehind returns the state that a trap would leave behind.
func (s *side) leftBehind(terms []term.ID) []term.ID {
	for _, state := range s.observed {
		terms = append(terms, s.env[s.state+state])
	}
	return terms
}

// inWindow reports whether the check that x waits at belongs to the open window.
func (s *simulation) inWindow(x *side) bool {
	if !s.window.open || x.stop != atCheck || x.trap != s.window.trap {
		return false
	}
	x.passed = x.leftBehind(x.passed[:0])
	return slices.Equal(x.passed, s.window.state)
}

// joinWindow gives x the terms of a window that the other side has opened, if its state can be shown to be that one.
func (s *simulation) joinWindow(x *side) (joined bool) {
	if len(s.other(x).owed) == 0 || x.stop != atCheck || x.trap != s.window.trap || s.inWindow(x) {
		return false
	}
	for i, state := range s.observed {
		if !s.equal(x.env[x.state+state], s.window.state[i], forState) {
			return false
		}
		x.set(x.state+state, s.window.state[i])
	}
	return true
}

// repay takes x past a check that the other side has made before it.
func (s *simulation) repay(x *side) bool {
	other := s.other(x)
	i := slices.Index(other.owed, x.cond)
	if x.stop != atCheck || i < 0 || !s.inWindow(x) && !s.joinWindow(x) {
		return false
	}
	x.together()
	other.owed = slices.Delete(other.owed, i, i+1)
	s.window.open = len(x.owed)+len(other.owed) > 0
	s.assume(x.cond)
	x.perform()
	return true
}

// settle closes the window: the checks that each side has made must imply those that only the other has.
func (s *simulation) settle() bool {
	if !s.window.open {
		return true
	}
	facts := s.facts
	for _, x := range s.sides() {
		for _, cond := range s.other(x).owed {
			s.assume(cond)
		}
		// A side's earlier checks have been shown to pass, by the time that its later ones are looked at.
		for _, cond := range x.owed {
			if !s.show(cond, forChecks, true) {
				s.facts = facts
				return false
			}
			s.assume(cond)
		}
		s.facts = facts
	}
	for _, x := range s.sides() {
		for _, cond := range x.owed {
			s.assume(cond)
		}
		x.owed = x.owed[:0]
	}
	s.window.open = false
	return true
}

// matchChecks takes both sides past one check, if they trap alike there.
func (s *simulation) matchChecks() bool {
	b, a := &s.b, &s.a
	if !isAccess(b.op) && b.op.Unplaced() == a.op.Unplaced() && b.cond != a.cond && s.allEqual(b.args, a.args) {
		b.args, b.cond, b.trap = append(b.args[:0], a.args...), a.cond, a.trap
	}
	sameAddress := isAccess(b.op) && isAccess(a.op) && s.equal(b.address, a.address, forOperands)
	if isAccess(b.op) && !sameAddress && b.cond != a.cond || !(sameAddress && s.sameRange()) && !s.equal(b.cond, a.cond, forChecks) {
		return false
	}
	trapAlike := s.equal(b.trap, a.trap, forChecks) || s.show(s.Or(b.cond, s.Eq(b.trap, a.trap)), forChecks, true)
	if !trapAlike || !(s.inWindow(b) && s.inWindow(a)) && (!s.settle() || !s.sync()) {
		if !s.isPromised() {
			return false
		}
		s.relied = true
	}
	if sameAddress {
		b.address = a.address
	}
	b.together()
	a.together()
	if s.assume(b.cond); a.cond != b.cond {
		s.assume(a.cond)
	}
	// A sync may have changed the terms of a state that the op reads. Its old ones are as good.
	a.perform()
	b.perform()
	return true
}

// sameRange reports whether two accesses to one address, modulo its width, touch the same bytes. An add wraps and an offset does not.
func (s *simulation) sameRange() bool {
	near, far := &s.b, &s.a
	if near.op.Offset() > far.op.Offset() {
		near, far = far, near
	}
	more := far.op.Offset() - near.op.Offset()
	return near.op.A == far.op.A && near.op.Op.Info().Width == far.op.Op.Info().Width && more <= math.MaxUint32 &&
		(more == 0 || s.wrapsIntoLowMemory(far) || s.cannotWrap(far.args[0], more))
}

// cannotWrap tries to show that an address has room for more. What shows it may be one access among thousands to the same frame.
func (s *simulation) cannotWrap(address term.ID, more uint64) bool {
	goal := s.Between(address, 0, ^more)
	if s.show(goal, forChecks, true) {
		return true
	}
	s.focus(s.facts)
	s.Thorough = true
	holds, _ := s.Evident(goal)
	s.Thorough = false
	return holds
}

// unpairedCheck moves on where a side waits at a check that the other does not seem to have.
func (s *simulation) unpairedCheck() (ended bool) {
	x := &s.b
	if x.stop != atCheck || s.a.stop == atCheck && len(s.b.owed) > len(s.a.owed) {
		x = &s.a
	}
	if other := s.other(x); s.window.open && !s.inWindow(x) && other.stop == atCheck && s.inWindow(other) {
		x = other
	}
	return s.checkAlone(x)
}

// checkAlone takes x past a check that it passes for certain, or else leaves that for the other side to make.
func (s *simulation) checkAlone(x *side) (ended bool) {
	_, oneKind := s.Value(x.trap)
	switch other := s.other(x); {
	case x == &s.b && s.isPromised():
		s.relied = true
		s.assume(x.cond)
		x.perform()
		return false
	case (other.stop != atCheck && !s.window.open || x == &s.a && s.isAhead() || x.mustMerge() || !oneKind || s.window.open && !s.inWindow(x)) && s.show(x.cond, forChecks, true):
		x.perform()
		return false
	case other.stop == atCheck && (x.mustMerge() || !oneKind) && s.show(other.cond, forChecks, true):
		other.perform()
		return false
	case x.mustMerge():
		return s.merge()
	case !oneKind && other.stop == atCheck && !other.mustMerge() && s.matchChecks():
		return false
	case !oneKind || s.window.open && !s.inWindow(x) && !s.settle():
		return s.fail(trapsDiffer)
	}
	if !s.window.open {
		s.window = window{true, x.trap, x.leftBehind(s.window.state[:0])}
	}
	x.owed = append(x.owed, x.cond)
	x.together()
	x.perform()
	return false
}
