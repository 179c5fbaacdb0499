package stackcode_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"wopt/internal/stackcode"
	"wopt/internal/testing/gen"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Splicing bytes gives what decoding, mapping and encoding does, and leaves references that can be spliced again.
func TestRenumberAgreesWithDecoding(t *testing.T) {
	for seed := range uint64(100) {
		m := gen.Module(seed, wasm.AllFeatures)
		// Spare items make indices that take two bytes.
		m.Globals = append(m.Globals, slices.Repeat([]wasm.Global{{Type: wasm.I32, Init: wasm.ConstExpr{wasm.ConstI32(0)}}}, 200)...)
		m.Funcs = append(m.Funcs, slices.Repeat([]wasm.Func{{Type: m.Funcs[0].Type, Body: []byte{0x00, 0x0b}}}, 200)...)
		m.Types = append(m.Types, make([]wasm.Type, 200)...)
		c, want := pass.NewContext(t.Context(), pass.Settings{}, 2), m.Clone()
		for _, space := range []wasm.Space{wasm.FuncSpace, wasm.GlobalSpace, wasm.TypeSpace, wasm.FuncSpace, wasm.TypeSpace} {
			r := reversal(m, space)
			if err := stackcode.Renumber(c, m, r); err != nil {
				t.Fatal(err)
			}
			renumberByDecoding(t, want, r)
			if !slices.EqualFunc(m.Funcs, want.Funcs, func(a, b wasm.Func) bool { return bytes.Equal(a.Body, b.Body) }) {
				t.Fatalf("seed %d: bodies differ once the %v indices are reversed", seed, space)
			}
			kept, _ := stackcode.FindRefs(c, m)
			if fresh, _ := stackcode.FindRefs(pass.NewContext(t.Context(), pass.Settings{}, 1), m); !reflect.DeepEqual(kept.Uses(m), fresh.Uses(m)) {
				t.Fatalf("seed %d: the references are stale", seed)
			}
		}
	}
}

// reversal turns round the order of the defined items of a space.
func reversal(m *wasm.Module, s wasm.Space) *wasm.Renumbering {
	var r wasm.Renumbering
	for i := range m.Len(s) {
		r[s] = append(r[s], uint32(i))
	}
	slices.Reverse(r[s][m.NumImports(s):])
	return &r
}

func renumberByDecoding(t *testing.T, m *wasm.Module, r *wasm.Renumbering) {
	t.Helper()
	var code wasm.Code
	for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs); f++ {
		if err := code.Decode(&m.Funcs[f]); err != nil {
			t.Fatal(err)
		}
		code.MapIndices(r.Map)
		code.Store(&m.Funcs[f], false)
	}
	m.Renumber(r)
}
