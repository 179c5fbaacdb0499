package outline

import (
	"math"

	"wopt/internal/dense"
	"wopt/passes/internal/heat"
	"wopt/passes/pass"
)

// toll is the number of bytes that a call must save at some place to be worth the time that it takes there.
type toll = float32

const forbidden toll = math.MaxFloat32

// appendTolls adds the tolls of a function with the given weight.
func appendTolls(tolls []toll, level pass.Level, weight heat.Weight, sites []heat.Site) []toll {
	for i, site := range sites {
		if i > 0 && site == sites[i-1] {
			tolls = append(tolls, *dense.Last(tolls))
		} else if site.Spared(level) {
			tolls = append(tolls, forbidden)
		} else {
			tolls = append(tolls, site.Toll(level, weight))
		}
	}
	return tolls
}

// weightOf returns the weight of a function that is called at the places.
func weightOf(level pass.Level, s *stream, places []place) heat.Weight {
	var sum toll
	for _, p := range places {
		sum += s.toll[p]
	}
	return heat.Weight{Scale: sum / heat.CallToll(level, 1)}
}

// forbidShortRuns forbids the places of the function just scanned from which
// even the longest run is not worth the toll, which spares the search most of its work.
func (s *scanner) forbidShortRuns() {
	first := s.first[len(s.first)-2]
	s.room = dense.Cleared(s.room, len(s.code.Instrs)+1)
	for i := len(s.code.Instrs) - 1; i >= 0; i-- {
		p, next := first+place(i), i+1
		switch sh := s.shapeAt(p); {
		case s.tokens[p] == barrier || sh.reach > 0 || sh.role == inner || sh.role == closes:
			s.toll[p] = forbidden
			continue
		case sh.role == opens:
			next = s.nesting.Partner(i) + 1
		}
		// Locals must be passed, so only repeated accesses count.
		bytes := uint32(s.bytes(p, next-i))
		if next == i+1 && s.shapeAt(p).role == getsLocal && s.tokens[p].back() == 0 {
			bytes = 0
		}
		if s.room[i] = bytes + s.room[next]; toll(s.room[i]) <= s.toll[p]+shortCall {
			s.toll[p] = forbidden
		}
	}
}
