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
	at    uint32 // the offset of its instruction
}

// Refs lists, for each function, the references in its body, in order. An
// instruction's references are adjacent: an indirect call's type comes just
// before its table. A memory is listed once at least, but not for every access.
type Refs [][]Ref

// FindRefs lists the references of every body of m. The lists must not be changed.
func FindRefs(c *pass.Context, m *wasm.Module) (Refs, error) {
	refs, known := make(Refs, len(m.Funcs)), pass.Kept[knownRefs](c)
	err := c.ForEach(len(m.Funcs), func(w *pass.Worker, f int) (err error) {
		if fn, ok := &m.Funcs[f], false; fn.Import == nil {
			if refs[f], ok = known.byBody[identify(fn.Body)]; !ok {
				refs[f], err = listRefs(w, fn)
			}
		}
		return err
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
	if clear(k.byBody); k.byBody == nil {
		k.byBody = make(map[bodyID][]Ref, len(refs))
	}
	for f, list := range refs {
		if fn := &m.Funcs[f]; fn.Import == nil {
			k.byBody[identify(fn.Body)] = list
		}
	}
}

func listRefs(w *pass.Worker, fn *wasm.Func) ([]Ref, error) {
	l := pass.Scratch[refLister](w)
	if err := l.code.DecodeIndices(fn); err != nil {
		return nil, err
	}
	return slices.Clone(l.list(&l.code)), nil
}

type refLister struct {
	code wasm.Code
	refs []Ref
}

func (l *refLister) list(code *wasm.Code) []Ref {
	l.refs = l.refs[:0]
	var in *wasm.Instr
	memory := wasm.Removed
	note := func(s wasm.Space, index uint32) uint32 {
		if s != wasm.MemorySpace || index != memory {
			l.refs = append(l.refs, Ref{in.Op, s, index, in.Pos})
		}
		if s == wasm.MemorySpace {
			memory = index
		}
		return index
	}
	for i := range code.Instrs {
		switch in = &code.Instrs[i]; in.Op.Info().Imm {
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
