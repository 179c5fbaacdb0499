package jumpthread_test

import (
	"testing"

	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/lift"
	"wopt/passes/internal/jumpthread"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestDispatch(t *testing.T) {
	passtest.Run(t, "testdata/dispatch/*.txt", jumpthread.Dispatch, staysReducible(t), simplifycfg.Run)
}

func TestJumps(t *testing.T) {
	passtest.Run(t, "testdata/jumps/*.txt", jumpthread.Jumps, staysReducible(t), simplifycfg.Run)
}

func TestMachines(t *testing.T) {
	passtest.Run(t, "testdata/dfa/*.txt", jumpthread.DFA, staysReducible(t), simplifycfg.Run)
}

func TestResume(t *testing.T) { passtest.Run(t, "testdata/resume/*.txt", jumpthread.Resume) }

func staysReducible(t *testing.T) func(*pass.Worker, *ir.Func) {
	return func(_ *pass.Worker, f *ir.Func) {
		if f.Loops().Irreducible() {
			t.Errorf("the graph is irreducible:\n%s", f)
		}
	}
}

// Lowering would repair an irreducible graph, so only this test would notice one.
func TestGeneratedGraphsStayReducible(t *testing.T) {
	c := pass.NewContext(t.Context(), pass.Settings{Level: pass.O3}, 1)
	var (
		f      ir.Func
		lifter lift.Lifter
	)
	for seed := range uint64(1000) {
		m := ir.NewModule(gen.Module(seed, wasm.AllFeatures), wasm.AllFeatures)
		for i := range wasm.FuncIdx(len(m.Funcs)) {
			if m.Funcs[i].Import != nil {
				continue
			}
			if err := lifter.Lift(&f, m, i); err != nil {
				t.Fatal(err)
			}
			routed := c.Counts()["machines/routed"]
			for _, run := range []func(*pass.Worker, *ir.Func){simplifycfg.Run, jumpthread.Dispatch, jumpthread.Jumps, jumpthread.DFA} {
				run(c.Serial(), &f)
				f.RemoveUnreachable()
			}
			if err := f.Verify(); err != nil || f.Loops().Irreducible() && c.Counts()["machines/routed"] == routed {
				t.Fatalf("seed %d, function %d is irreducible or broken (%v):\n%s", seed, i, err, &f)
			}
		}
	}
	for _, name := range []string{"dispatch/forward", "dispatch/loop", "thread/jump", "machines/threaded", "machines/unfolded"} {
		if c.Counts()[name] == 0 {
			t.Errorf("%s never fired", name)
		}
	}
}
