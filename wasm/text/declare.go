package text

import (
	"wopt/internal/watlex"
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
		p.failAt(start, "components are read in the binary format only")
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
	if !p.at(watlex.EOF) {
		p.expected("the end of the file")
	}
	return o
}

func (p *parser) declareField(o *outline) {
	start := p.next().Offset
	switch {
	case p.word("type"):
		p.declare(wasm.TypeSpace)
		p.skipForm(start)
		o.types = append(o.types, start)
		return
	case p.word("rec"):
		for p.form("type") {
			p.declare(wasm.TypeSpace)
			p.skipForm(start)
		}
		p.skipForm(start)
		o.types = append(o.types, start)
		return
	case p.word("import"):
		p.checkImportOrder(o, start)
		p.name()
		p.name()
		p.expect(watlex.Open, "what is imported, such as (func)")
		p.declare(p.externKind().Space())
		p.skipForm(start)
	case p.word("elem"):
		p.declare(wasm.ElemSpace)
	case p.word("data"):
		p.declare(wasm.DataSpace)
	case p.word("export"), p.word("start"):
	default:
		p.declareItem(o, start)
	}
	p.skipForm(start)
	o.others = append(o.others, start)
}

func (p *parser) declare(space wasm.Space) { p.bind(p.spaces[space], p.binder()) }

// declareItem binds a function, table, memory, global or tag, and counts a
// segment that is written inside it.
func (p *parser) declareItem(o *outline, start int) {
	kind, ok := externKindOf(p.tok.Text)
	if !ok {
		p.expected("a module field, such as func or memory")
	}
	p.next()
	p.declare(kind.Space())
	for p.form("export") {
		p.skipForm(start)
	}
	if p.atForm("import") {
		p.checkImportOrder(o, start)
		return
	}
	o.hasDefinition = true
	for (kind == wasm.ExternTable || kind == wasm.ExternMemory) && !p.at(watlex.Close) && !p.at(watlex.EOF) {
		if p.atForm("elem") {
			p.spaces[wasm.ElemSpace].count++
		} else if p.atForm("data") {
			p.spaces[wasm.DataSpace].count++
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
