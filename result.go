package wopt

import (
	"time"

	"wopt/wasm"
)

// Result is the output of a run, and its figures.
type Result struct {
	// Output is the optimized module or component, in the binary format.
	Output []byte
	// SourceMap is Output's source map, if Options.SourceMap or SourceMapFromDWARF asked for it.
	SourceMap []byte
	// DebugFile is Output with its names and DWARF, if Options.SeparateDWARF asked for it.
	DebugFile []byte
	// Modules holds the one core module, or each core module of a component.
	Modules []ModuleResult
	// Notes tell the user what was dropped or left undone, one line each.
	Notes []string
	// Times holds the time spent in each pass, in the order of their first runs.
	Times []PassTime
	// Counts says how often each rule or rewrite fired.
	Counts map[string]int
}

// ModuleResult is one core module before and after, which is what a check needs.
type ModuleResult struct {
	// Input and Output are in the binary format.
	Input, Output []byte
	// Module is Output as data. It has its names even if Output does not, and
	// its origins tie its functions and globals to Input's.
	Module *wasm.Module
	// Features are those that Output uses.
	Features wasm.Features
	// Fallbacks counts the functions that kept their input body, since the
	// optimized one was no better.
	Fallbacks int
}

// PassTime is the time spent in one pass, over all its runs and workers.
type PassTime struct {
	Pass string
	Time time.Duration
}
