package divide

import (
	"math/rand/v2"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/pass"
	"wopt/wasm"

	"wopt/passes/internal/valuetest"
)

func TestBeforeAndAfter(t *testing.T) { passtest.Run(t, "testdata/*.txt", Run, simplifycfg.Run) }

func TestRandomFunctions(t *testing.T) {
	valuetest.Fired(t, valuetest.Random(t, Run),
		"divide/by-constant")
}

// A wrong reciprocal first shows next to the largest multiples of the divisor.
func TestDividendsNextToMultiples(t *testing.T) {
	m := passtest.Lift(t, `(module (func (param i32) (result i32) unreachable))`)
	w := pass.NewContext(t.Context(), pass.Settings{}, 1).Serial()
	r := rand.New(rand.NewPCG(1, 1))
	var before, after ir.Func
	for i := range uint64(4000) {
		op, c := wasm.I32DivS+wasm.Op(i%4), max(r.Uint64N(1<<32)>>r.IntN(31), 1)
		for _, f := range []*ir.Func{&before, &after} {
			f.Reset(m, 0)
			result := f.Emit(ir.Entry, wasm.Instr{Op: op}, wasm.I32, f.Params(ir.Entry)[0], f.Int(wasm.I32, c))
			f.SetTerm(ir.Entry, f.Make(wasm.Instr{Op: wasm.Return}, 0, result))
		}
		Run(w, &after)
		for _, near := range []uint64{1, 1 << 31, 1 << 32, 1 << 31 / c * c, -(1 << 31 / c * c), 1 << 32 / c * c} {
			for x := near - 1; x != near+2; x++ {
				args := []fold.Number{{x & fold.Mask(32)}}
				if got, want := valuetest.Outcome(&after, 0, args), valuetest.Outcome(&before, 0, args); got != want {
					t.Fatalf("%v of %d by %d: got %s, want %s", op, uint32(x), c, got, want)
				}
			}
		}
	}
}
