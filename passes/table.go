package passes

import (
	"wopt/passes/internal/bounds"
	"wopt/passes/internal/callresults"
	"wopt/passes/internal/compress"
	"wopt/passes/internal/constpool"
	"wopt/passes/internal/deadargs"
	"wopt/passes/internal/dedup"
	"wopt/passes/internal/devirt"
	"wopt/passes/internal/divide"
	"wopt/passes/internal/downlevel"
	"wopt/passes/internal/globaldce"
	"wopt/passes/internal/globalopt"
	"wopt/passes/internal/ifconvert"
	"wopt/passes/internal/inline"
	"wopt/passes/internal/jumpthread"
	"wopt/passes/internal/loadelim"
	"wopt/passes/internal/localthrow"
	"wopt/passes/internal/mergefunc"
	"wopt/passes/internal/narrow"
	"wopt/passes/internal/outline"
	"wopt/passes/internal/phicongruence"
	"wopt/passes/internal/remat"
	"wopt/passes/internal/renumber"
	"wopt/passes/internal/sccp"
	"wopt/passes/internal/segments"
	"wopt/passes/internal/simplify"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/sink"
	"wopt/passes/internal/tailmerge"
	"wopt/passes/internal/unroll"
	"wopt/passes/pass"
)

// The passes that remove a feature. No level runs them.
var (
	_ = listed(Pass{Name: "signext-lowering", Summary: "replace the sign-extension ops with shifts", Code: downlevel.SignExtension})
	_ = listed(Pass{Name: "llvm-memory-copy-fill-lowering", Summary: "replace memory.copy and memory.fill with loops", Code: downlevel.MemoryCopyFill})
	_ = listed(Pass{Name: "llvm-nontrapping-fptoint-lowering", Summary: "replace the saturating conversions with guarded trapping ones", Code: downlevel.SaturatingConversion})
)

// The passes over stack code.
var (
	sweepPass   = listed(Pass{Name: "sweep", Summary: "remove unused items and table entries, and duplicate types and imports", Code: globaldce.Run})
	globalsPass = listed(Pass{Name: "globals", Summary: "fold globals that never change", Code: globalopt.Run})
	dedupPass   = listed(Pass{Name: "dedup", Summary: "keep one of each set of equal functions", Code: dedup.Run})
	numberPass  = listed(Pass{Name: "number", Summary: "give the shortest indices to the most used functions, globals and types", Code: renumber.Run})
	packPass    = listed(Pass{Name: "pack", Summary: "join segments and leave out their runs of zeros and nulls", Code: segments.Run})
	mergePass   = listed(Pass{Name: "merge", Summary: "make one function of several that differ in constants or callees", Code: mergefunc.Run})
	poolPass    = listed(Pass{Name: "pool", Summary: "put long constants that are used often into globals", Code: constpool.Run})
	localsPass  = listed(Pass{Name: "match-locals", Summary: "number locals so that like code gets like bytes", Code: compress.MatchLocals})
	orderPass   = listed(Pass{Name: "order", Summary: "put like functions together", Code: compress.OrderFuncs})
	outlinePass = listed(Pass{Name: "outline", Summary: "move repeated code into new functions", Code: outline.Run})
)

// The passes over a module in SSA form.
var (
	signaturesPass = listed(Pass{Name: "signatures", Summary: "remove constant and unused parameters and unused results, where all callers are known", Module: deadargs.Run})
	callsPass      = listed(Pass{Name: "count-calls", Summary: "find how often each function is called, which inlining needs to know", Module: inline.Count})
)

// The passes over one function.
var (
	tailsPass     = listed(Pass{Name: "tails", Summary: "merge the equal ends of blocks that go to the same place", Func: tailmerge.Run})
	forwardPass   = listed(Pass{Name: "forward", Summary: "replace loads and global reads whose answer is known, and remove dead writes", Func: loadelim.Run})
	rereadPass    = listed(Pass{Name: "reread", Summary: "read a global again where that saves a local", Func: loadelim.Reread})
	recomputePass = listed(Pass{Name: "recompute", Summary: "repeat a cheap value where keeping it would cost more", Func: remat.Run})
	boundsPass    = listed(Pass{Name: "bounds", Summary: "order loads so that one bounds check covers several", Func: bounds.Run})
	cleanupPass   = listed(Pass{Name: "cleanup", Summary: "remove dead code, needless blocks and parameters, and one-way branches", Func: simplifycfg.Run})
	directPass    = listed(Pass{Name: "direct", Summary: "call the function in a constant slot of a fixed table directly", Func: devirt.Run})
)

// The passes over the jumps and calls of one function.
var (
	dispatchPass = listed(Pass{Name: "dispatch", Summary: "make jumps through a dispatch loop direct, and its small cycles real loops", Func: jumpthread.Dispatch})
	threadPass   = listed(Pass{Name: "thread", Summary: "let jumps skip the tests that they settle", Func: jumpthread.Jumps})
	machinesPass = listed(Pass{Name: "machines", Summary: "send each state of a state machine straight to the next", Func: jumpthread.DFA})
	inlinePass   = listed(Pass{Name: "inline", Summary: "replace calls with the bodies of their callees", Func: inline.Run, BottomUp: true})
	resultsPass  = listed(Pass{Name: "results", Summary: "use constant results, and drop code after calls that never return", Func: callresults.Run, BottomUp: true})
	returnsPass  = listed(Pass{Name: "return-results", Summary: "return a call's result where it equals what is returned", Func: callresults.ReturnResults})
	resumePass   = listed(Pass{Name: "resume", Summary: "let a fresh call skip the table that resumes a function", Func: jumpthread.Resume})
	unrollPass   = listed(Pass{Name: "unroll", Summary: "run two turns of a small loop for each jump back", Func: unroll.Run}).then(cleanupPass)
	twinsPass    = listed(Pass{Name: "twins", Summary: "merge loop variables that always hold the same value", Func: phicongruence.Run})
	throwsPass   = listed(Pass{Name: "throws", Summary: "turn throws that are caught in the same function into branches", Func: localthrow.Run})
)

// The passes over the values of one function.
var (
	simplifyPass = listed(Pass{Name: "simplify", Summary: "fold constants, apply the rules, share equal values and decide implied conditions", Func: simplify.Run}).then(cleanupPass)
	sccpPass     = listed(Pass{Name: "sccp", Summary: "simplify with the constants, bits and ranges that hold round loops", Func: sccp.Run}).then(cleanupPass)
	narrowPass   = listed(Pass{Name: "narrow", Summary: "drop work on unused bits, and compute in i32 what needs no i64", Func: narrow.Run}).then(cleanupPass)
	selectsPass  = listed(Pass{Name: "selects", Summary: "write each choice as a branch, a select or a table, by cost", Func: ifconvert.Run}).then(cleanupPass)
	sinkPass     = listed(Pass{Name: "sink", Summary: "compute a value at its only use, even in a loop, to save a local", Func: sink.Run})
	dividePass   = listed(Pass{Name: "divide", Summary: "divide by a constant with a multiplication", Func: divide.Run})
	shortenPass  = listed(Pass{Name: "shorten", Summary: "spell constants and tests in the fewest bytes", Func: simplify.Shorten})
)

// quickCode is the most code, in bytes, on which the size levels spend the steps
// that gain only a few bytes in a thousand. Up to there they take no time to speak of.
const quickCode = 384 << 10

// Pipeline returns the passes that a level runs, in order.
func Pipeline(s pass.Settings) []Pass {
	if s.Level == pass.O0 {
		return nil
	}
	var steps []Pass
	add := func(when bool, more ...Pass) {
		if when {
			steps = append(steps, more...)
		}
	}
	// With a profile, these are for the hot functions, whatever the level of the rest.
	addForSpeed := func(more ...Pass) {
		for _, p := range more {
			add(s.Level.ForSpeed() || s.Profile != nil, p.onlyForSpeed())
		}
	}

	// Before lifting: what is removed here costs no time later.
	add(true, globalsPass, dedupPass, sweepPass)

	// Each function alone.
	// At size levels, simplifying every function this early gains nothing that the later walks do not.
	add(true, cleanupPass, dispatchPass.then(cleanupPass))
	add(s.Level.ForSize(), forwardPass.then(simplifyPass), directPass)
	add(!s.Level.ForSize(), forwardPass, simplifyPass, directPass)

	// Across functions.
	across, quick := s.Level != pass.O1, s.CodeSize <= quickCode
	add(across, signaturesPass, callsPass, resultsPass, inlinePass.then(cleanupPass, forwardPass, simplifyPass, directPass), throwsPass, cleanupPass, dispatchPass.then(cleanupPass, forwardPass))
	add(across, twinsPass.then(cleanupPass), threadPass.then(cleanupPass, threadPass.then(cleanupPass)))
	add(across && (quick || !s.Level.ForSize() || s.Profile != nil), machinesPass.then(cleanupPass))
	add(across, signaturesPass)

	// Each function again, now that inlining has shown more of it.
	add(across && !s.Level.ForSize() || s.Profile != nil, cleanupPass, forwardPass)
	add(across, narrowPass.alone(), selectsPass.alone(), sccpPass.alone(), cleanupPass)
	addForSpeed(dividePass, resumePass)
	add(across, tailsPass.then(cleanupPass), returnsPass.then(cleanupPass))
	add(s.Level.ForSize(), tailsPass.then(cleanupPass))
	add(s.Level == pass.Oz || s.Profile != nil, sinkPass)
	addForSpeed(unrollPass)
	add(true, rereadPass, recomputePass, shortenPass)
	addForSpeed(boundsPass)

	// After lowering.
	add(true, dedupPass)
	add(s.Compressed, sweepPass, orderPass, localsPass)
	add(true, packPass, sweepPass)

	// Outlining leaves arguments and locals to tidy, and tidying leaves more to outline.
	// With a profile, a whole trip would only inline more into the hot functions.
	raw, whole := s.Level.ForSize() && !s.Compressed, quick && s.Profile == nil
	add(raw, mergePass, sweepPass, outlinePass, signaturesPass, callsPass)
	add(raw && whole, inlinePass.then(cleanupPass, forwardPass), sccpPass, tailsPass.then(cleanupPass, tailsPass.then(cleanupPass)), rereadPass, recomputePass, shortenPass)
	add(raw && !whole, tidying(inlinePass.then(cleanupPass, forwardPass, simplifyPass, shortenPass), tailsPass.then(cleanupPass), rereadPass, recomputePass)...)
	add(raw, dedupPass, sweepPass, outlinePass)
	add(raw && whole, signaturesPass, callsPass, inlinePass.then(cleanupPass), tailsPass.then(cleanupPass), rereadPass, recomputePass)
	add(raw, dedupPass, sweepPass, poolPass)
	add(!s.Compressed, numberPass)

	return steps
}
