package wopt

import (
	"encoding/binary"
	"slices"
	"strings"

	"wopt/internal/match"
	"wopt/internal/section"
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

// linkerNames gives each feature's names in a target_features section.
var linkerNames = []struct {
	feature wasm.Features
	names   []string // the first is the one to add
}{
	{wasm.FeatureSignExt, []string{"sign-ext"}},
	{wasm.FeatureMutableGlobals, []string{"mutable-globals"}},
	{wasm.FeatureSatConversion, []string{"nontrapping-fptoint"}},
	{wasm.FeatureBulkMemory, []string{"bulk-memory", "bulk-memory-opt"}},
	{wasm.FeatureMultiValue, []string{"multivalue"}},
	{wasm.FeatureReferenceTypes, []string{"reference-types"}},
	{wasm.FeatureSIMD, []string{"simd128"}},
	{wasm.FeatureRelaxedSIMD, []string{"relaxed-simd"}},
	{wasm.FeatureThreads, []string{"atomics"}},
	{wasm.FeatureTailCall, []string{"tail-call"}},
	{wasm.FeatureExceptions, []string{"exception-handling"}},
	{wasm.FeatureFunctionReferences | wasm.FeatureGC, []string{"gc"}},
	{wasm.FeatureMemory64, []string{"memory64"}},
	{wasm.FeatureMultiMemory, []string{"multimemory"}},
	{wasm.FeatureExtendedConst, []string{"extended-const"}},
	{wasm.FeatureWideArithmetic, []string{"wide-arithmetic"}},
}

// updateTargetFeatures keeps m's target_features section, if it has one, true
// of code that gained and lost these features.
func updateTargetFeatures(m *wasm.Module, gained, lost wasm.Features) {
	i := slices.IndexFunc(m.Customs, func(c wasm.Custom) bool { return c.Name == featureSection })
	if i < 0 || gained|lost == 0 {
		return
	}
	entries := readTargetFeatures(m.Customs[i].Bytes)
	for _, row := range linkerNames {
		if lost&row.feature != 0 {
			entries = slices.DeleteFunc(entries, func(e string) bool { return e[0] != '-' && slices.Contains(row.names, e[1:]) })
		}
		if used := "+" + row.names[0]; gained&row.feature != 0 && !slices.Contains(entries, used) {
			entries = slices.DeleteFunc(entries, func(e string) bool { return e[1:] == row.names[0] })
			entries = append(entries, used)
		}
	}
	payload := binary.AppendUvarint(nil, uint64(len(entries)))
	for _, e := range entries {
		payload = section.AppendVector(append(payload, e[0]), []byte(e[1:]))
	}
	m.Customs[i].Bytes = payload
}

// readTargetFeatures returns the section's entries, such as "+simd128", as far
// as they can be read.
func readTargetFeatures(payload []byte) []string {
	var entries []string
	_, n := binary.Uvarint(payload)
	for rest := payload[max(n, 0):]; len(rest) > 0; {
		name, after, ok := section.CutVector(rest[1:])
		if !ok {
			break
		}
		entries = append(entries, string(rest[:1])+string(name))
		rest = after
	}
	return entries
}
