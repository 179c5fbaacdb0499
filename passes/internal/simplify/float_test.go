package simplify

import (
	"math/rand/v2"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/valuetest"
	"wopt/wasm"
)

// The proofs take the answers to never-nan and never-minus-zero on trust.
func TestFloatClassesHoldEveryResult(t *testing.T) {
	m := passtest.Lift(t, `(module (func))`)
	r := rand.New(rand.NewPCG(1, 1))
	var f ir.Func
	var draw func(typ wasm.ValType, depth int) (ir.Value, fold.Number)
	draw = func(typ wasm.ValType, depth int) (ir.Value, fold.Number) {
		if depth == 0 || typ >= wasm.I64 {
			n := valuetest.Edge(r, typ)
			return f.Const(n.Instr(typ)), n
		}
		in := wasm.Instr{Op: wasm.I32Eqz}
		for in.Op.Info().Results[0] != typ {
			in.Op = wasm.F32Abs + wasm.Op(r.IntN(int(wasm.I32Extend8S-wasm.F32Abs)))
		}
		var args []ir.Value
		var operands [2]fold.Number
		for i, param := range in.Op.Info().Params {
			arg, n := draw(param, r.IntN(depth))
			args, operands[i] = append(args, arg), n
		}
		v := f.Emit(ir.Entry, in, typ, args...)
		result, _ := fold.Eval(in, operands[0], operands[1], fold.Number{})
		if class := classOf(fold.Float(result[0], fold.Bits(typ))); class&^floatClasses(&f, v, 0) != 0 {
			t.Fatalf("%v of %x gives %x, which was ruled out", in.Op, operands, result[0])
		}
		return v, result
	}
	for i := range 50000 {
		f.Reset(m, 0)
		draw(wasm.F64+wasm.ValType(i%2), 4)
	}
}
