package gen

import (
	"slices"

	"wopt/wasm"
)

func (g *generator) someTag() wasm.TagIdx { return wasm.TagIdx(g.IntN(len(g.m.Tags))) }

func (g *generator) throw() {
	if caught, ok := g.labelWhere(func(l label) bool { return l.caught }); ok && g.chance(60) {
		g.branch(wasm.Rethrow, caught)
		return
	}
	tag := g.someTag()
	g.push(g.m.TagType(tag).Params)
	g.index(wasm.Throw, uint32(tag))
}

func (g *generator) try() {
	results := g.resultTypes(0)
	g.tryFor(results)
	g.consumeAll(results)
}

func (g *generator) tryValue(t wasm.ValType) {
	if g.throws() {
		g.tryFor([]wasm.ValType{t})
	} else {
		g.blockValue(t)
	}
}

func (g *generator) tryFor(results []wasm.ValType) {
	if g.has(wasm.FeatureExceptions) {
		g.tryTable(results)
	} else {
		g.legacyTry(results)
	}
}

// risky writes code that is likely to throw, between changes that a handler can see.
func (g *generator) risky(results []wasm.ValType) {
	for range g.between(1, 2) {
		g.maybeStatement()
		if len(g.labels) < 8 && g.chance(20) {
			g.try()
		}
		pick(g.dice, g.callAny, g.callAny, func() { g.guarded(g.throw) }, func() { g.guarded(g.leave) })()
	}
	g.maybeStatement()
	if g.chance(10) {
		g.leave()
	} else {
		g.push(results)
	}
}

func (g *generator) handler(payload, results []wasm.ValType) {
	g.consumeAll(payload)
	g.statement()
	if g.chance(20) {
		g.guarded(g.throw)
	}
	g.push(results)
}

func (g *generator) legacyTry(results []wasm.ValType) {
	try := g.begin(wasm.Try, nil, results)
	g.risky(results)
	if g.chance(30) {
		g.labels = g.labels[:try]
		g.index(wasm.Delegate, uint32(g.IntN(len(g.labels))))
		return
	}
	g.labels[try].caught = true
	for range pick(g.dice, 0, 1, 1, 2) {
		tag := g.someTag()
		g.index(wasm.CatchTag, uint32(tag))
		g.handler(g.m.TagType(tag).Params, results)
	}
	if g.chance(60) {
		g.op(wasm.CatchAll)
		g.handler(nil, results)
	}
	g.end()
}

// clause is a catch clause, the values that it passes, and where to.
type clause struct {
	wasm.Catch
	payload []wasm.ValType
	to      labelRef
	private bool // its label was made for it
}

func (g *generator) someClause() clause {
	c := clause{Catch: wasm.Catch{All: g.chance(35), WithRef: g.chance(30)}}
	if !c.All {
		c.Tag = g.someTag()
		c.payload = g.m.TagType(c.Tag).Params
	}
	if to, ok := g.openLabelFor(c.payload); ok && !c.WithRef && g.chance(30) {
		c.to = to
		return c
	}
	carries := c.payload
	if c.WithRef {
		carries = append(slices.Clone(carries), wasm.ExnRef)
	}
	c.to, c.private = g.begin(wasm.Block, nil, carries), true
	g.labels[c.to].open = !c.WithRef
	return c
}

func (g *generator) tryTable(results []wasm.ValType) {
	done := g.begin(wasm.Block, nil, results)
	clauses := make([]clause, pick(g.dice, 0, 1, 1, 1, 1, 2, 2, 3))
	for i := range clauses {
		clauses[i] = g.someClause()
	}
	first := len(g.code.Catches)
	for _, c := range clauses {
		c.Label = g.depthOf(c.to)
		g.code.Catches = append(g.code.Catches, c.Catch)
	}
	g.begin(wasm.TryTable, nil, results)
	try := &g.code.Instrs[len(g.code.Instrs)-1]
	try.A, try.B = uint32(first), uint32(len(clauses))
	g.risky(results)
	g.end()
	for _, c := range slices.Backward(clauses) {
		if !c.private {
			continue
		}
		g.branch(wasm.Br, done)
		g.end()
		if c.WithRef {
			g.rethrowingHandler(c.payload)
			g.push(results)
		} else {
			g.handler(c.payload, results)
		}
	}
	g.end()
}

func (g *generator) rethrowingHandler(payload []wasm.ValType) {
	g.borrow(wasm.ExnRef, func(exception wasm.LocalIdx) {
		g.set(exception)
		g.handler(payload, nil)
		g.guarded(func() {
			g.get(exception)
			g.op(wasm.ThrowRef)
		})
	})
}
