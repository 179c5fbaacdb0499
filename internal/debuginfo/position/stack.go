package position

// Stack turns the positions of nested calls, outermost first, into the offsets
// that a stack trace of the input would show.
type Stack struct {
	table *Table
	// items holds offsets, and on top of them any calls of shared code whose callee is still to come.
	items []uint32
	steps int
	// Doubts lists the merged instructions that the frames go through.
	Doubts []Doubt
}

// Doubt says that the offsets from Depth on may be those of Other instead.
type Doubt struct {
	Depth int
	Other uint32
}

// maxSteps bounds the work for one frame, since a stored Table may hold cycles.
const maxSteps = 1 << 17

// Reset empties s, for positions of t.
func (s *Stack) Reset(t *Table) { s.table, s.items, s.Doubts = t, s.items[:0], s.Doubts[:0] }

// Push adds the position of the next frame inwards.
func (s *Stack) Push(pos uint32) {
	s.steps = 0
	s.push(pos)
}

// Offsets returns the offsets of all frames, outermost first. They last until the next Reset.
func (s *Stack) Offsets() []uint32 {
	s.settle()
	return s.items
}

func (s *Stack) top() node {
	if len(s.items) == 0 {
		return node{}
	}
	return s.table.node(s.items[len(s.items)-1])
}

func (s *Stack) push(pos uint32) {
	if s.steps++; pos == 0 || s.steps > maxSteps {
		return
	}
	if top := s.top(); top.copy != nil {
		if i, shared := top.copy.Body.index[pos]; shared {
			own := top.copy.Positions[i]
			s.items = s.items[:len(s.items)-1]
			if !top.copy.Frameless || own == 0 {
				s.push(top.call)
			}
			if !top.copy.Frameless && own == 0 {
				own = pos
			}
			s.push(own)
			return
		}
	}
	switch n := s.table.node(pos); {
	case pos < firstNode:
		s.settle()
		s.items = append(s.items, pos)
	case n.copy != nil:
		s.items = append(s.items, pos)
	case n.also != 0:
		s.Doubts = append(s.Doubts, Doubt{len(s.items), n.also})
		s.push(n.inner)
	default:
		s.push(n.call)
		s.push(n.inner)
	}
}

// settle takes the calls of shared code on top for ordinary calls.
func (s *Stack) settle() {
	for top := s.top(); top.copy != nil; top = s.top() {
		s.items = s.items[:len(s.items)-1]
		s.push(top.call)
	}
}
