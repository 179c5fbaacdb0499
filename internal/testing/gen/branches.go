package gen

import (
	"slices"

	"wopt/wasm"
)

// guarded runs write's code under a condition.
func (g *generator) guarded(write func()) {
	g.condition()
	g.when(write)
}

// when runs write's code if the value on the stack is not zero.
func (g *generator) when(write func()) { g.within(wasm.If, nil, nil, write) }

func (g *generator) conditional() {
	if g.chance(50) {
		g.guarded(g.someStatements)
		return
	}
	g.condition()
	g.either(nil, g.someStatements, g.someStatements)
}

// block gives the code inside it somewhere to branch to.
func (g *generator) block() {
	results := g.resultTypes(0)
	g.within(wasm.Block, nil, results, func() {
		g.maybeStatement()
		g.exit()
		g.someStatements()
		g.push(results)
	})
	g.consumeAll(results)
}

// exit writes a conditional exit from an enclosing construct.
func (g *generator) exit() {
	if g.chance(50) {
		g.guarded(func() {
			g.maybeStatement()
			g.leave()
		})
		return
	}
	to := g.openLabel()
	carries := g.labels[to].carries
	g.push(carries)
	g.condition()
	g.branch(wasm.BrIf, to)
	g.consumeAll(carries)
}

// leave writes code that does not fall through, and sometimes dead code after it.
func (g *generator) leave() {
	if g.chance(10) {
		g.leaf(g.anyType()) // left behind on the stack
	}
	switch roll := g.IntN(100); {
	case roll < 40 && g.throws():
		g.throw()
	case roll%10 == 0:
		g.op(wasm.Unreachable)
	case roll == 41 && g.rash():
		g.within(wasm.Loop, nil, nil, func() { g.branch(wasm.Br, g.innermost()) })
		g.op(wasm.Unreachable)
	case roll%10 <= 2 && g.tailCall():
	case roll%10 == 3:
		g.push(g.results)
		g.op(wasm.Return)
	case roll%10 == 4:
		g.scatter(g.openLabel())
	default:
		to := g.openLabel()
		g.push(g.labels[to].carries)
		g.branch(wasm.Br, to)
	}
	if g.chance(8) {
		g.op(pick(g.dice, wasm.I32Add, wasm.Select, wasm.I64Eqz), wasm.Drop)
		g.statement()
	}
}

// scatter writes a br_table to first and to other labels of the same type.
func (g *generator) scatter(first labelRef) {
	targets := []labelRef{first}
	for range g.IntN(4) {
		other, _ := g.openLabelFor(g.labels[first].carries)
		targets = append(targets, other)
	}
	g.push(g.labels[first].carries)
	g.selector()
	g.branchTable(targets)
}

// selector pushes a number that is often small.
func (g *generator) selector() {
	g.value(wasm.I32)
	switch g.IntN(6) {
	case 0:
	case 1:
		g.add(-g.IntN(4))
	case 2:
		g.i32(g.between(2, 7))
		g.op(wasm.I32RemU)
	default:
		g.mask(pick[int32](g.dice, 1, 3, 3, 7))
	}
}

// cases opens n blocks, of which the first ends first.
func (g *generator) cases(n int) []labelRef {
	labels := make([]labelRef, n)
	for i := range slices.Backward(labels) {
		labels[i] = g.begin(wasm.Block, nil, nil)
	}
	return labels
}

func (g *generator) switchOn() {
	arms := g.cases(g.between(2, 5))
	done := arms[len(arms)-1]
	targets := slices.Clone(arms)
	for g.chance(50) {
		targets = slices.Insert(targets, g.IntN(len(targets)+1), pick(g.dice, arms...))
	}
	index := g.operand(wasm.I32)
	if g.chance(50) {
		g.selector()
	} else {
		index()
	}
	g.branchTable(targets)
	for range arms[1:] {
		g.end()
		if g.chance(25) { // the arm knows the index
			index()
			g.consume(wasm.I32)
		} else if g.chance(85) {
			g.statement()
		}
		if g.chance(70) {
			g.branch(wasm.Br, done)
		}
	}
	g.end()
}

// correlatedTests compares one value several times, so that one outcome implies another.
func (g *generator) correlatedTests() {
	t := g.intType()
	x, y, bound := g.operand(t), g.operand(t), g.someInt(bitsOf(t))
	usual, againstY := pick(g.dice, intCompares...), g.chance(45)
	test := func() {
		switch {
		case t == wasm.I32 && g.chance(12):
			x()
			return
		case againstY:
			order := pick(g.dice, [2]func(){x, y}, [2]func(){x, y}, [2]func(){y, x})
			order[0]()
			order[1]()
		default:
			x()
			g.emit(intConst(t, bound+pick[int64](g.dice, 0, 0, 0, 1, -1, 5)))
		}
		g.typed(t, pick(g.dice, usual, pick(g.dice, intCompares...)))
	}
	dependent := func() {
		if g.chance(70) {
			test()
			g.either(nil, g.statement, g.maybeStatement)
		} else {
			x()
			g.combine(t)
			g.consume(t)
		}
	}
	test()
	if g.chance(50) {
		g.either(nil, dependent, dependent)
		return
	}
	g.either(nil, pick(g.dice, g.statement, g.statement, g.leave), g.maybeStatement)
	g.maybeStatement()
	dependent()
}

// flagThenTest sets a flag on several paths and tests it where they meet.
func (g *generator) flagThenTest() {
	g.borrow(wasm.I32, func(flag wasm.LocalIdx) {
		arm := func() {
			g.maybeStatement()
			if g.chance(80) {
				g.i32(g.IntN(3))
			} else {
				g.condition()
			}
			g.set(flag)
		}
		g.condition()
		g.either(nil, arm, pick(g.dice, arm, arm, func() { g.condition(); g.either(nil, arm, arm) }))
		g.maybeStatement()
		g.get(flag)
		if g.chance(40) {
			g.i32(g.IntN(3))
			g.typed(wasm.I32, pick(g.dice, intCompares...))
		}
		g.either(nil, g.statement, g.maybeStatement)
		if g.chance(30) {
			g.get(flag)
			g.consume(wasm.I32)
		}
	})
}

// parallelChoices makes several choices on one condition.
func (g *generator) parallelChoices() {
	g.borrow(wasm.I32, func(condition wasm.LocalIdx) {
		g.condition()
		g.set(condition)
		for range g.between(2, 6) {
			t := g.anyType()
			arm := func() { g.leaf(t) }
			g.choose(t, arm, arm, func() { g.get(condition) })
			g.consume(t)
		}
	})
}

// commonEnds writes two arms that begin or end alike.
func (g *generator) commonEnds() {
	head, tail := g.Uint64(), g.Uint64()
	hasHead, varied, leaves := g.chance(40), g.chance(35), g.chance(25)
	arm := func() {
		if hasHead {
			g.replay(head, varied, 8, g.statement)
		}
		g.maybeStatement()
		g.replay(tail, varied, 12, func() {
			g.statement()
			if leaves {
				g.leave()
			}
		})
	}
	if leaves {
		g.guarded(arm)
		g.maybeStatement()
		g.guarded(arm)
		return
	}
	g.condition()
	g.either(nil, arm, arm)
}

// passThrough sends values through the parameters of a block, an if or a loop.
func (g *generator) passThrough() {
	params := g.someTypes(1, 3)
	top := params[len(params)-1]
	change := func() {
		g.maybeStatement()
		g.combine(top)
	}
	g.push(params)
	switch g.IntN(4) {
	case 0:
		g.within(wasm.Block, params, params, func() {
			g.condition()
			g.branch(wasm.BrIf, g.innermost())
			change()
		})
	case 1:
		g.condition()
		g.within(wasm.If, params, params, change)
	case 2:
		results := g.resultTypes(0)
		replace := func() { g.consumeAll(params); g.push(results) }
		g.condition()
		g.within(wasm.If, params, results, func() { replace(); g.op(wasm.Else); replace() })
		params = results
	default:
		g.countDown(func(more func()) {
			g.within(wasm.Loop, params, params, func() {
				change()
				more()
				g.branch(wasm.BrIf, g.innermost())
			})
		})
	}
	g.consumeAll(params)
}
