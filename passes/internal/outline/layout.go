package outline

import (
	"slices"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// layout lists the parts of a run that may differ from one place to the next.
type layout struct {
	locals    []localSlot // by first access
	constants []int       // their distances from the start of the run
	written   int         // the number of locals that the run writes
	slotAt    [maxLength]uint8
}

type localSlot struct {
	first     int // the distance of its first access from the start of the run
	written   bool
	readFirst bool
	// defined says that the run writes it, whatever path it takes, before it reads it.
	defined bool
}

// describe lays out the run of the given length at p.
func (l *layout) describe(s *stream, p place, length int) {
	l.locals, l.constants, l.written = l.locals[:0], l.constants[:0], 0
	depth := 0
	for i, t := range s.tokens[p : p+place(length)] {
		switch role := s.shapes[t>>8].role; role {
		case pushesConstant:
			l.constants = append(l.constants, i)
		case opens:
			depth++
		case closes:
			depth--
		case getsLocal, setsLocal:
			if back := t.within(i, depth).back(); back != 0 {
				l.slotAt[i] = l.slotAt[i-back]
			} else {
				l.slotAt[i] = uint8(len(l.locals))
				l.locals = append(l.locals, localSlot{first: i, readFirst: role == getsLocal, defined: role == setsLocal && depth == 0})
			}
			if slot := &l.locals[l.slotAt[i]]; role == setsLocal && !slot.written {
				slot.written = true
				l.written++
			}
		}
	}
}

// flow tells, at one place, whether the nth local's value enters the run and whether a new one leaves it.
func (l *layout) flow(n int, s *stream, p place, length int) (enters, leaves bool) {
	slot := l.locals[n]
	if !slot.written {
		return true, false
	}
	index := s.operand[p+place(slot.first)]
	local := stackcode.Only(wasm.LocalIdx(index))
	replaces := func(later localSlot) bool { return s.operand[p+place(later.first)] == index }
	return slot.readFirst || !slot.defined && s.live[p]&local != 0,
		s.live[p+place(length)]&local != 0 && !slices.ContainsFunc(l.locals[n+1:], replaces)
}

// varies reports whether the constant at distance i differs among the places.
func (s *stream) varies(places []place, i int) bool {
	value := s.operand[places[0]+place(i)]
	for _, p := range places[1:] {
		if s.operand[p+place(i)] != value {
			return true
		}
	}
	return false
}

// twin returns the index of the first of the constants at distances among that
// equals the one at distance i in every place, or -1.
func (s *stream) twin(places []place, among []int, i int) int {
next:
	for n, j := range among {
		for _, p := range places {
			if s.operand[p+place(i)] != s.operand[p+place(j)] {
				continue next
			}
		}
		return n
	}
	return -1
}
