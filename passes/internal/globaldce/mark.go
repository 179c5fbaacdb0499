package globaldce

import (
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// marker finds the items that can be reached from the module's roots.
type marker struct {
	m       *wasm.Module
	refs    stackcode.Refs
	types   *wasm.Subtyping
	live    [wasm.NumSpaces][]bool // of equal types, only the first is marked
	pending []item
	visitor wasm.IndexMap

	elems dense.Groups[wasm.TableIdx, wasm.ElemIdx]
	datas dense.Groups[wasm.MemoryIdx, wasm.DataIdx]
	// sealed marks the tables that are only called through.
	sealed []bool
	// called holds the kinds of indirect call in live code, and waiting the entries that other kinds would reach.
	called     map[callKind]bool
	waiting    map[callKind][]wasm.FuncIdx
	hasRefFunc bool
}

type item struct {
	space wasm.Space
	index uint32
}

type callKind struct {
	table wasm.TableIdx
	typ   wasm.TypeIdx
}

func newMarker(m *wasm.Module, refs stackcode.Refs) *marker {
	k := &marker{
		m: m, refs: refs, types: wasm.NewSubtyping(m),
		called: map[callKind]bool{}, waiting: map[callKind][]wasm.FuncIdx{},
	}
	k.visitor = wasm.Visitor(k.mark)
	for s := range wasm.NumSpaces {
		k.live[s] = make([]bool, m.Len(s))
	}
	for t, open := range refs.OpenTables(m) {
		k.sealed = append(k.sealed, !open && m.Tables[t].Type == wasm.FuncRef)
	}
	for i, e := range m.Elems {
		if e.Mode == wasm.Active {
			k.elems.Add(e.Table, wasm.ElemIdx(i))
		}
	}
	for i, d := range m.Datas {
		if d.Mode == wasm.Active {
			k.datas.Add(d.Memory, wasm.DataIdx(i))
		}
	}
	k.elems.Seal(len(m.Tables))
	k.datas.Seal(len(m.Memories))
	return k
}

// markRoots marks all that the host can reach, and all that instantiation can trap on or leave behind.
func (k *marker) markRoots() {
	m := k.m
	for _, e := range m.Exports {
		k.mark(e.Kind.Space(), e.Index)
	}
	if m.HasStart {
		k.mark(wasm.FuncSpace, uint32(m.Start))
	}
	for i := range m.Elems {
		e := &m.Elems[i]
		if e.Mode == wasm.Active && (!stackcode.ElemFits(m, e) || len(e.Items) > 0 && m.Tables[e.Table].Import != nil) {
			k.mark(wasm.ElemSpace, uint32(i))
		}
	}
	for i := range m.Datas {
		d := &m.Datas[i]
		if stackcode.ReadByTools(d) || d.Mode == wasm.Active && (!stackcode.DataFits(m, d) || len(d.Bytes) > 0 && m.Memories[d.Memory].Import != nil) {
			k.mark(wasm.DataSpace, uint32(i))
		}
	}
	k.drain()
}

func (k *marker) mark(s wasm.Space, index uint32) {
	if s == wasm.TypeSpace {
		index = uint32(k.types.Canonical(wasm.TypeIdx(index)))
	}
	if !k.live[s][index] {
		k.live[s][index] = true
		k.pending = append(k.pending, item{s, index})
	}
}

func (k *marker) drain() {
	for len(k.pending) > 0 {
		it := dense.Pop(&k.pending)
		switch it.space {
		case wasm.TypeSpace:
			k.followGroup(wasm.TypeIdx(it.index))
		case wasm.FuncSpace:
			k.followBody(k.refs[it.index])
		case wasm.TableSpace:
			for _, e := range k.elems.Of(wasm.TableIdx(it.index)) {
				if len(k.m.Elems[e].Items) > 0 {
					k.mark(wasm.ElemSpace, uint32(e))
				}
			}
		case wasm.MemorySpace:
			for _, d := range k.datas.Of(wasm.MemoryIdx(it.index)) {
				if len(k.m.Datas[d].Bytes) > 0 {
					k.mark(wasm.DataSpace, uint32(d))
				}
			}
		case wasm.ElemSpace:
			if e := &k.m.Elems[it.index]; k.isSealed(e) {
				k.followSealed(e)
				continue
			}
		}
		k.m.MapItem(it.space, it.index, k.visitor)
	}
}

// followGroup marks t's neighbours in its recursive group, which is part of its identity.
func (k *marker) followGroup(t wasm.TypeIdx) {
	if k.m.Types[t].SameGroup {
		k.mark(wasm.TypeSpace, uint32(t-1))
	}
	if int(t)+1 < len(k.m.Types) && k.m.Types[t+1].SameGroup {
		k.mark(wasm.TypeSpace, uint32(t+1))
	}
}

func (k *marker) followBody(refs []stackcode.Ref) {
	for i, ref := range refs {
		if isBlindWrite(ref) && k.m.ImportOf(ref.Space, ref.Index) == nil {
			continue
		}
		k.mark(ref.Space, ref.Index)
		k.hasRefFunc = k.hasRefFunc || ref.Op == wasm.RefFunc
		if ref.IsIndirectCall() && ref.Space == wasm.TableSpace {
			k.admit(callKind{wasm.TableIdx(ref.Index), k.types.Canonical(wasm.TypeIdx(refs[i-1].Index))})
		}
	}
}

func (k *marker) admit(kind callKind) {
	if !k.called[kind] {
		k.called[kind] = true
		for _, f := range k.waiting[kind] {
			k.mark(wasm.FuncSpace, uint32(f))
		}
	}
}

func (k *marker) isSealed(e *wasm.Elem) bool { return e.Mode == wasm.Active && k.sealed[e.Table] }

// followSealed marks a segment's parts, but leaves each function to wait for a call that can reach it.
func (k *marker) followSealed(e *wasm.Elem) {
	markExpr := func(expr wasm.ConstExpr) {
		for _, in := range expr {
			in.MapIndices(k.visitor)
		}
	}
	k.mark(wasm.TableSpace, uint32(e.Table))
	e.Type.MapIndices(k.visitor)
	markExpr(e.Offset)
	for _, item := range e.Items {
		f, ok := stackcode.ItemFunc(item)
		if !ok || k.reachable(e.Table, f) || !holdsAnyFunc(e) {
			markExpr(item)
			continue
		}
		for kind := range k.kindsReaching(e.Table, f) {
			k.waiting[kind] = append(k.waiting[kind], f)
		}
	}
}

func holdsAnyFunc(e *wasm.Elem) bool { return e.Type.Heap() == wasm.HeapFunc }

// kindsReaching yields the kinds of call that would not trap on f in the table.
func (k *marker) kindsReaching(table wasm.TableIdx, f wasm.FuncIdx) func(yield func(callKind) bool) {
	return func(yield func(callKind) bool) {
		t := k.m.Funcs[f].Type
		for yield(callKind{table, k.types.Canonical(t)}) && len(k.m.Types[t].Supers) > 0 {
			t = k.m.Types[t].Supers[0]
		}
	}
}

func (k *marker) reachable(table wasm.TableIdx, f wasm.FuncIdx) bool {
	if stackcode.MayHaveSubtype(k.m, f) {
		return true // the host may give it any subtype
	}
	for kind := range k.kindsReaching(table, f) {
		if k.called[kind] {
			return true
		}
	}
	return false
}
