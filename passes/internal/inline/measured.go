package inline

import (
	"wopt/internal/cost"
	"wopt/ir"
)

// mixableBytes is the size of a copy so small that its level makes no difference.
const mixableBytes = 60

// measuredWorth returns the bytes that it is worth to be rid of a call that ran count times.
func (in *inliner) measuredWorth(count float32) int {
	if !in.w.Profile.IsHot(count) {
		return 0
	}
	return in.policy.MeasuredWorth(cost.Call, in.w.Profile.Heat(count))
}

// mixesHeat reports whether inlining call would put hot code into a function
// that is made small, or cold code into one that is made fast.
func (in *inliner) mixesHeat(call ir.Value, growth int) bool {
	counts, funcs, instr := in.w.Profile, in.f.Module().Funcs, in.f.Instr(call)
	hotCaller, hotCallee := counts.HoldsHot(&funcs[in.f.Index()]), counts.HoldsHot(&funcs[instr.Func()])
	if hotCallee && !hotCaller && in.f.Module().Summary(instr.Func()).HasLoop {
		return true
	}
	return hotCaller && !hotCallee && growth > mixableBytes
}
