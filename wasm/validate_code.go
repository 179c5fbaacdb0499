package wasm

import "math"

func (v *validator) checkBody(fn *Func) {
	v.in = Instr{}
	v.declareLocals(fn)
	v.begin(IndexedBlock(fn.Type))
	r := reader{buf: fn.Body, base: int(fn.Offset)}
	start, count := 0, 0
	for ; len(v.frames) > 0 && v.err == nil; count++ {
		start = r.pos
		if word, form := shortAt(r.buf[r.pos:]); form != nil {
			form.read(word, &v.in)
			r.pos += int(form.size)
		} else {
			r.instr(&v.in, &v.lists)
		}
		if v.err = r.err; r.ok() {
			v.step()
		}
	}
	if v.features |= r.needs; v.err == nil && r.more() {
		r.malformed(r.pos, "section size mismatch: %d bytes follow the function's final end", len(r.buf)-r.pos)
		v.err = r.err
	}
	switch {
	case v.err == nil || count == 0:
	case count <= len(fn.Positions):
		v.err.Offset = int(fn.Positions[count-1])
	case fn.Offset == 0:
		v.err.Offset = 0
	case r.ok():
		v.err.Offset = r.base + start
	}
}

// step checks v.in.
func (v *validator) step() {
	in := &v.in
	info := &opTable[in.Op]
	v.features |= info.Feature
	switch {
	case info.Imm == ImmLocal:
		v.accessLocal(in)
	case in.Op < endOfControlOps:
		v.control(in)
	case info.Imm == ImmI32 || info.Imm == ImmI64:
		v.push(info.Results[0])
	case info.Imm == ImmNone && info.typed:
		v.popAll(info.Params)
		v.pushAll(info.Results)
	case info.Imm == ImmMemArg || info.Imm == ImmMemArgLane:
		v.accessMemory(in, info)
	case info.Imm == ImmNone:
		v.convertRef(in.Op)
	default:
		v.applySignature(in)
	}
}

func (v *validator) accessLocal(in *Instr) {
	t := v.localType(in.Local())
	if in.Op != LocalGet {
		v.pop(t)
	}
	if in.Op != LocalSet {
		v.push(t)
	}
	switch {
	case t.Defaultable():
	case in.Op != LocalGet:
		v.locals.markSet(in.Local())
	case !v.locals.isSet(in.Local()):
		v.fail("uninitialized local %d", in.A)
	}
}

func (v *validator) accessGlobal(in *Instr) {
	if !v.known(GlobalSpace, in.A) {
		return
	}
	if g := &v.m.Globals[in.Global()]; in.Op == GlobalGet {
		v.push(g.Type)
	} else if v.pop(g.Type); !g.Mutable {
		v.fail("immutable global %d", in.A)
	}
}

func (v *validator) accessMemory(in *Instr, info *OpInfo) {
	if !v.known(MemorySpace, in.A) {
		return
	}
	address := v.m.Memories[in.Memory()].Limits.AddrType()
	switch align, width := uint64(1)<<min(in.Align, 63), uint64(info.Width); {
	case align > width:
		v.fail("alignment must not be larger than natural")
	case align < width && info.Effects&Synchronizes != 0:
		v.fail("atomic alignment must be natural")
	case address == I32 && in.Offset() > math.MaxUint32:
		v.fail("offset out of range")
	case info.Imm == ImmMemArgLane && in.Small >= info.Lanes:
		v.fail("invalid lane index %d", in.Small)
	}
	v.popAll(info.Params[1:])
	v.pop(address)
	v.pushAll(info.Results)
}

// convertRef checks the reference ops that take their type from their operand.
func (v *validator) convertRef(op Op) {
	t := v.popRef()
	from, to := HeapExtern, HeapAny
	switch op {
	case RefIsNull:
		v.push(I32)
		return
	case RefAsNonNull:
		v.push(RefTo(t.Heap(), false))
		return
	case ExternConvertAny:
		from, to = to, from
	}
	v.push(t)
	v.pop(RefTo(from, true))
	v.push(RefTo(to, t.Nullable()))
}

// applySignature checks an op whose types follow from its immediates.
func (v *validator) applySignature(in *Instr) {
	if v.checkImmediates(in); v.err != nil {
		return
	}
	if in.Op == StructNew || in.Op == ArrayNewFixed {
		v.construct(in)
		return
	}
	v.params, v.results, _ = v.m.Signature(*in, v.params[:0], v.results[:0])
	v.popAll(v.params)
	v.pushAll(v.results)
}

// construct takes no more steps than there are operands, which in unreachable
// code may be far fewer than the thousands that the op asks for.
func (v *validator) construct(in *Instr) {
	fields := v.m.Types[in.Type()].Fields
	count := len(fields)
	if in.Op == ArrayNewFixed {
		count = int(in.B)
	}
	for i := count - 1; i >= 0 && (len(v.operands) > v.floor || !v.top().unreachable); i-- {
		v.pop(fields[min(i, len(fields)-1)].Type.Unpacked())
	}
	v.push(RefTo(DefinedHeap(in.Type()), false))
}

func (v *validator) checkImmediates(in *Instr) {
	info := in.Op.Info()
	for i, s := range immSpaces[info.Imm] {
		if !v.known(s, [...]uint32{in.A, in.B}[i]) {
			return
		}
	}
	switch m := v.m; {
	case info.Imm == ImmValType:
		if v.valType(in.ValType()); in.Op == RefNull && !in.ValType().Nullable() {
			v.fail("type mismatch: %v has no null", in.ValType())
		}
	case info.Imm == ImmLane && in.Small >= info.Lanes:
		v.fail("invalid lane index %d", in.Small)
	case in.Op >= StructNew && in.Op <= StructSet:
		v.checkStructOp(in)
	case in.Op >= ArrayNew && in.Op <= ArrayInitElem:
		v.checkArrayOp(in)
	case in.Op == RefFunc && v.declared != nil && !v.declared[in.A]:
		v.fail("undeclared function reference %d", in.A)
	case in.Op == TableCopy:
		v.copyable(m.Tables[in.B].Type, m.Tables[in.A].Type)
	case in.Op == TableInit:
		v.copyable(m.Elems[in.B].Type, m.Tables[in.A].Type)
	case info.Imm == ImmTypeTable:
		if v.typeOfKind(in.Type(), FuncKind); !v.types.IsSubtype(m.Tables[in.B].Type, FuncRef) {
			v.fail("type mismatch: table %d does not hold functions", in.B)
		}
	case info.Imm == ImmType:
		v.typeOfKind(in.Type(), FuncKind)
	case in.Op == I8x16Shuffle:
		const above31 = 0xe0e0e0e0_e0e0e0e0
		if low, high := in.V128(); (low|high)&above31 != 0 {
			v.fail("invalid lane index")
		}
	}
}

func (v *validator) checkStructOp(in *Instr) {
	if !v.typeOfKind(in.Type(), StructKind) {
		return
	}
	switch fields := v.m.Types[in.Type()].Fields; {
	case in.Op == StructNew:
	case in.Op == StructNewDefault:
		v.checkDefault(in.Type())
	case in.B >= uint32(len(fields)):
		v.fail("unknown field %d", in.B)
	default:
		v.checkFieldUse(in.Op, fields[in.B])
	}
}

func (v *validator) checkArrayOp(in *Instr) {
	if !v.typeOfKind(in.Type(), ArrayKind) {
		return
	}
	element := v.m.Types[in.Type()].Fields[0]
	v.checkFieldUse(in.Op, element)
	switch in.Op {
	case ArrayNewDefault:
		v.checkDefault(in.Type())
	case ArrayNewFixed:
		v.limit("operands of array.new_fixed", int(min(in.B, math.MaxInt32)), MaxFields)
	case ArrayNewData, ArrayInitData:
		if element.Type.IsRef() {
			v.fail("array type is not numeric or vector")
		}
	case ArrayNewElem, ArrayInitElem:
		v.copyable(v.m.Elems[in.B].Type, element.Type)
	case ArrayCopy:
		if v.typeOfKind(TypeIdx(in.B), ArrayKind) {
			v.copyable(v.m.Types[in.B].Fields[0].Type, element.Type)
		}
	}
}

func (v *validator) checkDefault(t TypeIdx) {
	if v.noDefault[t] {
		v.fail("type mismatch: a field of type %d has no default value", t)
	}
}

func (v *validator) checkFieldUse(op Op, field Field) {
	packed := field.Type != field.Type.Unpacked()
	switch op {
	case StructGet, ArrayGet:
		if packed {
			v.fail("type mismatch: the field is packed")
		}
	case StructGetS, StructGetU, ArrayGetS, ArrayGetU:
		if !packed {
			v.fail("type mismatch: the field is not packed")
		}
	}
	if op.Info().Effects&WritesHeap != 0 && !field.Mutable {
		v.fail("immutable field or array")
	}
}
