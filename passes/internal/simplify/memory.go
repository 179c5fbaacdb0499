package simplify

import (
	"math"
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/internal/assume"
	"wopt/ir"
	"wopt/wasm"
)

// access simplifies a load or a store.
func (s *walker) access(v ir.Value) ir.Value {
	f := s.f
	op := f.Op(v)
	if op >= wasm.I32Store && op <= wasm.I64Store32 {
		s.simplifyStored(v)
	}
	limits := &f.Module().Memories[f.Instr(v).Memory()].Limits
	if limits.Is64 {
		return v
	}
	s.foldOffset(v)
	// An access that cannot trap proves nothing: it may have moved ahead of its guard.
	if f.Guarded(v) || s.lastMention(f.Arg(v, 0)) && s.known(f.Arg(v, 0)).Full() {
		return v
	}
	in, base := f.Instr(v), f.Arg(v, 0)
	end, note := in.Offset()+uint64(op.Info().Width), &s.notes[base]
	reach := s.known(base).Max() + end
	if in.Memory() == 0 && end <= uint64(note.inBounds) || reach <= limits.Min*wasm.PageSize {
		if op.Info().Effects&wasm.WritesMemory == 0 && !f.IsConst(base) {
			s.w.Count("simplify/safe-load")
			f.Guard(v)
		}
		return v
	}
	if most := known.MostPages(*limits) * wasm.PageSize; end <= most && reach > most {
		s.learn(base, s.known(base).AtMost(most-end), learnDepth-1)
	}
	if in.Memory() == 0 && end <= math.MaxUint32 {
		s.save(base)
		note.inBounds = uint32(end)
	}
	return v
}

// foldOffset moves a constant from the address to the offset, if adding it cannot wrap.
func (s *walker) foldOffset(v ir.Value) {
	f := s.f
	in, address := f.Instr(v), f.Arg(v, 0)
	if f.Op(address) == wasm.I32Const {
		if whole := f.Instr(address).Bits + in.Offset(); in.Offset() != 0 && whole <= math.MaxUint32 {
			s.setAddress(v, s.integer(wasm.I32, whole), 0)
		}
		return
	}
	if op := f.Op(address); op != wasm.I32Add && op != wasm.I32Or {
		return
	}
	base := f.Arg(address, 0)
	c, ok := f.IntValue(f.Arg(address, 1))
	if !ok || s.uses[address] > 1 && (s.uses[base] == 1 || f.Local(address) != ir.NoLocal) {
		return
	}
	k, offset := s.known(base), in.Offset()+c
	switch {
	case f.Op(address) == wasm.I32Or && k.Maybe()&c != 0:
		return
	case k.Min()+c > math.MaxUint32:
		offset -= 1 << 32 // it always wraps, so it subtracts
	case offset <= assume.LowMemory && s.w.Assume.Has(assume.LowMemoryUnused) && !f.Guarded(v):
		// Had the sum wrapped, the access would be below that offset.
	case k.Max()+c > math.MaxUint32 && f.Op(address) == wasm.I32Add:
		return
	}
	if offset <= math.MaxUint32 {
		s.w.Count("simplify/offset")
		s.setAddress(v, base, offset)
	}
}

func (s *walker) setAddress(v, base ir.Value, offset uint64) {
	in := s.f.Instr(v)
	in.Bits = offset
	s.setArg(v, 0, base)
	s.f.Rewrite(v, in, s.f.Args(v)...)
}

// storeOp returns the op that stores the low bytes of a value of type t, or zero.
func storeOp(t wasm.ValType, width uint8) wasm.Op {
	size := bits.TrailingZeros8(width)
	switch t {
	case wasm.I32:
		return [5]wasm.Op{wasm.I32Store8, wasm.I32Store16, wasm.I32Store}[size]
	case wasm.I64:
		return [5]wasm.Op{wasm.I64Store8, wasm.I64Store16, wasm.I64Store32, wasm.I64Store}[size]
	case wasm.F32:
		return [5]wasm.Op{2: wasm.F32Store}[size]
	case wasm.F64:
		return [5]wasm.Op{3: wasm.F64Store}[size]
	}
	return [5]wasm.Op{4: wasm.V128Store}[size]
}

// simplifyStored stores a simpler value that has the same low bytes.
func (s *walker) simplifyStored(v ir.Value) {
	f := s.f
	in := f.Instr(v)
	width := in.Op.Info().Width
	for range maxDepth {
		with := s.sameBytes(f.Arg(v, 1), width)
		if with == f.Arg(v, 1) {
			return
		}
		if in.Op = storeOp(f.Type(with), width); in.Op == 0 {
			return
		}
		s.w.Count("simplify/stored-value")
		s.setArg(v, 1, with)
		f.Rewrite(v, in, f.Args(v)...)
	}
}

func (s *walker) sameBytes(x ir.Value, width uint8) ir.Value {
	f := s.f
	switch op := f.Op(x); op {
	case wasm.I32Const, wasm.I64Const, wasm.F32Const, wasm.F64Const:
		t, low := wasm.I32, uint64(fold.Signed(f.Instr(x).Bits, 8*width))
		if width == 8 {
			t = wasm.I64
		}
		if constantSize(t, low) < constantSize(f.Type(x), f.Instr(x).Bits) || op == wasm.I64Const && t == wasm.I32 {
			return s.integer(t, low)
		}
	case wasm.I32WrapI64, wasm.I64ExtendI32S, wasm.I64ExtendI32U,
		wasm.I32ReinterpretF32, wasm.I64ReinterpretF64, wasm.F32ReinterpretI32, wasm.F64ReinterpretI64:
		if s.uses[x] == 1 || s.uses[f.Arg(x, 0)] > 1 {
			return f.Arg(x, 0)
		}
	}
	return x
}
