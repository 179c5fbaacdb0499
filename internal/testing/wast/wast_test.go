package wast_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"wopt/internal/testing/testenv"
	"wopt/internal/testing/wast"
	"wopt/wasm"
	"wopt/wasm/text"
)

// Each line of claims is true, except those that end in "false".
const claims = `(module $m
  (type $t (func)) (table 1 funcref) (memory 0) (tag $e) (elem declare func $deep)
  (global (export "g") i64 (i64.const -2))
  (func (export "i32") (param i32) (result i32) (local.get 0))
  (func (export "f32") (param f32) (result f32) (local.get 0))
  (func (export "pair") (param v128 f64) (result f64 v128) (local.get 1) (local.get 0))
  (func (export "ref") (param externref) (result externref funcref) (local.get 0) (ref.func $deep))
  (func (export "div") (param i32) (result i32) (i32.div_s (i32.const 0x80000000) (local.get 0)))
  (func (export "load") (drop (i32.load (i32.const 0))))
  (func (export "throw") (throw $e))
  (func $deep (export "deep") (call $deep)))
(assert_return (get "g") (i64.const -2))
(assert_return (get "g") (i64.const 0xfffffffe)) ;; false
(assert_return (invoke "i32" (i32.const -1)) (i32.const 0xffffffff))
(assert_return (invoke "i32" (i32.const 1)) (i32.const 2)) ;; false
(assert_return (invoke "i32" (i32.const 1)) (i64.const 1)) ;; false
(assert_return (invoke "i32" (i32.const 1))) ;; false
(assert_return (invoke "i32" (i32.const 1)) (either (i32.const 0) (i32.const 1)))
(assert_return (invoke "i32" (i32.const 2)) (either (i32.const 0) (i32.const 1))) ;; false
(assert_return (invoke "f32" (f32.const -0)) (f32.const 0)) ;; false
(assert_return (invoke "f32" (f32.const nan:0x1)) (f32.const nan:0x1))
(assert_return (invoke "f32" (f32.const -nan)) (f32.const nan:canonical))
(assert_return (invoke "f32" (f32.const nan:0x400001)) (f32.const nan:canonical)) ;; false
(assert_return (invoke "f32" (f32.const nan:0x400001)) (f32.const nan:arithmetic))
(assert_return (invoke "f32" (f32.const nan:0x1)) (f32.const nan:arithmetic)) ;; false
(assert_return (invoke "pair" (v128.const f32x4 1 2 3 -nan) (f64.const 5)) (f64.const 5) (v128.const f32x4 1 2 3 nan:canonical))
(assert_return (invoke "pair" (v128.const i64x2 1 2) (f64.const 5)) (f64.const 5) (v128.const i64x2 1 3)) ;; false
(assert_return (invoke "ref" (ref.extern 0)) (ref.extern 0) (ref.func))
(assert_return (invoke "ref" (ref.extern 0)) (ref.extern 1) (ref.func)) ;; false
(assert_return (invoke "ref" (ref.null extern)) (ref.null extern) (ref.func))
(assert_return (invoke "ref" (ref.null extern)) (ref.extern) (ref.func)) ;; false
(assert_trap (invoke "div" (i32.const 0)) "integer divide by zero")
(assert_trap (invoke "div" (i32.const -1)) "integer divide by zero") ;; false
(assert_trap (invoke "div" (i32.const 1)) "integer overflow") ;; false
(assert_trap (invoke "load") "out of bounds memory access")
(assert_trap (invoke "load") "unreachable") ;; false
(invoke "load") ;; false
(invoke "absent") ;; false
(assert_exception (invoke "throw"))
(assert_exception (invoke "load")) ;; false
(assert_exhaustion (invoke "deep") "call stack exhausted")
(assert_trap (invoke "deep") "unreachable") ;; false
(assert_trap (module (func unreachable) (start 0)) "unreachable")
(assert_trap (module (func) (start 0)) "unreachable") ;; false
(register "m" $m)
(module (import "m" "absent" (func))) ;; false
(module (func (export "again") (import "m" "i32") (param i32) (result i32)))
(assert_return (invoke "again" (i32.const 3)) (i32.const 3))
(assert_return (invoke $m "i32" (i32.const 3)) (i32.const 3))`

func load(t *testing.T, src string) *wast.Program {
	t.Helper()
	script, err := wast.Parse([]byte(src))
	if err != nil {
		t.Fatal(err)
	}
	program, err := wast.Load(script)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func eachEngine(t *testing.T, test func(*testing.T, wast.Engine)) {
	t.Run("wazero", func(t *testing.T) { test(t, wast.Wazero{}) })
	t.Run("node", func(t *testing.T) {
		node := &wast.Node{Path: testenv.Node(t)}
		test(t, node)
		if err := node.Close(); err != nil {
			t.Error(err)
		}
	})
}

func failingLines(t *testing.T, p *wast.Program, e wast.Engine) (lines []int) {
	t.Helper()
	results, err := p.Run(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		if r.Failure != "" {
			lines = append(lines, r.Line)
		}
	}
	return lines
}

func TestExactlyTheFalseClaimsFail(t *testing.T) {
	var want []int
	for i, line := range strings.Split(claims, "\n") {
		if strings.HasSuffix(line, "false") {
			want = append(want, i+1)
		}
	}
	program := load(t, claims)
	eachEngine(t, func(t *testing.T, e wast.Engine) {
		for _, p := range []*wast.Program{program, program.Specialize()} {
			if got := failingLines(t, p, e); !slices.Equal(got, want) {
				t.Errorf("lines %v fail, want %v", got, want)
			}
		}
	})
}

func TestTheRewrittenModuleIsWhatRuns(t *testing.T) {
	wrong, err := text.Parse([]byte(`(func (export "f") (result i32) (i32.const 2))`))
	if err != nil {
		t.Fatal(err)
	}
	program := load(t, "(module (func (export \"f\") (result i32) (i32.const 1)))\n(assert_return (invoke \"f\") (i32.const 1))")
	rewritten := program.Rewrite(func(int, []byte) []byte { return wrong.Encode(wasm.EncodeOptions{}) })
	eachEngine(t, func(t *testing.T, e wast.Engine) {
		if before, after := failingLines(t, program, e), failingLines(t, rewritten, e); before != nil || !slices.Equal(after, []int{2}) {
			t.Errorf("lines %v fail before the rewrite, and %v after it", before, after)
		}
	})
}

func TestAnEndlessLoopIsStopped(t *testing.T) {
	program := load(t, `(module (func (export "f") (loop (br 0)))) (invoke "f")`)
	eachEngine(t, func(t *testing.T, e wast.Engine) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := program.Run(ctx, e); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if lines := failingLines(t, load(t, "(module)"), e); lines != nil {
			t.Error("the engine does not run the next script")
		}
	})
}

func TestFaultsInAScriptAreNamed(t *testing.T) {
	for src, want := range map[string]string{
		"(module)\n(assert_retrun (invoke \"f\"))":         `line 2, column 16: unknown command "assert_retrun"`,
		`(module) (invoke $other "f")`:                     "unknown module $other",
		`(module) (assert_trap (invoke "f") "some fault")`: "names no kind of trap",
		`(module) (invoke "f" (i32.const 1.5))`:            "malformed number",
		`(module (func)`:                                   `expected ")"`,
	} {
		if _, err := wast.Parse([]byte(src)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", src, err, want)
		}
	}
}
