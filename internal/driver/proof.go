package driver

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"wopt/internal/prove"
	"wopt/internal/prove/hint"
	"wopt/passes/pass"
	"wopt/wasm"
)

var (
	// errUndone ends a visit so that it can begin again, without a step that was not proved.
	errUndone = errors.New("a step was not proved")
	// errLoweringUnproved makes a function keep its body, as one that is too large does.
	errLoweringUnproved = errors.New("its lowering was not proved")
)

// redo is how a visit undoes a step: passes are deterministic, so it runs them again and leaves that one out.
type redo struct {
	step   int   // how many have begun
	undone []int // rising
}

// replaying reports whether the current step has been proved or undone before.
func (r *redo) replaying() bool { return len(r.undone) > 0 && r.step <= r.undone[len(r.undone)-1] }

func (v *visitor) rewriteUntilProved(p *pipeline, r round, index wasm.FuncIdx, o *outcome) error {
	for v.undone = v.undone[:0]; ; *o = (outcome{}) {
		v.step = 0
		if err := v.rewrite(p, r, index, o); !errors.Is(err, errUndone) {
			return err
		}
		v.worker.TakeReasons()
	}
}

func (v *visitor) beginProof(p *pipeline) {
	if p.prover != nil && len(v.undone) == 0 {
		v.begin(proveStage)
		v.proof.Begin(p.prover, &v.f)
	}
}

// beginStep reports whether the next step is to run.
func (v *visitor) beginStep(name string) bool {
	v.step++
	pass.Scratch[hint.Func](v.worker).Clear()
	if len(v.undone) > 0 && v.step == v.undone[len(v.undone)-1] {
		v.proof.Undo(&v.f, name)
	}
	return !slices.Contains(v.undone, v.step)
}

func (v *visitor) proveStep(p *pipeline, name string, edited bool) error {
	if p.prover == nil || !edited || v.replaying() {
		return nil
	}
	v.begin(proveStage)
	v.proof.Step(&v.f, name, v.step, pass.Scratch[hint.Func](v.worker))
	return v.takeVerdicts(p)
}

// takeVerdicts counts the steps that the prover is done with, and returns errUndone if one must be undone.
func (v *visitor) takeVerdicts(p *pipeline) error {
	for _, verdict := range v.proof.Verdicts() {
		switch {
		case count(v.worker, verdict.Pass, verdict.Proved) || !p.RequireProof:
		case verdict.Pass == lowerStage && verdict.Number == 0:
			return errLoweringUnproved
		default:
			v.undone = append(v.undone, verdict.Number)
			return errUndone
		}
	}
	return nil
}

func count(w *pass.Worker, name string, proved bool) bool {
	if proved {
		w.Count("proved/" + name)
	} else {
		w.Count("unproved/" + name)
	}
	return proved
}

func (v *visitor) endProof(p *pipeline, o *outcome) error {
	if p.prover == nil {
		return nil
	}
	v.begin(proveStage)
	if v.proof.Settle(); o.packed {
		v.proof.Summarize()
	}
	o.proof = v.proof.Outcome
	return v.takeVerdicts(p)
}

func (v *visitor) proveLowering(p *pipeline, o *outcome) error {
	if p.prover == nil {
		return nil
	}
	if v.begin(proveStage + " " + lowerStage); o.fellBack {
		v.proveFallback(p, v.f.Index(), o)
		return nil
	}
	v.proof.Lower(&v.f, o.lowered, lowerStage)
	o.proof = v.proof.Outcome
	return v.takeVerdicts(p)
}

func (v *visitor) proveFallback(p *pipeline, index wasm.FuncIdx, o *outcome) {
	if p.prover != nil {
		v.proof.FallBack(p.prover, index, o.lowered, lowerStage)
		o.proof = v.proof.Outcome
	}
}

// provingCode runs a step on stack code, and proves it if that was asked for.
func (p *pipeline) provingCode(name string, run func() error) error {
	if p.prover == nil {
		return run()
	}
	before := p.m.Clone()
	unshareBytes(before)
	return p.proving(name, run, func(hints *hint.Module) (bool, error) { return p.prover.Code(name, before, p.m, hints, p.eachVisit) })
}

// provingModule is provingCode for a step on the module in SSA form.
func (p *pipeline) provingModule(name string, run func() error) error {
	if p.prover == nil {
		return run()
	}
	before := p.ssa.Snapshot()
	unshareBytes(before.Module)
	return p.proving(name, run, func(hints *hint.Module) (bool, error) { return p.prover.Module(name, before, hints, p.eachVisit) })
}

// unshareBytes copies what a clone shares with its original, since no step is trusted to leave that alone.
func unshareBytes(clone *wasm.Module) {
	for i := range clone.Funcs {
		clone.Funcs[i].Body = slices.Clone(clone.Funcs[i].Body)
	}
	for i := range clone.Datas {
		clone.Datas[i].Bytes = slices.Clone(clone.Datas[i].Bytes)
	}
}

func (p *pipeline) proving(name string, run func() error, prove func(*hint.Module) (bool, error)) error {
	hints := pass.Kept[hint.Module](p.c)
	*hints = hint.Module{}
	if err := run(); err != nil {
		return err
	}
	start := time.Now()
	proved, err := prove(hints)
	if p.times.add(PassTime{proveStage + " " + name, time.Since(start)}); !count(p.c.Serial(), name, proved) {
		if p.doubted = cmp.Or(p.doubted, name); p.RequireProof {
			p.unproved = name
		}
	}
	return err
}

func (p *pipeline) eachVisit(n int, job func(v *prove.Visit, i int)) error {
	return p.c.ForEach(n, func(w *pass.Worker, i int) error {
		job(&pass.Scratch[storage](w).proof, i)
		return nil
	})
}
