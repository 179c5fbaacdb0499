package wopt_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wopt"
	"wopt/internal/testing/codetest"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// tracer returns a plugin that starts each function with a call of function 0, which only makes it longer.
func tracer(after string) wopt.Plugin {
	return wopt.Plugin{After: after, Pass: passes.Pass{Name: "trace", Func: func(_ *pass.Worker, f *ir.Func) {
		f.SetInsts(ir.Entry, slices.Insert(slices.Clone(f.Insts(ir.Entry)), 0, f.Make(wasm.Instr{Op: wasm.Call}, 0)))
	}}}
}

func TestPluginEditsSurviveTheFallback(t *testing.T) {
	for _, level := range optimizing {
		for _, after := range []string{"", "simplify", "shorten"} {
			m := optimizeText(t, wopt.Options{Level: level, Plugins: []wopt.Plugin{tracer(after)}},
				`(import "e" "trace" (func $trace)) (export "t" (func $trace)) (func (export "f") (param i32) (result i32) (local.get 0))`)
			if n := codetest.Count(t, m.Module, wasm.Call); n != 1 {
				t.Errorf("%v, after %q: %d calls", level, after, n)
			}
		}
	}
}

// Simplifying replaces the parameters of a block with one way in, and threading then gives it a second.
func TestReplacedParametersDoNotOutliveTheirPass(t *testing.T) {
	o := wopt.Options{Level: wopt.O3, Passes: []string{"cleanup", "dispatch", "simplify", "machines", "cleanup"}, VerifyIR: true, Prove: true}
	m := optimizeText(t, o, `(func (export "f") (param $x i32) (local $y i32) (local $i i32) (local $n i32) (local $state i32) (local $left i32)
		(local.set $n (local.get $x))
		(block $done (loop $outer
			(br_if $done (i32.lt_u (local.get $i) (local.get $n)))
			(local.set $state (local.get $y)) (local.set $left (i32.const 9))
			(loop $machine
				(block $other (block $three (block $two (block $one (br_table $one $one $two $three $other (local.get $state)))
					(local.set $y (i32.xor (local.get $y) (local.get $x)))
					(if (local.tee $left (i32.add (local.get $left) (i32.const -1))) (then (local.set $state (i32.const 1)) (br $machine))))
					(local.set $state (i32.const 3)) (br $machine))
					(local.set $y (i32.xor (local.get $y) (i32.const -128))))
				(local.set $x (i32.add (local.get $x) (local.get $x)))
				(if (i32.ge_u (local.get $y) (local.get $x)) (then (if (local.get $x) (then (local.set $state (i32.const 3)) (br $machine))))))
			(local.set $i (i32.add (local.get $i) (i32.const 4))) (br $outer)))
		unreachable)`)
	for _, u := range m.Proof.Unproved {
		if u.Pass == "cleanup" {
			t.Errorf("%+v", u)
		}
	}
}

func TestPluginRunsAfterItsPass(t *testing.T) {
	for _, level := range optimizing {
		visits := 0
		witness := passes.Pass{Name: "witness", Func: func(_ *pass.Worker, f *ir.Func) {
			if visits++; strings.Contains(f.String(), "i32.mul") {
				t.Errorf("%v: the plugin ran before simplify", level)
			}
		}}
		optimizeText(t, wopt.Options{Level: level, Plugins: []wopt.Plugin{{Pass: witness, After: "simplify"}}},
			`(memory 1) (func (export "f") (result i32) (i32.store (i32.const 0) (i32.const 6)) (i32.mul (i32.load (i32.const 0)) (i32.const 7)))`)
		if visits != 1 {
			t.Errorf("%v: the plugin ran %d times", level, visits)
		}
	}
}

func TestDeadCodeDoesNotShapeTheOutput(t *testing.T) {
	data := corpus(t, "as-maps")
	m, err := wasm.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	dead := wasm.Func{Type: m.Funcs[len(m.Funcs)-1].Type, Locals: []wasm.LocalRun{{Count: 200, Type: wasm.I32}}}
	dead.Body = append(bytes.Repeat([]byte{0x41, 1, 0x1a}, 200_000), 0x00, 0x0b)
	m.Funcs = append(m.Funcs, dead)
	for _, level := range []wopt.Level{wopt.O3, wopt.Oz} {
		o := wopt.Options{Level: level}
		if !bytes.Equal(optimize(t, m.Encode(wasm.EncodeOptions{}), o).Output, optimize(t, data, o).Output) {
			t.Errorf("%v: the outputs differ", level)
		}
	}
}

func TestLaterTripsRevisitOnlyWhatChanged(t *testing.T) {
	var lowered []int // the functions of each trip
	progress := func(step string, done, total int) {
		if step == "lower" && done == total {
			lowered = append(lowered, total)
		}
	}
	m := optimize(t, corpus(t, "oniguruma"), wopt.Options{Level: wopt.Oz, Progress: progress, Workers: 1}).Modules[0]
	if len(lowered) != 2 || lowered[1] >= len(m.Module.Funcs) {
		t.Errorf("the trips lowered %v functions, of %d in the output", lowered, len(m.Module.Funcs))
	}
	expectAlike(t, m)
}

// A fault in code that both use could hide itself.
func TestCheckSharesOnlyFormatsWithTheOptimizer(t *testing.T) {
	dependencies := func(pkg string) []string {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(string(out))
	}
	optimizer := dependencies("wopt")
	for _, pkg := range dependencies("wopt/check") {
		// The names of the assumptions are a format too: each side gives them their meaning for itself.
		isFormat := pkg == "wopt/wasm" || pkg == "wopt/internal/assume" || strings.HasPrefix(pkg, "wopt/wasm/") || strings.HasPrefix(pkg, "wopt/internal/format/")
		if strings.HasPrefix(pkg, "wopt") && !isFormat && slices.Contains(optimizer, pkg) {
			t.Errorf("both import %s", pkg)
		}
	}
}
