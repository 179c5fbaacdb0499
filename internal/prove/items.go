package prove

import (
	"slices"

	"wopt/wasm"
)

// itemComparer compares all of two modules but their bodies.
type itemComparer struct {
	before, after *wasm.Module
	r             *wasm.Renumbering
	target        []wasm.FuncIdx                // nil, or shown to behave as the function that it is the target of
	retyped       func(wasm.FuncIdx) bool       // may have a new type
	tables        *tableUses                    // once needed
	types         *wasm.Subtyping               // over the types of both modules
	typesAfter    map[wasm.TypeIdx]wasm.TypeIdx // by canonical index there
	repacking     *repacking                    // if not nil, it answers for the bytes of passive segments
	zeroFilled    bool                          // an imported memory is promised to start with zeros
	complete      bool                          // no removed item has been named
}

func (c *itemComparer) renumbered(s wasm.Space, index uint32) uint32 {
	index = c.r.Map(s, index)
	c.complete = c.complete && index != wasm.Removed
	return index
}

func (c *itemComparer) sameExpr(x, y wasm.ConstExpr) bool {
	return slices.EqualFunc(x, y, func(p, q wasm.Instr) bool { return p.MapIndices(c.renumbered).Unplaced() == q.Unplaced() })
}

func (c *itemComparer) sameType(x, y wasm.TypeIdx) bool {
	return c.renumbered(wasm.TypeSpace, uint32(x)) == uint32(y)
}

// compare returns what may differ, or nothing.
func (c *itemComparer) compare() string {
	c.complete = true
	sameExport := func(x, y wasm.Export) bool {
		return y == wasm.Export{Name: x.Name, Kind: x.Kind, Index: c.renumbered(x.Kind.Space(), x.Index)}
	}
	switch {
	case !c.sameTypes():
		return "a type may differ"
	case !slices.EqualFunc(c.before.Exports, c.after.Exports, sameExport):
		return "the exports differ"
	case !c.sameStart():
		return "the start function differs"
	}
	for s := wasm.FuncSpace; s <= wasm.TagSpace; s++ {
		if !c.sameItems(s) {
			return "an item differs: " + s.String()
		}
	}
	if !c.importsKeepOrder() {
		return "the imports change their order"
	}
	if !c.sameSegments() || !c.complete {
		return "the first contents of a table or a memory may differ"
	}
	return ""
}

// sameTypes lets the validator's rules say whether types are equal, in a module that has those of both.
func (c *itemComparer) sameTypes() bool {
	both, shift := wasm.Module{Types: slices.Concat(c.before.Types, c.after.Types)}, uint32(len(c.before.Types))
	for i := range c.after.Types {
		both.Types[int(shift)+i].MapIndices(func(_ wasm.Space, index uint32) uint32 { return index + shift })
	}
	types := wasm.NewSubtyping(&both)
	c.types, c.typesAfter = types, map[wasm.TypeIdx]wasm.TypeIdx{}
	for t := range wasm.TypeIdx(len(c.after.Types)) {
		c.typesAfter[types.Canonical(wasm.TypeIdx(shift)+t)] = t
	}
	for t := range shift {
		if to := c.r.Map(wasm.TypeSpace, t); to != wasm.Removed && types.Canonical(wasm.TypeIdx(t)) != types.Canonical(wasm.TypeIdx(shift+to)) {
			return false
		}
	}
	return true
}

func (c *itemComparer) sameStart() bool {
	switch before, after := c.before, c.after; {
	case !before.HasStart || !after.HasStart:
		return !after.HasStart && (!before.HasStart || len(before.Funcs[before.Start].Body) == 1)
	default:
		return c.sameCallee(before.Start, after.Start)
	}
}

// sameCallee reports whether to call g after is as to call f before.
func (c *itemComparer) sameCallee(f, g wasm.FuncIdx) bool {
	if c.target != nil {
		return c.target[f] == c.target[g]
	}
	return c.r.Map(wasm.FuncSpace, uint32(f)) == uint32(g)
}

func (c *itemComparer) sameItems(s wasm.Space) bool {
	origins := make([]int, c.after.Len(s))
	for i := range uint32(c.before.Len(s)) {
		to := c.r.Map(s, i)
		from := c.before.ImportOf(s, i)
		if to == wasm.Removed {
			// The host may have kept an import, so no write to it may go.
			if from != nil && s == wasm.GlobalSpace && c.isWritten(wasm.GlobalIdx(i)) {
				return false
			}
			continue
		}
		now := c.after.ImportOf(s, to)
		origins[to]++
		switch {
		case !c.sameItem(s, i, to) || (from == nil) != (now == nil):
			return false
		case from == nil && origins[to] > 1:
			return false
		case from != nil && (from.Module != now.Module || from.Name != now.Name || origins[to] > 1 && c.isExposed(s, to)):
			return false
		}
	}
	for i, n := range origins {
		if n == 0 && (c.after.ImportOf(s, uint32(i)) != nil || s != wasm.FuncSpace && s != wasm.GlobalSpace) {
			return false
		}
	}
	return true
}

// importsKeepOrder goes by the first of those that are merged. Within one kind, indices give the order.
func (c *itemComparer) importsKeepOrder() bool {
	for s := wasm.FuncSpace; s <= wasm.TagSpace; s++ {
		next := uint32(0)
		for i := range uint32(c.before.NumImports(s)) {
			if to := c.r.Map(s, i); to == next && c.before.ImportOf(s, i).Order == c.after.ImportOf(s, to).Order {
				next++
			} else if to != wasm.Removed && to >= next {
				return false
			}
		}
	}
	return true
}

// isWritten reports whether a function that stays writes g.
func (c *itemComparer) isWritten(g wasm.GlobalIdx) (written bool) {
	for f := range uint32(len(c.before.Funcs)) {
		if c.before.Globals[g].Mutable && c.r.Map(wasm.FuncSpace, f) != wasm.Removed {
			eachIndexedIn(&c.before.Funcs[f], func(in wasm.Instr) { written = written || in.Op == wasm.GlobalSet && in.Global() == g })
		}
	}
	return written
}

func (c *itemComparer) sameItem(s wasm.Space, i, to uint32) bool {
	switch before, after := c.before, c.after; s {
	case wasm.FuncSpace:
		return c.retyped != nil && c.retyped(wasm.FuncIdx(i)) || c.sameType(before.Funcs[i].Type, after.Funcs[to].Type)
	case wasm.TableSpace:
		x, y := &before.Tables[i], &after.Tables[to]
		return x.Type.MapIndices(c.renumbered) == y.Type && x.Limits == y.Limits && c.sameExpr(x.Init, y.Init)
	case wasm.MemorySpace:
		return before.Memories[i].Limits == after.Memories[to].Limits
	case wasm.GlobalSpace:
		// A private one may become immutable. Each function that wrote it must then be shown to have changed nothing.
		x, y := &before.Globals[i], &after.Globals[to]
		frozen := x.Mutable && x.Import == nil && !y.Mutable && !c.isExposed(s, to)
		return x.Type.MapIndices(c.renumbered) == y.Type && (x.Mutable == y.Mutable || frozen) && c.sameExpr(x.Init, y.Init)
	}
	return c.sameType(c.before.Tags[i].Type, c.after.Tags[to].Type)
}

// isExposed reports whether the host can get hold of an item of the module after.
func (c *itemComparer) isExposed(s wasm.Space, index uint32) (exposed bool) {
	m := c.after
	find := wasm.Visitor(func(in wasm.Space, i uint32) { exposed = exposed || in == s && i == index })
	for _, e := range m.Exports {
		find(e.Kind.Space(), e.Index)
	}
	if s != wasm.FuncSpace {
		return exposed
	}
	for _, holder := range [...]wasm.Space{wasm.TableSpace, wasm.GlobalSpace, wasm.ElemSpace} {
		for i := range uint32(m.Len(holder)) {
			if holder != wasm.ElemSpace || m.Elems[i].Mode != wasm.Active || c.uses().open[m.Elems[i].Table] {
				m.MapItem(holder, i, find)
			}
		}
	}
	return exposed || c.uses().referenced[wasm.FuncIdx(index)]
}

func (c *itemComparer) uses() *tableUses {
	if c.tables == nil {
		c.tables = findTableUses(c.after)
	}
	return c.tables
}
