package simplify

import (
	"math/bits"
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// numbering finds earlier instructions by open addressing. In a preorder walk, an
// entry that does not dominate the current block never will again, so an equal
// instruction takes its slot and nothing is ever removed.
type numbering struct {
	table []entry
	room  int
}

type entry struct {
	hash  uint32
	value ir.Value
}

func (n *numbering) reset(values int) {
	n.table = dense.Cleared(n.table, 2<<bits.Len(uint(values)))
	n.room = len(n.table) * 3 / 4
}

// repeatable are the effects that cannot occur if the same instruction has already finished on the same operands.
const repeatable = wasm.AnyTrap | wasm.AssumedSafe | wasm.MayNotReturn

// numbered returns an earlier instruction that yields the same as v, or v.
func (s *walker) numbered(v ir.Value) ir.Value {
	f := s.f
	if f.NumResults(v) != 1 || f.Op(v).Info().Effects&^repeatable != 0 && f.Effects(v)&^repeatable != 0 {
		return v
	}
	hash, mask := s.hash(v), uint32(len(s.table)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		e := &s.table[i]
		switch {
		case e.value == ir.NoValue:
			if s.room > 0 {
				*e = entry{hash, v}
				s.room--
			}
			return v
		case e.hash != hash || !s.same(e.value, v):
		case s.dom.Dominates(f.BlockOf(e.value), s.block):
			s.w.Count("simplify/number")
			earlier := f.Resolve(e.value)
			if k := s.facts[v]; k.Valid() {
				s.narrow(earlier, k)
			}
			return earlier
		default:
			e.value = v
			return v
		}
	}
}

// hash gives the same for an instruction and its mirror image.
func (s *walker) hash(v ir.Value) uint32 {
	const spread = 0x9e3779b97f4a7c15
	in, args := s.f.Instr(v), s.f.Args(v)
	h := uint64(in.Op)
	mirror, mirrors := fold.Mirror(in.Op)
	if kind := s.notes[v].extremum; mirrors || in.Op == wasm.Select {
		h = uint64(min(in.Op, mirror))<<8 | uint64(kind)
		if in.Op == wasm.Select && kind == fold.None {
			h = s.hashCondition(args[2])
		}
		h *= spread
		h = (h ^ uint64(min(args[0], args[1]))<<32 ^ uint64(max(args[0], args[1]))) * spread
		return uint32(h >> 32)
	}
	h = (h ^ uint64(in.A)<<16 ^ uint64(in.Small)<<48) * spread
	h = (h ^ in.Bits) * spread
	for _, arg := range args {
		h = (h ^ uint64(arg)) * spread
	}
	return uint32(h >> 32)
}

// hashCondition gives the same for a comparison and its opposite.
func (s *walker) hashCondition(c ir.Value) uint64 {
	if _, ok := fold.Inverse(s.f.Op(c)); ok {
		return uint64(s.f.Arg(c, 0))<<32 | uint64(s.f.Arg(c, 1))
	}
	return uint64(c)
}

func (s *walker) same(a, b ir.Value) bool {
	f := s.f
	x, y := f.Args(a), f.Args(b)
	if f.Instr(a).Unplaced() == f.Instr(b).Unplaced() && slices.Equal(x, y) {
		return f.Type(a) == f.Type(b)
	}
	crossed := len(x) >= 2 && len(y) >= 2 && x[0] == y[1] && x[1] == y[0]
	if kind := s.notes[a].extremum; kind != fold.None {
		return kind == s.notes[b].extremum && (crossed || x[0] == y[0] && x[1] == y[1])
	}
	if crossed && f.Op(a) == wasm.Select && f.Op(b) == wasm.Select {
		inverse, ok := fold.Inverse(f.Op(x[2]))
		return ok && inverse == f.Op(y[2]) && slices.Equal(f.Args(x[2]), f.Args(y[2]))
	}
	mirror, ok := fold.Mirror(f.Op(a))
	return ok && crossed && mirror == f.Op(b)
}
