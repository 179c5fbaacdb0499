//go:build endtoend

package fuzz

import (
	"strings"
	"testing"

	"wopt"

	"wopt/check"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/testenv"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

const nodeFeatures = wasm.AllFeatures &^ wasm.FeatureWideArithmetic

func underNode(t *testing.T, c *Config) *Config {
	testenv.Node(t)
	c.Features, c.Engine, c.Nodes = nodeFeatures, check.Node, new(check.NodePool)
	t.Cleanup(c.Nodes.Close)
	return c
}

func TestModulesBehaveTheSameUnderNode(t *testing.T) {
	for _, c := range []*Config{{Modules: 400, Objects: true}, {Modules: 150}} {
		c.Workers, c.OneLevel = 2, true
		totals := underNode(t, c).Test(t)
		if totals.Verdicts[check.NotChecked] > 0 || totals.Verdicts[check.NoDifference] < totals.Modules || totals.BlocksReached*3 < totals.Blocks {
			t.Errorf("too little was run: %v", totals)
		}
		t.Log(totals)
	}
}

func TestPlantedFaultInObjectsIsFoundAndShrunk(t *testing.T) {
	plugin := onEach(wasm.RefTest, func(in *wasm.Instr) error {
		in.A = uint32(wasm.RefTo(in.ValType().Heap(), true))
		return nil
	})
	config := underNode(t, &Config{Modules: 500, Objects: true, Plugins: []wopt.Plugin{plugin}, Only: &Trial{Passes: []string{"planted"}}})
	var found *Failure
	config.Run(t.Context(), &Stats{}, func(f *Failure) bool { found = f; return false })
	if found == nil {
		t.Fatal("the fault was not found")
	}
	found = config.Shrink(t.Context(), found)
	if module := show(found.Input); !strings.Contains(module, "ref.test") || strings.Count(module, "\n") > 30 {
		t.Errorf("the fault gives\n%s", found.Text())
	}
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
