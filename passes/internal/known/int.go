// Package known tracks what is certain about integers: which bits are zero or
// one, and an interval that may wrap around.
package known

import (
	"math/bits"

	"wopt/passes/internal/fold"
	"wopt/wasm"
)

// Int is a set that holds every value that an integer may have. The zero Int is
// no set at all: it stands for a value that is not an integer, or not computed yet.
type Int struct {
	zeros, ones uint64
	low, span   uint64 // from low up to low+span, modulo the width
	mask        uint64
}

// Any returns the set of all integers of the given width.
func Any(width uint8) Int {
	mask := fold.Mask(width)
	return Int{span: mask, mask: mask}
}

// OfType returns all values of type t. A reference counts as one bit, which is zero for null.
func OfType(t wasm.ValType) Int {
	switch {
	case t == wasm.I32:
		return Any(32)
	case t == wasm.I64:
		return Any(64)
	case t.Nullable():
		return Any(1)
	case t.IsRef():
		return Exactly(1, 1)
	}
	return Int{}
}

// Exactly returns the set that holds only x.
func Exactly(x uint64, width uint8) Int {
	mask := fold.Mask(width)
	return Int{zeros: ^x & mask, ones: x & mask, low: x & mask, mask: mask}
}

// Between returns the integers from low up to high, which wrap around if high is below low.
func Between(low, high uint64, width uint8) Int { return Any(width).within(low, high-low) }

// Valid reports whether k is a set.
func (k Int) Valid() bool { return k.mask != 0 }

// Width returns the bits of k's integers.
func (k Int) Width() uint8 { return uint8(bits.Len64(k.mask)) }

// Constant returns the only member of k, if it has just one.
func (k Int) Constant() (uint64, bool) { return k.low, k.span == 0 && k.mask != 0 }

// Zeros returns the bits that are zero in every member.
func (k Int) Zeros() uint64 { return k.zeros }

// Ones returns the bits that are one in every member.
func (k Int) Ones() uint64 { return k.ones }

// Maybe returns the bits that may be one.
func (k Int) Maybe() uint64 { return k.mask &^ k.zeros }

// Has reports whether x is a member.
func (k Int) Has(x uint64) bool {
	return x&k.zeros == 0 && ^x&k.ones == 0 && (x-k.low)&k.mask <= k.span
}

func (k Int) wraps() bool { return k.span > k.mask-k.low }

func (k Int) sign() uint64 { return k.mask ^ k.mask>>1 }

// Min returns a lower bound, unsigned.
func (k Int) Min() uint64 {
	if k.wraps() {
		return k.ones
	}
	return k.low
}

// Max returns an upper bound, unsigned.
func (k Int) Max() uint64 {
	if k.wraps() {
		return k.Maybe()
	}
	return k.low + k.span
}

// biased flips the sign bit, which turns signed order into unsigned order.
func (k Int) biased() Int {
	sign := k.sign()
	flip := (k.zeros | k.ones) & sign
	return Int{k.zeros ^ flip, k.ones ^ flip, k.low ^ sign, k.span, k.mask}
}

// SignedMin returns a lower bound, signed.
func (k Int) SignedMin() int64 { return fold.Signed(k.biased().Min()^k.sign(), k.Width()) }

// SignedMax returns an upper bound, signed.
func (k Int) SignedMax() int64 { return fold.Signed(k.biased().Max()^k.sign(), k.Width()) }

// FitsSigned reports whether every member is the sign extension of its low n bits.
func (k Int) FitsSigned(n uint8) bool { return k.SignedMin() >= -1<<(n-1) && k.SignedMax() < 1<<(n-1) }

// cut intersects k's interval with another. Where that leaves two pieces, it keeps
// the shorter interval whole. Where it leaves nothing, no run gets here, and k will do.
func (k Int) cut(low, span uint64) Int {
	ahead, behind := (low-k.low)&k.mask, (k.low-low)&k.mask
	switch startsInside, holdsStart := ahead <= k.span, behind <= span; {
	case startsInside && holdsStart:
		if span < k.span {
			k.low, k.span = low, span
		}
	case startsInside:
		k.low, k.span = low, min(span, k.span-ahead)
	case holdsStart:
		k.span = min(k.span, span-behind)
	}
	return k
}

// within returns k cut down to an interval.
func (k Int) within(low, span uint64) Int { return k.cut(low&k.mask, span&k.mask).tightened() }

// tightened lets the bits and the interval learn from each other.
func (k Int) tightened() Int {
	k = k.cut(k.ones, k.Maybe()&^k.ones)
	if !k.wraps() {
		fixed := k.mask &^ fold.Mask(uint8(bits.Len64(k.low^(k.low+k.span))))
		k.zeros, k.ones = k.zeros|fixed&^k.low, k.ones|fixed&k.low
	}
	if k.zeros|k.ones == k.mask || k.zeros&k.ones != 0 {
		k.zeros, k.low, k.span = k.mask&^k.ones, k.ones, 0
	}
	return k
}

func (k Int) withBits(zeros, ones uint64) Int {
	k.zeros, k.ones = k.zeros|zeros&k.mask, k.ones|ones&k.mask
	if k.zeros&k.ones != 0 {
		return Exactly(k.ones, k.Width())
	}
	return k.tightened()
}

// Meet returns a set that holds what both k and other hold.
func (k Int) Meet(other Int) Int {
	return k.cut(other.low, other.span).withBits(other.zeros, other.ones)
}

// Join returns a set that holds what either holds. K may be the zero Int.
func (k Int) Join(other Int) Int {
	if k.mask == 0 || k == other {
		return other
	}
	joined := Int{zeros: k.zeros & other.zeros, ones: k.ones & other.ones, mask: k.mask}
	joined.low, joined.span = k.low, k.reach(other)
	if span := other.reach(k); span < joined.span {
		joined.low, joined.span = other.low, span
	}
	if joined.span == k.mask {
		joined.low = 0
	}
	return joined.tightened()
}

// reach returns the span of the interval that starts with k's and also holds other's.
func (k Int) reach(other Int) uint64 {
	ahead := (other.low - k.low) & k.mask
	if other.span > k.mask-ahead {
		return k.mask
	}
	return max(k.span, ahead+other.span)
}

// Without returns k less x, as far as an interval can say so.
func (k Int) Without(x uint64) Int {
	if ahead := (x - k.low) & k.mask; k.span != k.mask && ahead != 0 && ahead != k.span {
		return k
	}
	return k.within(x+1, k.mask-1)
}

// Widened returns k, which has grown from before, grown further so that a loop
// settles in a few steps. Only the low bits and a few usual bounds survive.
func (k Int) Widened(before Int) Int {
	width := k.Width()
	low := fold.Mask(uint8(bits.TrailingZeros64(^(k.zeros | k.ones))))
	if k.zeros&low != before.zeros&fold.Mask(uint8(bits.TrailingZeros64(^(before.zeros|before.ones)))) {
		low &= 7
	}
	wide := Any(width)
	for _, n := range [...]uint8{1, 8, 16, 31, 32} {
		if k.Max() <= fold.Mask(n) && n < width {
			return wide.withBits(k.zeros&low|^fold.Mask(n), k.ones&low)
		}
	}
	if width == 64 && k.FitsSigned(32) {
		wide = Between(^fold.Mask(31), fold.Mask(31), width)
	}
	return wide.withBits(k.zeros&low, k.ones&low)
}
