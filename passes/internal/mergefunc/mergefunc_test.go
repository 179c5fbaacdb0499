package mergefunc_test

import (
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/passes/internal/globaldce"
	"wopt/passes/internal/mergefunc"
	"wopt/passes/pass"
	"wopt/wasm"
)

var oz = pass.Settings{Level: pass.Oz}

// long turns one i32 into another in many bytes.
var long = strings.Repeat(` i32.const 1234567 i32.mul i32.const 7 i32.rotl `, 20)

const (
	unary   = ` (param i32) (result i32) `
	binary  = ` (param i32 i32) (result i32) `
	imports = `(module (import "m" "p" (func $p` + unary + `)) (import "m" "q" (func $q` + unary + `))`
	caller  = `(func (export "f")` + unary + `(call $a (call $b (local.get 0))))`
)

func TestMerges(t *testing.T) {
	twice := func(c, local string) string {
		return `(local i32) local.get 0 ` + c + ` i32.add local.tee ` + local + long + c + ` i32.xor`
	}
	codetest.Cases(t, oz, []codetest.Case{{
		Name:   "equal constants share a parameter, which callers pass",
		Before: `(module (func $a` + unary + twice("i32.const 1", "1") + `) (func $b` + unary + twice("i32.const 2", "1") + `)` + caller + `)`,
		After: `(module (func (export "f")` + unary + `(call $m (call $m (local.get 0) (i32.const 2)) (i32.const 1)))
			(func $m` + binary + twice("local.get 1", "2") + `))`,
	}, {
		Name:   "exports keep stubs",
		Before: `(module (func (export "a") (result i32) i32.const 1` + long + `) (func (export "b") (result i32) i32.const 2` + long + `))`,
		After: `(module (func (export "a") (result i32) (call $m (i32.const 1))) (func (export "b") (result i32) (call $m (i32.const 2)))
			(func $m` + unary + `local.get 0` + long + `))`,
	}, {
		Name:   "callees are picked by number",
		Before: imports + `(func $a` + unary + `local.get 0` + long + `call $p) (func $b` + unary + `local.get 0` + long + `call $q)` + caller + `)`,
		After: imports + `(func (export "f")` + unary + `(call $m (call $m (local.get 0) (i32.const 1)) (i32.const 0)))
			(func $pick` + binary + `(block (block (br_table 0 1 (local.get 1))) (return (call $p (local.get 0)))) (call $q (local.get 0)))
			(func $m` + binary + `local.get 0` + long + `local.get 1 call $pick))`,
	}}, mergefunc.Run, globaldce.Run)
}

func TestRecursionAndTailCalls(t *testing.T) {
	function := func(name, constant, callee string) string {
		return `(func ` + name + ` (export "` + name + `")` + unary + `(if (i32.eqz (local.get 0)) (then i32.const ` + constant + long + `return_call ` + callee + `))
			(return_call ` + name + ` (i32.shr_u (local.get 0) (i32.const 1))))`
	}
	m := codetest.Run(t, oz, imports+function("$a", "1", "$p")+function("$b", "2", "$q")+`)`, mergefunc.Run, globaldce.Run)
	if calls, bodies := codetest.Count(t, m, wasm.Call), codetest.Count(t, m, wasm.If); calls != 0 || bodies != 1 {
		t.Errorf("want one body and only tail calls:\n%s", codetest.Print(t, m))
	}
	if got, want := m.Funcs[len(m.Funcs)-1].Name, "a (merged with b)"; got != want {
		t.Errorf("the name is %q, want %q", got, want)
	}
}

func TestLeavesAlone(t *testing.T) {
	pair := func(a, b string) string {
		return `(module (memory 1) (func $a` + unary + a + `) (func $b` + unary + b + `)` + caller + `)`
	}
	codetest.Cases(t, oz, []codetest.Case{
		{Name: "short functions", Before: pair(`i32.const 1`, `i32.const 2`)},
		{Name: "other ops", Before: pair(`local.get 0`+long+`i32.clz`, `local.get 0`+long+`i32.ctz`)},
		{Name: "other offsets", Before: pair(`local.get 0`+long+`i32.load`, `local.get 0`+long+`i32.load offset=4`)},
	}, mergefunc.Run)
	pinned := pass.Settings{Level: pass.Oz, Pinned: func(fn *wasm.Func) bool { return fn.Name == "b" }}
	codetest.Cases(t, pinned, []codetest.Case{{Name: "pinned", Before: pair(`i32.const 1`+long, `i32.const 2`+long)}}, mergefunc.Run)
}

func TestGeneratedCode(t *testing.T) { codetest.Generated(t, oz, gen.Runnable, 30, mergefunc.Run) }
