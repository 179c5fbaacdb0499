package prove

import (
	"cmp"
	"slices"

	"wopt/internal/prove/term"
	"wopt/ir"
	"wopt/wasm"
)

// skipPlainly takes x past a stop whose outcome is a constant or a known fact.
func (s *simulation) skipPlainly(x *side) bool {
	index, fixed := s.Value(x.cond)
	switch {
	case x.stop == atCheck && !s.awaitsTwin(x) && s.isStated(x.cond, s.facts):
		x.perform()
	case x.stop == atTable && fixed:
		x.take(x.tableEdge(uint32(index)))
	case x.mayUnroll(): // it would unroll a loop with a constant start
		return false
	case x.stop == atBranch && (x.cond == term.True || !fixed && s.isStated(x.cond, s.facts)):
		x.branch(true)
	case x.stop == atBranch && (x.cond == term.False || s.isStated(s.Not(x.cond), s.facts)):
		x.branch(false)
	default:
		return false
	}
	x.keepDecision()
	return true
}

// maxParts bounds how deep a condition is taken apart.
const maxParts = 8

// residue returns a condition that equals cond on the current path, without the parts that are known facts.
func (s *simulation) residue(cond term.ID, depth int) term.ID {
	if x, y, ok := s.Conjuncts(cond); ok && depth < maxParts {
		return s.And(s.residue(x, depth+1), s.residue(y, depth+1))
	} else if _, _, ok := s.Conjuncts(s.Not(cond)); ok && depth < maxParts {
		return s.Not(s.residue(s.Not(cond), depth))
	}
	switch s.spend(instSteps); {
	case depth == 0:
	case s.isStated(cond, s.facts):
		return term.True
	case s.isStated(s.Not(cond), s.facts):
		return term.False
	}
	return cond
}

// isPartOf guesses whether cond was joined with others to make whole.
func (s *simulation) isPartOf(cond, whole term.ID, depth int) bool {
	x, y, ok := s.Conjuncts(whole)
	if !ok {
		x, y, ok = s.Conjuncts(s.Not(whole))
	}
	s.spend(instSteps)
	return cond == whole || cond == s.Not(whole) || ok && depth < maxParts && (s.isPartOf(cond, x, depth+1) || s.isPartOf(cond, y, depth+1))
}

// awaitsTwin reports whether the other side is likely to make the check of x too, once it is past its branch.
func (s *simulation) awaitsTwin(x *side) bool {
	other := s.other(x)
	if x.in.id < other.state && other.env[x.in.id] != term.None { // it has made that one already
		return false
	}
	return s.becomes != nil && !s.inPlace && !s.unfolded && other.branches() && (x == &s.a || s.survivors.Has(x.in.name))
}

// decide takes x past its branch or its check, if that can be shown to have one outcome.
func (s *simulation) decide(x *side, deep bool) bool {
	why := forBefore
	if x == &s.a {
		why = forAfter
	}
	switch {
	case x.mayUnroll() && x.stop == atBranch:
		return false
	case x.stop == atCheck && !s.awaitsTwin(x) && s.show(x.cond, why, deep):
		x.perform()
	case x.stop == atBranch && s.show(x.cond, why, deep):
		x.branch(true)
	case x.stop == atBranch && s.show(s.Not(x.cond), why, deep):
		x.branch(false)
	default:
		return false
	}
	x.keepDecision()
	return true
}

// keepDecision keeps s from going back to a join, past a branch that only this way into it may decide.
func (s *side) keepDecision() { s.joined = s.joined && !(s.guided && s.branches()) }

func (s *side) mayUnroll() bool { return s.spins > 1 && !s.guided }

// sense reports whether the conditions of two branches are the same or are opposites, if they are either.
func (s *simulation) sense(deep bool) (same, ok bool) {
	x, y := s.b.cond, s.a.cond
	if x == y || x == s.Not(y) {
		return x == y, true
	}
	if s.becomes != nil && s.b.in.name == s.a.in.id && s.b.in.Op == wasm.BrIf {
		for i, same := range [...]bool{true, false} {
			if target := s.a.target(edgeID(i)); target == s.b.target(0) && target != s.b.target(1) && target != 0 {
				if !same {
					y = s.Not(y)
				}
				return same, s.show(s.Eq(x, y), forSense, deep)
			}
		}
	}
	if s.show(s.Eq(x, s.Not(y)), forSense, false) {
		return false, true
	} else if s.show(s.Eq(x, y), forSense, deep) {
		return true, true
	}
	return false, deep && s.show(s.Eq(x, s.Not(y)), forSense, true)
}

// target returns the name of the block that the i'th edge of the current branch leads to.
func (s *side) target(i edgeID) ir.Block { return s.blocks[s.edges[s.in.edge+i].to].name }

// afterLags guesses, where both sides wait at branches that do not pair up, that the one after comes first.
func (s *simulation) afterLags() bool {
	if s.becomes == nil || !s.isNew(s.a.in) {
		return false
	}
	name := s.a.blocks[s.a.in.block].name
	isCopy := s.origin(name) != name && s.blockBefore(s.origin(name)) != 0
	return !isCopy && s.threads
}

// unpairedBranch moves on where a side waits at a branch or a table that the other does not seem to have.
func (s *simulation) unpairedBranch() (ended bool) {
	b, a := &s.b, &s.a
	if s.converts && b.stop == atBranch && a.stop == atBranch && s.isPartOf(b.cond, a.cond, 0) {
		return s.forkAlone(b)
	}
	x := b
	if !b.branches() || a.branches() && s.afterLags() {
		x = a
	}
	other := s.other(x)
	if other.branches() && x.mayUnroll() && other.spins < x.spins || other.stop == atTable && x.stop == atBranch && s.Related(x.cond, other.cond) {
		x, other = other, x
	}
	for _, deep := range [...]bool{false, true} {
		if deep && s.converts {
			break
		}
		if s.decide(x, deep) || (other.stop == atBranch || !deep) && s.decide(other, deep) {
			return false
		}
		if b.stop == atBranch && a.stop == atBranch && !s.threads && s.Related(b.cond, a.cond) {
			if same, ok := s.sense(deep); ok {
				return s.pairBranches(func() bool { return s.forkBranch(b, a, same) })
			}
		}
	}
	if b.stop == atTable && a.stop == atTable {
		if offset, ok := s.tableOffset(); ok {
			return s.pairBranches(func() bool { return s.forkTable(b, a, offset) })
		}
	}
	return s.forkAlone(x)
}

// forkAlone follows each way out of the branch or the table of x.
func (s *simulation) forkAlone(x *side) (ended bool) {
	switch {
	case x.joined:
		return s.merge()
	case !s.settle():
		return s.fail(trapsDiffer)
	case x.stop == atTable:
		return s.forkTable(x, nil, 0)
	}
	return s.forkBranch(x, nil, true)
}

func (s *simulation) pairBranches(fork func() bool) (ended bool) {
	if s.b.mustMerge() || s.a.mustMerge() {
		return s.merge()
	} else if !s.settle() {
		return s.fail(trapsDiffer)
	}
	return fork()
}

// forkBranch follows both ways out of the branch of x. If y is not nil, its branch goes along, in the same or the opposite sense.
func (s *simulation) forkBranch(x, y *side, same bool) (ended bool) {
	conds := [2]term.ID{x.cond, x.cond}
	if y != nil {
		x.together()
		y.together()
		if conds[1] = y.cond; !same {
			conds[1] = s.Not(y.cond)
		}
	}
	enter := func(first bool) {
		s.assume(conds[0])
		if x.branch(first); y != nil {
			if y.branch(first == same); conds[1] != conds[0] {
				s.assume(conds[1])
			}
		}
	}
	canHold, canFail := !slices.Contains(conds[:], term.False), !slices.Contains(conds[:], term.True)
	if s.unfolded || s.threads { // the copy of a test may know what the original does not
		canFail = canFail && !s.isStated(conds[0], s.facts)
		canHold = canHold && !(canFail && s.isStated(s.Not(conds[0]), s.facts))
	}
	if canHold && !canFail {
		enter(true)
		return false
	} else if canHold {
		s.fork(func() { enter(true) })
	}
	conds = [2]term.ID{s.Not(conds[0]), s.Not(conds[1])}
	enter(false)
	return false
}

// tableOffset returns how far the index of the table after is above that of the table before, if that is constant.
func (s *simulation) tableOffset() (offset uint32, ok bool) {
	x, before := s.Offset(s.b.cond)
	y, after := s.Offset(s.a.cond)
	if x == y {
		return uint32(after - before), true
	}
	return 0, s.paired() && s.equal(s.b.cond, s.a.cond, forSense)
}

// interval is the indices from low to high, and where they lead on each side.
type interval struct {
	low, high uint32
	edges     [2]edgeID
}

// intervals splits all indices of the table of x by where they lead, in it and in that of y, whose index is offset higher.
func intervals(x, y *side, offset uint32) (list []interval) {
	starts := make([]uint32, 0, x.in.B)
	for i := range x.in.B {
		starts = append(starts, i)
	}
	for i := uint32(0); y != nil && i < y.in.B; i++ {
		starts = append(starts, i-offset)
	}
	slices.Sort(starts)
	for _, low := range slices.Compact(starts) {
		next := interval{low, ^uint32(0), [2]edgeID{x.tableEdge(low)}}
		if y != nil {
			next.edges[1] = y.tableEdge(low + offset)
		}
		if n := len(list); n == 0 || list[n-1].edges != next.edges {
			if list = append(list, next); n > 0 {
				list[n-1].high = low - 1
			}
		}
	}
	return list
}

// forkTable follows each way out of the table of x, with that of y if it is not nil.
func (s *simulation) forkTable(x, y *side, offset uint32) (ended bool) {
	list := intervals(x, y, offset)
	slices.SortStableFunc(list, func(p, q interval) int {
		return cmp.Or(cmp.Compare(p.edges[0], q.edges[0]), cmp.Compare(p.edges[1], q.edges[1]))
	})
	var groups [][]interval
	partners := [2]map[edgeID]int{{}, {}}
	for i, next := range list {
		if i == 0 || list[i-1].edges != next.edges {
			groups = append(groups, nil)
			partners[0][next.edges[0]]++
			partners[1][next.edges[1]]++
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], next)
	}
	index, twin := x.cond, term.None
	if y != nil {
		x.together()
		y.together()
		twin = s.Plus(y.cond, uint64(-offset))
	}
	known, fixed := s.Value(cmp.Or(twin, index))
	for _, group := range groups {
		edges, cond := group[0].edges, s.among(index, group)
		holds := func(i interval) bool { return i.low <= uint32(known) && uint32(known) <= i.high }
		oneToOne := y != nil && partners[0][edges[0]]+partners[1][edges[1]] == 2
		if fixed && !slices.ContainsFunc(group, holds) || !fixed && !oneToOne && s.show(s.Not(cond), forCases+purpose(edges[0]), !s.converts) {
			continue
		}
		s.fork(func() {
			s.assume(cond)
			if x.take(edges[0]); y != nil {
				if y.take(edges[1]); twin != index {
					s.assume(s.among(twin, group))
				}
			}
		})
	}
	return true
}

// among returns a condition that holds if index is in one of the intervals. The last of many are joined.
func (s *simulation) among(index term.ID, list []interval) term.ID {
	const most = 12
	cond := term.False
	for i, next := range list {
		if i == most {
			return s.Or(cond, s.Between(index, uint64(next.low), uint64(list[len(list)-1].high)))
		}
		cond = s.Or(cond, s.Between(index, uint64(next.low), uint64(next.high)))
	}
	return cond
}
