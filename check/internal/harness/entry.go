package harness

import (
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/wasm"
)

// addEntryPoints writes the stubs of the imports and the exports that the host calls.
func (b *builder) addEntryPoints() {
	for f := range wasm.FuncIdx(len(b.Side.ImportKeys)) {
		if place, ok := b.isBuiltin(f); ok {
			b.define(f+FuncShift, func(w *body) { w.builtinStub(f, place) })
			continue
		}
		b.define(f+FuncShift, func(w *body) { w.importStub(int(f), b.source.FuncType(f)) })
		b.noteFuncRefs(b.source.FuncType(f).Params...)
	}
	b.Thunks = make([]uint32, len(b.source.Types))
	for i := range b.source.Funcs {
		b.Thunks[b.source.Funcs[i].Type] = uint32(b.thunk(b.source.Funcs[i].Type))
	}
	b.exportFunc(Run, b.runner())
	b.exportFunc(Save, b.saver())
	b.entry(Init, nil, nil, (*body).initGlobals)
	b.entry("ref", types{wasm.I32}, types{wasm.FuncRef}, func(w *body) { w.emit(get(0), with(wasm.TableGet, b.all)) })
	for i := range uint32(b.NumMemories) {
		b.entry(fmt.Sprint(Grow, i), types{wasm.I32}, nil, func(w *body) {
			w.emit(get(0), b.addressing(i).ofI32(), with(wasm.MemoryGrow, i), op(wasm.Drop))
		})
	}
	for i, item := range b.Side.Tables {
		if !slices.ContainsFunc(b.Side.Tables[:i], func(other link.Item) bool { return other.Index == item.Index }) {
			b.addTableAccess(item.Index)
		}
	}
	if b.Side.Recorded {
		b.addRecordedEntries()
	}
	b.noteVisibleFuncRefs()
}

func (b *builder) exportFunc(name string, f wasm.FuncIdx) { b.export(name, wasm.ExternFunc, uint32(f)) }

func (b *builder) entry(name string, params, results types, write func(*body)) {
	b.exportFunc(name, b.helper(helperKey{job: name}, params, results, write))
}

func (b *builder) noteFuncRefs(list ...wasm.ValType) {
	for _, t := range list {
		b.SeesFuncRefs = b.SeesFuncRefs || t.IsRef() && b.m.TopHeap(t.Heap()) == wasm.HeapFunc
	}
}

func (b *builder) noteVisibleFuncRefs() {
	for _, item := range b.Side.Funcs {
		b.noteFuncRefs(b.source.FuncType(wasm.FuncIdx(item.Index)).Results...)
	}
	for _, item := range b.Side.Globals {
		b.noteFuncRefs(b.source.Globals[item.Index].Type)
	}
	for _, item := range b.Side.Tables {
		if b.WrittenTables[item.Index] || b.Side.Slots[item.Index] == nil {
			b.noteFuncRefs(b.source.Tables[item.Index].Type)
		}
		for _, slot := range b.Side.Slots[item.Index] {
			if slot != 0 {
				b.noteFuncRefs(b.source.FuncType(wasm.FuncIdx(slot - 1)).Results...)
			}
		}
	}
}

func (w *body) importStub(code int, t *wasm.Type) {
	w.putLocals(t.Params)
	w.emit(call(w.saver()), i32(int32(code)), call(hostCall), call(w.loader()))
	if w.Exceptions {
		w.emit(call(w.thrower()))
	} else {
		w.op(wasm.Drop)
	}
	w.takeValues(t.Results)
}

// thrower returns the function that throws what the host's answer asks for.
func (b *builder) thrower() wasm.FuncIdx {
	return b.helper(helperKey{job: "throw"}, types{wasm.I32}, nil, func(w *body) {
		for i, tag := range append(b.sharedTags(), b.foreignTag) {
			w.emit(get(0), i32(int32(i+1)), op(wasm.I32Eq), op(wasm.If))
			w.takeValues(b.payload(tag))
			w.throw(tag)
			w.op(wasm.End)
		}
		if b.Side.Recorded {
			w.emit(get(0), op(wasm.If), with(wasm.GlobalGet, b.escaped), op(wasm.ThrowRef), op(wasm.End))
		}
	})
}

func (b *builder) sharedTags() (tags []wasm.TagIdx) {
	for _, item := range b.Side.Tags {
		tags = append(tags, wasm.TagIdx(item.Index))
	}
	return tags
}

// thunk returns the function that calls any function of type t through the mailbox.
func (b *builder) thunk(t wasm.TypeIdx) wasm.FuncIdx {
	return b.helper(helperKey{"thunk", with(wasm.CallIndirect, t)}, types{wasm.I32}, nil, func(w *body) {
		w.takeValues(b.source.Types[t].Params)
		w.emit(get(0), wasm.Instr{Op: wasm.CallIndirect, A: uint32(t), B: uint32(b.all)})
		w.putStack(b.source.Types[t].Results)
	})
}

func (b *builder) runner() wasm.FuncIdx {
	const depth, thunk, function = 0, 1, 2
	return b.helper(helperKey{job: Run}, types{wasm.I32, wasm.I32, wasm.I32}, types{wasm.I32}, func(w *body) {
		w.emit(get(depth), op(wasm.If), get(depth), i32(1), op(wasm.I32Sub), get(thunk), get(function))
		w.emit(call(b.helpers[helperKey{job: Run}]), op(wasm.Return), op(wasm.End), call(b.loader()))
		invoke := []wasm.Instr{
			get(function), get(thunk), {Op: wasm.CallIndirect, A: uint32(b.funcType(types{wasm.I32}, nil)), B: uint32(b.all)},
		}
		if b.Exceptions {
			w.catchAround(invoke)
		} else {
			w.emit(append(invoke, i32(0))...)
		}
	})
}

// catchAround runs invoke and leaves Run's result. A tag that the host does not
// know comes one place after the foreign one.
func (w *body) catchAround(invoke []wasm.Instr) {
	tags := append(w.sharedTags(), w.foreignTag)
	other := wasm.Catch{All: true, WithRef: w.Side.Recorded, Label: wasm.LabelIdx(len(tags))}
	caught, _ := w.landingTypes(other)
	w.emit(open(wasm.Block, w.blockType(nil, caught)))
	for _, tag := range slices.Backward(tags) {
		w.emit(open(wasm.Block, w.blockType(nil, w.m.TagType(tag).Params)))
	}
	for i, tag := range tags {
		w.Catches = append(w.Catches, wasm.Catch{Tag: tag, Label: wasm.LabelIdx(i)})
	}
	w.Catches = append(w.Catches, other)
	w.emit(wasm.Instr{Op: wasm.TryTable, B: uint32(len(w.Catches))})
	w.emit(append(invoke, op(wasm.End), i32(0), op(wasm.Return))...)
	for i, tag := range tags {
		w.op(wasm.End)
		if clause := (wasm.Catch{Tag: tag}); w.needsLanding(clause) {
			w.emit(call(w.landing(clause)))
		}
		w.putStack(w.payload(tag))
		w.emit(i32(int32(i+1)), op(wasm.Return))
	}
	if w.op(wasm.End); w.needsLanding(other) {
		w.emit(call(w.landing(other)))
	}
	if other.WithRef {
		w.emit(with(wasm.GlobalSet, w.escaped))
	}
	w.emit(i32(int32(len(tags) + 1)))
}

func (b *builder) globalSlot(g int) uint64 {
	return b.Layout.Globals + uint64(b.GlobalSlots[g])*SlotSize
}

func (w *body) putGlobals(mutable bool) {
	put := func(index uint32, isRef bool) {
		if g := &w.source.Globals[index]; w.GlobalSlots[index] >= 0 && g.Mutable == mutable && g.Type.IsRef() == isRef {
			w.putValue(w.globalSlot(int(index)), g.Type, with(wasm.GlobalGet, index))
		}
	}
	for index := range uint32(len(w.source.Globals)) {
		put(index, false)
	}
	// Objects are numbered as they are seen, so both sides must show them in one order.
	for _, item := range w.Side.Globals {
		put(item.Index, true)
	}
}

func (w *body) initGlobals() {
	for _, extern := range w.Side.Externs {
		w.emit(wasm.ConstI64(int64(extern.Object)), call(hostObject), with(wasm.GlobalSet, extern.Global))
	}
	w.putGlobals(false)
	w.emit(call(w.saver()))
}

func (b *builder) saver() wasm.FuncIdx {
	return b.helper(helperKey{job: Save}, nil, nil, func(w *body) {
		w.putGlobals(true)
		w.putValue(b.Layout.Flags+FuelLeft, wasm.I32, with(wasm.GlobalGet, b.fuel))
	})
}

func (b *builder) loader() wasm.FuncIdx {
	return b.helper(helperKey{job: "load"}, nil, nil, func(w *body) {
		for i, g := range b.source.Globals {
			if g.Mutable && !g.Type.IsRef() {
				w.emit(b.base(), private(slotOps[g.Type].load, b.globalSlot(i)), with(wasm.GlobalSet, uint32(i)))
			}
		}
		w.emit(b.base(), private(wasm.I32Load, b.Layout.Flags+FuelLeft), with(wasm.GlobalSet, b.fuel))
	})
}
