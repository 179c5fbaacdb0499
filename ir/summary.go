package ir

import (
	"slices"

	"wopt/wasm"
)

// Summary is what a caller may assume of a function.
type Summary struct {
	Effects                     wasm.Effects
	GlobalsRead, GlobalsWritten GlobalSet
	// NeverReturns says that every call traps, throws or runs forever.
	NeverReturns bool
	// Result says what a function with one result always returns.
	Result Returned
	// ResultHighZeros is how many top bits of that result, taken as 64 bits, are always zero.
	ResultHighZeros uint8
	// ResultNotNull says that it is a reference that is never null.
	ResultNotNull bool
	// Size estimates the bytes of the lowered body.
	Size int
	// HasLoop and HasCall say what the body holds.
	HasLoop, HasCall bool
	// TailCallsOthers says that it makes a tail call, other than a direct one of itself.
	TailCallsOthers bool
	// UnusedParams has a bit for each of the first parameters that it never uses, or only passes on to itself.
	UnusedParams uint64
}

// summarize describes f from its instructions and its callees' summaries. Those
// start from "anything" and only narrow, so a recursive function keeps MayNotReturn.
func (f *Func) summarize(body *Body, uses []uint32, calls *callList) {
	loops := f.Loops()
	s := Summary{NeverReturns: true, HasLoop: len(loops.Headers()) > 0 || loops.Irreducible(), Size: f.Size()}
	if s.HasLoop {
		s.Effects = wasm.MayNotReturn
	}
	s.Result = f.returned()
	s.ResultHighZeros, s.ResultNotNull = f.resultFacts()
	calls.sites, calls.fixed = calls.sites[:0], calls.fixed[:0]
	note := func(b Block, v Value) {
		op := f.Op(v)
		if op == wasm.CatchTag || op == wasm.CatchAll {
			return
		}
		// A guard may rest on what this function alone knows, but then it holds on every call.
		effects := f.Effects(v)
		if effects == 0 && op != wasm.Call && op != wasm.ReturnCall {
			return
		}
		read, written := f.Globals(v)
		s.Effects, s.GlobalsRead, s.GlobalsWritten = s.Effects|effects, s.GlobalsRead|read, s.GlobalsWritten|written
		s.HasCall = s.HasCall || IsCall(op) || IsTailCall(op)
		if op == wasm.Call || op == wasm.ReturnCall {
			calls.add(f, v, loops.Of(b) != NoBlock, uses)
		} else if IsCall(op) || IsTailCall(op) {
			body.indirect = append(body.indirect, f.Instr(v).Type())
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			note(b, v)
		}
		switch op := f.TermOp(b); {
		case op == wasm.Return:
			s.NeverReturns = false
		case !f.Branches(b):
			s.NeverReturns = s.NeverReturns && !IsTailCall(op)
			s.TailCallsOthers = s.TailCallsOthers || IsTailCall(op) && (op != wasm.ReturnCall || f.Instr(f.Term(b)).Func() != f.index)
			note(b, f.Term(b))
		}
	}
	for i, p := range f.Params(Entry) {
		if uses[p] == 0 {
			s.UnusedParams |= 1 << i
		}
	}
	body.summary, body.calls, body.fixedArgs = s, slices.Clone(calls.sites), slices.Clone(calls.fixed)
}
