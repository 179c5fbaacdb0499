// Package driver runs the optimizer: it plans the passes, lifts and lowers the
// module as they need, and sees that the output is valid and within its limits.
package driver

import (
	"context"
	"io"
	"slices"

	"wopt/internal/asyncify"
	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/format/input"
	"wopt/internal/format/profiledata"
	"wopt/internal/prove"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Options mirrors wopt.Options, which documents and checks the fields.
type Options struct {
	Level                         pass.Level
	Assume                        pass.Assumptions
	Compressed, KeepNames         bool
	Profile, SourceMap            []byte
	SourceMapURL, SeparateDWARF   string
	SourceMapFromDWARF            bool
	DebugFile, SymbolMap          []byte
	Passes, Skip, NoInline, Strip []string
	Plugins                       []Plugin
	NoInlineAbove, Workers        int
	Allow, Lower                  wasm.Features
	Asyncify                      *asyncify.Options
	Limits                        pass.Limits
	Progress                      func(step string, done, total int)
	VerifyIR, Explain             bool
	Prove, RequireProof           bool
	Dump                          string
	Log                           io.Writer

	// Edit, if not nil, runs in place of the pipeline. Only the command sets it.
	Edit func(c *pass.Context, m *wasm.Module) error
}

// Result mirrors wopt.Result.
type Result struct {
	Output, SourceMap []byte
	DebugFile         []byte
	Modules           []Module
	Notes             []string
	Times             passTimes
	Counts            map[string]int
}

// Module mirrors wopt.ModuleResult.
type Module struct {
	Input, Output []byte
	Reference     []byte
	Module        *wasm.Module
	Features      wasm.Features
	Fallbacks     int
	CannotPause   []string
	Doubted       string         // with a Proof: the first step on the module that was not proved
	Proof         []prove.Status // by function; nil if none was asked for, or the code is the input's
}

// run is one call of Run.
type run struct {
	*Options
	ctx       context.Context
	result    *Result
	profile   *profiledata.File // or nil
	locations *sourcemap.Map    // or nil
	debug     debugInfo
	dumped    bool // Options.Dump has matched a function
}

// Run optimizes a module or a component in the binary format.
func Run(ctx context.Context, binary []byte, o *Options) (_ *Result, err error) {
	r := &run{ctx: ctx, Options: o, result: &Result{Counts: map[string]int{}}}
	if err := r.readProfile(binary); err != nil {
		return nil, err
	}
	if r.result.Output, err = input.RewriteModules(binary, r.module); err != nil {
		return nil, err
	}
	if o.Dump != "" && !r.dumped {
		r.note("no function matches " + o.Dump + ", so there is nothing to dump")
	}
	return r.result, nil
}

func (r *run) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.result.Notes, note) {
			r.result.Notes = append(r.result.Notes, note)
		}
	}
}
