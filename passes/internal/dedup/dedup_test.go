package dedup_test

import (
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/dedup"
	"wopt/passes/internal/globaldce"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	body = `(param i32) (result i32) (i32.mul (i32.add (local.get 0) (i32.const 1000)) (i32.const 1000))`
	pair = `(module (func $a ` + body + `) (func $b ` + body + `)
		(func (export "f") (param i32) (result i32) (call $a (call $b (local.get 0)))))`
)

func TestMerges(t *testing.T) {
	codetest.Cases(t, pass.Settings{Level: pass.Oz}, []codetest.Case{{
		Name: "equal bodies", Before: pair,
		After: `(module (func $a ` + body + `) (func (export "f") (param i32) (result i32) (call $a (call $a (local.get 0)))))`,
	}, {
		Name: "recursive functions",
		Before: `(module (func $a (param i32) (if (local.get 0) (then (call $a (i32.const 0)))))
			(func $b (param i32) (if (local.get 0) (then (call $b (i32.const 0)))))
			(func (export "f") (param i32) (call $a (local.get 0)) (call $b (local.get 0))))`,
		After: `(module (func $a (param i32) (if (local.get 0) (then (call $a (i32.const 0)))))
			(func (export "f") (param i32) (call $a (local.get 0)) (call $a (local.get 0))))`,
	}, {
		Name:   "exports stay distinct",
		Before: `(module (func $a (export "a") ` + body + `) (func $b (export "b") ` + body + `))`,
		After:  `(module (func $a (export "a") ` + body + `) (func (export "b") (param i32) (result i32) (call $a (local.get 0))))`,
	}, {
		Name: "a forwarder to a function with tail calls is one too",
		Before: `(module (import "m" "g" (func $g (param i64 i64)))
			(func $a (export "a") (return_call $g (i64.const 1000) (i64.const 1000))) (func (export "b") (return_call $g (i64.const 1000) (i64.const 1000))))`,
		After: `(module (import "m" "g" (func $g (param i64 i64)))
			(func $a (export "a") (return_call $g (i64.const 1000) (i64.const 1000))) (func (export "b") (return_call $a)))`,
	}, {
		Name: "entries of a private table",
		Before: `(module (table 2 funcref) (elem (i32.const 0) $a $b) (func $a) (func $b)
			(func (export "f") (param i32) (call_indirect (local.get 0))))`,
		After: `(module (table 2 funcref) (elem (i32.const 0) $a $a) (func $a) (func (export "f") (param i32) (call_indirect (local.get 0))))`,
	}, {
		Name: "a chain of forwarders",
		Before: `(module (import "m" "g" (func $g (param i32))) (func $a (param i32) (call $b (local.get 0))) (func $b (param i32) (call $g (local.get 0)))
			(func (export "f") (call $a (i32.const 1))))`,
		After: `(module (import "m" "g" (func $g (param i32))) (func (export "f") (call $g (i32.const 1))))`,
	}}, dedup.Run, globaldce.Run)
}

func TestKeeps(t *testing.T) {
	codetest.Cases(t, pass.Settings{Level: pass.Oz}, []codetest.Case{
		{Name: "callees that differ further down", Before: `(module (import "m" "x" (func $x)) (import "m" "y" (func $y))
			(func $c (param i32) (call $x)) (func $d (param i32) (call $y)) (func $a (call $c (i32.const 0))) (func $b (call $d (i32.const 0)))
			(func (export "f") (call $a) (call $b)))`},
		{Name: "locals that differ", Before: `(module (func $a (local i32) (drop (local.get 0))) (func $b (local f32) (drop (local.get 0)))
			(func (export "f") (call $a) (call $b)))`},
		{Name: "entries of an exported table", Before: `(module (table (export "t") 2 funcref) (elem (i32.const 0) $a $b) (func $a) (func $b))`},
		{Name: "an entry that forwards to an import, which may have a subtype", Before: `(module (type $t (sub (func))) (type $u (sub $t (func)))
			(import "m" "g" (func $g (type $t))) (table 1 funcref) (elem (i32.const 0) $a) (func $a (type $t) (call $g))
			(func (export "f") (call_indirect (type $t) (i32.const 0)) (call_indirect (type $u) (i32.const 0))))`},
		{Name: "swapped arguments", Before: `(module (import "m" "g" (func $g (param i32 i32)))
			(func $a (param i32 i32) (call $g (local.get 1) (local.get 0))) (func (export "f") (call $a (i32.const 1) (i32.const 2))))`},
		{Name: "endless recursion", Before: `(module (func $a (call $a)) (func (export "f") (param i32) (if (local.get 0) (then (call $a)))))`},
	}, dedup.Run, globaldce.Run)
}

func TestNamesAndPins(t *testing.T) {
	m := codetest.Run(t, pass.Settings{}, pair, dedup.Run, globaldce.Run)
	if got, want := m.Funcs[0].Name, "a (merged with b)"; got != want {
		t.Errorf("the name is %q, want %q", got, want)
	}
	pinned := pass.Settings{Pinned: func(fn *wasm.Func) bool { return fn.Name == "b" }}
	codetest.Expect(t, codetest.Run(t, pinned, pair, dedup.Run, globaldce.Run), pair)
}
