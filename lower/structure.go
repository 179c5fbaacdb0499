package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// task is a part of the layout that is still to be written. Follow is the
// block that will come after it, if falling through can lead there.
type task struct {
	kind   taskKind
	block  ir.Block
	edge   ir.Edge
	follow ir.Block
}

type taskKind uint8

const (
	labelledTask taskKind = iota // block, with its label
	edgeTask                     // edge's target, or a jump to it
	elseTask
	catchTask // block, a legacy handler
	endTask
)

// structure lays f out by its dominator tree, after Ramsey's method.
func (l *layout) structure(f *ir.Func, p *preparer, options Options) {
	l.f, l.uses, l.exit, l.options = f, p.uses, p.exit, options
	l.order.find(f, l.exit)
	if options.ForSpeed {
		l.branches.Reset(f)
	}
	l.firstSplit = ir.Block(f.NumBlocks())
	l.sites = dense.Cleared(l.sites, f.NumBlocks())
	l.nodes, l.blocks, l.closed = append(dense.Reserved(l.nodes, numNodes(f)), node{}), l.blocks[:0], l.closed[:0]
	l.scopes = append(dense.Reserved(l.scopes, len(f.Blocks())/2), scope{}, scope{op: wasm.Return})
	l.sites[l.exit].label, l.live = functionScope, true
	l.enter(node{kind: enterNode, block: ir.Entry})
	l.body(ir.Entry, l.exit)
	for len(l.tasks) > 0 {
		switch t := dense.Pop(&l.tasks); t.kind {
		case labelledTask:
			l.labelled(t.block, t.follow)
		case edgeTask:
			l.follow(t.edge, t.follow)
		case elseTask:
			l.endArm(node{kind: elseNode})
		case catchTask:
			l.legacyHandler(t.block, t.follow)
		case endTask:
			l.close()
		}
	}
	l.scopes[functionScope].end = l.add(node{kind: endNode, scope: functionScope, falls: l.live})
	l.findLimits()
}

// numNodes estimates how long f's layout is.
func numNodes(f *ir.Func) int {
	n := 0
	for _, b := range f.Blocks() {
		n += len(f.Insts(b)) + 2
	}
	return n
}

func (l *layout) enter(n node) {
	site := &l.sites[n.block]
	site.index, site.loopDepth = blockIndex(len(l.blocks)), l.loops
	l.blocks = append(l.blocks, n.block)
	l.add(n)
}

func (l *layout) labelled(b, follow ir.Block) {
	if l.f.IsPad(b) {
		l.pad(b, follow)
		return
	}
	site := &l.sites[b]
	l.enter(node{kind: labelNode, block: b, scope: site.label, falls: l.live})
	if site.label != noScope {
		l.scopes[site.label].start = site.first
		l.finish(site.label)
	}
	l.live = true
	l.body(b, follow)
}

// body writes b's code, and leaves tasks for all the blocks that go with it.
func (l *layout) body(b, follow ir.Block) {
	f := l.f
	if back := l.order.blocks[b].back; back > 0 {
		l.open(node{kind: loopNode, block: b}, scope{op: wasm.Loop, backEdges: back})
		l.loops++
		l.sites[b].loop, l.sites[b].loopDepth = *dense.Last(l.fixed), l.loops
	}
	for _, v := range f.Insts(b) {
		l.add(node{kind: instNode, value: v, block: b})
	}
	for _, next := range slices.Backward(l.order.labelled.Of(b)) {
		l.tasks = append(l.tasks, task{kind: labelledTask, block: next, follow: follow})
		switch {
		case f.IsPad(next) && f.Module().Legacy: // a try's body falls out past its handlers
		case f.IsPad(next) || f.IsHandler(next):
			follow = ir.NoBlock
		default:
			follow = next
		}
	}
	l.terminator(b, follow)
}

func (l *layout) terminator(b, follow ir.Block) {
	f, term := l.f, l.f.Term(b)
	switch op := f.Op(term); op {
	case wasm.Br:
		l.tasks = append(l.tasks, task{kind: edgeTask, edge: f.Succs(b)[0], follow: follow})
	case wasm.BrIf:
		l.conditional(b, follow)
	case wasm.BrTable:
		for _, e := range f.Succs(b) {
			l.target(e)
		}
		l.add(node{kind: tableNode, value: term, block: b})
		l.live = false
		l.closeLoops(ir.NoBlock)
	default:
		unwind := f.Unwind(b)
		at := l.add(node{kind: instNode, value: term, block: b, edge: unwind})
		if unwind != ir.NoEdge {
			l.reach(f.To(unwind), at)
		}
		if l.live = ir.IsCall(op); l.live {
			l.tasks = append(l.tasks, task{kind: edgeTask, edge: f.Succs(b)[0], follow: follow})
		}
	}
}

// inline reports whether e's target is written where e leaves.
func (l *layout) inline(e ir.Edge) bool {
	to := l.f.To(e)
	return l.order.blocks[to].home == ir.NoBlock && l.sites[to].loop == noScope && to != l.exit
}

func (l *layout) follow(e ir.Edge, follow ir.Block) {
	f := l.f
	inline, from := l.inline(e), l.f.From(e)
	// What is passed along a conditional edge must be seen to run on that edge alone.
	if len(f.EdgeArgs(e)) > 0 && f.TermOp(from) != wasm.Br {
		from = f.SplitEdge(e)
		e, l.sites = f.Succs(from)[0], append(l.sites, site{})
		l.enter(node{kind: enterNode, block: from})
	}
	to := f.To(e)
	jump := node{kind: jumpNode, value: f.Term(from), block: from, edge: e}
	if jump.falls = inline || to == follow; !jump.falls {
		jump.scope = l.target(e)
	}
	if !inline || len(f.EdgeArgs(e)) > 0 {
		l.add(jump)
	}
	if inline {
		l.enter(node{kind: enterNode, block: to})
		l.body(to, follow)
	} else if l.live = jump.falls; !jump.falls {
		l.closeLoops(ir.NoBlock)
	}
}
