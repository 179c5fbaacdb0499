package dwarfinfo

import (
	"bytes"
	"encoding/binary"
)

// cursor reads the few parts of DWARF that debug/dwarf does not show. Past the end it gives zeros.
type cursor struct {
	rest  []byte
	short bool
}

func at(data []byte, offset uint64) *cursor {
	c := &cursor{rest: data}
	c.take(offset)
	return c
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// fixed reads a number of up to eight bytes.
func (c *cursor) fixed(width int) uint64 {
	var b [8]byte
	copy(b[:], c.take(uint64(width)))
	return binary.LittleEndian.Uint64(b[:])
}

// leb reads an unsigned LEB128 number, or skips a signed one.
func (c *cursor) leb() (n uint64) {
	for shift, b := 0, uint64(0x80); b&0x80 != 0; shift += 7 {
		b = c.fixed(1)
		n |= b & 0x7f << shift
	}
	return n
}

func (c *cursor) text() string {
	s := string(c.take(uint64(bytes.IndexByte(c.rest, 0))))
	c.take(1)
	return s
}

func appendFixed(b []byte, n uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(b, n)[:len(b)+width]
}

func appendSigned(b []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

func appendText(b []byte, s string) []byte { return append(append(b, s...), 0) }

// endLength fills in the four bytes at start with the length of what follows them.
func endLength(b []byte, start int) { binary.LittleEndian.PutUint32(b[start:], uint32(len(b)-start-4)) }
