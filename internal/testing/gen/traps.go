package gen

import "wopt/wasm"

// guardedTrap writes an op that would often trap but for a test, which may be
// off by one. It must stay below that test, also in a loop or in a twin arm.
func (g *generator) guardedTrap() {
	t := g.intType()
	test, risk := pick(g.dice, g.riskyLoad, g.riskyLoad, g.riskyDivision)(t)
	use := func() { risk(); g.consume(t) }
	once := func() {
		test()
		switch g.IntN(5) {
		case 0:
			g.either(nil, use, pick(g.dice, g.mark, func() { g.guarded(use) }))
		case 1:
			g.op(wasm.I32Eqz)
			g.when(g.leave)
			g.maybeStatement()
			use()
		case 2:
			g.when(func() { risk(); g.op(wasm.Drop); g.mark() })
		default:
			g.either([]wasm.ValType{t}, risk, pick(g.dice, risk, func() { g.leaf(t) }, func() { g.leaf(t) }))
			g.consume(t)
		}
	}
	if g.chance(60) {
		once()
		return
	}
	g.countDown(func(more func()) {
		g.within(wasm.Loop, nil, nil, func() {
			g.maybeStatement()
			once()
			more()
			g.branch(wasm.BrIf, g.innermost())
		})
	})
}

func (g *generator) riskyLoad(t wasm.ValType) (test, risk func()) {
	base, in := g.operand(wasm.I32), g.someAccess(g.someLoad(t))
	nearEnd := g.chance(50)
	address := func() {
		base()
		if nearEnd {
			g.mask(31)
			g.add(wasm.PageSize - 28)
		}
	}
	limit := wasm.PageSize - int(in.Offset()) - int(in.Op.Info().Width) + pick(g.dice, 0, 0, 1, -100)
	compare := pick(g.dice, wasm.I32LeU, wasm.I32LeU, wasm.I32LtU, wasm.I32LeS)
	return func() { address(); g.i32(limit); g.op(compare) }, func() { g.access(in, address) }
}

func (g *generator) riskyDivision(t wasm.ValType) (test, risk func()) {
	x, y := g.operand(t), g.operand(t)
	compare, op := pick(g.dice, "ne", "ne", "gt_s", "gt_u", "ge_s", "lt_s"), pick(g.dice, "div_s", "div_u", "rem_s", "rem_u")
	return func() { y(); g.emit(intConst(t, 0)); g.typed(t, compare) }, func() { x(); y(); g.typed(t, op) }
}
