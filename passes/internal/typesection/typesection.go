// Package typesection rebuilds the private part of a closed world's type section. Unused types go,
// equal ones that no cast tells apart become one, and the rest are grouped and ordered for size.
package typesection

import (
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/internal/program"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Merge merges the types of m. A function type that is only a signature stays alone in its group, where later passes look for it.
func Merge(c *pass.Context, m *wasm.Module) error {
	return rebuild(c, m, func(s *section) []layout { return []layout{s.oneGroup(s.namedByValues)} })
}

// Arrange merges the types of m, and lays them out in the fewest bytes.
func Arrange(c *pass.Context, m *wasm.Module) error {
	return rebuild(c, m, func(s *section) []layout {
		return []layout{s.smallestGroups(), s.oneGroup(func(wasm.TypeIdx) bool { return true })}
	})
}

// section is what is known of the types while they are rebuilt.
type section struct {
	m      *wasm.Module
	public []bool
	uses   []usage
	// same maps each type to the one that stands for it.
	same []wasm.TypeIdx
}

// usage counts how a type is named. A value type holds a signed index, which takes a second byte sooner.
type usage struct {
	signed, unsigned int
	live             bool
	// tested says that whether a value has this type can show.
	tested bool
	// indirect says that an instruction names it.
	indirect bool
}

func rebuild(c *pass.Context, m *wasm.Module, layouts func(*section) []layout) error {
	if !c.Assume.Has(pass.ClosedWorld) || !c.Features.Has(wasm.FeatureGC) {
		return nil
	}
	s := &section{m: m, public: program.PublicTypes(m, c.Assume), uses: make([]usage, len(m.Types))}
	if program.HasEqualTypes(m, wasm.NewSubtyping(m)) {
		return nil // the sweep comes first
	}
	if err := s.survey(c); err != nil {
		return err
	}
	s.merge(c.Serial())
	s.countDefinitions()
	var best *wasm.Module
	var to []uint32
	least := 0
	for _, l := range layouts(s) {
		if defined, indices, ok := s.define(l); ok {
			if size := s.size(l); best == nil || size < least {
				best, to, least = defined, indices, size
			}
		}
	}
	if best == nil {
		return nil
	}
	if err := stackcode.Renumber(c, m, &wasm.Renumbering{wasm.TypeSpace: to}); err != nil {
		return err
	}
	m.Types = best.Types
	return nil
}

func (s *section) survey(c *pass.Context) error {
	m, untaken := s.m, cost.Untaken(c.Assume)
	signed := wasm.Visitor(func(space wasm.Space, t uint32) {
		if space == wasm.TypeSpace {
			s.uses[t].signed++
		}
	})
	unsigned := wasm.Visitor(func(space wasm.Space, t uint32) {
		if space == wasm.TypeSpace {
			s.uses[t].unsigned++
			s.uses[t].indirect = true
		}
	})
	tested := wasm.Visitor(func(space wasm.Space, t uint32) {
		if space == wasm.TypeSpace {
			s.uses[t].tested = true
		}
	})
	count := func(instrs []wasm.Instr) {
		for _, in := range instrs {
			switch in.Op.Info().Imm {
			case wasm.ImmValType, wasm.ImmCastLabel, wasm.ImmBlock, wasm.ImmTryTable:
				in.MapIndices(signed)
			default:
				in.MapIndices(unsigned)
			}
			if _, to := in.CastTypes(); in.Op.Info().Imm == wasm.ImmCastLabel {
				to.MapIndices(tested)
			} else if in.Op == wasm.RefTest || in.Op == wasm.RefCast && untaken == 0 || in.Op.Info().Imm == wasm.ImmTypeTable && untaken == 0 {
				in.MapIndices(tested)
			}
		}
	}
	var code wasm.Code
	for i := range m.Funcs {
		fn := &m.Funcs[i]
		if err := code.DecodeIndices(fn); err != nil {
			return err
		}
		count(code.Instrs)
		s.uses[fn.Type].unsigned++
		for _, run := range fn.Locals {
			run.Type.MapIndices(signed)
		}
	}
	for _, g := range m.Globals {
		g.Type.MapIndices(signed)
		count(g.Init)
	}
	for _, table := range m.Tables {
		table.Type.MapIndices(signed)
		count(table.Init)
	}
	for _, e := range m.Elems {
		e.Type.MapIndices(signed)
		for _, item := range e.Items {
			count(item)
		}
	}
	for _, tag := range m.Tags {
		s.uses[tag.Type].unsigned++
	}
	s.markLive()
	return nil
}

func (s *section) markLive() {
	var pending []wasm.TypeIdx
	mark := wasm.Visitor(func(_ wasm.Space, t uint32) {
		if !s.uses[t].live {
			s.uses[t].live, pending = true, append(pending, wasm.TypeIdx(t))
		}
	})
	for t, use := range s.uses {
		if use.signed+use.unsigned > 0 || s.public[t] {
			mark(wasm.TypeSpace, uint32(t))
		}
	}
	for len(pending) > 0 {
		s.m.Types[dense.Pop(&pending)].MapIndices(mark)
	}
}

// remains reports whether t is in the new section.
func (s *section) remains(t wasm.TypeIdx) bool { return s.uses[t].live && s.same[t] == t }

// countDefinitions gathers the uses of merged types, and adds those in the type section itself.
func (s *section) countDefinitions() {
	for i, use := range s.uses {
		if t := s.same[i]; int(t) != i {
			to := &s.uses[t]
			to.signed, to.unsigned, to.indirect = to.signed+use.signed, to.unsigned+use.unsigned, to.indirect || use.indirect
		}
	}
	for t := range wasm.TypeIdx(len(s.uses)) {
		if !s.remains(t) {
			continue
		}
		s.m.Types[t].MapIndices(wasm.Visitor(func(_ wasm.Space, named uint32) { s.uses[s.same[named]].signed++ }))
		if super, ok := s.super(t); ok {
			s.uses[super].signed--
			s.uses[super].unsigned++
			s.uses[super].indirect = true
		}
	}
}

func (s *section) super(t wasm.TypeIdx) (wasm.TypeIdx, bool) {
	super, ok := program.Super(s.m, t)
	return s.same[super], ok
}

// namedByValues reports whether t is more than the signature of some functions.
func (s *section) namedByValues(t wasm.TypeIdx) bool {
	use := s.uses[t]
	return use.signed > 0 || use.indirect || len(s.m.Types[t].Supers) > 0
}
