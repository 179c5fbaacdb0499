package wopt

import (
	"context"
	"slices"

	"wopt/internal/format/input"
	"wopt/internal/format/profiledata"
)

// Version is the version of wopt.
const Version = "0.1.0"

// Optimize returns the optimized form of a module or a component. A module may
// be in the binary or the text format. Optimize neither changes data nor runs it.
//
// Bad input gives a *wasm.Error or a *text.Error. Other errors are an
// *OptionError, a *SourceMapError, a *ProfileError, a *Fault, or ctx's.
func Optimize(ctx context.Context, data []byte, o Options) (*Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	binary, err := input.Binary(data)
	if err != nil {
		return nil, err
	}
	if (o.SourceMap != nil || o.SourceMapURL != "") && !input.IsCore(data) {
		return nil, &SourceMapError{Cause: "a source map needs a core module in the binary format"}
	}
	r := &run{ctx: ctx, Options: &o, result: &Result{Counts: map[string]int{}}}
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

// run is one call of Optimize.
type run struct {
	*Options
	ctx     context.Context
	result  *Result
	profile *profiledata.File // or nil
	dumped  bool              // Options.Dump has matched a function
}

func (r *run) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.result.Notes, note) {
			r.result.Notes = append(r.result.Notes, note)
		}
	}
}
