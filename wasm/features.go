package wasm

import (
	"slices"
	"strings"
)

// Features is a set of extensions to the first version of WebAssembly.
type Features uint32

// The features.
const (
	FeatureSignExt Features = 1 << iota
	FeatureMutableGlobals
	FeatureSatConversion
	FeatureBulkMemory
	FeatureMultiValue
	FeatureReferenceTypes
	FeatureSIMD
	FeatureRelaxedSIMD
	FeatureThreads
	FeatureTailCall
	FeatureLegacyExceptions // try and catch
	FeatureExceptions       // try_table and exnref
	FeatureFunctionReferences
	FeatureGC
	FeatureMemory64
	FeatureMultiMemory
	FeatureExtendedConst
	FeatureWideArithmetic
	// FeatureTags is tags and throw, which both dialects of exceptions include.
	// It goes by the name of the legacy dialect unless it comes with the other.
	FeatureTags

	// AllFeatures holds every feature that this package knows.
	AllFeatures = FeatureTags<<1 - 1
)

// featureNames follows the order of the bits, and the spelling of the
// target_features section where that has a name for the feature.
var featureNames = []string{
	"sign-ext", "mutable-globals", "nontrapping-fptoint", "bulk-memory", "multivalue", "reference-types",
	"simd128", "relaxed-simd", "atomics", "tail-call", "exception-handling", "exnref",
	"function-references", "gc", "memory64", "multimemory", "extended-const", "wide-arithmetic",
}

// Has reports whether f holds all of other.
func (f Features) Has(other Features) bool { return f&other == other }

// Names returns the name of each feature in f.
func (f Features) Names() []string {
	if f.Has(FeatureTags) && !f.Has(FeatureExceptions) {
		f |= FeatureLegacyExceptions
	}
	var names []string
	for bit, name := range featureNames {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}

// String lists the features' names, or returns "none".
func (f Features) String() string {
	if f == 0 {
		return "none"
	}
	return strings.Join(f.Names(), ", ")
}

// FeatureByName returns the feature with a name that Names gives.
func FeatureByName(name string) (Features, bool) {
	bit := slices.Index(featureNames, name)
	if bit < 0 {
		return 0, false
	}
	f := Features(1) << bit
	return f | f.WithPrerequisites()&FeatureTags, true
}

// WithPrerequisites adds the features that no engine offers those in f without.
func (f Features) WithPrerequisites() Features {
	if f.Has(FeatureGC) {
		f |= FeatureFunctionReferences
	}
	if f&(FeatureFunctionReferences|FeatureExceptions) != 0 {
		f |= FeatureReferenceTypes
	}
	if f&(FeatureLegacyExceptions|FeatureExceptions) != 0 {
		f |= FeatureTags
	}
	return f
}

// Features returns those that a module needs to give a value the type t.
func (t ValType) Features() Features {
	if !t.IsRef() {
		return featureIf(t == V128, FeatureSIMD)
	}
	f := FeatureReferenceTypes | featureIf(!t.Nullable(), FeatureFunctionReferences)
	switch h := t.Heap(); {
	case h == HeapFunc || h == HeapExtern:
		return f
	case h == HeapExn || h == HeapNoExn:
		return f | FeatureExceptions
	case h.isAbstract():
		return f | FeatureGC
	}
	return f | FeatureFunctionReferences
}

func featureIf(used bool, f Features) Features {
	if used {
		return f
	}
	return 0
}
