package loadelim_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"wopt"

	"wopt/check"
	"wopt/internal/testing/fuzz"
	"wopt/internal/testing/gen"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/loadelim"
	"wopt/passes/internal/valuetest"
	"wopt/passes/pass"
)

func TestRun(t *testing.T) { passtest.Run(t, "testdata/*.txt", loadelim.Run) }

func TestReread(t *testing.T) { passtest.Run(t, "testdata/reread/*.txt", loadelim.Reread) }

// accesses returns code that stores and loads at every width within a few bytes of two pointers.
func accesses(r *rand.Rand, depth int) (code string) {
	pick := func(words string) string {
		list := strings.Split(words, ",")
		return list[r.IntN(len(list))]
	}
	for range 2 + r.IntN(5) {
		at := "offset=" + pick("0,0,0,1,4") + " " + pick("(local.get $p),(local.get $p),(local.get $p),(local.get $q),(i32.add (local.get $p) (i32.const 4))")
		load := "(i64." + pick("load,load8_s,load8_u,load16_s,load16_u,load32_s,load32_u") + " " + at + ")"
		switch n := r.IntN(10); {
		case n < 4:
			code += "(i64." + pick("store,store8,store16,store32") + " " + at + pick("(local.get $x),(i64.const 0x8182838485868788),"+load) + ")"
		case n == 4 && r.IntN(3) == 0:
			code += "(call $log (local.get $p) (local.get $x))"
		case n == 5 && depth > 0:
			code += "(if (local.get $q) (then " + accesses(r, depth-1) + ") (else " + accesses(r, depth-1) + "))"
		default:
			code += "(local.set $x (i64.add (i64.mul (local.get $x) (i64.const 3)) " + load + "))"
		}
	}
	return code
}

func TestRandomFunctions(t *testing.T) {
	c := pass.NewContext(t.Context(), pass.Settings{Level: pass.O2}, 1)
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		m := passtest.Lift(t, `(import "env" "log" (func $log (param i32 i64))) (memory 1)
			(func (param $p i32) (param $q i32) (param $x i64) (result i64) `+accesses(r, 2)+` (local.get $x))`)
		var before, after ir.Func
		before.Load(m, 1)
		after.Load(m, 1)
		loadelim.Run(c.Serial(), &after)
		if err := after.Verify(); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, &after)
		}
		valuetest.Compare(t, r, &before, &after, 8)
	}
	valuetest.Fired(t, c.Counts(), "forward/load", "forward/dead write", "forward/write of what is there")
}

func TestRandomModules(t *testing.T) {
	only := &fuzz.Trial{Level: wopt.O2, Passes: []string{"cleanup", "forward", "reread"}}
	totals := (&fuzz.Config{Modules: 100, Features: gen.Runnable, Engine: check.Interpreter, Only: only}).Test(t)
	valuetest.Fired(t, totals.Fired, "forward/global", "forward/load", "forward/dead write", "forward/write of what is there", "reread/global")
}
