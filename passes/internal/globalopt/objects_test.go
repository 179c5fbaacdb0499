package globalopt_test

import (
	"testing"

	"wopt/internal/testing/programtest"
)

func TestPrograms(t *testing.T) { programtest.Run(t, "testdata/programs.txtar") }
