package trace

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/display"
	"wopt/wasm"
)

// Sources is a module and what is known of its source.
type Sources struct {
	Module     *wasm.Module
	CodeOffset uint32            // of the contents of the code section
	DWARF      *dwarfinfo.Tracer // or nil
	Map        *sourcemap.Map    // or nil
}

// Result is a trace with its source.
type Result struct {
	Text string
	// Frames counts the WebAssembly frames, and Foreign those of them that do not fit the module.
	Frames, Foreign int
}

// Symbolize replaces each WebAssembly frame in text with those of the source. Other lines stay.
func (s *Sources) Symbolize(text string) Result {
	var result Result
	lines, names := parse(text), symbols.Names(s.Module)
	byName := map[string]int{}
	for f, name := range names {
		if _, twice := byName[name]; twice {
			f = none
		}
		byName[name] = f
	}
	offsets := make([]uint32, len(lines))
	for i, l := range lines {
		if l.frame == nil {
			continue
		}
		if result.Frames++; s.place(l.frame, byName) {
			offsets[i] = l.frame.offset
		} else {
			result.Foreign++
			lines[i].frame = nil
		}
	}
	traced := make([][]dwarfinfo.Frame, len(lines))
	if s.DWARF != nil {
		traced = s.DWARF.Trace(offsets)
	}
	var b strings.Builder
	for i, l := range lines {
		if l.frame == nil {
			for _, text := range l.text {
				b.WriteString(display.Text(strings.ReplaceAll(text, "\t", "    ")) + "\n")
			}
			continue
		}
		for _, f := range s.complete(l.frame, traced[i], names) {
			b.WriteString(display.Text(format(f)) + "\n")
		}
	}
	result.Text = b.String()
	return result
}

// place gives f its index, and an offset in the file. It returns false if f is not of this module.
func (s *Sources) place(f *frame, byName map[string]int) bool {
	funcs := s.Module.Funcs
	if f.offset == 0 {
		if index, ok := byName[f.name]; f.index == none && ok {
			f.index = index
		}
		return f.index < len(funcs)
	}
	if f.inCode {
		f.offset += s.CodeOffset
	}
	at := sort.Search(len(funcs), func(i int) bool { return funcs[i].Offset+uint32(len(funcs[i].Body)) > f.offset })
	if at == len(funcs) || f.offset < s.CodeOffset || f.index != none && f.index != at {
		return false
	}
	f.index = at
	return true
}

// complete fills in what DWARF does not say of a frame.
func (s *Sources) complete(f *frame, frames []dwarfinfo.Frame, names []string) []dwarfinfo.Frame {
	if frames == nil {
		frames = []dwarfinfo.Frame{{}}
		if s.Map != nil && f.offset != 0 {
			at := s.Map.At(int(f.offset))
			frames[0] = dwarfinfo.Frame{File: at.File, Line: at.Line, Column: at.Column}
		} else if s.DWARF != nil && f.offset == 0 && f.index != none {
			// Without an offset the line is not known, but the file is.
			if entry := s.DWARF.Trace([]uint32{s.Module.Funcs[f.index].Offset - 1})[0]; len(entry) > 0 {
				frames[0].File = entry[len(entry)-1].File
				frames[0].Function = cmp.Or(s.Module.Funcs[f.index].Name, entry[len(entry)-1].Function)
			}
		}
	}
	if last := len(frames) - 1; last >= 0 && f.index == none {
		frames[last].Function = f.name
	} else if last >= 0 {
		frames[last].Function = cmp.Or(frames[last].Function, names[f.index], fmt.Sprintf("wasm-function[%d]", f.index))
	}
	return frames
}

func format(f dwarfinfo.Frame) string {
	text, where := "    at "+symbols.Readable(cmp.Or(f.Function, "?")), f.File
	if f.Line != 0 {
		where += fmt.Sprint(":", f.Line)
		if f.Column != 0 {
			where += fmt.Sprint(":", f.Column)
		}
	}
	if f.File != "" {
		text += " (" + where + ")"
	}
	if f.Inlined {
		text += " [inlined]"
	}
	const mostOthers = 12
	var others []string
	for _, other := range f.Others {
		if other.Line == 0 {
			others = append(others, "an unknown line")
		} else if other.File == f.File {
			others = append(others, fmt.Sprint("line ", other.Line))
		} else {
			others = append(others, fmt.Sprint(other.File, ":", other.Line))
		}
	}
	if len(others) > mostOthers {
		others[mostOthers-1] = fmt.Sprint(len(others)-mostOthers+1, " more")
	}
	if others != nil {
		text += " [or " + strings.Join(others[:min(len(others), mostOthers)], ", ") + "]"
	}
	return text
}
