// Package section sees a binary module or component as a run of sections, for
// the jobs that must count or copy bytes exactly as they stand in a file.
package section

import (
	"encoding/binary"

	"wopt/wasm"
)

// HeaderSize is the length of the magic number and version.
const HeaderSize = 8

// Section is one section of a file.
type Section struct {
	ID      wasm.SectionID
	Name    string // of a custom section
	Bytes   []byte // all of it, from the id on
	Payload []byte // what follows the size, and a custom section's name
}

// Split returns the sections of b, which a decoder has accepted. It stops at
// the first that does not fit.
func Split(b []byte) []Section {
	var sections []Section
	for rest := b[min(len(b), HeaderSize):]; len(rest) > 0; {
		payload, after, ok := CutVector(rest[1:])
		if !ok {
			break
		}
		s := Section{ID: wasm.SectionID(rest[0]), Bytes: rest[:len(rest)-len(after)], Payload: payload}
		if s.ID == wasm.CustomSection {
			var name []byte
			name, s.Payload, _ = CutVector(payload)
			s.Name = string(name)
		}
		sections = append(sections, s)
		rest = after
	}
	return sections
}

// Filter returns a copy of b with only the custom sections that keep accepts.
func Filter(b []byte, keep func(name string) bool) []byte {
	out := append(make([]byte, 0, len(b)), b[:HeaderSize]...)
	for _, s := range Split(b) {
		if s.ID != wasm.CustomSection || keep(s.Name) {
			out = append(out, s.Bytes...)
		}
	}
	return out
}

// FilteredSize returns the length of what Filter returns.
func FilteredSize(b []byte, keep func(name string) bool) int {
	size := len(b)
	for _, s := range Split(b) {
		if s.ID == wasm.CustomSection && !keep(s.Name) {
			size -= len(s.Bytes)
		}
	}
	return size
}

// Offset returns where the first section with the given id starts in b, or
// zero if there is none.
func Offset(b []byte, id wasm.SectionID) int {
	offset := HeaderSize
	for _, s := range Split(b) {
		if s.ID == id {
			return offset
		}
		offset += len(s.Bytes)
	}
	return 0
}

// AppendCustom appends a custom section to the module b.
func AppendCustom(b []byte, name string, payload []byte) []byte {
	body := append(AppendVector(nil, []byte(name)), payload...)
	return AppendVector(append(b, byte(wasm.CustomSection)), body)
}

// Size returns the bytes of b in sections with the given id.
func Size(b []byte, id wasm.SectionID) int {
	n := 0
	for _, s := range Split(b) {
		if s.ID == id {
			n += len(s.Bytes)
		}
	}
	return n
}

// CutVector splits b after the length-prefixed bytes that begin it.
func CutVector(b []byte) (vector, rest []byte, ok bool) {
	size, n := binary.Uvarint(b)
	if n <= 0 || size > uint64(len(b)-n) {
		return nil, b, false
	}
	return b[n:][:size], b[n:][size:], true
}

// AppendVector appends vector to b, after its length.
func AppendVector(b, vector []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(vector))), vector...)
}
