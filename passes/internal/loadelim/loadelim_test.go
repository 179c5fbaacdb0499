package loadelim_test

import (
	"testing"
	"wopt"

	"wopt/check"
	"wopt/internal/testing/fuzz"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/passes/internal/loadelim"
	"wopt/passes/internal/valuetest"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", loadelim.Run) }

func TestReread(t *testing.T) { passtest.Run(t, "testdata/reread/*.txt", loadelim.Reread) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, loadelim.Run), "forward/load", "forward/dead write")
}

func TestRandomModules(t *testing.T) {
	only := &fuzz.Trial{Level: wopt.O2, Passes: []string{"cleanup", "forward", "reread"}}
	totals := (&fuzz.Config{Modules: 100, Features: gen.Runnable, Engine: check.Interpreter, Only: only}).Test(t)
	valuetest.Fired(t, totals.Fired, "forward/global", "forward/load", "forward/dead write", "forward/write of what is there", "reread/global")
}
