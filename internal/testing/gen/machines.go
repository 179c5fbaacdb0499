package gen

import (
	"slices"

	"wopt/wasm"
)

// state is the i32 state variable of a state machine.
type state struct {
	get func()
	set func(value func())
}

// someState mostly keeps the state in the given local.
func (g *generator) someState(local wasm.LocalIdx) state {
	global, isGlobal := g.global(wasm.I32, true)
	wide, isWide := g.variable(wasm.I64)
	shared, isShared := g.variable(wasm.I32)
	switch roll := g.IntN(16); {
	case roll == 0 && isGlobal:
		return state{
			func() { g.index(wasm.GlobalGet, uint32(global)) },
			func(value func()) { value(); g.index(wasm.GlobalSet, uint32(global)) },
		}
	case roll == 1:
		address := addressConst(g.m.Memories[0].Limits, 4*g.IntN(8))[0]
		return state{
			func() { g.emit(address); g.op(wasm.I32Load) },
			func(value func()) { g.emit(address); value(); g.op(wasm.I32Store) },
		}
	case roll == 2 && isWide:
		return state{
			func() { g.get(wide); g.op(wasm.I32WrapI64) },
			func(value func()) { value(); g.op(wasm.I64ExtendI32U); g.set(wide) },
		}
	case roll < 6 && isShared:
		local = shared
	}
	return state{func() { g.get(local) }, func(value func()) { value(); g.set(local) }}
}

// machine writes a loop that switches on a state, which each arm sets for the next round.
func (g *generator) machine() {
	if g.chance(4) {
		g.tangle()
		return
	}
	g.borrow(wasm.I32, func(local wasm.LocalIdx) {
		s, arms, first := g.someState(local), g.between(2, 5), pick(g.dice, 0, 0, 1, 1, 10, -2)
		next := func() { s.set(func() { g.nextState(s, first, arms) }) }
		s.set(pick(g.dice, g.selector, func() { g.i32(first) }, func() { g.i32(first + g.IntN(arms)) }))
		g.countDown(func(more func()) { g.machineLoop(s, first, arms, next, more) })
		if g.chance(50) {
			s.get()
			g.observe(wasm.I32)
		}
	})
}

func (g *generator) machineLoop(s state, first, arms int, next, more func()) {
	done := g.begin(wasm.Block, nil, nil)
	head := g.begin(wasm.Loop, nil, nil)
	countsAtHead := g.chance(50)
	if countsAtHead {
		more()
		g.op(wasm.I32Eqz)
		g.branch(wasm.BrIf, done)
		g.labels[head].open = true
	}
	if g.chance(30) {
		g.statement()
	}
	latch := g.begin(wasm.Block, nil, nil)
	labels := g.cases(arms)
	g.switchOnState(s, first, append(labels, pick(g.dice, done, latch, labels[0], labels[arms-1])))
	for range arms {
		g.end()
		g.statement()
		if g.chance(90) {
			next()
		}
		switch roll := g.IntN(10); {
		case roll == 0: // falls into the next arm
		case roll < 5 && countsAtHead:
			g.branch(wasm.Br, head)
		default:
			g.branch(wasm.Br, latch)
		}
	}
	g.end()
	g.maybeStatement()
	g.closeLoop(head, countsAtHead, more)
}

// tangle writes a state machine that DFA jump threading would make irreducible,
// with too much code in its cycles to duplicate.
func (g *generator) tangle() {
	g.borrow(wasm.I32, func(state wasm.LocalIdx) {
		arms, budget := g.between(10, 16), g.budget
		g.i32(0)
		g.set(state)
		g.countDown(func(more func()) {
			done := g.begin(wasm.Block, nil, nil)
			head := g.begin(wasm.Loop, nil, nil)
			more()
			g.op(wasm.I32Eqz)
			g.branch(wasm.BrIf, done)
			labels := g.cases(arms)
			g.get(state)
			g.branchTable(labels)
			for arm := range arms {
				g.end()
				g.budget = 6
				g.statement()
				g.unknown(wasm.I64)
				for range 10 { // many bytes for few instructions
					g.emit(wasm.ConstI64(int64(g.Uint64() | 1)))
					g.op(pick(g.dice, wasm.I64Add, wasm.I64Xor, wasm.I64Mul))
				}
				g.observe(wasm.I64)
				g.choose(wasm.I32, func() { g.i32((arm + 1) % arms) }, func() { g.i32(g.IntN(arms)) }, g.condition)
				g.set(state)
				g.branch(wasm.Br, head)
			}
			g.end()
			g.end()
		})
		g.budget = budget - 100
	})
}

// switchOnState branches to a target by a table or by a chain of tests.
func (g *generator) switchOnState(s state, first int, targets []labelRef) {
	if g.chance(35) {
		compare := pick(g.dice, wasm.I32Eq, wasm.I32Eq, wasm.I32LeS, wasm.I32LeU)
		for i, to := range targets[:len(targets)-1] {
			s.get()
			g.i32(first + i)
			g.op(compare)
			g.branch(wasm.BrIf, to)
		}
		g.branch(wasm.Br, targets[len(targets)-1])
		return
	}
	s.get()
	if first != 0 {
		g.i32(first)
		g.op(wasm.I32Sub)
	}
	if g.chance(15) {
		g.mask(pick[int32](g.dice, 3, 7, 255))
	}
	if g.chance(20) { // two states share an arm
		targets[g.IntN(len(targets))] = pick(g.dice, targets...)
	}
	g.branchTable(targets)
}

func (g *generator) nextState(s state, first, arms int) {
	switch roll := g.IntN(20); {
	case roll < 6:
		arm := func() { g.nextState(s, first, arms) }
		g.choose(wasm.I32, arm, arm, g.condition)
	case roll == 6:
		g.selector()
	case roll == 7:
		s.get()
		g.add(g.IntN(2))
	case roll == 8:
		g.i32(first + pick(g.dice, arms, -1, 256))
	default:
		g.i32(first + g.IntN(arms))
	}
}

// dispatchLoop writes control flow as Go's compiler does: each jump sets a
// program counter and goes through one br_table, by which the code can also be
// entered anywhere.
func (g *generator) dispatchLoop() {
	g.borrow(wasm.I32, func(pc wasm.LocalIdx) {
		pick(g.dice, g.selector, func() { g.unknown(wasm.I32) }, func() { g.i32(0) })()
		g.set(pc)
		g.countDown(func(more func()) { g.segments(pc, more) })
	})
}

func (g *generator) segments(pc wasm.LocalIdx, more func()) {
	g.begin(wasm.Block, nil, nil)
	head := g.begin(wasm.Loop, nil, nil)
	labels := g.cases(g.between(3, 7))
	targets := slices.Clone(labels)
	for g.chance(40) {
		i := g.IntN(len(targets))
		targets = slices.Insert(targets, i, targets[i])
	}
	g.get(pc)
	g.branchTable(targets)
	for _, here := range labels {
		g.end()
		jump := func() {
			to := g.IntN(len(targets))
			goTo := func() { g.i32(to); g.set(pc); g.branch(wasm.Br, head) }
			if targets[to] < here {
				goTo()
			} else { // backwards
				more()
				g.when(goTo)
			}
		}
		g.statement()
		if g.chance(8) {
			g.get(pc)
			g.observe(wasm.I32)
		}
		if g.chance(65) {
			g.guarded(jump)
		}
		if g.chance(25) {
			jump()
		}
	}
	g.end()
	g.end()
}
