package wasm

// The bytes that open the forms of a type definition and of a table.
const (
	formRec       = 0x4e
	formSubFinal  = 0x4f
	formSub       = 0x50
	formArray     = 0x5e
	formStruct    = 0x5f
	formFunc      = 0x60
	formTableInit = 0x40
)

// The bits of the first byte of limits.
const (
	limitsHasMax = 1 << iota
	limitsShared
	limits64
	limitsPageSize
)

// The bits of the first byte of a segment.
const (
	segmentInactive = 1 << iota
	segmentExplicit // names its table or memory; with segmentInactive, is declarative
	segmentExprs
)

// funcIndexType is the type of an element segment that lists function indices.
const funcIndexType = nonNullRef | ValType(HeapFunc)<<8

func (d *decoder) typeGroup() {
	if !d.accept(formRec) {
		d.subType(false)
		return
	}
	first := len(d.m.Types)
	d.each("types in a group", MaxItems, func() { d.subType(len(d.m.Types) > first) })
}

func (d *decoder) subType(sameGroup bool) {
	d.place(TypeSpace)
	t := Type{SameGroup: sameGroup, Open: d.accept(formSub)}
	if t.Open || d.accept(formSubFinal) {
		d.each("supertypes", MaxItems, func() { t.Supers = append(t.Supers, TypeIdx(d.u32())) })
	}
	switch form := d.byte(); form {
	case formFunc:
		t.Params, t.Results = d.valTypes("parameters"), d.valTypes("results")
	case formStruct:
		t.Kind = StructKind
		d.each("fields", MaxFields, func() { t.Fields = append(t.Fields, d.field()) })
	case formArray:
		t.Kind, t.Fields = ArrayKind, []Field{d.field()}
	default:
		d.unknownType(d.pos-1, "type definition", form)
	}
	d.m.Types = append(d.m.Types, t)
}

func (r *reader) valTypes(what string) []ValType {
	n := r.count(what, MaxArity)
	if n == 0 {
		return nil
	}
	types := make([]ValType, n)
	for i := range types {
		types[i] = r.valType()
	}
	return types
}

func (r *reader) field() Field {
	t := ValType(r.peek())
	if t == I8 || t == I16 {
		r.pos++
	} else {
		t = r.valType()
	}
	return Field{Type: t, Mutable: r.flags("mutability", 1) == 1}
}

func (d *decoder) imports() {
	order := uint32(0)
	d.each("imports", MaxItems, func() {
		from := &Import{Module: d.name(), Name: d.name(), Order: order}
		order++
		if kind := d.peek(); from.Name == "" && (kind == 0x7e || kind == 0x7f) {
			d.unsupported(d.pos, proposalCompactImports)
		}
		switch ExternKind(d.flags("import kind", byte(ExternTag))) {
		case ExternFunc:
			d.function(from)
		case ExternTable:
			d.place(TableSpace)
			d.m.Tables = append(d.m.Tables, Table{Import: from, Type: d.refType(), Limits: d.limits(TableSpace)})
		case ExternMemory:
			d.memory(from)
		case ExternGlobal:
			d.global(from)
		case ExternTag:
			d.tag(from)
		}
	})
}

func (d *decoder) function(from *Import) {
	d.place(FuncSpace)
	origin := FuncOrigin{Known: true, Index: FuncIdx(len(d.m.Funcs))}
	d.m.Funcs = append(d.m.Funcs, Func{Import: from, Type: TypeIdx(d.u32()), Origin: origin})
}

func (d *decoder) table() {
	d.place(TableSpace)
	hasInit := d.accept(formTableInit)
	if hasInit {
		d.flags("reserved byte", 0)
	}
	t := Table{Type: d.refType(), Limits: d.limits(TableSpace)}
	if hasInit {
		t.Init = d.constExpr()
	}
	d.m.Tables = append(d.m.Tables, t)
}

func (d *decoder) memory(from *Import) {
	d.place(MemorySpace)
	d.m.Memories = append(d.m.Memories, Memory{Import: from, Limits: d.limits(MemorySpace)})
}

func (r *reader) limits(s Space) Limits {
	start := r.pos
	switch flags := r.peek(); {
	case flags >= 2*limitsPageSize:
	case s == MemorySpace && flags&limitsPageSize != 0:
		r.unsupported(start, proposalPageSizes)
	case s == TableSpace && flags&limitsShared != 0:
		r.unsupported(start, proposalSharedEverything)
	}
	flags := r.flags("limits flags", limitsHasMax|limitsShared|limits64)
	l := Limits{HasMax: flags&limitsHasMax != 0, Shared: flags&limitsShared != 0, Is64: flags&limits64 != 0}
	if l.Min = r.unsigned(64); l.HasMax {
		l.Max = r.unsigned(64)
	}
	return l
}

func (d *decoder) tag(from *Import) {
	d.place(TagSpace)
	d.flags("tag attribute", 0)
	d.m.Tags = append(d.m.Tags, Tag{Import: from, Type: TypeIdx(d.u32())})
}

func (d *decoder) global(from *Import) {
	d.place(GlobalSpace)
	g := Global{Import: from, Type: d.valType(), Mutable: d.flags("mutability", 1) == 1}
	g.Origin = GlobalOrigin{Known: true, Index: GlobalIdx(len(d.m.Globals))}
	if from == nil {
		g.Init = d.constExpr()
	}
	d.m.Globals = append(d.m.Globals, g)
}

func (d *decoder) export() {
	d.m.places.exports = append(d.m.places.exports, uint32(d.offset()))
	e := Export{Name: d.name(), Kind: ExternKind(d.flags("export kind", byte(ExternTag))), Index: d.u32()}
	d.m.Exports = append(d.m.Exports, e)
}

func (d *decoder) segmentFlags(what string, highest uint32) uint32 {
	start := d.pos
	flags := d.u32()
	if flags > highest {
		d.malformed(start, "malformed %s segment kind %d", what, flags)
	}
	return flags
}

func (d *decoder) elem() {
	d.place(ElemSpace)
	flags := d.segmentFlags("element", segmentInactive|segmentExplicit|segmentExprs)
	e := Elem{Type: funcIndexType}
	switch flags &^ segmentExprs {
	case segmentInactive:
		e.Mode = Passive
	case segmentInactive | segmentExplicit:
		e.Mode = Declarative
	case segmentExplicit:
		e.Table, e.Offset = TableIdx(d.u32()), d.constExpr()
	default:
		e.Offset = d.constExpr()
	}
	item := d.funcIndexExpr
	switch {
	case flags == segmentExprs:
		e.Type, item = FuncRef, d.constExpr
	case flags > segmentExprs:
		e.Type, item = d.refType(), d.constExpr
	case flags != 0:
		d.flags("element kind", 0)
	}
	d.each("elements", MaxElements, func() { e.Items = append(e.Items, item()) })
	d.m.Elems = append(d.m.Elems, e)
}

func (d *decoder) data() {
	d.place(DataSpace)
	var data Data
	switch d.segmentFlags("data", segmentExplicit) {
	case segmentInactive:
		data.Mode = Passive
	case segmentExplicit:
		data.Memory, data.Offset = MemoryIdx(d.u32()), d.constExpr()
	default:
		data.Offset = d.constExpr()
	}
	data.Bytes = d.bytes()
	d.m.Datas = append(d.m.Datas, data)
}

func (d *decoder) funcIndexExpr() ConstExpr {
	pos := uint32(d.offset())
	return ConstExpr{{Op: RefFunc, Pos: pos, A: d.u32()}}
}

func (d *decoder) constExpr() ConstExpr {
	var lists Code
	for d.instrs = d.instrs[:0]; d.ok(); {
		start := d.pos
		var in Instr
		if d.instr(&in, &lists); in.Op == End {
			break
		}
		if !in.Op.isConstant() {
			d.refuse(start, adviceInvalid, notConstant(in.Op))
		}
		in.Pos = uint32(d.base + start)
		d.instrs = append(d.instrs, in)
	}
	return append(ConstExpr{}, d.instrs...)
}

func (op Op) isConstant() bool {
	switch op {
	case I32Const, I64Const, F32Const, F64Const, V128Const, RefNull, RefFunc, GlobalGet,
		I32Add, I32Sub, I32Mul, I64Add, I64Sub, I64Mul,
		StructNew, StructNewDefault, ArrayNew, ArrayNewDefault, ArrayNewFixed, RefI31, AnyConvertExtern, ExternConvertAny:
		return true
	}
	return false
}

func notConstant(op Op) string { return "constant expression required, but it has " + op.String() }
