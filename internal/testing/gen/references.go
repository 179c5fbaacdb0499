package gen

import (
	"slices"

	"wopt/wasm"
)

// reference pushes a reference of type t.
func (g *generator) reference(t wasm.ValType) {
	table, isTable := g.table(t)
	switch roll := g.IntN(10); {
	case roll < 4 && isTable:
		g.tableIndex(table)
		g.index(wasm.TableGet, uint32(table))
	case !t.Nullable() && g.rash():
		g.value(wasm.RefTo(t.Heap(), true))
		g.op(wasm.RefAsNonNull)
	case g.isObject(t):
		g.heapReference(t)
	case roll < 7 && g.has(wasm.FeatureGC) && g.readFor(t):
	case g.has(wasm.FeatureGC) && t == wasm.ExternRef:
		g.value(anyRef)
		g.op(wasm.ExternConvertAny)
	default:
		g.freshReference(t)
	}
}

// knownReference often pushes a variable or a global of a subtype of t, and reports whether it did.
func (g *generator) knownReference(t wasm.ValType) bool {
	local, isLocal := pickWhere(g, g.vars, func(l wasm.LocalIdx) bool { return g.fits(g.locals[l], t) })
	focused, isFocused := pickWhere(g, g.focus, func(f focus) bool { return g.fits(g.locals[f.local], t) })
	global, isGlobal := pickWhere(g, g.globals, func(i wasm.GlobalIdx) bool { return g.fits(g.m.Globals[i].Type, t) })
	switch roll := g.IntN(10); {
	case roll < 2 && isFocused:
		g.get(focused.local)
	case roll < 5 && isLocal:
		g.get(local)
	case roll < 8 && isGlobal:
		g.index(wasm.GlobalGet, uint32(global))
	default:
		return false
	}
	return true
}

// freshReference pushes a reference that comes from no variable, and is not null if that can be helped.
func (g *generator) freshReference(t wasm.ValType) {
	switch {
	case t.Heap() == wasm.HeapFunc:
		g.index(wasm.RefFunc, uint32(g.IntN(int(g.leaves))))
	case g.isObject(t):
		g.allocate(t)
	case g.m.TopHeap(t.Heap()) == wasm.HeapFunc:
		g.closure(t)
	default:
		g.emit(wasm.Zero(t))
	}
}

// testReference branches on whether a reference is null, and uses it where it is not.
func (g *generator) testReference() {
	if f, ok := g.callee(func([]wasm.ValType) bool { return true }); ok && g.chance(50) {
		g.callMaybeNull(f)
		return
	}
	t := g.anyType()
	if !t.IsRef() || !t.Nullable() {
		t = wasm.FuncRef
	}
	g.ifNotNull(t, func() { g.value(t) }, func(local wasm.LocalIdx) {
		g.maybeStatement()
		g.get(local)
		g.consume(t)
	})
}

// ifNotNull calls use with a non-null local, which is set only inside a block.
func (g *generator) ifNotNull(t wasm.ValType, push func(), use func(wasm.LocalIdx)) {
	nonNull := wasm.RefTo(t.Heap(), false)
	skip := g.begin(wasm.Block, nil, nil)
	if g.chance(50) {
		push()
		g.branch(wasm.BrOnNull, skip)
	} else {
		found := g.begin(wasm.Block, nil, []wasm.ValType{nonNull})
		g.labels[found].open = false
		push()
		g.branch(wasm.BrOnNonNull, found)
		g.branch(wasm.Br, skip)
		g.end()
	}
	g.borrow(nonNull, func(local wasm.LocalIdx) {
		g.set(local)
		use(local)
	})
	g.end()
}

// callMaybeNull calls through a typed reference that is f, a function like it, or null.
func (g *generator) callMaybeNull(f wasm.FuncIdx) {
	index := g.m.Funcs[f].Type
	t := wasm.RefTo(wasm.DefinedHeap(index), true)
	other := wasm.Zero(t)
	if i := slices.IndexFunc(g.m.Funcs[:f], func(fn wasm.Func) bool { return fn.Type == index }); i >= 0 && g.chance(50) {
		other = wasm.Instr{Op: wasm.RefFunc, A: uint32(i)}
	}
	push := func() {
		g.choose(t, func() { g.index(wasm.RefFunc, uint32(f)) }, func() { g.emit(other) }, g.condition)
	}
	call := func(target func()) {
		g.arguments(f)
		target()
		g.index(wasm.CallRef, uint32(index))
		g.consumeAll(g.m.Types[index].Results)
	}
	if g.rash() {
		call(func() { push(); g.op(pick(g.dice, wasm.Nop, wasm.RefAsNonNull)) })
		return
	}
	g.ifNotNull(t, push, func(local wasm.LocalIdx) {
		g.maybeStatement()
		call(func() { g.get(local) })
	})
}
