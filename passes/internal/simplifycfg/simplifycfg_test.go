package simplifycfg_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/simplifycfg"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", simplifycfg.Run) }
