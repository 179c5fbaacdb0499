package prove

import (
	"slices"

	"wopt/internal/assume"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// untakenTraps returns the kinds of trap that, by the user's promises, the program before a step never takes.
func untakenTraps(promised assume.Set) wasm.Effects {
	switch {
	case promised.Has(assume.TrapsNeverHappen):
		return wasm.AnyTrap
	case promised.Has(assume.IgnoreImplicitTraps):
		return wasm.AnyTrap &^ wasm.TrapUnreachable
	}
	return 0
}

// isPromised reports whether the side before waits at a check that it is assumed to pass. A run that has trapped before it promises nothing.
func (s *simulation) isPromised() bool {
	ends := s.b.effects & (wasm.AnyTrap | wasm.MayNotReturn)
	return s.b.stop == atCheck && len(s.b.owed) == 0 && ends != 0 && ends&^s.untaken == 0
}

// wrapsIntoLowMemory reports whether the access before, if its address is that of far and has wrapped,
// touches memory that is promised to be unused. Where the memory is empty, both trap.
func (s *simulation) wrapsIntoLowMemory(far *side) bool {
	promised := s.lowMemoryUnused && far == &s.a && far.op.Offset() <= assume.LowMemory
	s.relied = s.relied || promised
	return promised
}

// findDoomed marks the blocks before from which every run ends in a trap that is promised away.
func (s *simulation) findDoomed() {
	p := s.before
	if s.doomed = s.doomed[:0]; s.untaken != wasm.AnyTrap {
		return
	}
	s.doomed = dense.Cleared(s.doomed, len(p.blocks))
	for b := len(p.blocks) - 2; b > 0; b-- {
		s.doomed[b] = !slices.ContainsFunc(p.insts[p.blocks[b].start:p.blocks[b].end], func(in inst) bool {
			if in.Op >= wasm.NumOps || in.Op == wasm.Return {
				return true
			}
			effects := in.Op.Info().Effects
			if in.Op == wasm.Call {
				effects = s.summary(in.Func()).effects
			}
			return effects&(wasm.Throws|wasm.MayNotReturn|wasm.Synchronizes) != 0 ||
				!ir.IsCall(in.Op) && slices.ContainsFunc(p.edges[in.edge:][:p.numEdges(&in)], func(e edge) bool { return !s.doomed[e.to] })
		})
	}
}

// isDoomed reports whether the current path breaks a promise, so that the side after may do anything.
func (s *simulation) isDoomed() bool { return len(s.doomed) > 0 && s.doomed[s.b.insts[s.b.pc].block] }
