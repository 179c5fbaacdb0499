// Package refbranch fuses a test of a reference, its branch and the cast behind it into one of the
// br_on ops, which SSA form spells as those three.
package refbranch

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxOperand bounds the instructions that a new block is opened ahead of.
const maxOperand = 32

// Run fuses the branches on references in every function of m.
func Run(c *pass.Context, m *wasm.Module) error {
	if !c.Features.Has(wasm.FeatureGC) {
		return nil
	}
	types := wasm.NewSubtyping(m)
	return stackcode.Edit(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		if !slices.ContainsFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.RefIsNull || in.Op == wasm.RefTest }) {
			return false
		}
		s := pass.Scratch[fuser](w)
		s.types, s.code, s.instrs, s.blocks = types, code, code.Instrs, map[int]wasm.Instr{}
		s.survey(m, &m.Funcs[f])
		changed := false
		for i := range s.instrs {
			if t, ok := s.testAt(i); ok && s.fuse(t) {
				w.Count("fuse/branch")
				changed = true
			}
		}
		if changed {
			s.finish(m, &m.Funcs[f])
		}
		return changed
	})
}

type fuser struct {
	types    *wasm.Subtyping
	code     *wasm.Code
	instrs   []wasm.Instr // what goes is a nop until finish
	blocks   map[int]wasm.Instr
	notes    []note
	operands stackcode.Operands
	nesting  stackcode.Nesting
	liveness stackcode.Liveness
}

// note is what the survey records of an instruction.
type note struct {
	pops, pushes int
	movable      bool // into a block that has no parameters
	carried      int  // of a branch: how many values its label takes
	// Of an if: where its else is, or zero; whether a branch names it; and the function's label there.
	divider int
	named   bool
	depth   wasm.LabelIdx
}

func (s *fuser) survey(m *wasm.Module, fn *wasm.Func) {
	s.notes = dense.Cleared(s.notes, len(s.instrs))
	s.nesting.Find(s.code)
	s.operands.Start(m, fn)
	var open []int
	name := func(label wasm.LabelIdx) {
		if int(label) < len(open) {
			s.notes[open[len(open)-1-int(label)]].named = true
		}
	}
	for i := range s.instrs {
		in, n := &s.instrs[i], &s.notes[i]
		branches := in.Op.Info().Imm == wasm.ImmLabel && in.Op != wasm.Delegate || in.Op.Info().Imm == wasm.ImmCastLabel
		switch {
		case stackcode.Closes(in.Op):
			open = open[:max(len(open)-1, 0)]
		case in.Op == wasm.Return:
			n.carried = len(m.Types[fn.Type].Results)
		case in.Op == wasm.Else:
			s.notes[*dense.Last(open)].divider = i
		case in.Op == wasm.BrTable:
			for _, label := range s.code.Targets(*in) {
				name(label)
			}
		case in.Op == wasm.TryTable:
			for _, clause := range s.code.Clauses(*in) {
				name(clause.Label)
			}
		case branches:
			name(in.Label())
			n.carried = len(s.operands.Label(in.Label()))
		}
		if stackcode.Opens(in.Op) {
			n.depth, open = wasm.LabelIdx(len(open)), append(open, i)
		}
		pops, pushes, known := s.operands.Step(in)
		// Validation forgets, at the end of a block, that a local has been set.
		initializes := (in.Op == wasm.LocalSet || in.Op == wasm.LocalTee) && !s.operands.Locals[in.A].Defaultable()
		n.pops, n.pushes = len(pops), len(pushes)
		n.movable = known && !branches && !initializes && !stackcode.Opens(in.Op) && !stackcode.Diverts(in.Op)
	}
}

// operandStart returns where the code begins that computes the value which instruction last yields.
func (s *fuser) operandStart(last int) (int, bool) {
	for i, wanted := last, 1; i >= 0 && i > last-maxOperand; i-- {
		n := &s.notes[i]
		if !n.movable || n.pushes > wanted {
			break
		}
		if wanted += n.pops - n.pushes; wanted == 0 {
			return i, true
		}
	}
	return 0, false
}

// rewrite puts the given instructions, and then nops, in the place of those from start up to end.
func (s *fuser) rewrite(start, end int, with ...wasm.Instr) {
	for i := start; i < end; i++ {
		s.instrs[i], s.notes[i].movable = wasm.Instr{Op: wasm.Nop}, false
	}
	copy(s.instrs[start:], with)
}

// finish applies the edits, and removes the tees and the locals that they made needless.
func (s *fuser) finish(m *wasm.Module, fn *wasm.Func) {
	instrs := make([]wasm.Instr, 0, len(s.instrs))
	for i, in := range s.instrs {
		if block, ok := s.blocks[i]; ok {
			instrs = append(instrs, block)
		}
		if in.Op != wasm.Nop {
			instrs = append(instrs, in)
		}
	}
	s.code.Instrs = instrs
	s.nesting.Find(s.code)
	s.liveness.Find(s.code, &s.nesting)
	kept := s.instrs[:0]
	for i, in := range instrs {
		if in.Op != wasm.LocalTee || !s.operands.Locals[in.A].Defaultable() || s.liveness.Before[i+1]&stackcode.Only(in.Local()) != 0 {
			kept = append(kept, in)
		}
	}
	s.code.Instrs = kept
	s.dropUnusedLocals(fn, len(m.Types[fn.Type].Params))
}

func (s *fuser) dropUnusedLocals(fn *wasm.Func, params int) {
	if len(fn.LocalNames) > params {
		return
	}
	types, used := s.operands.Locals, make([]bool, len(s.operands.Locals))
	isAccess := func(in wasm.Instr) bool {
		return in.Op >= wasm.LocalGet && in.Op <= wasm.LocalTee && int(in.A) >= params
	}
	for _, in := range s.code.Instrs {
		if isAccess(in) {
			used[in.A] = true
		}
	}
	to, next := make([]uint32, len(types)), uint32(params)
	fn.Locals = nil
	for i, t := range types {
		if !used[i] {
			continue
		}
		if len(fn.Locals) == 0 || dense.Last(fn.Locals).Type != t {
			fn.Locals = append(fn.Locals, wasm.LocalRun{Type: t})
		}
		dense.Last(fn.Locals).Count++
		to[i], next = next, next+1
	}
	for i, in := range s.code.Instrs {
		if isAccess(in) {
			s.code.Instrs[i].A = to[in.A]
		}
	}
}
