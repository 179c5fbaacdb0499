package wasm

import "slices"

// places holds the offsets of a decoded module's items, for error messages.
type places struct {
	items   [NumSpaces][]uint32
	exports []uint32
	start   uint32
}

// decoder reads one section at a time into a module.
type decoder struct {
	reader
	m         *Module
	codeSize  int // of the code section
	bodies    int
	dataCount int // or -1 if there is no such section
	instrs    []Instr
}

// Decode reads a module in the binary format. Bodies stay encoded and, like
// data segments and custom sections, alias data. Validate checks them, and all
// else that needs more than syntax. An error is an *Error.
func Decode(data []byte) (*Module, error) {
	sections, err := Sections(data)
	if err != nil {
		return nil, err
	}
	d := decoder{m: &Module{places: &places{}}, dataCount: -1}
	for _, s := range sections {
		if s.ID == CodeSection {
			d.codeSize = s.End - s.Payload
		} else if s.Name == "linking" {
			return nil, objectFileError(s)
		}
	}
	last := CustomSection
	for _, s := range sections {
		d.enter(data, s)
		if s.ID != CustomSection {
			last = s.ID
			d.contents(s.ID)
		} else if s.Name != nameSection && s.Name != hintSection {
			d.m.Customs = append(d.m.Customs, Custom{Name: s.Name, Bytes: d.buf, After: last})
		}
		if !d.ok() {
			return nil, d.err
		}
	}
	if err := d.checkCounts(len(data)); err != nil {
		return nil, err
	}
	d.annotate(data, sections)
	return d.m, nil
}

func (d *decoder) enter(data []byte, s Section) {
	d.reader = reader{buf: data[s.Payload:s.End:s.End], base: s.Payload}
}

func (d *decoder) contents(id SectionID) {
	switch id {
	case TypeSection:
		d.each("type groups", MaxItems, d.typeGroup)
	case ImportSection:
		d.imports()
	case FunctionSection:
		d.functions()
	case TableSection:
		d.each("tables", MaxItems, d.table)
	case MemorySection:
		d.each("memories", MaxItems, func() { d.memory(nil) })
	case TagSection:
		d.each("tags", MaxItems, func() { d.tag(nil) })
	case GlobalSection:
		d.each("globals", MaxItems, func() { d.global(nil) })
	case ExportSection:
		d.each("exports", MaxItems, d.export)
	case StartSection:
		d.m.places.start = uint32(d.offset())
		d.m.Start, d.m.HasStart = FuncIdx(d.u32()), true
	case ElementSection:
		d.each("element segments", MaxItems, d.elem)
	case DataCountSection:
		d.dataCount = int(min(d.u32(), MaxItems+1))
	case CodeSection:
		d.code()
	case DataSection:
		d.each("data segments", MaxItems, d.data)
	}
	if d.more() {
		d.malformed(d.pos, "section size mismatch: the %v section has %d bytes too many", id, len(d.buf)-d.pos)
	}
}

// each reads a list. Room is made item by item, so a false count costs nothing.
func (r *reader) each(what string, limit int, item func()) {
	for n := r.count(what, limit); n > 0 && r.ok(); n-- {
		item()
	}
}

// place records that the next item of space s starts here.
func (d *decoder) place(s Space) {
	items := &d.m.places.items[s]
	if *items = append(*items, uint32(d.offset())); len(*items) > MaxItems {
		d.pastLimit(d.pos, s.String()+" entries", uint64(len(*items)), MaxItems)
	}
}

// checkCounts compares what one section announces with what another holds.
func (d *decoder) checkCounts(fileSize int) *Error {
	m := d.m
	if d.bodies != len(m.Funcs)-m.NumImports(FuncSpace) {
		return &Error{Offset: fileSize, Cause: "unexpected end of file: functions are declared, but there is no code section", Advice: adviceCutShort}
	}
	if d.dataCount > 0 && len(m.Datas) == 0 {
		return &Error{Offset: fileSize, Cause: "unexpected end of file: the data count section announces segments that are missing", Advice: adviceCutShort}
	}
	if d.dataCount >= 0 && d.dataCount != len(m.Datas) {
		return &Error{Offset: int(m.places.items[DataSpace][0]), Cause: "data count and data section have inconsistent lengths", Advice: adviceDamaged}
	}
	if d.dataCount < 0 {
		if in, ok := m.firstDataUse(); ok {
			return &Error{Offset: int(in.Pos), Cause: "data count section required by " + in.Op.String(), Advice: adviceInvalid}
		}
	}
	return nil
}

// minBodySize counts a body's size, its number of local runs and its end.
const minBodySize = 3

func (d *decoder) functions() {
	n := d.count("functions", MaxItems)
	if n*minBodySize > d.codeSize {
		if d.codeSize == 0 {
			d.refuse(0, adviceCutShort, "functions are declared, but there is no code section")
		}
		d.malformed(0, "function and code section have inconsistent lengths")
		return
	}
	d.m.Funcs = slices.Grow(d.m.Funcs, n)
	for ; n > 0 && d.ok(); n-- {
		d.function(nil)
	}
}

func (d *decoder) code() {
	funcs := d.m.Funcs[d.m.NumImports(FuncSpace):]
	if d.bodies = d.count("bodies", MaxItems); d.bodies != len(funcs) {
		d.malformed(0, "function and code section have inconsistent lengths: %d and %d", len(funcs), d.bodies)
	}
	for i := 0; i < len(funcs) && d.ok(); i++ {
		entry := reader{buf: d.bytes()}
		entry.base = d.offset() - len(entry.buf)
		// Errors and branch hints count from here, rather than from the function section.
		d.m.places.items[FuncSpace][len(d.m.Funcs)-len(funcs)+i] = uint32(entry.base)
		funcs[i].Locals = entry.locals()
		funcs[i].Body, funcs[i].Offset = entry.buf[entry.pos:], uint32(entry.offset())
		d.adopt(&entry)
	}
}

func (r *reader) locals() []LocalRun {
	var runs []LocalRun
	start, total := r.pos, uint64(0)
	r.each("runs of locals", MaxFileSize, func() {
		run := LocalRun{Count: r.u32(), Type: r.valType()}
		runs = append(runs, run)
		if total += uint64(run.Count); total > MaxLocals {
			r.pastLimit(start, "locals", total, MaxLocals)
		}
	})
	return runs
}
