// Package codetest tests passes over stack code on modules in the text format.
package codetest

import (
	"bytes"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/format/input"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/testenv"
	"wopt/passes/pass"
	"wopt/wasm"
	"wopt/wasm/text"
)

// Pass is a pass over stack code.
type Pass = func(c *pass.Context, m *wasm.Module) error

// Parse returns the valid module that source spells, as if decoded from a file.
func Parse(t testing.TB, source string) (*wasm.Module, wasm.Features) {
	t.Helper()
	binary, err := input.Binary([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	m, features, err := input.Module(binary)
	if err != nil {
		t.Fatal(err)
	}
	return m, features
}

// Run applies the passes to source. It fails the test unless the result is
// valid, uses no new feature, and is seen to behave as source does. What wazero
// cannot run is compared under Node, in a subtest that skips where Node is missing.
func Run(t *testing.T, settings pass.Settings, source string, passes ...Pass) *wasm.Module {
	t.Helper()
	before, features := Parse(t, source)
	m := before.Clone()
	settings.Features |= features
	c := pass.NewContext(t.Context(), settings, 2)
	for _, run := range passes {
		if err := run(c, m); err != nil {
			t.Fatal(err)
		}
	}
	used, err := wasm.Validate(m)
	if err != nil {
		t.Fatalf("%v\n%s", err, Print(t, m))
	}
	if added := used &^ settings.Features; added != 0 {
		t.Fatalf("the output uses %v\n%s", added, Print(t, m))
	}
	compare := func(t *testing.T, engine check.Engine) {
		t.Helper()
		report, err := check.CompareModules(t.Context(), before, m, check.Options{Effort: check.Quick, Engine: engine, Assume: settings.Assume})
		if err != nil || report.Verdict != check.NoDifference {
			t.Fatalf("%v, %v\n%s", report, err, Print(t, m))
		}
	}
	if gen.Runnable.Has(features | used) {
		compare(t, check.Wazero)
	} else {
		t.Run("under Node", func(t *testing.T) {
			testenv.Node(t)
			compare(t, check.Node)
		})
	}
	return m
}

// Print returns m in the text format.
func Print(t testing.TB, m *wasm.Module) string {
	t.Helper()
	var out strings.Builder
	if err := text.Print(&out, m); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Expect fails the test unless m, names aside, is the module that want spells.
func Expect(t testing.TB, m *wasm.Module, want string) {
	t.Helper()
	expected, _ := Parse(t, want)
	if !bytes.Equal(m.Encode(wasm.EncodeOptions{}), expected.Encode(wasm.EncodeOptions{})) {
		t.Errorf("got:\n%s\nwant:\n%s", Print(t, m), Print(t, expected))
	}
}

// Case is a module before and after a pass. Without an After, it must stay as it is.
type Case struct{ Name, Before, After string }

// Cases runs the passes on each case.
func Cases(t *testing.T, settings pass.Settings, cases []Case, passes ...Pass) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.After == "" {
				c.After = c.Before
			}
			Expect(t, Run(t, settings, c.Before, passes...), c.After)
		})
	}
}

// Count returns the number of instructions in m's bodies that have the op.
func Count(t testing.TB, m *wasm.Module, op wasm.Op) int {
	t.Helper()
	var code wasm.Code
	n := 0
	for i := range m.Funcs {
		if err := code.Decode(&m.Funcs[i]); err != nil {
			t.Fatal(err)
		}
		for _, in := range code.Instrs {
			if in.Op == op {
				n++
			}
		}
	}
	return n
}

// Size returns the length of m's encoding, without names.
func Size(m *wasm.Module) int { return len(m.Encode(wasm.EncodeOptions{})) }
