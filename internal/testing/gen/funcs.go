package gen

import (
	"fmt"
	"slices"

	"wopt/wasm"
)

// funcPlan is what is decided about a function before any body is written.
type funcPlan struct {
	seed     uint64
	varied   bool // a near copy of the function with the same seed
	size     int  // roughly, in instructions
	exported bool
	called   bool
	receiver *class // of a method
	// It may freely call the functions below callable, which rules out recursion.
	callable wasm.FuncIdx
	// cycle lists the functions that it calls with a falling first argument,
	// which depthMask bounds.
	cycle     []wasm.FuncIdx
	depthMask int32
	// usual holds, for some parameters, the constant that callers pass.
	usual []wasm.Instr
	cost  int // an estimate of the most instructions that a call runs
}

// tailLoopMask allows more calls in a row than an interpreter has frames.
const tailLoopMask = 4095

func (g *generator) declareFuncs() {
	g.maybeFuncCrowd()
	for n := 0; n < 3 && g.chance(55); n++ {
		plain := func(high int) []wasm.ValType {
			return slices.DeleteFunc(g.someTypes(0, high), wasm.ValType.IsRef)
		}
		g.addImport(g.funcType(plain(3), plain(1)))
	}
	g.declareHeapImports()
	g.declareMethods()
	first := len(g.funcs)
	helpers := pick(g.dice, 0, 1, 1, 2, 2, 3, 4, 5, 7)
	g.leaves = wasm.FuncIdx(first + max(1, helpers*2/3))
	for len(g.funcs) < first+helpers {
		switch previous := len(g.funcs) - 1; {
		case previous >= first && len(g.funcs[previous].cycle) < 2 && g.chance(30):
			g.addTwin(previous)
		case len(g.funcs) >= int(g.leaves) && g.chance(25):
			g.addCycle()
		default:
			g.addFunc(g.someSignature(), pick(g.dice, 0, 6, 6, 15, 30, 60), g.chance(25))
		}
	}
	if g.chance(8) {
		g.m.Start, g.m.HasStart = wasm.FuncIdx(len(g.funcs)), true
		g.addFunc(g.funcType(nil, nil), 20, false)
	}
	for range pick(g.dice, 1, 1, 2) {
		params := append([]wasm.ValType{wasm.I32}, g.someTypes(1, 3)...)
		params = slices.DeleteFunc(params, func(t wasm.ValType) bool { return !t.Defaultable() })
		g.addFunc(g.funcType(g.shown(params), g.shown(g.resultTypes(1))), pick(g.dice, 25, 60, 100, 160), true)
	}
}

func (g *generator) addImport(t wasm.TypeIdx) {
	g.m.Funcs = append(g.m.Funcs, wasm.Func{Import: g.maybeImport(100), Type: t})
	g.funcs = append(g.funcs, funcPlan{cost: 500, exported: g.chance(2)})
}

// someSignature often repeats one, so that indirect calls find their type.
func (g *generator) someSignature() wasm.TypeIdx {
	switch {
	case len(g.funcs) > 0 && g.chance(35):
		if f := g.IntN(len(g.funcs)); g.funcs[f].receiver == nil {
			return g.m.Funcs[f].Type
		}
		fallthrough
	case g.chance(75):
		return g.funcType(g.someTypes(1, 4), g.resultTypes(1))
	}
	return g.funcType(g.someTypes(0, 2), nil)
}

func (g *generator) addFunc(t wasm.TypeIdx, size int, exported bool) {
	plan := funcPlan{seed: g.Uint64(), size: size, exported: exported, callable: wasm.FuncIdx(len(g.funcs))}
	for _, param := range g.m.Types[t].Params {
		var usual wasm.Instr
		if param.Defaultable() && g.chance(15) {
			usual = g.literal(param)
		}
		plan.usual = append(plan.usual, usual)
	}
	g.m.Funcs = append(g.m.Funcs, wasm.Func{Type: t})
	g.funcs = append(g.funcs, plan)
}

func (g *generator) addTwin(of int) {
	plan := g.funcs[of]
	plan.varied, plan.exported = g.chance(75), g.chance(50)
	if plan.cycle != nil {
		plan.cycle = []wasm.FuncIdx{wasm.FuncIdx(len(g.funcs))}
	}
	g.m.Funcs = append(g.m.Funcs, g.m.Funcs[of])
	g.funcs = append(g.funcs, plan)
}

// addCycle adds a function that calls itself, or two that call each other.
func (g *generator) addCycle() {
	first := wasm.FuncIdx(len(g.funcs))
	cycle := []wasm.FuncIdx{first, first + 1}[:g.between(1, 2)]
	results, size, mask := g.resultTypes(1), 25, int32(3)
	if g.has(wasm.FeatureTailCall) && g.chance(8) {
		size, mask = 0, tailLoopMask
	}
	for _, f := range cycle {
		g.addFunc(g.funcType(append([]wasm.ValType{wasm.I32}, g.someTypes(0, 2)...), results), size, g.chance(50))
		plan := &g.funcs[f]
		plan.callable, plan.cycle, plan.depthMask, plan.cost = first, cycle, mask, 200*int(mask)
	}
}

// define writes the body of function f, unless it is imported.
func (g *generator) define(f wasm.FuncIdx) {
	fn, plan := &g.m.Funcs[f], &g.funcs[f]
	if fn.Import != nil {
		return
	}
	t := g.m.FuncType(f)
	g.body = &body{plan: plan, results: t.Results, locals: slices.Clone(t.Params), repeats: 1}
	if g.named {
		fn.Name, fn.LocalNames = fmt.Sprint("f", f), map[wasm.LocalIdx]string{}
	}
	g.labels = []label{{carries: t.Results, open: true}}
	g.replay(plan.seed, plan.varied, plan.size, func() {
		g.prologue()
		if plan.cycle != nil {
			g.recursiveBody()
		} else {
			g.plainBody()
		}
	})
	g.op(wasm.End)
	for _, local := range g.locals[len(t.Params):] {
		fn.Locals = append(fn.Locals, wasm.LocalRun{Count: 1, Type: local})
	}
	for i := range g.locals {
		if g.named {
			fn.LocalNames[wasm.LocalIdx(i)] = fmt.Sprint("v", i)
		}
	}
	g.code.Store(fn, false)
	plan.cost = max(plan.cost, g.cost*int(1+2*plan.depthMask))
}

// prologue adds the function's variables, and gives some a first value.
func (g *generator) prologue() {
	if g.plan.receiver != nil {
		g.receive(g.plan.receiver)
	}
	for i := range g.locals[:len(g.locals)-len(g.focus)] {
		if i > 0 || g.plan.cycle == nil {
			g.vars = append(g.vars, wasm.LocalIdx(i))
		}
	}
	for range g.between(0, min(5, 1+g.plan.size/12)) {
		t := g.anyType()
		local := g.newLocal(t)
		if !t.Defaultable() || g.chance(55) {
			g.unknown(t)
			g.set(local)
		}
		g.vars = append(g.vars, local)
	}
	for g.plan.size > 0 && len(g.pointers) < 2 && g.chance(35) {
		pointer := g.newLocal(wasm.I32)
		g.unknown(wasm.I32)
		if !g.rash() {
			g.mask(pick[int32](g.dice, 4, 12, 15, 56))
		}
		if g.chance(12) { // some accesses fit, and others just do not
			g.add(pick(g.dice, wasm.PageSize-32, wasm.PageSize-24, -8))
		}
		g.set(pointer)
		g.pointers = append(g.pointers, pointer)
	}
}

func (g *generator) plainBody() {
	if g.plan.size > 0 && g.chance(15) { // an early exit, which can be inlined alone
		g.guarded(func() { g.push(g.results); g.op(wasm.Return) })
	}
	if g.throws() && !g.plan.exported && g.chance(40) {
		g.guarded(g.throw)
	}
	leave := func() {}
	if g.plan.size > 0 && g.chance(20) {
		leave = g.enterFrame()
	}
	if g.plan.size > 0 && g.chance(30) {
		g.callAny()
	}
	for g.budget > 0 {
		g.statement()
	}
	if g.plan.exported && g.chance(1) {
		g.localCrowd()
	}
	if g.plan.exported {
		g.useUncalled()
		g.useMethods()
	}
	for _, local := range g.vars {
		if g.plan.size > 10 && g.chance(45) {
			g.get(local)
			g.observe(g.locals[local])
		}
	}
	g.budget = 12
	switch {
	case !g.plan.exported && g.chance(4):
		g.leave()
	case g.chance(15) && g.tailCall():
	default:
		g.push(g.results)
		leave()
		if g.chance(10) {
			g.op(wasm.Return)
		}
	}
}

// recursiveBody calls into the function's cycle until its first parameter runs out.
func (g *generator) recursiveBody() {
	remaining := func() { g.get(0); g.mask(g.plan.depthMask) }
	remaining()
	g.op(wasm.I32Eqz)
	g.within(wasm.If, nil, nil, func() { g.push(g.results); g.op(wasm.Return) })
	for g.budget > 0 {
		g.statement()
	}
	callee := pick(g.dice, g.plan.cycle...)
	remaining()
	g.add(-1)
	g.push(g.m.FuncType(callee).Params[1:])
	if g.plan.depthMask == tailLoopMask || g.has(wasm.FeatureTailCall) && g.chance(50) {
		g.index(wasm.ReturnCall, uint32(callee))
		return
	}
	g.index(wasm.Call, uint32(callee))
	if g.chance(70) {
		g.combine(g.results[len(g.results)-1])
	}
}
