package text

import (
	"cmp"
	"slices"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

const (
	nameAnnotation   = "name"
	customAnnotation = "custom"
	hintAnnotation   = "metadata.code.branch_hint"
)

// within runs read on the contents of a, and returns to the current token.
func (p *parser) within(a watlex.Annotation, read func()) {
	lexer, tok, ahead := p.lexer, p.tok, p.ahead
	p.seek(a.Body)
	read()
	if !p.at(watlex.Close) {
		p.expected(`")"`)
	}
	p.lexer, p.tok, p.ahead = lexer, tok, ahead
}

// annotation finds the only annotation of that name before the current token.
func (p *parser) annotation(name string) (found watlex.Annotation, ok bool) {
	for _, a := range p.tok.Annotations {
		if a.Name != name {
			continue
		}
		if ok {
			p.failAt(a.Offset, "duplicate @%s annotation", name)
		}
		found, ok = a, true
	}
	return found, ok
}

func (p *parser) nameAnnotation() (name string, ok bool) {
	a, ok := p.annotation(nameAnnotation)
	if ok {
		p.within(a, func() { name = p.name() })
	}
	return name, ok
}

var hintValues = []string{wasm.Unlikely: "\x00", wasm.Likely: "\x01"}

// hint reads the branch hint, if any, on the instruction that starts here.
func (p *parser) hint() wasm.Hint {
	a, ok := p.annotation(hintAnnotation)
	if !ok {
		return wasm.NoHint
	}
	if p.tok.Text != "if" && p.tok.Text != "br_if" && !p.atForm("if") && !p.atForm("br_if") {
		p.failAt(a.Offset, "a branch hint must stand before an if or a br_if")
	}
	var value string
	p.within(a, func() { value = string(p.bytes()) })
	hint := slices.Index(hintValues, value)
	if hint <= int(wasm.NoHint) {
		p.failAt(a.Offset, `a branch hint must be "\00" or "\01"`)
	}
	return wasm.Hint(hint)
}

type section struct {
	id      wasm.SectionID
	keyword string
}

// sectionOrder lists the sections as they stand in a binary.
var sectionOrder = []section{
	{wasm.CustomSection, ""}, {wasm.TypeSection, "type"}, {wasm.ImportSection, "import"},
	{wasm.FunctionSection, "func"}, {wasm.TableSection, "table"}, {wasm.MemorySection, "memory"},
	{wasm.TagSection, "tag"}, {wasm.GlobalSection, "global"}, {wasm.ExportSection, "export"},
	{wasm.StartSection, "start"}, {wasm.ElementSection, "elem"}, {wasm.DataCountSection, "datacount"},
	{wasm.CodeSection, "code"}, {wasm.DataSection, "data"},
}

// placedCustom is a custom section in the gap after sectionOrder[gap]. The gap
// holds those placed after that section, then those placed before the next.
type placedCustom struct {
	wasm.Custom
	gap, rank int
}

var customReaders = map[string]func(*parser) placedCustom{
	customAnnotation: (*parser).custom, dylinkAnnotation: (*parser).dylink, producersAnnotation: (*parser).producers,
}

func (p *parser) custom() (c placedCustom) {
	c.Name = p.name()
	c.gap, c.rank = p.placement()
	c.Bytes = p.bytes()
	return c
}

// customs appends the custom sections that stand before the current token.
func (p *parser) customs(list []placedCustom) []placedCustom {
	for _, a := range p.tok.Annotations {
		read, ok := customReaders[a.Name]
		if !ok {
			continue
		}
		var c placedCustom
		p.within(a, func() { c = read(p) })
		// These two are made from identifiers and annotations; raw copies would go stale.
		if c.Name != nameAnnotation && c.Name != hintAnnotation {
			list = append(list, c)
		}
	}
	return list
}

func (p *parser) placement() (gap, rank int) {
	gap, rank = len(sectionOrder)-1, 1
	switch {
	case p.form("before"):
		if p.word("first") {
			gap, rank = 0, 0
		} else {
			gap = p.sectionPlace() - 1
		}
		p.close()
	case p.form("after"):
		if !p.word("last") {
			gap, rank = p.sectionPlace(), 0
		}
		p.close()
	}
	return gap, rank
}

func (p *parser) sectionPlace() int {
	keyword := p.tok.Text
	if keyword == "function" { // as wabt spells it
		keyword = "func"
	}
	place := slices.IndexFunc(sectionOrder, func(s section) bool { return s.keyword == keyword })
	if place <= 0 {
		p.expected("the name of a section")
	}
	p.next()
	return place
}

func inSectionOrder(list []placedCustom) []wasm.Custom {
	slices.SortStableFunc(list, func(a, b placedCustom) int {
		return cmp.Or(cmp.Compare(a.gap, b.gap), cmp.Compare(a.rank, b.rank))
	})
	var customs []wasm.Custom
	for _, c := range list {
		c.After = sectionOrder[c.gap].id
		customs = append(customs, c.Custom)
	}
	return customs
}
