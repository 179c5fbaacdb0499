package prove

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// meetings is where the sides should be at the same time, as far as ids and hints tell. The side after
// waits at each such point until the side before has come too. Both then merge, so neither can drift.
// None of this is trusted: any two points make a sound merge.
type meetings struct {
	guided  bool      // the current search follows them
	partner []meeting // by pc after
	awaited dense.Stamps[pc]
	named   []blockID // before, by name
	visits  []visit   // cursors hold parts of this
}

// meeting is the point before that a point after stands for.
type meeting struct {
	before pc
	kind   meetingKind
}

type meetingKind uint8

const (
	noMeeting meetingKind = iota
	certain
	// speculated is the end of a select. That may be in an arm which the side before does not take.
	speculated
)

// visit is the side before as it was at an awaited point, to which it may have to go back.
type visit struct {
	cursor
	trail int
}

// findMeetings pairs each join with the block of the same name or origin, and each phi with the select that it becomes or was.
func (s *simulation) findMeetings() {
	before, after := s.before, s.after
	s.partner = dense.Cleared(s.partner, len(after.insts))
	s.awaited.Reset()
	pair := func(at place, kind meetingKind) {
		s.partner[at.after] = meeting{at.before, kind}
		s.awaited.Add(at.before)
	}
	s.named = s.named[:0]
	for i, b := range before.blocks {
		if b.name != 0 {
			s.named = dense.Grown(s.named, int(b.name)+1)
			s.named[b.name] = blockID(i)
		}
	}
	for _, a := range after.blocks {
		if twin := s.blockBefore(s.origin(a.name)); twin != 0 && max(a.preds, before.blocks[twin].preds) > 1 {
			pair(place{before.blocks[twin].start, a.start}, certain)
		}
	}
	if !s.converts {
		return
	}
	lastSelect, made := map[slot]pc{}, map[slot]pc{}
	for i, in := range after.insts {
		if (in.Op == wasm.Select || in.Op == wasm.SelectT) && s.isNew(&in) {
			made[in.id] = pc(i + 1)
		}
	}
	for i, in := range before.insts {
		if in.Op == wasm.Select {
			lastSelect[s.becomes(in.id)] = pc(i + 1)
		}
	}
	for _, b := range before.blocks {
		var end pc
		for _, param := range before.list(b.params) {
			end = max(end, made[s.becomes(param)])
		}
		if end != 0 && !s.awaited.Has(b.start) {
			pair(place{b.start, end}, speculated)
		}
	}
	for _, a := range after.blocks {
		var end pc
		for _, param := range after.list(a.params) {
			end = max(end, lastSelect[param])
		}
		if end != 0 && s.partner[a.start].kind == noMeeting {
			pair(place{end, a.start}, certain)
		}
	}
}

// blockBefore returns the block before that has the given name, or zero.
func (s *simulation) blockBefore(name ir.Block) blockID {
	if int(name) >= len(s.named) {
		return 0
	}
	return s.named[name]
}

// origin returns the block before of which a block after is a copy, or else that block.
func (s *simulation) origin(b ir.Block) ir.Block {
	for s.copies[b] != 0 && s.copies[b] < b {
		b = s.copies[b]
	}
	return b
}

// isMeeting reports whether the current search has a meeting at the given point of s.
func (s *side) isMeeting(at pc) bool {
	if s == &s.a {
		return s.guided && s.partner[at].kind != noMeeting
	}
	return s.guided && s.awaited.Has(at)
}

// arrive is called at a meeting, and reports whether s waits there. The side before notes its visit, and waits only if the other does.
func (s *side) arrive() (waits bool) {
	if s.joined = false; s == &s.a {
		return true
	}
	s.left = s.pc + 1
	s.visits = append(s.visits[:s.lastVisit], visit{s.cursor, len(s.trail)})
	s.lastVisit++
	return s.a.stop == atMeeting && s.partner[s.a.pc].before == s.pc
}

// isAhead reports whether the side before has passed a meeting since the sides were last together.
func (s *simulation) isAhead() bool { return s.b.lastVisit > s.b.firstVisit }

// catchesUp guesses, where the stops do not pair up, that the side before waits further on.
func (s *simulation) catchesUp() bool {
	switch b, a := &s.b, &s.a; {
	case !s.guided || a.stop != atCheck && !a.branches():
		return false
	case s.threads:
		return s.isAhead() && a.stop == atCheck && !b.branches()
	default:
		return s.isAhead() || s.isNew(a.in) && s.survivors.Has(b.in.name) && (s.inPlace || s.converts)
	}
}

// together says that s has passed a stop with the other side, and must not go back past it.
func (s *side) together() { s.joined, s.firstVisit = false, s.lastVisit }

// meet takes a step while the side after waits at a meeting.
func (s *simulation) meet() (ended bool) {
	b, a := &s.b, &s.a
	partner, visits := s.partner[a.pc], s.visits[b.firstVisit:b.lastVisit]
	if i := slices.IndexFunc(visits, func(v visit) bool { return v.pc == partner.before }); i >= 0 {
		b.rewind(visits[i].trail)
		b.cursor = visits[i].cursor
		return s.merge()
	}
	if partner.kind == speculated && (s.isAhead() || !b.branches() || s.survivors.Has(b.in.name)) {
		a.left = a.pc + 1
		return false
	}
	return s.advance(b)
}

// advance takes x past its stop, while the other side waits further on.
func (s *simulation) advance(x *side) (ended bool) {
	switch {
	case s.repay(x) || s.skipPlainly(x) || s.joinWindow(x):
		return false
	case x.stop == atCheck:
		return s.checkAlone(x)
	case x.branches() && (s.decide(x, false) || !s.converts && !(x == &s.a && s.afterLags()) && s.decide(x, true)):
		return false
	case x.branches():
		return s.forkAlone(x)
	}
	return s.fail("one side goes on where the other does not")
}

// isNew reports whether an instruction after stands for none before.
func (s *simulation) isNew(in *inst) bool { return !s.originals.Has(in.id) }
