package globaldce_test

import (
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/globaldce"
	"wopt/passes/pass"
)

func TestRemoves(t *testing.T) {
	codetest.Cases(t, pass.Settings{}, []codetest.Case{{
		Name: "every kind of item",
		Before: `(module (type (func (param f32))) (import "a" "f" (func (param i64))) (import "a" "g" (global i32))
			(table 2 funcref) (elem (i32.const 0) $dead) (memory 1) (data (i32.const 0) "x") (data "passive") (tag (param f64))
			(func $dead (call $dead)) (func $callee) (func (export "f") (call $callee)))`,
		After: `(module (func $callee) (func (export "f") (call $callee)))`,
	}, {
		Name: "writes that nothing reads",
		Before: `(module (global $g (mut i32) (i32.const 0)) (data $d "x")
			(func (result i32) (global.get $g))
			(func (export "f") (param i32) (global.set $g (local.get 0)) (data.drop $d)))`,
		After: `(module (func (export "f") (param i32) (drop (local.get 0))))`,
	}, {
		Name: "equal types and imports",
		Before: `(module (type $a (func)) (type $b (func)) (import "m" "f" (func $x (type $a))) (import "m" "f" (func $y (type $b)))
			(func (export "f") (type $b) (call $x) (call $y)))`,
		After: `(module (import "m" "f" (func $x)) (func (export "f") (call $x) (call $x)))`,
	}, {
		Name: "equal recursive groups, kept whole",
		Before: `(module (rec (type $a (struct (field (ref null $b)))) (type $b (array i8)) (type (struct)))
			(rec (type $c (struct (field (ref null $d)))) (type $d (array i8)) (type (struct))) (rec (type (struct)) (type (struct)))
			(func (export "f") (drop (struct.new_default $c))))`,
		After: `(module (rec (type $a (struct (field (ref null $b)))) (type $b (array i8)) (type (struct)))
			(func (export "f") (drop (struct.new_default $a))))`,
	}, {
		Name: "table entries of a type that is never called",
		Before: `(module (type $v (func)) (table 5 funcref) (elem (i32.const 0) $x $a $y $a $x)
			(func $a) (func $x (param f32)) (func $y (param f64))
			(func $f (export "f") (param i32) (call_indirect (type $v) (local.get 0))))`,
		After: `(module (type $v (func)) (table 5 funcref) (elem (i32.const 1) $a $f $a)
			(func $a) (func $f (export "f") (param i32) (call_indirect (type $v) (local.get 0))))`,
	}, {
		Name: "a stub where every live function could be called",
		Before: `(module (type $v (func (param i32))) (table 4 funcref) (elem (i32.const 0) $f $x $y $f)
			(func $x (param f32) (call $y (f64.const 1))) (func $y (param f64))
			(func $f (export "f") (type $v) (if (local.get 0) (then (call_indirect (type $v) (i32.const 0) (local.get 0))))))`,
		After: `(module (type $v (func (param i32))) (table 4 funcref) (elem (i32.const 0) $f $x $x $f)
			(func $x (param f32) unreachable)
			(func $f (export "f") (type $v) (if (local.get 0) (then (call_indirect (type $v) (i32.const 0) (local.get 0))))))`,
	}, {
		Name:   "an empty start function",
		Before: `(module (func $s) (start $s))`,
		After:  `(module)`,
	}, {
		Name: "the segment that declared a function",
		Before: `(module (table 1 funcref) (elem (i32.const 0) $g) (func $g)
			(func (export "f") (result funcref) (ref.func $g)))`,
		After: `(module (elem declare func $g) (func $g) (func (export "f") (result funcref) (ref.func $g)))`,
	}}, globaldce.Run)
}

func TestKeeps(t *testing.T) {
	codetest.Cases(t, pass.Settings{}, []codetest.Case{
		{Name: "a segment that traps", Before: `(module (memory 1) (data (i32.const 65537) ""))`},
		{Name: "a segment at an unknown offset", Before: `(module (import "a" "g" (global i32)) (table 1 funcref) (elem (global.get 0) func))`},
		{Name: "a write to an imported memory", Before: `(module (import "a" "m" (memory 1)) (data (i32.const 0) "x"))`},
		{Name: "a write to an imported table", Before: `(module (import "a" "t" (table 1 funcref)) (elem (i32.const 0) 0) (func))`},
		{Name: "an imported start function", Before: `(module (import "a" "f" (func)) (start 0))`},
		{Name: "writes to public globals", Before: `(module (import "a" "g" (global (mut i32))) (global (export "g") (mut i32) (i32.const 0))
			(func (export "f") (global.set 0 (i32.const 1)) (global.set 1 (i32.const 1))))`},
		{Name: "imports that differ in type", Before: `(module (import "m" "f" (func $x)) (import "m" "f" (func $y (result i32)))
			(func (export "f") (result i32) (call $x) (call $y)))`},
		{Name: "an exported table", Before: `(module (table (export "t") 1 funcref) (elem (i32.const 0) 0) (func))`},
		{Name: "a table that is read", Before: `(module (table 1 funcref) (elem (i32.const 0) 0) (func)
			(func (export "f") (result funcref) (table.get (i32.const 0))))`},
		{Name: "an entry that is called as its supertype", Before: `(module (type $a (sub (func))) (type $b (sub $a (func)))
			(table 1 funcref) (elem (i32.const 0) 0) (func (type $b)) (func (export "f") (param i32) (call_indirect (type $a) (local.get 0))))`},
		{Name: "an entry that only another entry calls", Before: `(module (table 2 funcref) (elem (i32.const 0) 0 1)
			(func (param f32)) (func (call_indirect (param f32) (f32.const 0) (i32.const 0)))
			(func (export "f") (param i32) (call_indirect (local.get 0))))`},
		{Name: "a tag that is only caught", Before: `(module (tag) (func (export "f") (block (try_table (catch 0 0)))))`},
	}, globaldce.Run)
}
