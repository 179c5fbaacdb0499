package typesection

import (
	"cmp"
	"slices"

	"wopt/internal/dense"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// layout lists recursive groups in order. Each holds the old indices of its types.
type layout [][]wasm.TypeIdx

// The first indices that take two bytes.
const signedBand, unsignedBand = 1 << 6, 1 << 7

// byUse orders the remaining types so that the commonest get the shortest indices. Those with
// indices of one length keep their order: neighbours tend to be alike, which helps a compressor.
func (s *section) byUse() (order []wasm.TypeIdx) {
	for t := range wasm.TypeIdx(len(s.uses)) {
		if s.remains(t) {
			order = append(order, t)
		}
	}
	placed, ranked := make([]bool, len(s.uses)), make([]wasm.TypeIdx, 0, len(order))
	var place func(t wasm.TypeIdx)
	place = func(t wasm.TypeIdx) {
		if super, ok := s.super(t); ok && !placed[t] {
			place(super)
		}
		if !placed[t] {
			placed[t], ranked = true, append(ranked, t)
		}
	}
	fill := func(end int, uses func(usage) int) {
		start := len(ranked)
		slices.SortFunc(order, func(a, b wasm.TypeIdx) int { return cmp.Or(uses(s.uses[b])-uses(s.uses[a]), cmp.Compare(a, b)) })
		for i := 0; i < len(order) && len(ranked) < end; i++ {
			place(order[i])
		}
		slices.Sort(ranked[start:])
	}
	fill(signedBand, func(use usage) int { return use.signed })
	fill(unsignedBand, func(use usage) int { return use.unsigned })
	fill(len(order), func(usage) int { return 0 })
	return ranked
}

func (s *section) dependencies(t wasm.TypeIdx) (named []wasm.TypeIdx) {
	s.m.Types[t].MapIndices(wasm.Visitor(func(_ wasm.Space, index uint32) { named = append(named, s.same[index]) }))
	return named
}

// oneGroup puts the chosen private types in one group, where they can stand in any order and none equals another.
func (s *section) oneGroup(chosen func(wasm.TypeIdx) bool) layout {
	order := s.byUse()
	return s.arrange(order, [][]wasm.TypeIdx{slices.DeleteFunc(slices.Clone(order), func(t wasm.TypeIdx) bool { return s.public[t] || !chosen(t) })})
}

// smallestGroups groups only the private types that name each other.
func (s *section) smallestGroups() layout {
	order := s.byUse()
	private := slices.DeleteFunc(slices.Clone(order), func(t wasm.TypeIdx) bool { return s.public[t] })
	var components dense.Components[wasm.TypeIdx]
	cycles := components.Cycles(len(s.uses), private, s.dependencies)
	for _, cycle := range cycles {
		slices.Sort(cycle)
	}
	return s.arrange(order, cycles)
}

// arrange lists the given groups, the public ones, and each other type alone: in the order of their first types, but after what they name.
func (s *section) arrange(order []wasm.TypeIdx, groups [][]wasm.TypeIdx) (l layout) {
	groupOf := make([][]wasm.TypeIdx, len(s.uses))
	all := dense.Iota[wasm.TypeIdx](len(s.uses))
	for start := wasm.TypeIdx(0); int(start) < len(all); {
		end := start + 1
		if s.public[start] {
			end = s.m.GroupEnd(start)
		}
		for t := start; t < end; t++ {
			groupOf[t] = all[start:end]
		}
		start = end
	}
	for _, group := range groups {
		for _, t := range group {
			groupOf[t] = group
		}
	}
	done := make([]bool, len(s.uses))
	var add func(group []wasm.TypeIdx)
	add = func(group []wasm.TypeIdx) {
		if done[group[0]] {
			return
		}
		done[group[0]] = true
		for _, t := range group {
			for _, named := range s.dependencies(t) {
				add(groupOf[named])
			}
		}
		l = append(l, group)
	}
	for _, t := range order {
		add(groupOf[t])
	}
	return l
}

// size returns the bytes that depend on the layout.
func (s *section) size(l layout) (bytes int) {
	index := 0
	for _, group := range l {
		if len(group) > 1 {
			bytes += 1 + wasm.UnsignedSize(uint64(len(group)))
		}
		for _, t := range group {
			bytes += s.uses[t].signed*wasm.SignedSize(int64(index)) + s.uses[t].unsigned*wasm.UnsignedSize(uint64(index))
			index++
		}
	}
	return bytes
}

// define returns a module with the layout's types, and the new index of each old one. It fails if two have come to be equal.
func (s *section) define(l layout) (*wasm.Module, []uint32, bool) {
	to := make([]uint32, len(s.uses))
	for t := range to {
		to[t] = wasm.Removed
	}
	for index, t := range slices.Concat(l...) {
		to[t] = uint32(index)
	}
	for t, same := range s.same {
		to[t] = to[same]
	}
	m := new(wasm.Module)
	for _, group := range l {
		for i, t := range group {
			def := s.m.Types[t]
			def.MapIndices(func(_ wasm.Space, index uint32) uint32 { return to[index] })
			def.SameGroup, def.Open = i > 0, def.Open && s.public[t]
			for _, super := range def.Supers {
				m.Types[super].Open = true
			}
			m.Types = append(m.Types, def)
		}
	}
	return m, to, !program.HasEqualTypes(m, wasm.NewSubtyping(m))
}
