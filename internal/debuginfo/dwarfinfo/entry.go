package dwarfinfo

import "debug/dwarf"

// A unit is a compilation unit.
type unit struct {
	root                 *entry
	version, addressSize int
	dir                  string   // of the compilation
	files                []fileID // by their numbers in the unit

	// These are of the output.
	numbers map[fileID]int // undoes files
	rows    []row
	spans   []span
}

// An entry is a debugging information entry.
type entry struct {
	tag      dwarf.Tag
	offset   uint32 // in the output
	unit     *unit
	parent   *entry
	children []*entry
	attrs    []attr // none that holds an address of code, or that is true only of the input's code
	concrete bool   // it is a function, block or inlined call that has, or had, code

	// These are of the output.
	kept      bool
	origin    *entry   // of an instance
	spans     []span   // of an instance
	instances []*entry // of a function
}

// An attr is an attribute, with the form that it is written in.
type attr struct {
	name   dwarf.Attr
	form   form
	number uint64 // a constant, or the offset of an entry in the input
	text   string // a string, a block or an expression
}

type form uint8

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef4          form = 0x13
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
)

// indexWidths gives the bytes of the forms of a fixed size that name an entry, a string or an address.
var indexWidths = [256]uint8{
	formStrp: 4, formLineStrp: 4,
	0x11: 1, 0x12: 2, formRef4: 4, 0x14: 8, 0x20: 8, // ref1 to ref8, ref_sig8
	0x25: 1, 0x26: 2, 0x27: 3, 0x28: 4, // strx1 to strx4
	0x29: 1, 0x2a: 2, 0x2b: 3, 0x2c: 4, // addrx1 to addrx4
}

// width returns the bytes of a constant, or zero if its form does not fix them.
func (f form) width() int {
	switch f {
	case formData1, formFlag:
		return 1
	case formData2:
		return 2
	case formData4, formSecOffset:
		return 4
	case formData8:
		return 8
	case formData16:
		return 16
	}
	return 0
}

// find returns the zero attr if e has none of that name.
func (e *entry) find(name dwarf.Attr) attr {
	for _, a := range e.attrs {
		if a.name == name {
			return a
		}
	}
	return attr{}
}

func (e *entry) isVariable() bool {
	return e.tag == dwarf.TagVariable || e.tag == dwarf.TagFormalParameter
}

// callSite returns where an inlined call stood.
func (e *entry) callSite() place {
	file := e.find(dwarf.AttrCallFile)
	if file.name == 0 || file.number >= uint64(len(e.unit.files)) {
		return place{}
	}
	return place{e.unit.files[file.number], uint32(e.find(dwarf.AttrCallLine).number), uint32(e.find(dwarf.AttrCallColumn).number)}
}

// target returns the entry that an attribute of e refers to, or nil.
func (d *Info) target(e *entry, name dwarf.Attr) *entry {
	if a := e.find(name); a.form == formRef4 {
		return d.entries[dwarf.Offset(a.number)]
	}
	return nil
}
