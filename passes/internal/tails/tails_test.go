package tails_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/tails"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", tails.Run) }
