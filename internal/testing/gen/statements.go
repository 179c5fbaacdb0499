package gen

import (
	"slices"

	"wopt/wasm"
)

// statementKinds are the kinds of code that leave the stack as it was.
var statementKinds = []kind[func(*generator)]{
	{10, (*generator).assign, 0},
	{6, (*generator).show, 0},
	{6, (*generator).conditional, 0},
	{4, (*generator).block, 0},
	{4, (*generator).exit, 0},
	{5, (*generator).loop, 0},
	{2, (*generator).switchOn, 0},
	{3, (*generator).machine, 0},
	{2, (*generator).dispatchLoop, 0},
	{3, (*generator).correlatedTests, 0},
	{2, (*generator).flagThenTest, 0},
	{2, (*generator).commonEnds, 0},
	{3, (*generator).repetition, 0},
	{2, (*generator).rotate, 0},
	{3, (*generator).holdOnStack, 0},
	{3, (*generator).passThrough, wasm.FeatureMultiValue},
	{1, (*generator).discard, 0},
	{1, (*generator).parallelChoices, 0},
	{3, (*generator).guardedTrap, 0},
	{5, (*generator).callAny, 0},
	{2, (*generator).callIndirect, 0},
	{5, (*generator).store, 0},
	{4, (*generator).nearbyAccesses, 0},
	{3, (*generator).updateGlobal, 0},
	{1, (*generator).grow, 0},
	{3, (*generator).bulkMemory, wasm.FeatureBulkMemory},
	{2, (*generator).changeTable, wasm.FeatureBulkMemory},
	{10, (*generator).try, wasm.FeatureExceptions},
	{10, (*generator).try, wasm.FeatureLegacyExceptions},
	{5, (*generator).testReference, wasm.FeatureFunctionReferences},
	{4, (*generator).heapWrite, wasm.FeatureGC},
	{2, (*generator).callVirtual, wasm.FeatureGC},
	{1, (*generator).temporary, wasm.FeatureGC},
	{1, (*generator).aliases, wasm.FeatureGC},
	{1, (*generator).boxes, wasm.FeatureGC},
	{1, (*generator).typeSwitch, wasm.FeatureGC},
	{3, (*generator).wideArithmetic, wasm.FeatureWideArithmetic},
}

func (g *generator) statement() {
	g.depth++
	if g.spent() {
		g.mark()
	} else {
		pick(g.dice, g.statements...)(g)
	}
	g.depth--
}

func (g *generator) someStatements() {
	for range pick(g.dice, 1, 1, 2, 3) {
		g.statement()
		if g.spent() {
			return
		}
	}
}

func (g *generator) maybeStatement() {
	if g.chance(50) {
		g.statement()
	}
}

// mark writes a short statement with a visible effect.
func (g *generator) mark() {
	local, ok := g.variable(g.intType())
	if t := g.anyType(); !ok || g.chance(30) {
		g.leaf(t)
		g.consume(t)
		return
	}
	t := g.locals[local]
	g.get(local)
	g.leaf(t)
	g.typed(t, pick(g.dice, "add", "add", "sub", "xor", "mul"))
	g.set(local)
}

func (g *generator) assign() {
	t := g.anyType()
	g.value(t)
	g.consume(t)
}

func (g *generator) show() {
	t := g.anyType()
	g.value(t)
	g.observe(t)
}

// discard computes a value only for its traps and effects.
func (g *generator) discard() {
	g.value(g.anyType())
	g.op(pick(g.dice, []wasm.Op{wasm.Drop}, []wasm.Op{wasm.Nop, wasm.Drop})...)
}

// consume takes a value off the stack, mostly into a variable.
func (g *generator) consume(t wasm.ValType) {
	switch local, ok := g.variable(t); {
	case g.chance(6):
		g.op(wasm.Drop)
	case ok && g.chance(80):
		g.set(local)
	default:
		g.observe(t)
	}
}

func (g *generator) consumeAll(types []wasm.ValType) {
	for _, t := range slices.Backward(types) {
		g.consume(t)
	}
}

// observe takes a value off the stack and mixes every bit of it into the sink.
func (g *generator) observe(t wasm.ValType) {
	g.digest(t)
	g.index(wasm.GlobalGet, uint32(g.sink))
	g.i32(31)
	g.op(wasm.I32Mul, wasm.I32Add)
	g.index(wasm.GlobalSet, uint32(g.sink))
}

// digest turns the value on the stack into an i32.
func (g *generator) digest(t wasm.ValType) {
	const largePrime = 1<<32 - 5
	switch {
	case t.IsRef() && g.has(wasm.FeatureGC):
		g.digestReference(t)
	case t.IsRef():
		g.op(wasm.RefIsNull)
	case t == wasm.F32:
		g.op(wasm.I32ReinterpretF32)
	case t == wasm.F64:
		g.op(wasm.I64ReinterpretF64)
		g.digest(wasm.I64)
	case t == wasm.I64:
		g.emit(wasm.ConstI64(largePrime))
		g.op(wasm.I64RemU, wasm.I32WrapI64)
	case t == wasm.V128:
		g.borrow(t, func(v wasm.LocalIdx) {
			g.tee(v)
			g.op(wasm.I64x2ExtractLane)
			g.emit(wasm.ConstI64(5))
			g.op(wasm.I64Rotl)
			g.get(v)
			g.emit(wasm.Instr{Op: wasm.I64x2ExtractLane, Small: 1})
			g.op(wasm.I64Add)
		})
		g.digest(wasm.I64)
	}
}

func (g *generator) updateGlobal() {
	t := g.anyType()
	global, ok := g.global(t, true)
	if !ok {
		g.assign()
		return
	}
	for again := true; again; again = !g.spent() && g.chance(35) {
		if g.chance(50) {
			g.index(wasm.GlobalGet, uint32(global))
			g.combine(t)
		} else {
			g.value(t)
		}
		g.index(wasm.GlobalSet, uint32(global))
		if g.chance(40) {
			g.statement()
			g.index(wasm.GlobalGet, uint32(global))
			g.consume(t)
		}
	}
}

// rotate moves values round among variables, so that the copies on an edge form a cycle.
func (g *generator) rotate() {
	t := g.anyType()
	ring := slices.DeleteFunc(slices.Clone(g.vars), func(l wasm.LocalIdx) bool { return g.locals[l] != t })
	g.Shuffle(len(ring), func(i, j int) { ring[i], ring[j] = ring[j], ring[i] })
	ring = ring[:min(len(ring), g.between(2, 3))]
	if len(ring) < 2 {
		g.assign()
		return
	}
	for _, local := range ring {
		g.get(local)
	}
	if g.chance(30) {
		g.combine(t)
	}
	for i := range ring {
		g.set(ring[(len(ring)-i)%len(ring)])
	}
}

// holdOnStack keeps values on the stack while other code changes what they came from.
func (g *generator) holdOnStack() {
	types := g.someTypes(1, 3)
	for _, t := range types {
		g.value(t)
		g.maybeStatement()
	}
	for _, t := range slices.Backward(types) {
		g.maybeStatement()
		if g.chance(30) {
			g.combine(t)
		}
		g.consume(t)
	}
}

// repetition writes nearly the same code several times, here and in other functions.
func (g *generator) repetition() {
	budget := g.budget
	for range g.between(1, 5) {
		g.recurring(12, func() {
			for g.budget > 0 {
				pick(g.dice, g.assign, g.assign, g.store, g.store, g.show, g.callAny, g.conditional, g.exit, g.loop, g.rotate)()
			}
		})
		pick(g.dice, func() {}, g.mark, func() { g.guarded(g.leave) })()
	}
	g.budget = budget - 40
}

func (g *generator) wideArithmetic() {
	op := pick(g.dice, wasm.I64Add128, wasm.I64Sub128, wasm.I64MulWideS, wasm.I64MulWideU)
	g.push(op.Info().Params)
	g.op(op)
	g.consumeAll(op.Info().Results)
}
