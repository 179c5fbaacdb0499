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
	// InLoop says that one of those calls is in a loop.
	InLoop bool
	// CallsItself says that one of them is its own.
	CallsItself bool
}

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
	for len(work) > 0 {
		caller := dense.Pop(&work)
		for _, site := range m.Calls(caller) {
			usage := reach(site.Callee)
			usage.Calls++
			usage.InLoop = usage.InLoop || site.InLoop
			usage.CallsItself = usage.CallsItself || site.Callee == caller
		}
	}
}
