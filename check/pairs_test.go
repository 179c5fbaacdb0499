package check_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"wopt/check"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
	"wopt/wasm/text"
)

var choice = regexp.MustCompile(`\{([^|]*)\|([^}]*)\}`)

func parse(t *testing.T, source string) *wasm.Module {
	t.Helper()
	m, err := text.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// pairOf returns the two modules of a source with choices in it.
func pairOf(t *testing.T, source string) (a, b *wasm.Module) {
	t.Helper()
	return parse(t, choice.ReplaceAllString(source, "$1")), parse(t, choice.ReplaceAllString(source, "$2"))
}

func compare(t *testing.T, a, b *wasm.Module, o check.Options) *check.Report {
	t.Helper()
	report, err := check.CompareModules(t.Context(), a, b, o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func eachPair(t *testing.T, file string, test func(t *testing.T, want string, a, b *wasm.Module)) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		t.Run(f.Name, func(t *testing.T) {
			head, source, _ := strings.Cut(string(f.Data), "\n")
			a, b := pairOf(t, source)
			test(t, strings.TrimPrefix(head, ";; "), a, b)
		})
	}
}

// wantDifference also wants the stored form of the difference to show it again.
func wantDifference(t *testing.T, a, b *wasm.Module, o check.Options) *check.Difference {
	t.Helper()
	report := compare(t, a, b, o)
	if report.Verdict != check.Different {
		t.Fatalf("got %s", report)
	}
	var err error
	if o.Scenario, err = check.ParseScenario(report.Difference.Repeat.Encode()); err != nil {
		t.Fatal(err)
	}
	o.Calls = -1
	if again := compare(t, a, b, o); again.Verdict != check.Different || again.Difference.Where != report.Difference.Where {
		t.Errorf("first %s\nthen %s", report, again)
	}
	return report.Difference
}

func differsIn(o check.Options) func(*testing.T, string, *wasm.Module, *wasm.Module) {
	return func(t *testing.T, kind string, a, b *wasm.Module) {
		if d := wantDifference(t, a, b, o); d.Kind.String() != kind {
			t.Errorf("want a difference in %s, got one in %s: %s", kind, d.Kind, d)
		}
	}
}

func TestFaultsAreFound(t *testing.T) { eachPair(t, "differ.txtar", differsIn(check.Options{})) }

func TestNoFalseAlarm(t *testing.T) {
	eachPair(t, "alike.txtar", func(t *testing.T, verdict string, a, b *wasm.Module) {
		for _, pair := range [][2]*wasm.Module{{a, b}, {b, a}} {
			if report := compare(t, pair[0], pair[1], check.Options{Fuel: 50_000, Calls: 60}); report.Verdict.String() != verdict {
				t.Errorf("want %s, got %s", verdict, report)
			}
		}
	})
}

func TestSharedPairs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases", "differ"), "*.a.wat"))
	if len(paths) == 0 {
		t.Fatal("no pairs")
	}
	read := func(path string) *wasm.Module {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return parse(t, string(source))
	}
	for _, path := range paths {
		a, b := read(path), read(strings.TrimSuffix(path, "a.wat")+"b.wat")
		for _, effort := range []check.Effort{check.Standard, check.Quick} {
			wantDifference(t, a, b, check.Options{Effort: effort})
		}
	}
}

func TestNode(t *testing.T) {
	eachPair(t, "node.txtar", func(t *testing.T, kind string, a, b *wasm.Module) {
		if report := compare(t, a, b, check.Options{}); report.Verdict != check.NotChecked || !strings.Contains(report.Reason, "--engine=node") {
			t.Errorf("under wazero, got %s", report)
		}
		testenv.Node(t)
		differsIn(check.Options{Engine: check.Node})(t, kind, a, b)
		if report := compare(t, a, a, check.Options{Engine: check.Node, Calls: 50}); report.Verdict != check.NoDifference {
			t.Errorf("against itself, got %s", report)
		}
	})
}

func TestDifferenceIsShort(t *testing.T) {
	a, b := pairOf(t, `(module (global $armed (mut i32) (i32.const 0))
		(func (export "noise") (param i32))
		(func (export "arm") (param i32) (global.set $armed (i32.eq (local.get 0) (i32.const 99))))
		(func (export "fire") (param i64) (result i32) {(global.get $armed)|(i32.const 0)}))`)
	want := "how fire ends\n  a: returns 1\n  b: returns 0\non a fresh instance:\n  arm(99)\n  fire(0)"
	if got := wantDifference(t, a, b, check.Options{}).String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReportFollowsSeed(t *testing.T) {
	m := parse(t, `(module (import "env" "a" (func $a (result i32))) (memory (export "m") 1)
		(func (export "f") (param i32) (loop (br_if 0 (i32.and (call $a) (i32.load (local.get 0)))))))`)
	report := func(seed uint64) string {
		r := compare(t, m, m, check.Options{Seed: seed, Calls: 100})
		r.Seed = 0
		data, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	if first, again, other := report(1), report(1), report(2); first != again || first == other {
		t.Errorf("seed 1: %s\nagain:  %s\nseed 2: %s", first, again, other)
	}
}

func TestCoverageIsCounted(t *testing.T) {
	m := parse(t, `(module (func $never)
		(func (export "f") (param i32) (if (i32.and (local.get 0) (i32.const 0)) (then (call $never)) (else (drop (i32.const 0))))))`)
	want := check.Coverage{Functions: 1, TotalFunctions: 2, Blocks: 2, TotalBlocks: 4}
	if got := compare(t, m, m, check.Options{Calls: 10}).Reached; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesStayText(t *testing.T) {
	a, b := pairOf(t, `(module (func (export "\1b[2J\n# <b>") (result i32) (i32.const {1|2})))`)
	report := compare(t, a, b, check.Options{})
	for _, rendered := range []string{report.String(), report.Markdown()} {
		if strings.Contains(rendered, "\x1b") || strings.Contains(rendered, "\n# ") || !strings.Contains(rendered, `\x1b[2J`) {
			t.Errorf("got %q", rendered)
		}
	}
}
