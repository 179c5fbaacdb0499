package wasm

// Signature appends the operand and result types of the valid instruction in
// to params and results. Tail calls and throws have no results. It returns
// false for ops on locals, for those that open, close or branch to a label,
// for return, and for those typed by their operands: drop, untyped select,
// ref.is_null, ref.as_non_null, any.convert_extern and extern.convert_any.
//
// The result of ref.func is the exact type, which a module can spell only with
// FeatureFunctionReferences.
func (m *Module) Signature(in Instr, params, results []ValType) (p, r []ValType, ok bool) {
	if info := in.Op.Info(); info.typed {
		p, r = append(params, info.Params...), append(results, info.Results...)
		m.setAddressTypes(in, p[len(params):], r[len(results):])
		return p, r, true
	}
	switch in.Op {
	case Call, CallIndirect, CallRef:
		p, returned := m.callSignature(in, params)
		return p, append(results, returned...), true
	case ReturnCall, ReturnCallIndirect, ReturnCallRef:
		p, _ = m.callSignature(in, params)
		return p, results, true
	case Throw:
		return append(params, m.TagType(in.Tag()).Params...), results, true
	case GlobalGet:
		return params, append(results, m.Globals[in.Global()].Type), true
	case GlobalSet:
		return append(params, m.Globals[in.Global()].Type), results, true
	case SelectT:
		return append(params, in.ValType(), in.ValType(), I32), append(results, in.ValType()), true
	case RefNull:
		return params, append(results, in.ValType()), true
	case RefFunc:
		return params, append(results, RefTo(DefinedHeap(m.Funcs[in.Func()].Type), false)), true
	case RefTest:
		return append(params, RefTo(m.TopHeap(in.ValType().Heap()), true)), append(results, I32), true
	case RefCast:
		return append(params, RefTo(m.TopHeap(in.ValType().Heap()), true)), append(results, in.ValType()), true
	case TableGet, TableSet, TableGrow, TableFill:
		p, r = m.tableSignature(in, params, results)
	case StructNew, StructNewDefault, StructGet, StructGetS, StructGetU, StructSet:
		p, r = m.structSignature(in, params, results)
	case ArrayNew, ArrayNewDefault, ArrayNewFixed, ArrayNewData, ArrayNewElem:
		p, r = m.newArrayParams(in, params), append(results, RefTo(DefinedHeap(in.Type()), false))
	case ArrayGet, ArrayGetS, ArrayGetU, ArraySet, ArrayFill, ArrayCopy, ArrayInitData, ArrayInitElem:
		p, r = m.arraySignature(in, params, results)
	default:
		return params, results, false
	}
	return p, r, true
}

// setAddressTypes corrects the op table's types for 64-bit memories and tables.
func (m *Module) setAddressTypes(in Instr, params, results []ValType) {
	limits := func(index uint32) Limits {
		if in.Op.Info().Effects&(ReadsTable|WritesTable) != 0 {
			return m.Tables[index].Limits
		}
		return m.Memories[index].Limits
	}
	switch in.Op.Info().Imm {
	case ImmMemArg, ImmMemArgLane:
		params[0] = m.Memories[in.Memory()].Limits.AddrType()
	case ImmMemoryData, ImmTableElem:
		params[0] = limits(in.A).AddrType()
	case ImmMemoryMemory, ImmTableTable:
		params[0], params[1] = limits(in.A).AddrType(), limits(in.B).AddrType()
		if params[0] == params[1] {
			params[2] = params[0]
		}
	case ImmMemory, ImmTable:
		address := limits(in.A).AddrType()
		switch in.Op {
		case MemoryFill:
			params[0], params[2] = address, address
		case MemoryGrow:
			params[0], results[0] = address, address
		default:
			results[0] = address
		}
	}
}

func (m *Module) callSignature(in Instr, params []ValType) (p, returned []ValType) {
	if in.Op.Info().Imm == ImmFunc {
		callee := m.FuncType(in.Func())
		return append(params, callee.Params...), callee.Results
	}
	callee := &m.Types[in.Type()]
	target := RefTo(DefinedHeap(in.Type()), true)
	if in.Op.Info().Imm == ImmTypeTable {
		target = m.Tables[in.Table()].Limits.AddrType()
	}
	return append(append(params, callee.Params...), target), callee.Results
}

func (m *Module) tableSignature(in Instr, params, results []ValType) (p, r []ValType) {
	table := &m.Tables[in.Table()]
	index := table.Limits.AddrType()
	switch in.Op {
	case TableGet:
		return append(params, index), append(results, table.Type)
	case TableSet:
		return append(params, index, table.Type), results
	case TableGrow:
		return append(params, table.Type, index), append(results, index)
	}
	return append(params, index, table.Type, index), results
}

func (m *Module) structSignature(in Instr, params, results []ValType) (p, r []ValType) {
	heap, fields := DefinedHeap(in.Type()), m.Types[in.Type()].Fields
	switch in.Op {
	case StructNew:
		for _, field := range fields {
			params = append(params, field.Type.Unpacked())
		}
		return params, append(results, RefTo(heap, false))
	case StructNewDefault:
		return params, append(results, RefTo(heap, false))
	case StructSet:
		return append(params, RefTo(heap, true), fields[in.B].Type.Unpacked()), results
	}
	return append(params, RefTo(heap, true)), append(results, fields[in.B].Type.Unpacked())
}

func (m *Module) newArrayParams(in Instr, params []ValType) []ValType {
	element := m.Types[in.Type()].Fields[0].Type.Unpacked()
	switch in.Op {
	case ArrayNew:
		return append(params, element, I32)
	case ArrayNewDefault:
		return append(params, I32)
	case ArrayNewFixed:
		for range in.B {
			params = append(params, element)
		}
		return params
	}
	return append(params, I32, I32)
}

func (m *Module) arraySignature(in Instr, params, results []ValType) (p, r []ValType) {
	element := m.Types[in.Type()].Fields[0].Type.Unpacked()
	params = append(params, RefTo(DefinedHeap(in.Type()), true), I32)
	switch in.Op {
	case ArraySet:
		return append(params, element), results
	case ArrayFill:
		return append(params, element, I32), results
	case ArrayCopy:
		return append(params, RefTo(DefinedHeap(TypeIdx(in.B)), true), I32, I32), results
	case ArrayInitData, ArrayInitElem:
		return append(params, I32, I32), results
	}
	return params, append(results, element)
}

var plainResults = [...]ValType{V128, F64, F32, I64, I32}

// BlockSignature returns a block type's parameters and results, which must not
// be changed. It allocates only for a lone result of reference type.
func (m *Module) BlockSignature(b BlockType) (params, results []ValType) {
	if index, ok := b.Index(); ok {
		return m.Types[index].Params, m.Types[index].Results
	}
	switch t := b.Result(); {
	case t == 0:
		return nil, nil
	case t.IsRef():
		return nil, []ValType{t}
	default:
		i := t - V128
		return nil, plainResults[i : i+1 : i+1]
	}
}

// BottomHeap returns the heap type at the bottom of h's hierarchy, which has no object.
func (m *Module) BottomHeap(h HeapType) HeapType {
	switch m.TopHeap(h) {
	case HeapFunc:
		return HeapNoFunc
	case HeapExtern:
		return HeapNoExtern
	case HeapExn:
		return HeapNoExn
	}
	return HeapNone
}

// TopHeap returns the heap type at the top of h's hierarchy.
func (m *Module) TopHeap(h HeapType) HeapType {
	if t, ok := h.Defined(); ok && m.Types[t].Kind == FuncKind {
		return HeapFunc
	}
	switch h {
	case HeapFunc, HeapNoFunc:
		return HeapFunc
	case HeapExtern, HeapNoExtern:
		return HeapExtern
	case HeapExn, HeapNoExn:
		return HeapExn
	}
	return HeapAny
}
