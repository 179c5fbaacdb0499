package loadelim

import (
	"math"

	"wopt/internal/cost"
	"wopt/ir"
	"wopt/wasm"
)

// shape describes a plain load or store.
type shape struct {
	loads, stores bool
	signed        bool
	whole         wasm.Op // of a store that writes all of its operand: the load that reads it back
}

var shapes = func() (table [ir.OpPad + 1]shape) {
	for _, op := range []wasm.Op{wasm.I32Load8U, wasm.I32Load16U, wasm.I64Load8U, wasm.I64Load16U, wasm.I64Load32U} {
		table[op].loads = true
	}
	for _, op := range []wasm.Op{wasm.I32Load8S, wasm.I32Load16S, wasm.I64Load8S, wasm.I64Load16S, wasm.I64Load32S} {
		table[op] = shape{loads: true, signed: true}
	}
	for _, op := range []wasm.Op{wasm.I32Store8, wasm.I32Store16, wasm.I64Store8, wasm.I64Store16, wasm.I64Store32} {
		table[op].stores = true
	}
	for store, load := range map[wasm.Op]wasm.Op{
		wasm.I32Store: wasm.I32Load, wasm.I64Store: wasm.I64Load, wasm.F32Store: wasm.F32Load, wasm.F64Store: wasm.F64Load, wasm.V128Store: wasm.V128Load,
	} {
		table[store], table[load] = shape{stores: true, whole: load}, shape{loads: true}
	}
	return table
}()

// access returns the bytes that the load or store v touches, and a lower bound
// on their address. It returns false for memories that are shared or 64-bit.
func access(f *ir.Func, v ir.Value) (fact, bool) {
	in := f.Instr(v)
	if limits := f.Module().Memories[in.Memory()].Limits; limits.Shared || limits.Is64 {
		return fact{}, false
	}
	x := fact{offset: uint32(in.Offset())}
	x.place = place{base: f.Arg(v, 0), at: x.offset, width: in.Op.Info().Width, index: in.Memory()}
	if address, ok := f.IntValue(x.base); ok {
		x.base, x.at = ir.NoValue, x.at+uint32(address)
		x.offset = x.at
		return x, address+in.Offset() <= math.MaxUint32
	}
	if f.Op(x.base) == wasm.I32Add {
		if n, ok := f.IntValue(f.Arg(x.base, 1)); ok {
			x.base, x.at = f.Arg(x.base, 0), x.at+uint32(n)
		}
	}
	return x, true
}

// covers reports whether the access v to the bytes x cannot trap, given that
// known has been touched, and returns how far into known they begin. An add wraps
// and an offset does not, so the same bytes can be out of reach by a larger offset.
func covers(f *ir.Func, known, x *fact, v ir.Value) (uint32, bool) {
	shift, inside := x.within(known.place)
	return shift, inside && (uint64(x.offset) <= uint64(known.offset)+uint64(shift) || f.Guarded(v))
}

// reinterpretations maps a load to the op that yields its type from the other type of its width.
var reinterpretations = map[wasm.Op][2]wasm.Op{
	wasm.I32Load: {wasm.F32Load, wasm.I32ReinterpretF32}, wasm.F32Load: {wasm.I32Load, wasm.F32ReinterpretI32},
	wasm.I64Load: {wasm.F64Load, wasm.I64ReinterpretF64}, wasm.F64Load: {wasm.I64Load, wasm.F64ReinterpretI64},
}

// convert returns what the load v yields from bytes that begin shift bytes into known's value, or NoValue if that is no gain.
func (w *forwarder) convert(v ir.Value, known *fact, shift uint32) ir.Value {
	f, op, want := w.f, w.f.Op(v), w.f.Type(v)
	w.pos = f.Instr(v).Pos
	if known.load == op {
		return w.resolve(known, want)
	}
	value, bits := known.value, 8*uint64(op.Info().Width)
	if value == ir.NoValue {
		return ir.NoValue
	}
	if pair := reinterpretations[op]; known.load != 0 && pair[0] == known.load {
		return w.emit(pair[1], want, value)
	}
	have := f.Type(value)
	if !isInt(want) || !isInt(have) {
		return ir.NoValue
	}
	if n, ok := f.IntValue(value); ok {
		n = n >> (8 * shift) << (64 - bits)
		if shapes[op].signed {
			return f.Int(want, uint64(int64(n)>>(64-bits)))
		}
		return f.Int(want, n>>(64-bits))
	}
	switch {
	case shift != 0:
	case op == wasm.I32Load:
		return w.resize(value, want)
	case op == wasm.I64Load32U:
		return w.emit(wasm.I64ExtendI32U, want, w.resize(value, wasm.I32))
	case op == wasm.I64Load32S:
		return w.emit(wasm.I64ExtendI32S, want, w.resize(value, wasm.I32))
	case op == wasm.I64Load:
		return value
	case !shapes[op].signed && !cost.For(w.worker.Settings).Size:
		return w.resize(w.emit(wasm.I32And, wasm.I32, w.resize(value, wasm.I32), f.Int(wasm.I32, 1<<bits-1)), want)
	}
	return ir.NoValue
}

func isInt(t wasm.ValType) bool { return t == wasm.I32 || t == wasm.I64 }

func (w *forwarder) resize(v ir.Value, t wasm.ValType) ir.Value {
	switch w.f.Type(v) {
	case t:
		return v
	case wasm.I64:
		return w.emit(wasm.I32WrapI64, t, v)
	}
	return w.emit(wasm.I64ExtendI32U, t, v)
}

func (w *forwarder) emit(op wasm.Op, t wasm.ValType, args ...ir.Value) ir.Value {
	v := w.f.Make(wasm.Instr{Op: op, Pos: w.pos}, t, args...)
	w.insts = append(w.insts, v)
	return v
}
