// Package callresults propagates what a callee's summary says of its result into its callers.
package callresults

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run removes the code after a call that never returns, and replaces a result
// that is always the same constant.
func Run(w *pass.Worker, f *ir.Func) {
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

// replaceResult leaves a returned argument alone unless it is a constant: to
// take it from the stack is shorter and faster than to keep it across the call.
func replaceResult(w *pass.Worker, f *ir.Func, v ir.Value) {
	if f.Op(v) != wasm.Call || f.Resolve(v) != v {
		return
	}
	if known := f.KnownResult(v); known != ir.NoValue && f.IsConst(known) {
		f.Replace(v, known)
		w.Count("results/known")
	}
}

// ReturnResults returns the result of a last call in place of the constant or
// argument that it is known to equal, since the result is on the stack already.
//
//	v = call $fails; return 1    =>    v = call $fails; return v
func ReturnResults(w *pass.Worker, f *ir.Func) {
	for _, b := range f.Blocks() {
		insts := f.Insts(b)
		if len(insts) == 0 || len(f.Results()) != 1 {
			continue
		}
		call := insts[len(insts)-1]
		if known := f.KnownResult(call); known != ir.NoValue && known == returnedFrom(f, b) && f.Resolve(call) == call {
			f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Return, Pos: f.Instr(f.Term(b)).Pos}, 0, call))
			w.Count("results/returned")
		}
	}
}

// returnedFrom returns the value that the function returns straight after b, or NoValue.
func returnedFrom(f *ir.Func, b ir.Block) ir.Value {
	if f.TermOp(b) == wasm.Return {
		return f.Arg(f.Term(b), 0)
	}
	if f.TermOp(b) != wasm.Br {
		return ir.NoValue
	}
	e := f.Succs(b)[0]
	exit := f.To(e)
	if f.TermOp(exit) != wasm.Return || len(f.Insts(exit)) > 0 {
		return ir.NoValue
	}
	v := f.Arg(f.Term(exit), 0)
	if f.BlockOf(v) == exit {
		return f.EdgeArg(e, f.ParamIndex(v))
	}
	return v
}
