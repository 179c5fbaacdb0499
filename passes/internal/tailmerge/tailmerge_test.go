package tailmerge_test

import (
	"testing"
	"wopt"

	"wopt/check"
	"wopt/internal/testing/fuzz"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/passes/internal/tailmerge"
	"wopt/passes/internal/valuetest"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", tailmerge.Run) }

func TestRandomModules(t *testing.T) {
	only := &fuzz.Trial{Level: wopt.Oz, Passes: []string{"cleanup", "tails"}}
	totals := (&fuzz.Config{Modules: 100, Features: gen.Runnable, Engine: check.Interpreter, Only: only}).Test(t)
	valuetest.Fired(t, totals.Fired, "tails/merged")
}
