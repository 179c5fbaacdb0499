package check

import (
	"bytes"
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// changed reports whether a function of the second module is new or differs from its original.
func (s *session) changed(f wasm.FuncIdx) bool {
	fn := &s.b.Funcs[f]
	if !fn.Origin.Known || fn.Origin.Reshaped || int(fn.Origin.Index) >= len(s.a.Funcs) {
		return true
	}
	old := &s.a.Funcs[fn.Origin.Index]
	return !bytes.Equal(fn.Body, old.Body) || !slices.Equal(fn.Locals, old.Locals)
}

// comparable reports whether a function of the second module can be called beside its original.
func (s *session) comparable(f wasm.FuncIdx) bool {
	origin := &s.b.Funcs[f].Origin
	if s.b.Funcs[f].Import != nil || !origin.Known || int(origin.Index) >= len(s.a.Funcs) {
		return false
	}
	before, after := s.a.FuncType(origin.Index), s.b.FuncType(f)
	for _, fact := range origin.Assumed {
		if int(fact.Param) >= len(before.Params) || before.Params[fact.Param].IsRef() && fact.Value.Op != wasm.RefNull || fact.Value.Op == wasm.GlobalGet {
			return false
		}
	}
	if !origin.Reshaped {
		return slices.EqualFunc(before.Params, after.Params, sameKind) && slices.EqualFunc(before.Results, after.Results, sameKind)
	}
	return selects(before.Params, origin.Params, after.Params) && selects(before.Results, origin.Results, after.Results)
}

// sameKind compares the types of two modules, which number their own types differently.
func sameKind(a, b wasm.ValType) bool {
	zero := func(wasm.Space, uint32) uint32 { return 0 }
	return a.MapIndices(zero) == b.MapIndices(zero)
}

func selects[I ~uint32](before []wasm.ValType, places []I, after []wasm.ValType) bool {
	return slices.EqualFunc(places, after, func(place I, t wasm.ValType) bool {
		return int(place) < len(before) && sameKind(before[place], t)
	})
}

// prober runs single functions against their originals.
type prober struct {
	*session
	*inputs.Generator
	lastSeen    []wasm.FuncIdx // by block: one more than the last function whose direct calls reached it
	backgrounds []machine.Step // captured states that are quick to set up
	fuel        uint64         // for one call
}

func (s *session) exploreFunctions() error {
	programs, err := s.instrumented(link.Plain)
	if err != nil {
		return err
	}
	p := &prober{s, inputs.New(seeded.Mix(s.Seed, 1<<32), programs[sideA], programs[sideB]), make([]wasm.FuncIdx, len(s.reached)), s.watcher.backgrounds(), s.budget.short / 2}
	defer func() { s.report.Changed = new(s.coverage(p.compared, s.changed)) }()
	g, err := s.attempt(trial{world: s.world}, nil)
	if err != nil || g.unfinished != 0 || g.results[sideA].End != machine.Returned {
		return err
	}
	if g.compiled {
		p.fuel = min(p.fuel*compilerSpeed, s.budget.retry)
	}
	for f := range wasm.FuncIdx(len(s.b.Funcs)) {
		s.progress("running changed functions", int(f), len(s.b.Funcs))
		if s.changed(f) && s.comparable(f) {
			if err := p.probe(f); err != nil {
				return err
			}
		}
	}
	s.progress("running changed functions", len(s.b.Funcs), len(s.b.Funcs))
	return nil
}
