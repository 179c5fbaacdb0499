package gen

import (
	"slices"

	"wopt/wasm"
)

// focus is a local that holds an object, which the code being written should mostly work on.
type focus struct {
	local wasm.LocalIdx
	class *class
}

// place is a field of a class, or an array's element.
type place struct {
	*class
	at int
}

func (p place) field() field { return p.fields[p.at] }

// reachable reports whether code here can get an object of class c.
func (g *generator) reachable(c *class) bool {
	return g.inhabited(c) || slices.ContainsFunc(g.focus, func(f focus) bool { return f.class.extends(c) })
}

// somePlace picks a field that suits. It prefers those of the objects in focus.
func (g *generator) somePlace(suits func(field) bool) (place, bool) {
	var all, focused []place
	for _, c := range g.classes {
		for _, at := range c.ownFields() {
			if !g.reachable(c) || !suits(c.fields[at]) {
				continue
			}
			if all = append(all, place{c, at}); len(g.focus) > 0 && g.focus[len(g.focus)-1].class.extends(c) {
				focused = append(focused, place{c, at})
			}
		}
	}
	if g.chance(75) && len(focused) > 0 {
		all = focused
	}
	return pickWhere(g, all, func(place) bool { return true })
}

// deepestNesting bounds the allocations that are operands of others, where null will do.
const deepestNesting = 2

// allocate pushes a new object of type t, or null where there is none to make.
func (g *generator) allocate(t wasm.ValType) {
	c, ok := pickWhere(g, g.classes, func(c *class) bool { return c.made && g.fits(c.ref(false), t) })
	switch {
	case g.fits(wasm.RefTo(wasm.HeapI31, false), t) && (!ok || g.nesting >= deepestNesting || g.chance(25)):
		g.value(wasm.I32)
		g.op(wasm.RefI31)
	case t.Nullable() && (!ok || g.nesting >= deepestNesting):
		g.emit(wasm.Zero(t))
	default:
		g.construct(c)
	}
}

// construct pushes a new object of exactly class c.
func (g *generator) construct(c *class) {
	g.nesting++
	defer func() { g.nesting-- }()
	switch {
	case c.isArray:
		g.constructArray(c)
		return
	case c.virtual:
		g.index(wasm.GlobalGet, uint32(c.vtable))
		g.i32(c.id)
		g.index(wasm.GlobalGet, uint32(c.interfaces))
	case g.chance(15) && !slices.ContainsFunc(c.fields, func(f field) bool { return !f.Type.Unpacked().Defaultable() }):
		g.index(wasm.StructNewDefault, uint32(c.index))
		return
	}
	for _, at := range c.ownFields() {
		g.content(place{c, at})
	}
	g.index(wasm.StructNew, uint32(c.index))
}

// content pushes a value for a field, nearly always by its habit.
func (g *generator) content(p place) {
	f := p.field()
	t := f.Type.Unpacked()
	if g.chance(4) {
		g.value(t)
		return
	}
	if g.fits(f.holds, t) {
		t = f.holds
	}
	if !f.stable {
		g.value(t)
		return
	}
	seed := f.seed
	if f.byClass {
		seed += uint64(p.id)
	}
	g.replay(seed, false, 0, func() { g.constantValue(t) })
}

// constantValue pushes a value with instructions that a constant expression may hold, but for the fields of a new object.
func (g *generator) constantValue(t wasm.ValType) {
	global, ok := pickWhere(g, g.constants, func(i wasm.GlobalIdx) bool { return g.fits(g.m.Globals[i].Type, t) })
	switch {
	case ok && g.chance(70):
		g.index(wasm.GlobalGet, uint32(global))
	case !t.IsRef() || t.Nullable() && g.chance(30):
		g.emit(g.literal(t))
	case t == wasm.ExternRef:
		g.constantValue(anyRef)
		g.op(wasm.ExternConvertAny)
	default:
		g.freshReference(t)
	}
}

// object pushes a reference to a c that is seldom null.
func (g *generator) object(c *class) {
	f, focused := pickWhere(g, g.focus, func(f focus) bool { return f.class.extends(c) })
	switch roll := g.IntN(100); {
	case focused && (roll < 80 || !g.inhabited(c)):
		g.get(f.local)
	case g.rash():
		g.value(c.ref(true))
	case roll%2 == 0:
		g.value(c.ref(false))
	default:
		g.orElse(c.ref(false), func() { g.value(c.ref(true)) }, func() { g.allocate(c.ref(false)) })
	}
}

// orElse pushes what first does, unless that is null.
func (g *generator) orElse(t wasm.ValType, first, second func()) {
	found := g.begin(wasm.Block, nil, []wasm.ValType{t})
	first()
	g.branch(wasm.BrOnNonNull, found)
	second()
	g.end()
}

// heapReference pushes an object, or null.
func (g *generator) heapReference(t wasm.ValType) {
	narrower, isNarrower := pickWhere(g, g.types, func(other wasm.ValType) bool { return other != t && g.fits(other, t) })
	singleton, isSingleton := pickWhere(g, g.singletons, func(i wasm.GlobalIdx) bool { return g.fits(wasm.RefTo(g.m.Globals[i].Type.Heap(), false), t) })
	switch roll := g.IntN(20); {
	case roll < 5 && g.readFor(t), roll < 7 && g.callVirtualFor(t):
	case roll < 9 && isNarrower:
		g.value(narrower)
	case roll < 11 && isSingleton:
		g.singleton(singleton)
	case roll < 12 && t == anyRef:
		g.value(wasm.ExternRef)
		g.op(wasm.AnyConvertExtern)
	case roll < 14:
		g.sureCast(t)
	case roll < 17:
		g.castOrAllocate(t)
	default:
		g.allocate(t)
	}
}

// singleton pushes the object in a global, which it makes on first use.
func (g *generator) singleton(global wasm.GlobalIdx) {
	t := wasm.RefTo(g.m.Globals[global].Type.Heap(), false)
	get := func() { g.index(wasm.GlobalGet, uint32(global)) }
	create := func() {
		g.allocate(t)
		g.index(wasm.GlobalSet, uint32(global))
	}
	if g.chance(50) {
		g.orElse(t, get, func() { create(); get(); g.op(wasm.RefAsNonNull) })
		return
	}
	get()
	g.op(wasm.RefIsNull)
	g.when(create)
	get()
	g.op(wasm.RefAsNonNull)
}

// readFor pushes a field that fits t, if there is one to read.
func (g *generator) readFor(t wasm.ValType) bool {
	p, ok := g.somePlace(func(f field) bool { return !f.unread && g.fits(f.Type.Unpacked(), t) })
	if ok {
		g.object(p.class)
		g.read(p)
	}
	return ok
}

// read replaces the object on the stack with one of its fields.
func (g *generator) read(p place) {
	ops := []wasm.Op{wasm.StructGet, wasm.StructGetS, wasm.StructGetU}
	if p.isArray {
		ops = []wasm.Op{wasm.ArrayGet, wasm.ArrayGetS, wasm.ArrayGetU}
		g.length(arrayLength - 1)
	}
	in := wasm.Instr{Op: ops[0], A: uint32(p.index), B: uint32(p.at)}
	if t := p.field().Type; t != t.Unpacked() {
		in.Op = pick(g.dice, ops[1:]...)
	}
	g.emit(in)
}

// write sets a field of the object on the stack.
func (g *generator) write(p place) {
	in := wasm.Instr{Op: wasm.StructSet, A: uint32(p.index), B: uint32(p.at)}
	if p.isArray {
		in.Op = wasm.ArraySet
		g.length(arrayLength - 1)
	}
	g.content(p)
	g.emit(in)
}

// heapRead pushes a number that comes from objects.
func (g *generator) heapRead(t wasm.ValType) {
	array, isArray := pickWhere(g, g.classes, func(c *class) bool { return c.isArray && g.inhabited(c) })
	switch roll := g.IntN(20); {
	case roll < 11 && g.readFor(t), roll < 14 && g.callVirtualFor(t):
	case t != wasm.I32:
		g.leaf(t)
	case roll < 16:
		from := g.someObjectType()
		g.value(from)
		g.index(wasm.RefTest, uint32(g.castTarget(from)))
	case roll == 16 && isArray:
		g.object(array)
		g.op(wasm.ArrayLen)
	case roll == 17:
		g.value(wasm.RefTo(wasm.HeapI31, g.rash()))
		g.op(pick(g.dice, wasm.I31GetS, wasm.I31GetU))
	default:
		c := pick(g.dice, g.classes...)
		t := pick(g.dice, eqRef, c.ref(true), c.root().ref(true))
		pick(g.dice, g.value, g.constantValue)(t)
		pick(g.dice, g.value, g.constantValue)(t)
		g.op(wasm.RefEq)
	}
}

func (g *generator) writablePlace() (place, bool) {
	heedless := g.chance(8)
	return g.somePlace(func(f field) bool { return f.Mutable && (!f.final || heedless) })
}

func (g *generator) heapWrite() {
	switch p, ok := g.writablePlace(); {
	case !ok:
		g.mark()
	case p.isArray && g.chance(50):
		g.bulkArray(p)
	default:
		g.object(p.class)
		g.write(p)
	}
}

func (g *generator) showField() {
	p, ok := g.somePlace(func(f field) bool { return !f.unread })
	if !ok {
		g.show()
		return
	}
	g.object(p.class)
	g.read(p)
	g.observe(p.field().Type.Unpacked())
}

// focusOn takes an object of class c off the stack, and calls use while it is in focus.
func (g *generator) focusOn(c *class, use func(wasm.LocalIdx)) {
	g.borrow(c.ref(g.chance(50)), func(local wasm.LocalIdx) {
		if !g.locals[local].Nullable() {
			g.op(wasm.RefAsNonNull)
		}
		g.set(local)
		g.focus = append(g.focus, focus{local, c})
		use(local)
		g.focus = g.focus[:len(g.focus)-1]
	})
}

// useObjects writes statements that mostly work on the objects in focus.
func (g *generator) useObjects() {
	for range g.between(1, 4) {
		pick(g.dice, g.heapWrite, g.heapWrite, g.showField, g.showField, g.showField, g.callVirtual, g.statement, g.statement,
			func() { g.guarded(g.heapWrite) })()
		if g.spent() {
			break
		}
	}
	g.showField()
}

// temporary makes an object, sets its fields as a constructor would, and uses it. It may escape, on some paths or all.
func (g *generator) temporary() {
	c, _ := pickWhere(g, g.classes, func(c *class) bool { return c.made })
	g.construct(c)
	g.focusOn(c, func(local wasm.LocalIdx) {
		for _, at := range c.ownFields() {
			if c.fields[at].Mutable && g.chance(50) {
				g.get(local)
				g.write(place{c, at})
			}
		}
		g.useObjects()
		switch g.IntN(8) {
		case 0:
			g.guarded(func() { g.construct(c); g.set(local) })
		case 1:
			g.countDown(func(more func()) {
				head := g.begin(wasm.Loop, nil, nil)
				g.useObjects()
				g.construct(c)
				g.set(local)
				more()
				g.branch(wasm.BrIf, head)
				g.end()
			})
		case 2:
			g.guarded(func() { g.get(local); g.escape(c) })
		case 3:
			g.get(local)
			g.escape(c)
		case 4:
			g.get(local)
			g.focusOn(c.root(), func(wasm.LocalIdx) { g.useObjects() })
		default:
			return
		}
		g.useObjects()
	})
}

// boxes merges new objects and reads only a field of the result. An object in that field, or null, is then merged with another.
func (g *generator) boxes() {
	p, ok := g.somePlace(func(f field) bool { return !f.Mutable && f.Type.IsRef() })
	if !ok || !p.made || p.isArray {
		g.temporary()
		return
	}
	merge := func(t wasm.ValType, first func(), second *class) {
		g.condition()
		g.either([]wasm.ValType{t}, first, func() { g.mark(); g.construct(second) })
	}
	t := p.field().Type
	merge(p.ref(false), func() { g.construct(p.class) }, p.class)
	g.read(p)
	inner, ok := pickWhere(g, g.classes, func(c *class) bool { return c.made && wasm.DefinedHeap(c.index) == t.Heap() })
	if !ok {
		g.observe(t)
		return
	}
	g.borrow(t, func(held wasm.LocalIdx) {
		g.set(held)
		merge(t, func() { g.get(held) }, inner)
		g.set(held)
		for _, at := range inner.ownFields() {
			if q := (place{inner, at}); !q.field().Mutable {
				g.guarded(func() {
					g.get(held)
					g.read(q)
					g.observe(q.field().Type.Unpacked())
				})
			}
		}
	})
}

// escape takes an object of class c off the stack, and puts it where other code may find it.
func (g *generator) escape(c *class) {
	global, isGlobal := pickWhere(g, g.globals, func(i wasm.GlobalIdx) bool {
		return g.m.Globals[i].Mutable && g.fits(c.ref(false), g.m.Globals[i].Type)
	})
	local, isLocal := pickWhere(g, g.vars, func(l wasm.LocalIdx) bool { return g.fits(c.ref(false), g.locals[l]) })
	g.op(wasm.RefAsNonNull)
	switch roll := g.IntN(3); {
	case roll == 0 && isGlobal:
		g.index(wasm.GlobalSet, uint32(global))
	case roll < 2 && isLocal:
		g.set(local)
	default:
		g.obscure(c.ref(false))
		g.observe(anyRef)
	}
}

// aliases reads and writes through two references that may be to one object.
func (g *generator) aliases() {
	c, _ := pickWhere(g, g.classes, g.inhabited)
	g.object(c)
	g.focusOn(c, func(first wasm.LocalIdx) {
		other := pick(g.dice, c, c.root())
		g.choose(other.ref(true), func() { g.get(first) }, func() { g.object(other) }, g.condition)
		g.focusOn(other, func(wasm.LocalIdx) {
			g.useObjects()
			g.useObjects()
		})
	})
}
