package sizes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wopt/internal/debuginfo/symbols"
	"wopt/internal/display"
	"wopt/internal/match"
	"wopt/ir"
	"wopt/wasm"
)

// Why says what keeps some functions in a file.
type Why struct {
	Version   int     `json:"version"`
	File      string  `json:"file"`
	Functions []*Kept `json:"functions"`
}

// Kept is a function and the ways to it, shortest first. There is one through each item that refers to it.
type Kept struct {
	*Item
	Paths []Path `json:"paths"`

	label string
}

// Path leads from what the host can see to a function.
type Path struct {
	Root  string   `json:"root"`
	Steps []string `json:"steps"`
}

// Why finds the paths to the functions that a pattern selects: an index, a name in which * is any text, or a part of a name.
func (p *Profile) Why(pattern string) (*Why, error) {
	why := &Why{Version: Version, File: p.File}
	var names []string
	for _, pattern := range []string{pattern, "*" + pattern + "*"} {
		for _, f := range p.Functions {
			symbol := p.modules[f.Module].Funcs[f.Index].Name
			if pattern == strconv.Itoa(int(f.Index)) || f.Name != "" && (pattern == symbol || match.Wildcard(pattern, f.Name)) {
				why.Functions = append(why.Functions, &Kept{Item: f, label: p.label(f)})
			}
			names = append(names, f.Name)
		}
		if why.Functions != nil {
			break
		}
	}
	if why.Functions == nil {
		return nil, fmt.Errorf("no function with a body matches %q%s", pattern, match.Suggest(pattern, names))
	}
	searches := make([]*search, len(p.modules))
	for _, f := range why.Functions {
		if searches[f.Module] == nil {
			searches[f.Module] = newSearch(p.modules[f.Module])
		}
		f.Paths = searches[f.Module].paths(wasm.FuncIdx(f.Index))
	}
	return why, nil
}

// search holds a shortest path to each item of a module.
type search struct {
	*graph
	names  []string // by node
	roots  map[ir.Block][]string
	before []ir.Block // by node: the one before it on its path, or none
	tabled []bool     // by node: no path from an export or the start function leads to it
}

func newSearch(m *wasm.Module) *search {
	s := &search{graph: newGraph(m), roots: map[ir.Block][]string{}}
	n := s.cfg.NumBlocks()
	s.names, s.before, s.tabled = make([]string, n), make([]ir.Block, n), make([]bool, n)
	for space := range wasm.NumSpaces {
		for i := range uint32(m.Len(space)) {
			s.names[s.node(space, i)] = fmt.Sprintf("%v %d", space, i)
		}
	}
	for f, name := range symbols.Names(m) {
		node := s.node(wasm.FuncSpace, uint32(f))
		s.names[node] = cmp.Or(symbols.Readable(name), s.names[node])
	}
	var queue []ir.Block
	root := func(node ir.Block, reason string) {
		if s.roots[node] = append(s.roots[node], reason); s.before[node] == ir.NoBlock {
			s.before[node], queue = ir.Entry, append(queue, node)
		}
	}
	spread := func(tabled bool) {
		for ; len(queue) > 0; queue = queue[1:] {
			s.tabled[queue[0]] = tabled
			for _, e := range s.cfg.Succs(queue[0]) {
				if to := s.cfg.To(e); s.before[to] == ir.NoBlock {
					s.before[to], queue = queue[0], append(queue, to)
				}
			}
		}
	}
	for _, e := range m.Exports {
		root(s.node(e.Kind.Space(), e.Index), "export "+strconv.Quote(e.Name))
	}
	if m.HasStart {
		root(s.node(wasm.FuncSpace, uint32(m.Start)), "the start function")
	}
	spread(false)
	for i, elem := range m.Elems {
		if elem.Mode == wasm.Active {
			root(s.node(wasm.ElemSpace, uint32(i)), fmt.Sprintf("table %d, for indirect calls", elem.Table))
		}
	}
	spread(true)
	return s
}

func (s *search) paths(f wasm.FuncIdx) []Path {
	target := s.node(wasm.FuncSpace, uint32(f))
	paths, tabled := []Path{}, []Path{}
	for _, root := range s.roots[target] {
		paths = append(paths, Path{root, []string{s.names[target]}})
	}
	for _, e := range s.cfg.Preds(target) {
		from := s.cfg.From(e)
		if from == ir.Entry || s.before[from] == ir.NoBlock {
			continue
		}
		path, at := Path{Steps: []string{s.names[target]}}, from
		for ; at != target; at = s.before[at] {
			if path.Steps = append(path.Steps, s.names[at]); s.before[at] == ir.Entry {
				break
			}
		}
		if at == target { // only the function itself leads to this caller
			continue
		}
		slices.Reverse(path.Steps)
		if path.Root = s.roots[at][0]; s.tabled[from] {
			tabled = append(tabled, path)
		} else {
			paths = append(paths, path)
		}
	}
	for _, list := range [][]Path{paths, tabled} {
		slices.SortStableFunc(list, func(a, b Path) int { return len(a.Steps) - len(b.Steps) })
	}
	return append(paths, tabled...)
}

// Table returns the paths for a person to read.
func (w *Why) Table(l Layout) string {
	var b strings.Builder
	name := func(s string) string {
		if s = display.Shorten(display.Text(s), nameWidth); l.Markdown {
			return display.Code(s)
		}
		return s
	}
	bullet := ""
	if l.Markdown {
		bullet = "- "
	}
	functions, others := cut(w.Functions, l.Top)
	for _, f := range functions {
		fmt.Fprintf(&b, "%s: %s, and %s retained\n\n", name(f.label), display.Count(f.Bytes, "byte"), display.Number(f.Retained))
		paths, rest := cut(f.Paths, l.Top)
		for _, path := range paths {
			b.WriteString("  " + bullet + name(path.Root) + "\n")
			for _, step := range path.Steps {
				b.WriteString("    " + bullet + "-> " + name(step) + "\n")
			}
			b.WriteString("\n")
		}
		if len(rest) > 0 {
			b.WriteString("  " + more(len(rest)) + "\n\n")
		} else if len(paths) == 0 {
			b.WriteString("  Nothing leads to it, so optimizing removes it.\n\n")
		}
	}
	if len(others) > 0 {
		b.WriteString(more(len(others)) + "\n")
	}
	return l.title(w.File) + b.String()
}
