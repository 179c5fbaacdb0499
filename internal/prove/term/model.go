package term

import (
	"slices"

	"wopt/internal/dense"
)

// The bounds on the search for a model.
const (
	modelTerms = 1500
	modelSteps = 2_000_000
)

// Model gives values to terms. It takes a term without a circuit for any value, so it is only a guess.
type Model struct{ s *Solver }

// Satisfy looks for values that make cond hold, in memories of their least size. The model lasts until the next question.
func (s *Solver) Satisfy(cond ID) (_ Model, ok bool) {
	s.included.Reset()
	s.opened.Reset()
	s.members, s.assumed = s.members[:0], append(s.assumed[:0], cond)
	s.include(cond)
	for i := 0; i < len(s.members) && i < modelTerms; i++ {
		x := s.members[i]
		switch e := s.terms[x]; {
		case e.op == load:
			s.include(e.args[1])
		case s.hasCircuit(x) || e.op == mul:
			s.opened.Add(x)
			for _, arg := range e.args {
				s.include(arg)
			}
			if e.op == inBounds {
				s.assumed = append(s.assumed, s.withBits(eq, e.args[2], e.imm))
				s.include(*dense.Last(s.assumed))
			}
		}
	}
	slices.Sort(s.members)
	s.places = dense.Cleared(s.places, len(s.terms))
	for i, x := range s.members {
		s.places[x] = uint32(i + 1)
	}
	s.blast()
	return Model{s}, s.blaster.Satisfy(s.blaster.assumed, modelSteps)
}

// Value returns the bits of x, or zero if they do not matter.
func (m Model) Value(x ID) (value uint64) {
	for i, bit := range m.s.words[m.s.places[x]] {
		if m.s.blaster.Value(bit) {
			value |= 1 << i
		}
	}
	return value
}

// Bytes returns, by address, what the loads from the first memory have read. Where they disagree, the earliest counts.
func (m Model) Bytes() map[uint64]byte {
	bytes := map[uint64]byte{}
	for _, x := range slices.Backward(m.s.members) {
		if e := &m.s.terms[x]; e.op == load && e.imm < vectorBytes {
			for i := range e.imm {
				bytes[m.Value(e.args[1])+i] = byte(m.Value(x) >> (8 * i))
			}
		}
	}
	return bytes
}
