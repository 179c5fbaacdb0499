// Package seeded makes the check's pseudo-random numbers and edge values. They
// are the same on every machine, since a stored scenario depends on them.
package seeded

import (
	"hash/fnv"
	"math"

	"wopt/wasm"
)

// Rand is a SplitMix64 generator. Its value is its seed.
type Rand uint64

// Mix folds value into hash.
func Mix(hash, value uint64) uint64 {
	x := (hash<<23 | hash>>41) ^ value + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Hash returns a stable hash of name.
func Hash(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return h.Sum64()
}

// Uint64 returns the next number.
func (r *Rand) Uint64() uint64 {
	*r += 0x9e3779b97f4a7c15
	return Mix(0, uint64(*r))
}

// Below returns a number from 0 to n-1.
func (r *Rand) Below(n int) int { return int(r.Uint64() % uint64(n)) }

// OneIn returns true once in n times.
func (r *Rand) OneIn(n int) bool { return r.Below(n) == 0 }

// Pick returns one of items, which must not be empty.
func Pick[T any](r *Rand, items []T) T { return items[r.Below(len(items))] }

// Value holds the bits of a value of any type, zero-extended. For a reference
// it is zero for null, and otherwise a number that names one.
type Value struct{ Low, High uint64 }

// Fit cuts v to the width of t.
func (v Value) Fit(t wasm.ValType) Value {
	switch t {
	case wasm.I32, wasm.F32:
		return Value{Low: uint64(uint32(v.Low))}
	case wasm.V128:
		return v
	}
	return Value{Low: v.Low}
}

// Value returns a value of type t that is likely to be an edge case.
func (r *Rand) Value(t wasm.ValType) Value {
	switch t {
	case wasm.I32:
		return Value{Low: r.Int(32)}
	case wasm.I64:
		return Value{Low: r.Int(64)}
	case wasm.F32:
		return Value{Low: r.float32()}
	case wasm.F64:
		return Value{Low: r.float64()}
	case wasm.V128:
		shape := r.Below(6)
		return Value{r.lanes(shape), r.lanes(shape)}
	}
	if t.Nullable() && r.OneIn(4) {
		return Value{}
	}
	number := uint64(r.Below(2 * MostHeld))
	if number >= MostHeld {
		return Value{Low: Held + number - MostHeld}
	}
	return Value{Low: 1 + number}
}

// Held and the next few numbers stand, as references, for the objects that the host was last shown, latest first.
const (
	Held     = 1_000_001
	MostHeld = 4
)

// Int returns an integer of the given width in bits.
func (r *Rand) Int(width int) uint64 {
	sign := uint64(1) << (width - 1)
	var v uint64
	switch r.Below(10) {
	case 0:
		v = uint64(r.Below(2))
	case 1, 2:
		v = uint64(r.Below(10))
	case 3:
		v = uint64(r.Below(260))
	case 4, 5:
		v = Pick(r, []uint64{0, ^uint64(0), ^uint64(0), sign, sign, sign - 1, sign + 1, ^uint64(1)})
	case 6:
		v = 1<<r.Below(width) + uint64(r.Below(3)) - 1
	case 7:
		v = -(r.Uint64() >> (63 - r.Below(width)))
	case 8:
		v = r.Uint64() >> (63 - r.Below(width))
	default:
		v = r.Uint64()
	}
	return v & (sign<<1 - 1)
}

var edgeFloats = []float64{
	0, 0, 0, 1, 1, 0.5, 1.5, 2, 2.5, 0.1, 3, 10, math.Inf(1), math.Inf(1), 1 << 24, 1<<31 - 1, 1 << 31, 1 << 32, 1 << 53, 1 << 63, 1 << 64,
	math.MaxFloat32, math.SmallestNonzeroFloat32, math.MaxFloat64, math.SmallestNonzeroFloat64,
}

// finite returns a float that is not a NaN.
func (r *Rand) finite() float64 {
	f := Pick(r, edgeFloats)
	if r.OneIn(3) {
		f = float64(r.Below(1<<20)) / 1000
	}
	if r.OneIn(2) {
		return -f
	}
	return f
}

// float32 picks no quiet NaN but the canonical one, since arithmetic may keep or drop the bits of the others.
func (r *Rand) float32() uint64 {
	switch r.Below(8) {
	case 0:
		return Pick(r, []uint64{0x7fc00000, 0x7fc00000, 0x7fa00001, 0xff812345})
	case 1:
		return r.Uint64() >> 32
	}
	return uint64(math.Float32bits(float32(r.finite())))
}

func (r *Rand) float64() uint64 {
	switch r.Below(8) {
	case 0:
		return Pick(r, []uint64{0x7ff8 << 48, 0x7ff8 << 48, 0x7ff4<<48 | 1, 0xfff0<<48 | 0x12345})
	case 1:
		return r.Uint64()
	}
	return math.Float64bits(r.finite())
}

// lanes returns half a vector, in one of the six shapes.
func (r *Rand) lanes(shape int) (half uint64) {
	switch shape {
	case 4:
		return r.float32() | r.float32()<<32
	case 5:
		return r.float64()
	}
	width := 8 << shape
	for at := 0; at < 64; at += width {
		half |= r.Int(width) << at
	}
	return half
}
