package simplifycfg_test

import (
	"testing"
	"wopt"

	"wopt/check"
	"wopt/internal/testing/fuzz"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/valuetest"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", simplifycfg.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, simplifycfg.Run), "cleanup/one-value parameter", "cleanup/constant branch")
}

func TestRandomModules(t *testing.T) {
	only := &fuzz.Trial{Level: wopt.O2, Passes: []string{"cleanup", "inline", "cleanup"}}
	totals := (&fuzz.Config{Modules: 100, Features: gen.Runnable, Engine: check.Interpreter, Only: only}).Test(t)
	valuetest.Fired(t, totals.Fired, "cleanup/one-value parameter", "cleanup/repeated parameter", "cleanup/constant branch", "cleanup/one-way branch")
}
