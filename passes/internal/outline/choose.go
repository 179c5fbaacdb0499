package outline

import (
	"cmp"
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/wasm"
)

// chooser picks the functions to make and the places that call each. Were the
// price of each call known, the best calls would be a shortest path through
// the code. A call's price includes its share of the function, which depends
// on the number of calls, so the chooser alternates between the two.
type chooser struct {
	*stream
	candidates []candidate
	calls      callSizes
	expected   []float32 // calls of each candidate
	uses       []uint32
	offers     []offer

	options []option // by falling place
	picks   []option // by falling place: what the best path from each starts with, if not a step to the next
}

type offer struct {
	worth  float32
	length uint32
}

// option is a candidate that can be called at a place.
type option struct {
	at        place
	candidate int32
}

func newChooser(s *stream, found []candidates, calls callSizes) *chooser {
	c := &chooser{stream: s, calls: calls}
	after := make([]uint32, len(s.tokens)+1)
	candidates := 0
	for _, f := range found {
		candidates += len(f.list)
		for _, p := range f.places {
			after[p]++
		}
	}
	for p := len(s.tokens) - 1; p >= 0; p-- {
		after[p] += after[p+1]
	}
	c.options = make([]option, after[0])
	c.candidates, c.expected = make([]candidate, 0, candidates), make([]float32, 0, candidates)
	for _, f := range found {
		for _, cand := range f.list {
			for _, p := range f.places[cand.start : cand.start+cand.count] {
				after[p]--
				c.options[after[p]] = option{p, int32(len(c.candidates))}
			}
			c.candidates, c.expected = append(c.candidates, cand), append(c.expected, float32(cand.count))
		}
	}
	c.offers = make([]offer, len(c.candidates))
	return c
}

const choiceRounds, dampedRounds = 7, 4

// choose returns the calls to make, by rising place.
func (c *chooser) choose() []option {
	for round := range choiceRounds {
		c.quote()
		c.parse()
		// Early counts are averaged with the old guess, so that two overlapping candidates do not price each other out.
		keep := float32(0.5)
		if round >= dampedRounds {
			keep = 0
		}
		for i, uses := range c.uses {
			c.expected[i] = float32(keep*c.expected[i]) + float32((1-keep)*float32(uses))
		}
		c.calls.admit(c.uses)
	}
	c.quote()
	var chosen []option
	c.eachPick(func(o option) {
		if c.offers[o.candidate].worth > 0 {
			chosen = append(chosen, o)
		}
	})
	return chosen
}

// quote sets what a call of each candidate is worth, given the calls expected.
func (c *chooser) quote() {
	for i, cand := range c.candidates {
		worth := float32(-1)
		if n := c.expected[i]; n > 1 {
			worth = float32(cand.gain) - c.calls.each(n) - float32(cand.cost)/n
		}
		c.offers[i] = offer{worth, uint32(cand.length)}
	}
}

// parse finds the best path, counts its calls, and forgets the options that are worth nothing.
func (c *chooser) parse() {
	// A call looks only a run's length ahead, so a ring holds what the best paths from there save.
	var ahead [2 * maxLength]float64
	var best float64
	kept, picks, filled := c.options[:0], c.picks[:0], place(len(c.tokens))
	for _, o := range c.options {
		offer := c.offers[o.candidate]
		worth := offer.worth - c.price[o.at]
		if worth <= 0 {
			continue
		}
		kept = append(kept, o)
		for p := min(filled, o.at+maxLength); p > o.at; p-- {
			ahead[p%place(len(ahead))] = best
		}
		filled = o.at
		if total := float64(worth) + ahead[(o.at+offer.length)%place(len(ahead))]; total > best {
			if len(picks) > 0 && dense.Last(picks).at == o.at {
				dense.Pop(&picks)
			}
			best, picks = total, append(picks, o)
		}
	}
	c.options, c.picks = kept, picks
	c.uses = dense.Cleared(c.uses, len(c.candidates))
	c.eachPick(func(o option) { c.uses[o.candidate]++ })
}

func (c *chooser) eachPick(visit func(o option)) {
	var free place
	for _, o := range slices.Backward(c.picks) {
		if o.at >= free {
			visit(o)
			free = o.at + c.offers[o.candidate].length
		}
	}
}

// callSizes knows what a call costs once functions are numbered by use. To
// take a short index from another function costs a byte at each of its calls.
type callSizes struct {
	imports  int
	existing []uint32 // the number of references to each defined function
	rivals   [2]float32
	all      []uint32
}

// admit sets the prices for a module with new functions that have the given uses.
func (p *callSizes) admit(uses []uint32) {
	p.all = append(p.all[:0], p.existing...)
	for _, n := range uses {
		if n > 1 {
			p.all = append(p.all, n)
		}
	}
	slices.Sort(p.all)
	for i, indices := range [...]int{1 << 7, 1 << 14} {
		switch rank := len(p.all) - (indices - p.imports); {
		case indices <= p.imports:
			p.rivals[i] = 1 << 30
		case rank < 0:
			p.rivals[i] = 0
		default:
			p.rivals[i] = float32(p.all[rank])
		}
	}
}

// each returns the bytes that each of n calls of a new function costs.
func (p *callSizes) each(n float32) float32 {
	return bytecost.Call + min(1, p.rivals[0]/n) + min(1, p.rivals[1]/n)
}

// sizes returns the bytes of a call of each function that the module has.
func (p *callSizes) sizes() []uint8 {
	order := make([]int, p.imports+len(p.existing))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order[p.imports:], func(a, b int) int { return cmp.Compare(p.existing[b-p.imports], p.existing[a-p.imports]) })
	sizes := make([]uint8, len(order))
	for rank, f := range order {
		sizes[f] = uint8(1 + wasm.UnsignedSize(uint64(rank)))
	}
	return sizes
}
