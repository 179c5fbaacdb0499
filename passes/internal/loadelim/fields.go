package loadelim

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// fieldWidth marks a place as a field of a struct. No access to memory is so wide.
const fieldWidth = 255

func (p place) isField() bool { return p.width == fieldWidth }

func field(f *ir.Func, v, value ir.Value, load wasm.Op) fact {
	return fact{place: place{base: f.Arg(v, 0), at: f.Instr(v).B, width: fieldWidth}, value: value, load: load}
}

// mayAlias reports whether two places may be one field. Objects of unrelated types are never the same.
func mayAlias(f *ir.Func, a, b place) bool {
	if !a.isField() || a.at != b.at {
		return false
	}
	types, x, y := f.Module().Subtyping(), f.Type(a.base).Heap(), f.Type(b.base).Heap()
	return types.IsSubheap(x, y) || types.IsSubheap(y, x)
}

// mayTrapOn reports whether the access v may find null. It cannot if a field of the same object is known.
func (w *forwarder) mayTrapOn(v ir.Value) bool {
	return w.f.Effects(v)&wasm.AnyTrap != 0 && !slices.ContainsFunc(w.facts, func(x fact) bool { return x.base == w.f.Arg(v, 0) })
}

func (w *forwarder) getField(v ir.Value) bool {
	f, x := w.f, field(w.f, v, v, w.f.Op(v))
	if known := find(w.facts, &x); known != nil && w.resolve(known, f.Type(v)) != ir.NoValue {
		f.Replace(v, known.value)
		w.worker.Count("forward/field")
		return false
	}
	mayTrap := w.mayTrapOn(v)
	w.unseen = slices.DeleteFunc(w.unseen, func(u write) bool { return mayTrap || mayAlias(f, u.place, x.place) })
	w.learn(x)
	return true
}

func (w *forwarder) setField(v ir.Value) bool {
	f := w.f
	x := field(f, v, f.Arg(v, 1), wasm.StructGet) // which no read of a packed field is
	if known := find(w.facts, &x); known != nil && known.value == x.value {
		w.worker.Count("forward/write of what is there")
		return false
	}
	if w.mayTrapOn(v) {
		w.unseen = w.unseen[:0] // a trap would show them
	}
	w.overwrite(x, v)
	w.facts = slices.DeleteFunc(w.facts, func(old fact) bool { return mayAlias(f, old.place, x.place) })
	w.learn(x)
	return true
}
