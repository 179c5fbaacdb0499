// Package globaldce removes what a module does not use: functions, imports,
// globals, tables, memories, tags, types and segments, and the entries of a
// private table that no indirect call has the type to reach. It also leaves
// one of each set of equal types, and of equal imports that are not exposed.
package globaldce

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run sweeps m.
func Run(c *pass.Context, m *wasm.Module) error {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	dropIdleStart(m)
	for i := range m.Elems {
		if m.Elems[i].Mode == wasm.Declarative {
			m.Elems[i].Items = nil
		}
	}
	k := newMarker(m, refs)
	k.markRoots()
	k.pruneTables(c.Serial())
	if err := k.dropBlindWrites(c); err != nil {
		return err
	}
	if r := k.renumbering(c.Serial()); r != nil {
		if err := stackcode.Renumber(c, m, r); err != nil {
			return err
		}
	}
	if k.hasRefFunc {
		m.DeclareFuncRefs()
	}
	return nil
}

func dropIdleStart(m *wasm.Module) {
	if m.HasStart && len(m.Funcs[m.Start].Body) == 1 {
		m.Start, m.HasStart = 0, false
	}
}

// isBlindWrite reports whether ref changes its item without needing it to exist.
func isBlindWrite(ref stackcode.Ref) bool {
	return ref.Op == wasm.GlobalSet || ref.Op == wasm.DataDrop || ref.Op == wasm.ElemDrop
}

// dropBlindWrites takes out the writes to items that nothing reads.
func (k *marker) dropBlindWrites(c *pass.Context) error {
	dead := func(ref stackcode.Ref) bool { return isBlindWrite(ref) && !k.live[ref.Space][ref.Index] }
	wanted := func(f wasm.FuncIdx) bool { return k.live[wasm.FuncSpace][f] && k.refs.Has(f, dead) }
	return stackcode.EditSome(c, k.m, wanted, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		k.refs[f] = slices.DeleteFunc(slices.Clone(k.refs[f]), dead)
		kept := code.Instrs[:0]
		for _, in := range code.Instrs {
			switch {
			case in.Op == wasm.GlobalSet && !k.live[wasm.GlobalSpace][in.A]:
				w.Count("sweep/write")
				kept = append(kept, wasm.Instr{Op: wasm.Drop, Pos: in.Pos})
			case in.Op == wasm.DataDrop && !k.live[wasm.DataSpace][in.A], in.Op == wasm.ElemDrop && !k.live[wasm.ElemSpace][in.A]:
				w.Count("sweep/write")
			default:
				kept = append(kept, in)
			}
		}
		code.Instrs = kept
		return true
	})
}

// renumbering closes the gaps that dead items leave. It is nil if there are none.
func (k *marker) renumbering(w *pass.Worker) *wasm.Renumbering {
	var r wasm.Renumbering
	changed := false
	for s := range wasm.NumSpaces {
		to, next := make([]uint32, len(k.live[s])), uint32(0)
		same := k.equalItems(s)
		for i, live := range k.live[s] {
			switch first := same(uint32(i)); {
			case first != uint32(i):
				to[i] = to[first]
				w.Count("sweep/duplicate " + s.String())
			case live:
				to[i] = next
				next++
			default:
				to[i] = wasm.Removed
				w.Count("sweep/" + s.String())
			}
		}
		if int(next) < len(to) {
			r[s], changed = to, true
		}
	}
	if !changed {
		return nil
	}
	return &r
}

// equalItems returns a function that, shown the items of s in order, gives the first that equals each.
func (k *marker) equalItems(s wasm.Space) func(index uint32) uint32 {
	if s == wasm.TypeSpace {
		return func(index uint32) uint32 { return uint32(k.types.Canonical(wasm.TypeIdx(index))) }
	}
	first, exposed := map[importKey]uint32{}, k.exposed(s)
	return func(index uint32) uint32 {
		if k.m.ImportOf(s, index) == nil || !k.live[s][index] || exposed[index] {
			return index
		}
		key := k.importKey(s, index)
		if _, seen := first[key]; !seen {
			first[key] = index
		}
		return first[key]
	}
}

// exposed marks the items of s whose identity the host can see. JavaScript makes
// a new object for each import of one function or number, so those must stay apart.
func (k *marker) exposed(s wasm.Space) []bool {
	if s == wasm.FuncSpace {
		return k.refs.Escaping(k.m)
	}
	exposed := make([]bool, len(k.live[s]))
	for _, e := range k.m.Exports {
		if e.Kind.Space() == s {
			exposed[e.Index] = true
		}
	}
	return exposed
}

type importKey struct {
	module, name string
	funcType     wasm.TypeIdx
	valType      wasm.ValType
	mutable      bool
	limits       wasm.Limits
}

func (k *marker) importKey(s wasm.Space, index uint32) importKey {
	from := k.m.ImportOf(s, index)
	key := importKey{module: from.Module, name: from.Name}
	switch s {
	case wasm.FuncSpace:
		key.funcType = k.types.Canonical(k.m.Funcs[index].Type)
	case wasm.TagSpace:
		key.funcType = k.types.Canonical(k.m.Tags[index].Type)
	case wasm.GlobalSpace:
		key.valType, key.mutable = k.m.Globals[index].Type, k.m.Globals[index].Mutable
	case wasm.TableSpace:
		key.valType, key.limits = k.m.Tables[index].Type, k.m.Tables[index].Limits
	case wasm.MemorySpace:
		key.limits = k.m.Memories[index].Limits
	}
	return key
}
