package simplify

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplifycfg"

	"wopt/passes/internal/valuetest"
)

func TestBeforeAndAfter(t *testing.T) { passtest.Run(t, "testdata/*.txt", Run, simplifycfg.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, Run, Run, Shorten),
		"simplify/fold", "simplify/known-value", "simplify/known-branch", "simplify/known-cases", "simplify/number",
		"simplify/offset", "simplify/safe-load", "simplify/safe-division", "simplify/short-bulk", "simplify/stored-value", "simplify/through-parameter")
}
