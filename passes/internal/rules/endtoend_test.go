//go:build endtoend

package rules_test

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"wopt"
	"wopt/internal/testing/gen"
	"wopt/passes/internal/rules"
	"wopt/passes/pass"
	"wopt/wasm"
)

var modules = flag.Uint64("modules", 3000, "how many generated modules the rules are tried on")

// The fuzzer tests a rule only if its generator writes code that the rule matches.
func TestGeneratorReachesTheRules(t *testing.T) {
	unfired := map[string]bool{}
	for _, r := range rules.ParseAll() {
		unfired[r.Name] = true
	}
	total := len(unfired)
	for seed := range *modules {
		o := wopt.Options{Level: []wopt.Level{wopt.O3, wopt.Oz}[seed%2], Workers: 1}
		if seed%4 >= 2 {
			o.Assume = pass.FastMath
		}
		result, err := wopt.Optimize(t.Context(), gen.Module(seed, wasm.AllFeatures).Encode(wasm.EncodeOptions{}), o)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for name := range result.Counts {
			delete(unfired, name)
		}
	}
	t.Logf("of %d rules, %d never fired: %q", total, len(unfired), slices.Sorted(maps.Keys(unfired)))
	if len(unfired)*10 > total {
		t.Error("over a tenth of the rules never fired")
	}
}
