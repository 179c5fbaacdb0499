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

// FindRefs lists the references of every body of m. The lists must not be changed.
func FindRefs(c *pass.Context, m *wasm.Module) (Refs, error) {
	refs, known := make(Refs, len(m.Funcs)), pass.Scratch[knownRefs](c.Serial())
	unread := func(f wasm.FuncIdx) bool {
		list, ok := known.byBody[identify(m.Funcs[f].Body)]
		refs[f] = list
		return !ok
	}
	err := EditSome(c, m, unread, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		refs[f] = listRefs(w, code)
		return false
	})
	if err == nil {
		known.remember(m, refs)
	}
	return refs, err
}

// knownRefs spares one pass after another from decoding the same bodies, which never change in place.
type knownRefs struct{ byBody map[bodyID][]Ref }

type bodyID struct {
	start *byte
	size  int
}

func identify(body []byte) bodyID { return bodyID{&body[0], len(body)} }

func (k *knownRefs) remember(m *wasm.Module, refs Refs) {
	k.byBody = make(map[bodyID][]Ref, len(refs))
	for f, list := range refs {
		if fn := &m.Funcs[f]; fn.Import == nil {
			k.byBody[identify(fn.Body)] = list
		}
	}
}

func listRefs(w *pass.Worker, code *wasm.Code) []Ref {
	return slices.Clone(pass.Scratch[refLister](w).list(code))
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

// Renumber applies r to m and to the bodies that it keeps. It spoils refs, which must be up to date.
func (refs Refs) Renumber(c *pass.Context, m *wasm.Module, r *wasm.Renumbering) error {
	moves := func(ref Ref) bool { return r.Map(ref.Space, ref.Index) != ref.Index }
	stale := func(f wasm.FuncIdx) bool {
		return r.Map(wasm.FuncSpace, uint32(f)) != wasm.Removed && refs.Has(f, moves)
	}
	err := EditSome(c, m, stale, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		code.MapIndices(r.Map)
		refs[f] = listRefs(w, code)
		return true
	})
	pass.Scratch[knownRefs](c.Serial()).remember(m, refs)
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
