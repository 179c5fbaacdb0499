package thread

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
)

// mayBeHot reports whether there is no profile, or it shows hot code in b.
func mayBeHot(w *pass.Worker, f *ir.Func, b ir.Block) bool {
	isHot := func(v ir.Value) bool {
		count, _ := w.Profile.At(f.Instr(v).Pos)
		return w.Profile.IsHot(count)
	}
	return w.Profile == nil || isHot(f.Term(b)) || slices.ContainsFunc(f.Insts(b), isHot)
}
