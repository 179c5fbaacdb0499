package simplify

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// countDepth bounds how far a change in a use count is passed on to operands.
const countDepth = 4

// grow extends the side tables to values made since they were sized.
func (s *walker) grow() {
	if n := s.f.NumValues(); n > len(s.uses) {
		s.uses, s.facts, s.notes = dense.Grown(s.uses, n), dense.Grown(s.facts, n), dense.Grown(s.notes, n)
	}
}

func (s *walker) constant(in wasm.Instr) ir.Value {
	c := s.f.Const(in)
	s.grow()
	return c
}

func (s *walker) integer(t wasm.ValType, bits uint64) ir.Value {
	c := s.f.Int(t, bits)
	s.grow()
	return c
}

// emit makes an instruction and visits it.
func (s *walker) emit(in wasm.Instr, t wasm.ValType, args ...ir.Value) ir.Value {
	in.Pos = s.pos
	v := s.f.Make(in, t, args...)
	s.f.Place(v, s.block)
	s.grow()
	for _, arg := range args {
		s.addUses(arg, 1, 0)
	}
	s.depth++
	v = s.visit(v)
	s.depth--
	return v
}

// compose emits an op that has no immediates.
func (s *walker) compose(op wasm.Op, args ...ir.Value) ir.Value {
	return s.emit(wasm.Instr{Op: op}, op.Info().Results[0], args...)
}

func (s *walker) replace(v, with ir.Value) {
	s.f.Replace(v, with)
	s.addUses(with, s.uses[v], 0)
	s.uses[v] = 0
}

func (s *walker) setArg(v ir.Value, i int, arg ir.Value) {
	if old := s.f.Arg(v, i); old != arg {
		s.f.SetArg(v, i, arg)
		s.addUses(arg, 1, 0)
		s.dropUse(old, 0)
	}
}

func (s *walker) addUses(v ir.Value, n uint32, depth int) {
	s.uses[v] += n
	if s.notes[v].released && depth < countDepth {
		s.notes[v].released = false
		for _, arg := range s.f.Args(v) {
			s.addUses(arg, 1, depth+1)
		}
	}
}

func (s *walker) dropUse(v ir.Value, depth int) {
	if s.uses[v] == 0 {
		return
	}
	if s.uses[v]--; s.uses[v] == 0 && depth < countDepth && !s.notes[v].released && s.removable(v) {
		s.notes[v].released, s.leftUnused = true, true
		s.dropOperands(v, depth+1)
	}
}

func (s *walker) dropOperands(v ir.Value, depth int) {
	for _, arg := range s.f.Args(v) {
		s.dropUse(arg, depth)
	}
}

// removable reports whether v is an instruction that goes once nothing uses it.
func (s *walker) removable(v ir.Value) bool {
	op := s.f.Op(v)
	return op < wasm.NumOps && !ir.IsConstOp(op) && (op.Info().Effects == 0 || s.f.Effects(v)&wasm.Observable == 0)
}
