// Package known tracks what is certain about integers: which bits are zero or
// one, and an interval that may wrap around.
package known

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// Int is a set that holds every value that an integer may have. The zero Int is
// no set at all: it stands for a value that is not an integer, or not computed yet.
type Int struct {
	// Four words, no more, let the compiler keep an Int in registers.
	mayZero, mayOne uint64 // every bit of the width is in one at least
	low, span       uint64 // from low up to low+span, modulo the width
}

func (k Int) mask() uint64 { return k.mayZero | k.mayOne }

// Any returns the set of all integers of the given width.
func Any(width uint8) Int {
	mask := fold.Mask(width)
	return Int{mask, mask, 0, mask}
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
	return Int{^x & mask, x & mask, x & mask, 0}
}

// Between returns the integers from low up to high, which wrap around if high is below low.
func Between(low, high uint64, width uint8) Int { return Any(width).within(low, high-low) }

// Valid reports whether k is a set.
func (k Int) Valid() bool { return k.mask() != 0 }

// Full reports whether k holds every integer of its width.
func (k Int) Full() bool { return k.mayZero == k.mayOne && k.span == k.mayOne && k.span != 0 }

// Width returns the bits of k's integers.
func (k Int) Width() uint8 { return uint8(bits.Len64(k.mask())) }

// Constant returns the only member of k, if it has just one.
func (k Int) Constant() (uint64, bool) { return k.low, k.span == 0 && k.mask() != 0 }

// Zeros returns the bits that are zero in every member.
func (k Int) Zeros() uint64 { return k.mayZero &^ k.mayOne }

// Ones returns the bits that are one in every member.
func (k Int) Ones() uint64 { return k.mayOne &^ k.mayZero }

// Maybe returns the bits that may be one.
func (k Int) Maybe() uint64 { return k.mayOne }

// Has reports whether x is a member.
func (k Int) Has(x uint64) bool {
	return x&^k.mayOne == 0 && k.Ones()&^x == 0 && (x-k.low)&k.mask() <= k.span
}

func (k Int) wraps() bool { return k.span > k.mask()-k.low }

func (k Int) sign() uint64 { return k.mask() ^ k.mask()>>1 }

// Min returns a lower bound, unsigned.
func (k Int) Min() uint64 {
	if k.wraps() {
		return k.Ones()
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
	flip := k.certain() & sign
	return Int{k.mayZero ^ flip, k.mayOne ^ flip, k.low ^ sign, k.span}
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
	ahead, behind := (low-k.low)&k.mask(), (k.low-low)&k.mask()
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
func (k Int) within(low, span uint64) Int { return k.cut(low&k.mask(), span&k.mask()).tightened() }

// tightened lets the bits and the interval learn from each other.
func (k Int) tightened() Int {
	mask := k.mayZero | k.mayOne
	if open := k.mayZero & k.mayOne; open != mask {
		k = k.cut(k.Ones(), open)
	}
	if k.span <= mask-k.low {
		varying := fold.Mask(uint8(bits.Len64(k.low ^ (k.low + k.span))))
		k.mayZero, k.mayOne = k.mayZero&(varying|^k.low), k.mayOne&(varying|k.low)
	}
	return k.settled(mask)
}

// settled makes a constant of k if no bit is open. So it does if a bit can be nothing, where no run gets here.
func (k Int) settled(mask uint64) Int {
	if k.mayZero&k.mayOne == 0 || k.mayZero|k.mayOne != mask {
		return Int{mask &^ k.mayOne, k.mayOne, k.mayOne, 0}
	}
	return k
}

func (k Int) withBits(zeros, ones uint64) Int {
	mask := k.mayZero | k.mayOne
	k.mayZero, k.mayOne = k.mayZero&^ones, k.mayOne&^zeros
	return k.settled(mask).tightened()
}

func (k Int) certain() uint64 { return k.mayZero ^ k.mayOne }

// AtMost returns the members of k up to x, unsigned.
func (k Int) AtMost(x uint64) Int { return k.within(0, x) }

// Meet returns a set that holds what both k and other hold.
func (k Int) Meet(other Int) Int {
	if k.Full() {
		return other
	}
	return k.cut(other.low, other.span).withBits(other.Zeros(), other.Ones())
}

// Join returns a set that holds what either holds. K may be the zero Int.
func (k Int) Join(other Int) Int {
	if k.mask() == 0 || k == other {
		return other
	}
	joined := Int{mayZero: k.mayZero | other.mayZero, mayOne: k.mayOne | other.mayOne}
	joined.low, joined.span = k.low, k.reach(other)
	if span := other.reach(k); span < joined.span {
		joined.low, joined.span = other.low, span
	}
	if joined.span == k.mask() {
		joined.low = 0
	}
	return joined.tightened()
}

// reach returns the span of the interval that starts with k's and also holds other's.
func (k Int) reach(other Int) uint64 {
	ahead := (other.low - k.low) & k.mask()
	if other.span > k.mask()-ahead {
		return k.mask()
	}
	return max(k.span, ahead+other.span)
}

// Without returns k less x, as far as an interval can say so.
func (k Int) Without(x uint64) Int {
	if ahead := (x - k.low) & k.mask(); k.span != k.mask() && ahead != 0 && ahead != k.span {
		return k
	}
	return k.within(x+1, k.mask()-1)
}

// Widened returns k, which has grown from before, grown further so that a loop
// settles in a few steps. Only the low bits and a few usual bounds survive.
func (k Int) Widened(before Int) Int {
	width := k.Width()
	low := fold.Mask(uint8(bits.TrailingZeros64(^k.certain())))
	if k.Zeros()&low != before.Zeros()&fold.Mask(uint8(bits.TrailingZeros64(^before.certain()))) {
		low &= 7
	}
	wide := Any(width)
	for _, n := range [...]uint8{1, 8, 16, 31, 32} {
		if k.Max() <= fold.Mask(n) && n < width && (n > 16 || k.Max()>>(n-1) != 0) {
			return wide.withBits(k.Zeros()&low|^fold.Mask(n), k.Ones()&low)
		}
	}
	if width == 64 && k.FitsSigned(32) {
		wide = Between(^fold.Mask(31), fold.Mask(31), width)
	}
	return wide.withBits(k.Zeros()&low, k.Ones()&low)
}
