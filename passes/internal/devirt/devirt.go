// Package devirt turns an indirect call into a direct one where the slot is a
// constant and nothing can change the table, or where the reference is a constant. A call that would trap stays.
package devirt

import (
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run rewrites the indirect calls of f.
func Run(w *pass.Worker, f *ir.Func) {
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			rewrite(w, f, v)
		}
		rewrite(w, f, f.Term(b))
	}
}

func rewrite(w *pass.Worker, f *ir.Func, call ir.Value) {
	in, args := f.Instr(call), f.Args(call)
	if !ir.IsCall(in.Op) && !ir.IsTailCall(in.Op) || in.Op == wasm.Call || in.Op == wasm.ReturnCall {
		return
	}
	op := wasm.Call
	if ir.IsTailCall(in.Op) {
		op = wasm.ReturnCall
	}
	if callee, ok := target(f, in, args[len(args)-1]); ok {
		w.Count("direct/call")
		pass.Scratch[hint.Func](w).Direct = true
		f.Rewrite(call, wasm.Instr{Op: op, A: uint32(callee), Pos: in.Pos}, args[:len(args)-1]...)
	}
}

// target returns the function that an indirect call makes, given its last operand.
func target(f *ir.Func, call wasm.Instr, last ir.Value) (wasm.FuncIdx, bool) {
	if f.Op(last) == wasm.RefFunc {
		return f.Instr(last).Func(), true
	}
	slot, ok := f.IntValue(last)
	if !ok {
		return 0, false
	}
	callee, ok := f.Module().TableEntry(call.Table(), slot)
	return callee, ok && f.Module().Funcs[callee].Type == call.Type()
}
