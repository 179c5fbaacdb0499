package outline

import (
	"math"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
)

// price is the number of bytes that a call must save at some place to be worth the time that it takes there.
type price = float32

const forbidden price = math.MaxFloat32

// appendPrices adds the prices of a function with the given weight.
func appendPrices(prices []price, policy cost.Policy, weight cost.Weight, sites []cost.Site) []price {
	for i, site := range sites {
		if i > 0 && site == sites[i-1] {
			prices = append(prices, *dense.Last(prices))
		} else if site.Protected(policy) {
			prices = append(prices, forbidden)
		} else {
			prices = append(prices, site.Price(policy, weight))
		}
	}
	return prices
}

// weightOf returns the weight of a function that is called at the places.
func weightOf(policy cost.Policy, s *stream, places []place) cost.Weight {
	var sum price
	for _, p := range places {
		sum += s.price[p]
	}
	return cost.Weight{Scale: sum / policy.Price(1)}
}

// forbidShortRuns forbids the places of the function just scanned from which
// even the longest run is not worth the price, which spares the search most of its work.
func (s *scanner) forbidShortRuns() {
	first := s.first[len(s.first)-2]
	s.room = dense.Cleared(s.room, len(s.code.Instrs)+1)
	for i := len(s.code.Instrs) - 1; i >= 0; i-- {
		p, next := first+place(i), i+1
		switch sh := s.shapeAt(p); {
		case s.tokens[p] == barrier || sh.reach > 0 || sh.role == inner || sh.role == closes:
			s.price[p] = forbidden
			continue
		case sh.role == opens:
			next = s.nesting.Partner(i) + 1
		}
		// Locals must be passed, so only repeated accesses count.
		bytes := uint32(s.bytes(p, next-i))
		if next == i+1 && s.shapeAt(p).role == getsLocal && s.tokens[p].back() == 0 {
			bytes = 0
		}
		if s.room[i] = bytes + s.room[next]; price(s.room[i]) <= s.price[p]+bytecost.Call {
			s.price[p] = forbidden
		}
	}
}
