package check_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wopt/check"
)

func writeFile(t *testing.T, dir, name, contents string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(contents), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScenarioAsPeopleSaveIt(t *testing.T) {
	a, b := pairOf(t, `(module (memory (export "m") 1) (func (export "f") (param i64 f32) (result i32)
		{(i32.and (i64.eq (i64.load (i32.const 8)) (local.get 0)) (f32.eq (local.get 1) (f32.const -1.5)))|(i32.const 0)}))`)
	clean := "{\n\"version\": 1,\n\n\"runs\": [{\"calls\": [{\"export\": \"f\", \"args\": [\"0x6261\", -1.5],\n\"writes\": [{\"address\": 8, \"text\": \"ab\"}]}]}]}\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, saved := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		scenario, err := check.LoadScenario(writeFile(t, t.TempDir(), "s.json", saved))
		if err != nil {
			t.Fatal(err)
		}
		if report := compare(t, a, b, check.Options{Scenario: scenario, Calls: -1}); report.Verdict != check.Different {
			t.Errorf("%q: got %s", saved, report)
		}
	}
}

func TestBadScenario(t *testing.T) {
	m := parse(t, `(module (func (export "f") (param i32)))`)
	calling := func(call string) string { return `{"version": 1, "runs": [{"calls": [` + call + `]}]}` }
	for source, want := range map[string]string{
		``:                                               "line 1",
		"{\"version\": 1,\n\"runs\": [,]}":               "line 2",
		"{\"version\": 1,\n\n\"runs\": 3}":               `line 3: "runs" cannot hold this number`,
		`{"runs": []}`:                                   "version",
		`{"version": 2, "novelty": true}`:                "version 2",
		`{"version": 1, "rnus": []}`:                     `unknown field "rnus"`,
		calling(`{"export": "g"}`):                       `run 1 of the scenario: call 1: the modules show no function named "g"`,
		calling(`{"export": "f"}`):                       "takes 1 argument, not 0",
		calling(`{"function": 0}`):                       "--check=deep",
		calling(`{"export": "f", "args": [4294967296]}`): "not a value of type i32",
		calling(`{"export": "f", "args": [0], "writes": [{"address": 0}]}`): "no memory",
		`{"version": 1, "runs": [{"wasi": {"stdinFile": "no such file"}}]}`: "no such file",
	} {
		scenario, err := check.ParseScenario([]byte(source))
		if err == nil {
			_, err = check.CompareModules(t.Context(), m, m, check.Options{Scenario: scenario})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

// fileCommand reads a byte of the file "in", overwrites it, and exits with what it read.
const fileCommand = `(module
	(import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
	(import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
	(import "wasi_snapshot_preview1" "fd_pwrite" (func $write (param i32 i32 i32 i64 i32) (result i32)))
	(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
	(memory (export "memory") 1) (data (i32.const 0) "in\00\00\20\00\00\00\01\00\00\00\00\00\00\00\01\00\00\00")
	(func (export "_start")
		(drop (call $open (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 2) (i32.const 0) (i64.const -1) (i64.const -1) (i32.const 0) (i32.const 24)))
		(drop (call $read (i32.load (i32.const 24)) (i32.const 4) (i32.const 1) (i32.const 28)))
		(drop (call $write (i32.load (i32.const 24)) (i32.const 12) (i32.const 1) (i64.const 0) (i32.const 28)))
		(call $exit {(i32.load8_u (i32.const 32))|(i32.const 120)})))`

func TestEachRunHasItsOwnFolder(t *testing.T) {
	a, b := pairOf(t, fileCommand)
	for contents, want := range map[string]check.Verdict{"x": check.NoDifference, "y": check.Different} {
		dir := t.TempDir()
		in := writeFile(t, dir, "files/in", contents)
		scenario, err := check.LoadScenario(writeFile(t, dir, "s.json", `{"version": 1, "runs": [{"wasi": {"dir": "files"}}, {"wasi": {"dir": "files"}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if report := compare(t, a, b, check.Options{Scenario: scenario}); report.Verdict != want {
			t.Errorf("with %q, got %s", contents, report)
		}
		if after, _ := os.ReadFile(in); string(after) != contents {
			t.Errorf("the real file now holds %q", after)
		}
	}
}

func TestCommandGetsInventedInput(t *testing.T) {
	a, b := pairOf(t, `(module
		(import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
		(memory (export "memory") 1) (data (i32.const 0) "\10\00\00\00\08\00\00\00")
		(func (export "_start")
			(drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
			{(if (i32.load (i32.const 8)) (then (unreachable)))|}))`)
	if d := wantDifference(t, a, b, check.Options{}); d.Repeat.Runs[0].WASI.Stdin == "" {
		t.Errorf("got %s", d.Repeat.Encode())
	}
}

func TestCancel(t *testing.T) {
	m := parse(t, `(module (func (export "_start") (loop (br 0))))`)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := check.CompareModules(ctx, m, m, check.Options{Fuel: 1 << 60}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCommandRecursesDeeply(t *testing.T) {
	a, b := pairOf(t, `(module (func $f (param i32) (if (local.get 0) (then (call $f (i32.sub (local.get 0) (i32.const 1))))))
		(func (export "_start") {(call $f (i32.const 50000))|}))`)
	if report := compare(t, a, b, check.Options{Calls: 1}); report.Verdict != check.NoDifference || report.Commands != 1 {
		t.Errorf("got %s", report)
	}
}
