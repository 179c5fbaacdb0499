package ir

import (
	"encoding/binary"

	"wopt/wasm"
)

// Load makes f a copy of the lifted function index of m.
func (f *Func) Load(m *Module, index wasm.FuncIdx) {
	body := &m.bodies[index]
	n := body.counts
	f.clear(m, index, counts{n.values + 1, n.args, n.blocks + 1, n.edges + 1})
	f.locals, f.tied = body.locals, body.tied
	f.values, f.forward, f.args = f.values[:1+n.values], f.forward[:1+n.values], f.args[:n.args]
	clear(f.forward)
	numbers := readValues(body.packed, f.values[1:])
	f.consts.adopt(f, body.consts)
	graph := f.valueLists.Make(body.numbers - n.args)[:body.numbers-n.args]
	widen(graph, widen(f.args, numbers, body.width), body.width)

	f.blocks, f.edges = f.blocks[:1+n.blocks], f.edges[:1+n.edges]
	f.loadEdges(f.loadBlocks(graph, Value(1+body.consts)))
}

// widen fills list with numbers of the given width, and returns the rest of in.
func widen(list []Value, in []byte, width int) []byte {
	mask := uint32(lowBytes[width])
	for i := range list {
		list[i] = Value(binary.LittleEndian.Uint32(in[i*width:]) & mask)
	}
	return in[len(list)*width:]
}

// loadBlocks deals out the values from next on, and the edges, and returns the rest of graph.
func (f *Func) loadBlocks(graph []Value, next Value) []Value {
	nextEdge := Edge(1)
	for b := Entry; int(b) < len(f.blocks); b++ {
		params, insts, preds, succs := int(graph[0]), int(graph[1]), int(graph[2]), int(graph[3])
		graph = graph[4:]
		list := f.valueLists.Make(params + insts + 1)[:params+insts+1]
		for i := range list {
			x := &f.values[next]
			list[i], x.block = next, b
			if next++; x.results > 1 {
				next += Value(x.results)
			}
		}
		edges := f.edgeLists.Make(succs + preds)[:succs]
		for i := range edges {
			edges[i], nextEdge = nextEdge, nextEdge+1
		}
		x := &f.blocks[b]
		x.params, x.insts, x.term = list[:params:params], list[params:params+insts], list[params+insts]
		x.succs, x.preds, x.rank, x.dead = edges[:succs:succs], edges[succs:], uint32(b), false
		if term := &f.values[x.term]; term.Op == wasm.BrTable {
			term.A = uint32(len(f.cases))
			for _, c := range graph[:term.B] {
				f.cases = append(f.cases, uint32(c))
			}
			graph = graph[term.B:]
		}
	}
	return graph
}

func (f *Func) loadEdges(graph []Value) {
	for b := Entry; int(b) < len(f.blocks); b++ {
		for _, e := range f.blocks[b].succs {
			to := &f.blocks[graph[0]]
			end := 1 + len(to.params)
			f.edges[e] = edge{from: b, to: Block(graph[0]), slot: uint32(len(to.preds)), args: graph[1:end:end]}
			to.preds, graph = append(to.preds, e), graph[end:]
		}
	}
}
