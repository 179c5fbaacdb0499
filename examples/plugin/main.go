// Command plugin is wopt with one more pass. Try it with:
//
//	go run ./examples/plugin examples/plugin/digits.wat --dump=last_digit -S -o -
package main

import (
	"wopt"
	"wopt/command"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

func main() {
	command.Main(wopt.Plugin{Pass: passes.Pass{
		Name:    "remainder",
		Summary: "turns x - x / y * y into x % y",
		Func:    formRemainders,
	}})
}

// formRemainders rewrites
//
//	i32.sub x (i32.mul (i32.div_u x y) y)  =>  i32.rem_u x y
//
// This adds no trap: where y is zero, the division has already trapped. The
// passes that follow remove what is left unused.
func formRemainders(w *pass.Worker, f *ir.Func) {
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if f.Op(v) != wasm.I32Sub || f.Op(f.Arg(v, 1)) != wasm.I32Mul {
				continue
			}
			x, product := f.Arg(v, 0), f.Arg(v, 1)
			quotient, y := f.Arg(product, 0), f.Arg(product, 1)
			if f.Op(quotient) == wasm.I32DivU && f.Arg(quotient, 0) == x && f.Arg(quotient, 1) == y {
				f.Rewrite(v, wasm.Instr{Op: wasm.I32RemU}, x, y)
				w.Count("remainder/unsigned")
			}
		}
	}
}
