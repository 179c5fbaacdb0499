package remat_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/remat"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", remat.Run) }
