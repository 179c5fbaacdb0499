package program

import (
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// PublicTypes marks the types that the host may know. In a closed world those are the types of
// imports and exports, with all that their identity rests on. In an open one they are all.
func PublicTypes(m *wasm.Module, assume pass.Assumptions) []bool {
	public := make([]bool, len(m.Types))
	var pending []wasm.TypeIdx
	mark := func(t wasm.TypeIdx) {
		if !public[t] {
			public[t], pending = true, append(pending, t)
		}
	}
	visitor := wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.TypeSpace {
			mark(wasm.TypeIdx(index))
		}
	})
	expose := func(s wasm.Space, index uint32) {
		switch s {
		case wasm.FuncSpace:
			mark(m.Funcs[index].Type)
		case wasm.TagSpace:
			mark(m.Tags[index].Type)
		case wasm.GlobalSpace:
			m.Globals[index].Type.MapIndices(visitor)
		case wasm.TableSpace:
			m.Tables[index].Type.MapIndices(visitor)
		}
	}
	for s := range wasm.NumSpaces {
		for i := range m.NumImports(s) {
			expose(s, uint32(i))
		}
	}
	for _, e := range m.Exports {
		expose(e.Kind.Space(), e.Index)
	}
	publicTables := stackcode.Public(m, wasm.TableSpace)
	for _, e := range m.Elems {
		for _, item := range e.Items {
			if e.Mode == wasm.Active && publicTables[e.Table] && item[0].Op == wasm.RefFunc {
				mark(m.Funcs[item[0].Func()].Type) // another module may call it by its type
			}
		}
	}
	for t := range public {
		if !assume.Has(pass.ClosedWorld) || isAnyones(m, wasm.TypeIdx(t)) {
			mark(wasm.TypeIdx(t))
		}
	}
	for len(pending) > 0 {
		t := dense.Pop(&pending)
		if m.Types[t].MapIndices(visitor); m.Types[t].SameGroup {
			mark(t - 1)
		}
		if int(t)+1 < len(m.Types) && m.Types[t+1].SameGroup {
			mark(t + 1)
		}
	}
	return public
}

// isAnyones reports whether t is a plain function type that names no other type. Any host can make a function of it.
func isAnyones(m *wasm.Module, t wasm.TypeIdx) bool {
	plain := stackcode.IsPlainFuncType(m, t)
	m.Types[t].MapIndices(wasm.Visitor(func(wasm.Space, uint32) { plain = false }))
	return plain
}

// Super returns the declared supertype of t.
func Super(m *wasm.Module, t wasm.TypeIdx) (wasm.TypeIdx, bool) {
	if supers := m.Types[t].Supers; len(supers) > 0 {
		return supers[0], true
	}
	return 0, false
}

// PublicFields returns how many of t's first fields the host may know: those of its nearest public supertype, or of itself.
func (p *Program) PublicFields(t wasm.TypeIdx) int {
	for ok := true; ok; t, ok = Super(p.Module.Module, t) {
		if p.Public[t] {
			return len(p.Types[t].Fields)
		}
	}
	return 0
}

// Brand adds unused types to m's last recursive group, which begins at first,
// until that equals no public group. Casts would take the two for one.
func Brand(m *wasm.Module, first wasm.TypeIdx, public []bool) {
	for {
		if same := wasm.NewSubtyping(m).Canonical(first); same == first || int(same) >= len(public) || !public[same] {
			return
		}
		m.Types = append(m.Types, wasm.Type{Kind: wasm.StructKind, SameGroup: true})
	}
}

// HasEqualTypes reports whether two of m's types are one, given its subtyping. After a sweep none are.
func HasEqualTypes(m *wasm.Module, types *wasm.Subtyping) bool {
	for t := range wasm.TypeIdx(len(m.Types)) {
		if types.Canonical(t) != t {
			return true
		}
	}
	return false
}
