package text

import (
	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// outline is what the first reading of a module finds.
type outline struct {
	types, others []int // offsets of the fields
	customs       []placedCustom
	hasDefinition bool // of an item that could have been imported
}

// module reads the text in three steps, since a field may name a later one:
// it binds the identifiers, then reads the types, then reads all the rest.
func (p *parser) module() {
	o := p.outline()
	for _, offset := range o.types {
		p.seek(offset)
		p.recursiveGroup()
	}
	p.defineAll(o.others)
	if p.usedLaterType {
		// Inline signatures add types, and a function's type numbers its locals.
		p.m, p.imports, p.typesComplete = &wasm.Module{Name: p.m.Name, Types: p.m.Types}, 0, true
		p.defineAll(o.others)
	}
	p.m.Customs = inSectionOrder(o.customs)
}

func (p *parser) outline() *outline {
	p.seek(0)
	start := p.tok.Offset
	if p.atForm("component") {
		p.refuse(start, "this is the text of a component", "give the component in the binary format")
	}
	wrapped := p.form("module")
	if wrapped {
		p.m.Name = p.binder().name
	}
	o := &outline{}
	for o.customs = p.customs(nil); p.at(watlex.Open); o.customs = p.customs(o.customs) {
		p.declareField(o)
	}
	if wrapped {
		if p.at(watlex.EOF) {
			p.failAt(start, "this parenthesis is never closed")
		}
		p.expect(watlex.Close, `a module field or ")"`)
	}
	if wrapped && p.at(watlex.Open) {
		p.refuse(p.tok.Offset, "there is more after the module", "give one module, not a test script")
	}
	if !p.at(watlex.EOF) {
		p.expected("the end of the file")
	}
	return o
}

func (p *parser) declareField(o *outline) {
	start := p.next().Offset
	switch {
	case p.word("type"):
		p.declare(wasm.TypeSpace, start)
		p.skipForm(start)
		o.types = append(o.types, start)
		return
	case p.word("rec"):
		for member := p.tok.Offset; p.form("type"); member = p.tok.Offset {
			p.declare(wasm.TypeSpace, member)
			p.skipForm(member)
		}
		p.skipForm(start)
		o.types = append(o.types, start)
		return
	case p.word("import"):
		p.checkImportOrder(o, start)
		p.name()
		p.name()
		p.expect(watlex.Open, "what is imported, such as (func)")
		p.declare(p.externKind().Space(), start)
		p.skipForm(start)
	case p.word("elem"):
		p.declare(wasm.ElemSpace, start)
	case p.word("data"):
		p.declare(wasm.DataSpace, start)
	case p.word("export"):
		p.place(wasm.ExportSection, start)
	case p.word("start"):
		p.place(wasm.StartSection, start)
	default:
		p.declareItem(o, start)
	}
	p.skipForm(start)
	o.others = append(o.others, start)
}

var definingSections = [wasm.NumSpaces]wasm.SectionID{
	wasm.TypeSpace: wasm.TypeSection, wasm.FuncSpace: wasm.FunctionSection, wasm.TableSpace: wasm.TableSection,
	wasm.MemorySpace: wasm.MemorySection, wasm.GlobalSpace: wasm.GlobalSection, wasm.TagSpace: wasm.TagSection,
	wasm.ElemSpace: wasm.ElementSection, wasm.DataSpace: wasm.DataSection,
}

func (p *parser) place(section wasm.SectionID, offset int) {
	p.places[section] = append(p.places[section], offset)
}

// declare binds the next item of space, which starts at offset.
func (p *parser) declare(space wasm.Space, offset int) {
	p.place(definingSections[space], offset)
	p.bind(p.spaces[space], p.binder())
}

// declareItem binds a function, table, memory, global or tag, and counts a
// segment that is written inside it.
func (p *parser) declareItem(o *outline, start int) {
	kind, ok := externKindOf(p.tok.Text)
	if !ok {
		p.expected("a module field, such as func or memory")
	}
	p.next()
	p.declare(kind.Space(), start)
	for export := p.tok.Offset; p.form("export"); export = p.tok.Offset {
		p.place(wasm.ExportSection, export)
		p.skipForm(export)
	}
	if p.atForm("import") {
		p.checkImportOrder(o, start)
		return
	}
	o.hasDefinition = true
	for (kind == wasm.ExternTable || kind == wasm.ExternMemory) && !p.at(watlex.Close) && !p.at(watlex.EOF) {
		for _, space := range []wasm.Space{wasm.ElemSpace, wasm.DataSpace} {
			if p.atForm(spaceKeywords[space]) {
				p.declare(space, p.tok.Offset)
			}
		}
		if p.next().Kind == watlex.Open {
			p.skipForm(start)
		}
	}
}

func (p *parser) checkImportOrder(o *outline, start int) {
	if o.hasDefinition {
		p.failAt(start, "an import must come before every defined function, table, memory, global and tag")
	}
}

func (p *parser) externKind() wasm.ExternKind {
	kind, ok := externKindOf(p.tok.Text)
	if !ok {
		p.expected("func, table, memory, global or tag")
	}
	p.next()
	return kind
}
