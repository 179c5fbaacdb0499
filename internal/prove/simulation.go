package prove

import (
	"cmp"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/internal/prove/term"
	"wopt/wasm"
)

// The budget of one proof, in steps, and what some things take. A step is about the work of looking at one clause.
const (
	baseBudget    = 6_000_000
	budgetPerInst = 5_000
	instSteps     = 10
	// thrift divides the budget of a step that will be undone if it is not proved. That loses little code, and the longest proofs are the rarest.
	thrift = 8
	// haste divides that of a proof which has an easier way to go on if it fails.
	haste = 16
	// maxPasses bounds how often the programs are explored, each time with what the last showed of their loops.
	maxPasses = 40
	// maxForks bounds the branches between two merges.
	maxForks = 20_000
)

// task is two programs that should behave the same, and what they may count on.
type task struct {
	before, after *program
	m             *wasm.Module // as it is after the step
	summaries     []summary    // by function; nil if nothing is known
	// newGlobals is the first global that only the program after has. It may hold anything after each event.
	newGlobals wasm.GlobalIdx
	// tables, if not nil, returns the entries of the tables that never change.
	tables          func() map[tableSlot]wasm.FuncIdx
	signatures      map[wasm.FuncIdx]hint.Signature
	stubs           map[wasm.FuncIdx]stub
	self            wasm.FuncIdx
	lowMemoryUnused bool
	inheritsPromise bool         // the proof of a callee that is unfolded relied on one
	optional        bool         // the step can be undone
	untaken         wasm.Effects // the kinds of trap that the program before is promised not to take

	guide
}

// global is a mutable global that one of the programs names.
type global struct {
	index wasm.GlobalIdx
	// compared is false for a new global, and for an import that neither writes: it can change only as an alias of one that is compared.
	compared bool
}

// simulation shows that two programs behave the same, by running them side by side on terms.
//
// Each side runs to its next stop. Checks, events and exits must pair up, with equal operands and equal
// states; a branch is paired, decided, or followed both ways. Where either side has entered a join, the
// path ends in a merge, from which exploration goes on once with phis for what differs. Both sides move
// on every cycle of merges, so both end or neither does.
type simulation struct {
	task
	term.Solver
	b, a        side
	globals     []global
	observed    []slot // the states that are compared
	globalSlots map[wasm.GlobalIdx]slot
	// The names of the instructions before, and of those after.
	originals, survivors dense.Stamps[slot]

	knowledge
	outOfBounds term.ID // the commonest kind of trap
	forks       int
	window      window
	meetings
	merges
	claims
	suspicion
	relied   bool   // on a promise
	doomed   []bool // by block before; empty unless traps never happen
	budget   int
	patience int    // the steps at which a pass that has failed stops gathering lessons
	failure  string // the first of this pass
}

// abandoned is what giveUp panics with.
type abandoned string

// giveUp ends the whole proof.
func (s *simulation) giveUp(reason string) {
	panic(abandoned(reason))
}

const outOfBudget = "the prover ran out of steps"

func (s *simulation) spend(steps int) {
	if s.Steps += steps; s.Steps > s.budget {
		s.giveUp(outOfBudget)
	}
}

// prove returns why the task is not proved, or nothing if it is. It must run under guarded.
func (s *simulation) prove(t task) (reason string) {
	if s.Table == nil {
		s.Table, s.Holds = new(term.Table), func(l term.Label) bool { return s.isOnPath(s.homes[l]) }
	}
	size := len(t.before.insts) + len(t.after.insts)
	s.Begin()
	s.suspected, s.relied = term.None, false
	s.task, s.budget = t, baseBudget+budgetPerInst*size
	if limit := 1<<20 + 1000*size; !t.before.findLiveness(limit) || !t.after.findLiveness(limit) {
		return outOfBudget
	}
	s.survey()
	s.findDoomed()
	plans := []plan{{false, localsVary}, {false, likeValuesVary}, {false, paramsVary}, {false, nothingVaries}}
	if t.becomes != nil {
		s.findMeetings()
		plans = []plan{{true, twinsVary}, {true, nothingVaries}, {false, likeValuesVary}}
	}
	if t.hasty {
		plans, s.budget = plans[:1], s.budget/haste
	} else if t.optional {
		s.budget /= thrift
	}
	for i, p := range plans {
		if i > 0 && !t.before.hasLoops && p.guided == s.guided {
			continue
		}
		s.guided, s.guess = p.guided, p.guess
		failure := s.search(size)
		if failure == "" {
			return ""
		}
		reason = cmp.Or(reason, failure)
	}
	return reason
}

// plan is one way to search for a proof.
type plan struct {
	guided bool
	guess  guess
}

// search explores the programs again and again, until a pass has met nothing that it did not expect.
func (s *simulation) search(size int) (failure string) {
	s.lessons, s.banned = map[place]*lesson{}, map[site]bool{}
	for range maxPasses {
		s.Reset(size)
		s.start()
		s.exploreMerges()
		if !s.taught && len(s.refuted) == 0 && (s.failure == "" || !s.hopeful) {
			return s.failure
		}
		for _, at := range s.refuted {
			s.banned[at] = s.banned[at] || !s.taught && !s.hopeful // a wrong guess at a loop's phis can mislead a claim
		}
	}
	return outOfBudget
}

// survey lists the globals, and what the step has kept.
func (s *simulation) survey() {
	s.globals, s.globalSlots = s.globals[:0], map[wasm.GlobalIdx]slot{}
	s.originals.Reset()
	s.survivors.Reset()
	for _, p := range [...]*program{s.before, s.after} {
		for i := range p.insts {
			switch in := &p.insts[i]; {
			case (in.Op == wasm.GlobalGet || in.Op == wasm.GlobalSet) && s.m.Globals[in.A].Mutable:
				if s.globalSlots[in.Global()] == 0 {
					s.globalSlots[in.Global()], s.globals = firstGlobal+slot(len(s.globals)), append(s.globals, global{index: in.Global()})
				}
				g := &s.globals[s.globalSlots[in.Global()]-firstGlobal]
				g.compared = g.compared || g.index < s.newGlobals && (in.Op == wasm.GlobalSet || s.m.Globals[in.A].Import == nil)
			case p == s.after && in.Op == wasm.Call:
				// Its callers count on this function to end, so it may not come to call one of them.
				own, callee := s.summary(s.self), s.summary(in.Func())
				if (own.effects|callee.effects)&wasm.MayNotReturn == 0 && callee.rank >= own.rank {
					s.giveUp("a new call may never return")
				}
			}
			if p == s.after {
				s.survivors.Add(p.insts[i].id)
			} else {
				s.originals.Add(p.insts[i].name)
			}
		}
	}
	s.observed = append(s.observed[:0], memoryState, otherState)
	for i, g := range s.globals {
		if g.compared {
			s.observed = append(s.observed, firstGlobal+slot(i))
		}
	}
}

// start gives both sides the same arguments and state, and explores up to the first merges.
func (s *simulation) start() {
	s.resetMerges()
	s.resetClaims()
	s.forget()
	s.outOfBounds = s.TrapKind(wasm.TrapMemoryBounds)
	s.failure, s.forks, s.window.open, s.suspicion = "", 0, false, suspicion{params: s.params[:0], entered: s.entered[:0], doubt: term.False}
	for i, p := range [...]*program{s.before, s.after} {
		x := s.sides()[i]
		x.simulation, x.program, x.cursor, x.state = s, p, cursor{}, slot(len(p.widths))
		x.cond, x.trap = term.False, term.False // a stop need not set them
		x.env, x.trail, x.owed = dense.Cleared(x.env, int(x.state+firstGlobal)+len(s.globals)), x.trail[:0], x.owed[:0]
	}
	for _, x := range s.sides() {
		for _, c := range x.constants {
			x.env[c.slot] = s.Constant(c.value)
		}
	}
	signature, reshaped := s.signatures[s.self]
	var args []term.ID
	for i, x := range s.before.params() {
		args = append(args, s.Symbol(s.before.widths[x]))
		if reshaped && signature.Constants[i].Op != 0 {
			args[i] = s.Constant(signature.Constants[i])
		}
		s.b.set(x, args[i])
	}
	if s.params = append(s.params, args...); reshaped {
		args = pick(args, signature.Params)
	}
	if len(args) != len(s.after.params()) {
		s.giveUp("the parameters differ")
	}
	for i, x := range s.after.params() {
		s.a.set(x, args[i])
	}
	s.havoc(wasm.AnyEffect, everyGlobal)
	s.entered = append(s.entered, s.b.env[s.b.state+firstGlobal:]...)
	s.setBoth(exceptionState, s.Symbol(term.Opaque))
	s.explore()
}

func pick[T any](items []T, places []uint32) (picked []T) {
	for _, i := range places {
		picked = append(picked, items[i])
	}
	return picked
}

func (s *simulation) sides() [2]*side { return [...]*side{&s.b, &s.a} }

func (s *simulation) other(x *side) *side {
	if x == &s.b {
		return &s.a
	}
	return &s.b
}

func (s *simulation) setBoth(state slot, value term.ID) {
	s.b.set(s.b.state+state, value)
	s.a.set(s.a.state+state, value)
}

// otherEffects are those that change the other state.
const otherEffects = wasm.AnyWrite&^wasm.WritesMemory | wasm.Synchronizes | wasm.Allocates

// havoc forgets what an event may change.
func (s *simulation) havoc(effects wasm.Effects, written globalSet) {
	if effects&(wasm.WritesMemory|wasm.Synchronizes) != 0 {
		s.setBoth(memoryState, s.Symbol(term.Opaque))
	}
	if effects&otherEffects != 0 {
		s.setBoth(otherState, s.Symbol(term.Opaque))
	}
	for i, g := range s.globals {
		if effects&wasm.WritesGlobal != 0 && written.has(s.m, g.index) {
			s.setBoth(firstGlobal+slot(i), s.Symbol(term.WidthOf(s.m.Globals[g.index].Type)))
		}
	}
}

func (s *simulation) memory(index wasm.MemoryIdx) term.Memory {
	return term.Memory{Index: index, Limits: s.m.Memories[index].Limits}
}

func (s *simulation) summary(f wasm.FuncIdx) *summary {
	if int(f) < len(s.summaries) && s.summaries[f].known {
		return &s.summaries[f]
	}
	return &unknown
}

// initial returns the value of an immutable global.
func (s *simulation) initial(index wasm.GlobalIdx) term.ID {
	g := &s.m.Globals[index]
	for len(g.Init) == 1 && g.Init[0].Op == wasm.GlobalGet && g.Init[0].Global() < index {
		index = g.Init[0].Global()
		g = &s.m.Globals[index]
	}
	if len(g.Init) == 1 && isConstant(g.Init[0].Op) {
		return s.Constant(g.Init[0].Unplaced())
	}
	return s.Apply(wasm.Instr{Op: wasm.GlobalGet, A: uint32(index)}, term.WidthOf(g.Type))
}

func isConstant(op wasm.Op) bool {
	return op >= wasm.I32Const && op <= wasm.F64Const || op == wasm.V128Const || op == wasm.RefNull || op == wasm.RefFunc
}

// thrown returns a new exception. Two with one tag and one payload are not told apart.
func (s *simulation) thrown(tag wasm.TagIdx, payload []term.ID) term.ID {
	list := term.None
	for _, value := range slices.Backward(payload) {
		list = s.Apply(wasm.Instr{Op: opPayload, Small: 1}, term.Opaque, list, value)
	}
	return s.Apply(wasm.Instr{Op: wasm.Throw, A: uint32(tag)}, term.Opaque, list)
}

func (s *simulation) hasTag(exception term.ID, tag wasm.TagIdx) term.ID {
	switch made, _ := s.Applies(exception); {
	case made.Op == wasm.Throw && made.Tag() == tag:
		return term.True
	case made.Op == wasm.Throw && (s.m.Tags[tag].Import == nil || s.m.Tags[made.A].Import == nil):
		return term.False
	}
	return s.Apply(wasm.Instr{Op: opClause, A: uint32(tag)}, 1, exception)
}

// fail ends the current path, which is no loss if it cannot be taken.
func (s *simulation) fail(reason string) (ended bool) {
	s.b.owed, s.a.owed, s.window.open = s.b.owed[:0], s.a.owed[:0], false
	if doubt := s.doubt; s.failure == "" && !s.isImpossible() {
		s.failure, s.patience = reason, s.Steps+s.budget/32
		s.suspect(doubt)
	}
	return true
}
