package harness

import (
	"slices"

	"wopt/wasm"
)

// This file steers around faults of wazero 1.12. It cannot validate a local that
// has no default inside a try_table, or a select of most references. Its
// interpreter throws half of a vector, and frees an exception that is still held.

// MayTripWazero reports whether m has code that wazero may refuse, and that its copy would not have.
func MayTripWazero(m *wasm.Module) bool {
	var code wasm.Code
	for i := range m.Funcs {
		fn := &m.Funcs[i]
		if slices.ContainsFunc(fn.Locals, func(run wasm.LocalRun) bool { return !run.Type.Defaultable() }) {
			return true
		}
		if code.Decode(fn) == nil && slices.ContainsFunc(code.Instrs, selectsReference) {
			return true
		}
	}
	return false
}

func selectsReference(in wasm.Instr) bool { return in.Op == wasm.SelectT && in.ValType().IsRef() }

// relaxLocals makes the locals of f nullable.
func (r *rewriter) relaxLocals(f wasm.FuncIdx) {
	r.relaxed = nil
	next := uint32(len(r.source.FuncType(f).Params))
	for i, run := range r.locals {
		if !run.Type.Defaultable() && r.ForWazero {
			if r.relaxed == nil {
				r.relaxed = make([]bool, r.numLocals)
			}
			for local := range run.Count {
				r.relaxed[next+local] = true
			}
			r.locals[i].Type = wasm.RefTo(run.Type.Heap(), true)
		}
		next += run.Count
	}
}

// choose is the body of a select.
func (w *body) choose(wasm.Instr) {
	w.emit(get(2), op(wasm.If), get(0), op(wasm.Return), op(wasm.End), get(1))
}

// payload returns what the guest throws and catches with a tag.
func (b *builder) payload(tag wasm.TagIdx) types {
	if int(tag) >= len(b.source.Tags) {
		return nil
	}
	return b.source.TagType(tag).Params
}

func (b *builder) isSplit(tag wasm.TagIdx) bool {
	return b.ForWazero && slices.Contains(b.payload(tag), wasm.V128)
}

// splitVectorPayloads makes the tags carry two integers for each vector.
func (b *builder) splitVectorPayloads() {
	for tag := range wasm.TagIdx(len(b.m.Tags)) {
		if !b.isSplit(tag) {
			continue
		}
		var split types
		for _, t := range b.payload(tag) {
			if t == wasm.V128 {
				split, t = append(split, wasm.I64), wasm.I64
			}
			split = append(split, t)
		}
		b.m.Tags[tag].Type = b.funcType(split, nil)
	}
}

func (w *body) throw(tag wasm.TagIdx) {
	in := with(wasm.Throw, tag)
	if !w.isSplit(tag) {
		w.emit(in)
		return
	}
	w.emit(call(w.helper(helperKey{"split", in}, w.payload(tag), nil, func(w *body) {
		for i, t := range w.payload(tag) {
			if w.emit(get(uint32(i))); t == wasm.V128 {
				w.emit(op(wasm.I64x2ExtractLane), get(uint32(i)), wasm.Instr{Op: wasm.I64x2ExtractLane, Small: 1})
			}
		}
		w.emit(in)
	})), op(wasm.Unreachable))
}

func (b *builder) needsLanding(c wasm.Catch) bool {
	return b.ForWazero && c.WithRef || !c.All && b.isSplit(c.Tag)
}

// landingTypes returns what the engine passes for a clause, and what the guest expects.
func (b *builder) landingTypes(c wasm.Catch) (passed, expected types) {
	if !c.All {
		passed, expected = b.m.TagType(c.Tag).Params, b.payload(c.Tag)
	}
	if c.WithRef {
		exception := types{wasm.RefTo(wasm.HeapExn, false)}
		return slices.Concat(passed, exception), slices.Concat(expected, exception)
	}
	return passed, expected
}

// landing returns the function that joins a clause's vectors and shows its exception to the host.
func (b *builder) landing(c wasm.Catch) wasm.FuncIdx {
	passed, expected := b.landingTypes(c)
	key := wasm.Instr{A: uint32(b.funcType(passed, expected))}
	if c.WithRef {
		key.B = 1
	}
	return b.helper(helperKey{"landing", key}, passed, expected, func(w *body) {
		next := uint32(0)
		for _, t := range expected {
			if w.emit(get(next)); t == wasm.V128 {
				next++
				w.emit(op(wasm.I64x2Splat), get(next), wasm.Instr{Op: wasm.I64x2ReplaceLane, Small: 1})
			}
			next++
		}
		if c.WithRef {
			w.emit(get(next-1), call(hostKeepExn))
		}
	})
}

// openLandings sends each clause of a try_table to a block of its own.
func (t *translation) openLandings(c *construct, in wasm.Instr) {
	clauses := t.in.Clauses(in)
	t.put(open(wasm.Block, in.Block()))
	for _, clause := range slices.Backward(clauses) {
		passed, _ := t.landingTypes(clause)
		t.put(open(wasm.Block, t.blockType(c.params, passed)))
	}
	in.A = uint32(len(t.out.Catches))
	for i, clause := range clauses {
		clause.Label = wasm.LabelIdx(i)
		t.out.Catches = append(t.out.Catches, clause)
	}
	t.put(in)
}

func (t *translation) closeLandings(c *construct, in wasm.Instr) {
	t.put(br(uint32(t.depth-c.label)), op(wasm.End))
	for _, clause := range t.in.Clauses(in) {
		if t.needsLanding(clause) {
			t.put(call(t.landing(clause) - FuncShift)) // which the rewriter adds again
		}
		t.put(br(uint32(t.newLabel(clause.Label))), op(wasm.End))
	}
}
