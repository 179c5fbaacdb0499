package harness

import (
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/wasm"
)

func (b *builder) isShared(table wasm.TableIdx) bool {
	return slices.ContainsFunc(b.Side.Tables, func(item link.Item) bool { return item.Index == uint32(table) })
}

// writeTable is the body of a write to a shared or watched table. It lists the slots, so that the host need not read them all.
func (w *body) writeTable(in wasm.Instr) {
	params, _, _ := w.m.Signature(in, nil, nil)
	for i := range params {
		w.emit(get(uint32(i)))
	}
	w.flagged(in)
	first, count := []wasm.Instr{get(0), addressing(params[0] == wasm.I64).toI32()}, []wasm.Instr{i32(1)}
	if in.Op == wasm.TableGrow {
		first, count = []wasm.Instr{i32(0)}, []wasm.Instr{i32(0)}
	} else if len(params) == 3 {
		count = []wasm.Instr{get(2), addressing(params[2] == wasm.I64).toI32()}
	}
	if w.watchSlots(in.Table(), first, count); !w.isShared(in.Table()) {
		return
	}
	listed, counter := w.temp(wasm.I32, roleValue), w.Layout.Flags+TableWrites
	entry := []wasm.Instr{get(listed), i32(RangeSize), op(wasm.I32Mul), w.addressing(0).ofI32()}
	w.emit(w.base(), private(wasm.I32Load8U, counter), tee(listed), i32(MostRanges), op(wasm.I32LtU), op(wasm.If))
	w.emit(slices.Concat(entry, first, []wasm.Instr{private(wasm.I32Store, w.Layout.Ranges)})...)
	w.emit(slices.Concat(entry, count, []wasm.Instr{private(wasm.I32Store, w.Layout.Ranges+4)})...)
	w.emit(w.base(), get(listed), i32(1), op(wasm.I32Add), private(wasm.I32Store8, counter), op(wasm.End))
}

func (b *builder) addTableAccess(table uint32) {
	t, wide := b.m.Tables[table].Type, addressing(b.m.Tables[table].Limits.Is64)
	b.entry(fmt.Sprint(ReadTable, table), types{wasm.I32, wasm.I32}, types{wasm.I32}, func(w *body) {
		const slot, end = 0, 1
		size, at := w.temp(wasm.I32, roleValue), w.temp(wasm.I32, roleAddress)
		w.emit(with(wasm.TableSize, table), wide.toI32(), set(size), op(wasm.Loop))
		w.emit(get(slot), get(size), op(wasm.I32LtU), get(slot), get(end), op(wasm.I32LtU), op(wasm.I32And), op(wasm.If))
		w.emit(get(at), b.addressing(0).ofI32(), get(slot), wide.ofI32(), with(wasm.TableGet, table))
		w.identify(t)
		w.emit(private(wasm.I64Store, b.Layout.Mailbox))
		w.emit(get(slot), i32(1), op(wasm.I32Add), set(slot), get(at), i32(SlotSize), op(wasm.I32Add), set(at))
		w.emit(br(1), op(wasm.End), op(wasm.End), get(size))
	})
	b.entry(fmt.Sprint(CopySlot, table), types{wasm.I32, wasm.I32}, nil, func(w *body) {
		w.emit(get(0), wide.ofI32(), get(1), wide.ofI32(), with(wasm.TableGet, table), with(wasm.TableSet, table))
	})
	if !t.Nullable() {
		return
	}
	b.entry(fmt.Sprint(SetSlot, table), types{wasm.I32}, nil, func(w *body) {
		w.emit(get(0), wide.ofI32())
		w.takeValues(types{t})
		w.emit(with(wasm.TableSet, table))
	})
	b.entry(fmt.Sprint(GrowTable, table), types{wasm.I32}, types{wasm.I32}, func(w *body) {
		w.emit(wasm.Zero(t), get(0), wide.ofI32(), with(wasm.TableGrow, table), wide.toI32())
	})
}
