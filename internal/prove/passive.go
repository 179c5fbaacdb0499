package prove

import (
	"bytes"
	"slices"

	"wopt/wasm"
)

// repacking is a step that changes the bytes of passive segments. Code may use such a segment only
// to drop it, or to copy a constant range. Each copy must become writes that put the same bytes there.
type repacking struct {
	before, after *wasm.Module
	changed       map[wasm.DataIdx]bool
	dropped       map[wasm.DataIdx]bool
}

// findRepacking returns nil if no passive segment has changed. The step must renumber nothing.
func findRepacking(before, after *wasm.Module) *repacking {
	r := &repacking{before, after, map[wasm.DataIdx]bool{}, map[wasm.DataIdx]bool{}}
	for i := range wasm.DataIdx(min(len(before.Datas), len(after.Datas))) {
		if x, y := &before.Datas[i], &after.Datas[i]; x.Mode == wasm.Passive && !bytes.Equal(x.Bytes, y.Bytes) {
			r.changed[i] = true
		}
	}
	if len(r.changed) == 0 {
		return nil
	}
	eachIndexed(before, func(in wasm.Instr) {
		if in.Op == wasm.DataDrop {
			r.dropped[wasm.DataIdx(in.A)] = true
		}
	})
	return r
}

// reads reports whether in takes bytes from a segment that has changed.
func (r *repacking) reads(in wasm.Instr) (reads bool) {
	in.MapIndices(wasm.Visitor(func(s wasm.Space, index uint32) {
		reads = reads || s == wasm.DataSpace && r.changed[wasm.DataIdx(index)]
	}))
	return reads && in.Op != wasm.DataDrop
}

// same reports whether function f does what it did.
func (r *repacking) same(c *bodyComparer, f wasm.FuncIdx) bool {
	x, y := &r.before.Funcs[f], &r.after.Funcs[f]
	if c.before.Decode(x) != nil || c.after.Decode(y) != nil || len(y.Locals) < len(x.Locals) || !slices.Equal(x.Locals, y.Locals[:len(x.Locals)]) {
		return false
	}
	firstNew := uint32(len(r.before.FuncType(f).Params))
	for _, run := range x.Locals {
		firstNew += run.Count
	}
	old, now := code(c.before.Instrs), code(c.after.Instrs)
	identity := new(wasm.Renumbering).Map
	for len(old) > 0 {
		if x, y := old, now; r.copiesAlike(&x, &y, true, firstNew) {
			old, now = x, y
		} else if x, y := old, now; r.copiesAlike(&x, &y, false, firstNew) {
			old, now = x, y
		} else if len(now) > 0 && !r.reads(old[0]) && c.sameInstr(old[0], now[0], identity, nil) {
			old, now = old[1:], now[1:]
		} else {
			return false
		}
	}
	return len(now) == 0
}

// code is the instructions that are yet to be read.
type code []wasm.Instr

// take reads instructions with the given ops, or returns nil.
func (c *code) take(ops ...wasm.Op) (taken []wasm.Instr) {
	if len(*c) >= len(ops) && slices.EqualFunc((*c)[:len(ops)], ops, func(in wasm.Instr, op wasm.Op) bool { return in.Op == op }) {
		taken, *c = (*c)[:len(ops)], (*c)[len(ops):]
	}
	return taken
}

// copiesAlike reads a copy from a changed segment on one side, and what has taken its place on the other.
// The destination is a constant if fixed is set. If not, it is on the stack, and goes into a new local.
func (r *repacking) copiesAlike(old, now *code, fixed bool, firstNew uint32) bool {
	var to []wasm.Instr
	if fixed {
		if to = old.take(wasm.I32Const); to == nil {
			to = old.take(wasm.I64Const)
		}
	}
	copied := old.take(wasm.I32Const, wasm.I32Const, wasm.MemoryInit)
	if fixed && to == nil || copied == nil || !r.reads(copied[2]) {
		return false
	}
	from, size, init := copied[0].Bits, copied[1].Bits, copied[2].Unplaced()
	source, limits := r.before.Datas[init.B].Bytes, r.before.Memories[init.A].Limits
	w := writes{code: now, init: init, source: r.after.Datas[init.B].Bytes, constant: wasm.I32Const, add: wasm.I32Add}
	if limits.Is64 {
		w.constant, w.add = wasm.I64Const, wasm.I64Add
	}
	if size == 0 || from+size > uint64(len(source)) {
		return false
	}
	want := source[from : from+size]
	// Both traps are of one kind, and must come before the first write.
	if fixed {
		if w.start, fixed = dataStart(r.before, &wasm.Data{Memory: init.Memory(), Offset: to, Bytes: want}); !fixed {
			return false
		}
	} else if !w.checksBounds(size, firstNew) {
		return false
	}
	return (!r.dropped[wasm.DataIdx(init.B)] || w.checksDrop()) && w.put(want)
}

// writes reads the code that stands for one copy.
type writes struct {
	*code
	init          wasm.Instr
	source        []byte
	constant, add wasm.Op // for addresses
	start         uint64  // the destination, unless it is in local
	local         *wasm.Instr
}

// checksBounds reads a copy of the destination onto itself.
func (w *writes) checksBounds(size uint64, firstNew uint32) bool {
	in := w.take(wasm.LocalTee, wasm.LocalGet, w.constant, wasm.MemoryCopy)
	if in == nil {
		return false
	}
	w.local = &in[0]
	return in[0].A >= firstNew && in[1].A == in[0].A && in[2].Bits == size && in[3].A == w.init.A && in[3].B == w.init.A
}

// checksDrop reads a copy of no bytes from just past the first, which traps only if the segment is gone.
func (w *writes) checksDrop() bool {
	in := w.take(w.constant, wasm.I32Const, wasm.I32Const, wasm.MemoryInit)
	return in != nil && in[0].Bits == 0 && in[1].Bits == 1 && in[2].Bits == 0 && in[3].Unplaced() == w.init && len(w.source) > 0
}

// put reads copies and fills that write want at the destination, in order.
func (w *writes) put(want []byte) bool {
	for done := uint64(0); len(want) > 0; {
		if !w.address(done) {
			return false
		}
		var n uint64
		if in := w.take(wasm.I32Const, wasm.I32Const, wasm.MemoryInit); in != nil {
			from := in[0].Bits
			if n = in[1].Bits; in[2].Unplaced() != w.init || from+n > uint64(len(w.source)) || !bytes.HasPrefix(want, w.source[from:from+n]) {
				return false
			}
		} else if in := w.take(wasm.I32Const, w.constant, wasm.MemoryFill); in != nil {
			if n = in[1].Bits; in[2].A != w.init.A || n > uint64(len(want)) || uint64(bytes.Count(want[:n], []byte{byte(in[0].Bits)})) != n {
				return false
			}
		} else {
			return false
		}
		done, want = done+n, want[n:]
	}
	return true
}

// address reads code that pushes the destination plus n.
func (w *writes) address(n uint64) bool {
	if w.local == nil {
		in := w.take(w.constant)
		return in != nil && in[0].Bits == w.start+n
	}
	in := w.take(wasm.LocalGet, w.constant, w.add)
	return in != nil && in[0].A == w.local.A && in[1].Bits == n
}
