// Package devirt turns an indirect call into a direct one where the slot is a
// constant and nothing can change the table. A call that would trap stays.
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
	op := wasm.Call
	switch f.Op(call) {
	case wasm.CallIndirect:
	case wasm.ReturnCallIndirect:
		op = wasm.ReturnCall
	default:
		return
	}
	in, args := f.Instr(call), f.Args(call)
	slot, ok := f.IntValue(args[len(args)-1])
	if !ok {
		return
	}
	if callee, ok := f.Module().TableEntry(in.Table(), slot); ok && f.Module().Funcs[callee].Type == in.Type() {
		w.Count("direct/call")
		pass.Scratch[hint.Func](w).Direct = true
		f.Rewrite(call, wasm.Instr{Op: op, A: uint32(callee), Pos: in.Pos}, args[:len(args)-1]...)
	}
}
