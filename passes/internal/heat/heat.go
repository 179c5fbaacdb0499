// Package heat guesses how often each instruction of a module runs, from its
// loops, its branches and its calls. A loop turns four times, a branch goes
// either way unless one way can only trap, and the host calls each export and
// each table entry once.
package heat

import (
	"math"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Weight is what is guessed of a function from its callers.
type Weight struct {
	// Scale turns the heat of the function's sites into the module's measure, in which the average is one.
	Scale float32
	// Once says that no loop, recursion or indirect call leads to the function.
	Once bool
}

// Of returns the heat of a site of the function. What runs a bounded number of
// times in one call from the host counts for little, even if nothing is hotter.
func (w Weight) Of(s Site) float32 {
	const discount = 8
	if w.Once && !s.InLoop {
		return w.Scale * s.heat() / discount
	}
	return float32(w.Scale * s.heat())
}

// Funcs returns a weight for each function.
func Funcs(c *pass.Context, m *wasm.Module) ([]Weight, error) { return Survey(c, m, nil) }

// Survey is Funcs, and on the way shows visit, in parallel, the code and the measured sites of each function.
func Survey(c *pass.Context, m *wasm.Module, visit func(f wasm.FuncIdx, code *wasm.Code, sites []Site)) ([]Weight, error) {
	bodies := make([]body, len(m.Funcs))
	err := stackcode.Read(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) {
		s := pass.Scratch[scratch](w)
		s.nesting.Find(code)
		b := &bodies[f]
		sites := s.Sites(code, &s.nesting)
		for i, site := range sites {
			b.heat, b.loops = b.heat+float64(site.heat()), b.loops || site.InLoop
			if in := &code.Instrs[i]; site.Runs > 0 && (in.Op == wasm.Call || in.Op == wasm.ReturnCall) {
				b.calls = append(b.calls, call{in.Func(), site})
			}
		}
		if b.instrs = len(code.Instrs); visit != nil {
			s.Measure(c.Profile, &m.Funcs[f])
			visit(f, code, sites)
		}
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
	weights := make([]Weight, len(m.Funcs))
	for f, once := range calledOnce(m, bodies) {
		if total > 0 {
			weights[f] = Weight{float32(entries[f] * instrs / total), once}
		}
	}
	inherit(weights, bodies)
	return weights, nil
}

// inherit makes each small function without loops as hot as its calls together.
// Code is then no cooler for having been moved into such a function.
func inherit(weights []Weight, bodies []body) {
	const smallBody, steps = 140, 3
	sums := make([]float32, len(bodies))
	for range steps {
		clear(sums)
		for f, b := range bodies {
			for _, c := range b.calls {
				sums[c.callee] += weights[f].Of(c.Site)
			}
		}
		for f, b := range bodies {
			if b.instrs <= smallBody && !b.loops && sums[f] > weights[f].Of(Site{Runs: 1}) {
				weights[f] = Weight{Scale: sums[f]}
			}
		}
	}
}

type scratch struct {
	Estimator
	nesting stackcode.Nesting
}

type body struct {
	calls  []call
	heat   float64 // of all its instructions
	instrs int
	loops  bool
}

type call struct {
	callee wasm.FuncIdx
	Site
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
				next[c.callee] += float64(damped * float64(c.Runs))
			}
		}
		entries, next = next, entries
	}
	return entries
}

// calledOnce marks the functions that can be reached only by direct calls outside loops and cycles.
func calledOnce(m *wasm.Module, bodies []body) []bool {
	// A function is settled when all its calls are; those that repeat never are.
	unsettled := make([]int, len(bodies))
	for e := range m.Elems {
		m.MapItem(wasm.ElemSpace, uint32(e), wasm.Visitor(func(s wasm.Space, index uint32) {
			if s == wasm.FuncSpace {
				unsettled[index]++
			}
		}))
	}
	for _, b := range bodies {
		for _, c := range b.calls {
			unsettled[c.callee]++
		}
	}
	var ready []wasm.FuncIdx
	for f, n := range unsettled {
		if n == 0 {
			ready = append(ready, wasm.FuncIdx(f))
		}
	}
	once := make([]bool, len(bodies))
	for len(ready) > 0 {
		f := dense.Pop(&ready)
		once[f] = true
		for _, c := range bodies[f].calls {
			if c.InLoop {
				continue
			}
			if unsettled[c.callee]--; unsettled[c.callee] == 0 {
				ready = append(ready, c.callee)
			}
		}
	}
	return once
}
