package tailmerge_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/tailmerge"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", tailmerge.Run) }
