package passes

import (
	"wopt/internal/cost"
	"wopt/passes/pass"
)

// phase is a run of passes with one purpose, and the policies that want it.
type phase struct {
	name   string
	wanted func(cost.Policy) bool
	passes []Pass
}

func always(cost.Policy) bool            { return true }
func interprocedural(p cost.Policy) bool { return p.Interprocedural }
func forSpeed(p cost.Policy) bool        { return p.Speed }
func forSize(p cost.Policy) bool         { return p.Size }
func notForSize(p cost.Policy) bool      { return !p.Size }
func smallest(p cost.Policy) bool        { return p.Smallest }
func compressed(p cost.Policy) bool      { return p.Compressed }
func noTraps(p cost.Policy) bool         { return p.NoTraps }
func objects(p cost.Policy) bool         { return p.Objects }
func notCompressed(p cost.Policy) bool   { return !p.Compressed }

// phases is the pipeline of every level, for every module. A pass named in
// then runs only on the functions that the pass before it changed.
var phases = []phase{
	{"remove dead code", always, []Pass{sweepPass, globalsPass, dedupPass, sweepPass}},

	{"name constant objects", objects, []Pass{splitPass}},
	shrinkProgram, shrinkProgram,
	{"analyze the program", objects, []Pass{cleanupPass, flowPass}},
	// The driver lifts to SSA here.
	{"recover control flow", always, []Pass{cleanupPass, dispatchPass.then(cleanupPass)}},
	{"simplify early", notForSize, []Pass{forwardPass, simplifyPass, directPass}},
	{"forward early", forSize, []Pass{forwardPass.then(simplifyPass), directPass}},
	{"guess callees", forSpeed, []Pass{promotePass.then(directPass)}},
	{"inline", interprocedural, []Pass{
		signaturesPass, resultsPass, inlinePass.then(cleanupPass, forwardPass, simplifyPass, directPass), throwsPass, cleanupPass,
	}},
	{"count on no trap", noTraps, []Pass{untakenPass.then(cleanupPass)}},
	{"replace objects", objects, []Pass{escapePass.then(cleanupPass, simplifyPass)}},
	{"thread jumps", interprocedural, []Pass{
		dispatchPass.then(cleanupPass, forwardPass), twinsPass.then(cleanupPass),
		threadPass.then(cleanupPass, threadPass.then(cleanupPass)), machinesPass.then(cleanupPass), signaturesPass,
	}},
	{"forward again", func(p cost.Policy) bool { return p.Interprocedural && !p.Size }, []Pass{cleanupPass, forwardPass}},
	{"narrow and select", interprocedural, []Pass{narrowPass.alone(), selectsPass.alone()}},
	{"order loads", forSpeed, []Pass{boundsPass}},
	{"simplify values", interprocedural, []Pass{sccpPass}},
	{"skip resume tables", forSpeed, []Pass{resumePass}},
	{"merge tails", interprocedural, []Pass{tailsPass.then(cleanupPass), returnsPass.then(cleanupPass)}},
	{"merge more tails", forSize, []Pass{tailsPass.then(cleanupPass)}},
	{"sink", smallest, []Pass{sinkPass}},
	{"drop casts", objects, []Pass{castsPass}},
	{"hint branches", forSpeed, []Pass{hintsPass}},
	{"form superblocks", forSpeed, []Pass{superblocksPass.then(cleanupPass, forwardPass, simplifyPass)}},
	{"prepare for stack code", always, []Pass{rereadPass, recomputePass, shortenPass}},

	// The driver lowers to stack code here.
	{"merge types", objects, []Pass{sweepPass, globalsPass, nestPass, sweepPass, mergeTypesPass}},
	{"fold identical code", always, []Pass{dedupPass}},
	{"settle what the compressor sees of objects", func(p cost.Policy) bool { return p.Objects && p.Compressed }, []Pass{fusePass, sweepPass, typesPass}},
	{"arrange for the compressor", compressed, []Pass{sweepPass, orderPass, localsPass}},
	{"pack segments", always, []Pass{packPass, passivePass, sweepPass}},

	{"merge functions", func(p cost.Policy) bool { return p.Smallest && p.Outlines() }, []Pass{mergePass}},
	{"pool constants", cost.Policy.Outlines, []Pass{sweepPass, poolPass}},

	// Outlining leaves arguments and locals to clean up, and that exposes more to outline.
	// Only the functions that changed go through SSA again.
	{"outline", cost.Policy.Outlines, []Pass{outlinePass}},
	{"clean up after outlining", cost.Policy.Outlines, []Pass{
		signaturesPass, inlinePass.then(cleanupPass, forwardPass, simplifyPass),
		tailsPass.then(cleanupPass, tailsPass.then(cleanupPass)),
	}},
	{"drop casts again", func(p cost.Policy) bool { return p.Objects && p.Outlines() }, []Pass{castsPass}},
	{"prepare for stack code again", cost.Policy.Outlines, []Pass{rereadPass, recomputePass, shortenPass}},
	{"outline again", cost.Policy.Outlines, []Pass{dedupPass, sweepPass, outlinePass}},
	{"fuse branches", objects, []Pass{fusePass}},
	{"renumber", notCompressed, []Pass{numberPass}},
	{"lay out types", objects, []Pass{sweepPass, typesPass}},
}

// shrinkProgram is one round for a GC program. Inlining shows the analysis more, and that makes more calls direct.
var shrinkProgram = phase{"shrink the program", objects, []Pass{
	cleanupPass, flowPass, cleanupPass, forwardPass, simplifyPass, directPass, signaturesPass, resultsPass,
	inlinePass.then(cleanupPass, forwardPass, simplifyPass, directPass), untakenPass, escapePass.then(cleanupPass, simplifyPass), cleanupPass,
	sweepPass, globalsPass, dedupPass, sweepPass,
}}

// constraint says that, in a pipeline with both passes, a run of first must come before the last run of then.
type constraint struct {
	first, then Pass
	reason      string
}

// constraints is what the order of the phases must respect. Every order is correct; these make passes pay.
var constraints = []constraint{
	{sweepPass, inlinePass, "calls from dead code would hide that a callee has one caller"},
	{globalsPass, simplifyPass, "a global that never changes is a constant to fold"},
	{dedupPass, inlinePass, "equal functions would each be copied into their only caller"},
	{dispatchPass, forwardPass, "nothing is known at a block that every jump passes through"},
	{directPass, inlinePass, "only direct calls are inlined"},
	{signaturesPass, inlinePass, "constant arguments shrink the callees"},
	{resultsPass, inlinePass, "code after a call that never returns would count towards a callee's size"},
	{inlinePass, throwsPass, "inlining brings a throw and its catch into one function"},
	{inlinePass, threadPass, "a callee's results meet the caller's test of them"},
	{twinsPass, machinesPass, "a machine's state must be one phi"},
	{threadPass, selectsPass, "a phi of constants that became a select cannot be threaded"},
	{selectsPass, sccpPass, "select combining needs the selects"},
	{narrowPass, sccpPass, "narrowing leaves conversions to fold"},
	{narrowPass, boundsPass, "a 64-bit address hides its base"},
	{boundsPass, sccpPass, "once the highest load has passed, the adds of lower addresses cannot wrap, and become offsets"},
	{machinesPass, resumePass, "the test before a table would hide a machine's switch"},
	{threadPass, tailsPass, "threading copies tails, and merging takes back those that gained nothing"},
	{promotePass, inlinePass, "a promoted call can be inlined"},
	{tailsPass, superblocksPass, "tail merging would take the copies back"},
	{hintsPass, superblocksPass, "a copy has the counts of its original, which no longer tell its edges apart"},
	{sccpPass, recomputePass, "value numbering would share the repeated values again"},
	{forwardPass, rereadPass, "load elimination would remove the repeated reads again"},
	{sccpPass, shortenPass, "the rules match canonical forms, not the shortest"},
	{mergePass, outlinePass, "outlining makes like functions differ"},
	{outlinePass, signaturesPass, "outlined functions have constant and unused arguments"},
	{poolPass, outlinePass, "a run is worth less once its constants are short"},
	{packPass, sweepPass, "packing empties segments, and only the sweep removes them"},
	{orderPass, localsPass, "locals are matched to the function before"},
	{splitPass, flowPass, "only an object with a global of its own can stand for a value"},
	{inlinePass, escapePass, "an object escapes into every call that stays"},
	{escapePass, castsPass, "a cast tells the other passes a type"},
	{mergeTypesPass, dedupPass, "functions that differed in their types become equal"},
	{outlinePass, fusePass, "a trip through SSA takes a br_on op apart"},
	{poolPass, numberPass, "pooled constants compete for short indices"},
}

// Pipeline returns the passes that a level runs, in order.
func Pipeline(s pass.Settings) []Pass {
	var steps []Pass
	for _, ph := range phases {
		for _, p := range ph.passes {
			switch {
			case s.Level == pass.O0, !s.Objects && ph.isForObjects():
			case s.Profile != nil && p.Func != nil: // each function has a level of its own
				steps = append(steps, p.onlyIf(ph.wanted))
			case ph.wanted(cost.For(&s)):
				steps = append(steps, p)
			}
		}
	}
	return steps
}

// isForObjects reports whether only GC programs want the phase.
func (ph phase) isForObjects() bool {
	return !ph.wanted(cost.Policy{Size: true}) && ph.wanted(cost.Policy{Size: true, Objects: true})
}
