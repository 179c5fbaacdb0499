package lower

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// item is one step of stack code, with values still in place of locals.
type item struct {
	kind  itemKind
	value ir.Value
	id    uint32 // a position, a scope or a block, as kind says
}

type itemKind uint8

const (
	noItem    itemKind = iota
	opItem             // value's instruction
	getItem            // of value's local
	setItem            //
	teeItem            //
	dropItem           //
	eqzItem            //
	nodeItem           // the control node at id
	openItem           // the opener of the floating scope id
	closeItem          // the end of the wrapper id
	enterItem          // block id begins
	hoistItem          // the last place where block id can copy for its edges
)

// stacker lists a layout's items, last first. When it comes to an operand's
// first use, it sinks the definition there, or leaves the value waiting on the
// stack, or else reads a local.
type stacker struct {
	*layout
	webs  []ir.Value
	items []item

	values  []valueState
	effects effectIndex
	cursor  position // the last node not yet taken
	here    ir.Block
	pending []pending
	inside  []openScope
}

type valueState struct {
	at       position // of the definition; zero for a floating constant or a function's parameter
	left     uint32   // uses not yet listed
	reads    uint32   // uses that need the value in a local
	stranded uint8    // bytes lost if the value sinks but its operands cannot follow
	mark     ir.Value
}

// pending is an operand still to be listed, or a value that waits on the stack
// while the nodes after its definition are listed.
type pending struct {
	value ir.Value
	waits bool
	until position // a waiting construct lasts until the cursor is before this
	floor position // nothing from here or before can wait above this entry
}

// openScope is a scope whose end has been listed.
type openScope struct {
	id        scopeID
	floats    bool
	height    int      // of pending
	floor     position // nothing from here or before can wait on this scope's stack
	loopFloor position // nothing from here or before can sink into it
}

func (s *stacker) stackify(l *layout, p *preparer) {
	s.layout, s.items = l, dense.Reserved(s.items, 2*len(l.nodes))
	s.webs = dense.Grown(p.webs.of, l.f.NumValues())
	s.index()
	s.cursor = position(len(s.nodes) - 1)
	s.inside = append(s.inside[:0], openScope{})
	for s.cursor > 0 || len(s.pending) > 0 {
		scope := dense.Last(s.inside)
		switch {
		case scope.height < len(s.pending):
			s.resume()
		case scope.floats && s.cursor < s.scopes[scope.id].start:
			s.put(item{kind: openItem, id: uint32(dense.Pop(&s.inside).id)})
		default:
			s.statement()
		}
	}
	slices.Reverse(s.items)
}

func (s *stacker) put(it item) { s.items = append(s.items, it) }

// resume deals with the last pending entry.
func (s *stacker) resume() {
	top := dense.Last(s.pending)
	at := s.values[top.value].at
	switch {
	case !top.waits:
		s.operand(dense.Pop(&s.pending).value)
	case s.cursor < top.until:
		dense.Pop(&s.pending)
	case s.cursor != at:
		s.statement()
	case s.nodes[at].kind == labelNode:
		top.floor = s.floorBelow(len(s.pending) - 1)
		s.keep(top.value)
		s.label(s.take(at))
	default:
		s.here = s.nodes[at].block
		s.yield(dense.Pop(&s.pending).value)
	}
}

func (s *stacker) floorBelow(height int) position {
	if height == 0 {
		return 0
	}
	return s.pending[height-1].floor
}

func (s *stacker) push(entry pending) {
	entry.floor = max(s.values[entry.value].at, s.floorBelow(len(s.pending)))
	s.pending = append(s.pending, entry)
}

func (s *stacker) take(at position) *node {
	s.nodes[at].taken = true
	for s.nodes[s.cursor].taken {
		s.cursor--
	}
	return &s.nodes[at]
}

// statement lists the node at the cursor, and puts its results in locals.
func (s *stacker) statement() {
	at := s.cursor
	n := s.take(at)
	s.here = n.block
	if n.wrapper != noScope {
		s.put(item{kind: closeItem, id: uint32(n.wrapper)})
		s.enterScope(n.wrapper, 0)
	}
	switch n.kind {
	case enterNode:
		s.put(item{kind: enterItem, id: uint32(n.block)})
	case instNode:
		s.storeResults(n.value)
		s.inst(n)
	case labelNode:
		s.store(s.chooseResult(n.block))
		s.label(n)
	case jumpNode, branchNode, tableNode, ifNode:
		s.transfer(at, n)
	case loopNode, elseNode, catchNode, endNode:
		s.put(item{kind: nodeItem, id: uint32(at)})
		if n.kind != endNode {
			dense.Pop(&s.inside)
		}
		if n.kind != loopNode {
			s.enterScope(n.scope, n.arm)
		}
	}
}

// enterScope goes into the arm of a scope that begins at arm, or floats if that is zero.
func (s *stacker) enterScope(id scopeID, arm position) {
	scope := *dense.Last(s.inside)
	scope.id, scope.floats, scope.height = id, arm == 0 && id != functionScope, len(s.pending)
	switch s.scopes[id].op {
	case wasm.Loop:
		scope.loopFloor = arm
	case wasm.Try, wasm.TryTable:
		// The try must not grow to hold something else that throws.
		scope.floor = max(scope.floor, s.effects.lastThrowBefore(s.scopes[id].start))
	}
	scope.floor = max(scope.floor, arm)
	s.inside = append(s.inside, scope)
}

func (s *stacker) label(n *node) {
	s.put(item{kind: enterItem, id: uint32(n.block)})
	if n.scope != noScope {
		s.put(item{kind: nodeItem, id: uint32(s.scopes[n.scope].end)})
		s.enterScope(n.scope, 0)
	}
}

func (s *stacker) storeResults(v ir.Value) {
	n := s.f.NumResults(v)
	if isCatch(s.f.Op(v)) {
		n = caught(s.f, v, s.uses)
	}
	for i := range n {
		s.store(s.f.Result(v, i))
	}
}

func isCatch(op wasm.Op) bool { return op == wasm.CatchTag || op == wasm.CatchAll }

// store takes v, if it is a value, off the stack.
func (s *stacker) store(v ir.Value) {
	switch {
	case v == ir.NoValue:
	case s.values[v].reads == 0:
		s.put(item{kind: dropItem})
	case *dense.Last(s.items) == item{kind: getItem, value: v}:
		dense.Pop(&s.items)
		s.values[v].reads--
		s.keep(v)
	default:
		s.put(item{kind: setItem, value: v})
	}
}

// keep leaves v on the stack, and in its local if it needs one.
func (s *stacker) keep(v ir.Value) {
	if s.values[v].reads > 0 {
		s.put(item{kind: teeItem, value: v})
	}
}

// yield lists the definition of v as an operand of what was listed last.
func (s *stacker) yield(v ir.Value) {
	s.keep(v)
	s.inst(s.take(s.values[v].at))
}

func (s *stacker) inst(n *node) {
	f, op := s.f, s.f.Op(n.value)
	if op != opCopy && !isCatch(op) {
		s.put(item{kind: opItem, value: n.value})
	}
	if n.edge != ir.NoEdge {
		s.put(item{kind: hoistItem, id: uint32(n.block)})
		s.pass(n.edge)
	}
	if op == wasm.ThrowRef && f.Module().Legacy {
		return // a rethrow names its catch
	}
	args := f.Args(n.value)
	mirror, mirrors := fold.Mirror(op)
	if mirrors && !s.options.Regular && s.values[args[0]].at > s.values[args[1]].at && s.values[args[1]].at > 0 && s.values[args[1]].left == 1 {
		f.Rewrite(n.value, wasm.Instr{Op: mirror}, args[1], args[0])
	}
	for _, arg := range args {
		s.push(pending{value: arg})
	}
}
