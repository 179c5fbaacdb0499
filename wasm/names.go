package wasm

import (
	"maps"
	"slices"
)

// The custom sections whose contents live on the items that they describe.
const (
	nameSection = "name"
	hintSection = "metadata.code.branch_hint"
)

// The subsections of the name section that do not name the items of a space.
const (
	moduleNames = 0
	localNames  = 2
	fieldNames  = 10
	lastNames   = 11
)

// namedSpaces gives the space that each other subsection names. Labels' names are dropped.
var namedSpaces = map[byte]Space{
	1: FuncSpace, 4: TypeSpace, 5: TableSpace, 6: MemorySpace, 7: GlobalSpace, 8: ElemSpace, 9: DataSpace, 11: TagSpace,
}

// annotate reads names and branch hints. A fault in a custom section does not
// make a module invalid, so whatever cannot be read is left out.
func (d *decoder) annotate(data []byte, sections []Section) {
	for _, s := range sections {
		switch d.enter(data, s); s.Name {
		case nameSection:
			for d.more() {
				id := d.byte()
				d.m.readNames(id, &reader{buf: d.bytes()})
			}
		case hintSection:
			d.each("functions", MaxItems, d.hints)
		}
	}
}

func (m *Module) readNames(id byte, r *reader) {
	switch id {
	case moduleNames:
		m.Name = r.name()
	case localNames:
		r.nestedNames(len(m.Funcs), func(f, local uint32, name string) {
			fn := &m.Funcs[f]
			if fn.LocalNames == nil {
				fn.LocalNames = map[LocalIdx]string{}
			}
			fn.LocalNames[LocalIdx(local)] = name
		})
	case fieldNames:
		r.nestedNames(len(m.Types), func(t, field uint32, name string) {
			if fields := m.Types[t].Fields; field < uint32(len(fields)) {
				fields[field].Name = name
			}
		})
	default:
		if s, ok := namedSpaces[id]; ok {
			r.nameMap(m.Len(s), func(index uint32, name string) { *m.nameField(s, index) = name })
		}
	}
}

// nameMap passes on the names of the indices below bound.
func (r *reader) nameMap(bound int, set func(index uint32, name string)) {
	r.each("names", MaxItems, func() {
		if index, name := r.u32(), r.name(); name != "" && index < uint32(bound) {
			set(index, name)
		}
	})
}

func (r *reader) nestedNames(bound int, set func(outer, inner uint32, name string)) {
	r.each("names", MaxItems, func() {
		outer := r.u32()
		r.nameMap(MaxLocals, func(inner uint32, name string) {
			if outer < uint32(bound) {
				set(outer, inner, name)
			}
		})
	})
}

// hints reads one function's hints, whose offsets count from its locals.
func (d *decoder) hints() {
	index := d.u32()
	d.each("hints", MaxFileSize, func() {
		offset, value := d.u32(), d.bytes()
		if index >= uint32(len(d.m.Funcs)) || len(value) != 1 || value[0] > 1 {
			return
		}
		fn := &d.m.Funcs[index]
		offset -= fn.Offset - d.m.places.items[FuncSpace][index]
		if n := len(fn.Hints); offset < uint32(len(fn.Body)) && (n == 0 || fn.Hints[n-1].Offset < offset) {
			fn.Hints = append(fn.Hints, BranchHint{Offset: offset, Hint: Unlikely + Hint(value[0])})
		}
	})
}

// sparseList encodes a list of indexed entries whose length is not known ahead.
type sparseList struct {
	count   int
	entries []byte
}

func (l *sparseList) add(index int, entry []byte) {
	if len(entry) > 0 {
		l.count++
		l.entries = append(appendUnsigned(l.entries, index), entry...)
	}
}

func (l *sparseList) addName(index int, name string) {
	if name != "" {
		l.count++
		l.entries = appendBytes(appendUnsigned(l.entries, index), name)
	}
}

// encoded returns nil for an empty list.
func (l *sparseList) encoded() []byte {
	if l.count == 0 {
		return nil
	}
	return append(appendUnsigned(nil, l.count), l.entries...)
}

// encodeNames returns the contents of the name section, or nil if nothing has a name.
func (m *Module) encodeNames() []byte {
	var b []byte
	if m.Name != "" {
		b = appendBytes(append(b, moduleNames), appendBytes(nil, m.Name))
	}
	for id := byte(moduleNames + 1); id <= lastNames; id++ {
		if list := m.nameList(id); list.count > 0 {
			b = appendBytes(append(b, id), list.encoded())
		}
	}
	return b
}

func (m *Module) nameList(id byte) (list sparseList) {
	switch s, ok := namedSpaces[id]; {
	case ok:
		for i := range m.Len(s) {
			list.addName(i, m.NameOf(s, uint32(i)))
		}
	case id == localNames:
		for i := range m.Funcs {
			var locals sparseList
			for _, local := range slices.Sorted(maps.Keys(m.Funcs[i].LocalNames)) {
				locals.addName(int(local), m.Funcs[i].LocalNames[local])
			}
			list.add(i, locals.encoded())
		}
	case id == fieldNames:
		for i := range m.Types {
			var fields sparseList
			for j, field := range m.Types[i].Fields {
				fields.addName(j, field.Name)
			}
			list.add(i, fields.encoded())
		}
	}
	return list
}

// encodeHints returns the contents of the branch hint section, or nil if there are no hints.
func (m *Module) encodeHints() []byte {
	var funcs sparseList
	for i := range m.Funcs {
		fn := &m.Funcs[i]
		if len(fn.Hints) == 0 {
			continue
		}
		var hints sparseList
		localsSize := fn.Size() - len(fn.Body)
		for _, h := range fn.Hints {
			hints.add(localsSize+int(h.Offset), []byte{1, bit(h.Hint == Likely, 1)})
		}
		funcs.add(i, hints.encoded())
	}
	return funcs.encoded()
}
