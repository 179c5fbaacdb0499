package prove

import (
	"math"
	"math/bits"

	"wopt/internal/prove/term"
	"wopt/wasm"
)

// The slots of the state, counted from the end of a program's own. Those of the globals follow.
const (
	memoryState    slot = iota
	otherState          // tables, the heap, segments, the sizes of memories, and the globals that neither side names
	exceptionState      // the exception in flight
	firstGlobal
)

// stopKind is why a side waits for the other.
type stopKind uint8

const (
	atCheck  stopKind = iota // an op that may trap, or a call that may not return but changes nothing
	atBranch                 // a choice of two ways
	atTable
	atEvent // a call, or another op whose effect is not modelled
	atExit
	atMeeting
	spinning // it has gone round loops without any of these
)

// maxSpins bounds the loop headers that a side passes between two merges.
const maxSpins = 64

// cursor is where a side is, and how it got there from the last merge.
type cursor struct {
	pc pc
	// join is the first loop header that it has entered, or else the last block with several ways in, and joinTrail the length of the trail there.
	join      pc
	joinTrail int
	joined    bool
	spins     int // the loop headers entered
	moved     bool
	left      pc // one more than the meeting that it is at, if it is done with that
	// The part of the visits that it has made since the sides were last together.
	firstVisit, lastVisit int
}

type undo struct {
	slot slot
	old  term.ID
}

// side runs one program on terms.
type side struct {
	*simulation
	*program
	cursor
	env   []term.ID // by slot
	trail []undo
	state slot // the first slot of the state

	// What it waits at.
	stop    stopKind
	in      *inst
	op      wasm.Instr // that of in, but direct where a table or a reference settles its callee
	args    []term.ID
	effects wasm.Effects
	cond    term.ID // a check goes on if this holds, and a branch takes its first way; a table's index
	trap    term.ID // what ends a check otherwise
	address term.ID // of an access, with its offset

	// owed lists the checks that it has passed, and the other side has yet to make.
	owed   []term.ID
	passed []term.ID
}

func (s *side) get(x slot) term.ID {
	if s.env[x] == term.None {
		s.giveUp("a value is used where it is not defined")
	}
	return s.env[x]
}

func (s *side) set(x slot, value term.ID) {
	if x < s.state && s.widths[x] != s.Width(value) {
		s.giveUp("a value has the wrong type")
	}
	s.put(x, value)
}

func (s *side) put(x slot, value term.ID) {
	s.trail = append(s.trail, undo{x, s.env[x]})
	s.env[x] = value
}

func (s *side) rollBack(length int) {
	for i := len(s.trail) - 1; i >= length; i-- {
		s.env[s.trail[i].slot] = s.trail[i].old
	}
	s.trail = s.trail[:length]
}

func (s *side) read(terms []term.ID, from span) []term.ID {
	for _, x := range s.list(from) {
		terms = append(terms, s.get(x))
	}
	return terms
}

// take follows an edge.
func (s *side) take(id edgeID) {
	e := &s.edges[id]
	to := &s.blocks[e.to]
	if e.args.count != to.params.count {
		s.giveUp("an edge does not fit its target")
	}
	s.passed = s.read(s.passed[:0], e.args)
	for i, x := range s.list(to.params) {
		s.set(x, s.passed[i])
	}
	if s.pc, s.left, s.moved = to.start, 0, true; to.preds > 1 && !(s.joined && s.startsLoop(s.join)) {
		s.join, s.joinTrail, s.joined = to.start, len(s.trail), true
	}
	if to.isLoop {
		s.spins++
	}
}

// branch leaves the branch that s waits at.
func (s *side) branch(first bool) {
	switch {
	case first:
		s.take(s.in.edge)
	case s.in.Op == wasm.BrIf:
		s.take(s.in.edge + 1)
	default:
		s.pc++
	}
}

// tableEdge returns the edge by which the table that s waits at leaves, for an index.
func (s *side) tableEdge(index uint32) edgeID {
	return s.in.edge + s.cases[s.in.A+min(index, s.in.B-1)]
}

// raise throws an exception from the current instruction.
func (s *side) raise(exception term.ID) {
	if s.set(s.state+exceptionState, exception); s.in.edge != 0 {
		s.take(s.in.edge)
	} else {
		s.pc = pc(len(s.insts) - 1)
	}
}

// run goes on to the next stop, unless s is at one.
func (s *side) run() {
	for s.stop = spinning; s.spins <= maxSpins; {
		s.spend(instSteps)
		if s.in = &s.insts[s.pc]; s.left != s.pc+1 && s.isMeeting(s.pc) && s.arrive() {
			s.stop = atMeeting
			return
		}
		s.op, s.args = s.in.Instr, s.read(s.args[:0], s.in.args)
		switch exception := s.env[s.state+exceptionState]; s.op.Op {
		case wasm.Br:
			s.take(s.in.edge)
		case wasm.BrIf:
			if s.stop, s.cond = atBranch, s.NonZero(s.args[0]); s.converts {
				s.cond = s.residue(s.cond, 0)
			}
			return
		case opClause:
			s.stop, s.cond = atBranch, s.hasTag(exception, s.op.Tag())
			return
		case wasm.BrTable:
			s.stop, s.cond = atTable, s.args[0]
			return
		case opEscape:
			s.stop, s.args = atExit, append(s.args, exception)
			return
		case wasm.Return, wasm.Unreachable:
			s.stop = atExit
			return
		case opRethrow:
			s.raise(exception)
		case wasm.Throw:
			s.raise(s.thrown(s.op.Tag(), s.args))
		case wasm.CatchTag, wasm.CatchAll:
			s.catch(exception)
		default:
			if s.classify() {
				return
			}
			s.perform()
		}
	}
}

const eventful = wasm.AnyWrite | wasm.Throws | wasm.Synchronizes | wasm.Allocates

// classify works out what the current op does, and reports whether it is a stop.
func (s *side) classify() (stops bool) {
	if s.effects = s.op.Op.Info().Effects; s.effects == 0 {
		return false
	}
	s.cond, s.trap = term.True, s.outOfBounds
	switch op := s.op; {
	case isAccess(op):
		s.address = s.Plus(s.args[0], op.Offset())
		s.cond = s.InBounds(s.memory(op.Memory()), s.args[0], s.Const(64, op.Offset()+uint64(op.Op.Info().Width)))
	case op.Op == wasm.MemoryFill:
		s.cond = s.InBounds(s.memory(op.Memory()), s.args[0], s.args[2])
	case op.Op == wasm.MemoryCopy && op.A == op.B:
		m := s.memory(op.Memory())
		s.cond = s.And(s.InBounds(m, s.args[0], s.args[2]), s.InBounds(m, s.args[1], s.args[2]))
	case op.Op == wasm.ThrowRef:
		s.cond, s.trap = s.Not(s.IsNull(s.args[0])), s.TrapKind(wasm.TrapNullReference)
	case op.Op == wasm.GlobalSet && !s.m.Globals[op.A].Mutable:
		// The step made it immutable, so the write must change nothing. No real trap is of this kind.
		s.cond, s.trap = s.Eq(s.args[0], s.initial(op.Global())), s.TrapKind(0)
	case op.Op == wasm.GlobalGet || op.Op == wasm.GlobalSet:
	default:
		if s.resolveCall(); s.effects&eventful != 0 {
			s.stop = atEvent
			return true
		}
		if s.appendStates(); s.effects&(wasm.AnyTrap|wasm.MayNotReturn) != 0 {
			s.cond, s.trap = s.Trap(s.op, s.effects, s.args)
		}
	}
	s.stop = atCheck
	return s.cond != term.True
}

// isAccess reports whether in is a plain load or store.
func isAccess(in wasm.Instr) bool {
	info := in.Op.Info()
	return info.Width != 0 && info.Effects&wasm.Synchronizes == 0 && in.Offset() < math.MaxInt64
}

// resolveCall narrows the effects of the current op by what is known of the module.
func (s *side) resolveCall() {
	if last := len(s.args) - 1; s.op.Op == wasm.CallIndirect && s.tables != nil {
		if index, fixed := s.Value(s.args[last]); fixed {
			if f, ok := s.tables()[tableSlot{s.op.Table(), index}]; ok && s.m.Funcs[f].Type == s.op.Type() {
				s.op, s.args = wasm.Instr{Op: wasm.Call, A: uint32(f)}, s.args[:last]
			}
		}
	}
	if last := len(s.args) - 1; s.op.Op == wasm.CallRef {
		if made, _ := s.Applies(s.args[last]); made.Op == wasm.RefFunc {
			s.op, s.args = wasm.Instr{Op: wasm.Call, A: made.A}, s.args[:last]
		}
	}
	if s.op.Op == wasm.Call {
		s.effects = s.summary(s.op.Func()).effects
	} else if readsFixedField(s.m, s.op) {
		s.effects &^= wasm.ReadsHeap
	}
	if s.in.tail || s.op.Op == wasm.Call && s.summary(s.op.Func()).neverReturns || synchronizes(s.m, s.op) {
		s.effects |= wasm.Synchronizes
	}
}

// readsFixedField reports whether in reads a field or an element that never changes once its object is made.
func readsFixedField(m *wasm.Module, in wasm.Instr) bool {
	switch in.Op {
	case wasm.StructGet, wasm.StructGetS, wasm.StructGetU:
		return !m.Types[in.Type()].Fields[in.B].Mutable
	case wasm.ArrayGet, wasm.ArrayGetS, wasm.ArrayGetU:
		return !m.Types[in.Type()].Fields[0].Mutable
	}
	return false
}

// synchronizes reports whether in looks at the size of a shared memory, which is sequentially consistent.
func synchronizes(m *wasm.Module, in wasm.Instr) bool {
	return (in.Op == wasm.MemorySize || in.Op == wasm.MemoryGrow) && m.Memories[in.Memory()].Limits.Shared
}

// appendStates adds to the operands of the current op all else that it reads.
func (s *side) appendStates() {
	if s.effects&wasm.ReadsMemory != 0 || s.op.Op == wasm.Call && s.effects&wasm.TrapMemoryBounds != 0 {
		s.args = append(s.args, s.env[s.state+memoryState])
	}
	if s.effects&wasm.AnyRead&^wasm.ReadsMemory != 0 {
		s.args = append(s.args, s.env[s.state+otherState])
	}
	for i, g := range s.globals {
		if s.effects&wasm.ReadsGlobal != 0 && s.summary(s.op.Func()).read.has(s.m, g.index) {
			s.args = append(s.args, s.env[s.state+firstGlobal+slot(i)])
		}
	}
}

// perform runs the current op, which is no event, as if it did not trap.
func (s *side) perform() {
	in, op, args, memory := s.in, s.op, s.args, s.state+memoryState
	switch {
	case s.effects == 0 && op.Op != wasm.Call && in.results == 1:
		s.set(in.id, s.swept(s.Compute(op, s.widths[in.id], args)))
	case op.Op == wasm.ThrowRef:
		s.raise(args[0])
		return
	case op.Op == wasm.GlobalGet && !s.m.Globals[op.A].Mutable:
		s.set(in.id, s.initial(op.Global()))
	case op.Op == wasm.GlobalGet:
		s.set(in.id, s.swept(s.env[s.state+s.globalSlots[op.Global()]]))
	case op.Op == wasm.GlobalSet:
		s.setGlobal(op.Global(), args[0])
	case op.Op == wasm.MemoryFill || op.Op == wasm.MemoryCopy:
		s.set(memory, s.Bulk(op, s.env[memory], args[0], args[1], args[2]))
	case isAccess(op) && in.results == 0:
		s.set(memory, s.Store(op, s.env[memory], s.address, args[1]))
	case isAccess(op):
		s.set(in.id, s.swept(s.Load(op, s.env[memory], s.address, append(args, term.None)[1])))
	case op.Op != wasm.Call && in.results == 1:
		s.set(in.id, s.swept(s.refined(s.Compute(op, s.widths[in.id], args))))
	default:
		all := s.Uninterpreted(op, term.Opaque, args)
		for i := range int(in.results) {
			s.set(in.result(i), s.refined(s.Apply(wasm.Instr{Op: opResult, A: uint32(i)}, s.widths[in.result(i)], all)))
		}
	}
	s.pc++
}

// swept returns the term after that stands for the current result before, if it can be shown to equal x, and else x.
// That keeps the two sides one rewrite apart, so that questions stay small.
func (s *side) swept(x term.ID) term.ID {
	if s != &s.b || s.becomes == nil {
		return x
	}
	twin := s.becomes(s.in.id)
	return s.restated(x, s.a.env[twin], forOperands, s.inPlace || twin != s.in.name)
}

// restated returns x in terms of its twin after, if that can be shown to be x or its low half, and else x.
func (s *simulation) restated(x, twin term.ID, why purpose, deep bool) term.ID {
	switch {
	case twin == term.None || twin == x:
	case s.Width(twin) == s.Width(x) && s.show(s.Eq(twin, x), why, deep):
		return twin
	case s.Width(twin) < s.Width(x) && s.Trunc(x, 32) != twin && s.show(s.Eq(twin, s.Trunc(x, 32)), why, deep):
		return s.Concat(s.High(x), twin)
	}
	return x
}

// refined returns the result x of the current op, with what the summary of its callee or the limits of its memory say.
func (s *side) refined(x term.ID) term.ID {
	if s.op.Op == wasm.MemorySize && s.Width(x) == 32 {
		limits := s.m.Memories[s.op.Memory()].Limits
		if !limits.HasMax {
			limits.Max = 1 << 16
		}
		x = s.Low(x, bits.Len64(limits.Max))
		s.assume(s.Between(x, limits.Min, limits.Max))
	}
	if s.op.Op != wasm.Call {
		return x
	}
	switch r := s.summary(s.op.Func()).result; {
	case r.constant.Op != 0:
		return s.Constant(r.constant)
	case r.param > 0:
		return s.args[r.param-1]
	case r.highZeros > 0:
		return s.Low(x, 64-int(r.highZeros))
	}
	return x
}

func (s *side) setGlobal(index wasm.GlobalIdx, value term.ID) {
	g := &s.m.Globals[index]
	if !g.Mutable {
		return
	}
	s.set(s.state+s.globalSlots[index], value)
	for i, other := range s.globals {
		if h := &s.m.Globals[other.index]; g.Import != nil && h.Import != nil && other.index != index && term.WidthOf(h.Type) == s.Width(value) {
			x := s.state + firstGlobal + slot(i)
			alias := s.Uninterpreted(wasm.Instr{Op: opAlias, A: uint32(min(index, other.index)), B: uint32(max(index, other.index))}, 1, nil)
			s.set(x, s.Select(alias, value, s.env[x]))
		}
	}
}

func (s *side) catch(exception term.ID) {
	last := int(s.in.results) - 1
	made, operands := s.Applies(exception)
	for i := range last {
		value := s.Uninterpreted(wasm.Instr{Op: opPayload, A: s.op.A, B: uint32(i)}, s.widths[s.in.result(i)], []term.ID{exception})
		if made.Op == wasm.Throw && made.A == s.op.A {
			_, operands = s.Applies(operands[0])
			value = operands[1]
		}
		s.set(s.in.result(i), value)
	}
	s.set(s.in.result(last), exception)
	s.pc++
}
