package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/format/input"
	"wopt/internal/format/profiledata"
	"wopt/internal/profile"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

// profileOf returns how often each i64.const of source ran, by its value, and the warnings.
func profileOf(t *testing.T, source, runs string, o check.Options) (string, []string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binary, err := input.Binary([]byte(source))
	must(err)
	if runs != "" {
		o.Scenario, err = check.ParseScenario([]byte(`{"version": 1, "runs": [` + runs + `]}`))
		must(err)
	}
	data, warnings, err := check.Profile(t.Context(), binary, o)
	must(err)
	file, err := profiledata.Parse(data)
	must(err)
	m, err := wasm.Decode(binary)
	must(err)
	counts, err := profile.Place(file, m)
	must(err)
	var marks []string
	var code wasm.Code
	for f := range m.Funcs {
		must(code.Decode(&m.Funcs[f]))
		for _, in := range code.Instrs {
			if count, _ := counts.At(in.Pos); in.Op == wasm.I64Const {
				marks = append(marks, fmt.Sprintf("%d:%g", in.Bits, count))
			}
		}
	}
	return strings.Join(marks, " "), warnings
}

const countedLoop = `(module
  (import "env" "log" (func $log))
  (func $odd (drop (i64.const 1)))
  (func $never (drop (i64.const 2)))
  (func (export "f") (param $n i32)
    (drop (i64.const 3))
    (loop $again
      (drop (i64.const 4))
      (if (i32.and (local.get $n) (i32.const 1))
        (then (drop (i64.const 5)) (call $odd))
        (else (drop (i64.const 6)) (call $log)))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (drop (i64.const 7))))`

func TestProfileSumsTheRuns(t *testing.T) {
	const runs = `{"calls": [{"export": "f", "args": [7]}, {"export": "f", "args": [1]}]},
		{"calls": [{"export": "f", "args": [2]}]}, {"imports": 1, "calls": [{"export": "f", "args": [1]}]}`
	for _, engine := range []check.Engine{check.Wazero, check.Interpreter, check.Node} {
		t.Run(engine.String(), func(t *testing.T) {
			if engine == check.Node {
				testenv.Node(t)
			}
			got, warnings := profileOf(t, countedLoop, runs, check.Options{Engine: engine})
			if want := "1:7 2:0 3:4 4:11 5:7 6:4 7:4"; got != want || warnings != nil {
				t.Errorf("got %s and %q, want %s", got, warnings, want)
			}
		})
	}
}

func TestProfileFollowsLegacyExceptions(t *testing.T) {
	got, _ := profileOf(t, `(module (tag $e)
	  (func $may (param i32) (if (local.get 0) (then (throw $e))))
	  (func (export "f") (param i32)
	    (drop (i64.const 1))
	    try (call $may (local.get 0)) catch $e (drop (i64.const 2)) end
	    (drop (i64.const 3))))`,
		`{"calls": [{"export": "f", "args": [0]}, {"export": "f", "args": [1]}, {"export": "f", "args": [0]}]}`, check.Options{})
	if want := "1:3 2:1 3:3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProfileWarnsOfBadEnds(t *testing.T) {
	for body, want := range map[string]string{
		"(call $exit (i32.const 0))": "",
		"(call $exit (i32.const 3))": "exits with 3",
		"unreachable":                "traps",
		"(loop (br 0))":              "runs out of fuel",
	} {
		got, warnings := profileOf(t, `(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
		  (memory (export "memory") 1) (func (export "_start") (drop (i64.const 1)) `+body+`))`, "", check.Options{Fuel: 1e5})
		warned := slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, want) })
		if got != "1:1" || warned != (want != "") {
			t.Errorf("%s: got %s and %q", body, got, warnings)
		}
	}
}
