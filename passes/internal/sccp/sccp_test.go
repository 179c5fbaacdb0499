package sccp

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplifycfg"

	"wopt/passes/internal/valuetest"
)

func TestBeforeAndAfter(t *testing.T) { passtest.Run(t, "testdata/*.txt", Run, simplifycfg.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, Run),
		"simplify/known-parameter")
}
