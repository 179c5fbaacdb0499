// Package passes lists wopt's passes, and the order in which each level runs them.
package passes

import (
	"slices"

	"wopt/internal/cost"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Pass is one step of a pipeline. Exactly one of Func, Module and Code is set.
// The driver lifts the module before a pass over SSA, and lowers it before one over Code.
type Pass struct {
	// Name is what flags call the pass, and Summary says in one line what it does.
	Name, Summary string

	// Func rewrites one function. Functions are rewritten in parallel, so it may
	// read the module, other bodies included, but must not change it.
	Func func(w *pass.Worker, f *ir.Func)
	// Module rewrites a module in SSA form. It must not remove or renumber items.
	Module func(c *pass.Context, m *ir.Module) error
	// Code rewrites a module in stack form.
	Code func(c *pass.Context, m *wasm.Module) error

	// BottomUp makes this Func pass, and the Func passes next to it, finish with
	// each function before they start on its callers, recursion aside.
	BottomUp bool
	// Whole says that this Module pass needs every function in SSA form, even those that have not changed since it last ran.
	Whole bool
	// Deprecated: Tidies has no effect. The driver finds for itself which functions need another visit.
	Tidies bool
	// Then lists Func passes that follow this Func pass on the functions that it changed.
	Then []Pass
}

// All returns every pass.
func All() []Pass { return slices.Clone(all) }

// ByName returns the pass with the given name.
func ByName(name string) (Pass, bool) {
	i := slices.IndexFunc(all, func(p Pass) bool { return p.Name == name })
	if i < 0 {
		return Pass{}, false
	}
	return all[i], true
}

var all []Pass

// listed adds p to the list of all passes.
func listed(p Pass) Pass {
	all = append(all, p)
	return p
}

// then returns p, followed by more on the functions that it changes.
func (p Pass) then(more ...Pass) Pass {
	p.Then = slices.Concat(p.Then, more)
	return p
}

// alone returns p without the passes that follow it.
func (p Pass) alone() Pass {
	p.Then = nil
	return p
}

// onlyIf returns the Func pass p, made to skip the functions whose policy does not want it.
func (p Pass) onlyIf(wanted func(cost.Policy) bool) Pass {
	run := p.Func
	p.Func = func(w *pass.Worker, f *ir.Func) {
		if wanted(cost.For(w.Settings)) {
			run(w, f)
		}
	}
	return p
}
