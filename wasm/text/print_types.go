package text

import "wopt/wasm"

func (p *printer) heapType(h wasm.HeapType) {
	if index, ok := h.Defined(); ok {
		p.index(wasm.TypeSpace, uint32(index))
	} else {
		p.word(h.String())
	}
}

func (p *printer) valType(t wasm.ValType) {
	if _, defined := t.Heap().Defined(); !defined {
		p.word(t.String())
		return
	}
	p.open("ref")
	if t.Nullable() {
		p.word("null")
	}
	p.heapType(t.Heap())
	p.close()
}

func (p *printer) mutability(t wasm.ValType, mutable bool) {
	if mutable {
		p.open("mut")
		defer p.close()
	}
	p.valType(t)
}

// declarations writes the parameters or locals from index first on. Those
// without a name share a form; before is called ahead of each form.
func (p *printer) declarations(keyword string, types []wasm.ValType, first int, ids identifiers, before func()) {
	const perForm = 24
	named := func(i int) bool {
		_, ok := ids[uint32(first+i)]
		return ok
	}
	for start, end := 0, 0; start < len(types); start = end {
		for end++; end < min(len(types), start+perForm) && !named(start) && !named(end); {
			end++
		}
		before()
		p.open(keyword)
		p.binder(ids, uint32(first+start))
		for _, t := range types[start:end] {
			p.valType(t)
		}
		p.close()
	}
}

func onSameLine() {}

func (p *printer) results(types ...wasm.ValType) { p.declarations("result", types, 0, nil, onSameLine) }

func (p *printer) signature(t *wasm.Type, params identifiers) {
	p.declarations("param", t.Params, 0, params, onSameLine)
	p.results(t.Results...)
}

// funcType returns the function type at index, or an empty one if there is none.
func (p *printer) funcType(index wasm.TypeIdx) *wasm.Type {
	if uint64(index) >= uint64(len(p.m.Types)) {
		return &wasm.Type{}
	}
	return &p.m.Types[index]
}

// typeUse writes a type's index, and repeats its signature if that is short
// or has parameters to name.
func (p *printer) typeUse(index wasm.TypeIdx, params identifiers) {
	const short = 24
	p.reference(wasm.TypeSpace, uint32(index))
	if t := p.funcType(index); len(t.Params)+len(t.Results) <= short || len(params) > 0 {
		p.signature(t, params)
	}
}

// reference writes a form such as (table 0).
func (p *printer) reference(space wasm.Space, index uint32) {
	p.open(spaceKeywords[space])
	p.index(space, index)
	p.close()
}

func (p *printer) blockType(b wasm.BlockType) {
	if index, ok := b.Index(); ok {
		p.typeUse(index, nil)
	} else if b.Result() != 0 {
		p.results(b.Result())
	}
}

func (p *printer) types() {
	types := p.m.Types
	for i := range types {
		continues := i+1 < len(types) && types[i+1].SameGroup
		joins := i > 0 && types[i].SameGroup
		if continues && !joins {
			p.line()
			p.open("rec")
		}
		p.line()
		p.item(wasm.TypeSpace, i)
		p.subType(wasm.TypeIdx(i))
		p.close()
		if joins && !continues {
			p.close()
		}
	}
}

func (p *printer) subType(index wasm.TypeIdx) {
	t := &p.m.Types[index]
	if t.Open || len(t.Supers) > 0 {
		p.open("sub")
		defer p.close()
		if !t.Open {
			p.word("final")
		}
		for _, super := range t.Supers {
			p.index(wasm.TypeSpace, uint32(super))
		}
	}
	p.open([...]string{wasm.FuncKind: "func", wasm.StructKind: "struct", wasm.ArrayKind: "array"}[t.Kind])
	p.signature(t, nil)
	for i, f := range t.Fields {
		if t.Kind == wasm.ArrayKind {
			p.mutability(f.Type, f.Mutable)
			continue
		}
		p.open("field")
		p.binder(p.fields[index], uint32(i))
		p.mutability(f.Type, f.Mutable)
		p.close()
	}
	p.close()
}

func (p *printer) limits(l wasm.Limits) {
	if l.Is64 {
		p.word("i64")
	}
	p.number(l.Min)
	if l.HasMax {
		p.number(l.Max)
	}
	if l.Shared {
		p.word("shared")
	}
}
