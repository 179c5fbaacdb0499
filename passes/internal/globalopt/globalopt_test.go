package globalopt_test

import (
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/globaldce"
	"wopt/passes/internal/globalopt"
	"wopt/passes/pass"
)

func TestGlobals(t *testing.T) {
	codetest.Cases(t, pass.Settings{}, []codetest.Case{{
		Name:   "never written",
		Before: `(module (global (mut i32) (i32.const 7)) (func (export "f") (result i32) (global.get 0)))`,
		After:  `(module (func (export "f") (result i32) (i32.const 7)))`,
	}, {
		Name:   "written only with its first value",
		Before: `(module (global (mut i32) (i32.const 7)) (func (export "f") (result i32) (global.set 0 (i32.const 7)) (global.get 0)))`,
		After:  `(module (func (export "f") (result i32) (drop (i32.const 7)) (i32.const 7)))`,
	}, {
		Name:   "a copy of an import",
		Before: `(module (import "m" "g" (global i32)) (global (mut i32) (global.get 0)) (func (export "f") (result i32) (global.get 1)))`,
		After:  `(module (import "m" "g" (global i32)) (func (export "f") (result i32) (global.get 0)))`,
	}, {
		Name:   "a long constant that is read often",
		Before: `(module (global (mut f64) (f64.const 7)) (func (export "f") (result f64) (f64.add (global.get 0) (global.get 0))))`,
		After:  `(module (global f64 (f64.const 7)) (func (export "f") (result f64) (f64.add (global.get 0) (global.get 0))))`,
	}, {
		Name:   "exported",
		Before: `(module (global (export "g") (mut i32) (i32.const 7)) (func (export "f") (result i32) (global.get 0)))`,
	}, {
		Name:   "written with another zero",
		Before: `(module (global (mut f32) (f32.const 0)) (func (export "f") (result f32) (global.get 0) (global.set 0 (f32.const -0))))`,
	}, {
		Name: "written at the end of a block",
		Before: `(module (global (mut i32) (i32.const 7)) (func (export "f") (param i32) (result i32) (global.get 0)
			(global.set 0 (if (result i32) (local.get 0) (then (i32.const 1)) (else (i32.const 7))))))`,
	}}, globalopt.Run, globaldce.Run)
}
