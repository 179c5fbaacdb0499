// Package loadelim is redundant load elimination, store-to-load forwarding and
// dead store elimination, for memory, globals and the mutable fields of structs.
//
//	store p, x; y = load p   =>   store p, x; y = x
//
// Two addresses are told apart only if they are the same value plus different constants.
package loadelim

import (
	"slices"

	"wopt/internal/cost"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type forwarder struct {
	tracker
	worker *pass.Worker
	insts  []ir.Value
	unseen []write
	pos    uint32 // of the load being replaced
	last   int    // the place in insts of the last write
}

// write is a store or global.set that nothing has been able to observe yet.
type write struct {
	fact
	index int // in insts
}

// Run forwards the loads and globals of f.
func Run(worker *pass.Worker, f *ir.Func) {
	w := pass.Scratch[forwarder](worker)
	w.worker = worker
	w.reset(f, cost.For(worker.Settings).Speed)
	for _, b := range f.Blocks() {
		w.enter(b)
		w.insts, w.unseen = w.insts[:0], w.unseen[:0]
		for _, v := range f.Insts(b) {
			if w.inst(v) {
				w.insts = append(w.insts, v)
			}
		}
		f.SetInsts(b, slices.DeleteFunc(w.insts, func(v ir.Value) bool { return v == ir.NoValue }))
		w.leave(b)
	}
}

// inst takes in what v does, and reports whether v is still needed.
func (w *forwarder) inst(v ir.Value) bool {
	f, op := w.f, w.f.Op(v)
	if op.Info().Effects == 0 {
		return true
	}
	switch op {
	case wasm.GlobalGet:
		return w.get(v)
	case wasm.GlobalSet:
		return w.set(v)
	case wasm.StructSet:
		return w.setField(v)
	case wasm.StructGet, wasm.StructGetS, wasm.StructGetU:
		if f.Effects(v)&wasm.ReadsHeap != 0 {
			return w.getField(v)
		}
	}
	if shape := shapes[op]; shape.loads || shape.stores {
		if x, ok := access(f, v); ok && shape.loads {
			return w.load(v, x)
		} else if ok {
			return w.store(v, x)
		}
	}
	if f.Effects(v)&^wasm.AssumedSafe != 0 {
		w.unseen = w.unseen[:0]
	}
	w.forget(w.writtenBy(v))
	return true
}

func global(f *ir.Func, v, value ir.Value) fact {
	return fact{place: place{at: uint32(f.Instr(v).Global())}, value: value, load: wasm.GlobalGet}
}

func (w *forwarder) get(v ir.Value) bool {
	f, x := w.f, global(w.f, v, v)
	if !f.Module().Globals[x.at].Mutable {
		return true
	}
	if known := find(w.facts, &x); known != nil && w.resolve(known, f.Type(v)) != ir.NoValue {
		f.Replace(v, known.value)
		w.worker.Count("forward/global")
		return false
	}
	w.unseen = slices.DeleteFunc(w.unseen, func(u write) bool { return u.isGlobal() })
	w.learn(x)
	return true
}

func (w *forwarder) set(v ir.Value) bool {
	x := global(w.f, v, w.f.Arg(v, 0))
	if known := find(w.facts, &x); known != nil && known.value == x.value {
		w.worker.Count("forward/write of what is there")
		return false
	}
	w.overwrite(x, v)
	w.forget(w.writtenBy(v))
	w.learn(x)
	return true
}

func (w *forwarder) load(v ir.Value, x fact) bool {
	f := w.f
	for i := len(w.facts) - 1; i >= 0; i-- {
		if shift, ok := covers(f, &w.facts[i], &x, v); ok {
			if value := w.convert(v, &w.facts[i], shift); value != ir.NoValue {
				f.Replace(v, value)
				w.worker.Count("forward/load")
				return false
			}
		}
	}
	mayTrap := f.Effects(v)&wasm.AnyTrap != 0
	w.unseen = slices.DeleteFunc(w.unseen, func(u write) bool { return mayTrap || !u.isGlobal() && !u.apart(x.place) })
	x.value, x.load = v, f.Op(v)
	w.learn(x)
	return true
}

func (w *forwarder) store(v ir.Value, x fact) bool {
	f := w.f
	x.value, x.load = f.Arg(v, 1), shapes[f.Op(v)].whole
	safe := f.Effects(v)&wasm.AnyTrap == 0
	for i := range w.facts {
		if shift, ok := covers(f, &w.facts[i], &x, v); ok {
			if safe = true; shift == 0 && w.facts[i].value == x.value {
				w.worker.Count("forward/write of what is there")
				return false
			}
		}
	}
	if !safe {
		w.unseen = w.unseen[:0] // a trap would show them
	}
	w.overwrite(x, v)
	w.facts = slices.DeleteFunc(w.facts, func(old fact) bool { return !old.isGlobal() && !old.isField() && !old.apart(x.place) })
	w.learn(x)
	return true
}

// overwrite removes the unseen writes that x covers, and makes x one.
func (w *forwarder) overwrite(x fact, v ir.Value) {
	f := w.f
	w.unseen = slices.DeleteFunc(w.unseen, func(old write) bool {
		if _, inside := old.within(x.place); !inside || old.isGlobal() != x.isGlobal() {
			return false
		}
		// A store that may trap must stay, unless this one traps in just the same cases and comes next.
		earlier := w.insts[old.index]
		if f.Effects(earlier)&wasm.AnyTrap == 0 || !f.Guarded(v) && old.index == w.last && old.place == x.place && old.offset == x.offset {
			w.insts[old.index] = ir.NoValue
			w.worker.Count("forward/dead write")
		}
		return true
	})
	if w.last = len(w.insts); len(w.unseen) < maxFacts {
		w.unseen = append(w.unseen, write{x, len(w.insts)})
	}
}
