package text

import (
	"encoding/binary"
	"slices"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

var numberTypes = map[string]wasm.ValType{
	"i32": wasm.I32, "i64": wasm.I64, "f32": wasm.F32, "f64": wasm.F64, "v128": wasm.V128,
}

type abstractHeap struct {
	heap wasm.HeapType
	// keyword names the heap type, and shorthand the nullable reference to it.
	keyword, shorthand string
}

var abstractHeaps = []abstractHeap{
	{wasm.HeapFunc, "func", "funcref"}, {wasm.HeapExtern, "extern", "externref"},
	{wasm.HeapAny, "any", "anyref"}, {wasm.HeapEq, "eq", "eqref"}, {wasm.HeapI31, "i31", "i31ref"},
	{wasm.HeapStruct, "struct", "structref"}, {wasm.HeapArray, "array", "arrayref"},
	{wasm.HeapExn, "exn", "exnref"}, {wasm.HeapNone, "none", "nullref"},
	{wasm.HeapNoFunc, "nofunc", "nullfuncref"}, {wasm.HeapNoExtern, "noextern", "nullexternref"},
	{wasm.HeapNoExn, "noexn", "nullexnref"},
}

func (p *parser) heapType() wasm.HeapType {
	if isIndex(p.tok) {
		at := p.tok
		index := wasm.TypeIdx(p.index(wasm.TypeSpace))
		heap := wasm.DefinedHeap(index)
		if kept, ok := wasm.RefTo(heap, true).Heap().Defined(); !ok || kept != index {
			p.failAt(at.Offset, "unknown type %s", describe(at))
		}
		return heap
	}
	for _, h := range abstractHeaps {
		if p.word(h.keyword) {
			return h.heap
		}
	}
	p.expected("a heap type")
	return 0
}

// optionalRefType returns zero if no reference type is next.
func (p *parser) optionalRefType() wasm.ValType {
	if p.form("ref") {
		nullable := p.word("null")
		heap := p.heapType()
		p.close()
		return wasm.RefTo(heap, nullable)
	}
	for _, h := range abstractHeaps {
		if p.word(h.shorthand) {
			return wasm.RefTo(h.heap, true)
		}
	}
	return 0
}

func (p *parser) refType() wasm.ValType {
	t := p.optionalRefType()
	if t == 0 {
		p.expected("a reference type")
	}
	return t
}

func (p *parser) valType() wasm.ValType {
	if t, ok := numberTypes[p.tok.Text]; ok {
		p.next()
		return t
	}
	t := p.optionalRefType()
	if t == 0 {
		p.expected("a value type")
	}
	return t
}

func (p *parser) storageType() wasm.ValType {
	switch {
	case p.word("i8"):
		return wasm.I8
	case p.word("i16"):
		return wasm.I16
	}
	return p.valType()
}

// mutability reads a type with read, inside (mut ...) or not.
func (p *parser) mutability(read func() wasm.ValType) (t wasm.ValType, mutable bool) {
	mutable = p.form("mut")
	t = read()
	if mutable {
		p.close()
	}
	return t, mutable
}

// declarations reads forms that each hold one named item or many unnamed ones,
// as parameters, locals and fields do. It calls item at the start of each.
func (p *parser) declarations(keyword string, item func(binder)) {
	for p.form(keyword) {
		if b := p.binder(); b.id.Kind == watlex.ID || b.name != "" {
			item(b)
		} else {
			for !p.at(watlex.Close) {
				item(binder{})
			}
		}
		p.close()
	}
}

func (p *parser) results() (types []wasm.ValType) {
	for p.form("result") {
		for !p.at(watlex.Close) {
			types = append(types, p.valType())
		}
		p.close()
	}
	return types
}

func (p *parser) signature(param func(binder)) (t wasm.Type) {
	p.declarations("param", func(b binder) {
		param(b)
		t.Params = append(t.Params, p.valType())
	})
	t.Results = p.results()
	return t
}

func ignoreBinder(binder) {}

func (p *parser) refuseBinder(b binder) {
	if b.id.Kind == watlex.ID {
		p.failAt(b.id.Offset, "only a function's own parameters can have names")
	}
}

func (p *parser) recursiveGroup() {
	first := len(p.m.Types)
	explicit := p.form("rec")
	for p.form("type") {
		name := p.binder().name
		t := p.subType()
		t.Name, t.SameGroup = name, len(p.m.Types) > first
		p.m.Types = append(p.m.Types, t)
		p.close()
		if !explicit {
			break
		}
	}
	if explicit {
		p.close()
	}
	if len(p.m.Types) != first+1 {
		return
	}
	if t := &p.m.Types[first]; t.Kind == wasm.FuncKind && !t.Open && len(t.Supers) == 0 {
		if _, known := p.signatures[signatureKey(t)]; !known {
			p.signatures[signatureKey(t)] = wasm.TypeIdx(first)
		}
	}
}

func (p *parser) subType() wasm.Type {
	if !p.form("sub") {
		return p.compositeType()
	}
	open := !p.word("final")
	var supers []wasm.TypeIdx
	for isIndex(p.tok) {
		supers = append(supers, wasm.TypeIdx(p.index(wasm.TypeSpace)))
	}
	t := p.compositeType()
	t.Open, t.Supers = open, supers
	p.close()
	return t
}

func (p *parser) compositeType() (t wasm.Type) {
	field := func(b binder) {
		f := wasm.Field{Name: b.name}
		f.Type, f.Mutable = p.mutability(p.storageType)
		t.Fields = append(t.Fields, f)
	}
	switch {
	case p.form("func"):
		t = p.signature(ignoreBinder)
	case p.form("array"):
		t.Kind = wasm.ArrayKind
		field(binder{})
	case p.form("struct"):
		t.Kind = wasm.StructKind
		names := p.fieldsOf(wasm.TypeIdx(len(p.m.Types)))
		p.declarations("field", func(b binder) {
			p.bind(names, b)
			field(b)
		})
	default:
		p.expected("(func, (struct or (array")
	}
	p.close()
	return t
}

func (p *parser) fieldsOf(t wasm.TypeIdx) *namespace {
	if p.fields[t] == nil {
		p.fields[t] = &namespace{what: "field"}
	}
	return p.fields[t]
}

func signatureKey(t *wasm.Type) string {
	var key []byte
	for _, v := range slices.Concat(t.Params, []wasm.ValType{0}, t.Results) {
		key = binary.AppendUvarint(key, uint64(v))
	}
	return string(key)
}

// inlineType finds or adds the type that a bare signature stands for.
func (p *parser) inlineType(t wasm.Type) wasm.TypeIdx {
	key := signatureKey(&t)
	index, known := p.signatures[key]
	if !known {
		index = wasm.TypeIdx(len(p.m.Types))
		p.signatures[key] = index
		p.m.Types = append(p.m.Types, t)
	}
	return index
}

// typeUse reads a type index, a signature, or both.
func (p *parser) typeUse(param func(binder)) wasm.TypeIdx {
	start := p.tok.Offset
	if !p.form("type") {
		return p.inlineType(p.signature(param))
	}
	index := p.index(wasm.TypeSpace)
	p.close()
	inline := p.signature(param)
	known := uint64(index) < uint64(len(p.m.Types))
	switch {
	case !known && !p.typesComplete:
		p.usedLaterType = true
	case len(inline.Params)+len(inline.Results) == 0:
	case !known:
		p.failAt(start, "unknown type %d", index)
	case !slices.Equal(inline.Params, p.m.Types[index].Params) || !slices.Equal(inline.Results, p.m.Types[index].Results):
		p.failAt(start, "the parameters and results differ from those of type %d", index)
	}
	return wasm.TypeIdx(index)
}

func (p *parser) blockType() wasm.BlockType {
	if p.atForm("type") {
		return wasm.IndexedBlock(p.typeUse(p.refuseBinder))
	}
	switch t := p.signature(p.refuseBinder); {
	case len(t.Params) > 0 || len(t.Results) > 1:
		return wasm.IndexedBlock(p.inlineType(t))
	case len(t.Results) == 1:
		return wasm.ResultBlock(t.Results[0])
	}
	return 0
}
