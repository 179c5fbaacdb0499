package wasm

import "slices"

// IndexMap is shown an index and returns the one to put in its place.
//
// The methods that take one store only what differs, and replace a slice
// rather than change it. So a map that returns its argument is a pure visitor,
// and items may share slices.
type IndexMap func(s Space, index uint32) uint32

// Visitor returns the map that shows each index to visit and changes none.
func Visitor(visit func(s Space, index uint32)) IndexMap {
	return func(s Space, index uint32) uint32 {
		visit(s, index)
		return index
	}
}

// MapIndices returns t with f applied to the defined type that it refers to, if any.
func (t ValType) MapIndices(f IndexMap) ValType {
	if index, ok := t.Heap().Defined(); ok {
		return RefTo(DefinedHeap(TypeIdx(f(TypeSpace, uint32(index)))), t.Nullable())
	}
	return t
}

// MapIndices returns b with f applied to the defined type that it names, if any.
func (b BlockType) MapIndices(f IndexMap) BlockType {
	if index, ok := b.Index(); ok {
		return IndexedBlock(TypeIdx(f(TypeSpace, uint32(index))))
	}
	return ResultBlock(b.Result().MapIndices(f))
}

// immSpaces gives the spaces that the fields A and B index, for each layout.
var immSpaces = [ImmZeroByte + 1][]Space{
	ImmGlobal: {GlobalSpace}, ImmFunc: {FuncSpace}, ImmTag: {TagSpace},
	ImmType: {TypeSpace}, ImmTypeField: {TypeSpace}, ImmTypeCount: {TypeSpace},
	ImmTypeTable: {TypeSpace, TableSpace}, ImmTypeData: {TypeSpace, DataSpace},
	ImmTypeElem: {TypeSpace, ElemSpace}, ImmTypeType: {TypeSpace, TypeSpace},
	ImmTable: {TableSpace}, ImmTableTable: {TableSpace, TableSpace},
	ImmTableElem: {TableSpace, ElemSpace}, ImmElem: {ElemSpace},
	ImmMemory: {MemorySpace}, ImmMemoryMemory: {MemorySpace, MemorySpace},
	ImmMemoryData: {MemorySpace, DataSpace}, ImmData: {DataSpace},
	ImmMemArg: {MemorySpace}, ImmMemArgLane: {MemorySpace},
}

// MapIndices returns in with f applied to each of its indices. The tags of a
// try_table are not in the instruction: Code.MapIndices reaches them.
func (in Instr) MapIndices(f IndexMap) Instr {
	switch imm := in.Op.Info().Imm; imm {
	case ImmBlock, ImmTryTable:
		in.Bits = uint64(in.Block().MapIndices(f))
	case ImmCastLabel:
		from, to := in.CastTypes()
		in.Bits = uint64(from.MapIndices(f)) | uint64(to.MapIndices(f))<<32
	case ImmValType:
		in.A = uint32(in.ValType().MapIndices(f))
	default:
		spaces := immSpaces[imm]
		if len(spaces) > 0 {
			in.A = f(spaces[0], in.A)
		}
		if len(spaces) > 1 {
			in.B = f(spaces[1], in.B)
		}
	}
	return in
}

// MapIndices applies f to each index in c, in place, and reports whether any changed.
func (c *Code) MapIndices(f IndexMap) (changed bool) {
	for i := range c.Instrs {
		in := &c.Instrs[i]
		if imm := in.Op.Info().Imm; imm == ImmNone || imm == ImmLocal || imm == ImmI32 {
			continue
		}
		if mapped := in.MapIndices(f); mapped != *in {
			*in, changed = mapped, true
		}
		if in.Op == TryTable {
			changed = c.mapClauses(in, f) || changed
		}
	}
	return changed
}

// mapClauses gives in a new list if a tag changes, since another try_table may share the old one.
func (c *Code) mapClauses(in *Instr, f IndexMap) bool {
	clauses := c.Clauses(*in)
	changed := mapList(&clauses, func(clause Catch) Catch {
		if !clause.All {
			mapIndex(&clause.Tag, TagSpace, f)
		}
		return clause
	})
	if changed {
		in.A = uint32(len(c.Catches))
		c.Catches = append(c.Catches, clauses...)
	}
	return changed
}

// MapIndices applies f to each type that t refers to.
func (t *Type) MapIndices(f IndexMap) {
	valType := func(v ValType) ValType { return v.MapIndices(f) }
	mapList(&t.Supers, func(super TypeIdx) TypeIdx { return TypeIdx(f(TypeSpace, uint32(super))) })
	mapList(&t.Params, valType)
	mapList(&t.Results, valType)
	mapList(&t.Fields, func(field Field) Field {
		field.Type = field.Type.MapIndices(f)
		return field
	})
}

// MapItem applies f to each index in the definition of one item. For a
// function that is its type and its locals' types, but not its body.
func (m *Module) MapItem(s Space, index uint32, f IndexMap) {
	switch s {
	case TypeSpace:
		m.Types[index].MapIndices(f)
	case FuncSpace:
		mapIndex(&m.Funcs[index].Type, TypeSpace, f)
		mapList(&m.Funcs[index].Locals, func(run LocalRun) LocalRun { return LocalRun{run.Count, run.Type.MapIndices(f)} })
	case TableSpace:
		mapValType(&m.Tables[index].Type, f)
		mapExpr(&m.Tables[index].Init, f)
	case GlobalSpace:
		mapValType(&m.Globals[index].Type, f)
		mapExpr(&m.Globals[index].Init, f)
	case TagSpace:
		mapIndex(&m.Tags[index].Type, TypeSpace, f)
	case ElemSpace:
		m.Elems[index].mapIndices(f)
	case DataSpace:
		if data := &m.Datas[index]; data.Mode == Active {
			mapIndex(&data.Memory, MemorySpace, f)
			mapExpr(&data.Offset, f)
		}
	}
}

func (e *Elem) mapIndices(f IndexMap) {
	if e.Mode == Active {
		mapIndex(&e.Table, TableSpace, f)
		mapExpr(&e.Offset, f)
	}
	mapValType(&e.Type, f)
	copied := false
	for i, item := range e.Items {
		if mapExpr(&item, f) {
			if !copied {
				e.Items, copied = slices.Clone(e.Items), true
			}
			e.Items[i] = item
		}
	}
}

// MapIndices applies f to each index outside the bodies: those in every item,
// in the exports, and the start function. It moves no item.
func (m *Module) MapIndices(f IndexMap) {
	for s := range NumSpaces {
		for i := range m.Len(s) {
			m.MapItem(s, uint32(i), f)
		}
	}
	mapList(&m.Exports, func(e Export) Export { return Export{e.Name, e.Kind, f(e.Kind.Space(), e.Index)} })
	if m.HasStart {
		mapIndex(&m.Start, FuncSpace, f)
	}
}

func mapIndex[I ~uint32](index *I, s Space, f IndexMap) {
	if mapped := I(f(s, uint32(*index))); mapped != *index {
		*index = mapped
	}
}

func mapValType(t *ValType, f IndexMap) {
	if mapped := t.MapIndices(f); mapped != *t {
		*t = mapped
	}
}

func mapExpr(expr *ConstExpr, f IndexMap) bool {
	return mapList(expr, func(in Instr) Instr { return in.MapIndices(f) })
}

// mapList replaces *list with a mapped copy, unless that would be equal.
func mapList[S ~[]T, T comparable](list *S, f func(T) T) (changed bool) {
	for i, item := range *list {
		if mapped := f(item); mapped != item {
			if !changed {
				*list, changed = slices.Clone(*list), true
			}
			(*list)[i] = mapped
		}
	}
	return changed
}
