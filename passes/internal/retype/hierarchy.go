package retype

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// hierarchy is the part of the declared subtyping that the program needs.
type hierarchy struct {
	// parents holds the nearest of its old ancestors that each type must stay below, or the type itself.
	parents []wasm.TypeIdx
	// casts lists, for each type, the types of the values that are tested for it.
	casts     [][]wasm.HeapType
	allocated []bool
	changed   bool
}

func (r *retyper) findHierarchy() {
	m := r.p.Module.Module
	r.parents, r.casts, r.allocated = make([]wasm.TypeIdx, len(m.Types)), make([][]wasm.HeapType, len(m.Types)), make([]bool, len(m.Types))
	for t := range wasm.TypeIdx(len(m.Types)) {
		r.parents[t] = t
		if super, ok := program.Super(m, t); ok && (r.p.Public[t] || m.Types[t].Kind == wasm.FuncKind) {
			r.parents[t] = super
		}
		if r.p.Public[t] {
			r.casts[t] = []wasm.HeapType{wasm.HeapAny} // by the host
		}
	}
	for f, called := range r.p.HostCalled {
		for _, param := range m.FuncType(wasm.FuncIdx(f)).Params {
			if t, ok := param.Heap().Defined(); ok && called && param.IsRef() {
				r.casts[t] = []wasm.HeapType{wasm.HeapAny} // JavaScript casts its arguments
			}
		}
	}
	for _, e := range m.Elems {
		if e.Mode == wasm.Active {
			r.require(e.Type, m.Tables[e.Table].Type)
		}
	}
	for _, b := range r.bodies {
		for _, block := range b.blocks() {
			r.requireForBlock(b, block)
		}
	}
	for r.changed = true; r.changed; {
		r.changed = false
		for t := range wasm.TypeIdx(len(m.Types)) {
			r.requireForCasts(t)
			r.requireForDefinition(t)
		}
	}
}

func (r *retyper) requireForBlock(b *body, block ir.Block) {
	f := b.f
	for v := range program.Instructions(f, block) {
		r.flows(b, v, func(from wasm.ValType, to *slot, _ int) {
			if to.field == nil || to.field.owner() != nil {
				r.require(from, r.final(to))
			}
		})
		switch in := f.Instr(v); in.Op {
		case wasm.SelectT:
			r.require(r.typeOf(b, f.Arg(v, 0)), f.Type(v))
			r.require(r.typeOf(b, f.Arg(v, 1)), f.Type(v))
		case wasm.RefCast, wasm.RefTest:
			from := r.typeOf(b, f.Arg(v, 0)).Heap()
			if t, ok := in.ValType().Heap().Defined(); ok && !slices.Contains(r.casts[t], from) {
				r.casts[t] = append(r.casts[t], from)
			}
		default:
			if stackcode.IsAllocation(in.Op) {
				r.allocated[in.A] = true
			}
		}
	}
	for _, e := range f.Succs(block) {
		for i, p := range f.Params(f.To(e)) {
			r.require(r.typeOf(b, f.EdgeArg(e, i)), f.Type(p))
		}
	}
}

// require keeps the type sub below super.
func (r *retyper) require(sub, super wasm.ValType) {
	t, defined := sub.Heap().Defined()
	if above, ok := super.Heap().Defined(); ok && defined {
		r.requireBelow(t, above)
	}
}

// requireBelow makes above an ancestor of t. A supertype has the lower index, so of two ancestors the higher is nearer.
func (r *retyper) requireBelow(t, above wasm.TypeIdx) {
	for t != above {
		switch parent := r.parents[t]; {
		case parent == t:
			r.parents[t], r.changed = above, true
			return
		case parent >= above:
			t = parent
		default:
			r.parents[t], r.changed = above, true
			t, above = above, parent
		}
	}
}

// isBelow reports whether t is a subtype of h in the new hierarchy, given that it was in the old.
func (r *retyper) isBelow(t wasm.TypeIdx, h wasm.HeapType) bool {
	above, defined := h.Defined()
	for defined && t != above {
		if r.parents[t] == t {
			return false
		}
		t = r.parents[t]
	}
	return true
}

// requireForCasts lets the objects of t pass each cast that they passed, if they can still reach it.
func (r *retyper) requireForCasts(t wasm.TypeIdx) {
	for target, ok := t, r.allocated[t]; ok; target, ok = program.Super(r.p.Module.Module, target) {
		if slices.ContainsFunc(r.casts[target], func(from wasm.HeapType) bool { return r.isBelow(t, from) }) {
			r.requireBelow(t, target)
		}
	}
}

// requireForDefinition makes t a valid extension of its parent.
func (r *retyper) requireForDefinition(t wasm.TypeIdx) {
	parent := r.parents[t]
	if parent == t {
		return
	}
	for i := range r.fields[parent] {
		if r.has(parent, i) {
			r.require(r.final(&r.fields[t][i].slot), r.final(&r.fields[parent][i].slot))
		}
	}
	sub, super := &r.p.Types[t], &r.p.Types[parent]
	for i := range sub.Params {
		r.require(super.Params[i], sub.Params[i])
	}
	for i := range sub.Results {
		r.require(sub.Results[i], super.Results[i])
	}
}

// has reports whether t keeps its field i: whether that is accessed through t, or through a type that stays above it.
func (r *retyper) has(t wasm.TypeIdx, i int) bool {
	for ; i < len(r.fields[t]); t = r.parents[t] {
		if r.fields[t][i].accessed {
			return true
		}
		if r.parents[t] == t {
			break
		}
	}
	return false
}
