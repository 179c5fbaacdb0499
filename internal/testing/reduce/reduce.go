// Package reduce shrinks a module while it keeps some property, such as
// showing a fault. It tries edits blindly and lets the validator refuse those
// that make no sense, so it needs no knowledge of types.
package reduce

import (
	"slices"

	"wopt/wasm"
)

// Module returns a valid module, no larger than m, for which keeps is true.
// It must be true of m, which is left as it is. keeps gets each candidate in
// the binary format, at most budget times.
func Module(m *wasm.Module, budget int, keeps func(binary []byte) bool) *wasm.Module {
	r := &reducer{best: m, budget: budget, keeps: keeps, refused: map[string]bool{}}
	r.size = sizeOf(m, m.Encode(wasm.EncodeOptions{}))
	for before := r.size + 1; r.size < before && r.budget > 0; {
		before = r.size
		r.removeRoots()
		r.emptyBodies()
		r.removeItems()
		for f := range slices.Backward(r.best.Funcs) {
			if r.best.Funcs[f].Import == nil {
				r.shrinkBody(wasm.FuncIdx(f))
			}
		}
		r.shrinkSignatures()
		r.shrinkSegments()
	}
	return r.best
}

type reducer struct {
	best    *wasm.Module
	size    int
	budget  int
	keeps   func([]byte) bool
	refused map[string]bool
}

// try applies an edit to a copy of the best module, and adopts the copy if it
// is valid, smaller and keeps the property.
func (r *reducer) try(edit func(m *wasm.Module)) bool {
	if r.budget <= 0 {
		return false
	}
	m := r.best.Clone()
	edit(m)
	m.DeclareFuncRefs()
	if _, err := wasm.Validate(m); err != nil {
		return false
	}
	binary := m.Encode(wasm.EncodeOptions{})
	size := sizeOf(m, binary)
	if size >= r.size || r.refused[string(binary)] {
		return false
	}
	r.budget--
	if !r.keeps(binary) {
		r.refused[string(binary)] = true
		return false
	}
	r.best, r.size = m, size
	return true
}

// sizeOf also counts locals, since a run of them takes no more bytes than one.
func sizeOf(m *wasm.Module, binary []byte) int {
	size := len(binary)
	for _, fn := range m.Funcs {
		for _, run := range fn.Locals {
			size += int(run.Count)
		}
	}
	return size
}

func (r *reducer) removeRoots() {
	r.try(func(m *wasm.Module) { m.HasStart, m.Customs = false, nil })
	for i, export := range slices.Backward(r.best.Exports) {
		if r.try(func(m *wasm.Module) { m.Exports = slices.Delete(m.Exports, i, i+1) }) || export.Kind != wasm.ExternFunc {
			continue
		}
		// A callee may show the property without its caller.
		for f := range export.Index {
			if r.try(func(m *wasm.Module) { m.Exports[i].Index = f; remove(m, wasm.FuncSpace, export.Index) }) {
				break
			}
		}
	}
}

func (r *reducer) emptyBodies() {
	for f, fn := range slices.Backward(r.best.Funcs) {
		if fn.Import != nil {
			continue
		}
		r.try(func(m *wasm.Module) {
			var code wasm.Code
			for _, t := range m.Types[fn.Type].Results {
				code.Instrs = append(code.Instrs, wasm.Zero(t))
			}
			code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.End})
			code.Store(&m.Funcs[f], false)
			m.Funcs[f].Locals = nil
		})
	}
}

func (r *reducer) removeItems() {
	spaces := []wasm.Space{
		wasm.ElemSpace, wasm.DataSpace, wasm.FuncSpace, wasm.TableSpace,
		wasm.MemorySpace, wasm.GlobalSpace, wasm.TagSpace, wasm.TypeSpace,
	}
	for _, space := range spaces {
		for i := r.best.Len(space) - 1; i >= 0; i-- {
			if i < r.best.Len(space) {
				r.try(func(m *wasm.Module) { remove(m, space, uint32(i)) })
			}
		}
	}
}

// remove takes an item out of m, unless something refers to it.
func remove(m *wasm.Module, space wasm.Space, index uint32) {
	used := false
	find := wasm.Visitor(func(s wasm.Space, i uint32) { used = used || s == space && i == index })
	m.MapIndices(find)
	mapBodies(m, find)
	if used {
		return
	}
	var r wasm.Renumbering
	for i := range m.Len(space) - 1 {
		r[space] = append(r[space], uint32(i))
	}
	r[space] = slices.Insert(r[space], int(index), wasm.Removed)
	m.Renumber(&r)
	mapBodies(m, r.Map)
}

func mapBodies(m *wasm.Module, indices wasm.IndexMap) {
	for f := range m.Funcs {
		editBody(&m.Funcs[f], func(code *wasm.Code) { code.MapIndices(indices) })
	}
}

func editBody(fn *wasm.Func, edit func(*wasm.Code)) {
	var code wasm.Code
	if fn.Import == nil && code.Decode(fn) == nil {
		edit(&code)
		code.Store(fn, false)
	}
}

// shrinkSignatures drops the last results and the unused parameters of
// functions, which succeeds where nothing calls them.
func (r *reducer) shrinkSignatures() {
	for f := range r.best.Funcs {
		retype := func(m *wasm.Module, edit func(t *wasm.Type)) {
			old := m.Funcs[f].Type
			t := wasm.Type{Params: slices.Clone(m.Types[old].Params), Results: m.Types[old].Results}
			edit(&t)
			m.Funcs[f].Type, m.Types = wasm.TypeIdx(len(m.Types)), append(m.Types, t)
			remove(m, wasm.TypeSpace, uint32(old))
		}
		for range r.best.FuncType(wasm.FuncIdx(f)).Results {
			r.try(func(m *wasm.Module) {
				retype(m, func(t *wasm.Type) { t.Results = t.Results[:len(t.Results)-1] })
				editBody(&m.Funcs[f], func(code *wasm.Code) { code.Instrs = dropLastValue(code.Instrs) })
			})
		}
		for p := range slices.Backward(r.best.FuncType(wasm.FuncIdx(f)).Params) {
			r.try(func(m *wasm.Module) {
				retype(m, func(t *wasm.Type) { t.Params = slices.Delete(t.Params, p, p+1) })
				editBody(&m.Funcs[f], func(code *wasm.Code) { closeGap(code, wasm.LocalIdx(p)) })
			})
		}
	}
}

func dropLastValue(instrs []wasm.Instr) []wasm.Instr {
	end := len(instrs) - 1
	if end > 0 && (instrs[end-1].Op == wasm.LocalGet || instrs[end-1].Op >= wasm.I32Const && instrs[end-1].Op <= wasm.F64Const) {
		return slices.Delete(instrs, end-1, end)
	}
	return slices.Insert(instrs, end, wasm.Instr{Op: wasm.Drop})
}

func (r *reducer) shrinkSegments() {
	for i := range r.best.Datas {
		for halved := true; halved; {
			halved = r.try(func(m *wasm.Module) { d := &m.Datas[i]; d.Bytes = d.Bytes[:len(d.Bytes)/2] })
		}
	}
	for i := 0; i < len(r.best.Elems); i++ {
		for cut := true; cut && i < len(r.best.Elems); {
			cut = r.try(func(m *wasm.Module) { e := &m.Elems[i]; e.Items = e.Items[:max(0, len(e.Items)-1)] })
		}
	}
	for i, global := range r.best.Globals {
		if global.Import == nil {
			r.try(func(m *wasm.Module) { m.Globals[i].Init = wasm.ConstExpr{wasm.Zero(global.Type)} })
		}
	}
}
