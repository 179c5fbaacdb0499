package sizes

import (
	"cmp"
	_ "embed" // for the page
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"wopt/internal/display"
	"wopt/wasm"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed treemap.js
	treemapJS string
)

// view is one tree to draw. It is flat, so that its depth costs no stack.
type view struct {
	Title  string `json:"title"`
	Cells  []cell `json:"cells"`            // the first is the root, and each follows its parent
	Legend []int  `json:"legend,omitempty"` // the cells of the largest groups
}

// cell is one rectangle. Its area is its own bytes and those of all below it.
type cell struct {
	Parent int    `json:"p"`
	Name   string `json:"n"`
	Bytes  int    `json:"b"`           // in a view of changes, negative where something shrank
	Label  string `json:"l,omitempty"` // a shorter name
	Note   string `json:"t,omitempty"`
	Colour int    `json:"c,omitempty"` // its group's rank from 1, or 0 for that of its parent; none at all is grey
}

func newView(title, root string) *view {
	return &view{Title: title, Cells: []cell{{Name: display.Text(root)}}}
}

func (v *view) add(c cell) int {
	if c.Name, c.Label = display.Text(c.Name), display.Text(c.Label); c.Label == c.Name {
		c.Label = ""
	}
	v.Cells = append(v.Cells, c)
	return len(v.Cells) - 1
}

// grey is the colour of what has no group.
const grey = -1

// colours returns the colour of each group, so that it is the same in all views of a page.
func (p *Profile) colours() map[string]int {
	colours := map[string]int{ungrouped: grey, "": grey}
	for _, g := range p.Groups {
		if g.Name != ungrouped {
			colours[g.Name] = len(colours) - 1
		}
	}
	return colours
}

// WritePage writes one HTML page, which needs no other file, with treemaps of p.
func (p *Profile) WritePage(w io.Writer) error {
	var facts []string
	for _, total := range p.totals() {
		facts = append(facts, total.Name+": "+display.Count(total.Bytes, "byte"))
	}
	views := []*view{p.bySection("Sections", p.colours()), p.byOwner()}
	if p.isGrouped() {
		groups := newView(p.GroupedBy.heading()+"s", "the code")
		p.addGroups(groups, 0, p.colours())
		views = slices.Insert(views, 0, groups)
	}
	return writePage(w, p.File, append(facts, "features: "+joinFeatures(p.Features)), views...)
}

// WritePage writes one HTML page, which needs no other file, with treemaps of the change and of both files.
func (d *Diff) WritePage(w io.Writer) error {
	var facts []string
	for _, c := range d.totals() {
		facts = append(facts, fmt.Sprintf("%s: %s → %s (%s)", c.Name, display.Number(c.Before), display.Number(c.After), display.Change(c.Before, c.After)))
	}
	colours := d.After.colours()
	for _, g := range d.Before.Groups {
		colours[g.Name] = cmp.Or(colours[g.Name], len(colours)-1)
	}
	return writePage(w, d.title(), append(facts, "features: "+d.features()), d.byChange(), d.Before.bySection("Before", colours), d.After.bySection("After", colours))
}

func writePage(w io.Writer, title string, facts []string, views ...*view) error {
	data, err := json.Marshal(views) // which escapes all that could end a script
	if err != nil {
		return err
	}
	var list strings.Builder
	for _, fact := range facts {
		list.WriteString("<li>" + html.EscapeString(fact) + "</li>")
	}
	// A template package would keep every exported method of the program from the linker's sweep.
	holes := strings.NewReplacer("{{.Title}}", html.EscapeString(display.Text(title)), "{{.Facts}}", list.String(), "{{.Views}}", string(data), "{{.Script}}", treemapJS)
	_, err = holes.WriteString(w, pageHTML)
	return err
}

// bySection divides the file into sections, and those into their items.
func (p *Profile) bySection(title string, colours map[string]int) *view {
	v := newView(title, "the file")
	contents := map[string][]*Item{"code": p.Functions, "data": p.Data}
	for _, s := range p.Sections {
		at, grouped := v.add(cell{Name: s.Name, Bytes: s.Bytes}), s.Name == "code" && p.isGrouped()
		if grouped {
			p.addGroups(v, at, colours)
		} else if s.Name == "code" {
			v.Cells[at].Colour = 1
		}
		for _, item := range contents[s.Name] {
			if v.Cells[at].Bytes -= item.Bytes; !grouped {
				v.add(p.cell(item, at))
			}
		}
	}
	return v
}

func (p *Profile) cell(item *Item, parent int) cell {
	c := cell{Parent: parent, Name: p.label(item), Bytes: item.Bytes}
	if item.space == wasm.FuncSpace && item.Group != ungrouped && item.Group != "" {
		c.Label = shortName(item.Name, packageOf(item.Name))
	}
	return c
}

// addGroups adds the groups, and in them the functions. The copies of a generic function lie together.
func (p *Profile) addGroups(v *view, parent int, colours map[string]int) {
	const inLegend = 10
	for _, g := range p.Groups {
		at := v.add(cell{
			Parent: parent, Name: g.Name, Label: shortGroup(g.Name, p.GroupedBy), Colour: colours[g.Name],
			Note: "about " + display.Percent(g.Brotli, p.Brotli) + " of the file after brotli",
		})
		if len(v.Legend) < inLegend {
			v.Legend = append(v.Legend, at)
		}
		copies, together := map[*Generic]int{}, map[*Generic]int{}
		for _, f := range g.items {
			copies[f.generic]++
		}
		for _, f := range g.items {
			if n := copies[f.generic]; f.generic != nil && n > 1 && together[f.generic] == 0 {
				times := fmt.Sprint(" ×", n)
				together[f.generic] = v.add(cell{Parent: at, Name: f.generic.Name + times, Label: shortName(f.generic.Name, packageOf(f.Name)) + times})
			}
			v.add(p.cell(f, cmp.Or(together[f.generic], at)))
		}
	}
}

// byOwner puts each item inside the one that retains it.
func (p *Profile) byOwner() *view {
	v := newView("Retained", "code and data")
	unreachable, colours := v.add(cell{Name: "unreachable"}), p.colours()
	// An item retains more than any that it owns, so this order has owners first.
	items := slices.Concat(p.Functions, p.Data)
	slices.SortStableFunc(items, func(a, b *Item) int { return b.Retained - a.Retained })
	cells := map[*Item]int{}
	for _, item := range items {
		parent := cells[item.owner]
		if !item.reachable {
			parent = unreachable
		}
		c := p.cell(item, parent)
		if c.Colour = colours[item.Group]; !p.isGrouped() && item.space == wasm.FuncSpace {
			c.Colour = 1
		}
		cells[item] = v.add(c)
	}
	return v
}

func (d *Diff) byChange() *view {
	v := newView("Change", "all changes")
	for _, s := range d.Sections {
		if s.Name != "code" {
			v.add(cell{Name: s.Name, Bytes: s.Delta})
		}
	}
	code := v.add(cell{Name: "code", Bytes: d.After.sectionSize("code") - d.Before.sectionSize("code")})
	groupOf, groups := map[string]string{}, map[string]int{ungrouped: code}
	for _, f := range slices.Concat(d.Before.Functions, d.After.Functions) {
		groupOf[f.Name] = f.Group
	}
	for _, f := range d.Functions {
		c, group := cell{Name: f.Name, Bytes: f.Delta}, cmp.Or(groupOf[f.Name], ungrouped)
		if groups[group] == 0 {
			groups[group] = v.add(cell{Parent: code, Name: group, Label: shortGroup(group, d.After.GroupedBy)})
		}
		if c.Parent = groups[group]; group != ungrouped {
			c.Label = shortName(f.Name, packageOf(f.Name))
		}
		v.add(c)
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
