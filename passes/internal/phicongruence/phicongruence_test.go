package phicongruence_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/phicongruence"
	"wopt/passes/internal/simplifycfg"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", phicongruence.Run, simplifycfg.Run) }
