package conformance

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"wopt"
	"wopt/internal/testing/wast"
)

var deepFlag = flag.Bool("deep", false, "in TestDeepNesting, also try each kind of nest alone")

// nest is the body of a function of $x that returns $y.
type nest struct {
	open, middle, close string
	// want gives the result for x = 3.
	want func(depth int) int
}

const (
	count    = "(local.set $y (i32.add (local.get $y) (i32.const 1)))"
	stepDown = "(local.tee $x (i32.sub (local.get $x) (i32.const 1)))"
)

var nests = map[string]nest{
	"blocks":  {"(block (br_if 0 (i32.eqz " + stepDown + "))", "", ")" + count, func(int) int { return 3 }},
	"ifs":     {"(if " + stepDown + " (then " + count, "", "))", func(int) int { return 2 }},
	"elses":   {"(if (i32.eqz " + stepDown + ") (then " + count + ") (else " + count, "", "))", func(int) int { return 3 }},
	"loops":   {"(loop " + count, "", "(br_if 0 (i32.gt_s " + stepDown + " (i32.const 0))))", func(depth int) int { return depth + 2 }},
	"switch":  {"(block ", "(br_table 0 1 2 3 4 (local.get $x))", ")" + count, func(depth int) int { return depth - 3 }},
	"try":     {"(try (do (call $maybe " + stepDown + ")", "", ") (catch_all " + count + "))", func(int) int { return 1 }},
	"catches": {"(try (do (call $maybe (local.get $y))) (catch_all", count, "))", func(int) int { return 1 }},
	"tables":  {"(block (try_table (catch_all 0) (call $maybe " + stepDown + ")", "", "))" + count, func(int) int { return 3 }},
	"tags":    {"(block (try_table (catch $e 0) (call $maybe " + stepDown + ")", "", "))" + count, func(int) int { return 3 }},
	"operands": {
		"(local.get $x) (i32.load8_u (local.get $x)) (i32.add)", "(local.get $y)", "(i32.add) (local.tee $y)",
		func(depth int) int { return 3 * depth },
	},
}

func (n nest) module(depth int) string {
	return fmt.Sprintf(`(module (memory (export "m") 1) (tag $e)
		(func $maybe (param i32) (if (i32.eqz (local.get 0)) (then (throw $e))))
		(func (export "f") (param $x i32) (result i32) (local $y i32) %s %s %s (return (local.get $y))))`,
		strings.Repeat(n.open, depth), n.middle, strings.Repeat(n.close, depth))
}

// TestNestsKeepTheirResults uses a depth that engines take in their stride.
func TestNestsKeepTheirResults(t *testing.T) {
	const depth = 300
	for name, n := range nests {
		t.Run(name, func(t *testing.T) {
			parsed, err := wast.Parse(fmt.Appendf(nil, `%s (assert_return (invoke "f" (i32.const 3)) (i32.const %d))`, n.module(depth), n.want(depth)))
			if err != nil {
				t.Fatal(err)
			}
			s := &script{commands: parsed, name: name, path: name, counts: map[string]int{}}
			s.check(t, asGiven, "none", "O3", "Oz")
		})
	}
}

// TestDeepNesting optimizes a module as text and then as a binary, and prints both results.
func TestDeepNesting(t *testing.T) {
	// A stage that recursed on the depth would overflow so small a stack.
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const depth = 100_000
	mixed := nest{
		open:  "(block (loop (block (if (local.get $x) (then (try (do (call $maybe (local.get $y))",
		close: ") (catch_all " + count + ")))) (br_if 1 (local.get $y))) (br_if 0 " + stepDown + ")))",
	}
	modules := map[string]string{"mixed": mixed.module(depth / 5)}
	if *deepFlag {
		for name, n := range nests {
			modules[name] = n.module(depth)
		}
	}
	for name, source := range modules {
		t.Run(name, func(t *testing.T) {
			module := []byte(source)
			for _, level := range []string{"O3", "Oz"} {
				t.Run(level, func(t *testing.T) {
					result, err := wopt.Optimize(t.Context(), module, levelOptions[level])
					if err != nil {
						t.Fatal(err)
					}
					module = result.Modules[0].Input
					if err := checkValid(&wast.Module{Source: result.Output, Binary: true}); err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}
