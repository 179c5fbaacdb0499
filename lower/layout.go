package lower

import (
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// position is a node's place in a layout. The first node is at one.
type position int32

// scopeID names a construct in a layout.
type scopeID uint32

const (
	noScope scopeID = iota
	functionScope
)

// layout is a function as a flat list of nodes, with the scopes that nest around
// them. The opener of a block or a try has no node: it floats, and goes as late
// as its branches and their operands allow.
type layout struct {
	f        *ir.Func
	options  Options
	order    order
	branches cost.Predictor // if the options ask for speed
	uses     []uint32
	exit     ir.Block
	nodes    []node
	scopes   []scope
	sites    []site     // by block
	blocks   []ir.Block // as laid out
	// firstSplit is the first block that structuring put on an edge. Dominators do not know these.
	firstSplit ir.Block

	tasks  []task
	fixed  []scopeID // the open loops, ifs and tries
	closed []scopeID // the outermost scopes closed so far
	loops  uint32    // how many are open
	live   bool      // control can reach the end of the list
}

type nodeKind uint8

const (
	enterNode  nodeKind = iota // a block begins
	instNode                   // an instruction, or a terminator that is not a branch
	jumpNode                   // br along edge, or nothing if it falls
	branchNode                 // br_if along edge
	tableNode
	ifNode
	loopNode
	elseNode
	catchNode
	endNode
	labelNode // block begins, and the scope that its branches name ends
)

type node struct {
	kind    nodeKind
	negated bool // the test needs an eqz
	falls   bool // of a jump: its target comes next. Of the end of an arm: control can get here.
	taken   bool // stackifying has dealt with it
	value   ir.Value
	block   ir.Block
	edge    ir.Edge
	scope   scopeID
	wrapper scopeID  // a try or try_table that ends just after this node
	arm     position // of the end of an arm: where the arm begins; zero if its opener floats
	limit   position // the end of the innermost scope around this node
}

type scope struct {
	op         wasm.Op
	start, end position
	lastArm    position
	follow     ir.Block // the block that falling out of the scope leads to
	pad        ir.Block // of a try, the pad whose clauses it holds
	delegates  bool     // a try with no clauses, that hands exceptions to pad's
	backEdges  uint32   // of a loop: how many are still to come
	liveArm    bool
	staysIf    bool // even if it only holds a br
	result     wasm.BlockType
}

// site is where a block stands in a layout.
type site struct {
	label     scopeID  // named by forward branches; of a pad or a legacy handler, its try
	loop      scopeID  // named by back edges
	first     position // of the first branch here
	start     position // of the outermost scope that ends here
	hasIf     bool     // an open if ends here
	loopDepth uint32
	index     blockIndex // in blocks
	result    ir.Value   // the parameter that arrives on the stack
}

func (l *layout) add(n node) position {
	l.nodes = append(l.nodes, n)
	return position(len(l.nodes) - 1)
}

func (l *layout) newScope(s scope) scopeID {
	l.scopes = append(l.scopes, s)
	return scopeID(len(l.scopes) - 1)
}

// open begins a loop or an if with the node n.
func (l *layout) open(n node, s scope) {
	s.start = position(len(l.nodes))
	s.lastArm = s.start
	n.scope = l.newScope(s)
	l.add(n)
	l.fixed = append(l.fixed, n.scope)
}

// endArm adds the else, catch or end that closes an arm of the innermost fixed scope.
func (l *layout) endArm(n node) {
	n.scope = *dense.Last(l.fixed)
	s := &l.scopes[n.scope]
	n.arm, n.falls = s.lastArm, l.live
	s.liveArm = s.liveArm || l.live
	s.lastArm, l.live = l.add(n), true
}

// close ends the innermost fixed scope, and any loop that then has all its back edges.
func (l *layout) close() {
	l.endArm(node{kind: endNode})
	id := dense.Pop(&l.fixed)
	s := &l.scopes[id]
	l.live = s.liveArm
	l.finish(id)
	l.closeLoops(s.follow)
}

func (l *layout) closeLoops(follow ir.Block) {
	for len(l.fixed) > 0 {
		id := *dense.Last(l.fixed)
		s := &l.scopes[id]
		if s.op != wasm.Loop || s.backEdges > 0 {
			return
		}
		l.endArm(node{kind: endNode})
		dense.Pop(&l.fixed)
		l.live, s.follow = s.liveArm, follow
		l.loops--
		l.finish(id)
	}
}

// finish records that the scope ends at the last node.
func (l *layout) finish(id scopeID) {
	s := &l.scopes[id]
	s.end = position(len(l.nodes) - 1)
	s.start = l.enclose(s.start)
	l.closed = append(l.closed, id)
	if site := &l.sites[s.follow]; site.start == 0 || s.start < site.start {
		site.start = s.start
	}
}

// enclose returns where a scope that is still open must begin, to hold the node at start.
func (l *layout) enclose(start position) position {
	for len(l.closed) > 0 && l.scopes[*dense.Last(l.closed)].end >= start {
		start = min(start, l.scopes[dense.Pop(&l.closed)].start)
	}
	return start
}

// target returns the scope that a branch along e names, and records the branch as the next node.
func (l *layout) target(e ir.Edge) scopeID {
	to := l.f.To(e)
	if loop := l.sites[to].loop; loop != noScope {
		l.scopes[loop].backEdges--
		return loop
	}
	l.reach(to, position(len(l.nodes)))
	return l.label(to)
}

func (l *layout) label(b ir.Block) scopeID {
	site := &l.sites[b]
	if site.label == noScope {
		site.label = l.newScope(scope{op: wasm.Block, follow: b})
	}
	return site.label
}

func (l *layout) reach(b ir.Block, from position) {
	if site := &l.sites[b]; site.first == 0 || from < site.first {
		site.first = from
	}
}

// branchPoint returns the block whose terminator decides to run b, if structuring added b, and else b.
func (l *layout) branchPoint(b ir.Block) ir.Block {
	if b >= l.firstSplit {
		return l.f.From(l.f.Preds(b)[0])
	}
	return b
}
