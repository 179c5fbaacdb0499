package outline

import (
	"math/bits"

	"wopt/internal/cost/bytecost"
)

// candidate is a function that could be made, and the places that could call it.
type candidate struct {
	start, count uint32 // in candidates.places
	length       int32
	gain         int32 // bytes saved at each place, if the call were free
	cost         int32 // bytes of the function
}

type candidates struct {
	list   []candidate
	places []place
}

// traffic is the locals that pass between a caller and an outlined run.
type traffic struct{ in, out, private int }

// maxWritten bounds the locals that a run writes, so that their flows fit a key.
const maxWritten = 16

// The budget for specializing, in steps. Ordinary code needs a small part of it.
const (
	creditPerPlace = 1000
	leastCredit    = 100_000
	sampleSize     = 256 // places by which a constant is judged
)

// propose records the candidates of a group: its places are split by which
// locals they need back, and then by the values of their constants.
func (s *searcher) propose(g group) {
	l := &s.layout
	l.describe(s.stream, g.places[0], g.length)
	if l.written > maxWritten {
		return
	}
	s.sorted = append(s.sorted[:0], g.places...)
	if l.written == 0 {
		s.specialize(s.sorted, g.run, traffic{in: len(l.locals)})
		return
	}
	keys := s.splits.resize(len(s.sorted))
	clear(keys)
	for n, slot := range l.locals {
		if !slot.written {
			continue
		}
		for i, p := range s.sorted {
			enters, leaves := l.flow(n, s.stream, p, g.length)
			keys[i] = keys[i]<<1 | bit(enters) | bit(leaves)<<maxWritten
		}
	}
	s.flows = append(s.flows[:0], s.splits.split(s.sorted)...)
	for _, c := range s.flows {
		entering := bits.OnesCount16(uint16(c.key))
		t := traffic{len(l.locals) - l.written + entering, bits.OnesCount32(c.key >> maxWritten), l.written - entering}
		if c.size > 1 && g.results()+t.out <= s.maxResults+maxSpills {
			s.specialize(c.of(s.sorted), g.run, t)
		}
	}
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// specialize proposes one function for all the places, with a parameter for
// each constant that varies, and then does the same for the places that agree
// on the most repetitive of those constants.
func (s *searcher) specialize(places []place, r run, t traffic) {
	s.subsets = append(s.subsets[:0], places)
	// One proposal may take only a part of the credit, and the most general functions come first.
	allowed := min(s.credit, creditPerPlace/4*len(places)+leastCredit)
	for i := 0; i < len(s.subsets) && (i == 0 || allowed > 0); i++ {
		places, constants := s.subsets[i], len(s.layout.constants)
		steps := (min(len(places), sampleSize)+constants)*constants + len(places)
		allowed, s.credit = allowed-steps, s.credit-steps
		if !s.mayPay(places, r, t.in+t.out) {
			continue
		}
		atEnd := s.estimate(places, r, t)
		if len(s.slots) == 0 || len(places) == 2 {
			continue
		}
		slot := atEnd
		if slot < 0 {
			slot = s.mostRepetitive(places)
		}
		if slot < 0 {
			continue
		}
		s.loadConstants(places, slot)
		for _, c := range s.splits.split(places) {
			if c.size > 1 {
				s.subsets = append(s.subsets, c.of(places))
			}
		}
	}
}

// estimate records the candidate for places if it may pay, and leaves its constant
// parameters in s.slots. One at an end of the run is better left outside:
// estimate then records nothing and returns its distance, and otherwise -1.
func (s *searcher) estimate(places []place, r run, t traffic) (atEnd int) {
	p := places[0]
	body := s.bytes(p, r.length)
	s.slots = s.slots[:0]
	for _, i := range s.layout.constants {
		if s.varies(places, i) {
			body += 2 - s.constants[s.operand[p+place(i)]].size
			if s.twin(places, s.slots, i) < 0 {
				s.slots = append(s.slots, i)
			}
		}
	}
	if n := len(s.slots); n > 0 && s.slots[n-1] == r.length-1 {
		return r.length - 1
	} else if n > 0 && s.slots[0] == 0 && !s.repeats(places, 0) {
		return 0
	}
	params := t.in + len(s.slots) - r.low
	spills := max(0, r.results()+t.out-s.maxResults)
	gain := body - 2*(t.in+len(s.slots)+t.out+spills)
	cost := body + bytecost.Func + 2*(t.out+spills-r.low+min(t.private, 1)) + max(0, params-3) + body/128
	if params <= maxParams && gain > bytecost.Call {
		s.record(places, candidate{length: int32(r.length), gain: int32(gain), cost: int32(cost)})
	}
	return -1
}

// record keeps c, with those of the places where a call is worth its price, if they can pay for it.
func (s *searcher) record(places []place, c candidate) {
	f := s.found
	c.start = uint32(len(f.places))
	var saving price
	var free place // places rise, and runs that overlap count once
	for _, p := range places {
		worth := price(c.gain-bytecost.Call) - s.price[p]
		if worth <= 0 {
			continue
		}
		f.places = append(f.places, p)
		if p >= free {
			saving, free = saving+worth, p+place(c.length)
		}
	}
	if c.count = uint32(len(f.places)) - c.start; c.count > 1 && saving > price(c.cost) {
		f.list = append(f.list, c)
	} else {
		f.places = f.places[:c.start]
	}
}

// repeats reports whether a later constant always equals the first of the run, which is at distance i.
func (s *searcher) repeats(places []place, i int) bool {
	return s.twin(places, s.layout.constants[1:], i) >= 0
}

// mostRepetitive returns the one of s.slots whose value the most pairs of places share, or -1.
func (s *searcher) mostRepetitive(places []place) int {
	if len(s.slots) == 1 {
		return s.slots[0]
	}
	best, bestPairs := -1, 0
	places = places[:min(len(places), sampleSize)]
	for _, slot := range s.slots {
		s.loadConstants(places, slot)
		pairs := 0
		for _, c := range s.splits.count() {
			pairs += int(c.size) * int(c.size-1) * s.constants[c.key].size
		}
		if pairs > bestPairs {
			best, bestPairs = slot, pairs
		}
	}
	return best
}

func (s *searcher) loadConstants(places []place, slot int) {
	keys := s.splits.resize(len(places))
	for i, p := range places {
		keys[i] = s.operand[p+place(slot)]
	}
}
