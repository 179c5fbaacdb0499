package bounds_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/bounds"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", bounds.Run) }
