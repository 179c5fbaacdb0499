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
	// FeatureLegacyExceptions is try and catch. A module with tags or throw
	// and no construct of either dialect counts as using this one.
	FeatureLegacyExceptions
	FeatureExceptions // try_table and exnref
	FeatureFunctionReferences
	FeatureGC
	FeatureMemory64
	FeatureMultiMemory
	FeatureExtendedConst
	FeatureWideArithmetic

	// AllFeatures holds every feature that this package knows.
	AllFeatures = FeatureWideArithmetic<<1 - 1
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
	return 1 << bit, true
}
