// Package heat guesses how often each instruction of a module runs, from its
// loops, its branches and its calls. A loop turns four times, a branch goes
// either way unless one way can only trap, and the host calls each export and
// each table entry once.
package heat

import (
	"math"

	"wopt/passes/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Funcs returns a weight for each function. An instruction's heat is its
// function's weight times its Site.Heat; over the module, that averages one.
func Funcs(c *pass.Context, m *wasm.Module) ([]float32, error) {
	bodies := make([]body, len(m.Funcs))
	err := stackcode.Read(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) {
		s := pass.Scratch[scratch](w)
		s.nesting.Find(code)
		b := &bodies[f]
		for i, site := range s.Sites(code, &s.nesting) {
			b.heat += float64(site.Heat())
			if in := &code.Instrs[i]; site.Runs > 0 && (in.Op == wasm.Call || in.Op == wasm.ReturnCall) {
				b.calls = append(b.calls, call{in.Func(), site.Runs})
			}
		}
		b.instrs = len(code.Instrs)
	})
	if err != nil {
		return nil, err
	}
	entries := propagate(roots(m), bodies)
	var total, instrs float64
	for f, b := range bodies {
		// Guesses across functions are far less sure than those within one.
		entries[f] = math.Sqrt(math.Sqrt(math.Sqrt(entries[f])))
		total += float64(entries[f] * b.heat)
		instrs += float64(b.instrs)
	}
	weights := make([]float32, len(m.Funcs))
	for f := range weights {
		if total > 0 {
			weights[f] = float32(entries[f] * instrs / total)
		}
	}
	return weights, nil
}

type scratch struct {
	Estimator
	nesting stackcode.Nesting
}

type body struct {
	calls  []call
	heat   float64 // of all its instructions
	instrs int
}

type call struct {
	callee wasm.FuncIdx
	runs   float32
}

// roots gives one call to each function that is named outside the code.
func roots(m *wasm.Module) []float64 {
	calls := make([]float64, len(m.Funcs))
	m.MapIndices(wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.FuncSpace {
			calls[index] = 1
		}
	}))
	return calls
}

// propagate guesses how often each function is called. Errors multiply down a
// chain of calls, so each step is drawn towards one; that also tames recursion.
func propagate(roots []float64, bodies []body) []float64 {
	const steps = 10
	entries, next := make([]float64, len(roots)), make([]float64, len(roots))
	for f := range entries {
		entries[f] = 1
	}
	for range steps {
		copy(next, roots)
		for f, b := range bodies {
			// Square roots, and products that are rounded before they are added, give the same bits on every machine.
			root := math.Sqrt(entries[f])
			damped := root * math.Sqrt(root)
			for _, c := range b.calls {
				next[c.callee] += float64(damped * float64(c.runs))
			}
		}
		entries, next = next, entries
	}
	return entries
}
