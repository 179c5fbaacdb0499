package wasm

import (
	"maps"
	"slices"
)

// Removed is the new index of an item that goes. Nothing may still refer to it.
const Removed = ^uint32(0)

// Renumbering gives each item's new index, by space and old index. A nil list
// leaves its space alone. The new indices of a space must leave no gap, and
// imports must stay first. Of items with the same new index, the first stays.
type Renumbering [NumSpaces][]uint32

// Map is the IndexMap of r.
func (r *Renumbering) Map(s Space, index uint32) uint32 {
	if r[s] == nil {
		return index
	}
	return r[s][index]
}

// Renumber moves, merges and removes items, and corrects every index outside
// the bodies. Those are left to the caller, who can rewrite them in parallel
// with Code.MapIndices(r.Map).
func (m *Module) Renumber(r *Renumbering) {
	m.places = nil
	m.moveTypes(r[TypeSpace])
	m.Funcs = moved(m.Funcs, r[FuncSpace])
	m.Tables = moved(m.Tables, r[TableSpace])
	m.Memories = moved(m.Memories, r[MemorySpace])
	m.Globals = moved(m.Globals, r[GlobalSpace])
	m.Tags = moved(m.Tags, r[TagSpace])
	m.Elems = moved(m.Elems, r[ElemSpace])
	m.Datas = moved(m.Datas, r[DataSpace])
	m.MapIndices(r.Map)
}

// moveTypes keeps two neighbours in one recursive group only if they were in one before.
func (m *Module) moveTypes(to []uint32) {
	groups := make([]int, len(m.Types))
	for i := range groups {
		groups[i] = i
		if i > 0 && m.Types[i].SameGroup {
			groups[i] = groups[i-1]
		}
	}
	m.Types, groups = moved(m.Types, to), moved(groups, to)
	for i := range m.Types {
		m.Types[i].SameGroup = i > 0 && groups[i] == groups[i-1]
	}
}

func moved[T any](items []T, to []uint32) []T {
	if to == nil {
		return items
	}
	count := uint32(0)
	for _, index := range to {
		if index != Removed {
			count = max(count, index+1)
		}
	}
	result := make([]T, count)
	for old, item := range slices.Backward(items) {
		if to[old] != Removed {
			result[to[old]] = item
		}
	}
	return result
}

// Clone returns a copy of m that shares only what is never changed in place:
// the bodies, and the bytes of data segments and custom sections.
func (m *Module) Clone() *Module {
	c := *m
	c.Types = cloneEach(m.Types, func(t *Type) {
		t.Params, t.Results = slices.Clone(t.Params), slices.Clone(t.Results)
		t.Fields, t.Supers = slices.Clone(t.Fields), slices.Clone(t.Supers)
	})
	c.Funcs = cloneEach(m.Funcs, (*Func).unshare)
	c.Tables = cloneEach(m.Tables, func(t *Table) { t.Import, t.Init = t.Import.clone(), slices.Clone(t.Init) })
	c.Memories = cloneEach(m.Memories, func(mem *Memory) { mem.Import = mem.Import.clone() })
	c.Globals = cloneEach(m.Globals, func(g *Global) { g.Import, g.Init = g.Import.clone(), slices.Clone(g.Init) })
	c.Tags = cloneEach(m.Tags, func(t *Tag) { t.Import = t.Import.clone() })
	c.Elems = cloneEach(m.Elems, func(e *Elem) {
		e.Offset = slices.Clone(e.Offset)
		e.Items = cloneEach(e.Items, func(item *ConstExpr) { *item = slices.Clone(*item) })
	})
	c.Datas = cloneEach(m.Datas, func(d *Data) { d.Offset = slices.Clone(d.Offset) })
	c.Exports, c.Customs = slices.Clone(m.Exports), slices.Clone(m.Customs)
	return &c
}

func (fn *Func) unshare() {
	fn.Import, fn.Locals, fn.LocalNames = fn.Import.clone(), slices.Clone(fn.Locals), maps.Clone(fn.LocalNames)
	fn.Positions, fn.Hints = slices.Clone(fn.Positions), slices.Clone(fn.Hints)
	o := &fn.Origin
	o.Params, o.Results, o.Assumed = slices.Clone(o.Params), slices.Clone(o.Results), slices.Clone(o.Assumed)
}

func (i *Import) clone() *Import {
	if i == nil {
		return nil
	}
	return new(*i)
}

func cloneEach[T any](items []T, unshare func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		unshare(&items[i])
	}
	return items
}
