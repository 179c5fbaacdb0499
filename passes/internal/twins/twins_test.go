package twins_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/cleanup"
	"wopt/passes/internal/twins"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", twins.Run, cleanup.Run) }
