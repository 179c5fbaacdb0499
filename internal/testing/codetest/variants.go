package codetest

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"wopt/internal/stackcode"
	"wopt/internal/testing/gen"
	"wopt/passes/pass"
	"wopt/wasm"
)

// variants returns, as text, a generated module with three more exported copies
// of each function. Each copy differs in a few constants, callees and locals.
func variants(t testing.TB, seed uint64, features wasm.Features) string {
	t.Helper()
	m, random := gen.Module(seed, features), rand.New(rand.NewPCG(seed, 0))
	imports, originals := m.NumImports(wasm.FuncSpace), len(m.Funcs)
	var code wasm.Code
	for range 3 {
		for f := imports; f < originals; f++ {
			fn := m.Funcs[f]
			if err := code.Decode(&fn); err != nil {
				t.Fatal(err)
			}
			locals := stackcode.LocalTypes(nil, m, &fn)
			for range min(3, len(code.Instrs)/8) {
				vary(m, &code.Instrs[random.IntN(len(code.Instrs))], locals, random)
			}
			code.Store(&fn, false)
			m.Exports = append(m.Exports, wasm.Export{Name: "copy" + strconv.Itoa(len(m.Funcs)), Index: uint32(len(m.Funcs))})
			m.Funcs = append(m.Funcs, fn)
		}
	}
	return Print(t, m)
}

func vary(m *wasm.Module, in *wasm.Instr, locals []wasm.ValType, random *rand.Rand) {
	switch in.Op {
	case wasm.I32Const, wasm.I64Const, wasm.F32Const, wasm.F64Const, wasm.V128Const:
		in.Bits ^= 1 << random.IntN(4)
	case wasm.Call, wasm.ReturnCall:
		for f := range m.Funcs {
			if m.Funcs[f].Type == m.Funcs[in.A].Type && random.IntN(2) == 0 {
				in.A = uint32(f)
			}
		}
	case wasm.LocalGet, wasm.LocalSet, wasm.LocalTee:
		if other := random.IntN(len(locals)); locals[other] == locals[in.A] && locals[other].Defaultable() {
			in.A = uint32(other)
		}
	}
}

// Generated runs the passes on the variants of n modules that use at most the given features.
// It fails the test unless they save bytes in most.
func Generated(t *testing.T, settings pass.Settings, features wasm.Features, n uint64, passes ...Pass) {
	t.Helper()
	var smaller uint64
	for seed := range n {
		source := variants(t, seed, features)
		if input, _ := Parse(t, source); Size(Run(t, settings, source, passes...)) < Size(input) {
			smaller++
		}
	}
	if smaller < n/2 {
		t.Errorf("only %d of %d modules got smaller", smaller, n)
	}
}
