package harness

import (
	"math"

	"wopt/wasm"
)

// moved returns an access with its offset moved past the private area. An
// offset too large for that stays out of bounds, and keeps its alignment.
func (b *builder) moved(in wasm.Instr) wasm.Instr {
	const beyond = math.MaxUint32 &^ (wasm.PageSize - 1)
	if in.Offset() >= beyond-b.Layout.Size {
		in.Bits = beyond | in.Offset()%wasm.PageSize
	} else {
		in.Bits += b.Layout.Size
	}
	return in
}

// access copies a load, a store or an atomic op. Next holds the code after it.
func (r *rewriter) access(in wasm.Instr, next []wasm.Instr) {
	info := in.Op.Info()
	r.watchLowMemory(in)
	switch {
	case (in.Op == wasm.MemoryAtomicWait32 || in.Op == wasm.MemoryAtomicWait64) && r.source.Memories[in.Memory()].Limits.Shared:
		r.viaHelper(in, (*body).wait)
	case info.Effects&wasm.WritesMemory == 0:
		if r.mayRecord() && len(info.Params) == 1 && len(r.Side.Memories) > 0 && r.Side.Memories[0].Index == in.A {
			r.recordLoad(in, next)
		}
		r.emit(r.moved(in))
	case r.Compact:
		r.WritesMemory = true
		r.viaHelper(in, func(w *body, in wasm.Instr) {
			for i := range info.Params {
				w.emit(get(uint32(i)))
			}
			w.storeAndMark(in, 0)
		})
	default:
		r.WritesMemory = true
		r.inlineStore(in)
	}
}

// viaHelper replaces in with a call to a function of the same signature.
func (w *body) viaHelper(in wasm.Instr, write func(*body, wasm.Instr)) {
	key := helperKey{"instruction", in}
	f, ok := w.helpers[key]
	if !ok {
		params, results, _ := w.m.Signature(in, nil, nil)
		f = w.helper(key, params, results, func(w *body) { write(w, in) })
	}
	w.emit(call(f))
}

func (w *body) inlineStore(in wasm.Instr) {
	values := in.Op.Info().Params[1:]
	address := w.temp(w.addressing(in.A).typ(), roleAddress)
	for i := len(values) - 1; i >= 0; i-- {
		w.emit(set(w.temp(values[i], roleValue+i)))
	}
	w.emit(tee(address))
	for i, t := range values {
		w.emit(get(w.temp(t, roleValue+i)))
	}
	w.storeAndMark(in, address)
}

// storeAndMark marks the chunk once the store has shown that it is in bounds.
// A mark covers two chunks, so the offset matters only in whole chunks, unless
// the store could reach a third.
func (w *body) storeAndMark(in wasm.Instr, address uint32) {
	wide, chunks := w.addressing(in.A), min(in.Offset(), math.MaxUint32)>>ChunkShift
	w.emit(w.moved(in), get(address))
	if rest := in.Offset() % ChunkSize; rest+uint64(in.Op.Info().Width) > ChunkSize {
		w.emit(wide.constant(rest), wide.add())
	}
	w.emit(wide.constant(ChunkShift), wide.shift(), i32(1), wasm.Instr{Op: wasm.I32Store8, A: in.A, Bits: chunks})
}

// wait does what a lone thread sees: another value, a time-out, or no end.
func (w *body) wait(in wasm.Instr) {
	const address, expected, timeout = 0, 1, 2
	load, differs := in, wasm.I32Ne
	if load.Op = wasm.I32AtomicLoad; in.Op == wasm.MemoryAtomicWait64 {
		load.Op, differs = wasm.I64AtomicLoad, wasm.I64Ne
	}
	w.emit(get(address), w.moved(load), get(expected), op(differs), op(wasm.If), i32(1), op(wasm.Return), op(wasm.End))
	w.emit(op(wasm.Loop), get(timeout), wasm.ConstI64(0), op(wasm.I64LtS), op(wasm.If))
	w.emit(i32(1<<20), call(w.charger()), br(1), op(wasm.End), op(wasm.End), i32(2))
}

// wholeMemory copies memory.size, memory.grow and the bulk ops.
func (w *body) wholeMemory(in wasm.Instr) {
	switch wide := w.addressing(in.A); in.Op {
	case wasm.MemorySize:
		w.emit(in, wide.constant(w.Layout.Size/wasm.PageSize), wide.op(wasm.I32Sub, wasm.I64Sub))
	case wasm.MemoryGrow:
		w.viaHelper(in, (*body).grow)
	default:
		w.WritesMemory, w.usesData = true, w.usesData || in.Op == wasm.MemoryInit
		w.viaHelper(in, (*body).bulk)
	}
}

func (w *body) grow(in wasm.Instr) {
	wide := w.addressing(in.A)
	old, failed := w.temp(wide.typ(), roleValue), wide.constant(math.MaxUint64)
	w.emit(get(0), wide.constant(w.limits[in.A]), wide.op(wasm.I32GtU, wasm.I64GtU), op(wasm.If), failed, op(wasm.Return), op(wasm.End))
	w.emit(get(0), wide.toI32(), i32(pageCost), op(wasm.I32Mul), call(w.charger()))
	w.emit(get(0), in, tee(old), failed, wide.op(wasm.I32Eq, wasm.I64Eq), op(wasm.If), failed, op(wasm.Return), op(wasm.End))
	w.emit(get(old), wide.constant(w.Layout.Size/wasm.PageSize), wide.op(wasm.I32Sub, wasm.I64Sub))
}

func (w *body) bulk(in wasm.Instr) {
	const destination, source, length = 0, 1, 2
	params, _, _ := w.m.Signature(in, nil, nil)
	w.watchLowRange(params, destination, length)
	w.movedAddress(in.A, destination)
	if in.Op == wasm.MemoryCopy {
		w.watchLowRange(params, source, length)
		w.movedAddress(in.B, source)
	} else {
		w.emit(get(source))
	}
	w.emit(get(length), in)

	wide, count := w.addressing(in.A), w.temp(wasm.I32, roleValue)
	w.emit(get(length), addressing(params[length] == wasm.I64).toI32(), set(count))
	w.emit(get(destination), wide.constant(ChunkShift), wide.shift(), i32(1))
	w.emit(get(count), i32(ChunkShift), op(wasm.I32ShrU), i32(1), op(wasm.I32Add), wide.ofI32(), with(wasm.MemoryFill, in.A))
	w.emit(get(count), i32(bytesPerUnit), op(wasm.I32ShrU), call(w.charger()))
}

// movedAddress pushes a local's address moved past the private area, or one
// that is out of bounds where that would wrap.
func (w *body) movedAddress(memory, local uint32) {
	wide := w.addressing(memory)
	beyond := wide.constant(w.limits[memory]*wasm.PageSize + 1)
	w.emit(get(local), beyond, get(local), beyond, wide.op(wasm.I32LtU, wasm.I64LtU), op(wasm.Select))
	w.emit(wide.constant(w.Layout.Size), wide.add())
}
