package passes

import (
	"wopt/ir"
	"wopt/passes/internal/bounds"
	"wopt/passes/internal/branchhint"
	"wopt/passes/internal/callresults"
	"wopt/passes/internal/casts"
	"wopt/passes/internal/compress"
	"wopt/passes/internal/constpool"
	"wopt/passes/internal/deadargs"
	"wopt/passes/internal/dedup"
	"wopt/passes/internal/devirt"
	"wopt/passes/internal/divide"
	"wopt/passes/internal/downlevel"
	"wopt/passes/internal/escape"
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
	"wopt/passes/internal/refbranch"
	"wopt/passes/internal/remat"
	"wopt/passes/internal/renumber"
	"wopt/passes/internal/sccp"
	"wopt/passes/internal/segments"
	"wopt/passes/internal/simplify"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/sink"
	"wopt/passes/internal/taildup"
	"wopt/passes/internal/tailmerge"
	"wopt/passes/internal/typesection"
	"wopt/passes/internal/unroll"
	"wopt/passes/internal/untaken"
	"wopt/passes/internal/wholeprogram"
	"wopt/passes/pass"
)

// The passes that remove a feature. No level runs them.
var (
	_ = listed(Pass{Name: "signext-lowering", Summary: "replace the sign-extension ops with shifts", Code: downlevel.SignExtension})
	_ = listed(Pass{Name: "llvm-memory-copy-fill-lowering", Summary: "replace memory.copy and memory.fill with loops", Code: downlevel.MemoryCopyFill})
	_ = listed(Pass{Name: "llvm-nontrapping-fptoint-lowering", Summary: "replace the saturating conversions with guarded trapping ones", Code: downlevel.SaturatingConversion})
)

// The passes that gain less than the noise on most programs. No level runs them.
var (
	_ = listed(Pass{Name: "unroll", Summary: "loop unrolling: run two iterations of a small loop for each jump back", Func: unroll.Run})
	_ = listed(Pass{Name: "divide", Summary: "divide by a constant with a multiplication", Func: divide.Run})
)

// The passes over stack code.
var (
	sweepPass   = listed(Pass{Name: "sweep", Summary: "global DCE: remove unused items and table entries, and duplicate types and imports", Code: globaldce.Run})
	globalsPass = listed(Pass{Name: "globals", Summary: "global optimization: fold globals that never change", Code: globalopt.Run})
	dedupPass   = listed(Pass{Name: "dedup", Summary: "identical code folding: keep one of each set of equal functions", Code: dedup.Run})
	numberPass  = listed(Pass{Name: "number", Summary: "renumbering: give the shortest indices to the most used functions, globals and types", Code: renumber.Run})
	packPass    = listed(Pass{Name: "pack", Summary: "segment packing: join segments and leave out their runs of zeros and nulls", Code: segments.Run})
	passivePass = listed(Pass{Name: "pack-passive", Summary: "leave the long runs of zeros out of passive segments, and fill those in code", Code: segments.PackPassive})
	mergePass   = listed(Pass{Name: "merge", Summary: "function merging: make one function of several that differ in constants or callees", Code: mergefunc.Run})
	poolPass    = listed(Pass{Name: "pool", Summary: "constant pooling: put long constants that are used often into globals", Code: constpool.Run})
	localsPass  = listed(Pass{Name: "match-locals", Summary: "choose locals, and the order of operands and statements, so that like code gets like bytes", Code: compress.MatchLocals})
	orderPass   = listed(Pass{Name: "order", Summary: "put like functions together", Code: compress.OrderFuncs})
	outlinePass = listed(Pass{Name: "outline", Summary: "outlining: move repeated code into new functions", Code: outline.Run})
)

// The passes over a module in SSA form.
var (
	signaturesPass = listed(Pass{Name: "signatures", Summary: "dead argument elimination: remove constant and unused parameters, and unused results", Module: deadargs.Run})
	_              = listed(Pass{Name: "count-calls", Summary: "nothing: the call graph is always up to date", Module: func(*pass.Context, *ir.Module) error { return nil }})
)

// The passes for GC programs.
var (
	flowPass = listed(Pass{
		Name: "flow", Summary: "whole-program analysis of what each value, field and call can hold, then the least types that fit", Module: wholeprogram.Run, Whole: true,
	})
	escapePass     = listed(Pass{Name: "escape", Summary: "scalar replacement: hold an object's fields in variables until it escapes", Func: escape.Run})
	castsPass      = listed(Pass{Name: "casts", Summary: "remove the casts and null checks that neither a trap nor validation needs", Func: casts.Run})
	fusePass       = listed(Pass{Name: "fuse", Summary: "make one br_on op of a reference's test, the branch and the cast", Code: refbranch.Run})
	splitPass      = listed(Pass{Name: "split-objects", Summary: "give each constant object a global of its own", Code: globalopt.SplitObjects})
	nestPass       = listed(Pass{Name: "nest-objects", Summary: "move a constant object into the only other one that names it", Code: globalopt.NestObjects})
	mergeTypesPass = listed(Pass{Name: "merge-types", Summary: "in a closed world, make one of the equal types that no cast tells apart", Code: typesection.Merge})
	typesPass      = listed(Pass{Name: "types", Summary: "in a closed world, merge types, and group and order them for size", Code: typesection.Arrange})
)

// The passes over one function.
var (
	tailsPass     = listed(Pass{Name: "tails", Summary: "tail merging: share the equal ends of blocks that go to the same place", Func: tailmerge.Run})
	forwardPass   = listed(Pass{Name: "forward", Summary: "load elimination: forward stores and global writes to reads, and remove dead writes", Func: loadelim.Run})
	boundsPass    = listed(Pass{Name: "bounds", Summary: "order loads so that one bounds check covers several", Func: bounds.Run})
	rereadPass    = listed(Pass{Name: "reread", Summary: "rematerialization of globals: read one again where that saves a local", Func: loadelim.Reread})
	recomputePass = listed(Pass{Name: "recompute", Summary: "rematerialization: repeat a cheap value where keeping it would cost more", Func: remat.Run})
	cleanupPass   = listed(Pass{Name: "cleanup", Summary: "CFG and phi simplification, and dead code elimination", Func: simplifycfg.Run})
	untakenPass   = listed(Pass{Name: "untaken", Summary: "if traps never happen, remove the branches that lead to one", Func: untaken.Run})
	promotePass   = listed(Pass{Name: "promote", Summary: "indirect call promotion: test for the targets that a profile shows to be likely", Func: devirt.Promote})
	directPass    = listed(Pass{Name: "direct", Summary: "devirtualization: call the function in a constant slot of a fixed table directly", Func: devirt.Run})
)

// The passes over the jumps and calls of one function.
var (
	dispatchPass    = listed(Pass{Name: "dispatch", Summary: "jump threading through a dispatch loop, whose small cycles become real loops", Func: jumpthread.Dispatch})
	threadPass      = listed(Pass{Name: "thread", Summary: "jump threading: let a jump skip a test whose outcome it decides", Func: jumpthread.Jumps})
	machinesPass    = listed(Pass{Name: "machines", Summary: "DFA jump threading: send each state of a state machine straight to the next", Func: jumpthread.DFA})
	inlinePass      = listed(Pass{Name: "inline", Summary: "inlining: replace calls with the bodies of their callees", Func: inline.Run, BottomUp: true})
	resultsPass     = listed(Pass{Name: "results", Summary: "return value propagation: use constant results, and drop code after calls that never return", Func: callresults.Run, BottomUp: true})
	returnsPass     = listed(Pass{Name: "return-results", Summary: "return a call's result where it equals what is returned", Func: callresults.ReturnResults})
	hintsPass       = listed(Pass{Name: "hints", Summary: "branch hints: mark the ways that a profile shows to be seldom taken", Func: branchhint.Run})
	superblocksPass = listed(Pass{Name: "superblocks", Summary: "tail duplication: copy the code after a join into the path that a profile shows to be hot", Func: taildup.Run})
	resumePass      = listed(Pass{Name: "resume", Summary: "let a fresh call skip the table that resumes a function", Func: jumpthread.Resume})
	twinsPass       = listed(Pass{Name: "twins", Summary: "congruent phi elimination: merge loop variables that always hold the same value", Func: phicongruence.Run})
	throwsPass      = listed(Pass{Name: "throws", Summary: "turn throws that are caught in the same function into branches", Func: localthrow.Run})
)

// The passes over the values of one function.
var (
	simplifyPass = listed(Pass{Name: "simplify", Summary: "constant folding, instruction and select combining, value numbering and implied conditions", Func: simplify.Run}).then(cleanupPass)
	sccpPass     = listed(Pass{Name: "sccp", Summary: "sparse conditional constant propagation, over known bits and ranges, then simplify", Func: sccp.Run}).then(cleanupPass)
	narrowPass   = listed(Pass{Name: "narrow", Summary: "demanded bits: drop work on unused bits, and compute in i32 what needs no i64", Func: narrow.Run}).then(cleanupPass)
	selectsPass  = listed(Pass{Name: "selects", Summary: "if-conversion and its inverse: write each choice as a branch, a select or a table", Func: ifconvert.Run}).then(cleanupPass)
	sinkPass     = listed(Pass{Name: "sink", Summary: "code sinking: compute a value at its only use, even in a loop, to save a local", Func: sink.Run})
	shortenPass  = listed(Pass{Name: "shorten", Summary: "spell constants and tests in the fewest bytes", Func: simplify.Shorten})
)
