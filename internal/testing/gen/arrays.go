package gen

import "wopt/wasm"

// arrayLength is the least length of the arrays that a module makes.
const arrayLength = 4

// declareArraySegments gives most array types a passive segment to be filled from.
func (g *generator) declareArraySegments() {
	for _, c := range g.classes {
		if !c.isArray || g.chance(30) {
			continue
		}
		if t := c.fields[0].Type; t.IsRef() {
			elem := wasm.Elem{Mode: wasm.Passive, Type: t}
			for range arrayLength + 2 {
				elem.Items = append(elem.Items, g.constant(func() { g.content(place{class: c}) }))
			}
			c.segment, c.hasSegment = uint32(len(g.arrayElems)), true
			g.arrayElems = append(g.arrayElems, elem)
			continue
		}
		data := wasm.Data{Mode: wasm.Passive}
		for widest := 16; len(data.Bytes) < widest*(arrayLength+2); {
			data.Bytes = append(data.Bytes, g.someBytes()...)
		}
		c.segment, c.hasSegment = uint32(len(g.m.Datas)), true
		g.m.Datas = append(g.m.Datas, data)
	}
}

// fromSegment writes one of two ops, whichever suits the segment of an array type.
func (g *generator) fromSegment(c *class, data, elem wasm.Op) {
	in := wasm.Instr{Op: data, A: uint32(c.index), B: c.segment}
	if c.fields[0].Type.IsRef() {
		in.Op, in.B = elem, in.B+uint32(len(g.m.Elems))
	}
	g.emit(in)
}

func (g *generator) constructArray(c *class) {
	length, element := arrayLength+pick(g.dice, 0, 0, 0, 1), place{class: c}
	pushLength := func() {
		if g.i32(length); !g.inConstant && g.chance(20) {
			g.length(1)
			g.op(wasm.I32Add)
		}
	}
	switch roll := g.IntN(10); {
	case roll < 3 && c.hasSegment && !g.inConstant:
		g.i32(g.IntN(2))
		g.i32(length)
		g.fromSegment(c, wasm.ArrayNewData, wasm.ArrayNewElem)
	case roll < 5 && element.field().Type.Unpacked().Defaultable():
		pushLength()
		g.index(wasm.ArrayNewDefault, uint32(c.index))
	case roll < 8 || g.nesting > 1:
		g.content(element)
		pushLength()
		g.index(wasm.ArrayNew, uint32(c.index))
	default:
		for range length {
			g.content(element)
		}
		g.emit(wasm.Instr{Op: wasm.ArrayNewFixed, A: uint32(c.index), B: uint32(length)})
	}
}

// bulkArray writes several elements of an array at once.
func (g *generator) bulkArray(p place) {
	half := func() { g.length(arrayLength / 2) }
	g.object(p.class)
	half()
	switch roll := g.IntN(4); {
	case roll == 0 && p.hasSegment:
		half()
		half()
		g.fromSegment(p.class, wasm.ArrayInitData, wasm.ArrayInitElem)
	case roll < 2:
		g.content(p)
		half()
		g.index(wasm.ArrayFill, uint32(p.index))
	default:
		from, _ := pickWhere(g, g.classes, func(c *class) bool { return c.isArray && g.reachable(c) && g.fits(c.fields[0].Type, p.field().Type) })
		g.object(from)
		half()
		half()
		g.emit(wasm.Instr{Op: wasm.ArrayCopy, A: uint32(p.index), B: uint32(from.index)})
	}
}
