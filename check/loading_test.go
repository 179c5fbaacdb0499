package check_test

import (
	"strings"
	"testing"

	"wopt/check"
)

func TestModuleThatWazeroRefuses(t *testing.T) {
	for name, source := range map[string]string{
		"select": `(module (func (export "f") (param i32 (ref extern) (ref extern)) (result (ref extern))
			{(if (result (ref extern)) (local.get 0) (then (local.get 1)) (else (local.get 2)))
			|(select (result (ref extern)) (local.get 1) (local.get 2) (local.get 0))}))`,
		"local": `(module (func (export "f") (param (ref extern)) (result (ref extern)) {|(local (ref extern))}
			{|(local.set 1 (local.get 0))} (try_table (result (ref extern)) (local.get {0|1})) (drop) (local.get {0|1})))`,
	} {
		t.Run(name, func(t *testing.T) {
			taken, refused := pairOf(t, source)
			if d := wantDifference(t, taken, refused, check.Options{Optimized: true}); !strings.Contains(d.Where, "wazero compiles") {
				t.Errorf("got %s", d)
			}
			if report := compare(t, taken, refused, check.Options{Calls: 10}); report.Verdict != check.NoDifference || !strings.Contains(report.String(), "but not the second") {
				t.Errorf("where no optimizer is to blame, got %s", report)
			}
			if report := compare(t, refused, refused, check.Options{Calls: 10, Optimized: true}); report.Verdict != check.NoDifference {
				t.Errorf("where wazero refuses both, got %s", report)
			}
		})
	}
}
