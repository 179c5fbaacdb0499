package ir

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// Usage says how a function is reached.
type Usage struct {
	// Calls counts the direct calls to it from functions that can run.
	Calls int
	// Escapes says that it can also be called from outside, or through a reference.
	Escapes bool
	// Depth guesses how many loops are running when it is called, up to MaxDepth.
	// Recursion counts as a loop, and so does being in a table.
	Depth int
	// Chain counts the functions with one call that lead down to it, itself included.
	Chain int
	// CallsItself says that one of them is its own.
	CallsItself bool
}

// MaxDepth bounds Usage.Depth.
const MaxDepth = 2

// Live reports whether the function can run at all.
func (u Usage) Live() bool { return u.Escapes || u.Calls > 0 }

// Usage returns what CountCalls last found of function f. Before that, every function escapes.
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
	// Code may take a reference only to a function that the module names outside its code.
	m.MapIndices(wasm.Visitor(func(space wasm.Space, index uint32) {
		if space == wasm.FuncSpace {
			reach(wasm.FuncIdx(index)).Escapes = true
		}
	}))
	for i := 0; i < len(work); i++ {
		caller := work[i]
		for _, site := range m.Calls(caller) {
			usage := reach(site.Callee)
			usage.Calls++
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
	m.measureDepths()
}

func (m *Module) measureDepths() {
	var work []wasm.FuncIdx
	raise := func(f wasm.FuncIdx, depth int) {
		if depth = min(depth, MaxDepth); depth > m.usage[f].Depth {
			m.usage[f].Depth, work = depth, append(work, f)
		}
	}
	for f := range wasm.FuncIdx(len(m.usage)) {
		if m.usage[f].Live() {
			work = append(work, f)
		}
	}
	for _, elem := range m.Elems {
		for _, item := range elem.Items {
			if item[0].Op == wasm.RefFunc {
				raise(item[0].Func(), 1)
			}
		}
	}
	for len(work) > 0 {
		caller := dense.Pop(&work)
		for _, site := range m.Calls(caller) {
			if depth := m.usage[caller].Depth; site.InLoop || site.Callee == caller {
				raise(site.Callee, depth+1)
			} else {
				raise(site.Callee, depth)
			}
		}
	}
}
