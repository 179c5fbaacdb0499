// Package renumber gives the shortest indices to the functions, globals and
// types that are named most often.
package renumber

import (
	"cmp"
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run renumbers the items of m.
func Run(c *pass.Context, m *wasm.Module) error {
	spaces := [...]wasm.Space{wasm.TypeSpace, wasm.FuncSpace, wasm.GlobalSpace}
	if !slices.ContainsFunc(spaces[:], func(s wasm.Space) bool { return m.Len(s) > bounds(s)[0] }) {
		return nil
	}
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	uses := refs.Uses(m)
	var r wasm.Renumbering
	for _, s := range spaces {
		if r[s] = byUse(m, s, uses[s]); r[s] != nil {
			c.Serial().Count("number/" + s.String())
		}
	}
	return stackcode.Renumber(c, m, &r)
}

// bounds returns the indices at which an index of s takes another byte. Block
// types and reference types hold a type's index as a signed number.
func bounds(s wasm.Space) []int {
	if s == wasm.TypeSpace {
		return []int{1 << 6, 1 << 7, 1 << 13, 1 << 14}
	}
	return []int{1 << 7, 1 << 14}
}

// byUse returns the new index of each item, or nil if that would save nothing.
// Items with indices of one length keep their order: neighbours tend to be
// alike, which helps a compressor.
func byUse(m *wasm.Module, s wasm.Space, uses []uint32) []uint32 {
	band := func(index int) int {
		n, _ := slices.BinarySearch(bounds(s), index+1)
		return n
	}
	imports := m.NumImports(s) // they keep their order, since some hosts link by position
	order := make([]uint32, len(uses))
	for i := range order {
		order[i] = uint32(i)
	}
	mostUsed := func(a, b uint32) int { return cmp.Compare(uses[b], uses[a]) }
	slices.SortStableFunc(order[imports:], mostUsed)
	bands := make([]int, len(uses))
	for rank, i := range order {
		bands[i] = band(rank)
	}
	keepDependenciesFirst(m, s, bands)
	inBands := func(a, b uint32) int { return cmp.Or(bands[a]-bands[b], cmp.Compare(a, b)) }
	slices.SortFunc(order[imports:], inBands)

	to, saved := make([]uint32, len(uses)), 0
	for index, i := range order {
		to[i] = uint32(index)
		saved += int(uses[i]) * (band(int(i)) - band(index))
	}
	if saved <= 0 {
		return nil
	}
	return to
}

// keepDependenciesFirst moves each type and global to a band no lower than
// those of the ones that it is defined by, and keeps a recursive group in one band.
func keepDependenciesFirst(m *wasm.Module, s wasm.Space, bands []int) {
	if s == wasm.FuncSpace {
		return
	}
	for start := 0; start < len(bands); {
		end := start + 1
		if s == wasm.TypeSpace {
			end = int(m.GroupEnd(wasm.TypeIdx(start)))
		}
		band := slices.Min(bands[start:end])
		follow := wasm.Visitor(func(in wasm.Space, index uint32) {
			if in == s && int(index) < start {
				band = max(band, bands[index])
			}
		})
		for i := start; i < end; i++ {
			m.MapItem(s, uint32(i), follow)
		}
		for ; start < end; start++ {
			bands[start] = band
		}
	}
}
