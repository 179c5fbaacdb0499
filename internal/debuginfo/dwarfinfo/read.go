package dwarfinfo

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
)

const (
	// budgetPerByte bounds what a file may expand to, since any number of entries can name one long string or list.
	budgetPerByte = 100
	maxDepth      = 2000
)

var errTooLarge = errors.New("it expands to far more than its size")

type reader struct {
	*Info
	sections map[string][]byte
	data     *dwarf.Data
	budget   int
	files    map[string]fileID
	abbrevs  map[uint64]abbrevTable // by offset

	attrs     []attr // room for those of the next entries
	sequences [][]row
	ranges    []scopeRange
	fitting   int       // functions that end where one of the module's does, less those that do not
	skimmed   []skimmed // by rising offset
	wanted    []uint32  // the offsets that entries refer to
}

// unitReader reads the entries of one unit.
type unitReader struct {
	*reader
	unit      *unit
	abbrevs   abbrevTable
	refSize   int    // of a reference to another unit
	addresses []byte // its part of .debug_addr
	decoder   *dwarf.Reader
}

func (r *reader) spend(n int) error {
	if r.budget -= n; r.budget < 0 {
		return errTooLarge
	}
	return nil
}

func (r *reader) read() (err error) {
	s := r.sections
	if s[".debug_types"] != nil {
		return errTypeUnits
	}
	if r.data, err = dwarf.New(s[".debug_abbrev"], nil, nil, s[infoSection], s[".debug_line"], nil, s[".debug_ranges"], s[".debug_str"]); err != nil {
		return err
	}
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_str_offsets", ".debug_rnglists"} {
		if err := r.data.AddSection(name, s[name]); err != nil {
			return err
		}
	}
	r.abbrevs = map[uint64]abbrevTable{}
	for c := at(s[infoSection], 0); len(c.rest) > 0; {
		length := c.fixed(4)
		if length == 0xffffffff {
			return errors.New("wopt does not read the 64-bit format")
		}
		body := &cursor{rest: c.take(length)}
		if err := r.readUnit(body, len(s[infoSection])-len(c.rest)); err != nil {
			return err
		}
	}
	if r.fitting < 0 {
		return errors.New("it describes other code, so an earlier tool has left it stale")
	}
	if err := r.readWanted(); err != nil {
		return err
	}
	r.indexRows()
	r.indexScopes()
	return nil
}

var (
	errTypeUnits = errors.New("wopt does not read type units; build without -fdebug-types-section")
	errSplit     = errors.New("wopt does not read .dwo files; build without -gsplit-dwarf")
)

const (
	unitCompile, unitType, unitPartial = 1, 2, 3

	attrGNUDwoName dwarf.Attr = 0x2130
)

// readUnit reads the unit that c holds, which ends at the given offset.
func (r *reader) readUnit(c *cursor, end int) error {
	u := &unit{version: int(c.fixed(2))}
	kind, abbrevs := uint64(unitCompile), uint64(0)
	if u.version >= 5 {
		kind, u.addressSize, abbrevs = c.fixed(1), int(c.fixed(1)), c.fixed(4)
	} else {
		abbrevs, u.addressSize = c.fixed(4), int(c.fixed(1))
	}
	switch {
	case c.short || u.addressSize != 4 && u.addressSize != 8:
		return fmt.Errorf("the unit that ends at %#x of .debug_info has a damaged header", end)
	case kind == unitType:
		return errTypeUnits
	case kind != unitCompile && kind != unitPartial:
		return errSplit
	}
	entries := &unitReader{reader: r, unit: u, abbrevs: r.abbrevTable(abbrevs), refSize: 4, decoder: r.data.Reader()}
	if u.version == 2 {
		entries.refSize = u.addressSize
	}
	u.version, r.units = max(u.version, 4), append(r.units, u)
	return entries.readTree(span{uint32(end - len(c.rest)), uint32(end)}, nil, 0)
}

// readTree reads the entry at the start of s, and those below it. Only the tree of a whole unit skims functions.
func (r *unitReader) readTree(s span, outer *entry, depth int) error {
	c, parent := at(r.sections[infoSection][:s.end], uint64(s.start)), outer
	offset := func() uint32 { return s.end - uint32(len(c.rest)) }
	for first := true; first || parent != outer; first = false {
		start := offset()
		a := r.skim(c)
		switch {
		case c.short || a == nil && first:
			return fmt.Errorf("the entry at %#x of .debug_info is damaged or cut short", start)
		case a == nil:
			parent, depth = parent.parent, depth-1
			continue
		case depth > maxDepth:
			return fmt.Errorf("its entries nest more than %d deep", maxDepth)
		}
		// A class needs its virtual functions, with code or without.
		optional := a.tag == dwarf.TagSubprogram && !a.virtual && outer == nil && !first
		var raw *dwarf.Entry
		var ranges [][2]uint64
		var err error
		if a.code || !optional {
			raw, ranges, err = r.decode(start, a)
		}
		if optional && err == nil && !slices.ContainsFunc(ranges, isLive) && r.skimFunction(c, a) {
			r.skimmed = append(r.skimmed, skimmed{span{start, offset()}, r, parent, depth})
			continue
		} else if raw == nil && err == nil {
			raw, ranges, err = r.decode(start, a)
		}
		if err != nil {
			return err
		}
		e, err := r.readEntry(raw, a, parent)
		if err != nil {
			return err
		}
		if e.concrete {
			r.addScope(e, ranges, depth)
		}
		if a.children {
			parent, depth = e, depth+1
		}
	}
	return nil
}

// hasScope reports whether such an entry is a function, block or inlined call that has, or had, code.
func (a *abbrev) hasScope() bool {
	return a.code && (a.tag == dwarf.TagSubprogram || a.tag == dwarf.TagInlinedSubroutine || a.tag == dwarf.TagLexDwarfBlock)
}

// decode returns the entry at an offset, and its ranges if it has a scope.
func (r *unitReader) decode(offset uint32, a *abbrev) (raw *dwarf.Entry, ranges [][2]uint64, err error) {
	r.decoder.Seek(dwarf.Offset(offset))
	if raw, err = r.decoder.Next(); err == nil && a.hasScope() {
		ranges, err = r.data.Ranges(raw)
	}
	return raw, ranges, cmp.Or(err, r.spend(16*len(ranges)))
}

func (r *unitReader) readEntry(raw *dwarf.Entry, abbrev *abbrev, parent *entry) (*entry, error) {
	e := &entry{tag: raw.Tag, unit: r.unit, parent: parent, concrete: abbrev.hasScope()}
	if r.entries[raw.Offset] = e; parent != nil {
		parent.children = append(parent.children, e)
	} else if err := r.beginUnit(raw, e); err != nil {
		return nil, err
	}
	size := 0
	if cap(r.attrs) < len(raw.Field) {
		r.attrs = make([]attr, 0, max(len(raw.Field), 1<<10))
	}
	for i, field := range raw.Field {
		if a, ok := r.attr(field, abbrev.forms[i]); ok {
			if a.form == formRef4 {
				r.wanted = append(r.wanted, uint32(a.number))
			}
			r.attrs, size = append(r.attrs, a), size+len(a.text)
		} else if field.Class == dwarf.ClassReferenceSig {
			return nil, errTypeUnits
		}
	}
	e.attrs, r.attrs = slices.Clip(r.attrs), r.attrs[len(r.attrs):]
	return e, r.spend(size + len(raw.Field))
}

func (r *unitReader) beginUnit(raw *dwarf.Entry, root *entry) error {
	if raw.AttrField(attrGNUDwoName) != nil {
		return errSplit
	} else if raw.Tag != dwarf.TagCompileUnit && raw.Tag != dwarf.TagPartialUnit {
		return fmt.Errorf("the entry at %#x of .debug_info is not a unit", raw.Offset)
	}
	base, _ := raw.Val(dwarf.AttrAddrBase).(int64)
	r.unit.root, r.addresses = root, at(r.sections[".debug_addr"], uint64(base)).rest
	r.unit.dir, _ = raw.Val(dwarf.AttrCompDir).(string)
	return r.readLines(raw)
}

// ofTheCode lists the attributes that describe the input's code or the input's sections.
var ofTheCode = []dwarf.Attr{
	dwarf.AttrSibling, dwarf.AttrHighpc, dwarf.AttrEntrypc, dwarf.AttrFrameBase, dwarf.AttrStartScope, dwarf.AttrCompDir,
	dwarf.AttrCallAllCalls, dwarf.AttrCallAllSourceCalls, dwarf.AttrCallAllTailCalls,
	0x2116, 0x2117, 0x2118, // GNU's forms of the last three
	0x2119, 0x2134, // GNU's macros and public names
}

// attr converts a field, unless it cannot be true of other code. Addresses, and offsets in other sections, never are.
func (r *unitReader) attr(field dwarf.Field, original form) (a attr, ok bool) {
	a.name = field.Attr
	switch value := field.Val.(type) {
	case string:
		a.form, a.text, ok = formStrp, value, true
	case bool:
		a.form, ok = formFlagPresent, value
	case dwarf.Offset:
		a.form, a.number, ok = formRef4, uint64(value), true
	case int64:
		a.form, a.number, ok = original, uint64(value), field.Class == dwarf.ClassConstant
		if original.width() == 0 && original != formUdata {
			a.form = formSdata
		}
	case []byte:
		a.form, a.text, ok = formBlock, string(value), true
		if field.Class == dwarf.ClassExprLoc {
			a.form = formExprloc
			a.text, ok = r.staticExpression(value)
		} else if original == formData16 {
			a.form = formData16
		}
	}
	return a, ok && !slices.Contains(ofTheCode, a.name)
}

// scopeRange is one range of a function, a block or an inlined call.
type scopeRange struct {
	span
	depth int
	scope *entry
}

// isLive reports whether a range has code. A linker leaves those of dead code at 0 or near 2^32.
func isLive(r [2]uint64) bool { return r[0] > 0 && r[0] < r[1] && r[1] < 1<<31 }

// addScope notes the ranges of e that lie in a function.
func (r *reader) addScope(e *entry, ranges [][2]uint64, depth int) {
	function := e
	for function != nil && function.tag != dwarf.TagSubprogram {
		function = function.parent
	}
	slices.SortFunc(ranges, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
	for _, pair := range ranges {
		if !isLive(pair) {
			continue
		}
		s := span{uint32(pair[0]), uint32(pair[1])}
		f := r.code.funcAt(s.start)
		if e == function && f < len(r.code.funcs) && s.end == r.code.funcs[f].end {
			r.fitting++
		} else if e == function {
			r.fitting--
		}
		// The ranges inside a dead function may count from 0.
		if f == len(r.code.funcs) || s.end > r.code.funcs[f].end || function == nil || e != function && function.spans == nil {
			continue
		}
		if last := len(r.ranges) - 1; last >= 0 && r.ranges[last].scope == e && r.ranges[last].end >= s.start {
			r.ranges[last].end = max(r.ranges[last].end, s.end)
		} else {
			r.ranges = append(r.ranges, scopeRange{s, depth, e})
		}
		if e == function {
			e.spans = append(e.spans, s)
		}
	}
}

// scoped gives the innermost scope, or nil, from an address up to the next.
type scoped struct {
	address uint32
	scope   *entry
}

func (r *reader) indexScopes() {
	slices.SortStableFunc(r.ranges, func(a, b scopeRange) int { return cmp.Or(cmp.Compare(a.start, b.start), a.depth-b.depth) })
	open := []scopeRange{{span: span{end: 1<<32 - 1}}}
	closeUpTo := func(address uint32) {
		for last := len(open) - 1; open[last].end <= address; last-- {
			r.scopes = append(r.scopes, scoped{open[last].end, open[last-1].scope})
			open = open[:last]
		}
	}
	for _, s := range r.ranges {
		closeUpTo(s.start)
		s.end, s.scope.spans = min(s.end, open[len(open)-1].end), nil
		open, r.scopes = append(open, s), append(r.scopes, scoped{s.start, s.scope})
	}
	closeUpTo(1 << 31)
}

func (d *Info) scopeAt(address uint32) *entry {
	i, _ := slices.BinarySearchFunc(d.scopes, address, func(s scoped, address uint32) int { return after(s.address, address) })
	if i == 0 {
		return nil
	}
	return d.scopes[i-1].scope
}

// after makes a binary search find the first item past an address.
func after(item, address uint32) int { return cmp.Or(cmp.Compare(item, address), -1) }
