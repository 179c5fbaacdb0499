package term

import (
	"math/bits"

	"wopt/internal/analysis/fold"
)

// interval is a set of integers: those from low up to low plus extent, which may wrap,
// that have all the bits of ones and none outside maybe. It may hold more than it must, never less.
type interval struct {
	low, extent, ones, maybe uint64
	width                    Width
}

func anyOf(w Width) interval { return interval{extent: w.mask(), maybe: w.mask(), width: w} }

func exactly(w Width, c uint64) interval {
	c &= w.mask()
	return interval{c, 0, c, c, w}
}

// between returns the values from low up to high, which wrap.
func between(w Width, low, high uint64) interval {
	return interval{low & w.mask(), (high - low) & w.mask(), 0, w.mask(), w}.tightened()
}

func withBits(w Width, ones, maybe uint64) interval {
	ones, maybe = ones&w.mask(), maybe&w.mask()
	return interval{ones, maybe - ones, ones, maybe, w}
}

func (i interval) high() uint64 { return (i.low + i.extent) & i.width.mask() }
func (i interval) wraps() bool  { return i.high() < i.low }

func (i interval) spans(c uint64) bool { return (c-i.low)&i.width.mask() <= i.extent }

func (i interval) value() (uint64, bool) { return i.low, i.extent == 0 }

// unsigned returns the least and the greatest value.
func (i interval) unsigned() (least, most uint64) {
	if i.wraps() {
		return i.ones, i.maybe
	}
	return i.low, i.high()
}

// biased adds the sign bit, which turns the signed order into the unsigned one.
func (i interval) biased() interval {
	sign := i.width.sign()
	if i.low ^= sign; i.ones&sign == i.maybe&sign {
		i.ones, i.maybe = i.ones^sign, i.maybe^sign
	}
	return i
}

func (i interval) signed() (least, most int64) {
	low, high := i.biased().unsigned()
	return int64(low - i.width.sign()), int64(high - i.width.sign())
}

// tightened notes the leading bits that all values share.
func (i interval) tightened() interval {
	if !i.wraps() {
		varying := upTo(i.low ^ i.high())
		i.ones, i.maybe = i.ones|i.low&^varying, i.maybe&(i.low|varying)
	}
	return i
}

// within returns the values of i that are from low up to low plus extent. If those form two runs, it keeps the shorter cover.
func (i interval) within(low, extent uint64) (_ interval, ok bool) {
	mask := i.width.mask()
	switch ahead, behind := (low-i.low)&mask, (i.low-low)&mask; {
	case ahead <= i.extent && behind <= extent && ahead != 0:
		if extent < i.extent {
			i.low, i.extent = low, extent
		}
	case ahead <= i.extent:
		i.low, i.extent = low, min(extent, i.extent-ahead)
	case behind <= extent:
		i.extent = min(i.extent, extent-behind)
	default:
		return i, false
	}
	return i, true
}

// meet returns what is in both, or false if it finds that nothing is.
func (i interval) meet(j interval) (_ interval, ok bool) {
	if i, ok = i.within(j.low, j.extent); !ok {
		return i, false
	}
	if i.ones, i.maybe = i.ones|j.ones, i.maybe&j.maybe; i.ones&^i.maybe != 0 {
		return i, false
	}
	if i, ok = i.within(i.ones, i.maybe-i.ones); !ok {
		return i, false
	}
	// Both ends move in to values with the known low bits.
	known := fold.Mask(uint8(min(bits.TrailingZeros64(i.ones^i.maybe), int(i.width))))
	up, down := (i.ones-i.low)&known, (i.high()-i.ones)&known
	if up > i.extent {
		return i, false
	}
	i.low, i.extent = (i.low+up)&i.width.mask(), i.extent-up-down
	i = i.tightened()
	return i, i.ones&^i.maybe == 0
}

// and is meet for two sets that hold one same value.
func (i interval) and(j interval) interval {
	if both, ok := i.meet(j); ok {
		return both
	}
	return i
}

func (i interval) join(j interval) interval {
	all := withBits(i.width, i.ones&j.ones, i.maybe|j.maybe)
	for _, pair := range [...][2]interval{{i, j}, {j, i}} {
		first, second := pair[0], pair[1]
		if gap := (second.low - first.low) & i.width.mask(); second.extent <= i.width.mask()-gap {
			all = all.and(between(i.width, first.low, first.low+max(first.extent, gap+second.extent)))
		}
	}
	return all
}

func (i interval) plus(j interval) interval {
	least, most := i.ones+j.ones, i.maybe+j.maybe
	unknown := (i.ones ^ i.maybe) | (j.ones ^ j.maybe) | (least ^ most)
	sum := withBits(i.width, least&^unknown, least|unknown)
	if i.extent > i.width.mask()-j.extent {
		return sum
	}
	return between(i.width, i.low+j.low, i.high()+j.high()).and(sum)
}

func (i interval) times(j interval) interval {
	w := i.width
	product := withBits(w, 0, w.mask()<<(bits.TrailingZeros64(i.maybe)+bits.TrailingZeros64(j.maybe)))
	if c, fixed := j.value(); fixed {
		if bits.OnesCount64(c) == 1 {
			product = withBits(w, i.ones*c, i.maybe*c)
		}
		low, high, factor := i.low, i.high(), c
		if c&w.sign() != 0 {
			low, high, factor = high, low, -c&w.mask()
		}
		if over, extent := bits.Mul64(i.extent, factor); over == 0 && extent <= w.mask() {
			return between(w, low*c, high*c).and(product)
		}
	}
	iLeast, iMost := i.unsigned()
	jLeast, jMost := j.unsigned()
	if over, most := bits.Mul64(iMost, jMost); over == 0 && most <= w.mask() {
		return between(w, iLeast*jLeast, most).and(product)
	}
	return product
}

func (i interval) truncated(w Width) interval {
	low := withBits(w, i.ones, i.maybe)
	if i.extent > w.mask() {
		return low
	}
	return between(w, i.low, i.high()).and(low)
}

func (i interval) extended(o op, w Width) interval {
	if o == zext {
		least, most := i.unsigned()
		return between(w, least, most).and(withBits(w, i.ones, i.maybe))
	}
	least, most := i.signed()
	from := uint8(i.width)
	return between(w, uint64(least), uint64(most)).and(withBits(w, uint64(fold.Signed(i.ones, from)), uint64(fold.Signed(i.maybe, from))))
}

// shifted returns the results of a shift or a rotation by the count n, which is below the width.
func (i interval) shifted(o op, n uint64) interval {
	w := i.width
	switch o {
	case shl:
		return i.times(exactly(w, 1<<n))
	case shrU:
		least, most := i.unsigned()
		return between(w, least>>n, most>>n).and(withBits(w, i.ones>>n, i.maybe>>n))
	case shrS:
		least, most := i.signed()
		return between(w, uint64(least>>n), uint64(most>>n)).and(withBits(w, uint64(fold.Signed(i.ones, uint8(w))>>n), uint64(fold.Signed(i.maybe, uint8(w))>>n)))
	}
	return withBits(w, i.ones<<n|i.ones>>(uint64(w)-n), i.maybe<<n|i.maybe>>(uint64(w)-n))
}

func truth(can, must bool) interval {
	switch {
	case must:
		return exactly(1, 1)
	case can:
		return anyOf(1)
	}
	return exactly(1, 0)
}

// result returns what an op of width w can make of x and y. A division by zero, or one that overflows, gives zero.
func result(o op, w Width, x, y interval) interval {
	xLeast, xMost := x.unsigned()
	yLeast, yMost := y.unsigned()
	switch o {
	case add:
		return x.plus(y)
	case mul:
		return x.times(y)
	case and:
		if x.maybe&^y.ones == 0 {
			return x
		}
		return between(w, 0, min(xMost, yMost)).and(withBits(w, x.ones&y.ones, x.maybe&y.maybe))
	case or:
		return between(w, max(xLeast, yLeast), w.mask()).and(withBits(w, x.ones|y.ones, x.maybe|y.maybe))
	case xor:
		flipped := withBits(w, x.ones&^y.maybe|y.ones&^x.maybe, (x.maybe|y.maybe)&^(x.ones&y.ones))
		if y.ones == w.mask() {
			return between(w, ^x.high(), ^x.low).and(flipped)
		}
		return flipped
	case shl, shrU, shrS, rotl:
		if yMost >= uint64(w) {
			break
		}
		all := x.shifted(o, yLeast)
		for n := yLeast + 1; n <= yMost && all != anyOf(w); n++ {
			if n&^y.maybe == 0 && y.ones&^n == 0 {
				all = all.join(x.shifted(o, n))
			}
		}
		return all
	case clz:
		return between(w, uint64(int(w)-bits.Len64(xMost)), uint64(int(w)-bits.Len64(xLeast)))
	case ctz:
		most := min(bits.TrailingZeros64(x.ones), int(w))
		if xLeast > 0 {
			most = min(most, bits.Len64(xMost)-1)
		}
		return between(w, uint64(min(bits.TrailingZeros64(x.maybe), most)), uint64(most))
	case popcnt:
		return between(w, uint64(bits.OnesCount64(x.ones)), uint64(bits.OnesCount64(x.maybe)))
	case divU:
		if yLeast == 0 {
			return between(w, 0, xMost)
		}
		return between(w, xLeast/yMost, xMost/yLeast)
	case remU:
		return between(w, 0, min(xMost, max(yMost, 1)-1))
	case divS, remS:
		least, most := x.signed()
		switch divisor, largest := y.signed(); {
		case divisor < 0:
		case o == remS:
			return between(w, uint64(max(min(least, 0), min(1-largest, 0))), uint64(min(max(most, 0), max(largest-1, 0))))
		case divisor > 0:
			return between(w, uint64(min(least/divisor, least/largest)), uint64(max(most/divisor, most/largest)))
		}
	case zext, sext:
		return x.extended(o, w)
	case trunc:
		return x.truncated(w)
	case concat:
		return x.extended(zext, w).times(exactly(w, 1<<x.width)).plus(y.extended(zext, w))
	case eq:
		_, can := x.meet(y)
		return truth(can, can && x.extent|y.extent == 0)
	case ltU:
		return truth(xLeast < yMost, xMost < yLeast)
	case ltS:
		return result(ltU, w, x.biased(), y.biased())
	}
	return anyOf(w)
}

// standing returns the values that stand to one of y as the comparison o says, on its left if first is set. That comparison has the given outcome.
func standing(o op, first, holds bool, y interval) interval {
	w := y.width
	switch least, most := y.unsigned(); {
	case o == ltS:
		return standing(ltU, first, holds, y.biased()).biased()
	case o == eq && holds:
		return y
	case o == eq && y.extent == 0:
		return between(w, y.low+1, y.low-1)
	case o == eq:
		return anyOf(w)
	case first && holds:
		return between(w, 0, most-1)
	case first:
		return between(w, least, w.mask())
	case holds:
		return between(w, least+1, w.mask())
	default:
		return between(w, 0, most)
	}
}
