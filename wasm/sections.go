package wasm

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

const (
	magic      = "\x00asm"
	header     = magic + "\x01\x00\x00\x00"
	headerSize = len(header)
)

// sectionOrder lists the sections as a file must, after the place of leading custom sections.
var sectionOrder = []SectionID{
	CustomSection, TypeSection, ImportSection, FunctionSection, TableSection, MemorySection, TagSection,
	GlobalSection, ExportSection, StartSection, ElementSection, DataCountSection, CodeSection, DataSection,
}

var sectionRank = func() (rank [TagSection + 1]int) {
	for i, id := range sectionOrder {
		rank[id] = i
	}
	return rank
}()

// String returns the section's name in the specification.
func (id SectionID) String() string {
	if id > TagSection {
		return fmt.Sprintf("unknown (%d)", uint8(id))
	}
	return [...]string{
		"custom", "type", "import", "function", "table", "memory", "global",
		"export", "start", "element", "code", "data", "data count", "tag",
	}[id]
}

// Section is the place of one section in a file.
type Section struct {
	ID   SectionID
	Name string // of a custom section
	// Start is the offset of the id byte, and Payload that of the contents,
	// which for a custom section come after the name.
	Start, Payload, End int
}

// IsComponent reports whether data starts like a component rather than a core module.
func IsComponent(data []byte) bool {
	return len(data) >= headerSize && bytes.HasPrefix(data, []byte(magic)) && data[6] == 1 && data[7] == 0
}

// Sections lists the sections of an encoded core module without reading their
// contents. An error is an *Error.
func Sections(data []byte) ([]Section, error) {
	if err := checkHeader(data); err != nil {
		return nil, err
	}
	var sections []Section
	r := reader{buf: data, pos: headerSize}
	for last, customs := CustomSection, 0; r.more(); {
		s := r.section()
		switch {
		case !r.ok():
		case s.ID == CustomSection:
			if customs++; customs > MaxItems {
				r.pastLimit(s.Start, "custom sections", uint64(customs), MaxItems)
			}
		case s.ID == last:
			r.malformed(s.Start, "unexpected content: a second %v section", s.ID)
		case sectionRank[s.ID] < sectionRank[last]:
			r.malformed(s.Start, "unexpected content: the %v section comes after the %v section", s.ID, last)
		default:
			last = s.ID
		}
		sections = append(sections, s)
	}
	if !r.ok() {
		return nil, r.err
	}
	return sections, nil
}

func (r *reader) section() Section {
	s := Section{Start: r.pos}
	if s.ID = SectionID(r.byte()); s.ID > TagSection {
		r.malformed(s.Start, "malformed section id %d", uint8(s.ID))
		return s
	}
	if _, n := binary.Uvarint(r.buf[r.pos:]); n == 0 {
		r.refuse(s.Start, adviceCutShort, fmt.Sprintf("unexpected end of file in the header of the %v section", s.ID))
	}
	size := r.u32()
	if left := len(r.buf) - r.pos; uint64(size) > uint64(left) {
		r.refuse(s.Start, adviceCutShort, fmt.Sprintf("unexpected end of file: the %v section has only %d of its %d bytes", s.ID, left, size))
	}
	contents := reader{base: r.pos}
	contents.buf = r.take(size)
	if r.ok() && s.ID == CustomSection {
		s.Name = contents.name()
		r.adopt(&contents)
	}
	s.Payload, s.End = contents.offset(), r.pos
	return s
}

// adopt takes over the error, if any, of a reader of a part of r.
func (r *reader) adopt(part *reader) {
	if r.ok() && !part.ok() {
		r.err, r.pos = part.err, len(r.buf)
	}
}
