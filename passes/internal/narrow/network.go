package narrow

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// stepsPerArc is the budget of the search. Values that it does not get to stay as they are.
const stepsPerArc = 30

// network poses the choice of widths as a minimum cut. Each free value gains
// something by being narrow, and each link costs something if its ends differ.
type network struct {
	nodes  []node // by value
	arcs   []arc  // in pairs, from index two
	free   []ir.Value
	queue  []ir.Value
	search uint32
}

type node struct {
	free, narrow bool
	op           wasm.Op // of its twin
	gain         int32
	first        uint32 // arc
	seen, via    uint32 // the last search that reached it, and by which arc
}

type arc struct {
	to   ir.Value
	room int32
	next uint32
}

func (g *network) reset(values int) {
	g.nodes, g.arcs = dense.Cleared(g.nodes, values), append(g.arcs[:0], arc{}, arc{})
	g.free, g.search = g.free[:0], 0
}

func (g *network) addNode(v ir.Value, op wasm.Op) {
	g.nodes[v].free, g.nodes[v].op = true, op
	g.free = append(g.free, v)
}

func (g *network) link(a, b ir.Value, cost int32) {
	g.arcs = append(g.arcs, arc{b, cost, g.nodes[a].first}, arc{a, cost, g.nodes[b].first})
	g.nodes[a].first, g.nodes[b].first = uint32(len(g.arcs)-2), uint32(len(g.arcs)-1)
}

func (g *network) chosen(v ir.Value) bool { return int(v) < len(g.nodes) && g.nodes[v].narrow }

// cut sends each value's gain along links to values that lose. Where gain is left
// over, all the values that it can still reach are better off narrow.
func (g *network) cut() (some bool) {
	budget := stepsPerArc * (len(g.arcs) + len(g.free))
	for _, v := range g.free {
		for from := &g.nodes[v]; from.free && !from.narrow && from.gain > 0 && budget > 0; {
			if loser := g.findLoser(v, &budget); loser != ir.NoValue {
				g.send(v, loser)
				continue
			}
			for _, reached := range g.queue {
				g.nodes[reached].narrow, some = true, true
			}
		}
	}
	return some
}

// findLoser searches breadth first. If it finds none, the queue lists all that it reached.
func (g *network) findLoser(start ir.Value, budget *int) ir.Value {
	g.search++
	g.queue, g.nodes[start].seen = append(g.queue[:0], start), g.search
	for i := 0; i < len(g.queue); i++ {
		for a := g.nodes[g.queue[i]].first; a != 0; a = g.arcs[a].next {
			*budget--
			to := &g.nodes[g.arcs[a].to]
			if g.arcs[a].room == 0 || to.narrow || to.seen == g.search {
				continue
			}
			if to.seen, to.via = g.search, a; to.gain < 0 {
				return g.arcs[a].to
			}
			g.queue = append(g.queue, g.arcs[a].to)
		}
	}
	return ir.NoValue
}

// send moves one byte of gain along the path that findLoser took.
func (g *network) send(from, to ir.Value) {
	g.nodes[from].gain--
	g.nodes[to].gain++
	for to != from {
		a := g.nodes[to].via
		g.arcs[a].room--
		g.arcs[a^1].room++
		to = g.arcs[a^1].to
	}
}
