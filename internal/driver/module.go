package driver

import (
	"cmp"
	"runtime"
	"slices"

	"wopt/internal/compressed"
	"wopt/internal/cost"
	"wopt/internal/debuginfo/sourcemap"
	"wopt/internal/format/input"
	"wopt/internal/format/section"
	"wopt/internal/limit"
	"wopt/internal/profile"
	"wopt/internal/prove"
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
	if err := r.addNames(data, m); err != nil {
		return nil, err
	}
	if r.SourceMap != nil {
		if r.locations, err = sourcemap.Parse(r.SourceMap); err != nil {
			return nil, SourceMapError(err.Error())
		}
		if err := r.locations.Place(m); err != nil {
			return nil, err
		}
	}
	counts, err := r.counts(data, m)
	if err != nil {
		return nil, err
	}
	out := Module{Input: data, Module: m, Features: features}
	moved := r.Edit != nil || !r.copiesCode(data, features)
	if r.readDWARF(data, !moved); !moved {
		if err := r.refuse(limit.NewGuard(m, r.Limits).Breaches(m)); err != nil {
			return nil, err
		}
		out.Output = r.copyCode(data)
	} else if r.Edit != nil {
		if err := r.edit(&out); err != nil {
			return nil, err
		}
	} else if moved, err = r.rewrite(&out, counts); err != nil {
		return nil, err
	}
	if r.SourceMapURL != "" {
		out.Output = section.AppendCustom(out.Output, sourceMapSection, section.AppendVector(nil, []byte(r.SourceMapURL)))
	}
	r.writeDWARF(&out, moved)
	if r.locations != nil {
		err := blame("the source map writer", func() error {
			written, err := wasm.Decode(out.Output)
			if err == nil {
				r.result.SourceMap, err = r.locations.Rewrite(out.Module, written)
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
func (r *run) copiesCode(data []byte, used wasm.Features) bool {
	if r.Level != pass.O0 || !r.KeepNames || len(r.Passes) > 0 || r.Lower&used != 0 || r.Asyncify != nil {
		return false
	}
	if r.Lower == 0 {
		return true
	}
	// A lowering is for an older engine, so a feature that only the encoding takes must go too.
	m, err := wasm.Decode(data)
	if err != nil || reencode(pass.NewContext(r.ctx, pass.Settings{}, 1), m, true) != nil {
		return false
	}
	_, after, err := input.Module(m.Encode(wasm.EncodeOptions{}))
	return err == nil && after == used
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

// rewrite runs the pipeline on out.Module, and fills in the rest of out. It reports whether the code has moved.
func (r *run) rewrite(out *Module, counts *profile.Counts) (moved bool, err error) {
	used := out.Features
	r.note(r.staleNotes(out.Module.Customs)...)
	ok, err := r.transformWithinLimits(out, counts)
	if err != nil {
		return false, err
	}
	m := out.Module
	if ok {
		err = blame("the output's validation", func() (err error) {
			out.Output = m.Encode(wasm.EncodeOptions{})
			if _, out.Features, err = input.Module(out.Output); err != nil {
				return err
			}
			return r.checkFeatures(m, used, out.Features)
		})
	}
	if err != nil {
		return false, err
	}
	grown := false
	if ok && !r.mayGrow(used) {
		if grown, err = r.hasGrown(out); err != nil {
			return false, err
		}
	}
	if !ok || grown {
		original, err := r.decode(out.Input)
		if err == nil {
			err = r.refuse(limit.NewGuard(original, r.Limits).Breaches(original))
		}
		if err == nil || !ok {
			out.Output, out.Features, out.Module, out.Proof = section.Filter(out.Input, r.survives), used, original, nil
			out.Reference = nil
			return false, err
		}
	}
	named := !r.stripped(nameSection)
	if updateTargetFeatures(m, out.Features&^used, r.Lower&used&^out.Features) || named {
		out.Output = m.Encode(wasm.EncodeOptions{Names: named})
	}
	return true, nil
}

// hasGrown reports whether the output is larger than the input, by a measure that the user cares for.
// Names have no part in that, so that the code is the same with and without them.
func (r *run) hasGrown(out *Module) (bool, error) {
	if grown := len(out.Output) > section.FilteredSize(out.Input, r.survivesUnnamed); grown || !r.Compressed {
		return grown, nil
	}
	return compressed.Larger(r.ctx, out.Output, section.Filter(out.Input, r.survivesUnnamed))
}

// mustChange reports whether the user asked for an edit, so that the input cannot stand for the output.
func (o *Options) mustChange(used wasm.Features) bool {
	return len(o.Plugins) > 0 && (o.Level != pass.O0 || len(o.Passes) > 0) || o.Lower&used != 0 || o.Asyncify != nil
}

// mayGrow reports whether the user asked for something that matters more than bytes.
func (o *Options) mayGrow(used wasm.Features) bool {
	return o.Level.ForSpeed() || len(o.Passes) > 0 || o.mustChange(used)
}

// seesWholeProgram reports whether the passes for GC programs run. The prover would undo most of
// their steps, and under Asyncify a call may return in ways that the code does not show.
func (o *Options) seesWholeProgram(used wasm.Features) bool {
	return used.Has(wasm.FeatureGC) && !o.RequireProof && o.Asyncify == nil
}

// transform runs the passes on out.Module.
func (r *run) transform(out *Module, counts *profile.Counts, caution caution) (*pipeline, error) {
	m, used := out.Module, out.Features
	p := &pipeline{Options: r.Options, m: m, guard: limit.NewGuard(m, r.Limits), skips: r.skipped(m), caution: caution}
	p.toExnref = r.Lower&used&wasm.FeatureLegacyExceptions != 0
	settings := pass.Settings{
		Level:         r.Level,
		Compressed:    r.Compressed,
		Objects:       r.seesWholeProgram(used),
		Assume:        r.Assume,
		MaxSize:       section.FilteredSize(out.Input, r.survivesUnnamed),
		Limits:        p.told(),
		CodeSize:      m.CodeSize(),
		Features:      r.usable(used),
		Profile:       counts,
		Positions:     r.trackPositions(m),
		KeepPositions: r.SourceMap != nil || counts != nil || r.debug.info != nil,
		KeepTrapSites: r.SourceMap != nil,
		Explains:      r.Explain && r.Log != nil,
		Pinned:        r.pinned(m),
	}
	if p.hot = settings; counts != nil {
		p.hot.Level, settings.Level = cost.Guided(r.Level)
		counts.Positions = r.debug.positions
	}
	if r.Dump != "" && r.Log != nil {
		p.dumps = selectFuncs(m, r.Dump)
		r.dumped = r.dumped || slices.Contains(p.dumps, true)
	}
	p.c = pass.NewContext(r.ctx, settings, cmp.Or(r.Workers, runtime.GOMAXPROCS(0)))
	if err := r.usePromises(p.c, out); err != nil {
		return nil, err
	}
	if r.dropCustoms(m); r.Prove || r.RequireProof {
		p.prover = prove.New(m, prove.Options{Assume: r.Assume, Leads: !r.RequireProof, Undoes: r.RequireProof})
	}
	return p, blame("the pipeline", func() error { return p.run(r.steps(settings, used, caution.undone)) })
}
