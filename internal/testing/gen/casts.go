package gen

import "wopt/wasm"

// someObjectType picks a type that there can be values of.
func (g *generator) someObjectType() wasm.ValType {
	if t, ok := pickWhere(g, g.types, g.isObject); ok && g.chance(60) {
		return t
	}
	return pick(g.dice, anyRef, eqRef, pick(g.dice, g.classes...).root().ref(true))
}

// classBelow picks a class that a value of type from may have.
func (g *generator) classBelow(from wasm.ValType) (*class, bool) {
	return pickWhere(g, g.classes, func(c *class) bool { return g.fits(c.ref(false), from) })
}

// castTarget picks a type to test a value against. It is seldom one that the value cannot have.
func (g *generator) castTarget(from wasm.ValType) wasm.ValType {
	c, ok := g.classBelow(from)
	switch roll := g.IntN(10); {
	case roll == 0:
		return wasm.RefTo(pick(g.dice, wasm.HeapI31, wasm.HeapStruct, wasm.HeapArray, wasm.HeapEq, wasm.HeapNone), g.chance(30))
	case roll == 1 || !ok:
		c = pick(g.dice, g.classes...)
	}
	return c.ref(g.chance(25))
}

// obscure hides the type of the object on the stack, and leaves an anyref. It may go through the host.
func (g *generator) obscure(t wasm.ValType) {
	echo, isEcho := pickWhere(g, upTo[wasm.FuncIdx](g.m.NumImports(wasm.FuncSpace)), func(f wasm.FuncIdx) bool {
		params := g.m.FuncType(f).Params
		return len(params) == 1 && params[0] == wasm.ExternRef && g.affords(f)
	})
	switch roll := g.IntN(4); {
	case roll < 2 && isEcho:
		g.op(wasm.ExternConvertAny)
		g.borrow(wasm.ExternRef, func(local wasm.LocalIdx) {
			g.tee(local)
			g.index(wasm.Call, uint32(echo))
			g.cost += g.repeats * g.funcs[echo].cost
			g.consumeAll(g.m.FuncType(echo).Results)
			g.get(local)
		})
		g.op(wasm.AnyConvertExtern)
	case roll == 0:
		g.op(wasm.ExternConvertAny, wasm.AnyConvertExtern)
	case roll == 1:
		g.within(wasm.Block, []wasm.ValType{t}, []wasm.ValType{anyRef}, func() {})
	default:
		g.borrow(anyRef, g.tee)
	}
}

// sureCast pushes a value of type t by a cast that seldom fails.
func (g *generator) sureCast(t wasm.ValType) {
	if g.rash() {
		g.value(g.someObjectType())
	} else {
		g.value(t)
		g.obscure(t)
	}
	if !t.Nullable() && g.chance(30) {
		g.index(wasm.RefCast, uint32(wasm.RefTo(t.Heap(), true)))
		g.op(wasm.RefAsNonNull)
		return
	}
	g.index(wasm.RefCast, uint32(t))
}

// branchOnCast writes br_on_cast or br_on_cast_fail, for a value of type from.
func (g *generator) branchOnCast(op wasm.Op, label labelRef, from, to wasm.ValType) {
	if !g.fits(to, from) {
		from = anyRef
	}
	g.emit(wasm.Instr{Op: op, A: uint32(g.depthOf(label)), Bits: uint64(from) | uint64(to)<<32})
}

// ifIs tests the value of type from on the stack, in one of the ways that compilers spell that.
// Then finds it on the stack as a value of type to. Both arms leave results.
func (g *generator) ifIs(from, to wasm.ValType, results []wasm.ValType, then, otherwise func()) {
	g.borrow(wasm.RefTo(from.Heap(), true), func(local wasm.LocalIdx) {
		g.set(local)
		from := g.locals[local]
		way := g.IntN(3)
		if way == 0 {
			g.get(local)
			g.index(wasm.RefTest, uint32(to))
			g.either(results, func() { g.get(local); g.index(wasm.RefCast, uint32(to)); then() }, otherwise)
			return
		}
		op, carries, first, second := wasm.BrOnCastFail, anyRef, then, func() { g.op(wasm.Drop); otherwise() }
		if way == 1 {
			op, carries, first, second = wasm.BrOnCast, to, second, first
		}
		done := g.begin(wasm.Block, nil, results)
		taken := g.begin(wasm.Block, nil, []wasm.ValType{carries})
		g.labels[taken].open = false
		g.get(local)
		g.branchOnCast(op, taken, from, to)
		first()
		g.branch(wasm.Br, done)
		g.end()
		second()
		g.end()
	})
}

func (g *generator) castOrAllocate(t wasm.ValType) {
	from := g.someObjectType()
	g.value(from)
	g.ifIs(from, t, []wasm.ValType{t}, func() {}, func() { g.allocate(t) })
}

// typeSwitch uses an object as what a test, or its class id, shows it to be.
func (g *generator) typeSwitch() {
	from := g.someObjectType()
	c, ok := g.classBelow(from)
	if !ok {
		c = pick(g.dice, g.classes...)
	}
	use := func() { g.focusOn(c, func(wasm.LocalIdx) { g.useObjects() }) }
	if root := c.root(); !c.virtual || g.chance(70) {
		g.value(from)
		g.ifIs(from, c.ref(false), nil, use, pick(g.dice, g.mark, g.statement))
	} else {
		g.object(root)
		g.focusOn(root, func(local wasm.LocalIdx) {
			g.get(local)
			g.structGet(root.index, idField)
			g.i32(c.id)
			g.op(wasm.I32Eq)
			g.when(func() { g.get(local); g.index(wasm.RefCast, uint32(c.ref(g.chance(30)))); use() })
		})
	}
}

// digestReference turns the reference on the stack into an i32 that tells something of its type, identity or fields.
func (g *generator) digestReference(t wasm.ValType) {
	if t == wasm.ExternRef {
		g.op(wasm.AnyConvertExtern)
		t = anyRef
	}
	p, isPlace := g.somePlace(func(f field) bool { return !f.unread && !f.Type.IsRef() })
	switch roll := g.IntN(10); {
	case !g.isObject(t) && t != wasm.ExnRef && roll < 4 && len(g.selectors) > 0:
		s := pick(g.dice, g.selectors...)
		g.index(wasm.RefTest, uint32(refTo(pick(g.dice, s.typ, s.override), false)))
	case !g.isObject(t) || roll < 2:
		g.op(wasm.RefIsNull)
	case roll < 4 && g.fits(t, eqRef) && len(g.constants) > 0:
		g.constantValue(wasm.RefTo(t.Heap(), true))
		g.op(wasm.RefEq)
	case roll < 8 && isPlace && g.fits(p.root().ref(false), t) || isPlace && g.fits(t, p.ref(true)):
		g.ifIs(t, p.ref(false), []wasm.ValType{wasm.I32}, func() { g.read(p); g.digest(p.field().Type.Unpacked()) }, func() { g.i32(7) })
	default:
		g.index(wasm.RefTest, uint32(g.castTarget(t)))
	}
}
