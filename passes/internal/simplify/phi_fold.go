package simplify

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/cost/bytecost"
	"wopt/ir"
	"wopt/wasm"
)

// maxEdges bounds the copies of an instruction that are folded to be rid of it.
const maxEdges = 64

// throughParameter folds v into the phi that is its operand, that is, into its edges, if they all pass
// constants and v is its only use.
//
//	p = param(3, 5);  v = p * 2    =>    v = param(6, 10)
func (s *walker) throughParameter(v ir.Value) ir.Value {
	f := s.f
	var operands [2]ir.Value
	args := f.Args(v)
	p := args[0]
	if f.Op(p) != ir.OpParam || s.uses[p] != 1 || len(args) > 2 || len(args) == 2 && !f.IsConst(args[1]) || f.Type(v) == wasm.V128 {
		return ir.NoValue
	}
	b, index, n := f.BlockOf(p), f.ParamIndex(p), copy(operands[:], args)
	if b == ir.Entry || len(f.Preds(b)) > maxEdges {
		return ir.NoValue
	}
	on := func(e ir.Edge) ir.Value {
		operands[0] = f.EdgeArg(e, index)
		return fold.Value(f, v, operands[:n])
	}
	defer s.grow()
	growth := -f.InstSize(v) + bytecost.LocalAccess
	for _, e := range f.Preds(b) {
		c := on(e)
		if c == ir.NoValue {
			return ir.NoValue
		}
		growth += f.Instr(c).Size() - f.Instr(operands[0]).Size()
	}
	if growth > 0 {
		return ir.NoValue
	}
	s.w.Count("simplify/through-parameter")
	folded := f.AddParam(b, f.Type(v))
	for _, e := range f.Preds(b) {
		f.AddEdgeArg(e, on(e))
	}
	s.grow()
	return folded
}
