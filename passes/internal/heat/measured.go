package heat

import (
	"wopt/internal/profile"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// Measure adds what a profile knows to the sites that Sites last returned,
// which are those of fn. The profile may be nil.
//
// Lowering makes up instructions, and passes move others, so each straight run
// of code takes the highest count in it. An inlined copy still has the counts of
// all callers, but outside loops nothing runs more often than its function.
func (e *Estimator) Measure(counts *profile.Counts, fn *wasm.Func) {
	if counts == nil {
		return
	}
	calls, bounded := counts.Calls(fn)
	start, count, loops := 0, calls, 0
	highest := float32(-1)
	for i, in := range e.code.Instrs {
		if n, known := counts.At(in.Pos); known && !isBracket(in.Op) {
			highest = max(highest, n)
		}
		if !endsRun(in.Op) {
			continue
		}
		if highest >= 0 {
			count = highest
		}
		if bounded && (loops == 0 || calls == 0) {
			count = min(count, calls)
		}
		for j := start; j <= i; j++ {
			e.sites[j].measured, e.sites[j].hot = counts.Heat(count), counts.IsHot(count)
		}
		start, highest = i+1, -1
		if in.Op == wasm.Loop {
			loops++
		} else if in.Op == wasm.End && e.closesLoop(i) {
			loops--
		}
	}
}

func (e *Estimator) closesLoop(end int) bool {
	opener := e.nesting.Partner(end)
	return opener != stackcode.Body && e.code.Instrs[opener].Op == wasm.Loop
}

// isBracket reports whether op only marks out a construct, so that its position says nothing of when it runs.
func isBracket(op wasm.Op) bool {
	return op != wasm.If && stackcode.Opens(op) || stackcode.Divides(op) || stackcode.Closes(op)
}

func endsRun(op wasm.Op) bool {
	return op == wasm.If || op != wasm.Block && isBracket(op) || stackcode.Diverts(op) || op >= wasm.BrIf && op <= wasm.BrOnCastFail
}
