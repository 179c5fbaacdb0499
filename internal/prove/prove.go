// Package prove is translation validation. It shows, for each step of one run of
// the optimizer, that the code after behaves as the code before, for all inputs and
// hosts. It uses no pass and none of their analyses, and checks every hint.
//
// A step on a function is a simulation of two programs. A step on the module is a map
// from old items to new, under which the bodies are equal or simulate each other.
package prove

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/lift"
	"wopt/wasm"
)

// Status says whether every step on the way of a function was proved. The zero value says that it was.
type Status struct {
	// Pass is the first step that was not, and Reason says why.
	Pass, Reason string
	// borrowed says that only the code of an unproved caller, which still answers for it, is to blame.
	borrowed bool
}

// Proved reports whether every step was.
func (s Status) Proved() bool { return s.Pass == "" }

func (s Status) sound() bool { return s.Proved() || s.borrowed }

// and returns the status of a function that has the code of both.
func (s Status) and(other Status) Status {
	if s.Proved() || s.borrowed && !other.sound() {
		return other
	}
	return s
}

// Prover follows one module through the optimizer.
type Prover struct {
	status []Status // by function

	// The current trip through SSA.
	ssa       *ir.Module
	atStart   []Status
	summaries []summary
	replaced  []bool         // it has another signature, or no longer its code
	wave      []wasm.FuncIdx // the functions that are being visited, in rising order
	tables    func() map[tableSlot]wasm.FuncIdx
}

// New returns a prover for the input m.
func New(m *wasm.Module) *Prover { return &Prover{status: make([]Status, len(m.Funcs))} }

// Status returns that of each function of the module as it now is.
func (p *Prover) Status() []Status { return p.status }

// BeginTrip says that the module is about to be lifted.
func (p *Prover) BeginTrip(ssa *ir.Module) {
	p.ssa, p.atStart = ssa, slices.Clone(p.status)
	p.summaries, p.replaced = make([]summary, len(p.status)), make([]bool, len(p.status))
	p.tables = sync.OnceValue(func() map[tableSlot]wasm.FuncIdx { return fixedTables(ssa.Module) })
}

// BeginWave names the functions whose visits are about to run, and to be committed together.
func (p *Prover) BeginWave(funcs []wasm.FuncIdx) { p.wave = slices.Sorted(slices.Values(funcs)) }

func (p *Prover) summary(f wasm.FuncIdx) *summary {
	if p.summaries[f].known {
		return &p.summaries[f]
	}
	return &unknown
}

// Outcome is what a Visit found of one function.
type Outcome struct {
	status  Status
	summary summary
}

// Commit makes an outcome visible to other functions. No Visit may be under way.
func (p *Prover) Commit(f wasm.FuncIdx, o Outcome) {
	if p.status[f] = o.status; o.summary.known {
		p.summaries[f] = o.summary
	}
}

// Visit proves the steps on one function after another, and keeps its storage between them.
type Visit struct {
	Outcome
	p             *Prover
	index         wasm.FuncIdx
	current, next *program

	simulation simulation
	copier     copier
	unfolded   [2]program
	bodies     bodyComparer
	other      ir.Func
	lifter     lift.Lifter
	lowered    *ir.Module // a module that holds the lowered body
	loweredFor *ir.Module
}

// Begin starts on f, as it was lifted or as the last visit left it.
func (v *Visit) Begin(p *Prover, f *ir.Func) {
	v.allocate()
	v.p, v.index, v.Outcome = p, f.Index(), Outcome{status: p.status[f.Index()]}
	if v.status.sound() {
		v.copier.copy(v.current, f)
	}
}

func (v *Visit) allocate() {
	if v.current == nil {
		v.current, v.next = new(program), new(program)
	}
}

// Undo forgets a step that was not proved. F should be as it was before that step; passes are not trusted to have made it so.
func (v *Visit) Undo(f *ir.Func, pass string) {
	v.Outcome = Outcome{status: v.p.status[v.index]}
	v.Step(f, pass, new(hint.Func))
}

// Proving reports whether the steps still matter: they do not once one has failed.
func (v *Visit) Proving() bool { return v.status.sound() }

// Summarize notes what callers may assume of the function, from its last proved form.
func (v *Visit) Summarize() {
	if v.status.sound() {
		v.summary = summarize(v.current, v.p.ssa.Module, v.p.summary)
	}
}

func (v *Visit) task(before, after *program) task {
	m := v.p.ssa.Module
	return task{before: before, after: after, m: m, summaries: v.p.summaries, newGlobals: wasm.GlobalIdx(len(m.Globals)), self: v.index}
}

func (v *Visit) conclude(s Status) (proved bool) {
	if s.Reason == "" {
		return true
	}
	v.Summarize()
	v.status = v.status.and(s)
	return false
}

// Step proves the edits that a pass has made to f since the last step.
func (v *Visit) Step(f *ir.Func, pass string, hints *hint.Func) (proved bool) {
	status := Status{Pass: pass}
	status.Reason = guarded(func() string {
		v.copier.copy(v.next, f)
		if v.next.equal(v.current) {
			return ""
		}
		t := v.task(v.current, v.next)
		t.halves, t.converts, t.inPlace, t.ranges = hints.Narrowed != nil, hints.Converted, hints.InPlace, hints.Ranges
		slices.SortFunc(t.ranges, func(a, b hint.Range) int { return int(a.Value) - int(b.Value) })
		t.becomes = func(x slot) slot {
			if int(x) < min(f.NumValues(), len(v.current.widths)) {
				return slot(f.Resolve(cmp.Or(hints.Narrowed[ir.Value(x)], ir.Value(x))))
			}
			return 0
		}
		t.threads, t.copies, t.states = hints.Threaded, hints.Copies, hints.States
		t.locals = func(x slot) ir.Local {
			if int(x) >= f.NumValues() {
				return ir.NoLocal
			}
			return f.Local(ir.Value(x))
		}
		if t.unfolded = len(hints.Inlined) > 0; hints.Direct {
			t.tables = v.p.tables
		}
		callees := map[wasm.FuncIdx]*program{}
		t.before = v.unfold(&v.unfolded[0], t.before, hints.Inlined, nil, callees)
		// A callee whose body is changing too could come to call this function, and each stand for the other.
		t.after = v.unfold(&v.unfolded[1], t.after, hints.Remaining, v.p.wave, callees)
		var absorbed Status
		for _, callee := range sortedKeys(callees) {
			absorbed = absorbed.and(v.p.status[callee])
		}
		if !absorbed.sound() {
			status.Pass = absorbed.Pass
			return absorbed.Reason
		}
		return v.simulation.prove(t)
	})
	if proved = v.conclude(status); proved {
		v.current, v.next = v.next, v.current
	}
	return proved
}

// unfold returns p with the given calls unfolded, but for those of barred functions, and adds their callees to the map.
func (v *Visit) unfold(out, p *program, calls []ir.Value, barred []wasm.FuncIdx, callees map[wasm.FuncIdx]*program) *program {
	if len(calls) == 0 {
		return p
	}
	slices.Sort(calls)
	unfold(out, p, func(call *inst, depth int) *program {
		_, isBarred := slices.BinarySearch(barred, call.Func())
		if _, listed := slices.BinarySearch(calls, ir.Value(call.name)); !listed || isBarred || depth > 0 || !v.p.ssa.Lifted(call.Func()) {
			return nil
		}
		if callees[call.Func()] == nil {
			callees[call.Func()] = new(program)
			v.other.Load(v.p.ssa, call.Func())
			v.copier.copy(callees[call.Func()], &v.other)
		}
		return callees[call.Func()]
	})
	return out
}

// Lower proves that fn is the function in stack code, by lifting it again.
func (v *Visit) Lower(fn *wasm.Func, stage string) (proved bool) {
	ssa := v.p.ssa
	if v.loweredFor != ssa || len(v.lowered.Types) != len(ssa.Types) || v.lowered.Funcs[v.index].Type != fn.Type {
		m := *ssa.Module
		m.Funcs = slices.Clone(m.Funcs)
		v.lowered, v.loweredFor = ir.NewModule(&m, wasm.AllFeatures), ssa
	}
	v.lowered.Funcs[v.index] = *fn
	return v.conclude(Status{Pass: stage, Reason: guarded(func() string {
		if err := v.lifter.Lift(&v.other, v.lowered, v.index); err != nil {
			return err.Error()
		}
		v.copier.copy(v.next, &v.other)
		return v.simulation.prove(v.task(v.current, v.next))
	})})
}

// FallBack says that the function keeps fn, which should be the body that the trip began with.
func (v *Visit) FallBack(p *Prover, index wasm.FuncIdx, fn *wasm.Func, stage string) {
	v.status = p.atStart[index]
	if p.replaced[index] || !v.bodies.same(&p.ssa.Funcs[index], fn, nil, nil) ||
		slices.ContainsFunc(v.bodies.after.Instrs, func(in wasm.Instr) bool { return in.Op.Info().Imm == wasm.ImmFunc && p.replaced[in.A] }) {
		v.status = Status{Pass: stage, Reason: "its old body no longer fits the module"}
	}
}

// guarded returns what prove returns, or a reason if the code is too broken even to be read.
func guarded(prove func() string) (reason string) {
	defer func() {
		if r := recover(); r != nil {
			reason = "the code is malformed"
			if why, ok := r.(abandoned); ok {
				reason = string(why)
			}
		}
	}()
	return prove()
}

func sortedKeys[V any](m map[wasm.FuncIdx]V) []wasm.FuncIdx { return slices.Sorted(maps.Keys(m)) }
