package prove_test

import (
	"bytes"
	"os"
	"testing"

	"wopt"
	"wopt/internal/prove/hint"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/testenv"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

func proof(t *testing.T, source string, o wopt.Options, plugins ...passes.Pass) wopt.ModuleResult {
	t.Helper()
	for _, p := range plugins {
		o.Plugins = append(o.Plugins, wopt.Plugin{Pass: p})
	}
	o.Prove = true
	result, err := wopt.Optimize(t.Context(), []byte(source), o)
	if err != nil {
		t.Fatal(err)
	}
	return result.Modules[0]
}

// becoming returns a pass that makes the module another, and gives these hints.
func becoming(t *testing.T, source string, hints hint.Module) passes.Pass {
	return passes.Pass{Name: "step", Code: func(c *pass.Context, m *wasm.Module) error {
		after, _ := codetest.Parse(t, source)
		*m, *pass.Kept[hint.Module](c) = *after, hints
		return nil
	}}
}

func TestPairsOfFunctions(t *testing.T) {
	const (
		x, y        = "(local.get 0)", "(local.get 1)"
		load, store = "(i32.load " + x + ")", "(i32.store " + x + y + ")"
		u, v        = "(i32x4.splat " + x + ")", "(i32x4.splat " + y + ")"
		divide      = "(drop (i32.div_u (i32.const 1)" + y + "))"
	)
	module := func(body string) string {
		return `(module (import "e" "h" (func $h (param i32))) (import "e" "a" (global $a (mut i32))) (import "e" "b" (global $b (mut i32)))
			(memory (export "m") 1) (tag $e (param i32)) (func (export "f") (param i32 i32) (result i32) (local i32) ` + body + `))`
	}
	count := func(step string) string {
		return "(loop (br_if 0 (i32.lt_u (local.tee 2 " + step + ")" + x + "))) (local.get 2)"
	}
	lanes := func(vector string) string { return "(i32x4.extract_lane 0 " + vector + ")" }
	float := func(op, c string) string {
		return "(i32.reinterpret_f32 " + op + "(f32.reinterpret_i32" + x + ") (f32.const " + c + ")))"
	}
	copied := func(to, from string) string { return "(memory.copy" + to + from + "(i32.const 8))" }
	moved := func(to, from string) string { return "(i64.store" + to + "(i64.load" + from + "))" }
	const z, xIsZero, yIsOne = "(i32.const 64)", "(i32.eqz" + x + ")", "(i32.eq" + y + "(i32.const 1))"
	for _, test := range []struct {
		name, before, after string
		same                bool
	}{
		{"strength reduction", "(i32.mul" + x + "(i32.const 8))", "(i32.shl" + x + "(i32.const 3))", true},
		{"a signed quotient", "(i32.div_s" + x + "(i32.const 8))", "(i32.shr_s" + x + "(i32.const 3))", false},
		{"a select", "(if (result i32)" + x + "(then" + y + ") (else (i32.const 1)))", "(select" + y + "(i32.const 1)" + x + ")", true},
		{"a speculated load", "(if (result i32)" + y + "(then" + load + ") (else (i32.const 1)))", "(select" + load + "(i32.const 1)" + y + ")", false},
		{"a forwarded store", store + load, store + y, true},
		{"a store past a call", store + "(call $h" + x + ")" + load, store + "(call $h" + x + ")" + y, false},
		{"a store that may alias", store + "(i32.store" + y + x + ")" + load, store + "(i32.store" + y + x + ")" + y, false},
		{"a dead store", "(i32.store" + x + x + ")" + store + x, store + x, true},
		{"a store that a trap shows", "(i32.store" + x + x + ")" + divide + store + x, divide + store + x, false},
		{"traps of one kind", "(i32.add" + load + "(i32.load" + y + "))", "(i32.add (i32.load" + y + ")" + load + ")", true},
		{"traps of two kinds", divide + load, load + divide, false},
		{"an unused load", "(drop" + load + ")" + x, x, false},
		{"an offset that may wrap", "(i32.load (i32.add" + x + "(i32.const 4)))", "(i32.load offset=4" + x + ")", false},
		{"imports that may be one", "(global.set $a" + x + ") (global.set $b" + y + ") (global.get $a)", "(global.set $a" + x + ") (global.set $b" + y + ")" + x, false},
		{"a loop", count("(i32.add (local.get 2) (i32.const 1))"), count("(i32.sub (local.get 2) (i32.const -1))"), true},
		{"a loop that differs later", count("(i32.add (local.get 2) (i32.const 1))"), count("(i32.or (local.get 2) (i32.const 1))"), false},
		{"a loop that may not end", "(loop (br_if 0" + x + "))" + y, y, false},
		{"a caught throw", "(block (result i32) (try_table (catch $e 0) (throw $e" + y + ")) unreachable)", y, true},
		{"a float that is divided by zero", float("(f32.div", "0"), float("(f32.mul", "inf"), true},
		{"a reciprocal that is rounded", float("(f32.div", "3"), float("(f32.mul", "0.33333334"), false},
		{"a pseudo-minimum", lanes("(f32x4.pmin" + u + v + ")"), lanes("(v128.bitselect" + v + u + "(f32x4.lt" + v + u + "))"), true},
		{"a pseudo-maximum", lanes("(f32x4.pmax" + u + v + ")"), lanes("(v128.bitselect" + v + u + "(f32x4.gt" + v + u + "))"), true},
		{"a pseudo-minimum of NaNs", lanes("(f32x4.pmin" + u + v + ")"), lanes("(v128.bitselect" + u + v + "(f32x4.lt" + u + v + "))"), false},
		{"a loop that only one side leaves", "(loop (br_if 0 (i32.eqz" + x + ")))" + y, "(loop (br 0))" + y, false},
		{"two loops for none", "(loop (loop (br_if 0" + x + ")) (br_if 0" + y + "))" + y, y, false},
		{"a fill as stores", "(memory.fill" + x + "(i32.const 0) (i32.const 8))" + y, "(i64.store" + x + "(i64.const 0))" + y, true},
		{"a fill whose start may wrap", "(memory.fill (i32.add" + x + "(i32.const 4)) (i32.const 0) (i32.const 8))" + y, "(i64.store offset=4" + x + "(i64.const 0))" + y, false},
		{"a swap by copies", copied(z, x) + copied(x, y) + copied(y, z) + y, moved(z, x) + moved(x, y) + moved(y, z) + y, true},
		{"copies in another order", copied(z, x) + copied(x, y) + copied(y, z) + y, moved(x, y) + moved(z, x) + moved(y, z) + y, false},
		{"a product with a power", "(i32.mul" + x + "(i32.shl (i32.const 1)" + y + "))", "(i32.shl" + x + y + ")", true},
		{"a product with no power", "(i32.mul" + x + "(i32.shl (i32.const 3)" + y + "))", "(i32.shl" + x + y + ")", false},
		{"joined tests", "(select (i32.const 1)" + yIsOne + xIsZero + ")", "(i32.or" + xIsZero + yIsOne + ")", true},
		{"tests that are joined wrongly", "(select (i32.const 1)" + yIsOne + xIsZero + ")", "(i32.and" + xIsZero + yIsOne + ")", false},
		{"a lost handler", "(block (try_table (catch_all 0) (call $h" + x + ")))" + y, "(call $h" + x + ")" + y, false},
	} {
		m := proof(t, module(test.before), wopt.Options{Passes: []string{"step"}}, becoming(t, module(test.after), hint.Module{}))
		if proved := len(m.Proof.Unproved) == 0; proved != test.same {
			t.Errorf("%s: proved is %v: %+v", test.name, proved, m.Proof.Unproved)
		}
	}
}

func TestWrongStepsOnModules(t *testing.T) {
	const (
		one, two = `(func $one (result i32) (i32.const 1))`, `(func $two (result i32) (i32.const 2))`
		calls    = `(func (export "f") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))`
		copies   = `(func (export "f") (param i32) (memory.init 0 (i32.const 0) (i32.const 0) (local.get 0)))`
		counter  = `(func (export "f") (result i32) (global.get 0)`

		forwarder = `(type $t (sub (func))) (type $u (sub $t (func))) (import "" "" (func $f (type $t))) (func $w (type $t) (call $f))
			(func (export "f") (call_indirect (type $u) (i32.const 0))) (table 1 funcref)`
	)
	for name, test := range map[string]struct {
		before, after string
		hints         hint.Module
	}{
		"other data":     {`(memory (export "m") 1) (data (i32.const 0) "ab") (func)`, `(memory (export "m") 1) (data (i32.const 1) "ab") (func)`, hint.Module{}},
		"imported zeros": {`(import "" "" (memory 1)) (data (i32.const 0) "a\00") (func)`, `(import "" "" (memory 1)) (data (i32.const 0) "a") (func)`, hint.Module{}},
		"passive data":   {`(memory 1) (data "ab")` + copies, `(memory 1) (data "ac")` + copies, hint.Module{}},
		"a lost entry":   {one + calls + `(table 1 funcref) (elem (i32.const 0) $one)`, one + calls + `(table 1 funcref)`, hint.Module{}},
		"an import of a subtype": {
			`(type $t (sub (func))) (type $u (sub $t (func))) (import "" "" (func $f (type $t))) (func (export "f") (call_indirect (type $u) (i32.const 0))) (table 1 funcref) (elem (i32.const 0) $f)`,
			`(type $t (sub (func))) (type $u (sub $t (func))) (import "" "" (func $f (type $t))) (func (export "f") (call_indirect (type $u) (i32.const 0))) (table 1 funcref)`, hint.Module{},
		},
		"an entry that forwards to an import of a subtype": {
			forwarder + `(elem (i32.const 0) $w)`, forwarder + `(elem (i32.const 0) $f)`, hint.Module{Target: []wasm.FuncIdx{0, 0, 2}},
		},
		"a global that changes": {`(global (mut i32) (i32.const 0))` + counter + `(global.set 0 (i32.const 1)))`, `(global i32 (i32.const 0))` + counter + `)`, hint.Module{}},
		"unlike functions": {
			one + two + `(func (export "f") (result i32) (call $two))`, one + two + `(func (export "f") (result i32) (call $one))`, hint.Module{Target: []wasm.FuncIdx{0, 0, 2}},
		},
		"a forwarder to itself": {
			one + `(func $f (export "f") (result i32) (call $one))`, one + `(func $f (export "f") (result i32) (call $f))`, hint.Module{Target: []wasm.FuncIdx{0, 0}},
		},
		"swapped imports": {
			`(import "" "a" (func)) (import "" "b" (func)) (func)`, `(import "" "b" (func)) (import "" "a" (func)) (func)`,
			hint.Module{Renumbering: &wasm.Renumbering{wasm.FuncSpace: {1, 0, 2}}},
		},
	} {
		m := proof(t, "(module "+test.before+")", wopt.Options{Passes: []string{"step"}}, becoming(t, "(module "+test.after+")", test.hints))
		if len(m.Proof.Unproved) == 0 {
			t.Errorf("%s was proved", name)
		}
	}
}

func TestBytesThatAStepChangesInPlace(t *testing.T) {
	const source = `(module (memory (export "m") 1) (data (i32.const 0) "ab") (func (export "f") (result i32) (i32.const 5)))`
	for name, step := range map[string]passes.Pass{
		"a body":      {Code: func(_ *pass.Context, m *wasm.Module) error { m.Funcs[0].Body[1]++; return nil }},
		"data":        {Code: func(_ *pass.Context, m *wasm.Module) error { m.Datas[0].Bytes[0]++; return nil }},
		"data in SSA": {Module: func(_ *pass.Context, m *ir.Module) error { m.Datas[0].Bytes[0]++; return nil }},
	} {
		step.Name = "step"
		if m := proof(t, source, wopt.Options{Passes: []string{"step"}}, step); len(m.Proof.Unproved) == 0 {
			t.Errorf("a change of %s was proved", name)
		}
	}
}

func TestAWrongStepShowsWithoutAFunction(t *testing.T) {
	step := passes.Pass{Name: "step", Code: func(_ *pass.Context, m *wasm.Module) error { m.Datas[0].Bytes = []byte("xy"); return nil }}
	m := proof(t, `(module (memory (export "m") 1) (data (i32.const 0) "ab"))`, wopt.Options{Passes: []string{"step"}}, step)
	if m.Proof.UnprovedStep != "step" {
		t.Errorf("%+v", m.Proof)
	}
}

// A function must not be shown to equal a call of itself, by its own summary or by its own body.
func TestNoCircularProofs(t *testing.T) {
	for _, unfolds := range []bool{false, true} {
		recurse := passes.Pass{Name: "step", BottomUp: true, Func: func(w *pass.Worker, f *ir.Func) {
			call := f.Emit(ir.Entry, wasm.Instr{Op: wasm.Call}, wasm.I32)
			if f.SetArg(f.Term(ir.Entry), 0, call); unfolds {
				pass.Scratch[hint.Func](w).Inline(hint.Inlining{Call: call, Partial: true}, nil, nil)
			}
		}}
		const source = `(module (func (export "f") (result i32) (i32.const 5)))`
		if m := proof(t, source, wopt.Options{Passes: []string{"cleanup", "step"}}, recurse); len(m.Proof.Unproved) == 0 {
			t.Errorf("proved, where unfolds is %v", unfolds)
		}
		m := proof(t, source, wopt.Options{Passes: []string{"cleanup", "step"}, RequireProof: true}, recurse)
		if len(m.Proof.Unproved) > 0 || codetest.Count(t, m.Module, wasm.Call) > 0 {
			t.Errorf("not undone, where unfolds is %v", unfolds)
		}
	}
}

// The host may give an import a subtype of its declared type, and a call of that type then reaches it.
func TestSweepKeepsImportsOfOpenTypes(t *testing.T) {
	m := proof(t, `(module (type $t (sub (func))) (type $u (sub $t (func))) (import "" "" (func $f (type $t)))
		(func (export "f") (param i32) (call_indirect (type $u) (local.get 0))) (table 1 funcref) (elem (i32.const 0) $f))`, wopt.Options{})
	if m.Module.NumImports(wasm.FuncSpace) != 1 || len(m.Proof.Unproved) > 0 {
		t.Errorf("%+v\n%s", m.Proof, codetest.Print(t, m.Module))
	}
}

func TestRealModule(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "corpus", "zig-json.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	const level = wopt.Oz
	some := proof(t, string(data), wopt.Options{Level: level}).Proof
	one := proof(t, string(data), wopt.Options{Level: level, RequireProof: true, Workers: 1})
	many := proof(t, string(data), wopt.Options{Level: level, RequireProof: true, Workers: 5})
	if some.ProvedBytes < some.Bytes*3/5 || one.Proof.ProvedBytes != one.Proof.Bytes || one.Proof.Bytes > some.Bytes*103/100 || !bytes.Equal(one.Output, many.Output) {
		t.Errorf("%v: %d of %d bytes are proved, and %d of %d when that is required", level, some.ProvedBytes, some.Bytes, one.Proof.ProvedBytes, one.Proof.Bytes)
	}
}
