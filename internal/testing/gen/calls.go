package gen

import (
	"slices"

	"wopt/wasm"
)

// maxCost bounds the instructions that one call of a function runs, roughly.
const maxCost = 12_000

func (g *generator) affords(f wasm.FuncIdx) bool { return g.cost+g.repeats*g.funcs[f].cost < maxCost }

// mayPass reports whether f can be given arguments here, and is worth what it costs.
func (g *generator) mayPass(f wasm.FuncIdx) bool {
	return g.affords(f) && (g.funcs[f].receiver == nil || g.reachable(g.funcs[f].receiver))
}

// callee picks a function that can be called here, and whose results suit.
func (g *generator) callee(suits func(results []wasm.ValType) bool) (wasm.FuncIdx, bool) {
	callable := upTo[wasm.FuncIdx](int(g.plan.callable))
	f, ok := pickWhere(g, callable, func(f wasm.FuncIdx) bool { return g.mayPass(f) && suits(g.m.FuncType(f).Results) })
	if ok && g.varying && g.noise.chance(50) {
		alike := slices.DeleteFunc(callable, func(other wasm.FuncIdx) bool {
			return g.m.Funcs[other].Type != g.m.Funcs[f].Type || !g.mayPass(other)
		})
		f = pick(g.noise, alike...)
	}
	return f, ok
}

// arguments pushes the arguments for f, and adds the call to the function's estimated cost.
func (g *generator) arguments(f wasm.FuncIdx) {
	if c := g.funcs[f].receiver; c != nil {
		g.object(c)
		g.op(wasm.RefAsNonNull)
		g.argumentsFrom(f, 1)
	} else {
		g.argumentsFrom(f, 0)
	}
}

// argumentsFrom is arguments where the first few are on the stack.
func (g *generator) argumentsFrom(f wasm.FuncIdx, first int) {
	plan := &g.funcs[f]
	for i, t := range g.m.FuncType(f).Params[first:] {
		if usual := g.chance(93); usual && plan.usual != nil && plan.usual[first+i].Op != 0 {
			g.emit(plan.usual[first+i])
		} else {
			g.value(t)
		}
	}
	plan.called = true
	g.cost += g.repeats * plan.cost
}

func (g *generator) call(f wasm.FuncIdx) {
	g.arguments(f)
	g.callAs(f, wasm.Call, wasm.CallRef)
}

// callAs calls f directly or, now and then, through a reference.
func (g *generator) callAs(f wasm.FuncIdx, direct, byReference wasm.Op) {
	if g.chance(20) && g.has(wasm.FeatureFunctionReferences) {
		g.index(wasm.RefFunc, uint32(f))
		g.index(byReference, uint32(g.m.Funcs[f].Type))
		return
	}
	g.index(direct, uint32(f))
}

func (g *generator) callAny() {
	f, ok := g.callee(func([]wasm.ValType) bool { return true })
	if !ok {
		g.assign()
		return
	}
	g.call(f)
	g.consumeAll(g.m.FuncType(f).Results)
}

// callFor pushes the first result of a call.
func (g *generator) callFor(t wasm.ValType) {
	f, ok := g.callee(func(results []wasm.ValType) bool { return len(results) > 0 && results[0] == t })
	if !ok {
		g.leaf(t)
		return
	}
	g.call(f)
	g.consumeAll(g.m.FuncType(f).Results[1:])
}

// useUncalled calls most of the functions that would otherwise be dead.
func (g *generator) useUncalled() {
	for f := range g.plan.callable {
		if plan := g.funcs[f]; g.chance(85) && !plan.called && !plan.exported && g.mayPass(f) {
			g.call(f)
			for _, t := range slices.Backward(g.m.FuncType(f).Results) {
				g.observe(t)
			}
		}
	}
}

// tailCall returns what another function returns, if there is one to call.
func (g *generator) tailCall() bool {
	f, ok := g.callee(func(results []wasm.ValType) bool { return slices.Equal(results, g.results) })
	if !ok {
		return false
	}
	g.arguments(f)
	switch slot := slices.Index(g.slots, slot{true, f}); {
	case !g.has(wasm.FeatureTailCall):
		g.index(wasm.Call, uint32(f))
		g.op(wasm.Return)
	case slot >= 0 && g.callsIndirectly() && g.chance(40):
		g.i32(slot)
		g.throughTable(wasm.ReturnCallIndirect, f, 0)
	default:
		g.callAs(f, wasm.ReturnCall, wasm.ReturnCallRef)
	}
	return true
}

// callsIndirectly reports whether the function may call whatever a table or a reference holds.
func (g *generator) callsIndirectly() bool { return g.plan.callable >= g.leaves }

func (g *generator) callIndirect() {
	fits := func(i int) bool { return g.slots[i].filled && g.callsIndirectly() && g.mayPass(g.slots[i].fn) }
	i, ok := pickWhere(g, upTo[int](len(g.slots)), fits)
	if !ok {
		g.callAny()
		return
	}
	f := g.slots[i].fn
	g.arguments(f)
	switch roll := g.IntN(10); {
	case g.rash():
		g.i32(g.IntN(len(g.slots) + 2))
	case roll < 2:
		g.selector()
	case roll < 5:
		other, _ := pickWhere(g, upTo[int](len(g.slots)), func(j int) bool {
			return g.slots[j].filled && g.m.Funcs[g.slots[j].fn].Type == g.m.Funcs[f].Type
		})
		g.choose(wasm.I32, func() { g.i32(i) }, func() { g.i32(other) }, g.condition)
	default:
		g.i32(i)
	}
	table := wasm.TableIdx(0)
	if g.chance(10) {
		table, _ = g.table(wasm.FuncRef)
	}
	g.throughTable(wasm.CallIndirect, f, table)
	g.consumeAll(g.m.FuncType(f).Results)
}

// throughTable calls a function of f's type. Its i32 index is on the stack.
func (g *generator) throughTable(op wasm.Op, f wasm.FuncIdx, table wasm.TableIdx) {
	g.widen(g.m.Tables[table].Limits)
	index := g.m.Funcs[f].Type
	if t := g.m.Types[index]; index >= g.heapTypes {
		index = g.funcType(t.Params, t.Results)
	}
	g.emit(wasm.Instr{Op: op, A: uint32(index), B: uint32(table)})
}
