package ir

import (
	"encoding/binary"
	"math/bits"

	"wopt/wasm"
)

// A packed value is a header word, and then each field in as few bytes as it
// needs. The header holds their lengths, so that reading needs no branch. These
// are the places of its parts, lowest first.
const (
	opBits       = 10
	typeAt       = opBits         // 3 bits: the type, counted down from i32 as one
	numArgsAt    = typeAt + 3     // 2 bits
	alignAt      = numArgsAt + 2  // 2 bits
	guardedAt    = alignAt + 2    // 1 bit
	lengthsAt    = guardedAt + 1  // 3 bits each for A, the local and the position, and 4 for Bits
	rareAt       = lengthsAt + 13 // 1 bit: rareSize bytes follow, for what does not fit above
	headerSize   = 4
	rareSize     = 16
	widestPacked = headerSize + 3*4 + 8 + rareSize
)

var _ [1<<opBits - opPending]struct{} // every op fits

// slack is the room after packed bytes that lets a field of any length be read or written as a whole word.
const slack = 8

func byteLength(x uint64) int { return (bits.Len64(x) + 7) / 8 }

// appendValue appends x, but for its block and operands. Its position is given as a step from the last one.
func appendValue(out []byte, x *value, lastPos uint32) []byte {
	le := binary.LittleEndian
	start := len(out)
	buf := append(out, make([]byte, widestPacked+slack)...)
	header, at := uint32(x.Op), start+headerSize
	field := func(n uint64, lengthAt int) {
		length := byteLength(n)
		le.PutUint64(buf[at:], n)
		header, at = header|uint32(length)<<lengthAt, at+length
	}
	step := int32(x.Pos - lastPos)
	field(uint64(x.A), lengthsAt)
	field(uint64(x.local), lengthsAt+3)
	field(uint64(uint32(step<<1^step>>31)), lengthsAt+6)
	field(x.Bits, lengthsAt+9)
	if x.guarded {
		header |= 1 << guardedAt
	}
	code := uint32(wasm.I32+1-x.typ) * uint32(x.results)
	if code >= uint32(len(packedTypes)) || packedTypes[code] != x.typ || x.numArgs|uint32(x.Align) > 3 || x.B|uint32(x.Small) != 0 || x.results > 1 {
		le.PutUint64(buf[at:], uint64(x.typ)|uint64(x.B)<<32)
		le.PutUint64(buf[at+8:], uint64(x.numArgs)|uint64(x.results)<<32|uint64(x.Align)<<48|uint64(x.Small)<<56)
		header, at = header|1<<rareAt, at+rareSize
	} else {
		header |= code<<typeAt | x.numArgs<<numArgsAt | uint32(x.Align)<<alignAt
	}
	le.PutUint32(buf[start:], header)
	return buf[:at]
}

var packedTypes = [8]wasm.ValType{0, wasm.I32, wasm.I64, wasm.F32, wasm.F64, wasm.V128}

var lowBytes = func() (masks [16]uint64) {
	for n := range masks {
		masks[n] = 1<<(8*n) - 1
	}
	return masks
}()

// readValues undoes appendValue for each of values, and returns the rest of in.
func readValues(in []byte, values []value) []byte {
	le := binary.LittleEndian
	var pos, firstArg uint32
	at := 0
	for i := range values {
		x, header := &values[i], le.Uint32(in[at:])
		at += headerSize
		field := func(length uint32) uint64 {
			n := le.Uint64(in[at:]) & lowBytes[length]
			at += int(length)
			return n
		}
		x.A, x.local = uint32(field(header>>lengthsAt&7)), Local(field(header>>(lengthsAt+3)&7))
		step := uint32(field(header >> (lengthsAt + 6) & 7))
		pos += step>>1 ^ -(step & 1)
		x.Op, x.Pos, x.Bits = wasm.Op(header&(1<<opBits-1)), pos, field(header>>(lengthsAt+9)&15)
		x.guarded, x.block, x.firstArg = header>>guardedAt&1 != 0, NoBlock, firstArg
		if header>>rareAt == 0 {
			code := header >> typeAt & 7
			x.typ, x.results, x.B, x.Small = packedTypes[code], uint16(min(code, 1)), 0, 0
			x.numArgs, x.Align = header>>numArgsAt&3, uint8(header>>alignAt&3)
		} else {
			low, high := field(8), field(8)
			x.typ, x.B = wasm.ValType(low), uint32(low>>32)
			x.numArgs, x.results, x.Align, x.Small = uint32(high), uint16(high>>32), uint8(high>>48), uint8(high>>56)
		}
		firstArg += x.numArgs
	}
	return in[at:]
}
