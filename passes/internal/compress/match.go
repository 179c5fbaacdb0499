package compress

import (
	"cmp"

	"wopt/internal/analysis/callgraph"
	"wopt/internal/cost"
	"wopt/internal/limit"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// sweeps is how often each choice is made. Twice as many gain 0.2%.
	sweeps = 4
	// firstSwap is the first sweep that reorders code. Until the locals have settled, the model misjudges an order.
	firstSwap = 2
	// spareLocals is how many locals a function may gain. First fit packs unrelated
	// values into each, so the local that like code uses is often taken.
	spareLocals = 20
)

// MatchLocals gives like code like bytes. It takes each choice of a local, and of the order of two
// operands or statements, in turn, and makes it anew by what the rest of the module holds.
func MatchLocals(c *pass.Context, m *wasm.Module) error {
	// A body that was never lowered may have padded numbers.
	if err := stackcode.Edit(c, m, func(*pass.Worker, wasm.FuncIdx, *wasm.Code) bool { return true }); err != nil {
		return err
	}
	limits, err := localLimits(c, m)
	if err != nil {
		return err
	}
	model, b := newModel(m.CodeSize()), new(body)
	a, s := &allocator{model: model, body: b}, &swapper{model: model, body: b}
	for sweep := range sweeps {
		for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs); f++ {
			fn := &m.Funcs[f]
			if err := cmp.Or(c.Err(), b.load(m, fn)); err != nil {
				return err
			}
			// At first a function sees only those before it, which have already agreed with each other.
			if sweep == 0 {
				model.learn(b.text)
			}
			if sweep >= firstSwap && s.improve() {
				c.Serial().Count("match-locals/order")
				b.code.Store(fn, c.KeepPositions)
			}
			if a.improve(limits[f]) {
				c.Serial().Count("match-locals/function")
				a.store(fn)
			}
		}
	}
	return nil
}

// localLimits returns how many short locals each function may have, with its parameters.
func localLimits(c *pass.Context, m *wasm.Module) ([]int, error) {
	recursive, err := findRecursive(c, m)
	if err != nil {
		return nil, err
	}
	spare := c.Limits.Max(pass.TotalLocals)
	for f := range m.Funcs {
		spare -= limit.Locals(&m.Funcs[f])
	}
	limits := make([]int, len(m.Funcs))
	for f := range m.Funcs {
		has := len(m.FuncType(wasm.FuncIdx(f)).Params) + limit.Locals(&m.Funcs[f])
		most := min(has+spareLocals, has+spare, c.Limits.Max(pass.Locals))
		if recursive[f] {
			most = min(most, cost.RecursiveFrame(has))
		}
		most = max(most, has)
		limits[f], spare = min(most, shortLocals), spare-(most-has)
	}
	return limits, nil
}

func findRecursive(c *pass.Context, m *wasm.Module) ([]bool, error) {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return nil, err
	}
	graph, indirect := make(callgraph.Graph, len(m.Funcs)), make([][]wasm.TypeIdx, len(m.Funcs))
	for f, list := range refs {
		for _, ref := range list {
			if ref.IsCall() {
				graph[f] = append(graph[f], callgraph.Call{Callee: wasm.FuncIdx(ref.Index)})
			} else if ref.Space == wasm.TypeSpace && (ir.IsCall(ref.Op) || ir.IsTailCall(ref.Op)) {
				indirect[f] = append(indirect[f], wasm.TypeIdx(ref.Index))
			}
		}
	}
	return graph.Recursive(m, func(f wasm.FuncIdx) []wasm.TypeIdx { return indirect[f] }), nil
}
