package wopt

import (
	"context"

	"wopt/internal/asyncify"
	"wopt/internal/driver"
	"wopt/internal/format/input"
)

// Version is the version of wopt.
const Version = "0.1.0"

// Optimize returns the optimized form of a module or a component. A module may
// be in the binary or the text format. Optimize neither changes data nor runs it.
//
// Bad input gives a *wasm.Error or a *text.Error. Other errors are an *OptionError,
// a *SourceMapError, a *ProfileError, a *LimitError, a *ProofError, a *Fault, or ctx's.
func Optimize(ctx context.Context, data []byte, o Options) (*Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	binary, err := input.Binary(data)
	if err != nil {
		return nil, err
	}
	if (o.SourceMap != nil || o.SourceMapURL != "" || o.SourceMapFromDWARF) && !input.IsCore(data) {
		return nil, &SourceMapError{Cause: "a source map needs a core module in the binary format"}
	}
	if (o.SeparateDWARF != "" || o.DebugFile != nil || o.SymbolMap != nil) && !input.IsCore(binary) {
		return nil, optionErrorf("a side file of DWARF or names describes one core module, and this is a component")
	}
	if o.Asyncify != nil && !input.IsCore(binary) {
		return nil, optionErrorf("asyncify adds exports to one core module, and this is a component")
	}
	out, err := driver.Run(ctx, binary, o.forDriver())
	if err != nil {
		return nil, publicError(err)
	}
	result := &Result{Output: out.Output, SourceMap: out.SourceMap, DebugFile: out.DebugFile, Notes: out.Notes, Counts: out.Counts}
	for _, m := range out.Modules {
		result.Modules = append(result.Modules, moduleResult(&m, o.Prove || o.RequireProof))
	}
	for _, t := range out.Times {
		result.Times = append(result.Times, PassTime(t))
	}
	return result, nil
}

// Pipeline returns the names of the passes that o runs, in the order of their
// first runs. Passes that only lower a feature are not among them.
func (o Options) Pipeline() []string { return o.forDriver().PassNames() }

func (o *Options) forDriver() *driver.Options {
	d := &driver.Options{
		Level: o.Level, Compressed: o.Compressed, Assume: o.Assume, Profile: o.Profile, Passes: o.Passes, Skip: o.Skip,
		NoInline: o.NoInline, NoInlineAbove: o.NoInlineAbove, Allow: o.Allow, Lower: o.Lower, Limits: o.Limits,
		KeepNames: o.KeepNames, Strip: o.Strip, SourceMap: o.SourceMap, SourceMapURL: o.SourceMapURL,
		SourceMapFromDWARF: o.SourceMapFromDWARF, SeparateDWARF: o.SeparateDWARF, DebugFile: o.DebugFile, SymbolMap: o.SymbolMap,
		Prove: o.Prove, RequireProof: o.RequireProof,
		Workers: o.Workers, Progress: o.Progress, VerifyIR: o.VerifyIR, Dump: o.Dump, Explain: o.Explain, Log: o.Log,
	}
	d.Asyncify = (*asyncify.Options)(o.Asyncify)
	for _, p := range o.Plugins {
		d.Plugins = append(d.Plugins, driver.Plugin(p))
	}
	return d
}
