package passes

import (
	"wopt/passes/internal/cleanup"
	"wopt/passes/internal/dedup"
	"wopt/passes/internal/downlevel"
	"wopt/passes/internal/globals"
	"wopt/passes/internal/number"
	"wopt/passes/internal/outline"
	"wopt/passes/internal/sweep"
	"wopt/passes/internal/tails"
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
	sweepPass   = listed(Pass{Name: "sweep", Summary: "remove unused items and table entries, and duplicate types and imports", Code: sweep.Run})
	globalsPass = listed(Pass{Name: "globals", Summary: "fold globals that never change", Code: globals.Run})
	dedupPass   = listed(Pass{Name: "dedup", Summary: "keep one of each set of equal functions", Code: dedup.Run})
	numberPass  = listed(Pass{Name: "number", Summary: "give the shortest indices to the most used functions, globals and types", Code: number.Run})
	outlinePass = listed(Pass{Name: "outline", Summary: "move repeated code into new functions", Code: outline.Run})
)

// The passes over a module in SSA form.
var ()

// The passes over one function.
var (
	cleanupPass = listed(Pass{Name: "cleanup", Summary: "remove dead code, needless blocks and parameters, and one-way branches", Func: cleanup.Run})
	tailsPass   = listed(Pass{Name: "tails", Summary: "merge the equal ends of blocks that go to the same place", Func: tails.Run})
)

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

	// Before lifting: what is removed here costs no time later.
	add(true, globalsPass, dedupPass, sweepPass)

	// Each function alone.
	add(true, cleanupPass)

	// Across functions.

	// Each function again, now that inlining has shown more of it.
	add(s.Level != pass.O1, tailsPass.then(cleanupPass))

	// After lowering.
	add(true, dedupPass, sweepPass)
	add(s.Level.ForSize() && !s.Compressed, outlinePass, dedupPass, sweepPass)
	add(true, numberPass)

	return steps
}
