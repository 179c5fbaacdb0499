// Package bounds orders loads so that one bounds check covers several. An engine
// that checks in software, such as wazero, skips the check of an address when the
// same base has already passed with an equal or higher end.
//
//	a = load p+0; b = load p+8   =>   b = load p+8; a = load p+0
package bounds

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxDistance bounds how far a load moves, since its result holds a register meanwhile.
const maxDistance = 32

type sorter struct {
	insts []ir.Value
	bases []base
}

// base is an address that the block has used.
type base struct {
	address ir.Value
	memory  wasm.MemoryIdx
	end     uint64
	check   ir.Value // the load that reached end, if later ones can still move before it
}

// Run moves the highest load from each base before the others that it can pass.
func Run(w *pass.Worker, f *ir.Func) {
	s := pass.Scratch[sorter](w)
	for _, b := range f.Blocks() {
		s.insts, s.bases = s.insts[:0], s.bases[:0]
		for _, v := range f.Insts(b) {
			if s.inst(f, v) {
				w.Count("bounds/highest load first")
			}
		}
		f.SetInsts(b, s.insts)
	}
}

// inst lists v, and reports whether it went before an earlier load.
func (s *sorter) inst(f *ir.Func, v ir.Value) (moved bool) {
	in, at := f.Instr(v), len(s.insts)
	effects := in.Op.Info().Effects
	const load = wasm.ReadsMemory | wasm.TrapMemoryBounds
	if in.Op.Info().Imm == wasm.ImmMemArg && effects&wasm.Synchronizes == 0 {
		x := s.base(f.Arg(v, 0), in.Memory())
		if end := in.Offset() + uint64(in.Op.Info().Width); end > x.end {
			// A guard holds only where it is, so a guarded load stays there.
			if first := max(0, at-maxDistance); effects == load && !f.Guarded(v) && !f.IsConst(x.address) {
				if i := slices.Index(s.insts[first:], x.check); i >= 0 {
					at, moved = first+i, true
				}
			}
			x.end, x.check = end, v
		}
	}
	s.insts = slices.Insert(s.insts, at, v)
	if effects != 0 && !load.Commutes(f.Effects(v)) {
		for i := range s.bases {
			s.bases[i].check = ir.NoValue
		}
	}
	return moved
}

func (s *sorter) base(address ir.Value, memory wasm.MemoryIdx) *base {
	i := slices.IndexFunc(s.bases, func(x base) bool { return x.address == address && x.memory == memory })
	if i < 0 {
		if len(s.bases) == maxDistance {
			s.bases = slices.Delete(s.bases, 0, 1)
		}
		i, s.bases = len(s.bases), append(s.bases, base{address: address, memory: memory})
	}
	return &s.bases[i]
}
