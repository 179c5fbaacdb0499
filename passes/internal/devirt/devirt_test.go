package devirt_test

import (
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/passes/internal/devirt"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", devirt.Run) }
