package lower

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// effectIndex lists the nodes that others cannot freely cross.
type effectIndex struct {
	list   []effectAt
	after  []uint32 // by position: the first entry of list that is further on
	throws []position

	// writes holds a chain for each web, from the last definition of one of its values backwards.
	writes    []webWrite
	lastWrite []uint32 // by web
}

type effectAt struct {
	at      position
	effects wasm.Effects
}

type webWrite struct {
	at       position
	previous uint32
}

// branching stands for the effect of control flow: nothing that can be observed crosses it.
const branching = wasm.MayNotReturn

func (e *effectIndex) lastThrowBefore(at position) position {
	if i, _ := slices.BinarySearch(e.throws, at); i > 0 {
		return e.throws[i-1]
	}
	return 0
}

// index finds each value's definition, and each node's effects.
func (s *stacker) index() {
	f, e := s.f, &s.effects
	s.values = dense.Cleared(s.values, f.NumValues())
	for v, n := range s.uses {
		s.values[v].left = n
	}
	e.list, e.throws, e.writes = e.list[:0], e.throws[:0], append(e.writes[:0], webWrite{})
	e.after, e.lastWrite = dense.Cleared(e.after, len(s.nodes)), dense.Cleared(e.lastWrite, f.NumValues())
	for at := position(1); int(at) < len(s.nodes); at++ {
		n, effects := &s.nodes[at], branching
		switch n.kind {
		case enterNode, labelNode:
			if n.block != ir.Entry {
				for _, p := range f.Params(n.block) {
					s.define(p, at)
				}
			}
			if n.scope == noScope {
				effects = 0
			}
		case instNode:
			effects = s.indexInst(at, n)
		}
		if effects != 0 {
			e.list = append(e.list, effectAt{at, effects})
		}
		e.after[at] = uint32(len(e.list))
	}
}

func (s *stacker) indexInst(at position, n *node) wasm.Effects {
	f, v := s.f, n.value
	for i := range f.NumResults(v) {
		s.define(f.Result(v, i), at)
	}
	effects := f.Effects(v)
	if effects&wasm.Throws != 0 {
		s.effects.throws = append(s.effects.throws, at)
	}
	if v == f.Term(n.block) {
		effects |= branching
	}
	if f.Type(v) != 0 {
		stranded := s.worth(v)
		if effects == 0 {
			stranded = min(stranded, s.strandedBy(v))
		}
		s.values[v].stranded = uint8(stranded)
	}
	return effects
}

func (s *stacker) define(v ir.Value, at position) {
	s.values[v].at = at
	if web, e := s.webs[v], &s.effects; web != ir.NoValue {
		e.writes = append(e.writes, webWrite{at, e.lastWrite[web]})
		e.lastWrite[web] = uint32(len(e.writes) - 1)
	}
}

// worth returns the bytes saved when a use of v takes it from the stack.
func (s *stacker) worth(v ir.Value) int {
	if s.uses[v] == 1 {
		return 2 * bytecost.LocalAccess
	}
	return bytecost.LocalAccess
}

func (s *stacker) strandedBy(v ir.Value) int {
	sum := 0
	for _, arg := range s.f.Args(v) {
		if s.f.BlockOf(arg) == s.f.BlockOf(v) {
			sum += int(s.values[arg].stranded)
		}
	}
	return sum
}

// operand lists code that pushes v.
func (s *stacker) operand(v ir.Value) {
	f, state := s.f, &s.values[v]
	state.left--
	switch op := f.Op(v); {
	case state.at == 0 && op != ir.OpParam && !isLongZero(f, v):
		s.put(item{kind: opItem, value: v})
		return
	case state.left > 0 || state.at == 0 || op == ir.OpResult || isCatch(op):
	case op == ir.OpParam:
		if s.takeResult(v) {
			return
		}
	case s.bring(v):
		return
	}
	state.reads++
	s.put(item{kind: getItem, value: v})
}

// bring gets the instruction v to its first use by way of the stack, if it can.
func (s *stacker) bring(v ir.Value) bool {
	at := s.values[v].at
	waits := s.canWait(at, at)
	if waits && at == s.cursor {
		s.here = s.nodes[at].block
		s.yield(v)
		return true
	}
	sinks, crosses := s.canSink(v)
	stranded := 0
	if crosses {
		stranded = s.strandedBy(v)
	}
	switch {
	case sinks && (stranded == 0 || !waits && stranded < s.worth(v)):
		s.yield(v)
	case waits:
		s.push(pending{value: v, waits: true})
	default:
		return false
	}
	return true
}

// canWait reports whether what the nodes from start to at yield can stay on the stack until now.
func (s *stacker) canWait(start, at position) bool {
	return s.nodes[at].limit > s.cursor && start > s.floorBelow(len(s.pending)) && start > dense.Last(s.inside).floor
}

// maxCrossed bounds the search for what stands between a definition and its use.
const maxCrossed = 48

// canSink reports whether v can move to here, and whether it would pass anything with effects.
func (s *stacker) canSink(v ir.Value) (sinks, crosses bool) {
	f, at, scope := s.f, s.values[v].at, dense.Last(s.inside)
	n := &s.nodes[at]
	effects := f.Effects(v)
	switch {
	case v == f.Term(n.block), n.wrapper != noScope, at <= scope.loopFloor,
		n.block != s.here && s.values[v].reads > 0,
		effects&wasm.Throws != 0 && at <= scope.floor,
		slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return s.overwritten(arg, at) }):
		return false, false
	}
	between := s.effects.list[s.effects.after[at]:s.effects.after[s.cursor]]
	if len(between) > maxCrossed {
		return effects == 0, true
	}
	for _, other := range between {
		if s.nodes[other.at].taken {
			continue
		}
		if effects == 0 {
			return true, true
		}
		if crosses = true; !effects.Commutes(other.effects) && !s.commutesByGlobals(v, other) || s.coversCheck(v, other) {
			return false, true
		}
	}
	return true, crosses
}

// coversCheck reports whether the load v spares the later access other its bounds check.
func (s *stacker) coversCheck(v ir.Value, other effectAt) bool {
	f, later := s.f, s.nodes[other.at].value
	return s.options.ForSpeed && s.nodes[other.at].kind == instNode && f.Op(v).Info().Imm == wasm.ImmMemArg &&
		f.Op(later).Info().Imm == wasm.ImmMemArg && f.Arg(v, 0) == f.Arg(later, 0) && f.Instr(v).Offset() > f.Instr(later).Offset()
}

// commutesByGlobals reports whether v only reads globals that other does not write.
func (s *stacker) commutesByGlobals(v ir.Value, other effectAt) bool {
	if s.f.Op(v) != wasm.GlobalGet || s.nodes[other.at].kind != instNode || other.effects&wasm.Synchronizes != 0 {
		return false
	}
	read, _ := s.f.Globals(v)
	_, written := s.f.Globals(s.nodes[other.at].value)
	return read&written == 0
}

// overwritten reports whether v's web takes another value between at and here.
// Reading v that late would cost a copy.
func (s *stacker) overwritten(v ir.Value, at position) bool {
	web, e := s.webs[v], &s.effects
	if web == ir.NoValue {
		return false
	}
	last := &e.lastWrite[web]
	for s.nodes[e.writes[*last].at].taken {
		*last = e.writes[*last].previous
	}
	return e.writes[*last].at > at
}
