package wopt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"wopt/internal/display"
	"wopt/ir"
	"wopt/lift"
	"wopt/lower"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// The stages around the passes, as reports name them.
const (
	liftStage  = "lift"
	loadStage  = "load and pack"
	lowerStage = "lower"
)

// storage is what a worker reuses from one function to the next, beside its passes' scratch space.
type storage struct {
	f       ir.Func
	lifter  lift.Lifter
	packer  ir.Packer
	lowerer lower.Lowerer
	input   wasm.Code
}

// visitor takes functions through a round, on one worker.
type visitor struct {
	*storage
	worker  *pass.Worker
	largest int // the bytes of the largest function that the storage has held

	stage string // in hand
	since time.Time
	spent passTimes
}

// expect lets go of the worker's storage if it is far more than a function of the given size needs.
func (v *visitor) expect(size int) {
	if v.largest > 3*size {
		v.releaseAfter(v.largest)
	}
	v.largest = max(v.largest, size)
}

// releaseAfter lets go of the worker's storage if it is large, having held a function of the given size.
func (v *visitor) releaseAfter(size int) {
	const worthFreeing = 12 << 10
	if size > worthFreeing {
		v.worker.DropScratch()
		v.storage, v.largest = nil, 0
	}
}

func (v *visitor) begin(stage string) {
	now := time.Now()
	if v.stage != "" {
		v.spent.add(PassTime{v.stage, now.Sub(v.since)})
	}
	v.stage, v.since = stage, now
}

func (v *visitor) visit(p *pipeline, r round, index wasm.FuncIdx, o *outcome) error {
	if usual := v.worker.Settings; usual.Profile.HoldsHot(&p.m.Funcs[index]) {
		v.worker.Settings = p.hot
		defer func() { v.worker.Settings = usual }()
	}
	v.expect(p.size(index))
	v.storage = pass.Scratch[storage](v.worker)
	err := blame("", func() error { return v.rewrite(p, r, index, o) })
	if fault, ok := errors.AsType[*Fault](err); ok {
		fault.Pass = v.stage
		if origin := p.m.Funcs[index].Origin; origin.Known {
			fault.Func = fmt.Sprint(origin.Index)
		}
	}
	v.begin("")
	o.reasons = v.worker.TakeReasons()
	return err
}

func (v *visitor) rewrite(p *pipeline, r round, index wasm.FuncIdx, o *outcome) error {
	f := &v.f
	if p.lifted {
		v.begin(loadStage)
		f.Load(p.ssa, index)
	} else {
		v.begin(liftStage)
		if err := v.lifter.Lift(f, p.ssa, index); err != nil {
			return err
		}
		if err := v.inspect(p, o); err != nil {
			return err
		}
	}
	if err := v.steps(p, r, r.steps, o); err != nil {
		return err
	}
	if o.packed = !r.lowers || r.bottomUp && p.ssa.Usage(index).Calls > 0; o.packed {
		v.begin(loadStage)
		o.body = v.packer.Pack(f)
	}
	if !r.lowers {
		return nil
	}
	v.begin(lowerStage)
	return v.lower(p, o)
}

func (v *visitor) steps(p *pipeline, r round, steps []passes.Pass, o *outcome) error {
	f := &v.f
	for _, step := range steps {
		if p.skips(step.Name, f.Index()) && !r.inspects {
			continue
		}
		v.begin(step.Name)
		before := f.Edits()
		step.Func(v.worker, f)
		if f.Edits() == before && !r.inspects {
			continue
		}
		f.RemoveUnreachable()
		if err := v.inspect(p, o); err != nil {
			return err
		}
		if err := v.steps(p, r, step.Then, o); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) skips(name string, index wasm.FuncIdx) bool {
	origin := &p.m.Funcs[index].Origin
	return p.skip != nil && origin.Known && p.skip(name, origin.Index)
}

// inspect dumps and verifies the function in hand, as the options ask.
func (v *visitor) inspect(p *pipeline, o *outcome) error {
	if origin := &p.m.Funcs[v.f.Index()].Origin; p.dumpFunc != nil && origin.Known && p.dumpFunc(origin.Index) {
		o.log += fmt.Sprintf("; %s, after %s\n%s\n", p.describe(v.f.Index()), v.stage, &v.f)
	}
	if p.verify {
		return v.f.Verify()
	}
	return nil
}

func (p *pipeline) describe(index wasm.FuncIdx) string {
	fn, text := &p.m.Funcs[index], "a new function"
	if fn.Origin.Known {
		text = fmt.Sprint("function ", fn.Origin.Index)
	}
	if fn.Name != "" {
		text += " (" + display.Text(fn.Name) + ")"
	}
	return text
}

// lower lowers the function in hand, or keeps the body that it came from if that is shorter.
func (v *visitor) lower(p *pipeline, o *outcome) error {
	index, level := v.f.Index(), v.worker.Level
	input := p.m.Funcs[index]
	mayKeep := !v.f.Tied() && !input.Origin.Reshaped && input.Body != nil
	output := input
	err := v.lowerer.Lower(&v.f, &output, lower.Options{
		ShareConstants: level.ForSize() && !v.worker.Compressed,
		ShortConstants: level.ForSize(),
		Profile:        v.worker.Profile,
		ForSpeed:       level.ForSpeed(),
		Thorough:       level.ForSize() && p.last,
		KeepPositions:  v.worker.KeepPositions,
	})
	o.lowered = &output
	wanted := p.skips(ssaStage, index) || errors.Is(err, lower.ErrTooManyLocals)
	if !mayKeep || !wanted && (err != nil || p.forceRoundTrip || level.ForSpeed() || output.Size() <= leastSize(&input)) {
		return err
	}
	if err := v.input.Decode(&input); err != nil {
		return err
	}
	if slices.ContainsFunc(v.input.Instrs, p.outdated) {
		return err
	}
	v.input.Store(&input, v.worker.KeepPositions)
	if wanted || input.Size() < output.Size() {
		o.lowered, o.fellBack = &input, true
	}
	return nil
}

// leastSize guesses, without decoding it, how short fn could be in its shortest encoding.
func leastSize(fn *wasm.Func) int {
	// Linkers pad numbers to five bytes, but that makes at most a quarter of a body.
	if paddedEnd := []byte{0x80, 0}; bytes.Contains(fn.Body, paddedEnd) {
		return fn.Size() * 3 / 4
	}
	return fn.Size()
}

// outdated reports whether in, from a body as it was before lifting, no longer fits the module.
func (p *pipeline) outdated(in wasm.Instr) bool {
	if in.Op.Info().Imm == wasm.ImmFunc {
		return p.m.Funcs[in.Func()].Origin.Reshaped
	}
	return in.Op == wasm.Try && p.toExnref
}
