package localthrow_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/localthrow"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", localthrow.Run) }
