package retype

import (
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// field is one field of one type. What flows into it flows into the same field of each supertype,
// so that immutable fields are covariant. A mutable one has the type of the topmost that is accessed.
type field struct {
	slot
	above *field
	// accessed says that code names it through this very type. written says that it does so to write, here or in a subtype.
	accessed, written bool
}

func (r *retyper) declareFields() {
	m := r.p.Module.Module
	r.fields = make([][]field, len(m.Types))
	for t := range wasm.TypeIdx(len(m.Types)) {
		isArray, public := m.Types[t].Kind == wasm.ArrayKind, r.p.PublicFields(t)
		r.fields[t] = make([]field, len(m.Types[t].Fields))
		for i, declared := range m.Types[t].Fields {
			x := &r.fields[t][i]
			x.slot = newSlot(declared.Type, i < public)
			x.field, x.strict = x, x.strict || isArray
			x.accessed, x.written = i < public || isArray, i < public && declared.Mutable
			if super, ok := program.Super(m, t); ok && i < len(r.fields[super]) {
				x.above = &r.fields[super][i]
			}
		}
	}
}

// family returns the field in the topmost type that has it. It keeps the readers of all below.
func (x *field) family() *field {
	for x.above != nil {
		x = x.above
	}
	return x
}

// owner returns the field in the topmost type through which it is accessed, or nil.
func (x *field) owner() (owner *field) {
	for ; x != nil; x = x.above {
		if x.accessed {
			owner = x
		}
	}
	return owner
}

func (x *field) mutable() bool {
	owner := x.owner()
	return owner != nil && owner.written
}

// access records that code names field i of type t, and returns it.
func (r *retyper) access(t wasm.TypeIdx, i uint32, writes bool) *field {
	x := &r.fields[t][i]
	changed := !x.accessed || writes && !x.written
	x.accessed = true
	for above := x; writes && above != nil; above = above.above {
		above.written = true
	}
	if changed {
		r.wake(&x.family().slot)
	}
	return x
}

// current returns the type that s has so far, or zero.
func (s *slot) current() wasm.ValType {
	if s.field != nil && !s.fixed && s.field.mutable() {
		return s.field.owner().joined
	}
	return s.joined
}

// final returns the type that s gets. One that nothing flows into has no values.
func (r *retyper) final(s *slot) wasm.ValType { return r.orBottom(s.current(), s.declared) }

func (r *retyper) orBottom(t, declared wasm.ValType) wasm.ValType {
	if t == 0 {
		return wasm.RefTo(r.p.BottomHeap(declared.Heap()), false)
	}
	return t
}

// raise lets a value of type t flow into s.
func (r *retyper) raise(s *slot, t wasm.ValType) {
	if s.fixed || t == 0 {
		return
	}
	if s.strict && !s.declared.Nullable() {
		t = t.WithNull(false)
	}
	if t = r.join(s.joined, t); t == s.joined {
		return
	}
	if s.joined = t; s.field == nil || s.field.above == nil {
		r.wake(s)
	} else {
		r.raise(&s.field.above.slot, t)
		r.wake(&s.field.family().slot)
	}
}

func (r *retyper) join(a, b wasm.ValType) wasm.ValType {
	if a == 0 || b == 0 {
		return a | b
	}
	t, _ := r.p.Subtyping.Join(a, b)
	return t
}

// read returns the type of s so far, and has b looked at again when that changes.
func (r *retyper) read(b *body, s *slot) wasm.ValType {
	watched := s
	if s.field != nil {
		watched = &s.field.family().slot
	}
	if !s.fixed && !b.listens[watched] {
		if b.listens == nil {
			b.listens = map[*slot]bool{}
		}
		b.listens[watched], watched.readers = true, append(watched.readers, b)
	}
	return s.current()
}

// wake queues the readers of s. They listen again as they read, so many changes in a row cost one visit.
func (r *retyper) wake(s *slot) {
	for _, b := range s.readers {
		delete(b.listens, s)
		r.enqueue(b)
	}
	s.readers = s.readers[:0]
}
