package harness

import (
	"wopt/check/internal/link"
	"wopt/wasm"
)

var slotOps = map[wasm.ValType]struct{ load, store wasm.Op }{
	wasm.I32: {wasm.I32Load, wasm.I32Store}, wasm.I64: {wasm.I64Load, wasm.I64Store},
	wasm.F32: {wasm.F32Load, wasm.F32Store}, wasm.F64: {wasm.F64Load, wasm.F64Store},
	wasm.V128: {wasm.V128Load, wasm.V128Store},
}

func (b *builder) mailbox(slot int) uint64 { return b.Layout.Mailbox + uint64(slot)*SlotSize }

// putValue stores the value that source pushes in a slot of the private area.
func (w *body) putValue(address uint64, t wasm.ValType, source wasm.Instr) {
	w.emit(w.base(), source)
	if t.IsRef() {
		w.identify(t)
		t = wasm.I64
	}
	w.emit(private(slotOps[t].store, address))
}

// identify turns a reference into its number.
func (w *body) identify(t wasm.ValType) {
	switch w.m.TopHeap(t.Heap()) {
	case wasm.HeapFunc:
		w.emit(call(hostFuncID))
	case wasm.HeapExtern:
		w.emit(call(hostIDOf))
	case wasm.HeapAny:
		w.emit(op(wasm.ExternConvertAny), call(hostIDOf))
	default:
		w.emit(op(wasm.RefIsNull), op(wasm.I32Eqz), op(wasm.I64ExtendI32U))
	}
}

// putLocals stores the first locals in the mailbox.
func (w *body) putLocals(list types) {
	for i, t := range list {
		w.putValue(w.mailbox(i), t, get(uint32(i)))
	}
}

// putStack moves values from the stack to the mailbox.
func (w *body) putStack(list types) {
	for i := len(list) - 1; i >= 0; i-- {
		local := w.temp(list[i], roleValue)
		w.emit(set(local))
		w.putValue(w.mailbox(i), list[i], get(local))
	}
}

// takeValues pushes the values in the mailbox.
func (w *body) takeValues(list types) {
	for i, t := range list {
		if t.IsRef() {
			w.emit(w.base(), private(wasm.I64Load, w.mailbox(i)), call(w.resolver(t)))
		} else {
			w.emit(w.base(), private(slotOps[t].load, w.mailbox(i)))
		}
	}
}

// resolver returns the function that turns a number into a reference of type t.
// If the number names no such reference, it gives a default one.
func (b *builder) resolver(t wasm.ValType) wasm.FuncIdx {
	return b.helper(helperKey{"resolve", with(wasm.RefNull, t)}, types{wasm.I64}, types{t}, func(w *body) {
		w.emit(get(0), op(wasm.I64Eqz), op(wasm.I32Eqz), op(wasm.If))
		w.returnNamed(t)
		w.op(wasm.End)
		if fallback, err := link.Default(w.m, t); err == nil && !w.needsGC(t) {
			w.emit(fallback...)
		} else {
			w.op(wasm.Unreachable)
		}
	})
}

// needsGC reports whether the default of t would bring GC into a module that may have none.
func (b *builder) needsGC(t wasm.ValType) bool { return t == wasm.RefTo(wasm.HeapExtern, false) }

// returnNamed returns the reference that the first parameter names, if it has type t.
func (w *body) returnNamed(t wasm.ValType) {
	switch top := w.m.TopHeap(t.Heap()); {
	case t.Heap() == wasm.HeapFunc:
		w.emit(get(0), op(wasm.I32WrapI64), i32(1), op(wasm.I32Sub), with(wasm.TableGet, w.all))
	case t.Heap() == wasm.HeapExtern:
		w.emit(get(0), call(hostObject))
	case top == wasm.HeapAny:
		object := w.temp(wasm.RefTo(wasm.HeapAny, true), roleValue)
		w.emit(get(0), call(hostObject), op(wasm.AnyConvertExtern), tee(object), with(wasm.RefTest, t), op(wasm.If))
		w.emit(get(object), with(wasm.RefCast, t), op(wasm.Return), op(wasm.End))
		return
	case top == wasm.HeapFunc && t.Heap() != wasm.HeapNoFunc:
		// Without GC there is no cast, so a typed reference is to a function of the host's.
		function, _ := link.Default(w.m, wasm.RefTo(t.Heap(), false))
		w.emit(function...)
	default:
		return
	}
	if !t.Nullable() {
		w.op(wasm.RefAsNonNull)
	}
	w.op(wasm.Return)
}
