package lift_test

import (
	"testing"

	"wopt/internal/passtest"
)

func TestLift(t *testing.T) { passtest.Run(t, "testdata/*.txt") }
