package known

import "wopt/internal/analysis/fold"

// Order is a set of the five ways in which one integer can stand to another.
type Order uint8

// Each way is named by the signed order, then by the unsigned one.
const (
	Equal Order = 1 << iota
	lessBelow
	lessAbove
	greaterBelow
	greaterAbove

	// AnyOrder holds every way.
	AnyOrder = greaterAbove<<1 - 1

	less    = lessBelow | lessAbove
	greater = greaterBelow | greaterAbove
	below   = lessBelow | greaterBelow
	above   = lessAbove | greaterAbove
)

var holds = [...]Order{
	fold.Eq: Equal, fold.Ne: less | greater,
	fold.LtS: less, fold.LeS: less | Equal, fold.GtS: greater, fold.GeS: greater | Equal,
	fold.LtU: below, fold.LeU: below | Equal, fold.GtU: above, fold.GeU: above | Equal,
}

// Holds returns the ways in which the comparison kind is true.
func Holds(kind fold.Kind) Order { return holds[kind] }

// Comparison returns the comparison that is true in just the ways of o, or None.
func (o Order) Comparison() fold.Kind {
	for kind := fold.Eq; kind.Compares(); kind++ {
		if holds[kind] == o {
			return kind
		}
	}
	return fold.None
}

// Verdict returns the results of the comparison kind on integers that stand in one of the ways of o.
func (o Order) Verdict(kind fold.Kind) Int {
	switch {
	case o&^holds[kind] == 0:
		return Exactly(1, 32)
	case o&holds[kind] == 0:
		return Exactly(0, 32)
	}
	return Boolean
}

// Swapped returns how the second integer stands to the first.
func (o Order) Swapped() Order {
	return o&Equal | o&lessBelow<<3 | o&lessAbove<<1 | o&greaterBelow>>1 | o&greaterAbove>>3
}

// Orders returns the ways in which a member of a may stand to a member of b.
func Orders(a, b Int) Order {
	possible := AnyOrder
	if a.Zeros()&b.Ones()|a.Ones()&b.Zeros() != 0 || (b.low-a.low)&a.mask() > a.span && (a.low-b.low)&a.mask() > b.span {
		possible &^= Equal
	}
	exclude := func(a, b Int, smaller, larger Order) {
		if a.Min() >= b.Max() {
			possible &^= smaller
		}
		if a.Max() <= b.Min() {
			possible &^= larger
		}
	}
	exclude(a, b, below, above)
	exclude(a.biased(), b.biased(), less, greater)
	if (a.Zeros()&b.Zeros()|a.Ones()&b.Ones())&a.sign() != 0 {
		possible &^= lessAbove | greaterBelow
	}
	return possible
}

// Given returns the members of k for which the comparison kind with some member of other holds.
func (k Int) Given(kind fold.Kind, other Int) Int {
	switch kind {
	case fold.Eq:
		return k.Meet(other)
	case fold.Ne:
		if x, ok := other.Constant(); ok {
			return k.Without(x)
		}
		return k
	case fold.LtU:
		return k.within(0, other.Max()-1)
	case fold.LeU:
		return k.within(0, other.Max())
	case fold.GtU:
		return k.within(other.Min()+1, k.mask()-other.Min()-1)
	case fold.GeU:
		return k.within(other.Min(), k.mask()-other.Min())
	}
	return k.biased().Given(kind-fold.LtS+fold.LtU, other.biased()).biased().tightened()
}

// Source returns the first operands, out of a, for which o gives a result in k
// when its second operand is in b.
func (k Int) Source(o fold.Operation, a, b Int) Int {
	switch o.Kind {
	case fold.Add:
		return a.Meet(sum(k, b.inverted(), 1))
	case fold.And:
		if single := b.Maybe(); single&(single-1) == 0 && !k.Has(0) {
			return a.withBits(0, single)
		}
		return a.withBits(k.Zeros()&b.Ones(), k.Ones())
	case fold.Or:
		return a.withBits(k.Zeros(), 0)
	case fold.ExtendU, fold.ExtendS:
		return a.Meet(k.truncated(32))
	case fold.Wrap:
		if !k.Has(0) {
			a = a.Without(0)
		}
		return a.withBits(k.Zeros(), k.Ones())
	}
	return a
}
