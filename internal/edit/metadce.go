package edit

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Node is a part of the host, in the graph that wasm-metadce reads.
type Node struct {
	Name    string   `json:"name"`
	Reaches []string `json:"reaches"`
	Root    bool     `json:"root"`
	// Export, if not nil, is the export that the node stands for.
	Export *string `json:"export"`
	// Import, if not empty, is the module and the name of the import that it stands for.
	Import []string `json:"import"`
}

// Unused is what RemoveUnused found.
type Unused struct {
	Nodes   []string // of the host, sorted
	Exports []string // that were removed
}

// RemoveUnused finds what the roots of the host reach, through the host's nodes and the module's
// items alike. It removes the other exports, and all that only they needed.
func RemoveUnused(host []Node, unused *Unused) Edit {
	return func(c *pass.Context, m *wasm.Module) error {
		refs, err := stackcode.FindRefs(c, m)
		if err != nil {
			return err
		}
		g := newJointGraph(m, refs, host)
		g.markRoots()
		*unused = Unused{}
		for _, n := range host {
			if !g.reached[n.Name] {
				unused.Nodes = append(unused.Nodes, n.Name)
			}
		}
		unused.Nodes = slices.Compact(slices.Sorted(slices.Values(unused.Nodes)))
		m.Exports = slices.DeleteFunc(m.Exports, func(x wasm.Export) bool {
			_, unreached := g.exports[x.Name]
			if unreached {
				unused.Exports = append(unused.Exports, x.Name)
			}
			return unreached
		})
		// The sweep keeps no import that the graph has not reached, so the host may drop those.
		sweep, _ := passes.ByName("sweep")
		return sweep.Code(c, m)
	}
}

type item struct {
	space wasm.Space
	index uint32
}

// jointGraph is the host's graph and the module's, joined at imports and exports.
type jointGraph struct {
	m    *wasm.Module
	refs stackcode.Refs
	host []Node

	nodes     map[string][]*Node
	importers map[[2]string][]string
	exports   map[string]item // those not reached so far

	reached      map[string]bool
	live         [wasm.NumSpaces][]bool
	pendingNodes []*Node
	pendingItems []item
}

func newJointGraph(m *wasm.Module, refs stackcode.Refs, host []Node) *jointGraph {
	g := &jointGraph{
		m: m, refs: refs, host: host,
		nodes: map[string][]*Node{}, importers: map[[2]string][]string{}, exports: map[string]item{}, reached: map[string]bool{},
	}
	for i, n := range host {
		if g.nodes[n.Name] = append(g.nodes[n.Name], &host[i]); len(n.Import) == 2 {
			g.importers[[2]string(n.Import)] = append(g.importers[[2]string(n.Import)], n.Name)
		}
	}
	for _, x := range m.Exports {
		g.exports[x.Name] = item{x.Kind.Space(), x.Index}
	}
	for s := range wasm.NumSpaces {
		g.live[s] = make([]bool, m.Len(s))
	}
	return g
}

// markRoots marks all that the host's roots reach, and all that instantiation does.
func (g *jointGraph) markRoots() {
	for _, n := range g.host {
		if n.Root {
			g.markNode(n.Name)
		}
	}
	if g.m.HasStart {
		g.markItem(wasm.FuncSpace, uint32(g.m.Start))
	}
	for i, elem := range g.m.Elems {
		if elem.Mode == wasm.Active {
			g.markItem(wasm.ElemSpace, uint32(i))
		}
	}
	for i := range g.m.Datas {
		g.markItem(wasm.DataSpace, uint32(i))
	}
	for len(g.pendingNodes)+len(g.pendingItems) > 0 {
		if len(g.pendingNodes) > 0 {
			g.followNode(dense.Pop(&g.pendingNodes))
		} else {
			g.followItem(dense.Pop(&g.pendingItems))
		}
	}
}

func (g *jointGraph) markNode(name string) {
	if !g.reached[name] {
		g.reached[name], g.pendingNodes = true, append(g.pendingNodes, g.nodes[name]...)
	}
}

func (g *jointGraph) markItem(s wasm.Space, index uint32) {
	if !g.live[s][index] {
		g.live[s][index], g.pendingItems = true, append(g.pendingItems, item{s, index})
	}
}

func (g *jointGraph) markImport(module, name string) {
	for _, node := range g.importers[[2]string{module, name}] {
		g.markNode(node)
	}
}

func (g *jointGraph) followNode(n *Node) {
	for _, name := range n.Reaches {
		g.markNode(name)
	}
	if n.Export == nil {
		return
	}
	if it, ok := g.exports[*n.Export]; ok {
		delete(g.exports, *n.Export)
		g.markItem(it.space, it.index)
	}
}

func (g *jointGraph) followItem(it item) {
	if from := g.m.ImportOf(it.space, it.index); from != nil {
		g.markImport(from.Module, from.Name)
		// In dynamic linking, the loader makes these addresses from the symbols of env.
		if from.Module == "GOT.func" || from.Module == "GOT.mem" {
			g.markImport(env, from.Name)
		}
	}
	if g.m.MapItem(it.space, it.index, wasm.Visitor(g.markItem)); it.space == wasm.FuncSpace {
		for _, ref := range g.refs[it.index] {
			g.markItem(ref.Space, ref.Index)
		}
	}
}
