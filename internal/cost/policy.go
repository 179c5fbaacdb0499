// Package cost is the optimizer's cost model. A Policy says what a level wants,
// Frequencies says how often code runs, and bytecost says how large it is.
//
// Time is counted in calls: one unit is what a call and its return take. Guessed
// frequencies err most at their extremes, so they are damped: by a square root
// within a function, and by a fourth root, called heat, across the module.
package cost

import (
	"cmp"
	"math"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Policy is what a level trades for what. Passes ask it, and never test the level.
type Policy struct {
	// Interprocedural is off where compile time comes first.
	Interprocedural bool
	// Speed spends bytes to save time. Size puts bytes first, and Smallest does so even in loops.
	Speed, Size, Smallest bool
	// Objects analyzes a GC program as a whole.
	Objects bool
	// NoTraps counts on the promise that no run reaches a trap.
	NoTraps bool
	// Compressed counts bytes after compression, where repeated code is nearly free.
	Compressed bool

	// bytesForTime is the bytes spent to save a unit of time in code that runs once.
	bytesForTime float64
	// bytesForHeat is the same under a profile, for hot code that runs as often as the average
	// instruction. It grows with the count, up to mostForHeat.
	bytesForHeat, mostForHeat float32
	// timeForBytes is the bytes that must be saved to add a unit of time in code of average heat.
	timeForBytes float32
	// MaxSoleCallee is the largest function, in bytes, that is inlined at its only call.
	// A larger one saves next to nothing, and engines allocate its registers better apart.
	MaxSoleCallee int
	// Speculation is the cycles that may be spent on both arms of a branch to remove it.
	Speculation int
	// BulkStores is the most stores that replace a memory.copy or memory.fill, which engines make a call.
	BulkStores uint64
}

var policies = [...]Policy{
	pass.O0: {MaxSoleCallee: 300, Speculation: 4, BulkStores: 1},
	pass.O1: {MaxSoleCallee: 300, Speculation: 4, BulkStores: 1},
	pass.O2: {Interprocedural: true, MaxSoleCallee: 300, Speculation: 4, BulkStores: 1},
	pass.O3: {Interprocedural: true, Speed: true, bytesForTime: 8, bytesForHeat: 60, mostForHeat: 400, MaxSoleCallee: 300, Speculation: 4, BulkStores: 8},
	pass.Os: {Interprocedural: true, Size: true, timeForBytes: 48, MaxSoleCallee: math.MaxInt, Speculation: 4, BulkStores: 1},
	pass.Oz: {Interprocedural: true, Size: true, Smallest: true, timeForBytes: 4, MaxSoleCallee: math.MaxInt, Speculation: 12, BulkStores: 1},
}

// For returns the policy of the settings. Under a profile, a worker's are those of its current function.
func For(s *pass.Settings) Policy {
	p := policies[s.Level]
	if s.Level == pass.O4 {
		p = policies[pass.O3]
		p.bytesForHeat, p.mostForHeat = 200, 1500
	}
	p.Objects, p.NoTraps = s.Objects && p.Interprocedural, s.Assume.Has(pass.TrapsNeverHappen)
	if p.Compressed = s.Compressed; p.Compressed {
		p.MaxSoleCallee = 300 // a larger one compresses better whole, beside functions like it
	}
	return p
}

// Guided returns the levels that stand for level under a profile: that of the
// functions with hot code, and that of all else. O4 differs from O3 only in what it spends on hot code.
func Guided(level pass.Level) (hot, cold pass.Level) {
	switch level {
	case pass.Oz:
		return pass.Os, pass.Oz
	case pass.Os:
		return pass.O3, pass.Oz
	}
	if level.ForSpeed() {
		return pass.O4, pass.O2
	}
	return pass.O3, pass.O2
}

// The time of what passes add and remove, in calls.
const (
	Call      = 1
	Test      = 1        // a comparison and its branch
	TableJump = 10       // an indirect jump, which is often mispredicted
	Select    = 0.5      // over plain arithmetic
	Join      = 0.1      // a jump to where paths meet, and all that is then no longer known
	Read      = 1.0 / 16 // of a global or a parameter, over a constant
)

// Worth returns the bytes that the level spends to save time in code of the given frequency.
func (p Policy) Worth(time, frequency float64) int {
	return int(p.bytesForTime * time * math.Sqrt(frequency))
}

// MeasuredWorth is Worth for hot code, whose heat a profile gives.
func (p Policy) MeasuredWorth(time, heat float32) int {
	return int(time * min(p.bytesForHeat*heat, p.mostForHeat))
}

// Price returns the bytes that the level must save to add time, which is already weighted by heat.
func (p Policy) Price(time float32) float32 {
	return float32(cmp.Or(p.timeForBytes, policies[pass.Os].timeForBytes) * time)
}

// Repeat returns what a copy of nearby code costs, given its bytes. A compressor writes a short
// one as part of a match, for about the price of the jump or the call that would replace it.
func (p Policy) Repeat(bytes int) int {
	const shortCopy = 6
	if p.Compressed {
		return bytes - shortCopy
	}
	return bytes
}

// Outlines reports whether code and constants are shared through new functions and globals.
func (p Policy) Outlines() bool { return p.Size && !p.Compressed }

// KeepsApart reports whether each instruction with this op and these effects stays in a place of its
// own, since shared code has one line in a stack trace. Calls and explicit traps make up all of a failed
// check's trace, and all but one frame of any other, so -Os keeps those and shares the rest.
func (p Policy) KeepsApart(op wasm.Op, effects wasm.Effects) bool {
	if p.Size {
		return !p.Smallest && (ir.IsCall(op) || op == wasm.Unreachable)
	}
	return effects&wasm.AnyTrap != 0
}

// frameOverhead is an engine's fixed share of each frame, in values.
const frameOverhead = 4

// RecursiveFrame returns the live values to which inlining may take a recursive function.
// A frame is paid for at every level of the recursion, so it may grow by half.
func RecursiveFrame(values int) int { return values + (values+frameOverhead)/2 }

// RecursiveLocals returns the locals that double the frame of a recursive function in
// a baseline compiler, which gives each a slot. Lowering spends bytes to stay within them.
func RecursiveLocals(params, locals int) int { return 2*locals + params + frameOverhead }

// Untaken returns the kinds of trap that, by the user's promises, no run takes.
func Untaken(promised pass.Assumptions) wasm.Effects {
	switch {
	case promised.Has(pass.TrapsNeverHappen):
		return wasm.AnyTrap
	case promised.Has(pass.IgnoreImplicitTraps):
		return wasm.AnyTrap &^ wasm.TrapUnreachable
	}
	return 0
}
