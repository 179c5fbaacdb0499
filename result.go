package wopt

import (
	"time"

	"wopt/internal/driver"
	"wopt/internal/format/lead"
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
	// Reference, if not nil, is what a check should take for Input: it lacks the calls that
	// Binaryen's annotations and intrinsics let go, whose effects a host might have seen.
	Reference []byte
	// Module is Output as data. It has its names even if Output does not, and
	// its origins tie its functions and globals to Input's.
	Module *wasm.Module
	// Features are those that Output uses.
	Features wasm.Features
	// Fallbacks counts the functions that kept their input body, since the
	// optimized one was no better.
	Fallbacks int
	// CannotPause names the functions in which Options.Asyncify has left a call where a pause traps.
	CannotPause []string
	// Proof says how much of Output is proved. It is nil unless the options asked for one.
	Proof *Proof
}

// Proof says which functions of an output are proved to behave as the input does, for all inputs and hosts.
type Proof struct {
	// Bytes counts the output's function bodies, and ProvedBytes those for which every step was proved.
	Bytes       int `json:"bytes"`
	ProvedBytes int `json:"provedBytes"`
	// Unproved lists the other functions. They need not be wrong.
	Unproved []UnprovedFunc `json:"unproved"`
	// UnprovedStep names a step that was not proved, in an output that has no function body to list for it.
	UnprovedStep string `json:"unprovedStep,omitempty"`
}

// UnprovedFunc is a function of the output, and the first step on its way that was not proved.
type UnprovedFunc struct {
	Index  wasm.FuncIdx `json:"index"`
	Name   string       `json:"name,omitempty"`
	Bytes  int          `json:"bytes"`
	Pass   string       `json:"pass"`
	Reason string       `json:"reason"`
	// Lead, if not nil, is a call of the function's original on which that step may be wrong. Only a run can tell.
	Lead *Lead `json:"-"`
}

// Lead is an input for one function. check.Options.Leads takes it.
type Lead = lead.Input

func moduleResult(m *driver.Module, proves bool) ModuleResult {
	result := ModuleResult{Input: m.Input, Output: m.Output, Reference: m.Reference, Module: m.Module, Features: m.Features, Fallbacks: m.Fallbacks, CannotPause: m.CannotPause}
	if !proves {
		return result
	}
	proof := &Proof{Unproved: []UnprovedFunc{}}
	for i := m.Module.NumImports(wasm.FuncSpace); i < len(m.Module.Funcs); i++ {
		fn := &m.Module.Funcs[i]
		if proof.Bytes += fn.Size(); m.Proof == nil || m.Proof[i].Proved() {
			proof.ProvedBytes += fn.Size()
		} else {
			s := m.Proof[i]
			proof.Unproved = append(proof.Unproved, UnprovedFunc{wasm.FuncIdx(i), fn.Name, fn.Size(), s.Pass, s.Reason, s.Lead})
		}
	}
	if proof.Bytes == 0 && m.Proof != nil {
		proof.UnprovedStep = m.Doubted
	}
	result.Proof = proof
	return result
}

// PassTime is the time spent in one pass, over all its runs and workers.
type PassTime struct {
	Pass string
	Time time.Duration
}
