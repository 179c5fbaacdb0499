package reduce_test

import (
	"bytes"
	"slices"
	"testing"

	"wopt/internal/testing/gen"
	"wopt/internal/testing/reduce"
	"wopt/wasm"
)

// count returns how many instructions a module has, and how many of them are op.
func count(t *testing.T, binary []byte, op wasm.Op) (all, matching int) {
	t.Helper()
	m, err := wasm.Decode(binary)
	if err == nil {
		_, err = wasm.Validate(m)
	}
	if err != nil {
		t.Fatalf("a candidate is invalid: %v", err)
	}
	var code wasm.Code
	for _, fn := range m.Funcs {
		if err := code.Decode(&fn); err != nil {
			t.Fatal(err)
		}
		all += len(code.Instrs)
		matching += len(slices.DeleteFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op != op }))
	}
	return all, matching
}

func TestShrinksToWhatIsKept(t *testing.T) {
	for _, op := range []wasm.Op{wasm.I64Mul, wasm.BrTable, wasm.MemoryFill, wasm.Rethrow, wasm.StructSet} {
		keeps := func(binary []byte) bool {
			_, n := count(t, binary, op)
			return n > 0
		}
		var m *wasm.Module
		for seed := uint64(0); m == nil || !keeps(m.Encode(wasm.EncodeOptions{})); seed++ {
			m = gen.Module(seed, wasm.AllFeatures)
		}
		before := m.Encode(wasm.EncodeOptions{})
		all, matching := count(t, reduce.Module(m, 10_000, keeps).Encode(wasm.EncodeOptions{}), op)
		if matching != 1 || all > 12 {
			t.Errorf("%v: %d of %d instructions are left", op, matching, all)
		}
		if !bytes.Equal(before, m.Encode(wasm.EncodeOptions{})) {
			t.Errorf("%v: the input was changed", op)
		}
	}
}

func TestKeepsToItsBudget(t *testing.T) {
	calls := 0
	reduce.Module(gen.Module(1, gen.Runnable), 7, func([]byte) bool { calls++; return false })
	if calls != 7 {
		t.Errorf("%d calls on a budget of 7", calls)
	}
}
