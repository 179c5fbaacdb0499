package wasm_test

import (
	"errors"
	"slices"
	"testing"

	"wopt/wasm"
)

// FuzzDecode checks that any bytes are either refused with advice, or survive
// re-encoding, with and without their bodies being rewritten.
func FuzzDecode(f *testing.F) {
	f.Add(everything(f).Encode(wasm.EncodeOptions{}))
	f.Add(everything(f).Encode(wasm.EncodeOptions{Names: true}))
	for _, c := range featureCases {
		f.Add(parse(f, "(module "+c.source+")").Encode(wasm.EncodeOptions{}))
	}
	for _, c := range invalidCases {
		f.Add(parse(f, "(module "+c.source+")").Encode(wasm.EncodeOptions{}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, features, err := load(data)
		if err != nil {
			if e, ok := errors.AsType[*wasm.Error](err); !ok || e.Advice == "" || e.Offset < 0 || e.Offset > len(data) {
				t.Fatalf("a poor error: %#v", err)
			}
			return
		}
		checkRoundTrip(t, m, features, len(data))
		for i := m.NumImports(wasm.FuncSpace); i < len(m.Funcs); i++ {
			checkBodyRoundTrip(t, &m.Funcs[i])
		}
		checkRoundTrip(t, m, features, len(data))
		m.DeclareFuncRefs()
		if after, err := wasm.Validate(m); err != nil || !features.Has(after) {
			t.Fatalf("after DeclareFuncRefs: features %v, were %v; error %v", after, features, err)
		}
	})
}

// checkBodyRoundTrip gives fn its shortest body, which must hold the same instructions.
func checkBodyRoundTrip(t *testing.T, fn *wasm.Func) {
	t.Helper()
	var before, after wasm.Code
	if err := before.Decode(fn); err != nil {
		t.Fatal(err)
	}
	before.Store(fn, true)
	if err := after.Decode(fn); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(before.Instrs, after.Instrs) || !slices.Equal(before.Labels, after.Labels) || !slices.Equal(before.Catches, after.Catches) {
		t.Fatal("the instructions changed")
	}
	size := 0
	for _, in := range after.Instrs {
		size += after.Size(in)
	}
	if size != len(fn.Body) {
		t.Fatalf("the sizes add up to %d, and the body has %d bytes", size, len(fn.Body))
	}
}
