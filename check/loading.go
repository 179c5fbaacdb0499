package check

import (
	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/wasm"
)

// compareLoading finds a second module that wazero refuses as it stands, though
// it takes the first. The copies that run steer around that, and would hide it.
// The fault is wazero's, so it counts as a difference only where an optimizer brought it out.
func (s *session) compareLoading() error {
	const typedReferences = wasm.FeatureFunctionReferences | wasm.FeatureExceptions
	if s.Engine == Node || s.features&typedReferences == 0 || !harness.MayTripWazero(s.b) {
		return nil
	}
	refusal := engine.WazeroRefusal(s.ctx, s.b)
	if onlySecond := refusal != nil && engine.WazeroRefusal(s.ctx, s.a) == nil; !onlySecond {
		return nil
	}
	if !s.Optimized {
		s.note("wazero compiles the first module but not the second, which was rewritten for this check: " + printable(refusal.Error()))
		return nil
	}
	return s.differInInterface("whether wazero compiles the module", "it does", "it does not: "+printable(refusal.Error()))
}
