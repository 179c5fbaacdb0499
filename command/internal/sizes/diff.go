package sizes

import (
	"cmp"
	"slices"
)

// Diff says what changed from one file to another.
type Diff struct {
	Version int      `json:"version"`
	Before  *Profile `json:"before"`
	After   *Profile `json:"after"`
	// Sections, Groups and Functions hold those that changed, the largest change first.
	Sections  []Change `json:"sections"`
	Groups    []Change `json:"groups"`
	Functions []Change `json:"functions"`
}

// Change is the size of a section, group or function, before and after.
type Change struct {
	Name   string `json:"name"`
	Before int    `json:"before"`
	After  int    `json:"after"`
	Delta  int    `json:"delta"`
}

// unnamed stands for all functions without a name, since indices do not carry from one file to another.
const unnamed = "(functions without a name)"

// NewDiff matches the sections, groups and functions of two files by name.
func NewDiff(before, after *Profile) *Diff {
	sections, groups, functions := map[string][2]int{}, map[string][2]int{}, map[string][2]int{}
	for side, p := range []*Profile{before, after} {
		add := func(to map[string][2]int, name string, bytes int) {
			sizes := to[name]
			sizes[side] += bytes
			to[name] = sizes
		}
		for _, s := range p.Sections {
			add(sections, s.Name, s.Bytes)
		}
		for _, g := range p.Groups {
			add(groups, g.Name, g.Bytes)
		}
		for _, f := range p.Functions {
			add(functions, cmp.Or(f.Name, unnamed), f.Bytes)
		}
	}
	return &Diff{Version, before, after, changes(sections), changes(groups), changes(functions)}
}

func changes(sizes map[string][2]int) []Change {
	list := []Change{}
	for name, s := range sizes {
		if s[0] != s[1] {
			list = append(list, Change{name, s[0], s[1], s[1] - s[0]})
		}
	}
	slices.SortFunc(list, func(a, b Change) int { return cmp.Or(abs(b.Delta)-abs(a.Delta), cmp.Compare(a.Name, b.Name)) })
	return list
}

func abs(n int) int { return max(n, -n) }

// totals returns the change in the file's size, raw and compressed.
func (d *Diff) totals() []Change {
	var list []Change
	for i, before := range d.Before.totals() {
		after := d.After.totals()[i].Bytes
		list = append(list, Change{before.Name, before.Bytes, after, after - before.Bytes})
	}
	return list
}

// features lists the second file's features, and those gained and lost since the first.
func (d *Diff) features() string {
	text := joinFeatures(d.After.Features)
	if gained := without(d.After.Features, d.Before.Features); len(gained) > 0 {
		text += "; new: " + joinFeatures(gained)
	}
	if lost := without(d.Before.Features, d.After.Features); len(lost) > 0 {
		text += "; gone: " + joinFeatures(lost)
	}
	return text
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
