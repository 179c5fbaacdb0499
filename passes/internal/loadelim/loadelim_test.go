package loadelim_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/loadelim"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", loadelim.Run) }

func TestReread(t *testing.T) { passtest.Run(t, "testdata/reread/*.txt", loadelim.Reread) }
