package text

import (
	"bufio"
	"io"
	"slices"

	"wopt/wasm"
)

// Print writes m with one instruction to a line. Names become identifiers; a
// name that cannot be one is kept in a @name annotation. The module need not be
// valid, but its bodies must decode.
func Print(w io.Writer, m *wasm.Module) error {
	p := &printer{out: bufio.NewWriterSize(w, 1<<16), m: m, lineStart: true}
	p.identifyAll()
	p.open("module")
	p.binder(identify(1, func(int) string { return m.Name }), 0)
	p.types()
	p.imports()
	for _, kind := range []wasm.ExternKind{wasm.ExternTable, wasm.ExternMemory, wasm.ExternTag, wasm.ExternGlobal} {
		p.definitions(kind)
	}
	p.exportsAndStart()
	for i := range m.Elems {
		p.elem(i)
	}
	for i := range m.Funcs {
		if err := p.function(i); err != nil {
			return err
		}
	}
	for i := range m.Datas {
		p.data(i)
	}
	for _, c := range m.Customs {
		p.custom(c)
	}
	p.raw("\n)\n")
	return p.out.Flush()
}

// imports merges the imports of all kinds by their order.
func (p *printer) imports() {
	var printed [wasm.ExternTag + 1]int
	for {
		var next *wasm.Import
		var kind wasm.ExternKind
		for k := range wasm.ExternTag + 1 {
			if printed[k] == p.m.Len(k.Space()) {
				continue
			}
			if from := p.m.ImportOf(k.Space(), uint32(printed[k])); from != nil && (next == nil || from.Order < next.Order) {
				next, kind = from, k
			}
		}
		if next == nil {
			return
		}
		p.line()
		p.open("import")
		p.name(next.Module)
		p.name(next.Name)
		p.openItem(kind, printed[kind])
		p.close()
		p.close()
		printed[kind]++
	}
}

func (p *printer) definitions(kind wasm.ExternKind) {
	for i := p.m.NumImports(kind.Space()); i < p.m.Len(kind.Space()); i++ {
		p.line()
		p.openItem(kind, i)
		p.close()
	}
}

// openItem writes all of an item but a function's locals and body, and the
// last parenthesis.
func (p *printer) openItem(kind wasm.ExternKind, index int) {
	p.item(kind.Space(), index)
	switch kind {
	case wasm.ExternFunc:
		p.identifyLocals(&p.m.Funcs[index])
		p.typeUse(p.m.Funcs[index].Type, p.locals)
	case wasm.ExternTable:
		t := &p.m.Tables[index]
		p.limits(t.Limits)
		p.valType(t.Type)
		p.constExpr(t.Init)
	case wasm.ExternMemory:
		p.limits(p.m.Memories[index].Limits)
	case wasm.ExternGlobal:
		g := &p.m.Globals[index]
		p.mutability(g.Type, g.Mutable)
		p.constExpr(g.Init)
	case wasm.ExternTag:
		p.typeUse(p.m.Tags[index].Type, nil)
	}
}

func (p *printer) exportsAndStart() {
	for _, e := range p.m.Exports {
		p.line()
		p.open("export")
		p.name(e.Name)
		p.reference(e.Kind.Space(), e.Index)
		p.close()
	}
	if p.m.HasStart {
		p.line()
		p.open("start")
		p.index(wasm.FuncSpace, uint32(p.m.Start))
		p.close()
	}
}

func (p *printer) target(space wasm.Space, index uint32, offset wasm.ConstExpr) {
	if index != 0 {
		p.reference(space, index)
	}
	p.wrappedExpr("offset", offset)
}

func (p *printer) elem(index int) {
	const perLine = 8
	e := &p.m.Elems[index]
	p.line()
	p.item(wasm.ElemSpace, index)
	switch e.Mode {
	case wasm.Active:
		p.target(wasm.TableSpace, uint32(e.Table), e.Offset)
	case wasm.Declarative:
		p.word("declare")
	}
	onlyFuncs := e.Type == wasm.RefTo(wasm.HeapFunc, false) &&
		!slices.ContainsFunc(e.Items, func(item wasm.ConstExpr) bool { return len(item) != 1 || item[0].Op != wasm.RefFunc })
	if onlyFuncs {
		p.word("func")
	} else {
		p.valType(e.Type)
	}
	for i, item := range e.Items {
		if len(e.Items) > perLine && i%perLine == 0 {
			p.line()
		}
		if onlyFuncs {
			p.index(wasm.FuncSpace, item[0].A)
		} else {
			p.wrappedExpr("item", item)
		}
	}
	p.close()
}

func (p *printer) data(index int) {
	d := &p.m.Datas[index]
	p.line()
	p.item(wasm.DataSpace, index)
	if d.Mode == wasm.Active {
		p.target(wasm.MemorySpace, uint32(d.Memory), d.Offset)
	}
	p.bytes(d.Bytes)
	p.close()
}

func (p *printer) custom(c wasm.Custom) {
	p.line()
	p.open("@" + customAnnotation)
	p.name(c.Name)
	gap := slices.IndexFunc(sectionOrder, func(s section) bool { return s.id == c.After })
	switch c.After {
	case wasm.CustomSection, wasm.FunctionSection, wasm.TagSection, wasm.DataCountSection:
		// wabt knows no standard word for these, so name the gap by its other end.
		p.open("before")
		p.word(sectionOrder[gap+1].keyword)
	default:
		p.open("after")
		p.word(sectionOrder[gap].keyword)
	}
	p.close()
	p.bytes(c.Bytes)
	p.close()
}
