// Package dwarfinfo reads a module's DWARF, finds the source of an offset in
// it, and writes the DWARF of the module's optimized form.
//
// An address in WebAssembly's DWARF counts from the contents of the code
// section. Everything that this package exports counts from the start of the file.
package dwarfinfo

import (
	"bytes"
	"crypto/sha256"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
	"strings"

	"wopt/internal/format/section"
	"wopt/wasm"
)

// The custom sections that join a module to its debug information.
const (
	prefix          = ".debug_"
	infoSection     = ".debug_info"
	ExternalSection = "external_debug_info"
	BuildIDSection  = "build_id"
)

// IsSection reports whether a custom section holds DWARF.
func IsSection(name string) bool { return strings.HasPrefix(name, prefix) }

// Has reports whether a module holds DWARF.
func Has(module []byte) bool { return custom(module, infoSection) != nil }

func custom(module []byte, name string) []byte {
	for _, s := range section.Split(module) {
		if s.ID == wasm.CustomSection && s.Name == name {
			return s.Payload
		}
	}
	return nil
}

// External returns the URL of the side file that a module names, or "".
func External(module []byte) string {
	url, _, _ := section.CutVector(custom(module, ExternalSection))
	return string(url)
}

// Join returns a module and its side file with a new build ID in each, and the module with the side file's URL.
func Join(module, side []byte, url string) (joinedModule, joinedSide []byte) {
	digest := sha256.Sum256(side)
	id := section.AppendVector(nil, digest[:16])
	module = section.AppendCustom(module, ExternalSection, section.AppendVector(nil, []byte(url)))
	return section.AppendCustom(module, BuildIDSection, id), section.AppendCustom(side, BuildIDSection, id)
}

// CheckSide returns an error if side is not the side file of module.
func CheckSide(module, side []byte) error {
	id, sideID := custom(module, BuildIDSection), custom(side, BuildIDSection)
	switch code := codeOf(side).bytes; {
	case !bytes.HasPrefix(side, module[:section.HeaderSize]):
		return errors.New("it is not a WebAssembly module")
	case id != nil && sideID != nil && !bytes.Equal(id, sideID):
		return errors.New("it is of another build: the build IDs differ")
	case len(code) > 0 && !bytes.Equal(code, codeOf(module).bytes):
		return errors.New("it is of another build: the code differs")
	}
	return nil
}

// A span is the addresses from start up to end.
type span struct{ start, end uint32 }

// code is a code section.
type code struct {
	bytes  []byte
	offset uint32 // of address zero, in the file
	funcs  []span // each from its locals to its end
}

func codeOf(module []byte) (c code) {
	end := section.HeaderSize
	for _, s := range section.Split(module) {
		if end += len(s.Bytes); s.ID == wasm.CodeSection {
			c.bytes, c.offset = s.Payload, uint32(end-len(s.Payload))
		}
	}
	_, size := binary.Uvarint(c.bytes)
	for body, rest, ok := section.CutVector(c.bytes[max(size, 0):]); ok; body, rest, ok = section.CutVector(rest) {
		end := uint32(len(c.bytes) - len(rest))
		c.funcs = append(c.funcs, span{end - uint32(len(body)), end})
	}
	return c
}

// CodeOffset returns the offset in a module from which its addresses count.
func CodeOffset(module []byte) uint32 { return codeOf(module).offset }

// funcAt returns the place in funcs of the function that holds an address, or len(funcs).
func (c *code) funcAt(address uint32) int {
	return sort.Search(len(c.funcs), func(i int) bool { return c.funcs[i].end > address })
}

// Info is the DWARF of one module.
type Info struct {
	code    code
	units   []*unit
	entries map[dwarf.Offset]*entry
	paths   []string // of source files; the first is no file
	rows    []row    // by rising address
	scopes  []scoped // by rising address
	shared  []byte   // the section that leads through shared code, if there is one
}

// Read reads the DWARF of a valid module from side, which may be the module itself.
func Read(module, side []byte) (info *Info, err error) {
	defer func() {
		if r := recover(); r != nil { // debug/dwarf is not hardened against damage
			info, err = nil, fmt.Errorf("it is damaged: %v", r)
		}
	}()
	r := reader{Info: &Info{code: codeOf(module), entries: map[dwarf.Offset]*entry{}, paths: []string{""}}, sections: map[string][]byte{}, files: map[string]fileID{}}
	for _, s := range section.Split(side) {
		if IsSection(s.Name) {
			r.sections[s.Name] = s.Payload
		}
	}
	r.shared = r.sections[sharedSection]
	r.budget = budgetPerByte * (len(side) + len(module))
	if err := r.read(); err != nil {
		return nil, err
	}
	return r.Info, nil
}

// Frame is a function, and a place in its source. What is not known is zero.
type Frame struct {
	// Function is a linkage name if there is one, which may be mangled.
	Function     string
	File         string
	Line, Column int
	Inlined      bool // into the next frame
	// Others holds places whose code was merged with this one's, so that any of them may be meant.
	Others []Line
}

// Frames returns the function that the byte at offset comes from, then those that it was inlined into.
func (d *Info) Frames(offset uint32) []Frame {
	address := offset - d.code.offset
	at := d.rowAt(address).place
	var frames []Frame
	for scope := d.scopeAt(address); scope != nil; scope = scope.parent {
		if scope.tag == dwarf.TagInlinedSubroutine || scope.tag == dwarf.TagSubprogram {
			frames = append(frames, Frame{
				Function: d.name(scope), File: d.paths[at.file], Line: int(at.line), Column: int(at.column), Inlined: scope.tag != dwarf.TagSubprogram,
			})
			at = scope.callSite()
		}
		if scope.tag == dwarf.TagSubprogram {
			break
		}
	}
	if frames == nil && at.file != 0 {
		frames = []Frame{{File: d.paths[at.file], Line: int(at.line), Column: int(at.column)}}
	}
	return frames
}

// attrMIPSLinkageName is the linkage name before version 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

func (d *Info) name(e *entry) string {
	const longestChain = 8
	name := ""
	for range longestChain {
		for _, a := range e.attrs {
			if a.name == dwarf.AttrLinkageName || a.name == attrMIPSLinkageName {
				return a.text
			} else if a.name == dwarf.AttrName && name == "" {
				name = a.text
			}
		}
		next := d.target(e, dwarf.AttrAbstractOrigin)
		if next == nil {
			next = d.target(e, dwarf.AttrSpecification)
		}
		if e = next; e == nil {
			break
		}
	}
	return name
}

// Line is the place of the bytes from Offset up to the next Line. File is empty where there is none.
type Line struct {
	Offset       uint32
	File         string
	Line, Column int
}

// Lines returns the line tables, by rising offset.
func (d *Info) Lines() []Line { return d.lines(d.rows, d.code.offset) }

func (d *Info) lines(rows []row, codeOffset uint32) []Line {
	lines := make([]Line, len(rows))
	for i, r := range rows {
		if lines[i].Offset = codeOffset + r.address; r.line != 0 {
			lines[i].File, lines[i].Line, lines[i].Column = d.paths[r.file], int(r.line), int(r.column)
		}
	}
	return lines
}
