package flow_test

import (
	"fmt"
	"strings"
	"testing"
	"wopt"

	"wopt/internal/testing/programtest"
	"wopt/passes/pass"
)

func TestPrograms(t *testing.T) { programtest.Run(t, "testdata/programs.txtar") }

// Past its bound a set holds types for objects, and then supertypes. No class may be lost on the way.
func TestWidenedSetsKeepEveryTarget(t *testing.T) {
	const classes = 80
	var types, code, sum strings.Builder
	for i := range classes {
		fmt.Fprintf(&types, "(type $c%d (sub $c%d (struct (field (ref $method)))))\n", i+1, i/8)
		fmt.Fprintf(&code, "(func $m%d (type $method) (i32.const %d)) (elem declare func $m%[1]d)\n", i, 1000+i)
		fmt.Fprintf(&sum, "(call $use (struct.new $c%d (ref.func $m%d))) i32.add\n", i+1, i)
	}
	programtest.Check(t, wopt.Options{Passes: []string{"flow", "cleanup", "sweep"}, Assume: pass.ClosedWorld}, `
		;; has: i32.const 1079
		(module
			(rec (type $method (func (result i32))) (type $c0 (sub (struct (field (ref $method))))) `+types.String()+`)
			`+code.String()+`
			(func $use (param (ref $c0)) (result i32)
				(i32.shl (call_ref $method (struct.get $c0 0 (local.get 0))) (ref.test (ref $c3) (local.get 0))))
			(func (export "f") (result i32) i32.const 0 `+sum.String()+`))`)
}
