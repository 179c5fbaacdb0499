package wast

import (
	"slices"

	"wopt/wasm"
)

// JavaScript cannot pass a vector, an exception or the bits of a NaN. So Node
// reaches an instance through an adapter: a module that imports the exports in
// use, and wraps each in a function over 64-bit words and plain references.
//
// A number is one word and a vector two. An exception is a word that says
// whether it is null; as an argument it can only be null.

// adapter returns the adapter for some exports of m. It imports them from "m",
// and exports each wrapper under the same name.
func adapter(m *wasm.Module, exports []wasm.Export) []byte {
	a := &wasm.Module{Types: slices.Clone(m.Types)}
	uses := make([]wasm.Instr, len(exports))
	for i, e := range exports {
		from := &wasm.Import{Module: "m", Name: e.Name, Order: uint32(i)}
		if e.Kind == wasm.ExternGlobal {
			uses[i] = wasm.Instr{Op: wasm.GlobalGet, A: uint32(len(a.Globals))}
			a.Globals = append(a.Globals, wasm.Global{Import: from, Type: m.Globals[e.Index].Type, Mutable: m.Globals[e.Index].Mutable})
		} else {
			uses[i] = wasm.Instr{Op: wasm.Call, A: uint32(len(a.Funcs))}
			a.Funcs = append(a.Funcs, wasm.Func{Import: from, Type: m.Funcs[e.Index].Type})
		}
	}
	for i, e := range exports {
		var w wrapper
		params, results := signature(m, e)
		fn := w.build(params, uses[i], results)
		fn.Type = wasm.TypeIdx(len(a.Types))
		a.Exports = append(a.Exports, wasm.Export{Name: e.Name, Index: uint32(len(a.Funcs))})
		a.Types, a.Funcs = append(a.Types, w.outer), append(a.Funcs, fn)
	}
	return a.Encode(wasm.EncodeOptions{})
}

type wrapper struct {
	outer wasm.Type
	code  wasm.Code
}

func (w *wrapper) build(params []wasm.ValType, use wasm.Instr, results []wasm.ValType) (fn wasm.Func) {
	for _, t := range params {
		w.argument(t)
	}
	w.emit(use)
	first := uint32(len(w.outer.Params))
	for i := range slices.Backward(results) {
		w.emit(wasm.Instr{Op: wasm.LocalSet, A: first + uint32(i)})
	}
	for i, t := range results {
		fn.Locals = append(fn.Locals, wasm.LocalRun{Count: 1, Type: t})
		w.result(t, wasm.Instr{Op: wasm.LocalGet, A: first + uint32(i)})
	}
	w.ops(wasm.End)
	w.code.Store(&fn, false)
	return fn
}

func (w *wrapper) emit(instrs ...wasm.Instr) { w.code.Instrs = append(w.code.Instrs, instrs...) }

func (w *wrapper) ops(ops ...wasm.Op) {
	for _, op := range ops {
		w.emit(wasm.Instr{Op: op})
	}
}

// takeParam adds a parameter and pushes it.
func (w *wrapper) takeParam(t wasm.ValType) {
	w.emit(wasm.Instr{Op: wasm.LocalGet, A: uint32(len(w.outer.Params))})
	w.outer.Params = append(w.outer.Params, t)
}

func isException(t wasm.ValType) bool { return t.Heap() == wasm.HeapExn || t.Heap() == wasm.HeapNoExn }

var (
	fromWord = map[wasm.ValType][]wasm.Op{
		wasm.I32: {wasm.I32WrapI64}, wasm.F32: {wasm.I32WrapI64, wasm.F32ReinterpretI32},
		wasm.F64: {wasm.F64ReinterpretI64}, wasm.V128: {wasm.I64x2Splat},
	}
	toWord = map[wasm.ValType][]wasm.Op{
		wasm.I32: {wasm.I64ExtendI32U}, wasm.F32: {wasm.I32ReinterpretF32, wasm.I64ExtendI32U},
		wasm.F64: {wasm.I64ReinterpretF64}, wasm.V128: {wasm.I64x2ExtractLane},
	}
)

func (w *wrapper) argument(t wasm.ValType) {
	switch {
	case isException(t):
		w.takeParam(wasm.ExternRef)
		w.emit(wasm.Instr{Op: wasm.Drop}, wasm.Zero(t))
	case t.IsRef():
		w.takeParam(t)
	default:
		w.takeParam(wasm.I64)
		w.ops(fromWord[t]...)
	}
	if t == wasm.V128 {
		w.takeParam(wasm.I64)
		w.emit(wasm.Instr{Op: wasm.I64x2ReplaceLane, Small: 1})
	}
}

func (w *wrapper) result(t wasm.ValType, get wasm.Instr) {
	w.emit(get)
	switch {
	case isException(t):
		w.ops(wasm.RefIsNull, wasm.I64ExtendI32U)
	case t.IsRef():
		w.outer.Results = append(w.outer.Results, t)
		return
	}
	w.ops(toWord[t]...)
	w.outer.Results = append(w.outer.Results, wasm.I64)
	if t == wasm.V128 {
		w.emit(get, wasm.Instr{Op: wasm.I64x2ExtractLane, Small: 1})
		w.outer.Results = append(w.outer.Results, wasm.I64)
	}
}

// wireValue is an argument or result of a wrapper: a word, or a reference.
type wireValue struct {
	Class Class  `json:"class,omitempty"` // of a reference
	Word  uint64 `json:"word,string"`
}

func toWire(args []Value) (wire []wireValue) {
	for _, arg := range args {
		switch arg.Class {
		case Null, Host:
			wire = append(wire, wireValue{Class: arg.Class, Word: arg.Bits[0]})
		case V128:
			wire = append(wire, wireValue{Word: arg.Bits[0]}, wireValue{Word: arg.Bits[1]})
		default:
			wire = append(wire, wireValue{Word: arg.Bits[0]})
		}
	}
	return wire
}

func fromWire(types []wasm.ValType, wire []wireValue) []Value {
	words := make([]uint64, len(wire))
	for i, v := range wire {
		words[i] = v.Word
	}
	results := make([]Value, len(types))
	for i, t := range types {
		switch {
		case !t.IsRef():
			results[i], words = takeNumber(t, words)
			continue
		case isException(t):
			results[i].Class = []Class{Exn, Null}[words[0]]
		default:
			results[i] = Value{Class: wire[len(wire)-len(words)].Class, Bits: [2]uint64{words[0]}}
		}
		words = words[1:]
	}
	return results
}
