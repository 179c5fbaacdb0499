package driver

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"wopt/internal/edit"
	"wopt/internal/format/input"
	"wopt/passes/pass"
	"wopt/wasm"
)

// edit applies Options.Edit to out.Module in place of the pipeline, and fills in the rest of out.
func (r *run) edit(out *Module) error {
	m, used := out.Module, out.Features
	r.note(r.staleNotes(m.Customs)...)
	r.dropCustoms(m)
	settings := pass.Settings{Level: pass.O0, Features: used, Positions: r.trackPositions(m), KeepPositions: r.SourceMap != nil || r.debug.info != nil}
	c := pass.NewContext(r.ctx, settings, cmp.Or(r.Workers, runtime.GOMAXPROCS(0)))
	err := pass.Guard(func() error { return r.Edit(c, m) })
	if _, panicked := errors.AsType[*pass.Panic](err); err != nil && !panicked {
		return err
	}
	return blame("an edit", func() error {
		if err != nil {
			return err
		}
		m.DeclareFuncRefs()
		encoding := wasm.EncodeOptions{Names: !r.stripped(nameSection)}
		out.Output = m.Encode(encoding)
		if _, out.Features, err = input.Module(out.Output); updateTargetFeatures(m, 0, used&^out.Features&wasm.FeatureMemory64) {
			out.Output = m.Encode(encoding)
		}
		return err
	})
}

// usePromises removes the calls that the toolchain's annotations let go. That may change
// what the module does, so it comes first, and proofs and checks start from its result.
func (r *run) usePromises(c *pass.Context, out *Module) error {
	if r.Level == pass.O0 {
		return nil
	}
	out.Module.Customs = slices.DeleteFunc(out.Module.Customs, func(c wasm.Custom) bool { return r.stripped(c.Name) })
	return blame("the use of annotations", func() error {
		changed, err := edit.UsePromises(c, out.Module, out.Features, out.Input)
		if changed {
			out.Reference = out.Module.Encode(wasm.EncodeOptions{Names: true})
		}
		return err
	})
}
