package wasm

// Instr is one instruction. It holds no pointer, and fields that its op does
// not use are zero. The op's Imm kind says what A, B and Bits hold; the methods
// below read them with their proper types.
type Instr struct {
	Op    Op
	Align uint8  // log2 of a memory access's alignment
	Small uint8  // a lane index, or the Hint of a br_if or if
	Pos   uint32 // byte offset in the input file; zero if there is none
	A, B  uint32
	Bits  uint64
}

// ImmKind is the layout of an op's immediates.
type ImmKind uint8

// The layouts, each with the fields of Instr that it uses.
const (
	ImmNone         ImmKind = iota
	ImmBlock                // Bits: block type
	ImmTryTable             // Bits: block type; A, B: start and length in Code.Catches
	ImmLabel                // A
	ImmLabelTable           // A, B: start and length in Code.Labels; the last is the default
	ImmCastLabel            // A: label; Bits: source type, target type above it
	ImmLocal                // A
	ImmGlobal               // A
	ImmFunc                 // A
	ImmTag                  // A
	ImmType                 // A
	ImmTypeTable            // A: type; B: table
	ImmTypeField            // A: type; B: field
	ImmTypeCount            // A: type; B: number of operands
	ImmTypeData             // A: type; B: data segment
	ImmTypeElem             // A: type; B: element segment
	ImmTypeType             // A: destination type; B: source type
	ImmTable                // A
	ImmTableTable           // A: destination; B: source
	ImmTableElem            // A: table; B: element segment
	ImmElem                 // A
	ImmMemory               // A
	ImmMemoryMemory         // A: destination; B: source
	ImmMemoryData           // A: memory; B: data segment
	ImmData                 // A
	ImmMemArg               // A: memory; Bits: offset; Align
	ImmMemArgLane           // as ImmMemArg, and Small: lane
	ImmLane                 // Small
	ImmI32                  // Bits, zero-extended
	ImmI64                  // Bits
	ImmF32                  // Bits, zero-extended
	ImmF64                  // Bits
	ImmV128                 // Bits: low half; A, B: high half. Also a shuffle's lanes.
	ImmValType              // A: the type of a typed select, or what ref.null, ref.test or ref.cast names
	ImmZeroByte             // a reserved byte
)

// Hint says whether a conditional branch is expected to be taken.
type Hint uint8

// The branch hints.
const (
	NoHint Hint = iota
	Unlikely
	Likely
)

// Inverse returns the hint for the opposite condition.
func (h Hint) Inverse() Hint { return [...]Hint{NoHint, Likely, Unlikely}[h] }

// BlockType is the type of a block, loop, if or try. The zero value has no
// parameters and no results.
type BlockType uint64

const indexedBlock BlockType = 1 << 32

// ResultBlock returns the block type with the one result t, or with none if t is zero.
func ResultBlock(t ValType) BlockType { return BlockType(t) }

// IndexedBlock returns the block type given by the function type t.
func IndexedBlock(t TypeIdx) BlockType { return indexedBlock | BlockType(t) }

// Index returns the function type that b names, or false if it names none.
func (b BlockType) Index() (TypeIdx, bool) { return TypeIdx(b), b&indexedBlock != 0 }

// Result returns the result of a block type that names no function type, or zero.
func (b BlockType) Result() ValType { return ValType(b) }

// Catch is a clause of a try_table.
type Catch struct {
	All     bool // catches every tag
	WithRef bool // also passes the exception
	Tag     TagIdx
	Label   LabelIdx // counted from outside the try_table
}

// Unplaced returns in without its position, for comparing and hashing.
func (in Instr) Unplaced() Instr {
	in.Pos = 0
	return in
}

// Block returns the type of the construct that in opens.
func (in Instr) Block() BlockType { return BlockType(in.Bits) }

// Label returns the target of a branch, rethrow or delegate.
func (in Instr) Label() LabelIdx { return LabelIdx(in.A) }

// Hint returns the hint on a br_if or if.
func (in Instr) Hint() Hint { return Hint(in.Small) }

// Local returns the local that in reads or writes.
func (in Instr) Local() LocalIdx { return LocalIdx(in.A) }

// Global returns the global that in reads or writes.
func (in Instr) Global() GlobalIdx { return GlobalIdx(in.A) }

// Func returns the function that in calls or refers to.
func (in Instr) Func() FuncIdx { return FuncIdx(in.A) }

// Tag returns the tag that in throws or catches.
func (in Instr) Tag() TagIdx { return TagIdx(in.A) }

// Type returns the first defined type that in names.
func (in Instr) Type() TypeIdx { return TypeIdx(in.A) }

// ValType returns the immediate of an op with layout ImmValType.
func (in Instr) ValType() ValType { return ValType(in.A) }

// CastTypes returns the source and target types of a br_on_cast or br_on_cast_fail.
func (in Instr) CastTypes() (from, to ValType) { return ValType(in.Bits), ValType(in.Bits >> 32) }

// Table returns the first table that in names.
func (in Instr) Table() TableIdx {
	if in.Op.Info().Imm == ImmTypeTable {
		return TableIdx(in.B)
	}
	return TableIdx(in.A)
}

// Memory returns the first memory that in names.
func (in Instr) Memory() MemoryIdx { return MemoryIdx(in.A) }

// Offset returns the static offset of a memory access.
func (in Instr) Offset() uint64 { return in.Bits }

// V128 returns the sixteen bytes of a v128.const or a shuffle, as two halves.
func (in Instr) V128() (low, high uint64) { return in.Bits, uint64(in.A) | uint64(in.B)<<32 }

// ConstI32 returns an i32.const.
func ConstI32(v int32) Instr { return Instr{Op: I32Const, Bits: uint64(uint32(v))} }

// ConstI64 returns an i64.const.
func ConstI64(v int64) Instr { return Instr{Op: I64Const, Bits: uint64(v)} }

// ConstV128 returns a v128.const.
func ConstV128(low, high uint64) Instr {
	return Instr{Op: V128Const, Bits: low, A: uint32(high), B: uint32(high >> 32)}
}

// Zero returns the instruction that pushes the zero value of the defaultable type t.
func Zero(t ValType) Instr {
	switch t {
	case I32:
		return Instr{Op: I32Const}
	case I64:
		return Instr{Op: I64Const}
	case F32:
		return Instr{Op: F32Const}
	case F64:
		return Instr{Op: F64Const}
	case V128:
		return Instr{Op: V128Const}
	}
	return Instr{Op: RefNull, A: uint32(t)}
}
