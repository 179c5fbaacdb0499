package segments_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/globaldce"
	"wopt/passes/internal/segments"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestPack(t *testing.T) {
	const memory, table = `(module (memory (export "m") 1)`, `(module (func $f) (func $g (param i32)) (table (export "t") 20 funcref)`
	zeros := strings.Repeat(`\00`, 10)
	codetest.Cases(t, pass.Settings{}, []codetest.Case{{
		Name:   "zeros",
		Before: memory + `(data (i32.const 0) "` + zeros + `a\00b` + zeros + `c` + zeros + `"))`,
		After:  memory + `(data (i32.const 10) "a\00b") (data (i32.const 23) "c"))`,
	}, {
		Name:   "overlaps and neighbours",
		Before: memory + `(data (i32.const 7) "z") (data (i32.const 1) "abcd") (data (i32.const 0) "x\00"))`,
		After:  memory + `(data (i32.const 0) "x\00bcd\00\00z"))`,
	}, {
		Name:   "passive segments keep their contents",
		Before: memory + `(data (i32.const 0) "a") (data "p\00") (data (i32.const 1) "b") (func (export "f") (memory.init 1 (i32.const 0) (i32.const 0) (i32.const 2))))`,
		After:  memory + `(data (i32.const 0) "ab") (data "p\00") (func (export "f") (memory.init 1 (i32.const 0) (i32.const 0) (i32.const 2))))`,
	}, {
		Name:   "elements",
		Before: table + `(elem (i32.const 0) $f $f) (elem (i32.const 1) funcref (ref.func $g) (ref.null func) (ref.null func) (ref.func $g)))`,
		After:  table + `(elem (i32.const 0) $f $g) (elem (i32.const 4) $g))`,
	},
		{Name: "an imported memory", Before: `(module (import "m" "m" (memory 1)) (data (i32.const 0) "` + zeros + `a"))`},
		{Name: "a segment that traps", Before: memory + `(data (i32.const 65530) "a` + zeros + `"))`},
		{Name: "an unknown offset", Before: `(module (import "m" "g" (global i32)) (memory (export "m") 1) (data (global.get 0) "a") (data (i32.const 0) "` + zeros + `"))`},
		{Name: "a table that starts full", Before: `(module (func $f) (table (export "t") 2 funcref (ref.func $f)) (elem (i32.const 0) funcref (ref.null func)))`},
	}, segments.Run, globaldce.Run)
}

func TestKeepsZerosForACompressorWhileThereIsRoom(t *testing.T) {
	const split = `(module (memory (export "m") 1) (data (i32.const 0) "a") (data (i32.const 30) "b"))`
	joined := `(module (memory (export "m") 1) (data (i32.const 0) "a` + strings.Repeat(`\00`, 29) + `b"))`
	codetest.Cases(t, pass.Settings{Compressed: true, MaxSize: 100}, []codetest.Case{{Before: split, After: joined}}, segments.Run, globaldce.Run)
	codetest.Cases(t, pass.Settings{Compressed: true, MaxSize: 50}, []codetest.Case{{Before: split}}, segments.Run, globaldce.Run)
}

func contents(m *wasm.Module) []byte {
	memory := make([]byte, 1024)
	for _, d := range m.Datas {
		copy(memory[d.Offset[0].Bits:], d.Bytes)
	}
	return memory
}

func TestRandomSegmentsLeaveTheSameBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 500 {
		m := &wasm.Module{Memories: []wasm.Memory{{Limits: wasm.Limits{Min: 1}}}}
		for range random.IntN(12) {
			d := wasm.Data{Offset: wasm.ConstExpr{wasm.ConstI32(random.Int32N(900))}, Bytes: make([]byte, random.IntN(100))}
			for range len(d.Bytes) / 8 {
				d.Bytes[random.IntN(len(d.Bytes))] = byte(random.Int())
			}
			m.Datas = append(m.Datas, d)
		}
		want := contents(m)
		if err := segments.Run(pass.NewContext(t.Context(), pass.Settings{Compressed: n%2 == 0, MaxSize: n}, 1), m); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(contents(m), want) {
			t.Fatalf("module %d leaves other bytes", n)
		}
	}
}

func TestStaysWithinTheLimitOnSegments(t *testing.T) {
	sparse := bytes.Repeat(append(make([]byte, 12), 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1), 60_000)
	m := &wasm.Module{
		Memories: []wasm.Memory{{Limits: wasm.Limits{Min: 100}}}, Exports: []wasm.Export{{Name: "m", Kind: wasm.ExternMemory}},
		Datas: []wasm.Data{{Offset: wasm.ConstExpr{wasm.ConstI32(0)}, Bytes: sparse}},
	}
	c := pass.NewContext(t.Context(), pass.Settings{Limits: pass.Limits{pass.DataSegments: 100_000}}, 1)
	if err := segments.Run(c, m); err != nil {
		t.Fatal(err)
	}
	if err := globaldce.Run(c, m); err != nil {
		t.Fatal(err)
	}
	if n := len(m.Datas); n < 2 || n > 100_000 {
		t.Errorf("%d segments", n)
	}
}

func TestSegmentsThatToolsReadStayWhole(t *testing.T) {
	const memory = `(module (memory (export "m") 1)`
	zeros := strings.Repeat(`\00`, 20)
	for _, name := range []string{"__llvm_prf_names", "__llvm_covfun", "em_asm", "em_js"} {
		kept := `(data $` + name + ` (i32.const 2) "k\00")`
		codetest.Cases(t, pass.Settings{}, []codetest.Case{{
			Name:   "its neighbours are packed, but not across it",
			Before: memory + `(data (i32.const 0) "a") ` + kept + `(data (i32.const 1) "b") (data (i32.const 4) "c` + zeros + `"))`,
			After:  memory + `(data (i32.const 0) "ab") ` + kept + `(data (i32.const 4) "c"))`,
		},
			{Name: "zeros", Before: memory + `(data $` + name + ` (i32.const 0) "` + zeros + `"))`},
			{Name: "written over", Before: memory + kept + `(data (i32.const 2) "\00"))`},
			{Name: "writes over", Before: memory + `(data (i32.const 0) "abcde\00")` + kept + `)`},
			{Name: "unused memory", Before: `(module (memory 1)` + kept + `)`},
			{Name: "unused and passive", Before: `(module (data $` + name + ` "k"))`},
		}, segments.Run, globaldce.Run)
	}
}

func TestAnImportedMemoryThatStartsWithZeros(t *testing.T) {
	const memory = `(module (import "m" "m" (memory 1))`
	data := `(data (i32.const 0) "` + strings.Repeat(`\00`, 10) + `a"))`
	codetest.Cases(t, pass.Settings{Assume: pass.ZeroFilledMemory}, []codetest.Case{
		{Name: "one", Before: memory + data, After: memory + `(data (i32.const 10) "a"))`},
		{Name: "two that may be the same", Before: memory + `(import "m" "n" (memory 1)) (data (memory 1) (i32.const 0) "b")` + data},
	}, segments.Run)
}

func TestPassiveZeros(t *testing.T) {
	zeros := strings.Repeat(`\00`, 1000)
	sparse := "head" + zeros + "mid" + zeros + "tail"
	module := func(memory, contents, code string) string {
		return `(module (memory (export "m") ` + memory + `) (data (` + map[bool]string{true: "i64", false: "i32"}[strings.HasPrefix(memory, "i64")] + `.const 0) "` +
			strings.Repeat("x", 3000) + `") (data $d "` + contents + `") (func (export "f") (param i32) ` + code + `))`
	}
	init := func(to string, from, size int) string {
		return fmt.Sprintf("(memory.init $d %s (i32.const %d) (i32.const %d))", to, from, size)
	}
	const anywhere, dropSometimes = "(local.get 0)", "(if (i32.and (local.get 0) (i32.const 1)) (then (data.drop $d)))"
	for name, c := range map[string]struct {
		source string
		left   int
	}{
		"anywhere":           {module("1", sparse, init(anywhere, 0, 2011)), 11},
		"a constant place":   {module("1", sparse, init("(i32.const 7)", 0, 2011)), 11},
		"just past the end":  {module("1", sparse, init("(i32.const 63526)", 0, 2011)), 11},
		"parts":              {module("1", sparse, init(anywhere, 2, 1003)+init("(i32.const 9)", 500, 1000)), 11},
		"dropped":            {module("1", sparse, dropSometimes+init("(i32.const 0)", 10, 1500)), 11},
		"only zeros":         {module("1", zeros, dropSometimes+init(anywhere, 0, 1000)), 1},
		"64 bits":            {module("i64 1", sparse, dropSometimes+init("(i64.extend_i32_u (local.get 0))", 0, 2011)), 11},
		"past the segment":   {module("1", sparse, init(anywhere, 1, 2011)), 2011},
		"a range that moves": {module("1", sparse, "(memory.init $d (i32.const 0) (local.get 0) (i32.const 9))"), 2011},
	} {
		t.Run(name, func(t *testing.T) {
			if m := codetest.Run(t, pass.Settings{}, c.source, segments.PackPassive); len(m.Datas[1].Bytes) != c.left {
				t.Errorf("%d bytes are left, not %d", len(m.Datas[1].Bytes), c.left)
			}
		})
	}
}

func TestPassiveZerosStayWithoutFills(t *testing.T) {
	m, _ := codetest.Parse(t, `(module (memory 1) (data "`+strings.Repeat(`\00`, 1000)+`")
		(func (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 1000))))`)
	if err := segments.PackPassive(pass.NewContext(t.Context(), pass.Settings{}, 1), m); err != nil {
		t.Fatal(err)
	}
	if n := codetest.Count(t, m, wasm.MemoryFill); n > 0 {
		t.Errorf("%d fills, though bulk memory may not be used", n)
	}
}
