package compress_test

import (
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/passes/internal/compress"
	"wopt/passes/pass"
)

func TestLikeFunctionsComeTogether(t *testing.T) {
	function := func(name, step string) string {
		return `(func $` + name + ` (export "` + name + `") (param i64) (result i64) local.get 0 ` + strings.Repeat(step+" ", 3) + `)`
	}
	const x, y = `i64.const 0x123456789abcdef i64.mul i64.clz`, `i64.const 0xfedcba9876543 i64.xor i64.ctz`
	source := `(module (import "m" "f" (func $i))` + function("x1", x) + function("y1", y) + function("x2", x) + function("y2", y) + `)`
	var names []string
	for _, fn := range codetest.Run(t, pass.Settings{}, source, compress.OrderFuncs).Funcs {
		names = append(names, fn.Name)
	}
	if got, want := strings.Join(names, " "), "i x1 x2 y1 y2"; got != want {
		t.Errorf("the order is %s, want %s", got, want)
	}
}

func TestLikeCodeGetsLikeLocals(t *testing.T) {
	function := func(name, locals, p, q string) string {
		return `(func (export "` + name + `") ` + locals + ` (local.set ` + p + ` (i32.clz (i32.const 1))) (local.set ` + q + ` (i32.ctz (i32.const 2)))
			(i32.sub (local.get ` + p + `) (local.get ` + q + `)))`
	}
	const plain, withParam = `(result i32) (local i32 i32)`, `(param i32) (result i32) (local i32)`
	first := function("a", plain, "0", "1")
	codetest.Cases(t, pass.Settings{}, []codetest.Case{
		{Name: "swapped", Before: `(module ` + first + function("b", plain, "1", "0") + `)`, After: `(module ` + first + function("b", plain, "0", "1") + `)`},
		{Name: "a parameter", Before: `(module ` + first + function("b", withParam, "1", "0") + `)`},
		{Name: "another type", Before: `(module ` + first + function("b", `(result i32) (local f32 i32 i32)`, "2", "1") + `)`},
	}, compress.MatchLocals)

	named := `(module ` + first + function("b", `(result i32) (local $q i32) (local $p i32)`, "$p", "$q") + `)`
	if names := codetest.Run(t, pass.Settings{}, named, compress.MatchLocals).Funcs[1].LocalNames; names[0] != "p" || names[1] != "q" {
		t.Errorf("the names are %v", names)
	}
}

func TestGeneratedCode(t *testing.T) {
	for seed := range uint64(40) {
		codetest.Run(t, pass.Settings{}, codetest.Print(t, gen.Module(seed, gen.Runnable)), compress.OrderFuncs, compress.MatchLocals)
	}
}
