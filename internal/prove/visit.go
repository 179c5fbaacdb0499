package prove

import (
	"slices"

	"wopt/internal/assume"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/lift"
	"wopt/wasm"
)

// Verdict says whether one step on a function was proved.
type Verdict struct {
	Pass string
	// Number is the one that the step was given with.
	Number int
	Proved bool
}

// Visit proves the steps on one function after another, and keeps its storage between them.
type Visit struct {
	Outcome
	p             *Prover
	index         wasm.FuncIdx
	current, next *program // the last form that was proved, and room for another
	pending       []*step  // since current
	spare         []*step
	verdicts      []Verdict

	simulation simulation
	copier     copier
	unfolded   unfolding
	bodies     bodyComparer
	other      ir.Func
	lifter     lift.Lifter
	lowered    *ir.Module // a module that holds the lowered body
	loweredFor *ir.Module
}

// Begin starts on f, as it was lifted or as the last visit left it.
func (v *Visit) Begin(p *Prover, f *ir.Func) {
	v.allocate()
	v.forget()
	v.p, v.index, v.Outcome, v.verdicts = p, f.Index(), Outcome{status: p.status[f.Index()]}, v.verdicts[:0]
	if v.status.sound() {
		v.copier.copy(v.current, f)
		v.noteRank()
	}
}

func (v *Visit) allocate() {
	if v.current == nil {
		v.current, v.next = new(program), new(program)
	}
}

// Undo forgets a step that was not proved, and all after it. F should be as it was before that step; passes are not trusted to have made it so.
func (v *Visit) Undo(f *ir.Func, pass string) {
	if v.status = v.p.status[v.index]; !v.summary.final {
		v.summary = summary{}
	}
	v.Step(f, pass, 0, new(hint.Func))
	v.Settle()
	v.verdicts = v.verdicts[:0]
}

// Summarize notes what callers may assume of the function, from its last proved form.
func (v *Visit) Summarize() {
	if v.status.sound() && !v.summary.final && !v.p.summaries[v.index].final {
		v.summary = summarize(v.current, v.p.ssa.Module, v.p.summary)
	}
}

// Verdicts returns those that were reached since it was last called. None follows one that is not proved.
func (v *Visit) Verdicts() (list []Verdict) {
	list, v.verdicts = v.verdicts, v.verdicts[:0]
	return list
}

// Step records the edits that a pass has made to f since the last step. It may put off their proof until Settle, and it takes the hints.
func (v *Visit) Step(f *ir.Func, pass string, number int, hints *hint.Func) {
	if !mayFollow(v.pending, hints) {
		v.Settle()
	}
	if !v.status.sound() {
		return
	}
	if len(v.spare) == 0 {
		v.spare = append(v.spare, &step{program: new(program)})
	}
	s := dense.Pop(&v.spare)
	s.Verdict, s.hints, *hints = Verdict{Pass: pass, Number: number}, *hints, s.hints
	s.broken, v.pending = guarded(func() string { return s.record(&v.copier, f) }), append(v.pending, s)
}

// Settle proves the steps that were put off. One proof for them all costs little more than that of each; if it fails, they are taken singly.
func (v *Visit) Settle() {
	defer v.forget()
	if len(v.pending) > 1 && v.attempt(v.pending).Reason == "" {
		v.accept(v.pending)
		return
	}
	for i, s := range v.pending {
		if failure := v.attempt(v.pending[i : i+1]); failure.Reason != "" {
			v.reject(s.Verdict, failure)
			return
		}
		v.accept(v.pending[i : i+1])
	}
}

func (v *Visit) forget() { v.spare, v.pending = append(v.spare, v.pending...), v.pending[:0] }

func (v *Visit) accept(steps []*step) {
	for _, s := range steps {
		v.verdicts = append(v.verdicts, Verdict{s.Pass, s.Number, true})
	}
	last := *dense.Last(steps)
	v.current, last.program = last.program, v.current
	v.noteRank()
}

// noteRank puts the function above the callees of its current form. It may fall back to an earlier one, so its rank never falls.
func (v *Visit) noteRank() {
	for i := range v.current.insts {
		if in := &v.current.insts[i]; in.Op == wasm.Call {
			v.rank = max(v.rank, v.p.summary(in.Func()).rank+1)
		}
	}
}

func (v *Visit) reject(step Verdict, failure Status) {
	v.Summarize()
	v.status, v.verdicts = v.status.and(failure), append(v.verdicts, step)
}

func (v *Visit) task(after *program) task {
	m := v.p.ssa.Module
	return task{
		before: v.current, after: after, m: m, summaries: v.p.summaries, newGlobals: wasm.GlobalIdx(len(m.Globals)), self: v.index,
		untaken: untakenTraps(v.p.options.Assume), lowMemoryUnused: v.p.options.Assume.Has(assume.LowMemoryUnused),
	}
}

// attempt tries to prove some steps at once. The result has no reason if it did.
func (v *Visit) attempt(steps []*step) Status {
	last := *dense.Last(steps)
	status := Status{Pass: last.Pass}
	status.Reason = guarded(func() string {
		if last.broken != "" || last.equal(v.current) {
			return last.broken
		}
		t := v.task(last.program)
		t.optional = v.p.options.Undoes
		if t.guide = guideFor(steps); slices.ContainsFunc(steps, func(s *step) bool { return s.hints.Direct }) {
			t.tables = v.p.tables
		}
		if absorbed := v.unfoldInlined(&t, &steps[0].hints); !absorbed.sound() {
			status.Pass = absorbed.Pass
			return absorbed.Reason
		}
		return v.prove(t, &status)
	})
	return status
}

// prove returns why a task is not proved, and gives the status a lead if it finds one.
func (v *Visit) prove(t task, status *Status) (reason string) {
	if reason = v.simulation.prove(t); reason == "" && (v.simulation.relied || t.inheritsPromise) && !v.p.summaries[v.index].final {
		v.Summarize()
		v.summary.final = true
	} else if reason != "" && !t.hasty && v.p.options.Leads {
		status.Lead = v.simulation.lead(&t.m.Funcs[v.index].Origin)
	}
	return reason
}

// Lower proves that fn, which was lowered from f, is the function in stack code. It lifts fn again. All steps must be settled.
func (v *Visit) Lower(f *ir.Func, fn *wasm.Func, stage string) {
	ssa := v.p.ssa
	if !v.status.sound() {
		return
	} else if v.loweredFor != ssa || len(v.lowered.Types) != len(ssa.Types) || v.lowered.Funcs[v.index].Type != fn.Type {
		m := *ssa.Module
		m.Funcs = slices.Clone(m.Funcs)
		v.lowered, v.loweredFor = ir.NewModule(&m, wasm.AllFeatures), ssa
	}
	v.lowered.Funcs[v.index] = *fn
	status := Status{Pass: stage}
	status.Reason = guarded(func() string {
		if fn.Type != ssa.Funcs[v.index].Type {
			return "its type has changed"
		}
		v.current.noteLocals(f)
		v.lift(v.next, v.lowered, v.index)
		return v.prove(v.task(v.next), &status)
	})
	if status.Reason != "" {
		v.reject(Verdict{Pass: stage}, status)
	} else {
		v.verdicts = append(v.verdicts, Verdict{Pass: stage, Proved: true})
	}
}

// FallBack says that the function keeps fn, which should be the body that the trip began with.
func (v *Visit) FallBack(p *Prover, index wasm.FuncIdx, fn *wasm.Func, stage string) {
	v.status = p.atStart[index]
	if p.replaced[index] || fn.Type != p.ssa.Funcs[index].Type || !v.bodies.same(&p.ssa.Funcs[index], fn, nil, nil) ||
		slices.ContainsFunc(v.bodies.after.Instrs, func(in wasm.Instr) bool { return in.Op.Info().Imm == wasm.ImmFunc && p.replaced[in.A] }) {
		v.status = Status{Pass: stage, Reason: "its old body no longer fits the module"}
	}
}
