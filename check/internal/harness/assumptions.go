package harness

import (
	"slices"

	"wopt/internal/assume"
	"wopt/wasm"
)

// Watchable lists the assumptions that a copy can watch. Each has the byte at its place after the flag Breaks.
var Watchable = [...]assume.Set{assume.LowMemoryUnused, assume.ImmutableTables, assume.FastMath}

// breakIf notes that the run breaks an assumption, if the i32 on the stack is not zero.
func (w *body) breakIf(a assume.Set) {
	w.op(wasm.If)
	w.setByte(w.Layout.Flags+Breaks+uint64(slices.Index(Watchable[:], a)), 1)
	w.op(wasm.End)
}

// watchLowMemory comes before an access, whose operands are on the stack.
func (w *body) watchLowMemory(in wasm.Instr) {
	if !w.Watch.Has(assume.LowMemoryUnused) || in.Offset() >= assume.LowMemory {
		return
	}
	wide, values := w.addressing(in.A), in.Op.Info().Params[1:]
	for i, t := range slices.Backward(values) {
		w.emit(set(w.temp(t, roleValue+i)))
	}
	address := w.temp(wide.typ(), roleAddress)
	w.emit(tee(address), get(address), wide.constant(assume.LowMemory-in.Offset()), wide.op(wasm.I32LtU, wasm.I64LtU))
	w.breakIf(assume.LowMemoryUnused)
	for i, t := range values {
		w.emit(get(w.temp(t, roleValue+i)))
	}
}

// watchLowRange is watchLowMemory for a bulk op, given which of its parameters hold a start and the length.
func (w *body) watchLowRange(params []wasm.ValType, start, length uint32) {
	if w.Watch.Has(assume.LowMemoryUnused) {
		wide, count := addressing(params[start] == wasm.I64), addressing(params[length] == wasm.I64)
		w.emit(get(start), wide.constant(assume.LowMemory), wide.op(wasm.I32LtU, wasm.I64LtU))
		w.emit(get(length), count.constant(0), count.op(wasm.I32Ne, wasm.I64Ne), op(wasm.I32And))
		w.breakIf(assume.LowMemoryUnused)
	}
}

// watchSlots follows a write of count slots from first, both of which push an i32.
func (w *body) watchSlots(table wasm.TableIdx, first, count []wasm.Instr) {
	if !w.Watch.Has(assume.ImmutableTables) {
		return
	}
	from, to := w.Side.Filled(table)
	w.emit(slices.Concat(first, []wasm.Instr{i32(int32(to)), op(wasm.I32LtU)}, first, count)...)
	w.emit(op(wasm.I32Add), i32(int32(from)), op(wasm.I32GtU), op(wasm.I32And))
	w.emit(count...)
	w.emit(i32(0), op(wasm.I32Ne), op(wasm.I32And))
	w.breakIf(assume.ImmutableTables)
}

// watchNaN notes a NaN in the local x.
func (w *body) watchNaN(shape floatShape, x uint32) {
	if !w.Watch.Has(assume.FastMath) {
		return
	}
	if w.emit(get(x), get(x), op(shapes[shape].eq)); shapes[shape].typ == wasm.V128 {
		w.op(wasm.I8x16AllTrue)
	}
	w.op(wasm.I32Eqz)
	w.breakIf(assume.FastMath)
}
