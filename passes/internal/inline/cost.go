package inline

import (
	"fmt"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/ir"
)

const (
	// maxCaller bounds, in bytes, a function that inlining makes larger.
	// Engines are slow to compile larger ones, and allocate their registers badly.
	maxCaller = 100_000
	// longestChain stops inlining along a chain of sole callers, where each
	// link copies all those below it again, which would take quadratic time.
	longestChain = 16
	// maxIntoLoop bounds, in bytes, a function of a GC program that moves into a loop of its one caller.
	maxIntoLoop = 100
	// foldable is the bytes that constant arguments might fold away. A larger
	// callee is not even loaded, which trades a few bytes for compile time.
	foldable = 60

	// maxWorth bounds the bytes spent on one call, so that a wrong guess costs little.
	maxWorth = 400
	// allCallsTime is the time, in calls, that is counted for removing the last call of a
	// function: its callers can then forward memory and globals across it.
	allCallsTime = 6
	// Inlining for speed may grow a caller by baseGrowth bytes, and growthPercent of its size.
	baseGrowth, growthPercent = 500, 30
	// measuredGrowthPercent stands for the latter under a profile, where no bytes go to code that is not hot.
	measuredGrowthPercent = 150

	// Partial inlining copies up to maxFastPaths bytes, at a call that is worth at least leastFastPaths.
	maxFastPaths, leastFastPaths = 40, 25
	// maxPartialCallee bounds a callee that is searched for fast paths, since each caller searches it again.
	maxPartialCallee = 4000
)

// verdict is why a call is inlined, or is not.
type verdict uint8

const (
	recursive verdict = iota
	pinned
	callerFull
	frameFull
	tooLarge
	otherHeat

	onlyCall // this and those after it are inlined
	smaller
	allCalls
	faster
	fastPaths
)

var verdicts = [...]struct{ counter, reason string }{
	recursive:  {"", "not inlined: it is recursive"},
	pinned:     {"", "not inlined: it is pinned"},
	callerFull: {"", "not inlined: the caller would be too large"},
	frameFull:  {"", "not inlined: the caller's frame would be too large"},
	tooLarge:   {"", "not inlined: it would add more bytes than the call is worth"},
	otherHeat:  {"", "not inlined: by the profile, it is to be fast and the caller small, or the other way round"},
	onlyCall:   {"inline/only-call", "inlined: this is its only call"},
	smaller:    {"inline/smaller", "inlined: the copy is no larger than the call"},
	allCalls:   {"inline/all-calls", "inlined: all its copies are smaller than the function and its calls"},
	faster:     {"inline/faster", "inlined: the call is worth the bytes"},
	fastPaths:  {"inline/fast-paths", "inlined in part: its short paths, with the call for the others"},
}

// decide reports whether to inline call. If so, in.callee is ready to be copied.
func (in *inliner) decide(call ir.Value, at place) bool {
	m, index := in.f.Module(), in.f.Instr(call).Func()
	if !m.Lifted(index) {
		return false
	}
	v, growth := in.weigh(call, at)
	if in.w.Explains {
		name := m.Funcs[index].Name
		if name == "" {
			name = fmt.Sprint(index)
		}
		in.w.Explain("call to %q (%d bytes, loop depth %d) %s", name, m.Summary(index).Size, at.depth, verdicts[v].reason)
	}
	if v < onlyCall {
		return false
	}
	in.w.Count(verdicts[v].counter)
	if v >= faster {
		in.grown += growth
	} else {
		in.size += growth
	}
	if !m.Usage(index).Escapes {
		in.f.Tie() // the callee may now be dropped
	}
	return true
}

func (in *inliner) weigh(call ir.Value, at place) (v verdict, growth int) {
	f, m, index := in.f, in.f.Module(), in.f.Instr(call).Func()
	summary, usage := m.Summary(index), m.Usage(index)
	switch {
	case index == f.Index():
		return recursive, 0
	case in.w.Pinned != nil && in.w.Pinned(&m.Funcs[index]):
		return pinned, 0
	}
	// share is this call's part of what is saved if every call is inlined.
	share, worth := 0, in.worth(call, at, summary, usage)
	if !usage.Escapes && usage.Calls > 0 && !usage.CallsItself {
		share = (summary.Size + bytecost.Func) / usage.Calls
	}
	alone := usage.Calls == 1 && share > 0 && in.movesIn(call, at, summary, usage)
	if usage.Calls == 1 && !alone {
		share = 0
	}
	hopeless := summary.Size > share+worth+f.InstSize(call)+in.mayFold(call, worth)
	partWorth := min(worth, maxFastPaths)
	if hopeless && !alone && (partWorth < leastFastPaths || summary.Size > maxPartialCallee || in.slow[index]) {
		return tooLarge, 0
	}
	in.callee.load(m, index)
	growth = in.callee.specialize(f, call)
	switch {
	case f.NumValues()+in.callee.NumValues() > maxValues || growth > 0 && in.size+in.grown+growth > in.maxSize():
		return callerFull, 0
	case !in.frameFits(call):
		return frameFull, 0
	case in.mixesHeat(call, growth):
		return otherHeat, 0
	case alone:
		return onlyCall, growth
	case growth <= 0:
		return smaller, growth
	case growth < share:
		return allCalls, growth
	case worth > 0 && growth <= share+worth && (!summary.HasLoop || in.w.Profile != nil):
		// A loop runs best with registers of its own, unless a profile shows that the call itself is hot.
		return faster, growth - share
	case partWorth >= leastFastPaths:
		if size, ok := in.callee.keepFastPaths(partWorth); ok {
			return fastPaths, size
		}
		in.slow[index] = true
	}
	return tooLarge, 0
}

// movesIn reports whether a function should move into its one caller.
func (in *inliner) movesIn(call ir.Value, at place, callee *ir.Summary, usage ir.Usage) bool {
	// GC programs run in browsers, which optimize a function only for its next call. A caller that loops may never have one.
	if in.policy.Objects && at.depth > 0 && (callee.HasLoop || callee.Size > maxIntoLoop) {
		return false
	}
	if usage.Chain%longestChain == 0 {
		return false
	}
	return callee.Size <= in.policy.MaxSoleCallee || in.policy.Compressed && slices.ContainsFunc(in.f.Args(call), in.f.IsConst)
}

// mayFold returns how many bytes of its callee the constant arguments of call might fold.
func (in *inliner) mayFold(call ir.Value, worth int) int {
	for _, arg := range in.f.Args(call) {
		if _, ok := in.f.IntValue(arg); ok {
			return foldable + worth
		}
	}
	return 2 * bytecost.LocalAccess * len(in.f.Args(call))
}

// worth returns the bytes that it is worth to be rid of a call.
func (in *inliner) worth(call ir.Value, at place, callee *ir.Summary, usage ir.Usage) int {
	percent := growthPercent
	if in.w.Profile != nil {
		percent = measuredGrowthPercent
	}
	if !in.policy.Speed || callee.NeverReturns || in.grown > baseGrowth+in.size*percent/100 {
		return 0
	}
	if count, known := in.w.Profile.At(in.f.Instr(call).Pos); known {
		return in.measuredWorth(count)
	}
	bytes := in.policy.Worth(cost.Call, at.runs*cost.Calls(in.f.Module().Usage(in.f.Index()).Depth))
	if at.runs > 0 && !usage.Escapes && !usage.CallsItself && usage.Calls > 1 {
		bytes = max(bytes, in.policy.Worth(allCallsTime, cost.Calls(usage.Depth))/usage.Calls)
	}
	return min(bytes, maxWorth)
}
