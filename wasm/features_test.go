package wasm_test

import (
	"os"
	"testing"

	"wopt/wasm"
	"wopt/wasm/text"
)

func parse(t testing.TB, source string) *wasm.Module {
	t.Helper()
	m, err := text.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// everything returns a valid module that uses every feature.
func everything(t testing.TB) *wasm.Module {
	t.Helper()
	return parse(t, everythingSource(t))
}

func everythingSource(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile("testdata/everything.wat")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

var featureCases = []struct{ source, features string }{
	{`(table 1 funcref) (memory 1) (func $f (call_indirect (i32.const 0))) (elem (i32.const 0) $f) (data (i32.const 0) "a")`, "none"},
	{`(table 1 funcref) (func $f) (elem (i32.const 0) funcref (ref.func $f))`, "none"},
	{`(table 1 funcref (ref.null func))`, "none"},
	{`(global (import "a" "b") i32) (global (mut i32) (global.get 0))`, "none"},
	{`(func (drop (i32.extend8_s (i32.const 0))))`, "sign-ext"},
	{`(global (import "a" "b") (mut i32))`, "mutable-globals"},
	{`(global (export "g") (mut i32) (i32.const 0))`, "mutable-globals"},
	{`(func unreachable i32.trunc_sat_f32_s drop)`, "nontrapping-fptoint"},
	{`(data "a")`, "bulk-memory"},
	{`(func $f) (elem func $f)`, "bulk-memory"},
	{`(type (func (result i32 i32)))`, "multivalue"},
	{`(func i32.const 0 block (param i32) drop end)`, "multivalue"},
	{`(table 1 funcref) (table 1 funcref)`, "reference-types"},
	{`(table 1 externref)`, "reference-types"},
	{`(func (local funcref))`, "reference-types"},
	{`(func $f (drop (ref.func $f))) (elem declare func $f)`, "reference-types"},
	{`(table 1 funcref) (elem (i32.const 0) funcref (ref.null func))`, "reference-types"},
	{`(func (local v128))`, "simd128"},
	{`(func unreachable i8x16.relaxed_swizzle drop)`, "simd128, relaxed-simd"},
	{`(memory 1 1 shared)`, "atomics"},
	{`(func return_call 0)`, "tail-call"},
	{`(tag) (func throw 0)`, "exception-handling"},
	{`(func try catch_all end)`, "exception-handling"},
	{`(tag) (func block try_table (catch 0 0) throw 0 end end)`, "reference-types, exnref"},
	{`(func (param (ref func)))`, "reference-types, function-references"},
	{`(func $f) (table 1 funcref (ref.func $f))`, "reference-types, function-references"},
	{`(type $t (func (param (ref $t))))`, "reference-types, function-references, gc"},
	{`(type (sub (func)))`, "reference-types, function-references, gc"},
	{`(rec (type (func)) (type (func)))`, "reference-types, function-references, gc"},
	{`(func (local nullfuncref))`, "reference-types, function-references, gc"},
	{`(global i32 (i32.const 0)) (global i32 (global.get 0))`, "reference-types, function-references, gc"},
	{`(memory i64 1)`, "memory64"},
	{`(table i64 1 funcref)`, "memory64"},
	{`(memory 1) (memory 1)`, "multimemory"},
	{`(global i64 (i64.mul (i64.const 2) (i64.const 3)))`, "extended-const"},
	{`(func unreachable i64.add128 drop drop)`, "wide-arithmetic"},
}

func TestFeatures(t *testing.T) {
	for _, c := range featureCases {
		t.Run(c.source, func(t *testing.T) {
			m := parse(t, "(module "+c.source+")")
			got, err := wasm.Validate(m)
			if err != nil || got.String() != c.features {
				t.Fatalf("got %v, %v; want %s", got, err, c.features)
			}
			checkRoundTrip(t, m, got, wasm.MaxFileSize)
		})
	}
}

func TestEveryFeatureAtOnce(t *testing.T) {
	m := everything(t)
	got, err := wasm.Validate(m)
	if err != nil || got != wasm.AllFeatures {
		t.Fatalf("missing %v; error %v", wasm.AllFeatures&^got, err)
	}
	checkRoundTrip(t, m, got, wasm.MaxFileSize)
	var named wasm.Features
	for _, name := range got.Names() {
		f, _ := wasm.FeatureByName(name)
		named |= f
	}
	if named != got {
		t.Errorf("the names leave out %#x", got&^named)
	}
}

func TestLosingTheLastHandlerAddsNoFeature(t *testing.T) {
	after, _ := wasm.Validate(parse(t, `(module (tag) (func throw 0))`))
	for _, construct := range []string{"try", "try_table"} {
		before, _ := wasm.Validate(parse(t, `(module (tag) (func `+construct+` throw 0 end))`))
		if after == 0 || !before.Has(after) {
			t.Errorf("%s: %#x is not within %#x", construct, after, before)
		}
	}
}
