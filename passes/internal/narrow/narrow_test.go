package narrow

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplify"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/valuetest"
)

func TestBeforeAndAfter(t *testing.T) { passtest.Run(t, "testdata/*.txt", Run, simplifycfg.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, Run, simplify.Run, Run),
		"narrow/to-i32", "narrow/unused-work", "narrow/constant", "narrow/load")
}
