package heat

import (
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// findDoomed marks the instructions from which every path traps or throws
// without going round a loop. Such code runs once at most, as a rule.
func (e *Estimator) findDoomed() {
	code := e.code
	e.elseDoomed = dense.Cleared(e.elseDoomed, len(code.Instrs))
	e.doomed = dense.Cleared(e.doomed, len(code.Instrs))
	type label struct{ target, after, otherwise bool }
	var labels []label
	at := func(l wasm.LabelIdx) bool { return labels[len(labels)-1-int(l)].target }
	doomed := false
	for i := len(code.Instrs) - 1; i >= 0; i-- {
		switch in := &code.Instrs[i]; in.Op {
		case wasm.End, wasm.Delegate:
			opener := e.nesting.Partner(i)
			isLoop := opener != stackcode.Body && code.Instrs[opener].Op == wasm.Loop
			labels = append(labels, label{doomed && !isLoop, doomed, doomed})
		case wasm.Else:
			dense.Last(labels).otherwise, doomed = doomed, dense.Last(labels).after
		case wasm.CatchTag, wasm.CatchAll:
			doomed = dense.Last(labels).after
		case wasm.If:
			e.elseDoomed[i] = dense.Pop(&labels).otherwise
			doomed = doomed && e.elseDoomed[i]
		case wasm.Block, wasm.Loop, wasm.Try, wasm.TryTable:
			dense.Pop(&labels)
		case wasm.Unreachable, wasm.Throw, wasm.ThrowRef, wasm.Rethrow:
			doomed = true
		case wasm.Return, wasm.ReturnCall, wasm.ReturnCallIndirect, wasm.ReturnCallRef:
			doomed = false
		case wasm.Br:
			doomed = at(in.Label())
		case wasm.BrIf, wasm.BrOnNull, wasm.BrOnNonNull, wasm.BrOnCast, wasm.BrOnCastFail:
			doomed = doomed && at(in.Label())
		case wasm.BrTable:
			doomed = true
			for _, l := range code.Targets(*in) {
				doomed = doomed && at(l)
			}
		}
		e.doomed[i] = doomed
	}
}
