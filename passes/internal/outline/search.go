package outline

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
)

// searcher finds repeated runs. It grows a group of places one instruction at
// a time and splits it where the instructions differ, which walks the suffix
// tree of the stream without building it.
type searcher struct {
	*stream
	maxResults int
	found      *candidates
	ends       []run
	branches   partitioner
	credit     int // steps left for specializing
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
	depth       int  // of open constructs
	height, low int  // of the operand stack, now and at its lowest
	reads       int  // locals whose first access is a read
	proposed    int  // the length of the last run that was proposed on the way
	firstAgain  bool // the first instruction's local is accessed again
	lastIsNew   bool // the last instruction is the only access to a local
}

func (r run) results() int { return r.height - r.low }

// search records the candidates among places, which all start with one token.
func (s *searcher) search(places []place) {
	s.pending, s.credit = s.pending[:0], creditPerPlace*len(places)+leastCredit
	s.queue(places, run{}, s.tokens[places[0]].within(0, 0))
	for len(s.pending) > 0 {
		g := dense.Pop(&s.pending)
		if !s.follow(&g) {
			s.proposeEnds(&g, true)
			continue
		}
		keys := s.branches.resize(len(g.places))
		for i, p := range g.places {
			keys[i] = uint32(s.tokens[p+place(g.length)].within(g.length, g.depth))
		}
		s.proposeEnds(&g, !s.barelySplits(g, s.branches.count()))
		for _, c := range s.branches.arrange(g.places) {
			if c.size > 1 {
				s.queue(c.of(g.places), g.run, token(c.key))
			}
		}
	}
}

// barelySplits reports whether g is long and large, and nearly all of it goes
// on together. Periodic code does that at every length.
func (s *searcher) barelySplits(g group, classes []class) bool {
	const long, large = 16, 64
	return g.length > long && len(g.places) > large && slices.ContainsFunc(classes, func(c class) bool {
		r := g.run
		return 16*int(c.size) > 15*len(g.places) && s.extend(&r, token(c.key))
	})
}

func (s *searcher) queue(places []place, r run, t token) {
	if s.extend(&r, t) {
		s.pending = append(s.pending, group{places, r})
	}
}

// follow grows g while its places agree, and lists in s.ends the runs on the
// way that could be functions. It reports whether g stopped because they differ.
func (s *searcher) follow(g *group) (splits bool) {
	s.ends = s.ends[:0]
	// A lone access to a local at either end costs the same outside the run,
	// and the run without it is found in at least as many places.
	startsWithGet := s.shapeAt(g.places[0]).role == getsLocal
	for {
		if g.depth == 0 && g.results() <= s.maxResults && !g.lastIsNew && (g.firstAgain || !startsWithGet) {
			s.ends = append(s.ends, g.run)
		}
		if g.length == maxLength {
			return false
		}
		next := s.tokens[g.places[0]+place(g.length)].within(g.length, g.depth)
		for _, p := range g.places[1:] {
			if s.tokens[p+place(g.length)].within(g.length, g.depth) != next {
				return true
			}
		}
		if !s.extend(&g.run, next) {
			return false
		}
	}
}

// proposeEnds proposes a few of the runs in s.ends, and the longest if g goes
// no further. A shorter run with the same places serves only where a longer one is in the way.
func (s *searcher) proposeEnds(g *group, last bool) {
	const longestEnds = 3
	for i, r := range s.ends {
		if last && i >= len(s.ends)-longestEnds || r.length >= g.proposed*3/2 {
			if g.proposed = r.length; s.mayPay(g.places, r, r.reads) {
				s.propose(group{g.places, r})
			}
		}
	}
}

// extend adds t to r, and reports whether it can join r.
func (s *searcher) extend(r *run, t token) bool {
	sh := &s.shapes[t>>8]
	if t == barrier || int(sh.reach) > r.depth || r.depth == 0 && (sh.role == closes || sh.role == inner) {
		return false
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
	return true
}

// mayPay reports whether the run could pay at the places if all its constants agreed, given the locals that pass.
func (s *searcher) mayPay(places []place, r run, passing int) bool {
	bytes := s.bytes(places[0], r.length)
	gain, cost := price(bytes-2*passing-bytecost.Call), price(bytes-2*r.low+bytecost.Func)
	if gain*price(len(places)) <= cost {
		return false
	}
	for _, p := range places {
		if cost -= max(0, gain-s.price[p]); cost < 0 {
			return true
		}
	}
	return false
}

// startsByShape returns the places where a run may start, and the classes of two or more that have one shape.
func (s *stream) startsByShape() ([]place, []class) {
	classes := make([]class, len(s.shapes))
	for p, price := range s.price {
		if price != forbidden {
			classes[s.tokens[p]>>8].size++
		}
	}
	var end uint32
	for i := range classes {
		end += classes[i].size
		classes[i].start = end
	}
	starts := make([]place, end)
	for p, price := range slices.Backward(s.price) {
		if price != forbidden {
			c := &classes[s.tokens[p]>>8]
			c.start--
			starts[c.start] = place(p)
		}
	}
	return starts, slices.DeleteFunc(classes, func(c class) bool { return c.size < 2 })
}
