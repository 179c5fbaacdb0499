// Package narrow works from the demanded bits of each integer. It drops masks
// and extensions that change none of them, lets loads do conversions, and computes
// in i32 whatever is in i64 to no purpose, across loops too.
//
//	a = i64.extend_i32_u x           b = i32.mul x, 3
//	b = i64.mul a, 3                 i32.store8 p, b
//	c = i64.and b, 255
//	i64.store8 p, c
package narrow

import (
	"wopt/internal/analysis/known"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
)

type narrower struct {
	w     *pass.Worker
	f     *ir.Func
	uses  []uint32
	facts known.Table
	out   []ir.Value

	demands
	network
	twin   []ir.Value // by value: what takes its place
	locals ir.Local   // how far the names of i32 twins' locals are from their originals'
}

// Run narrows f. It leaves unused instructions for simplifycfg.
func Run(w *pass.Worker, f *ir.Func) {
	f.RemoveUnreachable()
	n := pass.Scratch[narrower](w)
	n.w, n.f = w, f
	n.findDemands()
	hints := pass.Scratch[hint.Func](w)
	hints.Demands = append(hints.Demands, n.demand...)
	n.dropUnusedWork()
	n.uses = f.CountUses(n.uses)
	if n.convertsWidths() {
		n.facts = pass.Scratch[known.Solver](w).Solve(f)
		hints.Assume(f, n.facts.Range)
		if n.chooseWidths() {
			n.rewrite()
			hints.Narrowed = append(hints.Narrowed, n.twin...)
			n.uses = f.CountUses(n.uses)
		}
	}
	n.fuseLoads()
}
