package outline

import (
	"wopt/internal/dense"
)

// searcher finds repeated runs. It grows a group of places one instruction at
// a time and splits it where the instructions differ, which walks the suffix
// tree of the stream without building it.
type searcher struct {
	*stream
	maxResults int
	found      *candidates
	pending    []group
	splits     partitioner
	layout     layout
	sorted     []place
	subsets    [][]place
	slots      []int
	flows      []class
}

// group is places at which the same run starts, whatever its locals and constants.
type group struct {
	places []place
	run
}

// run sums up the instructions of a group.
type run struct {
	length      int
	depth       int // of open constructs
	height, low int // of the operand stack, now and at its lowest
	reads       int // locals whose first access is a read
	firstAgain  bool
	lastIsNew   bool // the last instruction is the only access to a local
}

func (r run) results() int { return r.height - r.low }

// search records the candidates among places, which all start with one token.
func (s *searcher) search(places []place) {
	s.pending = s.pending[:0]
	s.extend(places, run{}, s.tokens[places[0]].within(0))
	for len(s.pending) > 0 {
		g := dense.Pop(&s.pending)
		if s.mayPay(g) {
			s.propose(g)
		}
		if g.length == maxLength {
			continue
		}
		keys := s.splits.resize(len(g.places))
		for i, p := range g.places {
			keys[i] = uint32(s.tokens[p+place(g.length)].within(g.length))
		}
		for _, c := range s.splits.split(g.places) {
			if c.size > 1 {
				s.extend(c.of(g.places), g.run, token(c.key))
			}
		}
	}
}

// extend queues the group whose run is r followed by t, if t can join r.
func (s *searcher) extend(places []place, r run, t token) {
	sh := &s.shapes[t>>8]
	if t == barrier || int(sh.reach) > r.depth || r.depth == 0 && (sh.role == closes || sh.role == inner) {
		return
	}
	if r.depth == 0 {
		r.low = min(r.low, r.height-len(sh.pops))
		r.height += len(sh.pushes) - len(sh.pops)
	}
	r.lastIsNew = false
	switch sh.role {
	case opens:
		r.depth++
	case closes:
		r.depth--
	case getsLocal, setsLocal:
		r.lastIsNew = t.back() == 0
		r.firstAgain = r.firstAgain || r.length > 0 && t.back() == r.length
		if r.lastIsNew && sh.role == getsLocal {
			r.reads++
		}
	}
	r.length++
	s.pending = append(s.pending, group{places, r})
}

// mayPay is a quick test that rules out most groups.
func (s *searcher) mayPay(g group) bool {
	p := g.places[0]
	// A lone access to a local at either end costs the same outside the run,
	// and the run without it is found in at least as many places.
	if g.depth > 0 || g.results() > s.maxResults || g.lastIsNew || !g.firstAgain && s.shapeAt(p).role == getsLocal {
		return false
	}
	return s.worthTolls(g.places, g.run, g.reads)
}

// worthTolls reports whether the run could pay at the places if all its constants agreed, given the locals that pass.
func (s *searcher) worthTolls(places []place, r run, passing int) bool {
	bytes := int(s.offset[places[0]+place(r.length)] - s.offset[places[0]])
	gain, cost := toll(bytes-2*passing-shortCall), toll(bytes-2*r.low+funcOverhead)
	if gain*toll(len(places)) <= cost {
		return false
	}
	for _, p := range places {
		if cost -= max(0, gain-s.toll[p]); cost < 0 {
			return true
		}
	}
	return false
}
