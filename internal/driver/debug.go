package driver

import (
	"slices"

	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/position"
	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/format/section"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// debugInfo is the DWARF of the module at hand.
type debugInfo struct {
	source    []byte          // the module or side file that holds it; nil if there is none, or none is wanted
	info      *dwarfinfo.Info // nil if it is not read, or is malformed
	positions *position.Table // of the current attempt
}

// keepsDWARF reports whether the user asked for DWARF in the output or beside it.
func (o *Options) keepsDWARF() bool {
	return o.SeparateDWARF != "" || o.KeepNames && !o.stripped(dwarfSection)
}

func (o *Options) mapsDWARF() bool { return o.SourceMapFromDWARF && o.SourceMap == nil }

// readDWARF reads the DWARF of a module, if the run needs it. Bad DWARF is dropped with a warning.
func (r *run) readDWARF(data []byte, copiesCode bool) {
	r.debug = debugInfo{}
	source := data
	switch {
	case !r.keepsDWARF() && !r.mapsDWARF():
		return
	case r.DebugFile != nil:
		if err := dwarfinfo.CheckSide(data, r.DebugFile); err != nil {
			r.note("dropped the DWARF in the input's side file: " + err.Error())
			return
		}
		source = r.DebugFile
	}
	if !dwarfinfo.Has(source) {
		if r.SeparateDWARF != "" || r.mapsDWARF() {
			r.note("the input has no DWARF, so no file or line is known; compile it with -g")
		}
		return
	}
	if r.debug.source = source; copiesCode && !r.mapsDWARF() {
		return
	}
	var err error
	if r.debug.info, err = dwarfinfo.Read(data, source); err != nil {
		r.debug.source = nil
		r.note("dropped the input's DWARF: " + err.Error())
	}
}

// decode returns the input as data, with the names that its side files give.
func (r *run) decode(data []byte) (*wasm.Module, error) {
	m, err := wasm.Decode(data)
	if err != nil {
		return nil, err
	}
	return m, r.addNames(data, m)
}

func (r *run) addNames(data []byte, m *wasm.Module) error {
	if r.DebugFile != nil && dwarfinfo.CheckSide(data, r.DebugFile) == nil {
		symbols.Borrow(m, r.DebugFile)
	}
	if r.SymbolMap == nil {
		return nil
	}
	if err := symbols.Apply(r.SymbolMap, []*wasm.Module{m}); err != nil {
		return OptionError("the input's symbol map: " + err.Error())
	}
	return nil
}

// trackPositions returns the table for one attempt at m, or nil if there is no DWARF to keep.
func (r *run) trackPositions(m *wasm.Module) *position.Table {
	if r.debug.info == nil {
		return nil
	}
	table := &position.Table{}
	for f := range m.Funcs {
		// A source map has given one position to all instructions of a source location.
		if fn := m.Funcs[f]; fn.Positions != nil {
			shared := fn.Positions
			fn.Positions = nil
			for i, in := range stackcode.Instrs(&fn) {
				shared[i] = table.Alias(shared[i], in.Pos)
			}
		}
	}
	r.debug.positions = table
	return table
}

// writeDWARF gives out the DWARF of its code, or makes its side file and source map.
func (r *run) writeDWARF(out *Module, moved bool) {
	sections, lines := r.outputDWARF(out, moved)
	for _, fn := range out.Module.Funcs {
		for i, pos := range fn.Positions {
			fn.Positions[i] = r.debug.positions.Plain(pos)
		}
	}
	withDWARF := func(module []byte, wanted func(name string) bool) []byte {
		for _, s := range sections {
			if wanted(s.Name) {
				module = section.AppendCustom(module, s.Name, s.Bytes)
			}
		}
		return module
	}
	if r.SeparateDWARF != "" {
		out.Output = section.Filter(out.Output, func(name string) bool { return !isDebugLink(name) && !dwarfinfo.IsSection(name) })
		side := withDWARF(withNames(out.Output, out.Module), dwarfinfo.IsSection)
		out.Output, r.result.DebugFile = dwarfinfo.Join(out.Output, side, r.SeparateDWARF)
	} else if r.keepsDWARF() && !dwarfinfo.Has(out.Output) && dwarfinfo.External(out.Output) == "" {
		out.Output = withDWARF(out.Output, func(name string) bool { return !r.stripped(name) })
	}
	if !r.mapsDWARF() {
		return
	}
	// Without the sections that stood before it, the code may be at another offset.
	shift := section.Offset(out.Output, wasm.CodeSection) - lines.codeSection
	places := make([]sourcemap.Place, len(lines.all))
	for i, l := range lines.all {
		places[i] = sourcemap.Place{Offset: int(l.Offset) + shift, File: l.File, Line: l.Line, Column: l.Column}
	}
	r.result.SourceMap = sourcemap.Format(places)
}

// withNames returns a module with the names of m. LLVM's tools want them before the other custom sections at the end.
func withNames(module []byte, m *wasm.Module) []byte {
	isNames := func(s section.Section) bool { return s.ID == wasm.CustomSection && s.Name == nameSection }
	sections, end := slices.DeleteFunc(section.Split(module), isNames), 0
	for i, s := range sections {
		if s.ID != wasm.CustomSection {
			end = i + 1
		}
	}
	named := section.Split(m.Encode(wasm.EncodeOptions{Names: true}))
	if i := slices.IndexFunc(named, isNames); i >= 0 {
		sections = slices.Insert(sections, end, named[i])
	}
	out := slices.Clone(module[:section.HeaderSize])
	for _, s := range sections {
		out = append(out, s.Bytes...)
	}
	return out
}

func isDebugLink(name string) bool {
	return name == dwarfinfo.ExternalSection || name == dwarfinfo.BuildIDSection
}

// lineTable is the lines of a file whose code section is at a given offset.
type lineTable struct {
	all         []dwarfinfo.Line
	codeSection int
}

// outputDWARF returns the DWARF of out. It is the input's unless the code has moved.
func (r *run) outputDWARF(out *Module, moved bool) (sections []wasm.Custom, lines lineTable) {
	info := r.debug.info
	if !moved || info == nil {
		for _, s := range section.Split(r.debug.source) {
			if s.ID == wasm.CustomSection && dwarfinfo.IsSection(s.Name) {
				sections = append(sections, wasm.Custom{Name: s.Name, Bytes: s.Payload})
			}
		}
		if info != nil {
			lines = lineTable{info.Lines(), section.Offset(out.Input, wasm.CodeSection)}
		}
		return sections, lines
	}
	lines.codeSection = section.Offset(out.Output, wasm.CodeSection)
	err := blame("the DWARF writer", func() error {
		input, err := r.decode(out.Input)
		if err == nil {
			sections, lines.all, err = info.Rewrite(dwarfinfo.Output{Bytes: out.Output, Module: out.Module, Positions: r.debug.positions, Input: input})
		}
		return err
	})
	if err != nil {
		r.note("dropped the input's DWARF: " + err.Error())
	}
	return sections, lines
}

// replacesDebug reports whether the run writes such a section anew, or has said why it cannot.
func (r *run) replacesDebug(name string, customs []wasm.Custom) bool {
	hasInfo := slices.ContainsFunc(customs, func(c wasm.Custom) bool { return c.Name == dwarfSection })
	found := hasInfo || r.DebugFile != nil
	return found && (r.keepsDWARF() || r.mapsDWARF()) && (dwarfinfo.IsSection(name) || name == dwarfinfo.ExternalSection) ||
		name == dwarfinfo.BuildIDSection && r.SeparateDWARF != ""
}
