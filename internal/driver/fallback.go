package driver

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/limit"
	"wopt/lower"
	"wopt/passes/pass"
	"wopt/wasm"
)

// lower lowers the current function. It keeps the body that the trip began with
// instead, if that is shorter or the new one is past a limit.
func (v *visitor) lower(p *pipeline, o *outcome) error {
	index, policy := v.f.Index(), cost.For(v.worker.Settings)
	input := &p.m.Funcs[index]
	o.tied = v.f.Tied()
	output := *input
	fewLocals := v.worker.Limits.Max(pass.Locals)
	if p.ssa.Usage(index).Recursive {
		fewLocals = min(fewLocals, cost.RecursiveLocals(len(p.m.FuncType(index).Params), limit.Locals(input)))
	}
	err := v.lowerer.Lower(&v.f, &output, lower.Options{
		ShareConstants: policy.Outlines() && p.last,
		ShortConstants: policy.Size,
		Profile:        v.worker.Profile,
		ForSpeed:       policy.Speed,
		Thorough:       policy.Size && p.last,
		Regular:        policy.Compressed && !policy.Objects, // it gains nothing on GC programs
		FewLocals:      fewLocals,
		KeepPositions:  v.worker.KeepPositions,
	})
	if o.lowered = &output; err != nil || o.tied {
		return err
	}
	fits := limit.Fits(p.guard.Limits, p.m, &output, &v.input)
	if fits && (len(p.Passes) > 0 || policy.Speed || output.Size() <= leastSize(input)) {
		return nil
	}
	old := v.inputBody(p, index)
	if old != nil && (!fits || old.Size() < output.Size()) && limit.Fits(p.guard.Limits, p.m, old, &v.input) {
		o.lowered, o.fellBack = old, true
	}
	return nil
}

// leastSize guesses, without decoding it, how short fn could be in its shortest encoding.
func leastSize(fn *wasm.Func) int {
	if isPadded(fn) {
		return fn.Size() * 3 / 4 // padding makes at most a quarter of a body
	}
	return fn.Size()
}

// inputBody returns the function as it was before the trip, in its shortest
// encoding, or nil if that no longer fits the module.
func (v *visitor) inputBody(p *pipeline, index wasm.FuncIdx) *wasm.Func {
	fn := p.m.Funcs[index]
	outdated := func(in wasm.Instr) bool {
		return in.Op.Info().Imm == wasm.ImmFunc && p.replaced(in.Func()) || in.Op == wasm.Try && p.toExnref
	}
	if p.replaced(index) || v.input.Decode(&fn) != nil || slices.ContainsFunc(v.input.Instrs, outdated) {
		return nil
	}
	v.input.Store(&fn, v.worker.KeepPositions)
	return &fn
}

// replaced reports whether f is no longer what the code from before the trip
// calls: it is new, has another type, or is dead and may have been emptied.
func (p *pipeline) replaced(f wasm.FuncIdx) bool {
	return int(f) >= len(p.types) || p.m.Funcs[f].Type != p.types[f] || p.ssa.Lifted(f) && !p.ssa.Usage(f).Live()
}
