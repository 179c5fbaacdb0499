package inline

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Results uses what is known of the calls that stay. Code after a call that
// never returns goes, and a result that is always one constant is replaced by it.
func Results(w *pass.Worker, f *ir.Func) {
	neverReturns := func(v ir.Value) bool {
		return f.Op(v) == wasm.Call && f.Module().Summary(f.Instr(v).Func()).NeverReturns
	}
	trap := func(b ir.Block) {
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
		w.Count("results/never-returns")
	}
	for _, b := range f.Blocks() {
		insts := f.Insts(b)
		if i := slices.IndexFunc(insts, neverReturns); i >= 0 && (i < len(insts)-1 || f.TermOp(b) != wasm.Unreachable) {
			f.SetInsts(b, insts[:i+1])
			trap(b)
		} else if neverReturns(f.Term(b)) && !onlyTraps(f, f.To(f.Succs(b)[0])) {
			dead := f.NewBlock(b)
			f.Redirect(f.Succs(b)[0], dead)
			trap(dead)
		}
		for _, v := range f.Insts(b) {
			replaceResult(w, f, v)
		}
		replaceResult(w, f, f.Term(b))
	}
}

func onlyTraps(f *ir.Func, b ir.Block) bool {
	return len(f.Insts(b)) == 0 && f.TermOp(b) == wasm.Unreachable
}

const returnedArgs = 0

// replaceResult leaves a returned argument alone unless it is a constant: to
// take it from the stack is shorter and faster than to keep it across the call.
func replaceResult(w *pass.Worker, f *ir.Func, v ir.Value) {
	if f.Op(v) != wasm.Call || f.Resolve(v) != v {
		return
	}
	if known := f.KnownResult(v); known != ir.NoValue && (f.IsConst(known) || returnedArgs != 0) {
		f.Replace(v, known)
		w.Count("results/known")
	}
}
