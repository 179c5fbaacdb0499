package unroll_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/unroll"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", unroll.Run, simplifycfg.Run) }
