package sizes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wopt/internal/display"
)

// Layout says how much of a report a table shows.
type Layout struct {
	Top        int // rows in each list
	ByRetained bool
	Markdown   bool
}

const nameWidth = 100

// table is rows of figures, each with a name in its last column.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// format returns the table, whose first row is its heading, and a blank line.
func (l Layout) format(t table) string {
	if len(t) == 1 {
		return ""
	}
	last := len(t[0]) - 1
	var b strings.Builder
	for i, row := range t {
		name := display.Shorten(display.Text(row[last]), nameWidth)
		if !l.Markdown {
			for _, cell := range row[:last] {
				fmt.Fprintf(&b, "%11s ", cell)
			}
			b.WriteString(" " + name + "\n")
			continue
		}
		if i > 0 {
			name = display.Code(name)
		}
		b.WriteString("| " + strings.Join(row[:last], " | ") + " | " + name + " |\n")
		if i == 0 {
			b.WriteString(strings.Repeat("| ---: ", last) + "| --- |\n")
		}
	}
	return b.String() + "\n"
}

func (l Layout) title(text string) string {
	if l.Markdown {
		return "### wopt size: " + display.Code(text) + "\n\n"
	}
	return display.Text(text) + "\n\n"
}

func (p *Profile) totals() []Section {
	return []Section{{"raw", p.Bytes}, {"gzip -9", p.Gzip}, {fmt.Sprint("brotli -q ", p.BrotliQuality), p.Brotli}}
}

func joinFeatures(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }

// Table returns the profile for a person to read.
func (p *Profile) Table(l Layout) string {
	list := func(heading string, rows []Section) string {
		t := table{{"Bytes", "Share", heading}}
		for _, s := range rows {
			t.add(display.Number(s.Bytes), display.Percent(s.Bytes, p.Bytes), s.Name)
		}
		return l.format(t)
	}
	text := l.title(p.File) + list("Total", p.totals()) + list("Section", p.Sections)
	text += l.format(p.groupTable(l)) + l.format(p.genericTable(l)) + l.format(p.functionTable(l))
	text += "Features: " + joinFeatures(p.Features) + "\n"
	if p.Unreachable > 0 {
		text += "Nothing leads to " + display.Count(p.Unreachable, "byte") + " of code and data.\n"
	}
	return text
}

func (g Grouping) heading() string {
	if g == ByFile {
		return "File"
	}
	return "Package"
}

func (p *Profile) groupTable(l Layout) table {
	t := table{{"Bytes", "Share", "Of brotli", "Functions", p.GroupedBy.heading()}}
	if !p.isGrouped() {
		return t
	}
	shown, rest := cut(p.Groups, l.Top)
	if others := (&Group{Name: more(len(rest))}); len(rest) > 0 {
		for _, g := range rest {
			others.Bytes, others.Brotli, others.Functions = others.Bytes+g.Bytes, others.Brotli+g.Brotli, others.Functions+g.Functions
		}
		shown = append(shown, others)
	}
	for _, g := range shown {
		t.add(display.Number(g.Bytes), display.Percent(g.Bytes, p.Bytes), display.Percent(g.Brotli, p.Brotli), display.Number(g.Functions), g.Name)
	}
	return t
}

func (p *Profile) genericTable(l Layout) table {
	t := table{{"Bytes", "Share", "Copies", "Generic function"}}
	shown, rest := cut(p.Generics, (l.Top+1)/2)
	if others := (&Generic{Name: more(len(rest))}); len(rest) > 0 {
		for _, g := range rest {
			others.Bytes, others.Copies = others.Bytes+g.Bytes, others.Copies+g.Copies
		}
		shown = append(shown, others)
	}
	for _, g := range shown {
		t.add(display.Number(g.Bytes), display.Percent(g.Bytes, p.Bytes), display.Number(g.Copies), g.Name)
	}
	return t
}

func (p *Profile) functionTable(l Layout) table {
	functions := slices.Clone(p.Functions)
	if l.ByRetained {
		slices.SortStableFunc(functions, func(a, b *Item) int { return b.Retained - a.Retained })
	}
	t := table{{"Bytes", "Share", "Retained", "Function"}}
	shown, rest := cut(functions, l.Top)
	for _, f := range shown {
		t.add(display.Number(f.Bytes), display.Percent(f.Bytes, p.Bytes), display.Number(f.Retained), p.label(f))
	}
	if bytes := 0; len(rest) > 0 {
		for _, f := range rest {
			bytes += f.Bytes
		}
		t.add(display.Number(bytes), display.Percent(bytes, p.Bytes), "", more(len(rest)))
	}
	return t
}

// Table returns the difference for a person to read.
func (d *Diff) Table(l Layout) string {
	list := func(heading string, changes []Change, top int) string {
		shown, rest := cut(changes, top)
		if others := (Change{Name: more(len(rest))}); len(rest) > 0 {
			for _, c := range rest {
				others.Before += c.Before
				others.After += c.After
			}
			shown = append(shown, others)
		}
		t := table{{"Before", "After", "Change", "", heading}}
		for _, c := range shown {
			t.add(display.Number(c.Before), display.Number(c.After), display.Signed(c.After-c.Before), display.Change(c.Before, c.After), c.Name)
		}
		return l.format(t)
	}
	groups := ""
	if d.Before.isGrouped() || d.After.isGrouped() {
		groups = list(d.After.GroupedBy.heading(), d.Groups, l.Top)
	}
	return l.title(d.title()) + list("Total", d.totals(), 0) + list("Section", d.Sections, 0) + groups +
		list("Function", d.Functions, l.Top) + "Features: " + d.features() + "\n"
}

func (d *Diff) title() string { return d.Before.File + " -> " + d.After.File }

// cut splits a list after its first top items. Zero stands for all.
func cut[T any](list []T, top int) (shown, rest []T) {
	if top == 0 || top > len(list) {
		top = len(list)
	}
	return list[:top:top], list[top:]
}

func more(n int) string { return "(" + display.Number(n) + " more)" }
