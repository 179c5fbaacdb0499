package driver

import (
	"encoding/binary"
	"fmt"
	"slices"

	"wopt/internal/format/section"
	"wopt/wasm"
)

// usable returns the features that passes may use on a module that uses these.
func (o *Options) usable(used wasm.Features) wasm.Features {
	features := used | o.Allow
	if o.Lower&used&wasm.FeatureLegacyExceptions != 0 {
		// A catch that keeps its exception is a block with several results.
		features |= wasm.FeatureExceptions | wasm.FeatureMultiValue
	}
	if o.Asyncify != nil {
		features |= o.Asyncify.Features()
	}
	return features.WithPrerequisites() &^ o.Lower
}

// checkFeatures returns an error if m, which uses after, needs more of an
// engine than the user agreed to.
func (o *Options) checkFeatures(m *wasm.Module, before, after wasm.Features) error {
	allowed := o.usable(before)
	copies := func(fn wasm.Func) bool { return contains(&fn, wasm.MemoryCopy, wasm.MemoryFill) }
	// Lowering leaves the rest of bulk memory.
	if after&^allowed&before&wasm.FeatureBulkMemory != 0 && !slices.ContainsFunc(m.Funcs, copies) {
		allowed |= wasm.FeatureBulkMemory
	}
	if extra := after &^ allowed; extra != 0 {
		return fmt.Errorf("the output uses %v, which it may not", extra)
	}
	return nil
}

// contains reports whether the valid body of fn holds one of the ops.
func contains(fn *wasm.Func, ops ...wasm.Op) bool {
	var code wasm.Code
	_ = code.Decode(fn)
	return slices.ContainsFunc(code.Instrs, func(in wasm.Instr) bool { return slices.Contains(ops, in.Op) })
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
// of code that gained and lost these features. It reports whether it wrote the section.
func updateTargetFeatures(m *wasm.Module, gained, lost wasm.Features) bool {
	i := slices.IndexFunc(m.Customs, func(c wasm.Custom) bool { return c.Name == featureSection })
	if i < 0 || gained|lost == 0 {
		return false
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
	return true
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
