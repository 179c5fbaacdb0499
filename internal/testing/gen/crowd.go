package gen

import (
	"fmt"

	"wopt/wasm"
)

// crowdSize is more items than one byte can index.
const crowdSize = 135

// A few modules have over crowdSize globals, functions or locals, since renumbering
// and register allocation take other paths there.

func (g *generator) maybeGlobalCrowd() {
	if !g.chance(1) {
		return
	}
	for i := range crowdSize {
		global := g.addGlobal(wasm.Global{Type: wasm.I32, Init: wasm.ConstExpr{wasm.ConstI32(int32(i))}})
		g.m.Exports = append(g.m.Exports, wasm.Export{Name: fmt.Sprint(i), Kind: wasm.ExternGlobal, Index: uint32(global)})
	}
}

// maybeFuncCrowd adds imports, each of its own type. Exports keep them alive.
func (g *generator) maybeFuncCrowd() {
	if !g.chance(1) {
		return
	}
	for i := range crowdSize {
		var params []wasm.ValType
		for bits := i + 1; bits > 1; bits /= 2 {
			params = append(params, wasm.I32-wasm.ValType(bits%2))
		}
		g.m.Funcs = append(g.m.Funcs, wasm.Func{Import: g.maybeImport(100), Type: g.funcType(params, nil)})
		g.funcs = append(g.funcs, funcPlan{cost: maxCost, exported: true})
	}
}

// localCrowd keeps many values alive across other code.
func (g *generator) localCrowd() {
	crowd := make([]wasm.LocalIdx, pick(g.dice, 70, crowdSize))
	for i := range crowd {
		t := g.intType()
		crowd[i] = g.newLocal(t)
		g.emit(addressConst(g.m.Memories[0].Limits, i%hotBytes)[0])
		g.typed(t, "load")
		g.set(crowd[i])
	}
	outer := g.vars
	g.vars, g.budget = append(outer[:len(outer):len(outer)], crowd[len(crowd)-8:]...), 60
	g.store()
	g.loop()
	g.someStatements()
	g.vars = outer
	g.i32(0)
	for _, i := range g.Perm(len(crowd)) {
		g.get(crowd[i])
		g.sizeIn(wasm.Limits{Is64: g.locals[crowd[i]] == wasm.I64})
		g.op(pick(g.dice, wasm.I32Add, wasm.I32Xor, wasm.I32Sub))
	}
	g.observe(wasm.I32)
}
