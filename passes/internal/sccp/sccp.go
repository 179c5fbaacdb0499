// Package sccp is sparse conditional constant propagation, over known bits and
// ranges. It finds what holds on every iteration of a loop, and simplifies with that.
//
//	x = 1                            loop:
//	loop:                              call g(1)
//	  if x != 1: x = 2
//	  call g(x)
package sccp

import (
	"wopt/internal/analysis/known"
	"wopt/ir"
	"wopt/passes/internal/simplify"
	"wopt/passes/pass"
)

// Run simplifies f.
func Run(w *pass.Worker, f *ir.Func) {
	var facts known.Table
	if hasLoopParameter(f) {
		facts = pass.Scratch[known.Solver](w).Solve(f)
	}
	simplify.RunKnowing(w, f, facts)
}

// hasLoopParameter reports whether f has a loop phi, the only thing that one forward walk cannot analyze.
func hasLoopParameter(f *ir.Func) bool {
	dom := f.Dominators()
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			if to := f.To(e); len(f.Params(to)) > 0 && dom.Place(to) <= dom.Place(b) {
				return true
			}
		}
	}
	return false
}
