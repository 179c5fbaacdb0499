// Package callgraph analyzes which functions call which, in SSA form and in stack code alike.
package callgraph

import (
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// Graph lists the direct calls of each function.
type Graph [][]Call

// Call is one direct call.
type Call struct {
	Callee wasm.FuncIdx
	InLoop bool
}

const (
	// MaxDepth bounds a loop depth. Deeper guesses are too uncertain to act on.
	MaxDepth = 2
	// Unreached is the loop depth of a function to which no call in the graph leads.
	Unreached = -1
)

// LoopDepths returns how many loops may be running when each function of m is
// called. Direct recursion counts as a loop, and so does being in a table.
func (g Graph) LoopDepths(m *wasm.Module) []int {
	depths := slices.Repeat([]int{Unreached}, len(g))
	var work []wasm.FuncIdx
	raise := func(f wasm.FuncIdx, depth int) {
		if depth = min(depth, MaxDepth); depth > depths[f] {
			depths[f], work = depth, append(work, f)
		}
	}
	EachRoot(m, func(f wasm.FuncIdx) { raise(f, 0) })
	eachElement(m, func(f wasm.FuncIdx) { raise(f, 1) })
	for len(work) > 0 {
		caller := dense.Pop(&work)
		for _, call := range g[caller] {
			if call.InLoop || call.Callee == caller {
				raise(call.Callee, depths[caller]+1)
			} else {
				raise(call.Callee, depths[caller])
			}
		}
	}
	return depths
}

// Recursive marks the functions of m that may call themselves, through any
// chain of calls. Indirect lists the types of a function's indirect calls.
func (g Graph) Recursive(m *wasm.Module, indirect func(f wasm.FuncIdx) []wasm.TypeIdx) []bool {
	// After the functions comes a node for each type, which leads to the functions that a call of that type can reach.
	typeNode := func(t wasm.TypeIdx) uint32 { return uint32(len(g)) + uint32(t) }
	var edges dense.Groups[uint32, uint32]
	recursive := make([]bool, len(g)+len(m.Types))
	for f, calls := range g {
		for _, call := range calls {
			edges.Add(uint32(f), uint32(call.Callee))
			recursive[f] = recursive[f] || int(call.Callee) == f
		}
		for _, t := range indirect(wasm.FuncIdx(f)) {
			edges.Add(uint32(f), typeNode(t))
		}
	}
	eachElement(m, func(f wasm.FuncIdx) { edges.Add(typeNode(m.Funcs[f].Type), uint32(f)) })
	for t := range m.Types {
		for _, super := range m.Types[t].Supers {
			edges.Add(typeNode(super), typeNode(wasm.TypeIdx(t)))
		}
	}
	edges.Seal(len(recursive))
	for _, cycle := range new(dense.Components[uint32]).Cycles(len(recursive), dense.Iota[uint32](len(recursive)), edges.Of) {
		for _, node := range cycle {
			recursive[node] = true
		}
	}
	return recursive[:len(g)]
}

// EachRoot visits the functions that m names outside its code, which are all that code can take a reference to.
func EachRoot(m *wasm.Module, visit func(f wasm.FuncIdx)) { m.MapIndices(funcVisitor(visit)) }

// eachElement visits the functions in element segments, and in globals such as vtables.
func eachElement(m *wasm.Module, visit func(f wasm.FuncIdx)) {
	for _, s := range [...]wasm.Space{wasm.ElemSpace, wasm.GlobalSpace} {
		for i := range m.Len(s) {
			m.MapItem(s, uint32(i), funcVisitor(visit))
		}
	}
}

func funcVisitor(visit func(f wasm.FuncIdx)) wasm.IndexMap {
	return wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.FuncSpace {
			visit(wasm.FuncIdx(index))
		}
	})
}
