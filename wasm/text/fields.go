package text

import (
	"wopt/internal/format/watlex"
	"wopt/wasm"
)

func (p *parser) defineAll(offsets []int) {
	for _, offset := range offsets {
		p.seek(offset)
		p.locals = &namespace{what: "local"}
		switch {
		case p.form("import"):
			from := p.importNames()
			p.next()
			p.item(from)
			p.close()
		case p.form("export"):
			p.export()
		case p.form("start"):
			if p.m.HasStart {
				p.failAt(offset, "a module can have only one start function")
			}
			p.m.Start, p.m.HasStart = wasm.FuncIdx(p.index(wasm.FuncSpace)), true
		case p.form("elem"):
			p.elem()
		case p.form("data"):
			p.data()
		default:
			p.next()
			p.item(nil)
		}
		p.close()
	}
}

func (p *parser) importNames() *wasm.Import {
	p.imports++
	return &wasm.Import{Module: p.name(), Name: p.name(), Order: p.imports - 1}
}

func (p *parser) export() {
	e := wasm.Export{Name: p.name()}
	p.expect(watlex.Open, "what is exported, such as (func 0)")
	e.Kind = p.externKind()
	e.Index = p.index(e.Kind.Space())
	p.close()
	p.m.Exports = append(p.m.Exports, e)
}

// item reads a function, table, memory, global or tag. Inside an import field,
// from is that import.
func (p *parser) item(from *wasm.Import) {
	m := p.m
	kind := p.externKind()
	name := p.binder().name
	if from == nil {
		from = p.inlineExportsAndImport(kind)
	}
	switch kind {
	case wasm.ExternFunc:
		m.Funcs = append(m.Funcs, p.function(wasm.Func{Name: name, Import: from}))
	case wasm.ExternTable:
		m.Tables = append(m.Tables, p.table(wasm.Table{Name: name, Import: from}))
	case wasm.ExternMemory:
		m.Memories = append(m.Memories, p.memory(wasm.Memory{Name: name, Import: from}))
	case wasm.ExternGlobal:
		m.Globals = append(m.Globals, p.global(wasm.Global{Name: name, Import: from}))
	case wasm.ExternTag:
		m.Tags = append(m.Tags, wasm.Tag{Name: name, Import: from, Type: p.typeUse(ignoreBinder)})
	}
}

func (p *parser) inlineExportsAndImport(kind wasm.ExternKind) (from *wasm.Import) {
	m := p.m
	index := m.Len(kind.Space())
	for p.form("export") {
		m.Exports = append(m.Exports, wasm.Export{Name: p.name(), Kind: kind, Index: uint32(index)})
		p.close()
	}
	if p.form("import") {
		from = p.importNames()
		p.close()
	}
	return from
}

func (p *parser) function(fn wasm.Func) wasm.Func {
	bindLocal := func(b binder) {
		if b.name != "" {
			if fn.LocalNames == nil {
				fn.LocalNames = map[wasm.LocalIdx]string{}
			}
			fn.LocalNames[wasm.LocalIdx(p.locals.count)] = b.name
		}
		p.bind(p.locals, b)
	}
	fn.Type = p.typeUse(bindLocal)
	if fn.Import != nil {
		return fn
	}
	if uint64(fn.Type) < uint64(len(p.m.Types)) {
		p.locals.count = uint32(len(p.m.Types[fn.Type].Params))
	}
	p.declarations("local", func(b binder) {
		bindLocal(b)
		t := p.valType()
		if len(fn.Locals) == 0 || fn.Locals[len(fn.Locals)-1].Type != t {
			fn.Locals = append(fn.Locals, wasm.LocalRun{Type: t})
		}
		fn.Locals[len(fn.Locals)-1].Count++
	})
	p.code.Reset()
	p.instructions()
	p.emitHere(wasm.End)
	p.code.Store(&fn, true)
	return fn
}

func (p *parser) global(g wasm.Global) wasm.Global {
	g.Type, g.Mutable = p.mutability(p.valType)
	if g.Import == nil {
		g.Init = p.constExpr(p.instructions)
	}
	return g
}

// addressType reports whether it passed i64.
func (p *parser) addressType() bool { return !p.word("i32") && p.word("i64") }

func (p *parser) bounds(l *wasm.Limits) {
	l.Min = p.number(watlex.Uint, 64)
	if l.HasMax = isUnsigned(p.tok); l.HasMax {
		l.Max = p.number(watlex.Uint, 64)
	}
}

// fitExactly sizes a table or memory to the segment inside it, and returns
// that segment's offset.
func fitExactly(l *wasm.Limits, size int) wasm.ConstExpr {
	l.Min, l.Max, l.HasMax = uint64(size), uint64(size), true
	return wasm.ConstExpr{wasm.Zero(l.AddrType())}
}

func (p *parser) table(t wasm.Table) wasm.Table {
	t.Limits.Is64 = p.addressType()
	if t.Import != nil || isUnsigned(p.tok) {
		p.bounds(&t.Limits)
		t.Type = p.refType()
		if t.Import == nil && !p.at(watlex.Close) {
			t.Init = p.constExpr(p.instructions)
		}
		return t
	}
	t.Type = p.refType()
	if !p.form("elem") {
		p.expected("(elem ...), or limits before the type")
	}
	e := wasm.Elem{Table: wasm.TableIdx(len(p.m.Tables)), Type: t.Type}
	if isIndex(p.tok) {
		e.Items = p.funcItems()
	} else {
		e.Items = p.exprItems()
	}
	p.close()
	e.Offset = fitExactly(&t.Limits, len(e.Items))
	p.m.Elems = append(p.m.Elems, e)
	return t
}

func (p *parser) memory(mem wasm.Memory) wasm.Memory {
	mem.Limits.Is64 = p.addressType()
	if mem.Import == nil && p.form("data") {
		d := wasm.Data{Memory: wasm.MemoryIdx(len(p.m.Memories)), Bytes: p.bytes()}
		p.close()
		d.Offset = fitExactly(&mem.Limits, (len(d.Bytes)+wasm.PageSize-1)/wasm.PageSize)
		p.m.Datas = append(p.m.Datas, d)
		return mem
	}
	p.bounds(&mem.Limits)
	mem.Limits.Shared = p.word("shared")
	return mem
}
