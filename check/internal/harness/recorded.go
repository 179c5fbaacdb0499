package harness

import (
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// This file adds what a copy needs to play a recording.

// isBuiltin reports whether the engine answers an imported function, and not the host.
func (b *builder) isBuiltin(f wasm.FuncIdx) (place int, ok bool) {
	place, ok = recording.Builtin(b.source.Funcs[f].Import)
	return place, ok && b.Side.Recorded
}

// importBuiltins puts the string builtins that the guest uses in their places among the copy's imports.
func (b *builder) importBuiltins(imports []wasm.Func) {
	for f := range wasm.FuncIdx(len(b.Side.ImportKeys)) {
		if place, ok := b.isBuiltin(f); ok {
			from := &wasm.Import{Module: recording.StringModule, Name: recording.StringBuiltins[place]}
			imports[int(firstBuiltin)+place] = wasm.Func{Import: from, Type: b.source.Funcs[f].Type}
		}
	}
}

func (w *body) builtinStub(f wasm.FuncIdx, place int) {
	for i := range w.source.FuncType(f).Params {
		w.emit(get(uint32(i)))
	}
	if recording.StringBuiltins[place] == "intoCharCodeArray" {
		w.setByte(w.Layout.Flags+Unrestorable, 1)
	}
	w.emit(call(firstBuiltin + wasm.FuncIdx(place)))
}

func (b *builder) addRecordedEntries() {
	for i := range b.Side.Foreign {
		t, code := &b.Side.Foreign[i].Type, len(b.Side.ImportKeys)+i
		b.noteFuncRefs(t.Params...)
		b.Foreign = append(b.Foreign, b.helper(helperKey{"foreign", i32(int32(code))}, t.Params, t.Results, func(w *body) { w.importStub(code, t) }))
	}
	for _, item := range b.Side.Globals {
		b.addSetter(item.Index)
	}
	for _, o := range b.Side.Objects {
		b.addSetter(b.Side.Alias.Map(wasm.GlobalSpace, uint32(o.Global)))
	}
}

func (b *builder) addSetter(index uint32) {
	g, name := &b.source.Globals[index], fmt.Sprint(SetGlobal, index)
	if _, made := b.helpers[helperKey{job: name}]; made || !g.Mutable || !g.Type.IsRef() {
		return
	}
	b.entry(name, nil, nil, func(w *body) {
		w.takeValues(types{g.Type})
		if w.emit(with(wasm.GlobalSet, index)); b.GlobalSlots[index] >= 0 {
			w.putValue(b.globalSlot(int(index)), g.Type, with(wasm.GlobalGet, index))
		}
	})
}

// noteSlot comes before a call through a table. One stub stands for all foreign
// functions of a type, so the host must be told which of them is called.
func (w *body) noteSlot(in wasm.Instr) {
	if slices.ContainsFunc(w.Side.Foreign, func(f link.Foreign) bool { return f.Table == in.Table() }) {
		wide := addressing(w.m.Tables[in.Table()].Limits.Is64)
		slot := w.temp(wide.typ(), roleAddress)
		w.emit(tee(slot))
		w.record(w.Layout.Flags+CalledSlot, slot, wide.typ())
	}
}

// This fails to compile if FuncShift leaves too little room for the builtins.
const _ = FuncShift - 1 - uint(firstBuiltin) - uint(len(recording.StringBuiltins))
