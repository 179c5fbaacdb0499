package jumpthread_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/testing/codetest"
	"wopt/wasm"
)

// machine describes a random state machine that reads the bits of its argument.
type machine struct {
	states       int
	stateType    string
	byTests      bool // a chain of br_ifs, not a table
	unknownStart bool
}

func (m machine) source(r *rand.Rand) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	state := func(n int) string { return fmt.Sprintf("(%s.const %d)", m.stateType, n+20) }
	line(`(module (func (export "f") (param $bits i64) (param $acc i32) (result i32) (local $s %s) (local $bit i32)`, m.stateType)
	line(`(local.set $s %s)`, state(0))
	if m.unknownStart {
		line(`(local.set $s (i32.add (i32.const 20) (i32.and (local.get $acc) (i32.const 7))))`)
	}
	line(`loop $next (if (i64.eqz (local.get $bits)) (then (return (local.get $acc))))`)
	line(`(local.set $bit (i32.and (i32.wrap_i64 (local.get $bits)) (i32.const 1)))`)
	line(`(local.set $bits (i64.shr_u (local.get $bits) (i64.const 1)))`)
	line("%s", strings.Repeat("block ", m.states))
	labels := ""
	for n := range m.states {
		if labels += fmt.Sprint(n, " "); m.byTests {
			line(`(br_if %d (%s.eq %s (local.get $s)))`, n, m.stateType, state(n))
		}
	}
	if index := fmt.Sprintf("(%s.sub (local.get $s) %s)", m.stateType, state(0)); m.byTests {
		line("unreachable")
	} else if m.stateType == "i64" {
		line("(br_table %s (i32.wrap_i64 %s))", labels, index)
	} else {
		line("(br_table %s %s)", labels, index)
	}
	for n := range m.states {
		line(`end (local.set $acc (i32.add (i32.mul (local.get $acc) (i32.const 3)) (i32.const %d)))`, n)
		line(`(local.set $s (select %s %s (local.get $bit))) (br $next)`, state((n+1)%m.states), state(r.IntN(m.states)))
	}
	line("end unreachable))")
	return text.String()
}

func TestRandomMachines(t *testing.T) {
	for _, m := range []machine{
		{states: 2, stateType: "i32", byTests: true},
		{states: 6, stateType: "i64", byTests: true},
		{states: 12, stateType: "i32", byTests: true},
		{states: 8, stateType: "i64"},
		{states: 16, stateType: "i32"},
		{states: 6, stateType: "i32", unknownStart: true},
	} {
		t.Run(fmt.Sprintf("%+v", m), func(t *testing.T) {
			for seed := range uint64(5) {
				result := optimize(t, m.source(rand.New(rand.NewPCG(seed, 0))))
				if result.Counts["machines/threaded"] == 0 {
					t.Errorf("seed %d was not threaded", seed)
				}
				for _, op := range []wasm.Op{wasm.BrTable, wasm.I32Eq, wasm.I32Ne, wasm.I64Eq, wasm.I64Ne} {
					if !m.unknownStart && codetest.Count(t, result.Modules[0].Module, op) > 0 {
						t.Errorf("seed %d still has %s", seed, op)
					}
				}
			}
		})
	}
}

// A machine too tangled to copy must still behave, and must not blow up.
func TestTangledMachine(t *testing.T) {
	for _, states := range []int{30, 100, 400} {
		result := optimize(t, machine{states: states, stateType: "i32"}.source(rand.New(rand.NewPCG(1, 0))))
		if in, out := len(result.Modules[0].Input), len(result.Output); out > in+40_000 {
			t.Errorf("%d states: %d bytes became %d", states, in, out)
		}
	}
}

func optimize(t *testing.T, source string) *wopt.Result {
	t.Helper()
	result, err := wopt.Optimize(t.Context(), []byte(source), wopt.Options{Level: wopt.O3, VerifyIR: true})
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.Compare(t.Context(), result.Modules[0].Input, result.Output, check.Options{Effort: check.Quick})
	if err != nil || report.Verdict != check.NoDifference {
		t.Fatalf("%v %v\n%s", err, report, source)
	}
	return result
}
