package gen

import "wopt/wasm"

// maxRepeats bounds how often any code runs in one call.
const maxRepeats = 150

// repeating calls write for code that may run up to n times, and tells it n.
func (g *generator) repeating(most int, write func(n int)) {
	outer := g.repeats
	n := max(1, min(g.between(1, most), maxRepeats/outer))
	g.repeats *= n
	write(n)
	g.repeats = outer
}

// tripCount pushes a number from zero to n.
func (g *generator) tripCount(n int) {
	if g.chance(45) {
		g.i32(n)
		return
	}
	g.unknown(wasm.I32)
	if n&(n+1) == 0 {
		g.mask(int32(n))
	} else {
		g.i32(n + 1)
		g.op(wasm.I32RemU)
	}
}

// countDown sets up a counter. The function that write is given steps it, and
// pushes whether to go round again.
func (g *generator) countDown(write func(more func())) {
	g.borrow(wasm.I32, func(counter wasm.LocalIdx) {
		g.repeating(12, func(n int) {
			g.tripCount(n)
			g.set(counter)
			g.counting(counter, func() {
				write(func() {
					g.get(counter)
					g.add(-1)
					g.tee(counter)
					g.i32(0)
					g.op(wasm.I32GeS)
				})
			})
		})
	})
}

// counting lets write's code read a counter.
func (g *generator) counting(counter wasm.LocalIdx, write func()) {
	g.counters = append(g.counters, counter)
	write()
	g.counters = g.counters[:len(g.counters)-1]
}

func (g *generator) loop() {
	pick(g.dice, g.whileLoop, g.untilZeroLoop, g.retryLoop, g.forLoop, g.forLoop, g.forLoop)()
}

// whileLoop counts at its head, so that any code may branch back.
func (g *generator) whileLoop() {
	g.countDown(func(more func()) {
		done := g.begin(wasm.Block, nil, nil)
		head := g.begin(wasm.Loop, nil, nil)
		g.maybeStatement()
		more()
		g.op(wasm.I32Eqz)
		g.branch(wasm.BrIf, done)
		g.labels[head].open = true
		g.someStatements()
		if g.chance(80) {
			g.branch(wasm.Br, head)
		} else {
			g.condition()
			g.branch(wasm.BrIf, head)
		}
		g.end()
		g.end()
	})
}

// retryLoop goes round while a state has one value. The state may be set to a
// constant on the way back, and the code after the loop tests it again.
func (g *generator) retryLoop() {
	const states = 4
	setUnknown := func(state wasm.LocalIdx) { g.unknown(wasm.I32); g.mask(states - 1); g.set(state) }
	retry := g.IntN(states)
	other := (retry + g.between(1, states-1)) % states
	g.borrow(wasm.I32, func(state wasm.LocalIdx) {
		g.countDown(func(more func()) {
			setUnknown(state)
			head := g.begin(wasm.Loop, nil, nil)
			g.get(state)
			if g.chance(70) {
				g.mask(255)
				g.tee(state)
			}
			g.i32(retry)
			g.op(wasm.I32Eq)
			g.within(wasm.If, nil, nil, func() {
				g.maybeStatement()
				g.i32(other)
				g.set(state)
				g.condition()
				g.branch(wasm.BrIf, head)
				setUnknown(state)
				more()
				g.branch(wasm.BrIf, head)
				g.op(wasm.Unreachable)
			})
			g.end()
		})
		g.get(state)
		g.i32(pick(g.dice, other, retry, g.IntN(states)))
		g.op(pick(g.dice, wasm.I32Eq, wasm.I32Ne, wasm.I32LtU))
		g.within(wasm.If, nil, nil, g.mark)
	})
}

// untilZeroLoop is a do-while whose counter is its condition.
func (g *generator) untilZeroLoop() {
	results := g.someTypes(0, 1)
	g.borrow(wasm.I32, func(counter wasm.LocalIdx) {
		g.repeating(8, func(n int) {
			g.tripCount(n - 1)
			g.add(1)
			g.set(counter)
			g.within(wasm.Loop, nil, results, func() {
				g.counting(counter, g.someStatements)
				g.get(counter)
				g.i32(1)
				g.op(wasm.I32Sub)
				g.tee(counter)
				g.branch(wasm.BrIf, g.innermost())
				g.push(results)
			})
		})
	})
	g.consumeAll(results)
}

// forLoop steps an index to a limit, testing at the top or at the bottom. The
// index may serve as a pointer, or start where it is about to wrap.
func (g *generator) forLoop() {
	g.borrow(wasm.I32, func(index wasm.LocalIdx) {
		g.borrow(wasm.I32, func(limit wasm.LocalIdx) {
			g.repeating(9, func(n int) { g.stepThrough(index, limit, n) })
		})
		if g.chance(30) {
			g.get(index)
			g.consume(wasm.I32)
		}
	})
}

func (g *generator) stepThrough(index, limit wasm.LocalIdx, n int) {
	step, start := pick(g.dice, 1, 1, 1, 2, 4, 8), pick(g.dice, 0, 0, 0, 1, 16, -3, 1<<31-4)
	test, atTop := pick(g.dice, wasm.I32Ne, wasm.I32LtU, wasm.I32LtS), g.chance(50)
	if start == 16 && g.chance(50) {
		step, test = -1, pick(g.dice, wasm.I32Ne, wasm.I32GtU, wasm.I32GtS)
	}
	g.tripCount(n)
	if !atTop {
		g.add(1)
	}
	g.i32(step)
	g.op(wasm.I32Mul)
	g.add(start)
	g.set(limit)
	g.i32(start)
	g.set(index)

	pointers := g.pointers
	if start >= 0 && start < hotBytes {
		g.pointers = append(pointers[:len(pointers):len(pointers)], index)
	}
	more := func() { g.get(index); g.get(limit); g.op(test) }
	done := g.begin(wasm.Block, nil, nil)
	head := g.begin(wasm.Loop, nil, nil)
	if atTop {
		more()
		g.op(wasm.I32Eqz)
		g.branch(wasm.BrIf, done)
	}
	g.within(wasm.Block, nil, nil, func() { g.counting(index, g.someStatements) })
	g.get(index)
	g.add(step)
	g.set(index)
	g.closeLoop(head, atTop, more)
	g.pointers = pointers
}

// closeLoop jumps back to head, and ends that loop and the block round it.
func (g *generator) closeLoop(head labelRef, testedAtHead bool, more func()) {
	if testedAtHead {
		g.branch(wasm.Br, head)
	} else {
		more()
		g.branch(wasm.BrIf, head)
	}
	g.end()
	g.end()
}
