package wopt

import (
	"cmp"
	"runtime"
	"slices"

	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/format/input"
	"wopt/internal/format/section"
	"wopt/internal/profile"
	"wopt/passes/pass"
	"wopt/wasm"
)

// module optimizes one core module, adds it to the result and returns its bytes.
func (r *run) module(data []byte) ([]byte, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	m, features, err := input.Module(data)
	if err != nil {
		return nil, err
	}
	var locations *sourcemap.Map
	if r.SourceMap != nil {
		if locations, err = sourcemap.Parse(r.SourceMap); err != nil {
			return nil, &SourceMapError{Cause: err.Error()}
		}
		if err := locations.Place(m); err != nil {
			return nil, err
		}
	}
	counts, err := r.counts(data, m)
	if err != nil {
		return nil, err
	}
	out := ModuleResult{Input: data, Module: m, Features: features}
	if r.copiesCode(features) {
		out.Output = r.copyCode(data)
	} else if err := r.rewrite(&out, counts); err != nil {
		return nil, err
	}
	if r.SourceMapURL != "" {
		out.Output = section.AppendCustom(out.Output, sourceMapSection, section.AppendVector(nil, []byte(r.SourceMapURL)))
	}
	if locations != nil {
		err := blame("the source map writer", func() error {
			written, err := wasm.Decode(out.Output)
			if err == nil {
				r.result.SourceMap, err = locations.Rewrite(out.Module, written)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	r.result.Modules = append(r.result.Modules, out)
	return out.Output, nil
}

// copiesCode reports whether the code's bytes stay as they are.
func (o *Options) copiesCode(used wasm.Features) bool {
	return o.Level == O0 && o.KeepNames && len(o.Passes) == 0 && o.Lower&used == 0
}

// copyCode only strips. DWARF counts from the code section, so it holds
// wherever that moves; a source map counts from the start of the file.
func (r *run) copyCode(data []byte) []byte {
	out := section.Filter(data, func(name string) bool { return !r.stripped(name) })
	if section.Offset(out, wasm.CodeSection) == section.Offset(data, wasm.CodeSection) {
		return out
	}
	return section.Filter(out, func(name string) bool {
		if name == sourceMapSection {
			r.note(r.staleNotes([]wasm.Custom{{Name: name}})...)
		}
		return name != sourceMapSection || r.survives(name)
	})
}

// rewrite runs the pipeline on out.Module, and fills in the rest of out.
func (r *run) rewrite(out *ModuleResult, counts *profile.Counts) error {
	m, used := out.Module, out.Features
	r.note(r.staleNotes(m.Customs)...)
	r.dropCustoms(m)
	if err := r.transform(out, counts); err != nil {
		return err
	}
	err := blame("the output's validation", func() (err error) {
		m.DeclareFuncRefs()
		out.Output = m.Encode(wasm.EncodeOptions{})
		if _, out.Features, err = input.Module(out.Output); err != nil {
			return err
		}
		return r.checkFeatures(m, used, out.Features)
	})
	if err != nil {
		return err
	}
	// Names have no part in this choice, so that the code is the same with and without them.
	if !r.mayGrow(used) && len(out.Output) > section.FilteredSize(out.Input, r.survivesUnnamed) {
		out.Output, out.Features = section.Filter(out.Input, r.survives), used
		out.Module, err = wasm.Decode(out.Input)
		return err
	}
	named := !r.stripped(nameSection)
	if updateTargetFeatures(m, out.Features&^used, r.Lower&used&^out.Features) || named {
		out.Output = m.Encode(wasm.EncodeOptions{Names: named})
	}
	return nil
}

// mayGrow reports whether the user asked for something that matters more than bytes.
func (o *Options) mayGrow(used wasm.Features) bool {
	return o.Level.ForSpeed() || len(o.Passes) > 0 || len(o.Plugins) > 0 && o.Level != O0 || o.Lower&used != 0
}

func (r *run) transform(out *ModuleResult, counts *profile.Counts) error {
	m, used := out.Module, out.Features
	settings := pass.Settings{
		Level:         r.Level,
		Compressed:    r.Compressed,
		MaxSize:       section.FilteredSize(out.Input, r.survivesUnnamed),
		CodeSize:      m.CodeSize(),
		Features:      r.usable(used),
		Profile:       counts,
		KeepPositions: r.SourceMap != nil || counts != nil,
		KeepTrapSites: r.SourceMap != nil,
		Explains:      r.Explain && r.Log != nil,
		Pinned:        r.pinned(m),
	}
	options := r.pipelineOptions(m, used)
	if counts != nil {
		hot := settings
		hot.Level, settings.Level = guidedLevels(r.Level)
		options.hot = &hot
	}
	c := pass.NewContext(r.ctx, settings, cmp.Or(r.Workers, runtime.GOMAXPROCS(0)))
	if r.Level == O0 && len(r.Passes) == 0 {
		if err := blame("the encoder", func() error { return shorten(c, m) }); err != nil {
			return err
		}
	}
	return blame("the pipeline", func() error {
		report, err := runPipeline(c, m, r.steps(settings, used), options)
		if err != nil {
			return err
		}
		out.Fallbacks = report.fallbacks
		(*passTimes)(&r.result.Times).add(report.times...)
		for name, n := range c.Counts() {
			r.result.Counts[name] += n
		}
		return nil
	})
}

func (r *run) pipelineOptions(m *wasm.Module, used wasm.Features) pipelineOptions {
	p := pipelineOptions{
		forceRoundTrip: len(r.Passes) > 0,
		verify:         r.VerifyIR || len(r.Plugins) > 0,
		toExnref:       r.Lower&used&wasm.FeatureLegacyExceptions != 0,
		skip:           r.skipped(m),
		progress:       r.Progress,
	}
	if r.Explain {
		p.explain = r.Log
	}
	if r.Dump != "" && r.Log != nil {
		chosen := selectFuncs(m, r.Dump)
		r.dumped = r.dumped || slices.Contains(chosen, true)
		p.dump, p.dumpFunc = r.Log, chosen.has
	}
	return p
}

// shorten gives every body its shortest encoding.
func shorten(c *pass.Context, m *wasm.Module) error {
	return c.ForEach(len(m.Funcs), func(w *pass.Worker, i int) error {
		fn, code := &m.Funcs[i], pass.Scratch[wasm.Code](w)
		if fn.Import != nil {
			return nil
		}
		err := code.Decode(fn)
		code.Store(fn, w.KeepPositions)
		return err
	})
}
