package simplify

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

var pieces = [...]struct {
	load wasm.Op
	typ  wasm.ValType
}{{wasm.I32Load8U, wasm.I32}, {wasm.I32Load16U, wasm.I32}, {wasm.I32Load, wasm.I32}, {wasm.I64Load, wasm.I64}, {wasm.V128Load, wasm.V128}}

// bulk turns a short memory.copy or memory.fill into loads and stores of one
// width, of which the last two may overlap. All loads come first, and then the
// highest store, so ranges may overlap and a trap comes before any write.
func (s *walker) bulk(v ir.Value) ir.Value {
	f := s.f
	in, to, from := f.Instr(v), f.Arg(v, 0), f.Arg(v, 1)
	length, ok := f.IntValue(f.Arg(v, 2))
	if !ok || length == 0 {
		return v
	}
	size := min(bits.Len64(length)-1, 3)
	if length >= 16 && in.Op == wasm.MemoryCopy && s.policy.Speed && s.w.Features.Has(wasm.FeatureSIMD) {
		size = 4
	}
	width, piece := uint64(1)<<size, pieces[size]
	count := (length-1)/width + 1
	if count > s.policy.BulkStores || count > 1 && !s.mayGrow() {
		return v
	}
	offset := func(i uint64) uint64 { return min((count-1-i)*width, length-width) }
	values := make([]ir.Value, count)
	if in.Op == wasm.MemoryFill {
		if values[0] = s.pattern(from, piece.typ, width); values[0] == ir.NoValue {
			return v
		}
	}
	for i := range count {
		if values[i] = values[0]; in.Op == wasm.MemoryCopy {
			values[i] = s.emit(wasm.Instr{Op: piece.load, A: in.B, Bits: offset(i)}, piece.typ, from)
		}
	}
	for i := range count {
		s.emit(wasm.Instr{Op: storeOp(piece.typ, uint8(width)), A: in.A, Bits: offset(i)}, 0, to, values[i])
	}
	s.w.Count("simplify/short-bulk")
	return ir.NoValue
}

// pattern returns the low byte of x in each of width bytes, or NoValue if that costs too much.
func (s *walker) pattern(x ir.Value, t wasm.ValType, width uint64) ir.Value {
	const everyByte, fillSize, storeSize = 0x0101010101010101, 5, 3
	switch c, ok := s.f.IntValue(x); {
	case width == 1:
		return x
	case ok:
		repeated := uint64(fold.Signed(c&0xff*everyByte, uint8(8*width)))
		if s.policy.Speed || constantSize(t, repeated)+storeSize <= constantSize(wasm.I32, c)+fillSize {
			return s.integer(t, repeated)
		}
	case s.policy.Speed:
		if x = s.compose(wasm.I32And, x, s.integer(wasm.I32, 0xff)); t == wasm.I64 {
			x = s.compose(wasm.I64ExtendI32U, x)
		}
		return s.compose(fold.IntOp(fold.Mul, t), x, s.integer(t, everyByte))
	}
	return ir.NoValue
}

// mayGrow reports whether the function is still far from the limit on a body's size.
func (s *walker) mayGrow() bool {
	const bytesPerValue = 8 // more than a load or a store takes with its operands
	return s.f.NumValues() < s.w.Limits.Max(pass.BodySize)/bytesPerValue
}
