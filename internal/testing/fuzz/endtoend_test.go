//go:build endtoend

package fuzz

import (
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/testenv"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

const nodeFeatures = wasm.AllFeatures &^ wasm.FeatureWideArithmetic

// Each check starts Node afresh, so this takes only the modules that use GC.
func TestGCModulesBehaveTheSameUnderNode(t *testing.T) {
	testenv.Node(t)
	const modules = 30
	var stats Stats
	for seed := uint64(0); stats.Totals().Modules < modules; seed++ {
		if used, _ := wasm.Validate(gen.Module(seed, nodeFeatures)); used.Has(wasm.FeatureGC) {
			c := &Config{Features: nodeFeatures, Engine: check.Node, OneLevel: true}
			if f := c.try(t.Context(), seed, &stats); f != nil {
				t.Fatal(f.Text())
			}
		}
	}
	totals := stats.Totals()
	if totals.Verdicts[check.NotChecked] > 0 || totals.Verdicts[check.NoDifference] < modules || totals.BlocksReached*3 < totals.Blocks {
		t.Errorf("too little was run: %v", totals)
	}
	t.Log(totals)
}

func TestCodeSharingUnderNode(t *testing.T) {
	for name := range strings.FieldsSeq("merge outline") {
		p, ok := passes.ByName(name)
		if !ok {
			t.Fatalf("there is no pass %s", name)
		}
		t.Run(name, func(t *testing.T) { codetest.Generated(t, pass.Settings{Level: pass.Oz}, nodeFeatures, 20, p.Code) })
	}
}
