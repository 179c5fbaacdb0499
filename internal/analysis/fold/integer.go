package fold

import "math/bits"

// Scalar returns the bits of op's result for the operands a and b, each
// zero-extended. A unary op ignores b. It reports false if the op traps.
func (o Operation) Scalar(a, b uint64) (uint64, bool) {
	if o.Kind >= floatEq {
		return o.onFloats(a, b)
	}
	if o.Kind >= DivS && o.Kind <= RemU && (b == 0 || o.Kind == DivS && a == 1<<(o.In-1) && b == Mask(o.In)) {
		return 0, false
	}
	if o.Kind <= Eqz {
		return truth(o.compare(a, b)), o.Kind != None
	}
	return o.onIntegers(a, b) & Mask(o.Out), true
}

// Mask returns a number with the low n bits set.
func Mask(n uint8) uint64 { return 1<<n - 1 }

// Signed reads the low n bits of x as a signed number.
func Signed(x uint64, n uint8) int64 { return int64(x<<(64-n)) >> (64 - n) }

func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

func (o Operation) compare(a, b uint64) bool {
	if o.Kind >= LtS && o.Kind <= LeS {
		a, b = a^1<<(o.In-1), b^1<<(o.In-1)
	}
	switch o.Kind {
	case Eq:
		return a == b
	case Ne:
		return a != b
	case LtS, LtU:
		return a < b
	case GeS, GeU:
		return a >= b
	case GtS, GtU:
		return a > b
	case LeS, LeU:
		return a <= b
	}
	return a == 0
}

func (o Operation) onIntegers(a, b uint64) uint64 {
	width := uint64(o.In)
	sa, sb, count := Signed(a, o.In), Signed(b, o.In), b&(width-1)
	switch o.Kind {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case DivS:
		return uint64(sa / sb)
	case DivU:
		return a / b
	case RemS:
		return uint64(sa % sb)
	case RemU:
		return a % b
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shl:
		return a << count
	case ShrS:
		return uint64(sa >> count)
	case ShrU:
		return a >> count
	case Rotl:
		return a<<count | a>>(width-count)
	case Rotr:
		return a>>count | a<<(width-count)
	case Clz:
		return width - uint64(bits.Len64(a))
	case Ctz:
		return min(width, uint64(bits.TrailingZeros64(a)))
	case Popcnt:
		return uint64(bits.OnesCount64(a))
	case Extend8S:
		return uint64(int8(a))
	case Extend16S:
		return uint64(int16(a))
	case Extend32S, ExtendS:
		return uint64(int32(a))
	case Wrap, ExtendU:
		return a
	}
	return o.onLane(a, b, sa, sb)
}

func (o Operation) onLane(a, b uint64, sa, sb int64) uint64 {
	largest := int64(Mask(o.In - 1))
	switch o.Kind {
	case MinS:
		return uint64(min(sa, sb))
	case MinU:
		return min(a, b)
	case MaxS:
		return uint64(max(sa, sb))
	case MaxU:
		return max(a, b)
	case abs:
		return uint64(max(sa, -sa))
	case neg:
		return -a
	case not:
		return ^a
	case andNot:
		return a &^ b
	case addSatS:
		return uint64(min(max(sa+sb, ^largest), largest))
	case addSatU:
		return min(a+b, Mask(o.In))
	case subSatS:
		return uint64(min(max(sa-sb, ^largest), largest))
	case subSatU:
		return a - min(a, b)
	}
	return (a + b + 1) / 2
}
