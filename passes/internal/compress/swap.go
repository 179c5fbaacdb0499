package compress

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/wasm"
)

// tree is a run of instructions that takes nothing from the stack, and leaves one value or, as a statement, none.
type tree struct {
	extent
	statement     bool
	effects       wasm.Effects
	reads, writes localSet
}

// swapper exchanges the operands of an op, and neighbouring statements, where the model likes the other order better.
type swapper struct {
	*model
	*body
	trees   []tree // the last ones, with nothing between them
	grams   [2][]gram
	swapped bool
}

// longestSwap bounds the bytes that change places.
const longestSwap = 64

// improve reports whether it changed the body.
func (s *swapper) improve() bool {
	s.trees, s.swapped = s.trees[:0], false
	for i := range s.code.Instrs {
		t, operands, ok := leaf(&s.code.Instrs[i])
		t.extent = extent{i, i + 1}
		rest := len(s.trees) - operands
		if !ok || rest < 0 || slices.ContainsFunc(s.trees[rest:], func(t tree) bool { return t.statement }) {
			s.trees = s.trees[:0]
			continue
		}
		if mirror, ok := fold.Mirror(s.code.Instrs[i].Op); ok && s.offsets[i+1] == s.offsets[i]+1 {
			s.try(&s.trees[rest], &s.trees[rest+1], mirror)
		}
		for _, operand := range s.trees[rest:] {
			t.start, t.effects = min(t.start, operand.start), t.effects|operand.effects
			t.reads, t.writes = t.reads.union(operand.reads), t.writes.union(operand.writes)
		}
		if s.trees = append(s.trees[:rest], t); t.statement && rest > 0 {
			s.try(&s.trees[rest-1], dense.Last(s.trees), 0)
		}
	}
	return s.swapped
}

// leaf describes one instruction, if it can be part of a tree.
func leaf(in *wasm.Instr) (t tree, operands int, ok bool) {
	info := in.Op.Info()
	t.effects = info.Effects
	switch local, short := shortAccess(in); {
	case short && in.Op == wasm.LocalGet:
		t.reads.add(local)
		return t, 0, true
	case short:
		t.writes.add(local)
		t.statement = in.Op == wasm.LocalSet
		return t, 1, true
	case in.Op == wasm.GlobalGet:
		return t, 0, true
	case in.Op == wasm.Select:
		return t, 3, true
	}
	t.statement = len(info.Results) == 0
	plain := info.Imm == wasm.ImmMemArg || in.Op >= wasm.I32Const && in.Op <= wasm.I64Extend32S
	return t, len(info.Params), plain
}

// try puts b before a, which it follows, if that is allowed and better. Mirror, if not zero, replaces the op after b.
func (s *swapper) try(a, b *tree, mirror wasm.Op) {
	start, middle, end := s.offsets[a.start], s.offsets[b.start], s.offsets[b.end]
	if end-start > longestSwap || !a.effects.Commutes(b.effects) || a.writes.meets(b.reads.union(b.writes)) || b.writes.meets(a.reads) {
		return
	}
	before, op := across(s.grams[0][:0], s.text, start, end+1), s.text[end]
	rotate(s.text[start:end], middle-start)
	if mirror != 0 {
		s.text[end] = opcode(mirror)
	}
	after := across(s.grams[1][:0], s.text, start, end+1)
	s.grams = [...][]gram{before, after}
	if s.remove(before, 0); s.worth(after, 0) <= s.worth(before, 0) {
		s.add(before, 0)
		rotate(s.text[start:end], end-middle)
		s.text[end] = op
		return
	}
	s.add(after, 0)
	rotate(s.code.Instrs[a.start:b.end], b.start-a.start)
	for i := a.start; i < b.end; i++ {
		s.offsets[i+1] = s.offsets[i] + s.code.Instrs[i].Size()
	}
	if mirror != 0 {
		s.code.Instrs[b.end].Op = mirror
	}
	split := a.start + b.end - b.start
	a.extent, b.extent = extent{split, b.end}, extent{a.start, split}
	*a, *b, s.swapped = *b, *a, true
}

// rotate moves the first n items to the end.
func rotate[T any](items []T, n int) {
	slices.Reverse(items[:n])
	slices.Reverse(items[n:])
	slices.Reverse(items)
}

// opcode returns the encoding of an op that takes one byte.
func opcode(op wasm.Op) byte {
	var fn wasm.Func
	(&wasm.Code{Instrs: []wasm.Instr{{Op: op}}}).Store(&fn, false)
	return fn.Body[0]
}
