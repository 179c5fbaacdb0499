package ifconvert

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
		"selects/to-select", "selects/to-branch", "selects/join", "selects/trim-table", "selects/table-to-tests", "selects/tests-to-table")
}
