package wasm

import (
	"fmt"
	"math"
	"unicode/utf8"
)

// The most pages that a memory may declare.
const (
	maxPages32 = 1 << 16
	maxPages64 = 1 << 48
)

func (v *validator) checkCounts() {
	for s := range NumSpaces {
		v.limit(s.String()+" entries", v.m.Len(s), MaxItems)
	}
	v.limit("exports", len(v.m.Exports), MaxItems)
	v.use(len(v.m.Tables) > 1, FeatureReferenceTypes)
	v.use(len(v.m.Memories) > 1, FeatureMultiMemory)
	v.use(len(v.m.Tags) > 0, FeatureTags)
}

func (v *validator) checkTypes() {
	types := v.m.Types
	depths := make([]int, len(types))
	v.eachItem(TypeSpace, func(i uint32) {
		if i == 0 || !types[i].SameGroup {
			v.sizes[TypeSpace] = uint32(v.m.GroupEnd(TypeIdx(i)))
		}
		v.checkType(TypeIdx(i), depths)
	})
	if v.err != nil {
		return
	}
	v.types = NewSubtyping(v.m)
	v.eachItem(TypeSpace, func(i uint32) {
		for _, super := range types[i].Supers {
			if !types[super].Open {
				v.fail("sub type of the final type %d", super)
			} else if !v.types.extends(&types[i], &types[super]) {
				v.fail("sub type does not match its supertype %d", super)
			}
		}
	})
}

func (v *validator) checkType(index TypeIdx, depths []int) {
	t := &v.m.Types[index]
	v.limit("parameters", len(t.Params), MaxArity)
	v.limit("results", len(t.Results), MaxArity)
	v.limit("fields", len(t.Fields), MaxFields)
	v.use(len(t.Results) > 1, FeatureMultiValue)
	v.use(t.Kind != FuncKind || t.Open || len(t.Supers) > 0 || t.SameGroup && index > 0, FeatureGC)
	for _, list := range [][]ValType{t.Params, t.Results} {
		for _, value := range list {
			v.valType(value)
			v.use(value.Heap() == DefinedHeap(index), FeatureGC)
		}
	}
	for _, field := range t.Fields {
		v.storable(field.Type)
		v.noDefault[index] = v.noDefault[index] || !field.Type.Defaultable()
	}
	switch {
	case t.Kind == ArrayKind && len(t.Fields) != 1:
		v.fail("an array type has %d element types", len(t.Fields))
	case len(t.Supers) == 0:
	case len(t.Supers) > 1:
		v.fail("sub type has more than one supertype")
	case t.Supers[0] >= index:
		v.fail("unknown type %d: a supertype must come before its sub type", t.Supers[0])
	default:
		depths[index] = depths[t.Supers[0]] + 1
		v.limit("levels of supertypes", depths[index], MaxSubtypeDepth)
	}
}

func (v *validator) checkItems() {
	m := v.m
	for kind := ExternFunc; kind <= ExternTag; kind++ {
		s, imports := kind.Space(), uint32(m.NumImports(kind.Space()))
		v.eachItem(s, func(i uint32) {
			if from := m.ImportOf(s, i); from != nil {
				v.checkImport(from, i < imports)
			}
		})
	}
	v.eachItem(FuncSpace, func(i uint32) { v.typeOfKind(m.Funcs[i].Type, FuncKind) })
	// A table's initial value may read only imported globals, so their types come first.
	v.eachItem(GlobalSpace, func(i uint32) { v.valType(m.Globals[i].Type) })
	v.sizes[GlobalSpace] = uint32(m.NumImports(GlobalSpace))
	v.eachItem(TableSpace, func(i uint32) { v.checkTable(&m.Tables[i]) })
	v.eachItem(MemorySpace, func(i uint32) { v.checkMemory(m.Memories[i].Limits) })
	v.eachItem(TagSpace, func(i uint32) {
		if v.typeOfKind(m.Tags[i].Type, FuncKind) && len(m.TagType(TagIdx(i)).Results) > 0 {
			v.fail("non-empty tag result type")
		}
	})
	v.eachItem(GlobalSpace, v.checkGlobal)
	v.sizes[GlobalSpace] = uint32(len(m.Globals))
	v.eachItem(ElemSpace, func(i uint32) { v.checkElem(&m.Elems[i]) })
	v.eachItem(DataSpace, func(i uint32) { v.checkData(&m.Datas[i]) })
}

func (v *validator) checkImport(from *Import, leading bool) {
	if !leading {
		v.fail("import after a definition")
	}
	v.checkName(from.Module)
	v.checkName(from.Name)
}

func (v *validator) checkName(name string) {
	if !utf8.ValidString(name) {
		v.fail("malformed UTF-8 encoding in a name")
	}
}

func (v *validator) checkLimits(l Limits, what string, most uint64) {
	v.use(l.Is64, FeatureMemory64)
	if l.Min > most || l.HasMax && l.Max > most {
		v.fail("%s must be at most %d", what, most)
	}
	if l.HasMax && l.Min > l.Max {
		v.fail("size minimum must not be greater than maximum")
	}
}

func (v *validator) checkMemory(l Limits) {
	most := uint64(maxPages32)
	if l.Is64 {
		most = maxPages64
	}
	v.checkLimits(l, "memory size in pages", most)
	if v.use(l.Shared, FeatureThreads); l.Shared && !l.HasMax {
		v.fail("shared memory must have maximum")
	}
}

// elementType checks the type of a table's or a segment's elements.
func (v *validator) elementType(t ValType) {
	if !t.IsRef() {
		v.fail("malformed reference type %v", t)
	} else if t != FuncRef {
		v.valType(t)
	}
}

func (v *validator) checkTable(t *Table) {
	most := uint64(math.MaxUint32)
	if t.Limits.Is64 {
		most = math.MaxUint64
	}
	v.checkLimits(t.Limits, "table size", most)
	switch v.elementType(t.Type); {
	case t.Limits.Shared:
		v.fail("a table cannot be shared")
	case t.Import == nil && t.Init == nil && !t.Type.Defaultable():
		v.fail("type mismatch: a table of %v needs an initial value", t.Type)
	case t.Import == nil && (t.needsInit() || !t.Type.Defaultable()):
		v.features |= FeatureFunctionReferences
		v.checkExpr(t.Init, t.Type)
	}
}

func (v *validator) checkGlobal(index uint32) {
	g := &v.m.Globals[index]
	if g.Import != nil {
		v.use(g.Mutable, FeatureMutableGlobals)
		return
	}
	v.sizes[GlobalSpace] = index
	v.checkExpr(g.Init, g.Type)
}

func (v *validator) checkElem(e *Elem) {
	v.limit("elements", len(e.Items), MaxElements)
	v.use(e.Mode == Passive, FeatureBulkMemory)
	v.use(e.Mode == Declarative, FeatureReferenceTypes)
	if e.listsFuncs() {
		for _, item := range e.Items {
			v.in = item[0]
			v.known(FuncSpace, v.in.A)
		}
		v.in = Instr{}
	} else {
		v.features |= FeatureReferenceTypes
		v.elementType(e.Type)
		for _, item := range e.Items {
			v.checkExpr(item, e.Type)
		}
	}
	if e.Mode == Active && v.err == nil && v.known(TableSpace, uint32(e.Table)) {
		table := &v.m.Tables[e.Table]
		v.copyable(e.Type, table.Type)
		v.checkExpr(e.Offset, table.Limits.AddrType())
	}
}

// copyable checks that elements of one type can be stored as another.
func (v *validator) copyable(from, to ValType) {
	if !v.types.IsSubtype(from, to) {
		v.fail("type mismatch: elements of %v cannot be stored as %v", from, to)
	}
}

func (v *validator) checkData(d *Data) {
	v.use(d.Mode != Active, FeatureBulkMemory)
	if d.Mode == Active && v.known(MemorySpace, uint32(d.Memory)) {
		v.checkExpr(d.Offset, v.m.Memories[d.Memory].Limits.AddrType())
	}
}

func (v *validator) checkExpr(expr ConstExpr, want ValType) {
	v.begin(ResultBlock(want))
	for i := 0; i < len(expr) && v.err == nil; i++ {
		switch v.in = expr[i]; v.in.Op {
		case GlobalGet:
			if v.known(GlobalSpace, v.in.A) {
				g := &v.m.Globals[v.in.Global()]
				if v.use(g.Import == nil, FeatureGC); g.Mutable {
					v.fail("constant expression required, but global %d is mutable", v.in.A)
				}
			}
		case I32Add, I32Sub, I32Mul, I64Add, I64Sub, I64Mul:
			v.features |= FeatureExtendedConst
		}
		if v.in.Op.isConstant() {
			v.step()
		} else {
			v.fail("constant expression required")
		}
	}
	if v.in = (Instr{}); v.err == nil {
		v.closeArm()
	}
}

func (v *validator) checkExports() {
	m := v.m
	seen := make(map[string]bool, len(m.Exports))
	for i, e := range m.Exports {
		if v.checkName(e.Name); seen[e.Name] {
			v.fail("duplicate export name")
		}
		seen[e.Name] = true
		if v.known(e.Kind.Space(), e.Index) && e.Kind == ExternGlobal {
			v.use(m.Globals[e.Index].Mutable, FeatureMutableGlobals)
		}
		if v.err != nil {
			v.err.Cause = fmt.Sprintf("export %.100q: %s", e.Name, v.err.Cause)
			v.err.Section, v.err.Index = ExportSection, uint32(i)
			if m.places != nil && len(m.places.exports) == len(m.Exports) {
				v.err.Offset = int(m.places.exports[i])
			}
			return
		}
	}
}

func (v *validator) checkStart() {
	m := v.m
	if m.HasStart && v.known(FuncSpace, uint32(m.Start)) {
		if t := m.FuncType(m.Start); len(t.Params)+len(t.Results) > 0 {
			v.fail("it must take and return nothing")
		}
	}
	if v.err != nil {
		v.err.Cause, v.err.Section = "start function: "+v.err.Cause, StartSection
		if m.places != nil {
			v.err.Offset = int(m.places.start)
		}
	}
}
