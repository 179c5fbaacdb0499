package wasm

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"
)

// reader reads the binary format's primitives. It keeps its first error and
// yields zeros from then on, so callers check once, at the end of a unit.
type reader struct {
	buf  []byte
	pos  int
	base int // offset of buf in the file
	err  *Error
	// needs holds the features that an encoding took, beyond what its instruction does.
	needs Features
}

func (r *reader) more() bool  { return r.pos < len(r.buf) }
func (r *reader) ok() bool    { return r.err == nil }
func (r *reader) offset() int { return r.base + r.pos }

// result returns the first error, or nil.
func (r *reader) result() error {
	if r.err == nil {
		return nil
	}
	return r.err
}

func (r *reader) refuse(pos int, advice, cause string) {
	if r.err == nil {
		r.err = &Error{Offset: r.base + pos, Cause: cause, Advice: advice}
	}
	r.pos = len(r.buf)
}

func (r *reader) malformed(pos int, format string, args ...any) {
	if r.err == nil {
		r.refuse(pos, adviceDamaged, fmt.Sprintf(format, args...))
	}
}

func (r *reader) unsupported(pos int, proposal string) {
	r.refuse(pos, adviceProposal, "the "+proposal+" proposal is not supported")
}

func (r *reader) pastLimit(pos int, what string, n, limit uint64) {
	r.refuse(pos, adviceLimit, overLimit(what, n, limit))
}

func overLimit(what string, n, limit uint64) string {
	return fmt.Sprintf("too many %s: %d, and the limit is %d", what, n, limit)
}

func (r *reader) overrun() {
	r.refuse(len(r.buf), adviceDamaged, "unexpected end of section or function")
}

func (r *reader) byte() byte {
	if r.pos >= len(r.buf) {
		r.overrun()
		return 0
	}
	r.pos++
	return r.buf[r.pos-1]
}

func (r *reader) peek() byte {
	if r.pos >= len(r.buf) {
		return 0
	}
	return r.buf[r.pos]
}

// accept consumes the next byte if it is b.
func (r *reader) accept(b byte) bool {
	found := r.more() && r.buf[r.pos] == b
	if found {
		r.pos++
	}
	return found
}

// flags reads a byte that must not exceed highest.
func (r *reader) flags(what string, highest byte) byte {
	b := r.byte()
	if b > highest {
		r.malformed(r.pos-1, "malformed %s %#02x", what, b)
		return 0
	}
	return b
}

// take returns the next n bytes, without spare capacity.
func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.buf)-r.pos) {
		r.overrun()
		return nil
	}
	start := r.pos
	r.pos += int(n)
	return r.buf[start:r.pos:r.pos]
}

func (r *reader) fixed32() uint32 {
	if b := r.take(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (r *reader) fixed64() uint64 { return uint64(r.fixed32()) | uint64(r.fixed32())<<32 }

func (r *reader) u32() uint32 {
	if r.pos < len(r.buf) {
		if b := r.buf[r.pos]; b < 0x80 {
			r.pos++
			return uint32(b)
		}
	}
	return uint32(r.unsigned(32))
}

// unsigned reads an LEB128 number of at most width bits.
func (r *reader) unsigned(width uint) uint64 {
	var value uint64
	for pos, shift := r.pos, uint(0); pos < len(r.buf); pos, shift = pos+1, shift+7 {
		b := r.buf[pos]
		if shift+7 > width && b>>(width-shift) != 0 {
			r.badInteger(b)
			return 0
		}
		value |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			r.pos = pos + 1
			return value
		}
	}
	r.overrun()
	return 0
}

// signed reads a signed LEB128 number of at most width bits.
func (r *reader) signed(width uint) int64 {
	var value int64
	for pos, shift := r.pos, uint(0); pos < len(r.buf); pos, shift = pos+1, shift+7 {
		b := r.buf[pos]
		group := int8(b<<1) >> 1
		if shift+7 > width {
			if excess := group >> (width - shift - 1); b >= 0x80 || excess != 0 && excess != -1 {
				r.badInteger(b)
				return 0
			}
		}
		if b < 0x80 {
			r.pos = pos + 1
			return value | int64(group)<<(shift&63)
		}
		value |= int64(b&0x7f) << (shift & 63)
	}
	r.overrun()
	return 0
}

func (r *reader) badInteger(last byte) {
	if last >= 0x80 {
		r.malformed(r.pos, "integer representation too long")
	} else {
		r.malformed(r.pos, "integer too large")
	}
}

// count reads the length of a list. Every item takes a byte or more, so the
// result is never more than the input justifies.
func (r *reader) count(what string, limit int) int {
	start := r.pos
	n := uint64(r.u32())
	switch left := len(r.buf) - r.pos; {
	case n > uint64(left):
		r.malformed(start, "length out of bounds: %d %s cannot fit in the %d bytes left", n, what, left)
	case n > uint64(limit):
		r.pastLimit(start, what, n, uint64(limit))
	default:
		return int(n)
	}
	return 0
}

func (r *reader) bytes() []byte { return r.take(uint32(r.count("bytes", MaxFileSize))) }

func (r *reader) name() string {
	start := r.pos
	b := r.bytes()
	if !utf8.Valid(b) {
		r.malformed(start, "malformed UTF-8 encoding in a name")
		return ""
	}
	return string(b)
}

func (r *reader) valType() ValType {
	start := r.pos
	switch t := ValType(r.byte()); {
	case t >= V128 && t <= I32:
		return t
	case t == nullableRef || t == nonNullRef:
		return RefTo(r.heapType(), t == nullableRef)
	case HeapType(t).isAbstract():
		return RefTo(HeapType(t), true)
	default:
		r.unknownType(start, "value type", byte(t))
		return I32
	}
}

func (r *reader) refType() ValType {
	start := r.pos
	t := r.valType()
	if !t.IsRef() {
		r.malformed(start, "malformed reference type %v", t)
		return FuncRef
	}
	return t
}

func (r *reader) heapType() HeapType {
	start := r.pos
	if h := HeapType(r.peek()); h.isAbstract() {
		r.pos++
		return h
	}
	switch index := r.signed(33); {
	case index < 0:
		r.unknownType(start, "heap type", r.buf[start])
	case index >= MaxItems:
		r.refuse(start, adviceInvalid, fmt.Sprintf("unknown type %d", index))
	default:
		return DefinedHeap(TypeIdx(index))
	}
	return HeapFunc
}

func (r *reader) unknownType(pos int, what string, b byte) {
	if proposal := proposalOfType(b); proposal != "" {
		r.unsupported(pos, proposal)
	}
	r.malformed(pos, "malformed %s %#02x", what, b)
}
