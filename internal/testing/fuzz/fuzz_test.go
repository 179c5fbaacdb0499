package fuzz

import (
	"errors"
	"runtime/debug"
	"strings"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/testing/gen"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestMain(m *testing.M) {
	// Little stays alive from one module to the next, so collecting often is waste.
	debug.SetGCPercent(400)
	m.Run()
}

func TestGeneratedModulesBehaveTheSame(t *testing.T) {
	totals := (&Config{Modules: 200, Workers: 2, Features: gen.Runnable, Engine: check.Interpreter}).Test(t)
	if totals.BlocksReached*2 < totals.Blocks {
		t.Errorf("too little was run: %v", totals)
	}
}

func TestModulesWithAnyFeatureStayValid(t *testing.T) {
	(&Config{FirstSeed: 1 << 32, Modules: 100, Workers: 2, Features: wasm.AllFeatures, Engine: check.Interpreter}).Test(t)
}

func TestNoProfileChangesBehaviour(t *testing.T) {
	for i, trial := range levels[1:] {
		trial.Profiled, trial.Parallel = true, true
		(&Config{FirstSeed: uint64(i) << 32, Modules: 15, Features: gen.Runnable, Engine: check.Interpreter, Only: &trial}).Test(t)
	}
}

// onEach returns a pass that shows change each instruction with the given op.
func onEach(op wasm.Op, change func(*wasm.Instr) error) wopt.Plugin {
	return wopt.Plugin{Pass: passes.Pass{Name: "planted", Code: func(_ *pass.Context, m *wasm.Module) error {
		var (
			code wasm.Code
			err  error
		)
		for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs); f++ {
			err = errors.Join(err, code.Decode(&m.Funcs[f]))
			for i := range code.Instrs {
				if err == nil && code.Instrs[i].Op == op {
					err = change(&code.Instrs[i])
				}
			}
			code.Store(&m.Funcs[f], false)
		}
		return err
	}}}
}

func TestPlantedFaultIsFoundAndShrunk(t *testing.T) {
	for _, c := range []struct {
		op     wasm.Op
		change func(*wasm.Instr) error
		want   Kind
	}{
		{wasm.I32ShrS, func(in *wasm.Instr) error { in.Op = wasm.I32ShrU; return nil }, Miscompile},
		{wasm.MemoryFill, func(*wasm.Instr) error { panic("planted") }, Fault},
	} {
		config := &Config{Modules: 500, Features: gen.Runnable, Engine: check.Interpreter, Plugins: []wopt.Plugin{onEach(c.op, c.change)}}
		var found *Failure
		config.Run(t.Context(), &Stats{}, func(f *Failure) bool { found = f; return false })
		if found == nil {
			t.Errorf("the fault at %v was not found", c.op)
			continue
		}
		found = config.Shrink(t.Context(), config.Narrow(t.Context(), found))
		module := show(found.Input)
		if found.Kind != c.want || !strings.HasSuffix(found.Trial.String(), "--passes=planted") ||
			!strings.Contains(module, c.op.String()) || strings.Count(module, "\n") > 30 {
			t.Errorf("the fault at %v gives\n%s", c.op, found.Text())
		}
	}
}

func TestPausesChangeNothing(t *testing.T) {
	config := &Config{FirstSeed: 2 << 32, Modules: 60, Workers: 2, Features: gen.Runnable, Engine: check.Interpreter, OneLevel: true, Asyncify: true}
	if totals := config.Test(t); totals.Pauses < 500 {
		t.Errorf("too little was paused: %v", totals)
	}
}
