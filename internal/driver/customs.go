package driver

import (
	"slices"

	"wopt/internal/format/section"
	"wopt/internal/match"
	"wopt/wasm"
)

// Custom sections that need more than copying.
const (
	nameSection      = "name"
	hintSection      = "metadata.code.branch_hint"
	sourceMapSection = "sourceMappingURL"
	featureSection   = "target_features"
)

// stripped reports whether the user asked for the custom section to go.
func (o *Options) stripped(name string) bool {
	return name == nameSection && !o.KeepNames ||
		name == sourceMapSection && o.SourceMapURL != "" ||
		slices.ContainsFunc(o.Strip, func(pattern string) bool { return match.Wildcard(pattern, name) })
}

// staleSections are the custom sections that rewriting the code makes wrong.
var staleSections = []struct{ pattern, reason string }{
	{"metadata.code.*", "its code offsets no longer hold"},
	{"binaryen.*", "its function indices and code offsets no longer hold"},
	{"reloc.*", "its offsets no longer hold"},
	{"llvm.func_attr.annotate.*", "its function indices no longer hold"},
	{"build_id", "it would pair the new code with the old debug info"},
	{"signature", "it signs the input's bytes"},
	{"signature_delimiter", "it is part of the input's signature"},
}

// stale names a custom section that rewriting the code makes wrong, and says why.
// It returns "" for any other section.
func (o *Options) stale(name string) string {
	switch {
	case name == hintSection:
		return ""
	case section.IsDWARF(name):
		return "DWARF debug info (only -O0 -g keeps it), since its code offsets no longer hold"
	case name == sourceMapSection && o.SourceMap == nil:
		return "the link to the source map (-ism and -osm rewrite the map), since its code offsets no longer hold"
	}
	for _, s := range staleSections {
		if match.Wildcard(s.pattern, name) {
			return "the section " + name + ", since " + s.reason
		}
	}
	return ""
}

// survives reports whether a custom section stays when the code is rewritten.
func (o *Options) survives(name string) bool { return !o.stripped(name) && o.stale(name) == "" }

// staleNotes returns a warning for each section that is dropped without being stripped.
func (o *Options) staleNotes(customs []wasm.Custom) []string {
	var notes []string
	for _, c := range customs {
		if what := o.stale(c.Name); what != "" && !o.stripped(c.Name) {
			notes = append(notes, "dropped "+what)
		}
	}
	return notes
}

// dropCustoms removes from m the custom sections that do not survive. Names
// stay until the module is encoded.
func (o *Options) dropCustoms(m *wasm.Module) {
	m.Customs = slices.DeleteFunc(m.Customs, func(c wasm.Custom) bool { return !o.survives(c.Name) })
	if o.stripped(hintSection) {
		for i := range m.Funcs {
			m.Funcs[i].Hints = nil
		}
	}
}

// survivesUnnamed is survives for an output without names.
func (o *Options) survivesUnnamed(name string) bool { return name != nameSection && o.survives(name) }
