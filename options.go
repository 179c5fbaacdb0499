// Package wopt optimizes WebAssembly modules and components.
//
// [Optimize] is the whole optimizer. It validates its output but does not run
// it: give the input and the output to package check for that.
package wopt

import (
	"io"

	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Level says what to optimize for, and how hard. The zero value is O2.
type Level = pass.Level

// The levels, as on the command line.
const (
	O0 = pass.O0 // re-encode only
	O1 = pass.O1 // quick clean-up
	O2 = pass.O2 // smaller and no slower
	O3 = pass.O3 // fastest output
	O4 = pass.O4 // as O3
	Os = pass.Os // smallest output that is no slower
	Oz = pass.Oz // fewest bytes
)

// Lowerable is the set of features that Options.Lower can remove.
const Lowerable = wasm.FeatureSignExt | wasm.FeatureSatConversion | wasm.FeatureBulkMemory | wasm.FeatureLegacyExceptions

// Options are the choices of one run. The zero value optimizes at O2 on all cores.
//
// Where an option selects functions, it takes an index in the input, a range
// such as "10-19", or a name in which * stands for any text.
type Options struct {
	Level Level
	// Compressed aims Os and Oz at bytes after brotli or gzip.
	Compressed bool
	// Assume holds promises about the input's runs, such as pass.ClosedWorld. The output
	// may do anything on a run that breaks one. Give the check the same set.
	Assume pass.Assumptions
	// Profile, if not nil, is a file from check.Profile. From O2 up, the code
	// that it shows to be hot is then made fast, and the rest small.
	Profile []byte
	// Passes, if not empty, run in place of the level's pipeline. The list
	// {"none"} takes every function through SSA and back.
	Passes []string
	// Plugins add passes to the pipeline of every level but O0. Passes and
	// Skip can name them.
	Plugins []Plugin
	// Skip turns passes off. An entry is "PASS" or "PASS@FUNCTIONS".
	Skip []string
	// NoInline selects functions that keep their own frame in a stack trace:
	// they are neither inlined nor merged.
	NoInline []string
	// NoInlineAbove, if positive, does the same for every function with more
	// instructions than this.
	NoInlineAbove int

	// Allow holds features that the output may use though the input does not.
	Allow wasm.Features
	// Lower holds features to rewrite away, out of Lowerable. Of bulk memory,
	// memory.copy and memory.fill go. Legacy exceptions become try_table.
	Lower wasm.Features

	// Asyncify, if not nil, lets calls of the output pause, at every level.
	Asyncify *Asyncify
	// Limits sets bounds that the output must meet, each in place of the hosts'
	// own; math.MaxInt lifts one. Without an entry, a module stays within
	// every known host's limit that its input was within.
	Limits pass.Limits

	// Prove tries to prove each step; see ModuleResult.Proof. It does not change the output.
	Prove bool
	// RequireProof is Prove, and undoes each step that is not proved, a plugin's too.
	RequireProof bool

	// KeepNames keeps the name section and DWARF, both true of the output.
	// At O0 it also leaves the code's bytes as they are.
	KeepNames bool
	// SeparateDWARF, if not empty, moves DWARF to Result.DebugFile. It is the
	// URL at which the output says that file is.
	SeparateDWARF string
	// DebugFile, if not nil, is the side file that holds the input's DWARF.
	DebugFile []byte
	// SymbolMap, if not nil, names the input's functions, in "index:name" lines.
	SymbolMap []byte
	// Strip names custom sections to drop; * stands for any text.
	Strip []string
	// SourceMap, if not nil, is the input's source map; see Result.SourceMap.
	SourceMap []byte
	// SourceMapFromDWARF makes Result.SourceMap from DWARF, if SourceMap is nil.
	SourceMapFromDWARF bool
	// SourceMapURL, if not empty, is where the output says that its map is.
	SourceMapURL string

	// Workers is the number of goroutines; zero means one per core. The output
	// does not depend on it.
	Workers int
	// Progress, if not nil, is told how far each step is. Any goroutine may call it.
	Progress func(step string, done, total int)

	// VerifyIR checks the IR after every pass. A run with Plugins always does.
	VerifyIR bool
	// Dump selects functions whose IR goes to Log after each pass.
	Dump string
	// Explain writes to Log why each call was or was not inlined, and each
	// switch threaded.
	Explain bool
	// Log receives what Dump and Explain ask for.
	Log io.Writer
}

// Plugin is a pass from another program, and its place in the pipeline.
type Plugin struct {
	Pass passes.Pass
	// After names the pass whose last run this one follows, on every function. If it is empty or
	// the level does not run that pass, the plugin runs before the first pass
	// over SSA, so that the others clean up after it.
	After string
}
