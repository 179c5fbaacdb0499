package known

import (
	"math/bits"

	"wopt/internal/analysis/fold"
)

// Apply returns the results that the scalar integer operation o may give for
// operands in a and b, where it does not trap. A unary operation ignores b.
func Apply(o fold.Operation, a, b Int) Int {
	if a.span == 0 && b.span == 0 {
		if x, ok := o.Scalar(a.low, b.low); ok {
			return Exactly(x, o.Out)
		}
	}
	all := Any(o.Out)
	switch o.Kind {
	case fold.Eqz:
		return verdict(fold.Eq, a, Exactly(0, o.In))
	case fold.Add:
		return sum(a, b, 0)
	case fold.Sub:
		return sum(a, b.inverted(), 1)
	case fold.Mul:
		return product(a, b)
	case fold.DivS, fold.DivU, fold.RemS, fold.RemU:
		return quotient(o.Kind, a, b)
	case fold.And:
		return all.cut(0, min(a.Max(), b.Max())).withBits(a.Zeros()|b.Zeros(), a.Ones()&b.Ones())
	case fold.Or:
		least := max(a.Min(), b.Min())
		return all.cut(least, a.mask()-least).withBits(a.Zeros()&b.Zeros(), a.Ones()|b.Ones())
	case fold.Xor:
		return all.withBits(a.Zeros()&b.Zeros()|a.Ones()&b.Ones(), a.Zeros()&b.Ones()|a.Ones()&b.Zeros())
	case fold.Shl, fold.ShrS, fold.ShrU, fold.Rotl, fold.Rotr:
		return shifted(o, a, b)
	case fold.Clz:
		return Between(uint64(int(o.In)-bits.Len64(a.Max())), uint64(int(o.In)-bits.Len64(a.Min())), o.Out)
	case fold.Ctz:
		if a.Has(0) {
			return Between(0, uint64(o.In), o.Out)
		}
		return Between(0, uint64(o.In)-1, o.Out)
	case fold.Popcnt:
		return Between(uint64(bits.OnesCount64(a.Ones())), uint64(bits.OnesCount64(a.Maybe())), o.Out)
	case fold.Extend8S:
		return a.truncated(8).signExtended(o.Out)
	case fold.Extend16S:
		return a.truncated(16).signExtended(o.Out)
	case fold.Extend32S, fold.ExtendS:
		return a.truncated(32).signExtended(o.Out)
	case fold.Wrap:
		return a.truncated(32)
	case fold.ExtendU:
		return all.cut(a.Min(), a.Max()-a.Min()).withBits(a.Zeros()|^a.mask(), a.Ones())
	case fold.MinU:
		return a.Join(b).within(0, min(a.Max(), b.Max()))
	case fold.MaxU:
		return Apply(fold.Operation{Kind: fold.MinU, In: o.In, Out: o.Out}, a.inverted(), b.inverted()).inverted()
	case fold.MinS, fold.MaxS:
		return Apply(fold.Operation{Kind: o.Kind + 1, In: o.In, Out: o.Out}, a.biased(), b.biased()).biased()
	}
	if o.Kind.Compares() {
		return verdict(o.Kind, a, b)
	}
	return all
}

func (k Int) inverted() Int { return Int{k.mayOne, k.mayZero, ^(k.low + k.span) & k.mask(), k.span} }

func (k Int) truncated(width uint8) Int {
	result := Any(width)
	if k.span < result.mask() {
		result.low, result.span = k.low&result.mask(), k.span
	}
	return result.withBits(k.Zeros(), k.Ones())
}

func (k Int) signExtended(width uint8) Int {
	from := k.Width()
	low, high := uint64(k.SignedMin()), uint64(k.SignedMax())
	return Between(low, high, width).withBits(uint64(fold.Signed(k.Zeros(), from)), uint64(fold.Signed(k.Ones(), from)))
}

// sum knows a bit where it knows both operands' and the carry, which is so if
// the smallest and the largest operands carry alike.
func sum(a, b Int, carry uint64) Int {
	result := Any(a.Width())
	if a.span < a.mask()-b.span {
		result.low, result.span = (a.low+b.low+carry)&a.mask(), a.span+b.span
	}
	certain := a.certain() & b.certain()
	if certain == 0 && result.span > a.mask()/2 {
		return result
	}
	least, most := a.Ones()+b.Ones()+carry, a.Maybe()+b.Maybe()+carry
	certain &^= least ^ most
	return result.withBits(certain&^least, certain&least)
}

func product(a, b Int) Int {
	result := Any(a.Width())
	if over, most := bits.Mul64(a.Max(), b.Max()); over == 0 && most <= a.mask() {
		result.low = a.Min() * b.Min()
		result.span = most - result.low
	}
	zeros := bits.TrailingZeros64(^a.Zeros()) + bits.TrailingZeros64(^b.Zeros())
	return result.withBits(fold.Mask(uint8(zeros)), 0)
}

func quotient(kind fold.Kind, a, b Int) Int {
	width := a.Width()
	if b.Max() == 0 {
		return Any(width)
	}
	positive := a.Zeros()&b.Zeros()&a.sign() != 0
	switch {
	case kind == fold.DivU || kind == fold.DivS && positive:
		return Between(a.Min()/b.Max(), a.Max()/max(b.Min(), 1), width)
	case kind == fold.RemU || kind == fold.RemS && positive:
		return Between(0, min(a.Max(), b.Max()-1), width)
	case b.Zeros()&a.sign() == 0:
		return Any(width)
	case kind == fold.RemS:
		return Between(1-b.Max(), b.Max()-1, width)
	}
	by := int64(max(b.Min(), 1))
	return Between(uint64(min(a.SignedMin()/by, 0)), uint64(max(a.SignedMax()/by, 0)), width)
}

func shifted(o fold.Operation, a, b Int) Int {
	all, counts := Any(o.In), uint64(o.In)-1
	if b.certain()&counts != counts {
		switch o.Kind {
		case fold.Shl:
			return all.withBits(fold.Mask(uint8(bits.TrailingZeros64(^a.Zeros()))), 0)
		case fold.ShrU:
			return all.within(0, a.Max())
		case fold.ShrS:
			return Between(uint64(min(a.SignedMin(), 0)), uint64(max(a.SignedMax(), 0)), o.In)
		}
		return all
	}
	count := b.Ones() & counts
	move := func(x uint64) uint64 {
		moved, _ := o.Scalar(x, count)
		return moved
	}
	switch o.Kind {
	case fold.Shl:
		if a.span <= a.mask()>>count {
			all = all.cut(move(a.low), a.span<<count)
		}
	case fold.ShrU:
		all = all.cut(move(a.Min()), move(a.Max())-move(a.Min()))
	case fold.ShrS:
		all = Between(uint64(a.SignedMin()>>count), uint64(a.SignedMax()>>count), o.In)
	}
	return all.withBits(^move(a.Maybe()), move(a.Ones()))
}

// Boolean holds zero and one.
var Boolean = Between(0, 1, 32)

func verdict(kind fold.Kind, a, b Int) Int { return Orders(a, b).Verdict(kind) }
