// Package flow finds what every value, field, array, global and call of a whole program
// can hold, and rewrites the program by it.
//
// It is one optimistic analysis: code is unreachable, and a slot empty, until shown otherwise.
// Objects are told apart by the instruction that allocates them, and calls are resolved as
// their targets arrive. A second walk, backwards over the same graph, finds the values that
// can affect the run. So a vtable slot that is read only to fill an unread field keeps no
// function alive.
package flow

import (
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Optimize rewrites p. It may leave null in private fields whose types do not yet admit it, so package retype must follow.
func Optimize(c *pass.Context, p *program.Program) error {
	a := newAnalysis(c.Serial(), p)
	a.exposeBoundary()
	if err := a.solve(c); err != nil {
		return err
	}
	for i, b := range a.bodies {
		if b == nil {
			p.Bodies[i] = nil
		} else {
			a.specialize(b)
		}
	}
	a.trimTables()
	a.removeDeadValues()
	a.shareConstants()
	return nil
}

type analysis struct {
	graph
	heap
	linkage
	boundary
	w      *pass.Worker
	p      *program.Program
	init   *body
	bodies []*body // nil until the function is reached

	globals, tables, elems node // the first of each
	payloads               []node
	initializers           map[ir.Block]program.Initializer
	globalInits            []ir.Block

	ready []*instruction
}

// body is the state of one function, or of the initializers.
type body struct {
	f      *ir.Func
	values node // the first of one for each value
	insts  []instruction
	// passed counts, by block, the instructions that can finish. It is -1 in a block that cannot be entered.
	passed []int32
	taken  []bool // by edge
	// stored marks the values that go anywhere but into arithmetic and the choice of a target.
	stored []bool
	used   []bool // by value: it can affect the run
	kept   []bool // by instruction
}

// instruction is what the analysis keeps of one instruction.
type instruction struct {
	body *body
	v    ir.Value
	// slot is the node that a store or a packed read passes through, or the first of a call's signature.
	slot node
	// seen holds the sets of receivers, or of callees, that are already connected.
	seen            [2]set
	queued, waiting bool
}

func newAnalysis(w *pass.Worker, p *program.Program) *analysis {
	a := &analysis{w: w, p: p, bodies: make([]*body, len(p.Funcs))}
	a.graph = graph{
		sets: newSets(newForest(p)), public: p.Public, unmade: map[atom][]edgeID{},
		nodes: make([]nodeInfo, 1), edges: make([]edge, 1), watches: make([]watch, 1),
	}
	a.heap = heap{cells: map[cellKey]node{}, distinct: make([]bool, a.anyNumber)}
	a.linkage = linkage{signatures: make([]node, len(p.Funcs)), hubs: map[hubKey]node{}, fixed: fixedTables(p)}
	a.globals, a.tables, a.elems = a.newNodes(len(p.Globals)), a.newNodes(len(p.Tables)), a.newNodes(len(p.Elems))
	for t := range wasm.TagIdx(len(p.Tags)) {
		a.payloads = append(a.payloads, a.newNodes(len(p.TagType(t).Params)))
	}
	a.init = a.newBody(p.Init)
	a.initializers, a.globalInits = map[ir.Block]program.Initializer{}, make([]ir.Block, len(p.Globals))
	for _, init := range p.Initializers {
		if a.initializers[init.Block] = init; init.Space == wasm.GlobalSpace {
			a.globalInits[init.Index] = init.Block
		} else {
			a.enter(a.init, init.Block)
		}
	}
	return a
}

func (a *analysis) newBody(f *ir.Func) *body {
	n := f.NumValues()
	b := &body{
		f: f, values: a.newNodes(n), insts: make([]instruction, n), stored: make([]bool, n),
		passed: make([]int32, f.NumBlocks()), taken: make([]bool, f.NumEdges()),
	}
	for block := range b.passed {
		b.passed[block] = -1
	}
	for v := range ir.Value(n) {
		if a.nodes[b.node(v)].isValue = true; f.IsConst(v) {
			a.add(b.node(v), a.constantSet(f.Instr(v)))
		}
	}
	b.findStored()
	return b
}

func (b *body) node(v ir.Value) node { return b.values + node(v) }

// setOf returns what v may be. A value that the rewrite has made is not known.
func (a *analysis) setOf(b *body, v ir.Value) set {
	if int(v) >= len(b.insts) {
		return empty
	}
	return a.nodes[b.node(v)].set
}

func (a *analysis) constantSet(in wasm.Instr) set {
	if in.Op != wasm.RefFunc {
		return a.of(a.constant(in))
	}
	if stackcode.MayHaveSubtype(a.p.Module.Module, in.Func()) {
		return a.of(host)
	}
	if f, ok := a.constants[in]; ok {
		return a.make(f)
	}
	return empty // nothing uses it
}

// solve runs until nothing grows. Sets spread before instructions look at them, so that each sees much at once.
func (a *analysis) solve(c *pass.Context) error {
	var nodes []node
	var insts []*instruction
	for len(a.grown)+len(a.ready) > 0 && c.Err() == nil {
		for len(a.grown) > 0 {
			nodes, a.grown = a.grown, nodes[:0]
			for _, n := range nodes {
				a.spread(n)
			}
		}
		insts, a.ready = a.ready, insts[:0]
		for _, in := range insts {
			in.queued = false
			a.evaluate(in)
		}
	}
	return c.Err()
}

func (a *analysis) spread(n node) {
	a.nodes[n].queued = false
	for e := a.nodes[n].out; e != 0; e = a.edges[e].nextOut {
		a.propagate(e)
	}
	for w := a.nodes[n].watchers; w != 0; w = a.watches[w].next {
		a.schedule(a.watches[w].in)
	}
}

func (a *analysis) schedule(in *instruction) {
	if !in.queued {
		in.queued, a.ready = true, append(a.ready, in)
	}
}

// enter lets control into a block.
func (a *analysis) enter(b *body, block ir.Block) {
	if b.passed[block] < 0 {
		b.passed[block] = 0
		a.schedule(b.next(block))
	}
}

// next returns the first instruction of a block that is not known to finish, which may be its terminator.
func (b *body) next(block ir.Block) *instruction {
	v := b.f.Term(block)
	if insts := b.f.Insts(block); int(b.passed[block]) < len(insts) {
		v = insts[b.passed[block]]
	}
	in := &b.insts[v]
	in.body, in.v = b, v
	return in
}

func (a *analysis) evaluate(in *instruction) {
	if in == &a.escapes {
		a.escape()
		return
	}
	b, block := in.body, in.body.f.BlockOf(in.v)
	if in != b.next(block) {
		a.update(in)
		return
	}
	for ; ; in = b.next(block) {
		if !in.waiting {
			a.begin(in)
		}
		a.update(in)
		if !a.finishes(in) || in.v == b.f.Term(block) {
			return
		}
		b.passed[block]++
	}
}

// finishes reports whether control can pass in. If not, in is evaluated again when that may have changed.
func (a *analysis) finishes(in *instruction) bool {
	f, finishes := in.body.f, true
	need := func(n node) {
		if a.nodes[n].set == empty {
			if finishes = false; !in.waiting {
				a.watch(n, in)
			}
		}
	}
	if ir.IsCall(f.Op(in.v)) {
		need(in.slot)
	}
	for i := range f.NumResults(in.v) {
		need(in.body.node(f.Result(in.v, i)))
	}
	in.waiting = true
	if block := f.BlockOf(in.v); finishes && in.v == f.Term(block) && ir.IsCall(f.Op(in.v)) {
		a.take(in.body, f.Succs(block)[0])
	}
	return finishes
}

// take lets control along an edge.
func (a *analysis) take(b *body, e ir.Edge) {
	if b.taken[e] {
		return
	}
	b.taken[e] = true
	for i, param := range b.f.Params(b.f.To(e)) {
		a.connect(b.node(b.f.EdgeArg(e, i)), b.node(param))
	}
	a.enter(b, b.f.To(e))
}
