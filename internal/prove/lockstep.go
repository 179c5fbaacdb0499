package prove

import (
	"slices"

	"wopt/internal/prove/term"
	"wopt/ir"
	"wopt/wasm"
)

// explore follows the current path, and all that fork from it, to their merges and exits.
func (s *simulation) explore() {
	for ended := false; !ended; ended = s.step() {
		s.a.run()
		s.b.run()
	}
}

// step moves one side or both past their stops, and reports whether the path has ended.
func (s *simulation) step() (ended bool) {
	b, a := &s.b, &s.a
	if s.doubt = term.False; s.isDoomed() {
		b.owed, a.owed, s.window.open, s.relied = b.owed[:0], a.owed[:0], false, true
		return true
	} else if s.failure != "" && s.Steps > s.patience {
		return s.fail(s.failure)
	} else if a.stop == atMeeting {
		return s.meet()
	}
	if b.stop == spinning && !a.branches() || a.stop == spinning && !b.branches() {
		return s.merge()
	}
	if s.repay(b) || s.repay(a) {
		return false
	}
	if b.joined && a.joined && s.becomes != nil && b.joinName() == a.joinName() && b.joinName() != 0 {
		return s.merge()
	}
	if s.guided && a.branches() && s.isAhead() && s.afterLags() {
		return s.advance(a)
	}
	if s.paired() {
		if b.mustMerge() || a.mustMerge() {
			return s.merge()
		}
		if matched, ended := s.match(); matched {
			return ended
		}
	}
	if s.catchesUp() {
		return s.advance(a)
	}
	if a.branches() && !b.branches() && s.skipPlainly(a) || s.skipPlainly(b) || s.skipPlainly(a) || s.joinWindow(b) || s.joinWindow(a) {
		return false
	}
	if (b.branches() || a.branches()) && !s.inWindow(b) && !s.inWindow(a) {
		return s.unpairedBranch()
	}
	if b.stop == atCheck || a.stop == atCheck {
		return s.unpairedCheck()
	}
	return s.fail("one side goes on where the other ends")
}

func (s *side) branches() bool { return s.stop == atBranch || s.stop == atTable }

// mustMerge reports whether s has entered a join, in a search that has no meetings to merge at.
func (s *side) mustMerge() bool { return s.joined && !s.guided }

func (s *side) joinName() ir.Block { return s.blocks[s.insts[s.join].block].name }

// paired guesses whether the sides wait at the same thing.
func (s *simulation) paired() bool {
	b, a := &s.b, &s.a
	switch {
	case b.stop != a.stop:
		return false
	case b.stop == atBranch && b.cond <= term.True && s.becomes != nil && (s.converts || b.cond != a.cond): // two branches that are decided need not be one
	case b.stop == atEvent || b.stop == atExit || b.cond == a.cond || b.stop == atBranch && b.cond == s.Not(a.cond):
		return true
	}
	return s.becomes != nil && (b.in.name == a.in.id && (b.in.Pos == a.in.Pos || s.unfolded) || b.in.Pos == a.in.Pos && b.in.Pos != 0 && b.stop == atCheck)
}

// match takes both sides past their stops, if those agree.
func (s *simulation) match() (matched, ended bool) {
	b, a := &s.b, &s.a
	if b.stop == atCheck {
		if matched = s.matchChecks(); !matched && s.inPlace && b.in.name == a.in.id && !s.decide(b, true) {
			return true, s.fail(checksDiffer)
		}
		return matched || s.inPlace && b.in.name == a.in.id, false
	}
	if !s.settle() {
		return true, s.fail(trapsDiffer)
	}
	switch b.stop {
	case atEvent:
		return true, s.matchEvents()
	case atExit:
		return true, s.matchExits()
	case atTable:
		if offset, ok := s.tableOffset(); ok {
			return true, s.forkTable(b, a, offset)
		}
	default:
		if same, ok := s.sense(true); ok {
			return true, s.forkBranch(b, a, same)
		} else if s.inPlace && b.in.name == a.in.id {
			return true, s.fail("a branch may go another way")
		}
	}
	return false, false
}

const (
	trapsDiffer  = "one side may trap where the other does not"
	checksDiffer = "an access or a trap may differ"
	statesDiffer = "memory or a global may differ"
)

// equal tries to show that two terms are equal here.
func (s *simulation) equal(x, y term.ID, why purpose) bool {
	return x == y || s.Width(x) == s.Width(y) && s.show(s.Eq(x, y), why, true)
}

func (s *simulation) allEqual(xs, ys []term.ID) bool {
	return slices.EqualFunc(xs, ys, func(x, y term.ID) bool { return s.equal(x, y, forOperands) })
}

// sync shows that the states of the sides are equal, and gives them the same terms.
func (s *simulation) sync() bool { return s.syncWith(everyGlobal) }

// syncWith is sync for all but the globals outside the given set.
func (s *simulation) syncWith(seen globalSet) bool {
	for _, state := range s.observed {
		x, y := s.b.env[s.b.state+state], s.a.env[s.a.state+state]
		if x == y || state >= firstGlobal && !seen.has(s.m, s.globals[state-firstGlobal].index) {
			continue
		}
		if !s.equal(x, y, forState) {
			return false
		}
		s.a.set(s.a.state+state, x)
	}
	return true
}

func (s *simulation) matchExits() (ended bool) {
	b, a := &s.b, &s.a
	if signature, ok := s.signatures[s.self]; ok && b.op.Op == wasm.Return {
		b.args = pick(b.args, signature.Results)
	}
	switch {
	case b.op.Op != a.op.Op:
		return s.fail("the sides end in different ways")
	case !s.allEqual(b.args, a.args):
		return s.fail("a result may differ")
	case !s.sync():
		return s.fail(statesDiffer)
	}
	return true
}

// alike returns the operands of the event before, as the event after should have them, or false if it is another op.
func (s *simulation) alike() (args []term.ID, ok bool) {
	b, a := &s.b, &s.a
	if b.op.Op == wasm.Call && a.op.Op == wasm.Call {
		if stub, ok := s.stubs[b.op.Func()]; ok && stub.callee == a.op.Func() {
			args = slices.Clone(b.args)
			for _, c := range stub.constants {
				args = append(args, s.Constant(c))
			}
			return args, true
		}
		if signature, ok := s.signatures[b.op.Func()]; ok {
			for i, c := range signature.Constants {
				if c.Op != 0 && !s.equal(b.args[i], s.Constant(c), forOperands) {
					return nil, false
				}
			}
			return pick(b.args, signature.Params), b.op.A == a.op.A
		}
	}
	return b.args, b.op.Unplaced() == a.op.Unplaced()
}

func (s *simulation) matchEvents() (ended bool) {
	b, a := &s.b, &s.a
	callee, seen := &unknown, everyGlobal
	if b.op.Op == wasm.Call {
		callee = s.summary(b.op.Func())
	}
	if (b.effects|a.effects)&(wasm.Observable&^wasm.AnyWrite&^s.untaken) == 0 { // it returns for certain, and the host sees nothing meanwhile
		s.relied = s.relied || b.effects&s.untaken != 0
		if seen = callee.read | callee.written; b.effects&(wasm.ReadsGlobal|wasm.WritesGlobal) == 0 {
			seen = 0
		}
	}
	switch args, ok := s.alike(); {
	case !ok || b.in.tail && !a.in.tail:
		return s.fail("the calls or effects differ")
	case !s.allEqual(args, a.args):
		return s.fail("an operand of a call or an effect may differ")
	case !s.syncWith(seen):
		return s.fail(statesDiffer)
	}
	b.together()
	a.together()
	var results []term.ID
	s.havoc(b.effects, callee.written)
	for i := range int(b.in.results) {
		results = append(results, b.refined(s.Symbol(b.widths[b.in.result(i)])))
	}
	if b.effects&wasm.Throws != 0 && b.in.edge|a.in.edge != 0 {
		exception := s.Apply(wasm.Instr{Op: wasm.CatchAll}, term.Opaque, s.Symbol(term.Opaque))
		s.fork(func() {
			b.raise(exception)
			a.raise(exception)
		})
	}
	if callee.neverReturns {
		return true
	}
	for _, x := range s.sides() {
		if signature, ok := s.signatures[x.op.Func()]; ok && x == a && a.op.Op == wasm.Call {
			results = pick(results, signature.Results)
		}
		for i := range int(x.in.results) {
			x.set(x.in.result(i), results[i])
		}
		x.pc++
	}
	return false
}

// fork explores the path that begins with enter, and comes back.
func (s *simulation) fork(enter func()) {
	type saved struct {
		cursor
		trail int
		in    *inst
		op    wasm.Instr
	}
	b, a := &s.b, &s.a
	facts, before := s.facts, [...]saved{{b.cursor, len(b.trail), b.in, b.op}, {a.cursor, len(a.trail), a.in, a.op}}
	if s.forks++; s.forks > maxForks {
		s.giveUp(outOfBudget)
	}
	enter()
	s.explore()
	s.forks, s.facts = s.forks-1, facts
	for i, x := range s.sides() {
		x.cursor, x.in, x.op = before[i].cursor, before[i].in, before[i].op
		x.rollBack(before[i].trail)
	}
}
