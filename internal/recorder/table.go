package recorder

import (
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// A table of functions has two words for each slot in its shadow. One says what
// the slot was last seen to hold. The other has the epoch and the type of the
// last call through it, so that a call asks the journal only once a crossing.
const (
	slotShift = 4
	stampAt   = 8
	// What a slot holds is zero for null, one more than a label, or this plus the type that it was called with.
	holdsForeign = 1 << 30
)

// table is an imported or exported table.
type table struct {
	*copier
	wasm.Table
	index, port uint32
	size        variable // as the module last knew it

	// For a table of functions:
	shadow  shadow
	callees wasm.TableIdx // what the module calls in its place: an inner form, or a way out
}

func (t *table) length() code { return narrow(t.Limits, on(wasm.TableSize, t.index)) }

func (t *table) entryAt(slot code) code { return on(wasm.TableGet, t.index, widen(t.Limits, slot)) }

func (t *table) resize() code {
	out := t.size.set(t.length())
	if t.Type != wasm.FuncRef {
		return out
	}
	missing := do(wasm.I32Sub, t.size.get(), on(wasm.TableSize, t.callees))
	return seq(out, do(wasm.Drop, on(wasm.TableGrow, t.callees, code{wasm.Zero(wasm.FuncRef)}, missing)),
		t.shadow.grow(plus(do(wasm.I32ShrU, t.size.get(), i32(16-slotShift)), i32(1))))
}

func (t *table) link() code {
	if t.Import == nil {
		return t.resize()
	}
	return t.noteGrowth()
}

func (t *table) noteGrowth() code {
	return seq(t.note(recording.GrowTable, i32(t.port), t.length(), 0), t.resize())
}

func (t *table) arrive() code { return when(do(wasm.I32Ne, t.length(), t.size.get()), t.noteGrowth()) }

// takeSegments tells the journal what instantiation has put in the table. Under
// wazero each slot has a reference of its own, so each must be announced.
func (t *table) takeSegments() (announced code) {
	var seen code
	announce := t.helper(keyOf("announce slot", t.index), types{wasm.I32}, nil, func(*function) (out code) {
		if t.Type == wasm.FuncRef {
			out = when(not(isUnknown(get(0))), t.journal(journalAnnounce, t.entryAt(t.slot.get()), get(0)))
		}
		return seq(out, t.slot.set(plus(t.slot.get(), i32(1))))
	})
	for i, e := range t.source.Elems {
		if e.Mode != wasm.Active || uint32(t.m.Elems[i].Table) != t.index {
			continue
		}
		first := narrow(t.Limits, code(e.Offset))
		announced, seen = append(announced, t.slot.set(first)...), append(seen, t.look(recording.SeeSlot, first, i32(len(e.Items)))...)
		for _, item := range e.Items {
			label := -1
			if item[0].Op == wasm.RefFunc {
				label = int(t.labels[item[0].Func()])
			}
			announced = append(announced, call(announce, i32(label))...)
		}
	}
	return append(announced, seen...)
}

// look notes what a range of slots holds: as SetSlot before the module reads
// them, or as SeeSlot after it has written them.
func (t *table) look(kind recording.Kind, first, count code) code {
	key := helperKey{"look", wasm.Instr{A: t.index, B: uint32(kind)}}
	return call(t.helper(key, types{wasm.I32, wasm.I32}, nil, func(*function) code {
		const slot, left = 0, 1
		var one code
		if t.Type == wasm.FuncRef {
			one = seq(do(wasm.Drop, t.renew(get(slot), stampAt, code{wasm.ConstI64(0)})),
				when(not(below(call(t.inspect(kind), get(slot), i32(0)), i32(holdsForeign))), t.refuse(foreignFunction)))
		} else {
			one = t.noteObject(kind, t.port, get(slot), t.Type, t.entryAt(get(slot)))
		}
		return while(do(wasm.I32And, below(i32(0), get(left)), below(get(slot), t.size.get())), one, step(slot, 1), step(left, -1))
	}), first, count)
}

// renew stores a word of a slot's shadow, and gives whether that changed it.
func (t *table) renew(slot code, at int, value code) code {
	address := plus(do(wasm.I32Shl, slot, i32(slotShift)), i32(at))
	return seq(do(wasm.I64Ne, t.shadow.load(word, address), value), t.shadow.store(word, address, value))
}

// inspect returns the function that gives what a slot holds, and notes it if it
// has changed. It takes the slot, and the type that a foreign function is taken to have.
func (t *table) inspect(kind recording.Kind) wasm.FuncIdx {
	key := helperKey{"inspect", wasm.Instr{A: t.index, B: uint32(kind)}}
	return t.helper(key, types{wasm.I32, wasm.I32}, types{wasm.I32}, func(f *function) code {
		const slot, typ = 0, 1
		holds, valueKind, bits := f.local(wasm.I32), f.local(wasm.I32), f.local(wasm.I32)
		return seq(
			set(valueKind, i32(recording.Null)),
			when(not(do(wasm.RefIsNull, t.entryAt(get(slot)))),
				set(valueKind, i32(recording.Function)), set(holds, plus(tee(bits, t.journal(journalIdentify, t.entryAt(get(slot)))), i32(1))),
				when(not(get(holds)), set(valueKind, i32(recording.Foreign)), set(holds, plus(tee(bits, get(typ)), i32(holdsForeign))))),
			when(t.renew(get(slot), 0, do(wasm.I64ExtendI32U, get(holds))),
				t.note(kind, i32(t.port), get(slot), 1), t.journal(journalValue, get(valueKind), get(bits), i32(0))),
			get(holds))
	})
}

// callThrough stands for a call_indirect or a return_call_indirect.
func (t *table) callThrough(in wasm.Instr) code {
	typ := in.Type()
	prepare := t.helper(helperKey{"prepare", wasm.Instr{A: uint32(typ), B: t.index}}, types{t.Limits.AddrType()}, types{wasm.I32}, func(f *function) code {
		slot, holds := t.slot.get(), f.local(wasm.I32)
		stamp := do(wasm.I64Or, do(wasm.I64Shl, do(wasm.I64ExtendI32U, t.epoch.get()), code{wasm.ConstI64(32)}), code{wasm.ConstI64(int64(typ) + 1)})
		install := func(callee code) code { return on(wasm.TableSet, t.callees, slot, callee) }
		outside := not(below(get(0), t.size.get()))
		if t.Limits.Is64 {
			outside = do(wasm.I64GeU, get(0), widen(t.Limits, t.size.get()))
		}
		return seq(
			when(outside, do(wasm.Return, t.size.get())),
			t.slot.set(narrow(t.Limits, get(0))),
			when(t.renew(slot, stampAt, stamp),
				when(not(tee(holds, call(t.inspect(recording.SetSlot), slot, i32(typ)))), install(code{wasm.Zero(wasm.FuncRef)}), do(wasm.Return, slot)),
				when(below(get(holds), i32(holdsForeign)), install(on(wasm.TableGet, t.inner, plus(get(holds), i32(-1)))), do(wasm.Return, slot)),
				install(on(wasm.RefFunc, t.wayOut(typ)))),
			slot)
	})
	in.B = uint32(t.callees)
	return apply(in, call(prepare))
}

// wayOut returns the function that calls the foreign one in the slot just prepared.
func (t *table) wayOut(typ wasm.TypeIdx) wasm.FuncIdx {
	in := wasm.Instr{Op: wasm.CallIndirect, A: uint32(typ), B: t.index}
	out := t.typedHelper(helperKey{"way out", in}, typ, func(f *function) code {
		return t.callingOut(f, recording.Indirect, t.port, t.slot.get(), &t.source.Types[typ], apply(in, widen(t.Limits, t.slot.get())))
	})
	t.declared = append(t.declared, out)
	return out
}

// tableAccess stands for any other instruction that reads or writes a shared table.
func (c *copier) tableAccess(f *function, in wasm.Instr) code {
	params, _, _ := c.m.Signature(in, nil, nil)
	operand := func(i uint32) code { return narrow(wasm.Limits{Is64: params[i] == wasm.I64}, get(i)) }
	t, perform := c.tables[in.A], apply(in, gets(0, len(params)))
	handOver := func(local uint32, how int) code {
		if t.Type != wasm.FuncRef {
			return nil
		}
		return c.convert(local, t.Type, how)
	}
	switch in.Op {
	case wasm.TableGet:
		entry := f.local(t.Type)
		return seq(t.look(recording.SetSlot, operand(0), i32(1)), set(entry, perform), handOver(entry, fromHost), get(entry))
	case wasm.TableSet:
		return seq(handOver(1, 0), perform, t.look(recording.SeeSlot, operand(0), i32(1)))
	case wasm.TableFill:
		return seq(handOver(1, 0), perform, t.look(recording.SeeSlot, operand(0), operand(2)))
	case wasm.TableGrow:
		old := f.local(wasm.I32)
		return seq(set(old, t.size.get()), handOver(0, 0), perform, t.resize(), t.look(recording.SeeSlot, get(old), operand(1)))
	}
	// A table.init or a table.copy. Functions that cross are converted where they land.
	var from *table
	if in.Op == wasm.TableCopy && c.tables[in.B] != nil {
		from = c.tables[in.B]
		perform = seq(from.look(recording.SetSlot, operand(1), operand(2)), perform)
	}
	if target := c.m.Tables[in.A]; c.isFuncRef(target.Type) && (t == nil || from == nil) {
		how, entry, i := 0, f.local(wasm.FuncRef), f.local(wasm.I32)
		if t == nil {
			how = fromHost
		}
		slot := widen(target.Limits, plus(operand(0), get(i)))
		perform = seq(perform, while(below(get(i), operand(2)),
			set(entry, on(wasm.TableGet, in.A, slot)), c.convert(entry, wasm.FuncRef, how), on(wasm.TableSet, in.A, slot, get(entry)), step(i, 1)))
	}
	if t == nil {
		return perform
	}
	return seq(perform, t.look(recording.SeeSlot, operand(0), operand(2)))
}
