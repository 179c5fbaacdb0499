package dwarfinfo

import (
	"cmp"
	"debug/dwarf"
	"slices"
)

// A linker drops dead functions but not their entries, which can be most of a library's DWARF. So the
// entries of a function without code are only skimmed, and are read if another entry refers to one of them.

// abbrev is what debug/dwarf hides of an abbreviation.
type abbrev struct {
	tag      dwarf.Tag
	children bool
	forms    []form // that of a constant tells its sign
	// These say which attributes it has.
	code, location, virtual bool
}

// abbrevTable holds abbreviations by their codes.
type abbrevTable map[uint64]*abbrev

func (r *reader) abbrevTable(offset uint64) abbrevTable {
	if r.abbrevs[offset] != nil {
		return r.abbrevs[offset]
	}
	table, c := abbrevTable{}, at(r.sections[".debug_abbrev"], offset)
	for code := c.leb(); code != 0; code = c.leb() {
		a := &abbrev{tag: dwarf.Tag(c.leb()), children: c.fixed(1) != 0}
		for name, f := dwarf.Attr(c.leb()), c.leb(); uint64(name)|f != 0; name, f = dwarf.Attr(c.leb()), c.leb() {
			if a.forms = append(a.forms, form(f)); f == uint64(formImplicitConst) {
				c.leb()
			}
			a.code = a.code || name == dwarf.AttrLowpc || name == dwarf.AttrRanges
			a.location, a.virtual = a.location || name == dwarf.AttrLocation, a.virtual || name == dwarf.AttrVirtuality
		}
		table[code] = a
	}
	r.abbrevs[offset] = table
	return table
}

// skim moves c past an entry and returns its abbreviation, or nil for the end of a list. A damaged entry makes c short.
func (r *unitReader) skim(c *cursor) *abbrev {
	code := c.leb()
	a := r.abbrevs[code]
	if a == nil {
		c.short = c.short || code != 0
		return nil
	}
	for _, f := range a.forms {
		if r.budget--; f == formIndirect {
			f = form(c.leb())
		}
		r.skipValue(c, f)
	}
	return a
}

func (r *unitReader) skipValue(c *cursor, f form) {
	switch f {
	case formFlagPresent, formImplicitConst:
	case formAddr:
		c.take(uint64(r.unit.addressSize))
	case formRefAddr:
		c.take(uint64(r.refSize))
	case formString:
		c.text()
	case formBlock, formExprloc:
		c.take(c.leb())
	case formBlock1:
		c.take(c.fixed(1))
	case formBlock2:
		c.take(c.fixed(2))
	case formBlock4:
		c.take(c.fixed(4))
	case formSdata, formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx:
		c.leb()
	default:
		size := cmp.Or(f.width(), int(indexWidths[f]))
		c.short = c.short || size == 0
		c.take(uint64(size))
	}
}

// skimmed is a function whose entries are yet to be read.
type skimmed struct {
	span   // in .debug_info
	unit   *unitReader
	parent *entry // nil once it is read
	depth  int
}

// skimFunction moves c past the children of a function without code. It returns false, and leaves
// c as it was, if they hold another function's code or, unless the function is dead, a static variable.
func (r *unitReader) skimFunction(c *cursor, function *abbrev) bool {
	ahead := *c
	for depth := 1; depth > 0 && function.children; {
		switch a := r.skim(&ahead); {
		case ahead.short || r.budget < 0:
			return false
		case a == nil:
			depth--
		case a.code && a.tag == dwarf.TagSubprogram, a.location && !function.code:
			return false
		case a.children:
			depth++
		}
	}
	*c = ahead
	return true
}

// readWanted reads the skimmed functions that entries refer to, and in turn those that they refer to.
func (r *reader) readWanted() error {
	for i := 0; i < len(r.wanted); i++ {
		offset := r.wanted[i]
		k, _ := slices.BinarySearchFunc(r.skimmed, offset, func(s skimmed, offset uint32) int { return after(s.end, offset) })
		if k == len(r.skimmed) || r.skimmed[k].start > offset || r.skimmed[k].parent == nil {
			continue
		}
		s := r.skimmed[k]
		r.skimmed[k].parent = nil
		if err := s.unit.readTree(s.span, s.parent, s.depth); err != nil {
			return err
		}
	}
	return nil
}
