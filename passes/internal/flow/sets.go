package flow

import (
	"encoding/binary"
	"slices"
)

// set names a sorted list of atoms, none of which is under another. Equal lists have one name.
type set uint32

const empty set = 0

// maxAtoms bounds a set. Past it, parents stand for their children, which bounds the time too.
const maxAtoms = 64

// sets interns sets, and remembers their unions.
type sets struct {
	*forest
	lists  [][]atom
	names  map[string]set
	unions map[[2]set]set
	key    []byte
	merged []atom
}

func newSets(t *forest) *sets {
	return &sets{forest: t, lists: [][]atom{nil}, names: map[string]set{"": empty}, unions: map[[2]set]set{}}
}

// of returns the set of some atoms that are sorted, with none under another.
func (s *sets) of(atoms ...atom) set {
	s.key = s.key[:0]
	for _, a := range atoms {
		s.key = binary.LittleEndian.AppendUint32(s.key, uint32(a))
	}
	name, ok := s.names[string(s.key)]
	if !ok {
		name = set(len(s.lists))
		s.lists, s.names[string(s.key)] = append(s.lists, slices.Clone(atoms)), name
	}
	return name
}

func (s *sets) union(x, y set) set {
	if x > y {
		x, y = y, x
	}
	if x == y || x == empty {
		return y
	}
	result, ok := s.unions[[2]set{x, y}]
	if !ok {
		result = s.of(s.widen(s.merge(s.lists[x], s.lists[y]))...)
		s.unions[[2]set{x, y}] = result
	}
	return result
}

func (s *sets) merge(x, y []atom) []atom {
	s.merged = s.merged[:0]
	for len(x)+len(y) > 0 {
		if len(x) == 0 || len(y) > 0 && y[0] < x[0] {
			x, y = y, x
		}
		s.merged, x = s.appendUncovered(s.merged, x[0]), x[1:]
	}
	return s.merged
}

// appendUncovered adds a to a sorted list, unless the last atom stands for it, or takes out the atoms that it stands for.
func (s *sets) appendUncovered(list []atom, a atom) []atom {
	for len(list) > 0 && s.covers(a, list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	if len(list) > 0 && s.covers(list[len(list)-1], a) {
		return list
	}
	return append(list, a)
}

// widen first forgets which of several objects of one type is meant, and then types, the deepest first.
func (s *sets) widen(list []atom) []atom {
	if len(list) <= maxAtoms {
		return list
	}
	list = s.lift(list, func(i int) bool {
		info := &s.atoms[list[i]]
		return info.kind != cone && i+1 < len(list) && info.parent != noAtom && s.atoms[list[i+1]].parent == info.parent && info.kind != exact
	})
	for len(list) > maxAtoms {
		var deepest uint8
		for _, a := range list {
			deepest = max(deepest, s.atoms[a].depth)
		}
		list = s.lift(list, func(i int) bool { return s.atoms[list[i]].depth == deepest })
	}
	return list
}

// lift replaces the chosen atoms by their parents, in place.
func (s *sets) lift(list []atom, chosen func(i int) bool) []atom {
	lifted := list[:0]
	for i, a := range list {
		if chosen(i) {
			a = s.atoms[a].parent
		}
		lifted = s.appendUncovered(lifted, a)
	}
	return lifted
}

func (s *sets) hasNull(x set) bool { return x != empty && s.lists[x][0] == null }

// nonNull returns the atoms of x other than null.
func (s *sets) nonNull(x set) []atom {
	if s.hasNull(x) {
		return s.lists[x][1:]
	}
	return s.lists[x]
}

// overlap reports whether some value may be in both sets.
func (s *sets) overlap(x, y set) bool {
	for a, b := s.lists[x], s.lists[y]; len(a) > 0 && len(b) > 0; a = a[1:] {
		if b[0] < a[0] {
			a, b = b, a
		}
		if s.covers(a[0], b[0]) {
			return true
		}
	}
	return false
}
