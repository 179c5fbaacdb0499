package direct_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/direct"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", direct.Run) }
