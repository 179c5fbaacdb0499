package outline_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/passes/internal/outline"
	"wopt/passes/pass"
	"wopt/wasm"
)

var oz = pass.Settings{Level: pass.Oz}

// mix turns one i32 into another, in enough bytes to be worth a call at any level.
var mix = strings.Repeat(` i32.const 1234567 i32.mul i32.const 7 i32.rotl`, 2) + ` i32.const 99999 i32.xor i32.popcnt i32.const 7654321 i32.add `

// copies returns a module with n exported functions that have the given body,
// in which # stands for the function's number.
func copies(n int, items, signature, body string) string {
	source := `(module (import "m" "log" (func $log (param i32))) (memory (export "m") 1) ` + items
	for i := range n {
		source += strings.ReplaceAll(`(func $f# (export "f#") `+signature+" "+body+")", "#", strconv.Itoa(i))
	}
	return source + ")"
}

func TestLocalsAndConstantsBecomeParameters(t *testing.T) {
	const signature = `(param i32 i32) (result i32)`
	run := func(a, b, constant string) string {
		return `local.get ` + a + mix + ` i32.const ` + constant + ` i32.div_u local.get ` + b + ` i32.sub local.get ` + a + ` i32.shl`
	}
	codetest.Cases(t, oz, []codetest.Case{{
		Before: `(module (func (export "a") ` + signature + run("0", "1", "5") + `) (func (export "b") ` + signature + run("1", "0", "0") + `))`,
		After: `(module (func (export "a") ` + signature + ` (call 2 (local.get 0) (i32.const 5) (local.get 1)))
			(func (export "b") ` + signature + ` (call 2 (local.get 1) (i32.const 0) (local.get 0)))
			(func (param i32 i32 i32) (result i32) local.get 0` + mix + `local.get 1 i32.div_u local.get 2 i32.sub local.get 0 i32.shl))`,
	}}, outline.Run)
}

// Each function keeps the two values in other locals, or both in one, and only the later write may come back.
func TestReusedLocals(t *testing.T) {
	source := `(module (memory (export "m") 1)`
	for i, locals := range [][2]string{{"1", "2"}, {"1", "1"}, {"0", "0"}, {"2", "2"}} {
		source += strings.NewReplacer("#", strconv.Itoa(i), "A", locals[0], "B", locals[1]).Replace(
			`(func (export "f#") (param i32) (result i32) (local i32 i32)
				local.get 0` + mix + `local.tee A local.get A i32.div_u local.tee B local.get B i32.rem_u` + mix + `drop
				(if (i32.load (i32.const #)) (then (return (i32.const #)))) local.get B)`)
	}
	m := codetest.Run(t, oz, source+")", outline.Run)
	if n := codetest.Count(t, m, wasm.I32RemU); n != 1 {
		t.Errorf("%d copies are left:\n%s", n, codetest.Print(t, m))
	}
}

// Each body must keep its behaviour, and keep just the given number of an op.
func TestWhatMoves(t *testing.T) {
	const unary = `(param $x i32) (result i32) (local $a i32) (local $b i32)`
	for _, c := range []struct {
		name, items, body string
		op                wasm.Op
		left              int
	}{
		{"a temporary", "", `local.get $x` + mix + `local.tee $a local.get $a i32.ctz i32.add`, wasm.LocalTee, 1},
		{"a whole construct", "", `(block $out (br_if $out (local.get $x)) (local.get $x)` + mix + `call $log) i32.const #`, wasm.BrIf, 1},
		{"a table", "", `(block (block (br_table 0 1 0 (local.get $x))) (local.get $x)` + mix + `call $log) i32.const #`, wasm.BrTable, 1},
		{"a construct that traps", "", `local.get $x` + mix + `(if (then (call $log (i32.const #)) unreachable)) i32.const 1`, wasm.Unreachable, 1},
		{"a whole loop", "", `(loop (local.get $x)` + mix + `call $log (br_if 0 (i32.gt_u (local.tee $x (i32.shr_u (local.get $x) (i32.const 8))) (i32.const #))))
			i32.const 1`, wasm.Loop, 1},
		{"no branch out", "", `(block $out (local.get $x)` + mix + `call $log (br_if $out (local.get $x)) (local.get $x)` + mix + `call $log (return (i32.const #)))
			i32.const 1`, wasm.BrIf, 4},
		{"no trap that ends the code around it", "", `(local.get $x)` + mix + `call $log unreachable`, wasm.Unreachable, 4},
		{"no tail call", `(func $id (param i32) (result i32) local.get 0)`, `local.get $x` + mix + `return_call $id`, wasm.ReturnCall, 4},
		{"no write that a handler reads", `(tag $e) (func $throw (param i32) (if (local.get 0) (then (throw $e))))`,
			`(block $caught (try_table (catch_all $caught) local.get $x` + mix + `local.set $a (call $throw (local.get $x))
				local.get $a` + mix + `local.set $a)) local.get $a`, wasm.LocalSet, 8},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := copies(4, c.items, unary, c.body)
			m := codetest.Run(t, oz, source, outline.Run)
			if input, _ := codetest.Parse(t, source); codetest.Size(m) >= codetest.Size(input) {
				t.Error("nothing was saved")
			}
			if left := codetest.Count(t, m, c.op); left != c.left {
				t.Errorf("%d %v, want %d\n%s", left, c.op, c.left, codetest.Print(t, m))
			}
		})
	}
}

func TestWrittenLocalsComeBack(t *testing.T) {
	source := `(module`
	for i, op := range []string{"add", "sub", "xor", "rotr"} {
		source += `(func (export "` + op + `") (param $x i32) (result i32) (local $a i32) (local $b i32)
			(local.set $b (i32.const ` + strconv.Itoa(i) + `)) (block (br_if 0 (i32.eq (local.get $x) (i32.const 9))) (loop
			local.get $x` + mix + `local.tee $a i32.const 3 i32.and (if (then local.get $a i32.clz` + mix + `local.set $b)))
			(return (i32.` + op + ` (local.get $a) (local.get $b)))) i32.const 0)`
	}
	source += `)`
	m := codetest.Run(t, oz, source, outline.Run)
	if len(m.Globals) != 1 {
		t.Errorf("want one global for the second result:\n%s", codetest.Print(t, m))
	}
	m = codetest.Run(t, pass.Settings{Level: pass.Oz, Features: wasm.FeatureMultiValue}, source, outline.Run)
	if last := m.FuncType(4); len(m.Globals) != 0 || len(last.Results) != 2 {
		t.Errorf("want two results:\n%s", codetest.Print(t, m))
	}
}

func TestLeavesAlone(t *testing.T) {
	loop := func(i string) string {
		return `(func (export "` + i + `") (param i32) (loop (local.get 0)` + mix + `call $log (br_if 1 (i32.` + i + ` (local.get 0))) (br 0)))`
	}
	codetest.Cases(t, oz, []codetest.Case{
		{Name: "what is too short", Before: copies(3, "", `(param i32) (result i32)`, `(i32.add (local.get 0) (i32.const 1))`)},
		{Name: "small loops", Before: `(module (import "m" "log" (func $log (param i32)))` + loop("eqz") + loop("clz") + loop("ctz") + `)`},
	}, outline.Run)
	pinned := pass.Settings{Level: pass.Oz, Pinned: func(*wasm.Func) bool { return true }}
	codetest.Cases(t, pinned, []codetest.Case{{Name: "pinned", Before: copies(4, "", `(param i32) (result i32)`, `local.get 0`+mix)}}, outline.Run)
}

func TestKeepsNamesHintsAndPositions(t *testing.T) {
	source := copies(4, "", `(param i32)`, `(@metadata.code.branch_hint "\00") (if (local.get 0) (then (local.get 0)`+mix+`call $log))`)
	input, _ := codetest.Parse(t, source)
	m := codetest.Run(t, pass.Settings{Level: pass.Oz, KeepPositions: true, KeepTrapSites: true}, source, outline.Run)
	made, donor := &m.Funcs[5], &input.Funcs[1]
	if !strings.HasSuffix(made.Name, " (outlined 1)") || made.Origin.Known || len(made.Hints) != 1 || len(m.Funcs[1].Hints) != 0 {
		t.Errorf("the new function is %+v", made)
	}
	if pos := made.Positions[1]; pos != donor.Offset+2 {
		t.Errorf("its if is at %d, want %d", pos, donor.Offset+2)
	}
}

func TestGeneratedCode(t *testing.T) { codetest.Generated(t, oz, gen.Runnable, 30, outline.Run) }

// Periodic code matches itself at every length and in every mix of constants.
func TestPeriodicCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var body strings.Builder
	for range 2000 {
		fmt.Fprintf(&body, "(i32.store offset=8 (i32.add (local.get 0) (i32.const %d)) (i32.const %d))", random.IntN(4)*1000, random.IntN(3)*100000)
	}
	source := copies(1, "", `(param i32)`, body.String())
	input, _ := codetest.Parse(t, source)
	if size := codetest.Size(codetest.Run(t, oz, source, outline.Run)); size > codetest.Size(input)/3 {
		t.Errorf("%d of %d bytes are left", size, codetest.Size(input))
	}
}
