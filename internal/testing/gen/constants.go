package gen

import (
	"math"

	"wopt/wasm"
)

func intConst(t wasm.ValType, n int64) wasm.Instr {
	if t == wasm.I32 {
		return wasm.ConstI32(int32(n))
	}
	return wasm.ConstI64(n)
}

func floatConst(t wasm.ValType, x float64) wasm.Instr {
	if t == wasm.F32 {
		return wasm.Instr{Op: wasm.F32Const, Bits: uint64(math.Float32bits(float32(x)))}
	}
	return wasm.Instr{Op: wasm.F64Const, Bits: math.Float64bits(x)}
}

// splat returns the vector with lane in each lane of the given width.
func splat(lane uint64, bits int) wasm.Instr {
	lane &= math.MaxUint64 >> (64 - bits)
	for ; bits < 64; bits *= 2 {
		lane |= lane << bits
	}
	return wasm.ConstV128(lane, lane)
}

// literal returns a constant of a defaultable type.
func (g *generator) literal(t wasm.ValType) wasm.Instr {
	return vary(g, 30, func() wasm.Instr {
		switch {
		case isInt(t):
			return intConst(t, g.someInt(bitsOf(t)))
		case isFloat(t):
			return g.someFloat(t)
		case t == wasm.V128:
			return g.someVector()
		}
		return wasm.Zero(t)
	})
}

// someInt often repeats a number, or comes within one of it.
func (g *generator) someInt(bits int) int64 {
	if g.chance(25) {
		return pick(g.dice, g.numbers[:]...) + pick[int64](g.dice, 0, 0, 0, 1, -1)
	}
	return g.freshInt(bits)
}

func (g *generator) freshInt(bits int) int64 {
	switch g.IntN(12) {
	case 0, 1, 2:
		return pick[int64](g.dice, 0, 0, 1, 1, -1, 2)
	case 3, 4, 5:
		return int64(g.between(-4, 12))
	case 6:
		return 1 << g.IntN(bits)
	case 7:
		return 1<<g.IntN(bits) - 1
	case 8:
		return -1 << g.IntN(bits)
	case 9:
		edge := int64(1) << pick(g.dice, 5, 6, 7, 8, 15, 16, 31, 32, bits-1, bits-1)
		return pick(g.dice, edge, edge-1, edge-1, edge+1, -edge)
	case 10:
		return int64(g.IntN(1000))
	}
	return int64(g.Uint64()) >> g.IntN(64)
}

var edgeFloats = []float64{
	0, 0, math.Copysign(0, -1), 1, 1, -1, 2, 0.5, -0.5, 1.5, 2.5, 3, 4, 0.1, 1e10, math.Inf(1), math.Inf(-1),
	1 << 24, 1 << 31, 1<<31 - 1, -1 << 31, -1<<31 - 1, 1 << 32, 1 << 53, 1 << 63, -1 << 63, 1 << 64,
	math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64, 0x1p127, 0x1p1023,
}

func (g *generator) someFloat(t wasm.ValType) wasm.Instr {
	if !g.chance(10) {
		return floatConst(t, pick(g.dice, edgeFloats...))
	}
	// A NaN: quiet or signalling, of either sign.
	in := floatConst(t, math.Inf(pick(g.dice, 1, -1)))
	quiet := in.Bits & -in.Bits >> 1
	in.Bits |= pick(g.dice, quiet, quiet|5, 1)
	return in
}

func (g *generator) someVector() wasm.Instr {
	switch bits := 8 << g.IntN(4); g.IntN(4) {
	case 0:
		return wasm.ConstV128(g.Uint64(), g.Uint64())
	case 1:
		t := pick(g.dice, wasm.F32, wasm.F64)
		return splat(g.someFloat(t).Bits, bitsOf(t))
	default:
		return splat(uint64(g.someInt(bits)), bits)
	}
}
