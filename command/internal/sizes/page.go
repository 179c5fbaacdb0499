package sizes

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"

	"wopt/internal/display"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed treemap.js
	treemapJS string
)

// page is what the template and its script are given.
type page struct {
	Title  string
	Facts  []string
	Views  []*view
	Script template.JS
}

// view is one tree to draw. It is flat, so that its depth costs no stack.
type view struct {
	Title string `json:"title"`
	Cells []cell `json:"cells"` // the first is the root, and each follows its parent
}

// cell is one rectangle. Its area is its own bytes and those of all below it.
type cell struct {
	Parent int    `json:"p"`
	Name   string `json:"n"`
	Bytes  int    `json:"b"` // in a view of changes, negative where something shrank
}

func newView(title, root string) *view {
	return &view{Title: title, Cells: []cell{{Name: display.Text(root)}}}
}

func (v *view) add(parent int, name string, bytes int) int {
	v.Cells = append(v.Cells, cell{parent, display.Text(name), bytes})
	return len(v.Cells) - 1
}

// WritePage writes one HTML page, which needs no other file, with treemaps of p.
func (p *Profile) WritePage(w io.Writer) error {
	var facts []string
	for _, total := range p.totals() {
		facts = append(facts, total.Name+": "+display.Count(total.Bytes, "byte"))
	}
	return writePage(w, p.File, append(facts, "features: "+joinFeatures(p.Features)), p.bySection("Sections"), p.byOwner())
}

// WritePage writes one HTML page, which needs no other file, with treemaps of the change and of both files.
func (d *Diff) WritePage(w io.Writer) error {
	var facts []string
	for _, c := range d.totals() {
		facts = append(facts, fmt.Sprintf("%s: %s → %s (%s)", c.Name, display.Number(c.Before), display.Number(c.After), display.Change(c.Before, c.After)))
	}
	return writePage(w, d.title(), append(facts, "features: "+d.features()), d.byChange(), d.Before.bySection("Before"), d.After.bySection("After"))
}

func writePage(w io.Writer, title string, facts []string, views ...*view) error {
	return template.Must(template.New("").Parse(pageHTML)).Execute(w, page{display.Text(title), facts, views, template.JS(treemapJS)})
}

// bySection divides the file into sections, and those into their items.
func (p *Profile) bySection(title string) *view {
	v := newView(title, "the file")
	contents := map[string][]*Item{"code": p.Functions, "data": p.Data}
	for _, s := range p.Sections {
		at := v.add(0, s.Name, s.Bytes)
		groups := map[string]int{"": at}
		for _, item := range contents[s.Name] {
			group := namespace(item.Name)
			if _, seen := groups[group]; !seen {
				groups[group] = v.add(at, group, 0)
			}
			v.add(groups[group], p.label(item), item.Bytes)
			v.Cells[at].Bytes -= item.Bytes
		}
	}
	return v
}

// outermost finds a Rust crate, a C++ namespace, or a Go, Zig or AssemblyScript package.
var outermost = regexp.MustCompile(`^(?:[<&*]|mut |dyn )*([\w~-]+)(?:::|[./]\D)`)

func namespace(name string) string {
	if found := outermost.FindStringSubmatch(name); found != nil {
		return found[1]
	}
	return ""
}

// byOwner puts each item inside the one that retains it.
func (p *Profile) byOwner() *view {
	v := newView("Retained", "code and data")
	unreachable := v.add(0, "unreachable", 0)
	// An item retains more than any that it owns, so this order has owners first.
	items := slices.Concat(p.Functions, p.Data)
	slices.SortStableFunc(items, func(a, b *Item) int { return b.Retained - a.Retained })
	cells := map[*Item]int{}
	for _, item := range items {
		parent := cells[item.owner]
		if !item.reachable {
			parent = unreachable
		}
		cells[item] = v.add(parent, p.label(item), item.Bytes)
	}
	return v
}

func (d *Diff) byChange() *view {
	v := newView("Change", "all changes")
	for _, s := range d.Sections {
		if s.Name != "code" {
			v.add(0, s.Name, s.Delta)
		}
	}
	code := v.add(0, "code", d.After.sectionSize("code")-d.Before.sectionSize("code"))
	for _, f := range d.Functions {
		v.add(code, f.Name, f.Delta)
		v.Cells[code].Bytes -= f.Delta
	}
	return v
}

func (p *Profile) sectionSize(name string) int {
	if i := slices.IndexFunc(p.Sections, func(s Section) bool { return s.Name == name }); i >= 0 {
		return p.Sections[i].Bytes
	}
	return 0
}
