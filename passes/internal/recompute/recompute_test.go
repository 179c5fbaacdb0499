package recompute_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/recompute"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", recompute.Run) }
