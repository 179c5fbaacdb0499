package wasm

import (
	"encoding/binary"
	"math/bits"
)

func appendUnsigned[T ~int | ~uint32 | ~uint64](b []byte, v T) []byte {
	return binary.AppendUvarint(b, uint64(v))
}

func appendSigned(b []byte, v int64) []byte {
	for v < -0x40 || v >= 0x40 {
		b = append(b, byte(v)|0x80)
		v >>= 7
	}
	return append(b, byte(v)&0x7f)
}

// UnsignedSize returns the length of v's shortest unsigned LEB128 encoding.
func UnsignedSize(v uint64) int { return (bits.Len64(v|1) + 6) / 7 }

// SignedSize returns the length of v's shortest signed LEB128 encoding.
func SignedSize(v int64) int { return bits.Len64(uint64(v^v>>63))/7 + 1 }

func bit(set bool, value byte) byte {
	if set {
		return value
	}
	return 0
}

func appendHeapType(b []byte, h HeapType) []byte {
	if t, ok := h.Defined(); ok {
		return appendSigned(b, int64(t))
	}
	return append(b, byte(h))
}

func appendValType(b []byte, t ValType) []byte {
	switch {
	case !t.IsRef():
		return append(b, byte(t))
	case t.Nullable() && t.Heap().isAbstract():
		return append(b, byte(t.Heap()))
	}
	return appendHeapType(append(b, byte(t)), t.Heap())
}

func appendBlockType(b []byte, block BlockType) []byte {
	if block == 0 {
		return append(b, emptyBlockByte)
	}
	if t, ok := block.Index(); ok {
		return appendSigned(b, int64(t))
	}
	return appendValType(b, block.Result())
}

// appendInstr appends in's shortest encoding, but for the items of its lists.
func appendInstr(b []byte, in *Instr) []byte {
	info := in.Op.Info()
	if prefix := info.code.prefix(); prefix == 0 {
		b = append(b, byte(info.code))
	} else {
		toNullable := (in.Op == RefTest || in.Op == RefCast) && in.ValType().Nullable()
		b = appendUnsigned(append(b, prefix), info.code.number()+uint32(bit(toNullable, 1)))
	}
	switch info.Imm {
	case ImmNone:
		return b
	case ImmLabel, ImmLocal, ImmGlobal, ImmFunc, ImmTag, ImmType, ImmTable, ImmElem, ImmMemory, ImmData:
		return appendUnsigned(b, in.A)
	case ImmI32:
		return appendSigned(b, int64(int32(in.Bits)))
	case ImmI64:
		return appendSigned(b, int64(in.Bits))
	case ImmMemArg:
		return appendMemArg(b, in)
	case ImmBlock:
		return appendBlockType(b, in.Block())
	}
	return appendRareImmediates(b, info.Imm, in)
}

func appendRareImmediates(b []byte, imm ImmKind, in *Instr) []byte {
	le := binary.LittleEndian
	switch imm {
	case ImmTypeTable, ImmTypeField, ImmTypeCount, ImmTypeData, ImmTypeElem, ImmTypeType, ImmTableTable, ImmMemoryMemory:
		return appendUnsigned(appendUnsigned(b, in.A), in.B)
	case ImmTableElem, ImmMemoryData:
		return appendUnsigned(appendUnsigned(b, in.B), in.A)
	case ImmTryTable:
		return appendUnsigned(appendBlockType(b, in.Block()), in.B)
	case ImmLabelTable:
		return appendUnsigned(b, in.B-1)
	case ImmCastLabel:
		from, to := in.CastTypes()
		b = appendUnsigned(append(b, bit(from.Nullable(), 1)|bit(to.Nullable(), 2)), in.A)
		return appendHeapType(appendHeapType(b, from.Heap()), to.Heap())
	case ImmMemArgLane:
		return append(appendMemArg(b, in), in.Small)
	case ImmLane:
		return append(b, in.Small)
	case ImmF32:
		return le.AppendUint32(b, uint32(in.Bits))
	case ImmF64:
		return le.AppendUint64(b, in.Bits)
	case ImmV128:
		low, high := in.V128()
		return le.AppendUint64(le.AppendUint64(b, low), high)
	case ImmValType:
		if in.Op == SelectT {
			return appendValType(append(b, 1), in.ValType())
		}
		return appendHeapType(b, in.ValType().Heap())
	case ImmZeroByte:
		return append(b, 0)
	}
	return b
}

func appendMemArg(b []byte, in *Instr) []byte {
	if in.Memory() == 0 {
		b = append(b, in.Align)
	} else {
		b = appendUnsigned(append(b, in.Align|memArgHasMemory), in.Memory())
	}
	return appendUnsigned(b, in.Offset())
}

func appendCatch(b []byte, clause Catch) []byte {
	b = append(b, bit(clause.All, catchesAll)|bit(clause.WithRef, catchWithRef))
	if !clause.All {
		b = appendUnsigned(b, clause.Tag)
	}
	return appendUnsigned(b, clause.Label)
}

// appendLocals declares locals in the fewest runs that keep their order.
func appendLocals(b []byte, locals []LocalRun) []byte {
	runs := make([]LocalRun, 0, 16)
	for _, run := range locals {
		if last := len(runs) - 1; last >= 0 && runs[last].Type == run.Type {
			runs[last].Count += run.Count
		} else if run.Count > 0 {
			runs = append(runs, run)
		}
	}
	b = appendUnsigned(b, len(runs))
	for _, run := range runs {
		b = appendValType(appendUnsigned(b, run.Count), run.Type)
	}
	return b
}

// Size returns the length of in's shortest encoding. For br_table and
// try_table, whose lists it leaves out, use Code.Size.
func (in Instr) Size() int {
	switch form := &shortByOp[in.Op]; {
	case form.fits(&in):
		return int(form.size)
	case in.Op == I32Const:
		return 1 + SignedSize(int64(int32(in.Bits)))
	}
	var scratch [32]byte
	return len(appendInstr(scratch[:0], &in))
}

// Size returns the encoded length of fn's locals and body.
func (fn *Func) Size() int {
	var scratch [64]byte
	return len(appendLocals(scratch[:0], fn.Locals)) + len(fn.Body)
}
