package refbranch

import (
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// test is a local's test for null or for a type, and the if or br_if that it decides.
// A reference passes if it is not null, or has the type.
type test struct {
	local      wasm.LocalIdx
	from, to   wasm.ValType
	at, branch int
	isCast     bool
	// passIsTrue says that the condition holds of a reference that passes.
	passIsTrue bool
}

func (s *fuser) testAt(i int) (test, bool) {
	in := s.instrs[i]
	if in.Op != wasm.RefIsNull && in.Op != wasm.RefTest || !s.notes[i].movable {
		return test{}, false
	}
	source := s.instrs[i-1]
	if source.Op != wasm.LocalGet && source.Op != wasm.LocalTee {
		return test{}, false
	}
	t := test{local: source.Local(), from: s.operands.Locals[source.A], at: i, branch: i + 1, isCast: in.Op == wasm.RefTest}
	if t.to, t.passIsTrue = t.from.WithNull(false), t.isCast; t.isCast {
		t.to = in.ValType()
	}
	if s.instrs[t.branch].Op == wasm.I32Eqz {
		t.branch, t.passIsTrue = t.branch+1, !t.passIsTrue
	}
	branch := s.instrs[t.branch]
	_, indexed := branch.Block().Index()
	return t, (branch.Op == wasm.If && !indexed || branch.Op == wasm.BrIf) && branch.Hint() == wasm.NoHint && s.types.IsSubtype(t.to, t.from)
}

// reread returns the end of the code at i that yields the reference again, with the type that it has passed for.
func (s *fuser) reread(t test, i int) (end int, ok bool) {
	if in := s.instrs[i]; in.Op != wasm.LocalGet || in.Local() != t.local {
		return 0, false
	}
	if in := s.instrs[i+1]; t.isCast && in.Op == wasm.RefCast && in.ValType() == t.to || !t.isCast && in.Op == wasm.RefAsNonNull {
		return i + 2, true
	}
	return i + 1, !t.isCast
}

// onPass returns the code that takes a reference that passes to the label, and drops any other.
func (s *fuser) onPass(t test, label wasm.LabelIdx) []wasm.Instr {
	in := wasm.Instr{Op: wasm.BrOnNonNull, A: uint32(label), Pos: s.instrs[t.branch].Pos}
	if !t.isCast {
		return []wasm.Instr{in}
	}
	in.Op, in.Bits = wasm.BrOnCast, uint64(t.from)|uint64(t.to)<<32
	return []wasm.Instr{in, {Op: wasm.Drop}}
}

func (s *fuser) fuse(t test) bool {
	if s.instrs[t.branch].Op == wasm.BrIf {
		return !t.isCast && !t.passIsTrue && s.notes[t.branch].carried == 0 && s.leaveOnNull(t, s.instrs[t.branch].Label())
	}
	end, divider := s.nesting.Partner(t.branch), s.notes[t.branch].divider
	switch {
	case divider == t.branch+1 && !t.passIsTrue && !t.isCast: // an empty first arm stands for i32.eqz
		t.branch = divider
		return s.skipOnNull(t)
	case divider != 0:
		return s.choose(t, divider, end)
	case t.passIsTrue:
		return s.leaveWithValue(t, end) || !t.isCast && s.skipOnNull(t)
	}
	return s.guard(t, end)
}

// leaveOnNull: x; ref.is_null; br_if L; x   =>   x; br_on_null L
func (s *fuser) leaveOnNull(t test, label wasm.LabelIdx) bool {
	end, ok := s.reread(t, t.branch+1)
	if ok {
		s.rewrite(t.at, end, wasm.Instr{Op: wasm.BrOnNull, A: uint32(label), Pos: s.instrs[t.branch].Pos})
	}
	return ok
}

// skipOnNull: x; ref.is_null; i32.eqz; if x A end   =>   block x; br_on_null 0; A end
func (s *fuser) skipOnNull(t test) bool {
	start, ok := s.operandStart(t.at - 1)
	if !ok || !s.leaveOnNull(t, 0) {
		return false
	}
	s.blocks[start] = wasm.Instr{Op: wasm.Block}
	return true
}

// leaveWithValue: x; ref.test T; if x; ref.cast T; br L end   =>   x; br_on_cast L T; drop
func (s *fuser) leaveWithValue(t test, end int) bool {
	last, ok := s.reread(t, t.branch+1)
	if !ok || last != end-1 || s.notes[last].carried != 1 {
		return false
	}
	label := s.instrs[last].Label() - 1
	if s.instrs[last].Op == wasm.Return {
		label = s.notes[t.branch].depth
	} else if s.instrs[last].Op != wasm.Br {
		return false
	}
	s.rewrite(t.at, end+1, s.onPass(t, label)...)
	return true
}

// choose: x; ref.is_null; if (result T) A else x end   =>   block (result T) x; br_on_non_null 0; A end
func (s *fuser) choose(t test, divider, end int) bool {
	arm, armEnd := divider+1, end
	if t.passIsTrue {
		arm, armEnd = t.branch+1, divider
	}
	last, yields := s.reread(t, arm)
	start, ok := s.operandStart(t.at - 1)
	if !ok || !yields || last != armEnd {
		return false
	}
	s.blocks[start] = wasm.Instr{Op: wasm.Block, Bits: s.instrs[t.branch].Bits}
	s.rewrite(t.at, t.branch+1, s.onPass(t, 0)...)
	s.rewrite(arm, armEnd)
	s.rewrite(divider, divider+1)
	return true
}

// guard: x; ref.is_null; if A end; x   =>   block (result T) x; br_on_non_null 0; A end, where A never finishes.
func (s *fuser) guard(t test, end int) bool {
	last, rereads := s.reread(t, end+1)
	start, ok := s.operandStart(t.at - 1)
	// The block's type must be paid for, by the cast or by the tee.
	pays := last == end+3 || s.instrs[t.at-1].Op == wasm.LocalTee
	if !ok || !rereads || !pays || s.notes[t.branch].named || !stackcode.Diverts(s.instrs[end-1].Op) {
		return false
	}
	s.blocks[start] = wasm.Instr{Op: wasm.Block, Bits: uint64(wasm.ResultBlock(t.to))}
	s.rewrite(t.at, t.branch+1, s.onPass(t, 0)[0])
	s.rewrite(end+1, last)
	return true
}
