package ir

import (
	"math/bits"

	"wopt/wasm"
)

// exitBudget bounds the values that are looked at behind each return.
const exitBudget = 16

// resultFacts describes the lone result of f by what holds at every exit.
func (f *Func) resultFacts() (highZeros uint8, notNull bool) {
	if len(f.Results()) != 1 {
		return 0, false
	}
	highZeros, notNull = 64, true
	for _, b := range f.Blocks() {
		switch op := f.TermOp(b); {
		case op == wasm.Return:
			budget := exitBudget
			zeros, object := f.exitFacts(f.Arg(f.Term(b), 0), &budget)
			highZeros, notNull = min(highZeros, zeros), notNull && object
		case IsTailCall(op):
			return 0, false
		}
	}
	return highZeros, notNull
}

func (f *Func) exitFacts(v Value, budget *int) (highZeros uint8, notNull bool) {
	if *budget--; *budget < 0 {
		return 0, false
	}
	highZeros, notNull = 64, true
	merge := func(other Value) {
		zeros, object := f.exitFacts(other, budget)
		highZeros, notNull = min(highZeros, zeros), notNull && object
	}
	switch x := &f.values[v]; {
	case x.typ.IsRef() && !x.typ.Nullable() || x.Op == wasm.RefFunc:
		return 0, true
	case x.Op == wasm.Select || x.Op == wasm.SelectT || x.Op == wasm.I32Or || x.Op == wasm.I32Xor:
		merge(f.Arg(v, 0))
		merge(f.Arg(v, 1))
	case x.Op == OpParam && x.block != Entry && len(f.Preds(x.block)) <= *budget:
		for _, e := range f.Preds(x.block) {
			merge(f.EdgeArg(e, int(x.A)))
		}
	case x.Op == wasm.I32And || x.Op == wasm.I64And || x.Op == wasm.I64ExtendI32U:
		merge(f.Arg(v, len(f.Args(v))-1))
	case x.Op == wasm.Call:
		callee := f.module.Summary(x.Func())
		return callee.ResultHighZeros, callee.ResultNotNull
	default:
		return highZerosOf(x.Instr), false
	}
	return highZeros, notNull
}

func highZerosOf(in wasm.Instr) uint8 {
	switch op := in.Op; {
	case op == wasm.I32Const || op == wasm.I64Const:
		return uint8(bits.LeadingZeros64(in.Bits))
	case op >= wasm.I32Eqz && op <= wasm.F64Ge:
		return 63
	case op == wasm.I32Load8U || op == wasm.I32Load16U || op == wasm.I64Load8U || op == wasm.I64Load16U || op == wasm.I64Load32U:
		return 64 - 8*op.Info().Width
	}
	return 0
}
