package sink

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/cleanup"

	"wopt/passes/internal/valuetest"
)

func TestBeforeAndAfter(t *testing.T) { passtest.Run(t, "testdata/*.txt", Run, cleanup.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, Run),
		"sink/value")
}
