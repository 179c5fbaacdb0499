package cost

import (
	"math"

	"wopt/internal/analysis/callgraph"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Weight turns the frequencies within a function into heat on the module's scale, where the average is one.
type Weight struct {
	// Scale is the heat of a site that runs once in each call.
	Scale float32
	// once says that no loop, recursion or table leads to the function.
	once bool
}

// Heat returns the heat of a site of the function. What runs once in a call from
// the host is dwarfed by that call, so it counts for little even if nothing is hotter.
func (w Weight) Heat(s Site) float32 {
	const hostCall = 8 // in calls within the module
	if w.once && !s.InLoop {
		return w.Scale * heat(s.Frequency) / hostCall
	}
	return float32(w.Scale * heat(s.Frequency))
}

// heat is the fourth root of a frequency. Square roots, unlike math.Pow, give the same bits on every machine.
func heat(frequency float32) float32 { return float32(math.Sqrt(math.Sqrt(float64(frequency)))) }

// body is what weighing needs of one function.
type body struct {
	heat    float64 // of all its instructions
	instrs  int
	hasLoop bool
	sites   []Site // of its calls
}

// Weigh returns a weight for each function of m. On the way it shows each body
// and its sites to visit, in parallel, unless visit is nil.
func Weigh(c *pass.Context, m *wasm.Module, visit func(f wasm.FuncIdx, code *wasm.Code, sites []Site)) ([]Weight, error) {
	bodies, graph := make([]body, len(m.Funcs)), make(callgraph.Graph, len(m.Funcs))
	err := stackcode.Read(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) {
		b, sites := &bodies[f], pass.Scratch[Estimator](w).Sites(m, f, code, c.Profile)
		var each float64
		for i, site := range sites {
			if i == 0 || site.Frequency != sites[i-1].Frequency {
				each = float64(heat(site.Frequency))
			}
			b.heat, b.hasLoop = b.heat+each, b.hasLoop || site.InLoop
			// A function that can only end in a trap, as one that exits does, still makes its calls.
			if in := &code.Instrs[i]; (in.Op == wasm.Call || in.Op == wasm.ReturnCall) && (site.Frequency > 0 || sites[0].Frequency == 0) {
				graph[f], b.sites = append(graph[f], callgraph.Call{Callee: in.Func(), InLoop: site.InLoop}), append(b.sites, site)
			}
		}
		if b.instrs = len(code.Instrs); visit != nil {
			visit(f, code, sites)
		}
	})
	if err != nil {
		return nil, err
	}
	weights, fanIn := make([]Weight, len(m.Funcs)), make([]float32, len(m.Funcs))
	for f, calls := range graph {
		for i, call := range calls {
			fanIn[call.Callee] += bodies[f].sites[i].Frequency
		}
	}
	var total, instrs float64
	for f, depth := range graph.LoopDepths(m) {
		if depth != callgraph.Unreached {
			weights[f] = Weight{heat(float32(Calls(depth)) * (1 + fanIn[f])), depth == 0}
		}
		// The conversion keeps the product from being fused with the sum, as some machines would.
		total, instrs = total+float64(float64(weights[f].Scale)*bodies[f].heat), instrs+float64(bodies[f].instrs)
	}
	for f := range weights {
		weights[f].Scale /= float32(max(total/max(instrs, 1), 1))
	}
	return weights, nil
}
