package valuetest

import (
	"flag"
	"math/rand/v2"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/pass"
	"wopt/wasm"
)

var functions = flag.Uint64("functions", 1000, "how many random functions each pass is tried on")

// Random checks that the passes, each followed by a clean-up, keep the behaviour
// of random functions at every kind of level. It returns how often each rewrite fired.
func Random(t *testing.T, passes ...func(*pass.Worker, *ir.Func)) map[string]int {
	t.Helper()
	m := passtest.Lift(t, `(module (import "env" "log" (func (param i32 i64))) (memory 1)
		(func (param i32 i32 i32 i64 i64) (result i64) unreachable))`)
	m.Features = wasm.AllFeatures
	c := pass.NewContext(t.Context(), pass.Settings{Features: m.Features}, 1)
	var before, after ir.Func
	for seed := range *functions {
		for _, f := range []*ir.Func{&before, &after} {
			f.Reset(m, 1)
			generate(rand.New(rand.NewPCG(seed, 1)), f)
		}
		c.Level = [...]pass.Level{pass.O2, pass.O3, pass.Oz}[seed%3]
		simplifycfg.Run(c.Serial(), &after)
		for _, run := range passes {
			run(c.Serial(), &after)
			after.RemoveUnreachable()
			if err := after.Verify(); err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, &after)
			}
			simplifycfg.Run(c.Serial(), &after)
		}
		Compare(t, rand.New(rand.NewPCG(seed, 2)), &before, &after, 16)
	}
	return c.Counts()
}

// Compare runs two functions on the same edge values, and ends the test if they differ.
func Compare(t *testing.T, r *rand.Rand, before, after *ir.Func, runs int) {
	t.Helper()
	for range runs {
		var args []fold.Number
		for i, p := range before.Params(ir.Entry) {
			args = append(args, Edge(r, before.Type(p)))
			if other := r.IntN(i + 1); before.Type(before.Params(ir.Entry)[other]) == before.Type(p) && r.IntN(3) == 0 {
				args[i] = args[other]
			}
		}
		size := pick[uint64](r, wasm.PageSize, 1<<32, 1<<32)
		if want, got := Outcome(before, size, args), Outcome(after, size, args); got != want {
			t.Fatalf("on %x with %#x bytes of memory\n%s\ngives %s\n\n%s\ngives %s", args, size, before, want, after, got)
		}
	}
}

// Fired fails the test for each of the named rewrites that has no count.
func Fired(t *testing.T, counts map[string]int, names ...string) {
	t.Helper()
	for _, name := range names {
		if counts[name] == 0 {
			t.Errorf("%s never fired", name)
		}
	}
}
