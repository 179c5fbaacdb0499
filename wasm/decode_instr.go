package wasm

const (
	emptyBlockByte = 0x40
	// memArgHasMemory is the bit in an alignment that announces a memory index.
	memArgHasMemory = 0x40
)

// instr reads one instruction into in, and its lists into c. On an error the
// op may be zero.
func (r *reader) instr(in *Instr, c *Code) {
	if r.pos >= len(r.buf) {
		r.overrun()
		*in = Instr{}
		return
	}
	op := plainOps[r.buf[r.pos]]
	*in = Instr{Op: op}
	if op == 0 {
		r.prefixedOp(in)
	} else {
		r.pos++
	}
	switch imm := opTable[in.Op].Imm; imm {
	case ImmNone:
	case ImmLabel, ImmLocal, ImmGlobal, ImmFunc, ImmTag, ImmType, ImmTable, ImmElem, ImmData:
		in.A = r.u32()
	case ImmMemory:
		in.A = r.index(MemorySpace)
	case ImmI32:
		in.Bits = uint64(uint32(r.signed(32)))
	case ImmI64:
		in.Bits = uint64(r.signed(64))
	case ImmMemArg:
		r.memArg(in)
	case ImmBlock:
		in.Bits = uint64(r.blockType())
	default:
		r.rareImmediates(imm, in, c)
	}
}

func (r *reader) rareImmediates(imm ImmKind, in *Instr, c *Code) {
	switch imm {
	case ImmTypeField, ImmTypeCount, ImmTypeData, ImmTypeElem, ImmTypeType:
		in.A, in.B = r.u32(), r.u32()
	case ImmTypeTable, ImmTableTable, ImmMemoryMemory:
		in.A, in.B = r.index(immSpaces[imm][0]), r.index(immSpaces[imm][1])
	case ImmTableElem, ImmMemoryData:
		in.B, in.A = r.u32(), r.index(immSpaces[imm][0])
	case ImmTryTable:
		in.Bits = uint64(r.blockType())
		r.catches(in, c)
	case ImmLabelTable:
		in.A, in.B = uint32(len(c.Labels)), uint32(r.count("labels", MaxFileSize)+1)
		for range in.B {
			c.Labels = append(c.Labels, LabelIdx(r.u32()))
		}
	case ImmCastLabel:
		flags := r.flags("cast flags", 3)
		in.A = r.u32()
		from, to := RefTo(r.heapType(), flags&1 != 0), RefTo(r.heapType(), flags&2 != 0)
		in.Bits = uint64(from) | uint64(to)<<32
	case ImmMemArgLane:
		r.memArg(in)
		in.Small = r.byte()
	case ImmLane:
		in.Small = r.byte()
	case ImmF32:
		in.Bits = uint64(r.fixed32())
	case ImmF64:
		in.Bits = r.fixed64()
	case ImmV128:
		in.Bits, in.A, in.B = r.fixed64(), r.fixed32(), r.fixed32()
	case ImmValType:
		in.A = uint32(r.typeImmediate(in))
	case ImmZeroByte:
		r.flags("reserved byte", 0)
	}
}

// prefixedOp reads an opcode that is not a single byte. For a cast it leaves
// the target's nullability in the instruction's type.
func (r *reader) prefixedOp(in *Instr) {
	start := r.pos
	prefix := r.byte()
	if prefix < firstPrefix || prefix > lastPrefix {
		if proposal := proposalOfOpcode(opcode(prefix)); proposal != "" {
			r.unsupported(start, proposal)
		}
		r.malformed(start, "illegal opcode %#02x", prefix)
		return
	}
	number := r.u32()
	if family := &prefixedOps[prefix-firstPrefix]; number < uint32(len(family)) {
		in.Op = family[number]
	}
	switch in.Op {
	case RefTest, RefCast:
		in.A = uint32(RefTo(0, number&1 != 0))
	case 0:
		if proposal := proposalOfOpcode(opcode(prefix)<<12 | opcode(min(number, 0xfff))); proposal != "" {
			r.unsupported(start, proposal)
		}
		r.malformed(start, "illegal opcode %#02x %#02x", prefix, number)
	}
}

func (r *reader) typeImmediate(in *Instr) ValType {
	if in.Op != SelectT {
		return RefTo(r.heapType(), in.Op == RefNull || in.ValType().Nullable())
	}
	if start := r.pos; r.u32() != 1 {
		r.refuse(start, adviceInvalid, "invalid result arity: select takes one type")
	}
	return r.valType()
}

// index reads an index of s. Until a module could have several tables or
// memories, theirs was a single zero byte, so older engines refuse a padded one.
func (r *reader) index(s Space) uint32 {
	if r.peek() != 0 {
		r.needs |= featureIf(s == TableSpace, FeatureReferenceTypes) | featureIf(s == MemorySpace, FeatureMultiMemory)
	}
	return r.u32()
}

func (r *reader) memArg(in *Instr) {
	start := r.pos
	flags := r.u32()
	if flags >= memArgHasMemory {
		if flags >= 2*memArgHasMemory {
			r.malformed(start, "malformed memop flags %#x", flags)
		}
		in.A, r.needs = r.u32(), r.needs|FeatureMultiMemory
	}
	in.Align = uint8(flags % memArgHasMemory)
	in.Bits = r.unsigned(64)
}

func (r *reader) blockType() BlockType {
	if r.accept(emptyBlockByte) {
		return 0
	}
	if b := r.peek(); b > emptyBlockByte && b < 0x80 {
		return ResultBlock(r.valType())
	}
	start := r.pos
	index := r.signed(33)
	if index < 0 {
		r.malformed(start, "malformed block type")
		return 0
	}
	return IndexedBlock(TypeIdx(index))
}

// The bits of a catch clause's first byte.
const (
	catchWithRef = 1
	catchesAll   = 2
)

func (r *reader) catches(in *Instr, c *Code) {
	in.A, in.B = uint32(len(c.Catches)), uint32(r.count("catch clauses", MaxItems))
	for range in.B {
		kind := r.flags("catch clause", catchWithRef|catchesAll)
		clause := Catch{All: kind&catchesAll != 0, WithRef: kind&catchWithRef != 0}
		if !clause.All {
			clause.Tag = TagIdx(r.u32())
		}
		clause.Label = LabelIdx(r.u32())
		c.Catches = append(c.Catches, clause)
	}
}
