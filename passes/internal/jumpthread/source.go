package jumpthread

import (
	"wopt/internal/analysis/fold"
	"wopt/ir"
)

// maxChain bounds the instructions between a value and a test of it.
const maxChain = 6

// source follows v back through arithmetic with constants, to the one value that decides it.
func source(f *ir.Func, v ir.Value) ir.Value {
	for range maxChain {
		operand, ok := soleInput(f, v)
		if !ok {
			break
		}
		v = operand
	}
	return v
}

// soleInput returns the operand of the integer op v, if any other is a constant.
func soleInput(f *ir.Func, v ir.Value) (ir.Value, bool) {
	if o := fold.Describe(f.Op(v)); !o.Kind.OnIntegers() || o.Vector || f.Op(v).Info().Effects != 0 {
		return ir.NoValue, false
	}
	args := f.Args(v)
	if len(args) == 1 || f.IsConst(args[1]) {
		return args[0], true
	}
	return args[1], f.IsConst(args[0])
}

// derive computes v when from, one of the values that source passes, has the given bits.
func derive(f *ir.Func, v, from ir.Value, bits uint64) uint64 {
	if v == from {
		return bits
	}
	input, _ := soleInput(f, v)
	x := derive(f, input, from, bits)
	operand := func(arg ir.Value) uint64 {
		if arg == input {
			return x
		}
		c, _ := f.IntValue(arg)
		return c
	}
	args := f.Args(v)
	result, _ := fold.Describe(f.Op(v)).Scalar(operand(args[0]), operand(args[len(args)-1]))
	return result
}

func isParamOf(f *ir.Func, v ir.Value, b ir.Block) bool {
	return f.Op(v) == ir.OpParam && f.BlockOf(v) == b
}
