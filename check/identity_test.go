package check_test

import (
	"testing"

	"wopt/check"
	"wopt/internal/testing/testenv"
)

// GC objects are numbered as the host first sees them, so the check itself must look at no others.
func TestUnseenObjectsGetNoNumber(t *testing.T) {
	testenv.Node(t)
	const prelude = `(module (type $s (struct (field i32)))`
	for _, test := range []struct {
		name, source string
		effort       check.Effort
	}{
		{"private global", `{(global $g (mut anyref) (ref.null any))|}
			(func (export "f") (result anyref) {(global.set $g (struct.new_default $s))|} (struct.new_default $s))`, check.Quick},
		{"globals in another order", `{(global $a (mut anyref) (ref.null any)) (global $b (mut anyref) (ref.null any))|
			(global $b (mut anyref) (ref.null any)) (global $a (mut anyref) (ref.null any))}
			(export "a" (global $a)) (export "b" (global $b))
			(func (export "f") (global.set $a (struct.new_default $s)) (global.set $b (struct.new_default $s)))`, check.Quick},
		{"argument of a watched function", `(func $g (param anyref) {(nop)|})
			(func (export "f") (result anyref) (call $g (struct.new_default $s)) (struct.new_default $s))`, check.Deep},
	} {
		t.Run(test.name, func(t *testing.T) {
			a, b := pairOf(t, prelude+test.source+")")
			if test.effort == check.Deep {
				tieToItself(b)
			}
			if report := compare(t, a, b, check.Options{Engine: check.Node, Effort: test.effort, Calls: 20}); report.Verdict != check.NoDifference {
				t.Error(report)
			}
		})
	}
}
