package ir

import (
	"slices"

	"wopt/wasm"
)

type edge struct {
	from, to Block
	slot     uint32 // index among to's predecessors, so that removal takes constant time
	args     []Value
}

// Preds returns the edges into b, in no particular order.
func (f *Func) Preds(b Block) []Edge { return f.blocks[b].preds }

// Succs returns the edges out of b, in the order that its terminator gives them.
func (f *Func) Succs(b Block) []Edge { return f.blocks[b].succs }

// From returns the block that e leaves.
func (f *Func) From(e Edge) Block { return f.edges[e].from }

// To returns the block that e enters.
func (f *Func) To(e Edge) Block { return f.edges[e].to }

// EdgeArgs returns what e passes to its target's parameters.
func (f *Func) EdgeArgs(e Edge) []Value { return f.resolveAll(f.edges[e].args) }

// EdgeArg returns what e passes to its target's i'th parameter.
func (f *Func) EdgeArg(e Edge, i int) Value { return f.Resolve(f.edges[e].args[i]) }

// SetEdgeArg changes what e passes to its target's i'th parameter.
func (f *Func) SetEdgeArg(e Edge, i int, arg Value) {
	f.edges[e].args[i] = arg
	f.edits++
}

// AddEdgeArg passes one more argument on e.
func (f *Func) AddEdgeArg(e Edge, arg Value) {
	f.spend(1)
	f.edges[e].args = f.valueLists.Append(f.edges[e].args, arg)
	f.edits++
}

// AddEdge gives from one more successor. To may be NoBlock, until Attach names it.
func (f *Func) AddEdge(from, to Block, args ...Value) Edge {
	f.spend(len(args))
	e := Edge(len(f.edges))
	f.edges = append(f.edges, edge{from: from, args: f.valueLists.Append(nil, args...)})
	f.blocks[from].succs = f.edgeLists.Append(f.blocks[from].succs, e)
	f.Attach(e, to)
	return e
}

// Attach makes e lead to another block, with the arguments that it has.
func (f *Func) Attach(e Edge, to Block) {
	f.unlink(e)
	if to != NoBlock {
		preds := &f.blocks[to].preds
		f.edges[e].to, f.edges[e].slot = to, uint32(len(*preds))
		*preds = f.edgeLists.Append(*preds, e)
	}
	f.graphEdited()
}

// Redirect makes e lead to another block, with other arguments.
func (f *Func) Redirect(e Edge, to Block, args ...Value) {
	f.spend(len(args))
	f.edges[e].args = f.valueLists.Append(f.edges[e].args[:0], args...)
	f.Attach(e, to)
}

func (f *Func) unlink(e Edge) {
	x := &f.edges[e]
	if x.to == NoBlock {
		return
	}
	preds := f.blocks[x.to].preds
	last := preds[len(preds)-1]
	preds[x.slot], f.edges[last].slot = last, x.slot
	f.blocks[x.to].preds = preds[:len(preds)-1]
	x.to = NoBlock
}

// RemoveEdge removes e from a pad, or the unwind edge of a throw.
func (f *Func) RemoveEdge(e Edge) {
	f.unlink(e)
	x := &f.blocks[f.edges[e].from]
	x.succs = slices.DeleteFunc(x.succs, func(s Edge) bool { return s == e })
	f.graphEdited()
}

// SplitEdge puts a new, empty block on e and returns it. The arguments move to its jump.
func (f *Func) SplitEdge(e Edge) Block {
	mid := f.NewBlock(f.From(e))
	f.Jump(mid, f.To(e), f.EdgeArgs(e)...)
	f.Redirect(e, mid)
	return mid
}

// KeepOnly replaces the terminator of e's block with a jump along e.
func (f *Func) KeepOnly(e Edge) {
	b := f.edges[e].from
	x := &f.blocks[b]
	for _, other := range x.succs {
		if other != e {
			f.unlink(other)
		}
	}
	x.succs = append(x.succs[:0], e)
	x.term = f.Make(wasm.Instr{Op: wasm.Br, Pos: f.values[x.term].Pos}, 0)
	f.values[x.term].block = b
	f.graphEdited()
}

// SwapSuccs exchanges the two targets of b's br_if, and inverts its hint.
func (f *Func) SwapSuccs(b Block) {
	x := &f.blocks[b]
	x.succs[0], x.succs[1] = x.succs[1], x.succs[0]
	term := &f.values[x.term]
	term.Small = uint8(term.Hint().Inverse())
	f.edits++
}

// Cases returns, for each index of b's br_table, a place in Succs. The last is the default.
func (f *Func) Cases(b Block) []uint32 {
	term := &f.values[f.blocks[b].term]
	return f.cases[term.A : term.A+term.B]
}

// SetCases gives b's br_table a copy of cases, and removes the edges that none of them names.
func (f *Func) SetCases(b Block, cases []uint32) {
	x := &f.blocks[b]
	term := &f.values[x.term]
	term.A, term.B = uint32(len(f.cases)), uint32(len(cases))
	f.cases = append(f.cases, cases...)
	cases = f.Cases(b)

	// The list of one-based new places borrows edge storage.
	place := f.edgeLists.Make(len(x.succs))[:len(x.succs)]
	clear(place)
	for _, c := range cases {
		place[c] = 1
	}
	kept := x.succs[:0]
	for i, e := range x.succs {
		if place[i] == 0 {
			f.unlink(e)
			continue
		}
		kept = append(kept, e)
		place[i] = Edge(len(kept))
	}
	for i, c := range cases {
		cases[i] = uint32(place[c] - 1)
	}
	x.succs = kept
	f.graphEdited()
}

// Taken returns the edge that b's br_if or br_table takes when its operand is x.
func (f *Func) Taken(b Block, x uint32) Edge {
	succs := f.blocks[b].succs
	if f.TermOp(b) == wasm.BrTable {
		cases := f.Cases(b)
		return succs[cases[min(x, uint32(len(cases)-1))]]
	}
	if x != 0 {
		return succs[0]
	}
	return succs[1]
}

// SameTarget reports whether two edges lead to one block with the same arguments.
func (f *Func) SameTarget(a, b Edge) bool {
	return f.To(a) == f.To(b) && slices.Equal(f.EdgeArgs(a), f.EdgeArgs(b))
}
