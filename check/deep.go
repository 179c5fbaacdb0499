package check

import (
	"bytes"
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/internal/assume"
	"wopt/wasm"
)

// changed reports whether a function of the second module is new or differs from its original.
func (s *session) changed(f wasm.FuncIdx) bool {
	if s.Proved != nil && s.Proved(f) {
		return false
	}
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
	if s.b.Funcs[f].Import != nil || !origin.Known || origin.Specialized || int(origin.Index) >= len(s.a.Funcs) {
		return false
	}
	before, after := s.a.FuncType(origin.Index), s.b.FuncType(f)
	for _, fact := range origin.Assumed {
		if int(fact.Param) >= len(before.Params) || before.Params[fact.Param].IsRef() && fact.Value.Op != wasm.RefNull || fact.Value.Op == wasm.GlobalGet {
			return false
		}
	}
	// In a closed world the check may make no object or function to pass.
	if s.Assume.Has(assume.ClosedWorld) && slices.ContainsFunc(before.Params, wasm.ValType.IsRef) {
		return false
	}
	// A parameter that has gone must still be given to the original.
	for i, t := range before.Params {
		if origin.Reshaped && !slices.Contains(origin.Params, wasm.LocalIdx(i)) && !link.HasDefault(s.a, t) {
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
	base        trial // with no calls
	firstBlock  []uint32
	successors  [][]uint32
	lastSeen    []wasm.FuncIdx   // by block: one more than the last function whose direct calls reached it
	backgrounds []machine.Step   // captured states that are quick to set up
	returning   [][]machine.Step // by function: some calls that returned
	fuel        uint64           // for one call
}

func (s *session) exploreFunctions() error {
	return s.probeFunctions(trial{world: s.world}, func(wasm.FuncIdx) bool { return true })
}

// probeFunctions runs the changed functions that pass only, each from the state of base.
func (s *session) probeFunctions(base trial, only func(wasm.FuncIdx) bool) error {
	g, err := s.attempt(base, nil)
	if err != nil || g.unfinished != 0 || g.results[sideA].End != machine.Returned {
		return err
	}
	a, b := g.sides[sideA].Program, g.sides[sideB].Program
	p := &prober{
		session: s, base: base, Generator: inputs.New(seeded.Mix(s.Seed, 1<<32), a, b), firstBlock: b.FirstBlock, successors: b.Successors,
		lastSeen: make([]wasm.FuncIdx, b.NumBlocks()), backgrounds: s.watcher.backgrounds(),
		returning: make([][]machine.Step, len(s.b.Funcs)), fuel: s.budget.short / 2,
	}
	if g.compiled {
		p.fuel = min(p.fuel*compilerSpeed, s.budget.retry)
	}
	const stage = "running changed functions"
	order := slices.DeleteFunc(p.order(), func(f wasm.FuncIdx) bool { return !only(f) })
	for i, f := range order {
		s.progress(stage, i, len(order))
		if err := p.probe(f); err != nil {
			return err
		}
	}
	s.progress(stage, len(order), len(order))
	return nil
}

// order lists the functions to run, callees first: what gets through a callee helps to get through its callers.
func (p *prober) order() (order []wasm.FuncIdx) {
	type visit struct {
		f       wasm.FuncIdx
		leaving bool
	}
	var stack []visit
	for f := range slices.Backward(p.b.Funcs) {
		stack = append(stack, visit{f: wasm.FuncIdx(f)})
	}
	var code wasm.Code
	for entered := make([]bool, len(p.b.Funcs)); len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if top.leaving && p.changed(top.f) && p.comparable(top.f) {
			order = append(order, top.f)
		}
		if entered[top.f] || code.Decode(&p.b.Funcs[top.f]) != nil {
			continue
		}
		entered[top.f], stack = true, append(stack, visit{top.f, true})
		for _, in := range code.Instrs {
			if in.Op.Info().Imm == wasm.ImmFunc && !entered[in.Func()] {
				stack = append(stack, visit{f: in.Func()})
			}
		}
	}
	return order
}
