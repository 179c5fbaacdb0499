package sizes

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// graph says which items refer to which. It is held as a control-flow graph, for its
// dominator tree: each item is a block, and the entry stands for the host.
type graph struct {
	cfg      ir.Func
	first    [wasm.NumSpaces]ir.Block
	lastFrom []ir.Block // by block: the source of its latest edge, to skip repeats
}

func (g *graph) node(s wasm.Space, index uint32) ir.Block { return g.first[s] + ir.Block(index) }

// from returns a visitor that adds an edge from n to each item that it visits.
func (g *graph) from(n ir.Block) wasm.IndexMap {
	return wasm.Visitor(func(s wasm.Space, index uint32) {
		if to := g.node(s, index); g.lastFrom[to] != n {
			g.lastFrom[to] = n
			g.cfg.AddEdge(n, to)
		}
	})
}

func newGraph(m *wasm.Module) *graph {
	g := &graph{}
	g.cfg.Reset(ir.NewModule(&wasm.Module{Types: []wasm.Type{{}}, Funcs: []wasm.Func{{}}}, 0), 0)
	for s := range wasm.NumSpaces {
		g.first[s] = ir.Block(g.cfg.NumBlocks())
		for range m.Len(s) {
			g.cfg.NewBlock(ir.NoBlock)
		}
	}
	g.lastFrom = make([]ir.Block, g.cfg.NumBlocks())
	for s := range wasm.NumSpaces {
		for i := range uint32(m.Len(s)) {
			m.MapItem(s, i, g.from(g.node(s, i)))
		}
	}
	var code wasm.Code
	for f := range m.Funcs {
		_ = code.Decode(&m.Funcs[f]) // the module is valid
		code.MapIndices(g.from(g.node(wasm.FuncSpace, uint32(f))))
	}
	g.addRoots(m)
	return g
}

func (g *graph) addRoots(m *wasm.Module) {
	keep := g.from(ir.Entry)
	for _, e := range m.Exports {
		keep(e.Kind.Space(), e.Index)
	}
	if m.HasStart {
		keep(wasm.FuncSpace, uint32(m.Start))
	}
	for i, elem := range m.Elems {
		if elem.Mode == wasm.Active {
			keep(wasm.ElemSpace, uint32(i))
		}
	}
	for i, data := range m.Datas {
		if data.Mode == wasm.Active {
			keep(wasm.DataSpace, uint32(i))
		}
	}
}

// retain sets the retained size of each item of m: the bytes of the items that it dominates.
func retain(m *wasm.Module, items []*Item) {
	g := newGraph(m)
	itemAt := make([]*Item, g.cfg.NumBlocks())
	for _, item := range items {
		item.Retained = item.Bytes
		itemAt[g.node(item.space, item.Index)] = item
	}
	order, tree := g.cfg.Blocks(), g.cfg.Dominators()
	nearest := slices.Clone(itemAt) // for each node, itself or its nearest dominator that is an item
	for _, n := range order[1:] {
		if item := itemAt[n]; item != nil {
			item.reachable, item.owner = true, nearest[tree.Parent(n)]
		} else {
			nearest[n] = nearest[tree.Parent(n)]
		}
	}
	for _, n := range slices.Backward(order) {
		if item := itemAt[n]; item != nil && item.owner != nil {
			item.owner.Retained += item.Retained
		}
	}
}
