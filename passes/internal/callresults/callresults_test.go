package callresults_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/callresults"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/results/*.txt", callresults.Run) }

func TestReturnResults(t *testing.T) {
	passtest.Run(t, "testdata/returns/*.txt", callresults.ReturnResults)
}
