package asyncify_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

var levels = []wopt.Level{wopt.O0, wopt.O2, wopt.O3, wopt.Oz}

func optimize(t *testing.T, source []byte, o wopt.Options) *wopt.Result {
	t.Helper()
	o.VerifyIR = true
	result, err := wopt.Optimize(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// pause compares a result with its input, under a host that pauses at every import.
func pause(t *testing.T, result *wopt.Result) *check.Report {
	t.Helper()
	m := result.Modules[0]
	o := check.Options{Engine: check.Auto, Effort: check.Quick, Calls: 40, Optimized: true, Asyncify: &check.Asyncify{Pauses: func(_, _ string) bool { return true }}}
	report, err := check.Compare(t.Context(), m.Input, m.Output, o)
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict == check.NotChecked {
		testenv.Node(t)
	}
	return report
}

func wantPauses(t *testing.T, result *wopt.Result) {
	t.Helper()
	if report := pause(t, result); report.Verdict != check.NoDifference || report.Pauses == 0 {
		t.Error(report)
	}
}

func TestPausesChangeNothing(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.wat")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, level := range levels {
			t.Run(filepath.Base(file)+level.String(), func(t *testing.T) {
				t.Parallel()
				wantPauses(t, optimize(t, source, wopt.Options{Level: level, Asyncify: &wopt.Asyncify{Asserts: level == wopt.O2}}))
			})
		}
	}
}

// The mock host hands back objects that it has seen, so a paused call must not show it one twice.
func TestAPauseShowsTheHostNoMoreObjects(t *testing.T) {
	wantPauses(t, optimize(t, []byte(`(module
	  (type $box (struct (field i32)))
	  (import "env" "swap" (func $swap (param anyref) (result anyref)))
	  (global $a (ref $box) (struct.new $box (i32.const 1)))
	  (global $b (ref $box) (struct.new $box (i32.const 2)))
	  (global $sum (export "sum") (mut i32) (i32.const 0))
	  (func $note (param anyref)
	    (if (ref.test (ref $box) (local.get 0))
	      (then (global.set $sum (i32.add (global.get $sum) (struct.get $box 0 (ref.cast (ref $box) (local.get 0))))))))
	  (func (export "f") (call $note (call $swap (global.get $a))) (call $note (call $swap (global.get $b)))))`),
		wopt.Options{Level: wopt.O0, Asyncify: &wopt.Asyncify{}}))
}

const calls = `(module
  (import "env" "sleep" (func $sleep (param i32)))
  (import "env" "log" (func $log (param i32)))
  (memory (export "memory") 1)
  (table $table 2 funcref)
  (elem (i32.const 0) $naps $adds)
  (func $naps (param i32) (call $sleep (local.get 0)) (i32.store (i32.const 0) (local.get 0)))
  (func $adds (param i32 i32) (i32.store (local.get 0) (local.get 1)))
  (func $logs (export "logs") (call $log (i32.const 1)))
  (func $direct (export "direct") (call $naps (i32.const 1)) (call $naps (i32.const 2)))
  (func $one (export "one") (param i32) (call_indirect (param i32) (i32.const 3) (local.get 0)))
  (func $two (export "two") (param i32) (call_indirect (param i32 i32) (i32.const 4) (i32.const 5) (local.get 0)))
  (func $"outer(int, char)" (export "outer") (call $one (i32.const 0)))
  MORE)`

func withMore(more string) []byte { return []byte(strings.Replace(calls, "MORE", more, 1)) }

func TestWhatIsInstrumented(t *testing.T) {
	sleep := []string{"env.sl*"}
	for _, c := range []struct {
		options    wopt.Asyncify
		more, want string
	}{
		{wopt.Asyncify{}, "", "naps logs direct one outer"},
		{wopt.Asyncify{Imports: sleep}, "", "naps direct one outer"},
		{wopt.Asyncify{IgnoreImports: true}, "", ""},
		{wopt.Asyncify{IgnoreImports: true}, `(export "table" (table $table))`, "one two outer"},
		{wopt.Asyncify{IgnoreImports: true}, `(func (table.set (i32.const 0) (ref.null func)))`, "one two outer"},
		{wopt.Asyncify{Imports: sleep, IgnoreIndirect: true}, "", "naps direct"},
		{wopt.Asyncify{Imports: sleep, IgnoreIndirect: true, Add: []string{"one"}}, "", "naps direct one"},
		{wopt.Asyncify{Imports: sleep, IgnoreIndirect: true, Add: []string{"one"}, PropagateAdd: true}, "", "naps direct one outer"},
		{wopt.Asyncify{Imports: sleep, Remove: []string{"one"}}, "", "naps direct"},
		{wopt.Asyncify{Imports: sleep, Remove: []string{`outer\28*`}}, "", "naps direct one"},
		{wopt.Asyncify{Only: []string{"naps", "o*"}}, "", "naps one outer"},
	} {
		var log strings.Builder
		c.options.Verbose = true
		optimize(t, withMore(c.more), wopt.Options{Level: wopt.O0, Asyncify: &c.options, Log: &log})
		var got []string
		for _, found := range regexp.MustCompile(`(?m)^asyncify: (\w+)`).FindAllStringSubmatch(log.String(), -1) {
			got = append(got, found[1])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v %s: want %s, got\n%s", c.options, c.more, c.want, &log)
		}
	}
}

func TestExplainGivesThePath(t *testing.T) {
	var log strings.Builder
	optimize(t, withMore(""), wopt.Options{Level: wopt.O0, Asyncify: &wopt.Asyncify{}, Explain: true, Log: &log})
	if want := "outer(int, char) may pause through one -> an indirect call -> naps -> env.sleep\n"; !strings.Contains(log.String(), want) {
		t.Errorf("want %s in\n%s", want, &log)
	}
}

// A thunk needs no instrumenting, as long as its callee is not inlined into it.
func TestListsSurviveInlining(t *testing.T) {
	const thunk = `(module
	  (import "env" "sleep" (func $sleep (param i32)))
	  (memory (export "memory") 1)
	  (func $work (call $sleep (i32.const 1)) (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1))))
	  (func $thunk (export "thunk") (call $work)))`
	for _, o := range []wopt.Asyncify{{Only: []string{"work"}}, {Remove: []string{"thunk"}}} {
		for _, level := range levels {
			wantPauses(t, optimize(t, []byte(thunk), wopt.Options{Level: level, Asyncify: &o}))
		}
	}
}

func TestCheckFindsAFrameThatIsNotInstrumented(t *testing.T) {
	for asserts, want := range map[bool]string{false: "goes on while it unwinds", true: "unreachable"} {
		o := wopt.Asyncify{Remove: []string{"direct"}, Asserts: asserts}
		report := pause(t, optimize(t, withMore(""), wopt.Options{Level: wopt.O0, Asyncify: &o}))
		if text := report.String(); report.Verdict != check.Different || !strings.Contains(text, want) && !strings.Contains(text, "rewinds") {
			t.Errorf("asserts %v: %s", asserts, text)
		}
	}
}

func TestSharedGlobalsAndOwnMemory(t *testing.T) {
	for _, o := range []wopt.Asyncify{{ImportGlobals: true}, {ExportGlobals: true}, {SecondaryMemoryPages: 2}} {
		result := optimize(t, withMore(`(global (export "g") (mut i32) (i32.const 3))`), wopt.Options{Asyncify: &o})
		m := result.Modules[0].Module
		exported := slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return e.Name == "__asyncify_data" })
		if m.NumImports(wasm.GlobalSpace) == 2 != o.ImportGlobals || exported != o.ExportGlobals || len(m.Memories) != 1+o.SecondaryMemoryPages/2 {
			t.Errorf("%+v gives the wrong interface", o)
		}
		wantPauses(t, result)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		options      wopt.Asyncify
		source, want string
	}{
		{wopt.Asyncify{Only: []string{"a"}, Add: []string{"b"}}, "(module)", "does not go with"},
		{wopt.Asyncify{Add: []string{"f"}, Remove: []string{"*"}}, "(module (func $f))", "f is in both"},
		{wopt.Asyncify{Add: []string{"f"}}, `(module (import "a" "b" (func $f)))`, "is an import"},
		{wopt.Asyncify{}, `(module (func (export "asyncify_get_state")))`, "already exports"},
		{wopt.Asyncify{}, `(module (import "asyncify" "jump" (func)))`, "no import asyncify.jump"},
		{wopt.Asyncify{}, `(module (import "asyncify" "start_unwind" (func)))`, "must take [i32]"},
		{wopt.Asyncify{}, `(module (memory 1) (memory 1))`, "asyncify-memory"},
	} {
		_, err := wopt.Optimize(t.Context(), []byte(c.source), wopt.Options{Level: wopt.O0, Asyncify: &c.options})
		if _, ok := errors.AsType[*wopt.OptionError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: want %q, got %v", c.source, c.want, err)
		}
	}
}
