package sizes

import (
	"slices"

	"wopt/wasm"
)

// A node is an item of any index space, or the root, which stands for the host.
type node = int32

const (
	root   node = 0
	absent node = -1
)

// graph says which items refer to which.
type graph struct {
	first [wasm.NumSpaces]node
	edges [][]node
}

func (g *graph) node(s wasm.Space, index uint32) node { return g.first[s] + node(index) }

// from returns the visitor that gives n an edge to each item that it is shown.
func (g *graph) from(n node) wasm.IndexMap {
	return wasm.Visitor(func(s wasm.Space, index uint32) { g.edges[n] = append(g.edges[n], g.node(s, index)) })
}

func newGraph(m *wasm.Module) *graph {
	g, size := &graph{}, node(1)
	for s := range wasm.NumSpaces {
		g.first[s] = size
		size += node(m.Len(s))
	}
	g.edges = make([][]node, size)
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
	keep := g.from(root)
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

// retain works out, for items of m, what each retains: the items that it dominates.
func retain(m *wasm.Module, items []*Item) {
	g := newGraph(m)
	itemAt := make([]*Item, len(g.edges))
	for _, item := range items {
		item.Retained = item.Bytes
		itemAt[g.node(item.space, item.Index)] = item
	}
	order, idom := dominators(g.edges)
	nearest := slices.Clone(itemAt) // for each node, itself or its nearest dominator that is an item
	for _, n := range order[1:] {
		if item := itemAt[n]; item != nil {
			item.reachable, item.owner = true, nearest[idom[n]]
		} else {
			nearest[n] = nearest[idom[n]]
		}
	}
	for _, n := range slices.Backward(order) {
		if item := itemAt[n]; item != nil && item.owner != nil {
			item.owner.Retained += item.Retained
		}
	}
}
