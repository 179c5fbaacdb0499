package flow

import (
	"wopt/wasm"
)

// node is a place that holds values: an SSA value, or a slot such as a field, a global or a parameter.
type node uint32

const noNode node = 0

type nodeInfo struct {
	set      set
	out, in  edgeID
	watchers watchID
	queued   bool
	isValue  bool
	live     bool // what it holds can affect the run
}

type edgeID uint32

// edge passes on what a node holds: all of it, or only the values of a type.
type edge struct {
	from, to        node
	only            wasm.ValType
	nextOut, nextIn edgeID
}

type watchID uint32

// watch has an instruction evaluated again whenever a node grows.
type watch struct {
	in   *instruction
	next watchID
}

// graph is the system of inclusions between nodes.
type graph struct {
	*sets
	public  []bool // by type
	nodes   []nodeInfo
	edges   []edge
	watches []watch
	grown   []node
	// unmade holds, by cone, the edges that will pass it on once some object under it is made.
	unmade   map[atom][]edgeID
	filtered []atom
}

func (g *graph) newNodes(n int) node {
	g.nodes = append(g.nodes, make([]nodeInfo, n)...)
	return node(len(g.nodes) - n)
}

func (g *graph) add(n node, more set) {
	info := &g.nodes[n]
	if all := g.union(info.set, more); all != info.set {
		if info.set = all; !info.queued {
			info.queued, g.grown = true, append(g.grown, n)
		}
	}
}

func (g *graph) connect(from, to node) { g.connectOnly(from, to, 0) }

// connectOnly makes to hold those values of from that have the reference type only, or all if that is zero.
func (g *graph) connectOnly(from, to node, only wasm.ValType) {
	id := edgeID(len(g.edges))
	g.edges = append(g.edges, edge{from, to, only, g.nodes[from].out, g.nodes[to].in})
	g.nodes[from].out, g.nodes[to].in = id, id
	g.propagate(id)
}

func (g *graph) propagate(id edgeID) {
	e := g.edges[id]
	x := g.nodes[e.from].set
	if e.only != 0 {
		var pending atom
		if x, pending = g.filter(x, e.only); pending != noAtom {
			g.unmade[pending] = append(g.unmade[pending], id)
		}
	}
	g.add(e.to, x)
}

// notNull is the type for an edge that leaves out null alone.
var notNull = wasm.RefTo(0, false)

// filter returns the part of x that has type t. If t's cone belongs in that but is still empty, it is returned apart.
func (g *graph) filter(x set, t wasm.ValType) (part set, pending atom) {
	g.filtered = g.filtered[:0]
	target := g.cones[t.Heap()]
	for _, a := range g.lists[x] {
		switch {
		case a == null && !t.Nullable():
		case a == null, t == notNull, g.isHosts(a) && g.hostMayMake(t.Heap()), target != noAtom && g.covers(target, a):
			g.filtered = append(g.filtered, a)
		case target == noAtom || !g.covers(a, target):
		case g.atoms[target].made:
			g.filtered = append(g.filtered, target)
		default:
			pending = target
		}
	}
	return g.of(g.filtered...), pending
}

func (g *graph) hostMayMake(h wasm.HeapType) bool {
	if t, ok := h.Defined(); ok {
		return g.public[t]
	}
	return h != wasm.HeapNone && h != wasm.HeapNoFunc && h != wasm.HeapNoExtern && h != wasm.HeapNoExn && h != wasm.HeapI31
}

// make records that a exists, and returns it as a set.
func (g *graph) make(a atom) set {
	for above := a; above != noAtom && !g.atoms[above].made; above = g.atoms[above].parent {
		g.atoms[above].made = true
		for _, id := range g.unmade[above] {
			g.propagate(id)
		}
		delete(g.unmade, above)
	}
	return g.of(a)
}

func (g *graph) watch(n node, in *instruction) {
	g.watches = append(g.watches, watch{in, g.nodes[n].watchers})
	g.nodes[n].watchers = watchID(len(g.watches) - 1)
}
