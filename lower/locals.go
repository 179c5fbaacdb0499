package lower

import (
	"cmp"
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// colorID names a local before the locals are numbered. A parameter's is its index.
type colorID uint32

type color struct {
	typ      wasm.ValType
	live     liveSet
	accesses uint32
	index    wasm.LocalIdx
}

// palette is the allocator's state for choosing locals.
type palette struct {
	colors    []color
	numParams int
	byType    []typeColors
	declared  []colorID // by index, after the parameters
}

type typeColors struct {
	typ    wasm.ValType
	colors []colorID
	next   int // where the search of the later colors goes on
}

// assignLocals gives each class the first local of its type that is free
// wherever the class is live, and returns how many locals there are.
func (a *allocator) assignLocals() int {
	f := a.f
	a.colors, a.byType = a.colors[:0], a.byType[:0]
	params := f.Module().FuncType(f.Index()).Params
	for _, t := range params {
		a.newColor(t)
	}
	a.numParams = len(params)
	for pass := range 2 {
		for id := classID(1); int(id) < len(a.classes); id++ {
			root := a.sets.Find(id)
			c := &a.classes[root]
			if c.live.len() == 0 || c.param != (pass == 0) {
				continue
			}
			if c.param {
				c.color = colorID(f.ParamIndex(c.value))
			} else {
				c.color = a.freeColor(c)
			}
			x := &a.colors[c.color]
			x.live.absorb(&c.live, &a.arena)
			x.accesses += c.accesses
		}
	}
	a.number()
	return len(a.colors)
}

// local returns the index of the local that holds v.
func (a *allocator) local(v ir.Value) uint32 {
	return uint32(a.colors[a.classes[a.find(v)].color].index)
}

// home is the local of a block's parameter.
type home struct {
	param ir.Value
	index wasm.LocalIdx
}

func (a *allocator) appendHomes(homes []home) []home {
	for _, b := range a.blocks {
		for _, p := range a.f.Params(b) {
			if a.classOf[p] != 0 {
				homes = append(homes, home{p, wasm.LocalIdx(a.local(p))})
			}
		}
	}
	return homes
}

func (a *allocator) colorsOf(t wasm.ValType) *typeColors {
	i := slices.IndexFunc(a.byType, func(x typeColors) bool { return x.typ == t })
	if i < 0 {
		i = len(a.byType)
		a.byType = slices.Grow(a.byType, 1)[:i+1]
		a.byType[i] = typeColors{typ: t, colors: a.byType[i].colors[:0]}
	}
	return &a.byType[i]
}

func (a *allocator) newColor(t wasm.ValType) colorID {
	id := colorID(len(a.colors))
	a.colors = append(a.colors, color{typ: t, index: wasm.LocalIdx(id)})
	list := a.colorsOf(t)
	list.colors = append(list.colors, id)
	return id
}

// shortIndices is how many locals have an index of one byte.
const shortIndices = 128

// freeColor tries the first colors in order, and then a bounded number of the rest in turn.
func (a *allocator) freeColor(c *class) colorID {
	t := a.f.Type(c.value)
	list := a.colorsOf(t)
	fits := func(id colorID) bool {
		return (!c.zeroed || int(id) >= a.numParams) && !a.colors[id].live.overlaps(&c.live)
	}
	early, late := list.colors[:min(len(list.colors), shortIndices)], list.colors[min(len(list.colors), shortIndices):]
	if i := slices.IndexFunc(early, fits); i >= 0 {
		return early[i]
	}
	for range min(len(late), shortIndices) {
		if id := late[list.next%len(late)]; fits(id) {
			return id
		}
		list.next++
	}
	return a.newColor(t)
}

// number gives the short indices to the busiest locals, and groups each band by type.
func (a *allocator) number() {
	a.declared = a.declared[:0]
	for id := a.numParams; id < len(a.colors); id++ {
		a.declared = append(a.declared, colorID(id))
	}
	short := min(len(a.declared), max(0, shortIndices-a.numParams))
	if short < len(a.declared) {
		slices.SortStableFunc(a.declared, func(x, y colorID) int { return cmp.Compare(a.colors[y].accesses, a.colors[x].accesses) })
	}
	slices.SortStableFunc(a.declared[:short], func(x, y colorID) int { return cmp.Compare(a.colors[y].typ, a.colors[x].typ) })
	slices.SortStableFunc(a.declared[short:], func(x, y colorID) int { return cmp.Compare(a.colors[x].typ, a.colors[y].typ) })
	for i, id := range a.declared {
		a.colors[id].index = wasm.LocalIdx(a.numParams + i)
	}
}
