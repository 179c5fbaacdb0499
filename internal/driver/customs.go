package driver

import (
	"slices"
	"strings"

	"wopt/internal/match"
	"wopt/wasm"
)

// Custom sections that need more than copying.
const (
	nameSection      = "name"
	dwarfSection     = ".debug_info"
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

const (
	staleOffsets = ", since its code offsets no longer hold"
	staleDWARF   = "DWARF debug info (-g or --separate-dwarf updates it)" + staleOffsets
)

// staleSections are the custom sections that rewriting the code makes wrong, with
// what a warning says of each. In that text, * stands for the section's name.
var staleSections = []struct{ pattern, warning string }{
	{".debug_*", staleDWARF},
	{"external_debug_info", "the link to a side file (--separate-dwarf updates it, if the file is found)" + staleOffsets},
	{sourceMapSection, "the link to the source map (-ism and -osm rewrite the map)" + staleOffsets},
	{"metadata.code.*", "the section *" + staleOffsets},
	{"reloc.*", "the section *" + staleOffsets},
	{"binaryen.*", "the section *, since its function indices and code offsets no longer hold"},
	{"llvm.func_attr.annotate.*", "the section *, since its function indices no longer hold"},
	{"build_id", "the section *, since it would pair the new code with the old debug info"},
	{"signature", "the section *, since it signs the input's bytes"},
	{"signature_delimiter", "the section *, since it is part of the input's signature"},
}

// stale returns the warning for a custom section that rewriting the code makes wrong, or "".
func (o *Options) stale(name string) string {
	updated := name == hintSection || name == sourceMapSection && o.SourceMap != nil
	for _, s := range staleSections {
		if !updated && match.Wildcard(s.pattern, name) {
			return "dropped " + strings.Replace(s.warning, "*", name, 1)
		}
	}
	return ""
}

// survives reports whether a custom section stays when the code is rewritten.
func (o *Options) survives(name string) bool { return !o.stripped(name) && o.stale(name) == "" }

// staleNotes returns a warning for each section that is dropped without being stripped or replaced.
func (r *run) staleNotes(customs []wasm.Custom) []string {
	var notes []string
	for _, c := range customs {
		if warning := r.stale(c.Name); warning != "" && !r.stripped(c.Name) && !r.replacesDebug(c.Name, customs) {
			notes = append(notes, warning)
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
