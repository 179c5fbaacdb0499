package sourcemap_test

import (
	"bytes"
	"slices"
	"testing"

	oracle "github.com/go-sourcemap/sourcemap"

	"wopt"
	"wopt/wasm"
	"wopt/wasm/text"
)

// The map is wasm-as's for this module, with a segment added for the entry of $other:
// other.c:1 and deep.c:10 at the entries, and other.c:2 and deep.c:11 for the bodies.
const (
	twoFuncs = `(module
	  (func $other (export "other") (param i32) (result i32) (i32.div_u (i32.const 7) (local.get 0)))
	  (func $deep (export "deep") (param i32) (result i32) (local i32) (i32.add (call $deep (local.get 0)) (local.get 0))))`
	twoFuncsMap = `{"mappings":"0CAAA,EACA,K,ECQA,GACA,O","file":"a<b","sources":["other.c","deep.c"],"version":3}`
)

func TestRewrite(t *testing.T) {
	m, err := text.Parse([]byte(twoFuncs))
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range []wopt.Options{{KeepNames: true}, {Level: wopt.O0}, {Level: wopt.O3}, {Level: wopt.Oz}} {
		o.SourceMap = []byte(twoFuncsMap)
		result, err := wopt.Optimize(t.Context(), m.Encode(wasm.EncodeOptions{}), o)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.HasPrefix(result.SourceMap, []byte(`{"version":3,"sources":["other.c","deep.c"],"names":[],"mappings":"`)) ||
			!bytes.HasSuffix(result.SourceMap, []byte(`","file":"a<b"}`)) {
			t.Errorf("%v: the fields are not as wasm-opt 121 needs them: %s", o.Level, result.SourceMap)
		}
		locations, err := oracle.Parse("", result.SourceMap)
		if err != nil {
			t.Fatal(err)
		}
		out, err := wasm.Decode(result.Output)
		if err != nil {
			t.Fatal(err)
		}
		var lines []int
		for _, e := range out.Exports {
			fn := &out.Funcs[e.Index]
			for _, offset := range []int{int(fn.Offset) + len(fn.Body) - fn.Size(), int(fn.Offset) + len(fn.Body) - 2} {
				_, _, line, _, _ := locations.Source(1, offset)
				lines = append(lines, line)
			}
		}
		if want := []int{1, 2, 10, 11}; !slices.Equal(lines, want) {
			t.Errorf("%v: entries and last instructions are on the lines %v, want %v", o.Level, lines, want)
		}
	}
}
