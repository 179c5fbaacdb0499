package text

import (
	"slices"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// constExpr collects the instructions that read parses.
func (p *parser) constExpr(read func()) wasm.ConstExpr {
	p.code.Reset()
	read()
	return slices.Clone(p.code.Instrs)
}

// wrappedExpr reads (keyword instructions...), or one folded instruction.
func (p *parser) wrappedExpr(keyword string) wasm.ConstExpr {
	if !p.form(keyword) {
		return p.constExpr(p.foldedInstruction)
	}
	expr := p.constExpr(p.instructions)
	p.close()
	return expr
}

// segmentTarget reads the table or memory of a segment, if it names one. A
// bare number is the spelling of Wasm 1.0.
func (p *parser) segmentTarget(space wasm.Space) (index uint32, named bool) {
	if isUnsigned(p.tok) {
		return p.u32(), true
	}
	if !p.form(spaceKeywords[space]) {
		return 0, false
	}
	index = p.index(space)
	p.close()
	return index, true
}

func (p *parser) data() {
	d := wasm.Data{Name: p.binder().name, Mode: wasm.Passive}
	if memory, named := p.segmentTarget(wasm.MemorySpace); named || p.at(watlex.Open) {
		d.Mode, d.Memory, d.Offset = wasm.Active, wasm.MemoryIdx(memory), p.wrappedExpr("offset")
	}
	d.Bytes = p.bytes()
	p.m.Datas = append(p.m.Datas, d)
}

func (p *parser) elem() {
	e := wasm.Elem{Name: p.binder().name, Mode: wasm.Passive}
	if p.word("declare") {
		e.Mode = wasm.Declarative
	} else if table, named := p.segmentTarget(wasm.TableSpace); named || p.at(watlex.Open) && !p.atForm("ref") {
		e.Mode, e.Table, e.Offset = wasm.Active, wasm.TableIdx(table), p.wrappedExpr("offset")
	}
	switch e.Type = p.optionalRefType(); {
	case e.Type != 0:
		e.Items = p.exprItems()
	case p.word("func") || e.Mode == wasm.Active:
		e.Type, e.Items = wasm.RefTo(wasm.HeapFunc, false), p.funcItems()
	default:
		p.expected("func or a reference type")
	}
	p.m.Elems = append(p.m.Elems, e)
}

func (p *parser) funcItems() (items []wasm.ConstExpr) {
	for isIndex(p.tok) {
		pos := uint32(p.tok.Offset)
		items = append(items, wasm.ConstExpr{{Op: wasm.RefFunc, Pos: pos, A: p.index(wasm.FuncSpace)}})
	}
	return items
}

func (p *parser) exprItems() (items []wasm.ConstExpr) {
	for p.at(watlex.Open) {
		items = append(items, p.wrappedExpr("item"))
	}
	return items
}
