package wasm

import "encoding/binary"

// shortForm describes the encoding of an op in which every immediate takes one
// byte. Nine instructions in ten have it. Masks in place of a switch spare
// reading and writing them a branch that no processor can predict.
type shortForm struct {
	op   Op
	imm  ImmKind
	size uint8 // zero if the op has no such form
	// An encoding, as a little-endian word, has this form if its fixedMask bits equal fixed.
	fixed, fixedMask uint32
	// The values that the fields can have, as masks. A and Align are in the second byte, and Bits in the last.
	a, align, bits, bitsShift uint8
}

var shortByOp, shortByByte = func() (byOp [NumOps]shortForm, byByte [256]shortForm) {
	for b, op := range plainOps {
		form := shortForm{op: op, imm: opTable[op].Imm, size: 2, fixed: uint32(b)}
		switch form.imm {
		case ImmNone:
			form.size = 1
		case ImmLabel, ImmLocal, ImmGlobal, ImmFunc:
			form.a = 0x7f
		case ImmI32, ImmI64:
			form.bits, form.bitsShift = 0x3f, 8
		case ImmMemArg:
			form.size, form.align, form.bits, form.bitsShift = 3, memArgHasMemory-1, 0x7f, 16
		case ImmBlock:
			form.fixed |= emptyBlockByte << 8
		default:
			op = 0
		}
		if op == 0 {
			byByte[b].fixed = 1 // nothing has the form
			continue
		}
		form.fixedMask = (1<<(8*form.size) - 1) &^ (uint32(form.a|form.align)<<8 | uint32(form.bits)<<form.bitsShift)
		byOp[op], byByte[b] = form, form
	}
	return byOp, byByte
}()

// shortAt returns the word at the start of code, and its form if it has a short one.
func shortAt(code []byte) (uint32, *shortForm) {
	if len(code) < 4 {
		return 0, nil
	}
	word := binary.LittleEndian.Uint32(code)
	if form := &shortByByte[byte(word)]; word&form.fixedMask == form.fixed {
		return word, form
	}
	return 0, nil
}

func (s *shortForm) read(word uint32, in *Instr) {
	in.Op, in.Align, in.Small, in.A, in.B = s.op, byte(word>>8)&s.align, 0, uint32(byte(word>>8)&s.a), 0
	in.Bits = uint64(byte(word>>(s.bitsShift&31)) & s.bits)
}

func (s *shortForm) fits(in *Instr) bool {
	return uint64(in.A&^uint32(s.a))|in.Bits&^uint64(s.bits)|uint64(in.Align&^s.align) == 0 && s.size != 0
}

func (s *shortForm) append(b []byte, in *Instr) []byte {
	word := s.fixed | (in.A|uint32(in.Align))<<8 | uint32(in.Bits)<<(s.bitsShift&31)
	return binary.LittleEndian.AppendUint32(b, word)[:len(b)+int(s.size)]
}
