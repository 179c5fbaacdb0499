package prove

import (
	"wopt/ir"
	"wopt/wasm"
)

const (
	// maxUnfolding bounds how deep callees are unfolded within each other.
	maxUnfolding = 16
	// maxUnfolded bounds the instructions of the result.
	maxUnfolded = 1 << 22
)

// unfolding is a program in which the bodies of callees stand in the place of calls.
type unfolding struct {
	program
	// callee returns the body to put for a call that is in the given number of other bodies, or nil if the call stays.
	callee func(call *inst, depth int) *program
	bodies map[slot]*frame // by the name of a call in the outermost function
}

// frame is a body that is being copied.
type frame struct {
	depth  int
	tail   bool    // its return is the function's, and no handler waits
	pad    *edge   // where its exceptions go; the target is in the blocks of padIn
	padIn  *[]link // the edges to patch there
	result []link  // its returns

	callee *program
	base   slot      // of its slots
	places []blockID // of its blocks
	rest   blockID   // to which it returns
}

// link is an edge whose target is a block of some body, to be patched once that body is copied.
type link struct {
	edge edgeID
	to   blockID
}

// unfold makes u a copy of p, with calls unfolded. The slots of p stay as they are.
func (u *unfolding) unfold(p *program, callee func(call *inst, depth int) *program) {
	u.reset(len(p.widths))
	u.widths = u.widths[:0]
	u.locals = append(u.locals, p.locals...)
	u.callee, u.bodies = callee, map[slot]*frame{}
	u.body(p, &frame{tail: true})
	u.seal()
}

func (u *unfolding) body(p *program, f *frame) {
	out, base := &u.program, slot(len(u.widths))
	out.widths = append(out.widths, p.widths...)
	for _, c := range p.constants {
		out.constants = append(out.constants, constant{base + c.slot, c.value})
	}
	moved := func(s span) span {
		start := len(out.slots)
		for _, x := range p.list(s) {
			out.slots = append(out.slots, base+x)
		}
		return span{uint32(start), s.count}
	}
	var links []link
	places := make([]blockID, len(p.blocks))
	f.callee, f.base, f.places = p, base, places
	for b := 1; b < len(p.blocks)-1; b++ {
		if places[b] = out.open(moved(p.blocks[b].params)); f.depth == 0 {
			out.blocks[places[b]].name, out.blocks[places[b]].locals = p.blocks[b].name, p.blocks[b].locals
		}
		for at := p.blocks[b].start; at < p.blocks[b].end; at++ {
			in := p.insts[at]
			callee, old, edges := u.calleeOf(&p.insts[at], f.depth), in.edge, p.numEdges(&in)
			in.args, in.id, in.tail = moved(in.args), base+in.id, in.tail && f.tail
			inner := frame{depth: f.depth + 1, tail: in.tail}
			if old != 0 && ir.IsCall(in.Op) {
				inner.pad, inner.padIn = &edge{to: p.edges[old].to, args: moved(p.edges[old].args)}, &links
			} else if !in.tail {
				inner.pad, inner.padIn = f.pad, f.padIn
			}
			switch {
			case callee != nil:
				u.call(in, callee, inner)
				continue
			case in.Op == wasm.Return && f.depth > 0:
				in = inst{Instr: wasm.Instr{Op: wasm.Br}, edge: out.addEdge(0, in.args)}
				f.result = append(f.result, link{edge: in.edge})
			case old != 0:
				in.edge = edgeID(len(out.edges))
				for _, e := range p.edges[old : old+edges] {
					links = append(links, link{out.addEdge(0, moved(e.args)), e.to})
				}
			case f.pad != nil && (ir.IsCall(in.Op) || in.Op == wasm.Throw || in.Op == wasm.ThrowRef || in.Op == opRethrow):
				in.edge = out.addEdge(0, f.pad.args)
				*f.padIn = append(*f.padIn, link{in.edge, f.pad.to})
			}
			if in.Op == wasm.BrTable {
				out.cases, in.A = append(out.cases, p.cases[in.A:in.A+in.B]...), uint32(len(out.cases))
			}
			out.add(in)
		}
	}
	for _, l := range links {
		out.edges[l.edge].to = places[l.to]
	}
}

func (u *unfolding) calleeOf(in *inst, depth int) *program {
	if in.Op != wasm.Call || depth == maxUnfolding || len(u.insts) > maxUnfolded {
		return nil
	}
	return u.callee(in, depth)
}

// call jumps to a copy of callee, and opens the block to which that returns.
func (u *unfolding) call(in inst, callee *program, f frame) {
	out := &u.program
	if len(callee.params()) != int(in.args.count) {
		panic("a call does not fit its callee")
	}
	out.add(inst{Instr: wasm.Instr{Op: wasm.Br}, edge: out.addEdge(blockID(len(out.blocks)), in.args)})
	u.body(callee, &f)
	results := span{uint32(len(out.slots)), uint32(in.results)}
	for i := range int(in.results) {
		out.slots = append(out.slots, in.result(i))
	}
	if f.rest = out.open(results); f.depth == 1 {
		u.bodies[in.name] = &f
	}
	for _, l := range f.result {
		out.edges[l.edge].to = f.rest
	}
}
