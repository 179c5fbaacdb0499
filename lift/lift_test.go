package lift_test

import (
	"testing"

	"wopt/internal/testing/passtest"
)

func TestLift(t *testing.T) { passtest.Run(t, "testdata/*.txt") }
