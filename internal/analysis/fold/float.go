package fold

import "math"

// Float returns the value of the float of the given width with these bits.
func Float(bits uint64, width uint8) float64 {
	if width == 32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// FloatBits rounds x to the given width. Every NaN becomes the canonical one.
func FloatBits(x float64, width uint8) uint64 {
	switch {
	case width == 32 && math.IsNaN(x):
		return 0x7fc00000
	case width == 32:
		return uint64(math.Float32bits(float32(x)))
	case math.IsNaN(x):
		return 0x7ff8 << 48
	}
	return math.Float64bits(x)
}

func (o Operation) onFloats(a, b uint64) (uint64, bool) {
	x, y, sign := Float(a, o.In), Float(b, o.In), uint64(1)<<(o.In-1)
	switch o.Kind {
	case floatEq:
		return truth(x == y), true
	case floatNe:
		return truth(x != y), true
	case floatLt:
		return truth(x < y), true
	case floatGt:
		return truth(x > y), true
	case floatLe:
		return truth(x <= y), true
	case floatGe:
		return truth(x >= y), true
	case floatAbs:
		return a &^ sign, true
	case floatNeg:
		return a ^ sign, true
	case floatCopysign:
		return a&^sign | b&sign, true
	case floatPmin, floatPmax:
		if o.Kind == floatPmin && y < x || o.Kind == floatPmax && x < y {
			return b, true
		}
		return a, true
	case reinterpret:
		return a, true
	case convertS, convertU:
		return o.convert(a), true
	case truncS, truncU, truncSatS, truncSatU:
		return o.truncate(x)
	}
	// A float64 has enough digits for a second rounding, to float32, to do no harm.
	return FloatBits(o.arithmetic(x, y), o.Out), true
}

func (o Operation) arithmetic(x, y float64) float64 {
	switch o.Kind {
	case floatAdd:
		return x + y
	case floatSub:
		return x - y
	case floatMul:
		return x * y
	case floatDiv:
		return x / y
	case floatMin:
		return min(x, y)
	case floatMax:
		return max(x, y)
	case floatSqrt:
		return math.Sqrt(x)
	case floatCeil:
		return math.Ceil(x)
	case floatFloor:
		return math.Floor(x)
	case floatTrunc:
		return math.Trunc(x)
	case floatNearest:
		return math.RoundToEven(x)
	}
	return x
}

// convert rounds once, straight to the result's width.
func (o Operation) convert(a uint64) uint64 {
	switch signed := Signed(a, o.In); {
	case o.Kind == convertS && o.Out == 32:
		return uint64(math.Float32bits(float32(signed)))
	case o.Kind == convertS:
		return math.Float64bits(float64(signed))
	case o.Out == 32:
		return uint64(math.Float32bits(float32(a)))
	}
	return math.Float64bits(float64(a))
}

func (o Operation) truncate(x float64) (uint64, bool) {
	saturates := o.Kind >= truncSatS
	least, most := uint64(0), Mask(o.Out)
	low, high := 0.0, math.Ldexp(1, int(o.Out))
	if o.Kind == truncS || o.Kind == truncSatS {
		least, most = most/2+1, most/2
		low, high = -high/2, high/2
	}
	switch x = math.Trunc(x); {
	case math.IsNaN(x):
		return 0, saturates
	case x < low:
		return least, saturates
	case x >= high:
		return most, saturates
	case x < 0:
		return uint64(int64(x)) & Mask(o.Out), true
	}
	return uint64(x), true
}
