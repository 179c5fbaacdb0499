package driver

import (
	"errors"
	"fmt"
	"time"

	"wopt/internal/display"
	"wopt/internal/prove"
	"wopt/ir"
	"wopt/lift"
	"wopt/lower"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// The stages around the passes, as reports name them.
const (
	liftStage   = "lift"
	loadStage   = "load and pack"
	lowerStage  = "lower"
	encodeStage = "encode"
	proveStage  = "prove"
)

// storage is what a worker reuses from one function to the next, beside its passes' scratch space.
type storage struct {
	f       ir.Func
	lifter  lift.Lifter
	packer  ir.Packer
	lowerer lower.Lowerer
	input   wasm.Code
	proof   prove.Visit
}

// visitor takes functions through a round, on one worker.
type visitor struct {
	*storage
	worker  *pass.Worker
	largest int // the bytes of the largest function that the storage has held

	redo

	stage string // the current one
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
		v.worker.Settings = &p.hot
		defer func() { v.worker.Settings = usual }()
	}
	v.expect(p.size(index))
	v.storage = pass.Scratch[storage](v.worker)
	err := pass.Guard(func() error { return v.rewriteUntilProved(p, r, index, o) })
	if errors.Is(err, ir.ErrTooLarge) || errors.Is(err, lower.ErrTooManyLocals) || errors.Is(err, errLoweringUnproved) {
		// The function stays as it was before this round. The passes' storage may be in any state.
		*o, err = outcome{tooLarge: true, log: o.log}, nil
		if r.lowers && p.lifted && !p.ssa.Tied(index) {
			if o.lowered = v.inputBody(p, index); o.lowered != nil {
				v.proveFallback(p, index, o)
			}
		}
		v.worker.DropScratch()
	}
	err = asFault("", err)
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
	v.beginProof(p)
	if err := v.steps(p, r, r.steps, o); err != nil {
		return err
	}
	o.packed = !r.lowers || r.bottomUp && p.ssa.Usage(index).Calls > 0
	if err := v.endProof(p, o); err != nil {
		return err
	}
	if o.packed {
		v.begin(loadStage)
		o.body = v.packer.Pack(f)
	}
	if !r.lowers {
		return nil
	}
	v.begin(lowerStage)
	if err := v.lower(p, o); err != nil {
		return err
	}
	return v.proveLowering(p, o)
}

func (v *visitor) steps(p *pipeline, r round, steps []passes.Pass, o *outcome) error {
	f := &v.f
	for _, step := range steps {
		origin := p.m.Funcs[f.Index()].Origin
		if (p.skips[step.Name].has(origin) || p.held.has(origin) && !p.isPlugin(step) && !p.instruments) && !r.inspects {
			continue
		}
		if !v.beginStep(step.Name) {
			continue
		}
		v.begin(step.Name)
		before := f.Edits()
		step.Func(v.worker, f)
		if f.Edits() == before && !r.inspects {
			// A plugin may have written to the function's lists in place, which counts as no edit.
			if err := v.proveStep(p, step.Name, p.isPlugin(step)); err != nil {
				return err
			}
			continue
		}
		if removeLeftovers(f); p.required && p.isPlugin(step) || p.instruments {
			f.Tie() // the input body lacks the edit
		}
		if err := v.inspect(p, o); err != nil {
			return err
		}
		if err := v.proveStep(p, step.Name, f.Edits() != before); err != nil {
			return err
		}
		if err := v.steps(p, r, step.Then, o); err != nil {
			return err
		}
	}
	return nil
}

// removeLeftovers removes the blocks that a pass has cut off, and the parameters that it has replaced.
// A later pass could give such a parameter an argument on a new edge, and then take it to hold that.
func removeLeftovers(f *ir.Func) {
	f.RemoveUnreachable()
	for _, b := range f.Blocks()[1:] {
		f.RemoveParams(b, func(p ir.Value) bool { return f.Resolve(p) != p })
	}
}

// inspect dumps and verifies the current function, as the options ask.
func (v *visitor) inspect(p *pipeline, o *outcome) error {
	if fn := &p.m.Funcs[v.f.Index()]; p.dumps.has(fn.Origin) {
		o.log += fmt.Sprintf("; %s, after %s\n%s\n", describe(fn), v.stage, &v.f)
	}
	if p.verifies() {
		return v.f.Verify()
	}
	return nil
}

func describe(fn *wasm.Func) string {
	text := "a new function"
	if fn.Origin.Known {
		text = fmt.Sprint("function ", fn.Origin.Index)
	}
	if fn.Name != "" {
		text += " (" + display.Text(fn.Name) + ")"
	}
	return text
}
