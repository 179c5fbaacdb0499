package seeded

import (
	"testing"

	"wopt/wasm"
)

func TestTextKeepsBits(t *testing.T) {
	r := Rand(1)
	for range 2000 {
		for _, typ := range []wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64, wasm.V128, wasm.ExternRef} {
			want := r.Value(typ)
			if got, err := Parse(want.Format(typ), typ); got != want || err != nil {
				t.Fatalf("%s %s: got %x, %v; want %x", typ, want.Format(typ), got, err, want)
			}
		}
	}
}

func TestIntegerRange(t *testing.T) {
	for text, want := range map[string]uint64{"-2147483648": 1 << 31, "4294967295": 1<<32 - 1, "010": 10, "-0x1": 1<<32 - 1} {
		if got, err := Parse(text, wasm.I32); got.Low != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got.Low, err)
		}
	}
	for _, text := range []string{"-2147483649", "4294967296", "1.5", "", "null"} {
		if _, err := Parse(text, wasm.I32); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
