package check_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"wopt/check"
	"wopt/internal/assume"
	"wopt/internal/testing/testenv"
)

func TestRunsThatBreakAnAssumptionDoNotCount(t *testing.T) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "assumptions.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		t.Run(f.Name, func(t *testing.T) {
			head, source, _ := strings.Cut(string(f.Data), "\n")
			named, _ := assume.ByName(strings.TrimPrefix(head, ";; "))
			for _, c := range []struct {
				wrong  string
				assume assume.Set
				want   check.Verdict
			}{{"0", 0, check.Different}, {"0", named, check.NoDifference}, {"1", named, check.Different}} {
				a, b := pairOf(t, strings.ReplaceAll(source, "wrong", c.wrong))
				if report := compare(t, a, b, check.Options{Assume: c.assume, Calls: 1000}); report.Verdict != c.want {
					t.Errorf("with %v assumed and %s for wrong, want %v:\n%v", c.assume, c.wrong, c.want, report)
				}
			}
		})
	}
}

func TestMockHostHandsObjectsBack(t *testing.T) {
	testenv.Node(t)
	a, b := pairOf(t, `(module (type $box (struct (field i32)))
		(import "env" "keep" (func $keep (param anyref) (result anyref)))
		(func (export "f") (result i32)
			(struct.get $box 0 (ref.cast (ref $box) (call $keep (struct.new $box (i32.const {1|2})))))))`)
	wantDifference(t, a, b, check.Options{Engine: check.Node})
}
