package ir

import (
	"wopt/internal/analysis/callgraph"
	"wopt/internal/dense"
	"wopt/wasm"
)

// Usage says how a function is reached.
type Usage struct {
	// Calls counts the direct calls to it from functions that can run.
	Calls int
	// Escapes says that it can also be called from outside, through a reference, or from a body that is not lifted.
	Escapes bool
	// Depth guesses how many loops are running when it is called, up to MaxDepth.
	// Recursion counts as a loop, and so does being in a table.
	Depth int
	// Chain counts the functions with one call that lead down to it, itself included.
	//
	// Deprecated: it is for wopt's inliner.
	Chain int
	// CallsItself says that one of them is its own.
	CallsItself bool
	// Recursive says that it may be on a cycle of calls, direct or indirect.
	Recursive bool
}

// MaxDepth bounds Usage.Depth.
const MaxDepth = callgraph.MaxDepth

// Live reports whether the function can run at all.
func (u Usage) Live() bool { return u.Escapes || u.Calls > 0 }

// Usage returns what CountCalls last found of function f. Before that, every function
// escapes. A pipeline counts before each Module pass and each group of Func passes, once the module is lifted.
func (m *Module) Usage(f wasm.FuncIdx) Usage {
	if int(f) >= len(m.usage) {
		return Usage{Escapes: true}
	}
	return m.usage[f]
}

// CountCalls brings Usage up to date. No other goroutine may be reading m.
func (m *Module) CountCalls() {
	m.usage = dense.Cleared(m.usage, len(m.Funcs))
	var work []wasm.FuncIdx
	reach := func(f wasm.FuncIdx) *Usage {
		if !m.usage[f].Live() {
			work = append(work, f)
		}
		return &m.usage[f]
	}
	callgraph.EachRoot(m.Module, func(f wasm.FuncIdx) { reach(f).Escapes = true })
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		if !m.Lifted(f) && m.Funcs[f].Import == nil {
			reach(f).Escapes = true // its body must stay valid, even if nothing calls it
		}
	}
	graph := make(callgraph.Graph, len(m.Funcs))
	for i := 0; i < len(work); i++ {
		caller := work[i]
		graph[caller] = m.callsIn(caller)
		for _, site := range graph[caller] {
			usage := reach(site.Callee)
			usage.Calls++
			usage.Escapes = usage.Escapes || !m.Lifted(caller)
			usage.CallsItself = usage.CallsItself || site.Callee == caller
		}
	}
	// A function with one call was reached after its caller.
	for _, caller := range work {
		for _, site := range m.Calls(caller) {
			if usage := &m.usage[site.Callee]; usage.Calls == 1 && !usage.Escapes {
				usage.Chain = m.usage[caller].Chain + 1
			}
		}
	}
	recursive := graph.Recursive(m.Module, func(f wasm.FuncIdx) []wasm.TypeIdx { return m.bodies[f].indirect })
	for f, depth := range graph.LoopDepths(m.Module) {
		m.usage[f].Depth, m.usage[f].Recursive = max(depth, 0), recursive[f]
	}
}

// callsIn lists the direct calls of function f, whether or not it is lifted.
func (m *Module) callsIn(f wasm.FuncIdx) []callgraph.Call {
	body := &m.bodies[f]
	if !m.Lifted(f) && body.calls == nil {
		body.calls = []CallSite{}
		_ = m.code.DecodeIndices(&m.Funcs[f]) // it is valid
		for _, in := range m.code.Instrs {
			switch in.Op {
			case wasm.Call, wasm.ReturnCall:
				body.calls = append(body.calls, CallSite{Callee: in.Func()})
			case wasm.CallIndirect, wasm.CallRef:
				body.indirect = append(body.indirect, in.Type())
			}
		}
	}
	calls := make([]callgraph.Call, len(body.calls))
	for i, site := range body.calls {
		calls[i] = callgraph.Call{Callee: site.Callee, InLoop: site.InLoop}
	}
	return calls
}
