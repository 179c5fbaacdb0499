package stackcode

import (
	"slices"

	"wopt/passes/pass"
	"wopt/wasm"
)

// Ref is a body's use of an item of the module.
type Ref struct {
	Op    wasm.Op
	Space wasm.Space
	Index uint32
}

// Refs lists, for each function, the references in its body, in order. An
// instruction's references are adjacent: an indirect call's type comes just
// before its table. A memory is not listed twice in a row.
type Refs [][]Ref

// FindRefs reads every body of m.
func FindRefs(c *pass.Context, m *wasm.Module) (Refs, error) {
	refs := make(Refs, len(m.Funcs))
	err := Read(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) {
		refs[f] = slices.Clone(pass.Scratch[refLister](w).list(code))
	})
	return refs, err
}

type refLister struct{ refs []Ref }

func (l *refLister) list(code *wasm.Code) []Ref {
	l.refs = l.refs[:0]
	var op wasm.Op
	memory := wasm.Removed
	note := func(s wasm.Space, index uint32) uint32 {
		if s != wasm.MemorySpace || index != memory {
			l.refs = append(l.refs, Ref{op, s, index})
		}
		if s == wasm.MemorySpace {
			memory = index
		}
		return index
	}
	for i := range code.Instrs {
		in := &code.Instrs[i]
		switch op = in.Op; op.Info().Imm {
		case wasm.ImmNone, wasm.ImmLocal, wasm.ImmI32, wasm.ImmI64, wasm.ImmLabel:
			continue
		case wasm.ImmMemArg:
			if in.A == memory {
				continue
			}
		case wasm.ImmTryTable:
			for _, clause := range code.Clauses(*in) {
				if !clause.All {
					note(wasm.TagSpace, uint32(clause.Tag))
				}
			}
		}
		in.MapIndices(note)
	}
	return l.refs
}

// Has reports whether f's body has a reference that wanted accepts.
func (refs Refs) Has(f wasm.FuncIdx, wanted func(Ref) bool) bool {
	return slices.ContainsFunc(refs[f], wanted)
}

// Uses counts the references to each item, from the bodies and from the rest of m.
func (refs Refs) Uses(m *wasm.Module) (uses [wasm.NumSpaces][]uint32) {
	for s := range wasm.NumSpaces {
		uses[s] = make([]uint32, m.Len(s))
	}
	for _, list := range refs {
		for _, ref := range list {
			uses[ref.Space][ref.Index]++
		}
	}
	m.MapIndices(wasm.Visitor(func(s wasm.Space, index uint32) { uses[s][index]++ }))
	return uses
}

// Renumber applies r to m and to the bodies that it keeps.
func (refs Refs) Renumber(c *pass.Context, m *wasm.Module, r *wasm.Renumbering) error {
	moves := func(ref Ref) bool { return r.Map(ref.Space, ref.Index) != ref.Index }
	stale := func(f wasm.FuncIdx) bool {
		return r.Map(wasm.FuncSpace, uint32(f)) != wasm.Removed && refs.Has(f, moves)
	}
	err := EditSome(c, m, stale, func(_ *pass.Worker, _ wasm.FuncIdx, code *wasm.Code) bool {
		return code.MapIndices(r.Map)
	})
	m.Renumber(r)
	return err
}

// IsCall reports whether ref is a direct call.
func (ref Ref) IsCall() bool { return ref.Op == wasm.Call || ref.Op == wasm.ReturnCall }

// IsIndirectCall reports whether ref is the type or the table of an indirect call.
func (ref Ref) IsIndirectCall() bool {
	return ref.Op == wasm.CallIndirect || ref.Op == wasm.ReturnCallIndirect
}

// HasRefFunc reports whether any body has a ref.func, which needs its function declared.
func (refs Refs) HasRefFunc() bool {
	for f := range refs {
		if refs.Has(wasm.FuncIdx(f), func(ref Ref) bool { return ref.Op == wasm.RefFunc }) {
			return true
		}
	}
	return false
}
