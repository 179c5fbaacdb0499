package cleanup_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/cleanup"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", cleanup.Run) }
