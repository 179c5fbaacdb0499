// Package prove is translation validation. It shows, for each step of one run of
// the optimizer, that the code after behaves as the code before, for all inputs and
// hosts. It uses no pass and none of their analyses, and checks every hint.
//
// A step on a function is a simulation of two programs. A step on the module is a map
// from old items to new, under which the bodies are equal or simulate each other.
package prove

import (
	"slices"
	"sync"

	"wopt/internal/assume"
	"wopt/internal/format/lead"
	"wopt/ir"
	"wopt/wasm"
)

// Status says whether every step on the way of a function was proved. The zero value says that it was.
type Status struct {
	// Pass is the first step that was not, and Reason says why.
	Pass, Reason string
	// Lead, if not nil, is an input on which that step may be wrong.
	Lead *lead.Input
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

// Options says what a prover may count on, and what it is to find.
type Options struct {
	Assume assume.Set
	// Leads asks for an input for each function that is not proved.
	Leads bool
	// Undoes says that a pass over a function is undone if it is not proved, so that a long search is not worth its time.
	Undoes bool
}

// Prover follows one module through the optimizer.
type Prover struct {
	options Options
	status  []Status // by function

	// The current trip through SSA.
	ssa       *ir.Module
	atStart   []Status
	summaries []summary
	replaced  []bool // it has another signature, or no longer its code
	tables    func() map[tableSlot]wasm.FuncIdx
}

// New returns a prover for the input m.
func New(m *wasm.Module, o Options) *Prover {
	return &Prover{options: o, status: make([]Status, len(m.Funcs))}
}

// Status returns that of each function of the module as it now is.
func (p *Prover) Status() []Status { return p.status }

// BeginTrip says that the module is about to be lifted.
func (p *Prover) BeginTrip(ssa *ir.Module) {
	p.ssa, p.atStart = ssa, slices.Clone(p.status)
	p.summaries, p.replaced = make([]summary, len(p.status)), make([]bool, len(p.status))
	p.tables = sync.OnceValue(func() map[tableSlot]wasm.FuncIdx { return fixedTables(ssa.Module) })
}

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
	rank    int // the highest of the forms that the visit saw
}

// Commit makes an outcome visible to other functions. No Visit may be under way.
func (p *Prover) Commit(f wasm.FuncIdx, o Outcome) {
	if p.status[f] = o.status; o.summary.known {
		o.summary.rank = max(o.summary.rank, o.rank)
		p.setSummary(f, o.summary)
	}
}

// setSummary keeps the old summary if only that one shows f to end. Callers count on it, and its rank keeps f from calling them.
func (p *Prover) setSummary(f wasm.FuncIdx, s summary) {
	if old := &p.summaries[f]; old.known && s.effects&^old.effects&wasm.MayNotReturn != 0 {
		old.final = old.final || s.final
	} else {
		s.rank = max(s.rank, old.rank)
		*old = s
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
