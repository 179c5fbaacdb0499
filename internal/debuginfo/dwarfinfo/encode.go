package dwarfinfo

import (
	"debug/dwarf"
	"encoding/binary"

	"wopt/wasm"
)

// encoder writes sections. All units share one table of abbreviations.
type encoder struct {
	*Info
	globals map[wasm.GlobalIdx]wasm.GlobalIdx

	info, abbrev, str, line, ranges, rnglists []byte

	codes      map[string]uint64 // of abbreviations
	strings    map[string]uint64
	references []reference

	unitStart      int
	shape, content []byte // of the current entry
}

// A reference is four bytes of .debug_info that get an entry's offset, less base.
type reference struct {
	at, base int
	to       *entry
}

func (d *Info) encode(globals map[wasm.GlobalIdx]wasm.GlobalIdx) []wasm.Custom {
	w := &encoder{Info: d, globals: globals, codes: map[string]uint64{}, strings: map[string]uint64{}}
	for _, u := range d.units {
		w.unit(u)
	}
	for _, ref := range w.references {
		binary.LittleEndian.PutUint32(w.info[ref.at:], ref.to.offset-uint32(ref.base))
	}
	var sections []wasm.Custom
	for _, s := range []wasm.Custom{
		{Name: ".debug_abbrev", Bytes: append(w.abbrev, 0)}, {Name: infoSection, Bytes: w.info}, {Name: ".debug_str", Bytes: w.str},
		{Name: ".debug_line", Bytes: w.line}, {Name: ".debug_ranges", Bytes: w.ranges}, {Name: ".debug_rnglists", Bytes: w.rnglists},
	} {
		if len(s.Bytes) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

func (w *encoder) unit(u *unit) {
	lines := attr{name: dwarf.AttrStmtList, form: formSecOffset, number: uint64(len(w.line))}
	w.line = u.appendLineTable(w.line, w.paths)
	if u.root.attrs, u.root.spans = append(u.root.attrs, lines), u.spans; u.dir != "" {
		u.root.attrs = append(u.root.attrs, attr{name: dwarf.AttrCompDir, form: formStrp, text: u.dir})
	}
	w.unitStart = len(w.info)
	w.info = appendFixed(append(w.info, 0, 0, 0, 0), uint64(u.version), 2)
	if u.version < 5 {
		w.info = append(w.info, 0, 0, 0, 0, byte(u.addressSize))
		w.entry(u.root)
	} else {
		kind, lists := byte(unitCompile), len(w.rnglists)
		if u.root.tag == dwarf.TagPartialUnit {
			kind = unitPartial
		}
		w.info = append(w.info, kind, byte(u.addressSize), 0, 0, 0, 0)
		w.rnglists = append(w.rnglists, 0, 0, 0, 0, 5, 0, byte(u.addressSize), 0, 0, 0, 0, 0)
		w.entry(u.root)
		endLength(w.rnglists, lists)
	}
	endLength(w.info, w.unitStart)
}

func (w *encoder) entry(e *entry) {
	origin := w.resolve(e.origin)
	w.shape, w.content = append(binary.AppendUvarint(w.shape[:0], uint64(e.tag)), 0), w.content[:0]
	if len(e.children) > 0 {
		w.shape[len(w.shape)-1] = 1
	}
	references := len(w.references)
	if e.tag != dwarf.TagLexDwarfBlock {
		w.reference(e, dwarf.AttrAbstractOrigin, origin)
	}
	for _, a := range e.attrs {
		w.attr(e, a)
	}
	w.spans(e)
	if w.codes[string(w.shape)] == 0 {
		code := uint64(len(w.codes) + 1)
		w.codes[string(w.shape)] = code
		w.abbrev = append(append(binary.AppendUvarint(w.abbrev, code), w.shape...), 0, 0)
	}
	e.offset = uint32(len(w.info))
	w.info = binary.AppendUvarint(w.info, w.codes[string(w.shape)])
	for i := range w.references[references:] {
		w.references[references+i].at += len(w.info)
	}
	w.info = append(w.info, w.content...)
	for _, child := range e.children {
		w.entry(child)
	}
	if len(e.children) > 0 {
		w.info = append(w.info, 0)
	}
}

// resolve returns the entry of the output that stands for e, or nil.
func (w *encoder) resolve(e *entry) *entry {
	const longestChain = 8
	for range longestChain {
		if e == nil || e.kept {
			return e
		}
		e = w.target(e, dwarf.AttrAbstractOrigin)
	}
	return nil
}

func (w *encoder) declare(name dwarf.Attr, f form) {
	w.shape = append(binary.AppendUvarint(w.shape, uint64(name)), byte(f))
}

func (w *encoder) reference(from *entry, name dwarf.Attr, to *entry) {
	if to == nil {
		return
	}
	ref, f := reference{at: len(w.content), to: to}, formRefAddr
	if to.unit == from.unit {
		ref.base, f = w.unitStart, formRef4
	}
	w.declare(name, f)
	w.references, w.content = append(w.references, ref), append(w.content, 0, 0, 0, 0)
}

func (w *encoder) attr(e *entry, a attr) {
	switch a.form {
	case formRef4:
		w.reference(e, a.name, w.resolve(w.entries[dwarf.Offset(a.number)]))
		return
	case formExprloc:
		var ok bool
		if a.text, ok = renumberGlobals(a.text, e.unit.addressSize, w.globals); !ok {
			return
		}
		fallthrough
	case formBlock:
		w.content = append(binary.AppendUvarint(w.content, uint64(len(a.text))), a.text...)
	case formData16:
		w.content = append(w.content, a.text...)
	case formStrp:
		offset, ok := w.strings[a.text]
		if !ok {
			offset = uint64(len(w.str))
			w.strings[a.text], w.str = offset, appendText(w.str, a.text)
		}
		w.content = appendFixed(w.content, offset, 4)
	case formAddr:
		w.content = appendFixed(w.content, a.number, e.unit.addressSize)
	case formUdata:
		w.content = binary.AppendUvarint(w.content, a.number)
	case formSdata:
		w.content = appendSigned(w.content, int64(a.number))
	default:
		w.content = appendFixed(w.content, a.number, a.form.width())
	}
	w.declare(a.name, a.form)
}

// spans writes the addresses of e. A list counts from its unit's low address.
func (w *encoder) spans(e *entry) {
	u := e.unit
	if len(e.spans) == 0 {
		return
	}
	if e == u.root {
		w.attr(e, attr{name: dwarf.AttrLowpc, form: formAddr})
	} else if s := e.spans[0]; len(e.spans) == 1 {
		w.attr(e, attr{name: dwarf.AttrLowpc, form: formAddr, number: uint64(s.start)})
		w.attr(e, attr{name: dwarf.AttrHighpc, form: formData4, number: uint64(s.end - s.start)})
		return
	}
	if u.version < 5 {
		w.attr(e, attr{name: dwarf.AttrRanges, form: formSecOffset, number: uint64(len(w.ranges))})
		for _, s := range append(e.spans, span{}) {
			w.ranges = appendFixed(appendFixed(w.ranges, uint64(s.start), u.addressSize), uint64(s.end), u.addressSize)
		}
		return
	}
	const endOfList, offsetPair = 0, 4
	w.attr(e, attr{name: dwarf.AttrRanges, form: formSecOffset, number: uint64(len(w.rnglists))})
	for _, s := range e.spans {
		w.rnglists = binary.AppendUvarint(binary.AppendUvarint(append(w.rnglists, offsetPair), uint64(s.start)), uint64(s.end))
	}
	w.rnglists = append(w.rnglists, endOfList)
}
