package forward_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/forward"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", forward.Run) }

func TestReread(t *testing.T) { passtest.Run(t, "testdata/reread/*.txt", forward.Reread) }
