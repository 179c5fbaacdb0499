package driver

import (
	"slices"
	"strings"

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

// stale returns what to call a custom section that holds offsets which
// rewriting the code makes wrong. It returns "" for any other section.
func (o *Options) stale(name string) string {
	switch {
	case section.IsDWARF(name):
		return "DWARF debug info (only -O0 -g keeps it)"
	case name == sourceMapSection && o.SourceMap == nil:
		return "the link to the source map (-ism and -osm rewrite the map)"
	case strings.HasPrefix(name, "metadata.code.") && name != hintSection:
		return "the section " + name
	}
	return ""
}

// survives reports whether a custom section stays when the code is rewritten.
func (o *Options) survives(name string) bool { return !o.stripped(name) && o.stale(name) == "" }

// staleNotes tells of the sections that go although the user did not ask.
func (o *Options) staleNotes(customs []wasm.Custom) []string {
	var notes []string
	for _, c := range customs {
		if what := o.stale(c.Name); what != "" && !o.stripped(c.Name) {
			notes = append(notes, "dropped "+what+", since its code offsets no longer hold")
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
