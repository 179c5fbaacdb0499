package prove

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/term"
	"wopt/ir"
	"wopt/wasm"
)

type (
	// slot names a value. It is the value's id in the IR, unless the value is an unfolded callee's.
	slot uint32
	// pc is an instruction's place in its program.
	pc uint32
	// blockID and edgeID count from one.
	blockID uint32
	edgeID  uint32
)

// The ops that only programs have.
const (
	opClause  = wasm.NumOps + 16 + iota // leaves by its edge if the exception has the tag A
	opRethrow                           // throws the exception on
	opEscape                            // an exception leaves the function
	opResult                            // in terms: result A of an op that has several
	opPayload                           // in terms: part of an exception
	opAlias                             // in terms: whether two imports are one object
)

// span is a part of a list of a program, by default of its slots.
type span struct{ start, count uint32 }

type inst struct {
	wasm.Instr
	args    span
	id      slot // its result, or what comes before its results if it has several
	name    slot // its id in the IR
	results uint16
	tail    bool // it was a tail call
	block   blockID
	// edge is a branch's first edge, which its others follow, or an unwind edge.
	edge edgeID
}

func (in *inst) result(i int) slot {
	if in.results == 1 {
		return in.id
	}
	return in.id + 1 + slot(i)
}

type block struct {
	start, end pc
	params     span
	locals     span     // of a loop's parameters, in program.locals
	name       ir.Block // zero in an unfolded callee
	preds      int
	isLoop     bool // an edge leads back to it
	loopEnd    pc   // past the last block from which one does
}

type edge struct {
	from, to blockID
	args     span
}

type constant struct {
	slot  slot
	value wasm.Instr
}

// program is the prover's copy of a function: blocks in reverse postorder, in flat lists.
// Calls do not end blocks, a pad is a run of clauses, and a tail call is a call and a return.
type program struct {
	insts     []inst
	blocks    []block
	edges     []edge
	slots     []slot
	cases     []edgeID // of tables, counted from their first edges
	constants []constant
	widths    []term.Width // by slot; zero for a slot that no instruction uses
	locals    []ir.Local   // these only steer the search
	hasLoops  bool
	liveness  liveness
}

func (p *program) list(s span) []slot { return p.slots[s.start : s.start+s.count] }
func (p *program) params() []slot     { return p.list(p.blocks[1].params) }

func (p *program) reset(slots int) {
	p.insts, p.slots, p.cases, p.constants = dense.Reserved(p.insts, slots/2), dense.Reserved(p.slots, slots), p.cases[:0], p.constants[:0]
	p.blocks, p.edges = append(p.blocks[:0], block{}), append(p.edges[:0], edge{})
	p.widths, p.locals, p.hasLoops, p.liveness.known = dense.Cleared(p.widths, slots), p.locals[:0], false, false
}

func (p *program) open(params span) blockID {
	p.blocks = append(p.blocks, block{start: pc(len(p.insts)), params: params})
	return blockID(len(p.blocks) - 1)
}

func (p *program) add(in inst) {
	in.block = blockID(len(p.blocks) - 1)
	*p.extend() = in
}

// extend adds an empty instruction to the last block.
func (p *program) extend() *inst {
	p.insts = append(p.insts, inst{block: blockID(len(p.blocks) - 1)})
	dense.Last(p.blocks).end = pc(len(p.insts))
	return dense.Last(p.insts)
}

func (p *program) addEdge(to blockID, args span) edgeID {
	p.edges = append(p.edges, edge{blockID(len(p.blocks) - 1), to, args})
	return edgeID(len(p.edges) - 1)
}

// addTailCall adds a call, and a return of its results.
func (p *program) addTailCall(in inst, types []wasm.ValType) {
	results := span{uint32(len(p.slots)), uint32(len(types))}
	if in.tail, in.id, in.results = true, slot(len(p.widths)), uint16(results.count); in.results != 1 {
		p.widths = append(p.widths, 0)
	}
	for i, t := range types {
		p.slots, p.widths = append(p.slots, in.result(i)), append(p.widths, term.WidthOf(t))
	}
	p.add(in)
	p.add(inst{Instr: wasm.Instr{Op: wasm.Return}, args: results})
}

// seal ends the program with the block to which uncaught exceptions go.
func (p *program) seal() {
	p.open(span{})
	p.add(inst{Instr: wasm.Instr{Op: opEscape}})
	for _, e := range p.edges[1:] {
		to := &p.blocks[e.to]
		if to.preds++; e.to <= e.from {
			to.isLoop, to.loopEnd, p.hasLoops = true, p.blocks[e.from].end, true
		}
	}
}

// copier makes programs of functions.
type copier struct {
	f      *ir.Func
	p      *program
	places []blockID // by the IR's block
}

var plainCalls = map[wasm.Op]wasm.Op{wasm.ReturnCall: wasm.Call, wasm.ReturnCallIndirect: wasm.CallIndirect, wasm.ReturnCallRef: wasm.CallRef}

func (c *copier) copy(p *program, f *ir.Func) {
	c.f, c.p, c.places = f, p, dense.Cleared(c.places, f.NumBlocks())
	p.reset(f.NumValues())
	for i, b := range f.Blocks() {
		c.places[b] = blockID(i + 1)
	}
	for _, b := range f.Blocks() {
		at := p.open(c.values(f.Params(b)))
		p.blocks[at].name = b
		for _, v := range f.Insts(b) {
			c.inst(v, p.extend())
		}
		c.terminator(b)
	}
	p.seal()
	p.noteLocals(f)
}

// noteLocals takes from f the locals of the parameters of loops.
func (p *program) noteLocals(f *ir.Func) {
	p.locals = p.locals[:0]
	for i := range p.blocks {
		if b := &p.blocks[i]; b.isLoop {
			b.locals = span{uint32(len(p.locals)), b.params.count}
			for _, x := range p.list(b.params) {
				p.locals = append(p.locals, f.Local(f.Resolve(ir.Value(x))))
			}
		}
	}
}

func (c *copier) values(values []ir.Value) span {
	p := c.p
	s := span{uint32(len(p.slots)), uint32(len(values))}
	for _, v := range values {
		if p.slots = append(p.slots, slot(v)); p.widths[v] == 0 {
			if p.widths[v] = term.WidthOf(c.f.Type(v)); c.f.IsConst(v) {
				p.constants = append(p.constants, constant{slot(v), c.f.Instr(v)})
			}
		}
	}
	return s
}

func (c *copier) inst(v ir.Value, in *inst) {
	in.Instr, in.id, in.name, in.results = c.f.Instr(v), slot(v), slot(v), uint16(c.f.NumResults(v))
	in.args = c.values(c.f.Args(v))
	for i := range c.f.NumResults(v) {
		c.p.widths[in.result(i)] = term.WidthOf(c.f.Type(c.f.Result(v, i)))
	}
}

func (c *copier) edge(e ir.Edge) edgeID {
	if e == ir.NoEdge {
		return 0
	}
	if len(c.f.EdgeArgs(e)) != len(c.f.Params(c.f.To(e))) {
		panic("an edge does not fit its target")
	}
	return c.p.addEdge(c.places[c.f.To(e)], c.values(c.f.EdgeArgs(e)))
}

func (c *copier) terminator(b ir.Block) {
	f, p, in := c.f, c.p, inst{}
	c.inst(f.Term(b), &in)
	jump := func(o wasm.Op, e ir.Edge) { p.add(inst{Instr: wasm.Instr{Op: o}, edge: c.edge(e)}) }
	switch {
	case f.Branches(b):
		if in.edge = edgeID(len(p.edges)); in.Op == wasm.BrTable {
			in.A = uint32(len(p.cases))
			for _, place := range f.Cases(b) {
				p.cases = append(p.cases, edgeID(place))
			}
		}
		for _, e := range f.Succs(b) {
			c.edge(e)
		}
		p.add(in)
	case in.Op == ir.OpPad:
		for _, e := range f.Succs(b) {
			if e == f.Unwind(b) {
				break
			}
			catch := f.Instr(f.Insts(f.To(e))[0])
			if catch.Op == wasm.CatchAll {
				jump(wasm.Br, e)
				return
			}
			p.add(inst{Instr: wasm.Instr{Op: opClause, A: catch.A}, edge: c.edge(e)})
		}
		jump(opRethrow, f.Unwind(b))
	case plainCalls[in.Op] != 0:
		in.Op = plainCalls[in.Op]
		p.addTailCall(in, f.Results())
	default:
		in.edge = c.edge(f.Unwind(b))
		if p.add(in); ir.IsCall(in.Op) {
			jump(wasm.Br, f.Succs(b)[0])
		}
	}
}

// numEdges returns how many edges in has.
func (p *program) numEdges(in *inst) edgeID {
	switch {
	case in.Op == wasm.BrIf:
		return 2
	case in.Op == wasm.BrTable:
		return slices.Max(p.cases[in.A:in.A+in.B]) + 1
	}
	return min(in.edge, 1)
}

// equal reports whether p and q are the same, positions included.
func (p *program) equal(q *program) bool {
	return slices.Equal(p.insts, q.insts) && slices.Equal(p.blocks, q.blocks) && slices.Equal(p.edges, q.edges) && slices.Equal(p.slots, q.slots) &&
		slices.Equal(p.cases, q.cases) && slices.Equal(p.constants, q.constants) && slices.Equal(p.widths, q.widths)
}
