// Package untaken removes the branches that can only lead to a trap, where the user has promised that none happens.
package untaken

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type doomedBlocks []bool

// Run removes each edge to a block from which control must run into unreachable.
func Run(w *pass.Worker, f *ir.Func) {
	if f.Module().Untaken&wasm.TrapUnreachable == 0 {
		return
	}
	doomed := pass.Scratch[doomedBlocks](w)
	*doomed = dense.Cleared(*doomed, f.NumBlocks())
	isSafe := func(e ir.Edge) bool { return !(*doomed)[f.To(e)] }
	// A call of the host may end the run, as exit does. So may a wait, or a loop.
	mayStop := func(v ir.Value) bool { return f.Effects(v)&(wasm.Throws|wasm.MayNotReturn|wasm.Synchronizes) != 0 }
	for _, b := range slices.Backward(f.Blocks()) {
		succs := f.Succs(b)
		switch safe := slices.IndexFunc(succs, isSafe); {
		case f.TermOp(b) == wasm.Unreachable || f.Branches(b) && safe < 0:
			(*doomed)[b] = !slices.ContainsFunc(f.Insts(b), mayStop)
		case !f.Branches(b) || !slices.ContainsFunc(succs, func(e ir.Edge) bool { return !isSafe(e) }):
		case f.TermOp(b) == wasm.BrIf:
			w.Count("untaken/branch")
			f.KeepOnly(succs[safe])
		default:
			w.Count("untaken/case")
			cases := slices.Clone(f.Cases(b))
			for i, c := range cases {
				if isSafe(succs[c]) {
					safe = int(c)
				}
				cases[i] = uint32(safe) // a run of equal cases at the end is not written out
			}
			f.SetCases(b, cases)
		}
	}
}
