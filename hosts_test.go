package wopt_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wopt"
	"wopt/check"
	"wopt/internal/limit"
	"wopt/internal/testing/codetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

var optimizing = []wopt.Level{wopt.O1, wopt.O2, wopt.O3, wopt.Os, wopt.Oz}

// each joins n copies of text, in which # stands for the copy's number.
func each(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)) + " ")
	}
	return all.String()
}

func optimizeText(t *testing.T, o wopt.Options, fields ...string) wopt.ModuleResult {
	t.Helper()
	return optimize(t, []byte("(module "+strings.Join(fields, " ")+")"), o).Modules[0]
}

func usage(m *wasm.Module) limit.Usage { return limit.Measure(m, 0) }

func expectAlike(t *testing.T, m wopt.ModuleResult) {
	t.Helper()
	report, err := check.Compare(t.Context(), m.Input, m.Output, check.Options{Effort: check.Quick})
	if err != nil || report.Verdict != check.NoDifference {
		t.Errorf("%v, %v", report, err)
	}
}

// Each input is within a limit that its output would pass, as lifting the limit shows.
func TestOutputsStayWithinTheLimits(t *testing.T) {
	const (
		cosmWasm = `(func (export "interface_version_8"))`
		gear     = `(import "env" "gr_size" (func $size (param i32))) (export "size" (func $size))`
	)
	wide := `(func $f# (param ` + each(250, "i32") + `) (result i32) (i32.const 0) ` + each(250, "(i32.xor (local.get #))") +
		each(12, "(i32.add (i32.mul (i32.const 1#@)) (local.get #))") + `)`
	var likeFunctions string
	for i := range 6 {
		likeFunctions += strings.NewReplacer("$f#", fmt.Sprint("$f", i), "@", fmt.Sprint(i)).Replace(wide) + fmt.Sprintf(`(export "f%d" (func $f%[1]d))`, i)
	}
	for _, test := range []struct {
		name   string
		o      wopt.Options
		limit  pass.Limit
		most   int
		fields string
	}{
		{"short copies", wopt.Options{Level: wopt.O3}, pass.BodySize, 65_535, `(import "e" "f" (func $f)) (memory (export "m") 1) (func (export "f") (param i32 i32)` +
			each(1500, "(memory.copy (local.get 0) (local.get 1) (i32.const 64)) (call $f)") + `)`},
		{"sparse data", wopt.Options{Level: wopt.O2}, pass.DataSegments, 1024, `(memory (export "m") 2) (data (i32.const 16) "` +
			strings.Repeat(`\05\07`+strings.Repeat(`\00`, 30), 3000) + `")`},
		{"like functions", wopt.Options{Level: wopt.Oz}, pass.Params, 255, likeFunctions},
		{"shared constants", wopt.Options{Level: wopt.Oz, Passes: []string{"cleanup"}}, pass.Locals, 100, `(import "e" "f" (func $f (param i64))) (func (export "f") (loop` +
			strings.Repeat(each(130, "(call $f (i64.const 1000000000000#))"), 3) + `))`},
		{"pooled constants", wopt.Options{Level: wopt.Oz, Passes: []string{"pool"}}, pass.Globals, 256, gear + `(import "e" "f" (func $f (param v128)))` + each(250, `(global (export "g#") i32 (i32.const 0))`) +
			`(func (export "f") ` + each(20, `(call $f (v128.const i64x2 1 #))`) + `) (func (export "g") ` +
			each(20, `(call $f (v128.const i64x2 1 #)) (call $size (i32.const #))`) + `)`},
		{"outlined functions", wopt.Options{Level: wopt.Oz}, pass.TotalParams, 10_000, cosmWasm + `(memory (export "m") 1)` +
			each(9999, `(func (export "p#") (param i32))`) + `(func (export "f") (local i32 i32) (local.set 0 (i32.load (i32.const 0))) (local.set 1 (i32.load (i32.const 4)))` +
			each(30, "(i32.store offset=1000 (local.get 0) (i32.rotl (i32.load offset=2000 (local.get 1)) (i32.load offset=3000 (local.get 0))))") + `)`},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := optimizeText(t, test.o, test.fields)
			test.o.Limits = unlimited()
			free := optimizeText(t, test.o, test.fields)
			if got, lifted := usage(m.Module)[test.limit], usage(free.Module)[test.limit]; got > test.most || lifted <= test.most {
				t.Errorf("%v is %d, and %d with no limits; the limit is %d", test.limit, got, lifted, test.most)
			}
			if test.o.Level != wopt.O3 && len(m.Output) >= len(m.Input) {
				t.Errorf("nothing was gained within the limit: %d bytes became %d", len(m.Input), len(m.Output))
			}
		})
	}
}

func unlimited() pass.Limits {
	limits := pass.Limits{}
	for l := range pass.ModuleSize + 1 {
		limits[l] = math.MaxInt
	}
	return limits
}

func TestRealModuleKeepsFewLocals(t *testing.T) {
	m := optimize(t, corpus(t, "rust-regex"), wopt.Options{Level: wopt.Oz}).Modules[0].Module
	if n := usage(m)[pass.Locals]; n > 100 {
		t.Errorf("a function has %d locals", n)
	}
}

// The constants on the edges of a br_table must not all wait in locals before it.
func TestArmsOfATableShareLocals(t *testing.T) {
	const arms = 150
	m := optimizeText(t, wopt.Options{Level: wopt.O2, Passes: []string{"simplify"}}, `(import "e" "f" (func $f (param i32) (result i32)))
		(func (export "f") (param i32) (local i32) (local.set 1 (i32.mul (i32.const 6) (i32.const 7)))`, strings.Repeat("block ", arms), `(br_table`, each(arms, "#"), `(local.get 0))`,
		each(arms, `end (drop (call $f (local.get 1))) (local.set 1 (call $f (i32.const #)))`), `)`)
	if n := usage(m.Module)[pass.Locals]; n > 2 || codetest.Count(t, m.Module, wasm.I32Mul) > 0 {
		t.Errorf("%d locals, or the function kept its body", n)
	}
	expectAlike(t, m)
}

func TestLimitThatCannotBeMet(t *testing.T) {
	source := []byte(`(module (func $wide (export "f") (param i32 i32 i32)))`)
	for _, level := range []wopt.Level{wopt.O0, wopt.O3, wopt.Oz} {
		_, err := wopt.Optimize(t.Context(), source, wopt.Options{Level: level, KeepNames: true, Limits: pass.Limits{pass.Params: 2}})
		if _, ok := errors.AsType[*wopt.LimitError](err); !ok || !strings.Contains(err.Error(), "wide") {
			t.Errorf("%v: got %v", level, err)
		}
	}
}

func TestRecursiveFramesStaySmall(t *testing.T) {
	leaf := `(import "e" "get" (func $get (result i32))) (import "e" "mix" (func $mix (param i32 i32) (result i32))) (table 1 funcref) (elem (i32.const 0) $walk)
		(func $leaf (result i32) (local ` + each(40, "i32") + `) ` + each(40, "(local.set # (call $get))") + `(i32.const 0) ` + each(40, "(call $mix (local.get #))") + `)
		(func $other (export "other") (param i32) (result i32) (call $mix (call $walk (local.get 0)) (call $walk (call $get))))`
	for kind, call := range map[string]string{
		"direct": "(call $walk)", "mutual": "(call $other)", "indirect": "(call_indirect (param i32) (result i32) (call $get))",
	} {
		for _, level := range optimizing {
			m := optimizeText(t, wopt.Options{Level: level}, leaf, `(func $walk (export "walk") (param i32) (result i32) (if (result i32) (local.get 0)
				(then (i32.sub (local.get 0) (i32.const 1))`, call, `(call $mix (local.get 0))) (else (call $leaf))))`).Module
			if n := limit.Locals(&m.Funcs[m.Exports[1].Index]); n > 4 {
				t.Errorf("%s recursion at %v: walk has %d locals", kind, level, n)
			}
		}
	}
}

func TestImportsKeepTheirOrder(t *testing.T) {
	for _, level := range optimizing {
		m := optimizeText(t, wopt.Options{Level: level}, each(130, `(import "e" "f#" (func $f# (param i32))) (import "e" "g#" (global $g# (mut i32)))`),
			`(func (export "f")`, each(130, "(call $f# (global.get $g#))"), each(5, "(call $f129 (global.get $g129))"), `)`)
		if got, want := importLines(t, m.Output), importLines(t, m.Input); len(want) != 260 || !slices.Equal(got, want) {
			t.Errorf("%v: the imports are %v", level, got)
		}
	}
}

// importLines returns the names of a module's imports, in the order of the file.
func importLines(t *testing.T, binary []byte) []string {
	t.Helper()
	m, err := wasm.Decode(binary)
	if err != nil {
		t.Fatal(err)
	}
	var imports []*wasm.Import
	for _, s := range []wasm.Space{wasm.FuncSpace, wasm.GlobalSpace} {
		for i := range uint32(m.NumImports(s)) {
			imports = append(imports, m.ImportOf(s, i))
		}
	}
	names := make([]string, len(imports))
	for _, from := range imports {
		names[from.Order] = from.Name
	}
	return names
}

func TestExposedImportsStayApart(t *testing.T) {
	const funcs, globals = `(import "m" "f" (func $a)) (import "m" "f" (func $b))`, `(import "m" "g" (global $a i32)) (import "m" "g" (global $b i32))`
	for fields, want := range map[string]int{
		funcs + `(export "a" (func $a)) (export "b" (func $b))`:                                                    2,
		funcs + `(table (export "t") funcref (elem $a $b))`:                                                        2,
		funcs + `(elem declare func $b) (export "a" (func $a)) (func (export "b") (result funcref) (ref.func $b))`: 2,
		globals + `(export "a" (global $a)) (export "b" (global $b))`:                                              2,
		funcs + `(func (export "f") (call $a) (call $b))`:                                                          1,
	} {
		if got := importLines(t, optimizeText(t, wopt.Options{}, fields).Output); len(got) != want {
			t.Errorf("%s: %d imports, want %d", fields, len(got), want)
		}
	}
}

func TestWazeroCompilesTheOutput(t *testing.T) {
	features := api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling | experimental.CoreFeaturesTypedFunctionReferences
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCoreFeatures(features))
	defer func() { _ = runtime.Close(t.Context()) }()
	choice := `(type $t (func)) (func (export "pick") (param i32 T T) (result T) (if (result T) (local.get 0) (then (local.get 1)) (else (local.get 2))))`
	for _, fields := range []string{
		strings.ReplaceAll(choice, "T", "(ref extern)"), strings.ReplaceAll(choice, "T", "(ref null $t)"), strings.ReplaceAll(choice, "T", "externref"),
		// wazero takes the index of this type for a throw, and gets past the input only by chance.
		strings.Repeat("(type (func))", 8) + `(type $t (func (param i32))) (func $f (export "f") (type $t) (block $b (result (ref $t))
			(br_on_non_null $b (select (result (ref null $t)) (ref.func $f) (ref.null $t) (local.get 0))) unreachable) unreachable)`,
		`(import "e" "get" (func $get (result (ref extern)))) (import "e" "put" (func $put (param externref))) (import "e" "f" (func $f))
		 (func (export "f") (local externref) (block (try_table (catch_all 0) (call $f))) (call $put (local.tee 0 (call $get))) (call $put (local.get 0)))`,
	} {
		options := []wopt.Options{{Passes: []string{"none"}}}
		for _, level := range optimizing {
			options = append(options, wopt.Options{Level: level})
		}
		for _, o := range options {
			m := optimizeText(t, o, fields)
			for _, binary := range [][]byte{m.Input, m.Output} {
				if _, err := runtime.CompileModule(t.Context(), binary); err != nil {
					t.Errorf("%v %v: %v\n%s", o.Level, o.Passes, err, codetest.Print(t, m.Module))
				}
			}
		}
	}
}

func TestSizeOfASharedMemoryIsOrdered(t *testing.T) {
	for body, want := range map[string][]wasm.Op{
		`(local.set 0 (memory.size)) (i32.sub (i32.load (i32.const 0)) (local.get 0))`:                                {wasm.MemorySize, wasm.I32Load},
		`(local.set 0 (i32.load (i32.const 0))) (i32.sub (memory.size) (local.get 0))`:                                {wasm.I32Load, wasm.MemorySize},
		`(local.set 0 (i32.load (i32.const 0))) (drop (call $size)) (i32.sub (local.get 0) (i32.load (i32.const 0)))`: {wasm.I32Load, wasm.MemorySize, wasm.I32Load},
	} {
		for _, level := range optimizing[1:] {
			m := optimizeText(t, wopt.Options{Level: level}, `(import "env" "memory" (memory 1 60000 shared)) (func $size (result i32) (memory.size))
				(func (export "f") (result i32) (local i32)`, body, `)`).Module
			var code wasm.Code
			if err := code.Decode(&m.Funcs[m.Exports[0].Index]); err != nil {
				t.Fatal(err)
			}
			var got []wasm.Op
			for _, in := range code.Instrs {
				if slices.Contains(want, in.Op) {
					got = append(got, in.Op)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%v: the order is %v in\n%s", level, got, codetest.Print(t, m))
			}
		}
	}
}

func TestPaddedIndicesTakeAFeature(t *testing.T) {
	const zero = "\x80\x80\x80\x80\x00"
	for body, feature := range map[string]wasm.Features{
		"\x41\x00\x11\x00" + zero + "\x0b": wasm.FeatureReferenceTypes, // call_indirect
		"\x3f" + zero + "\x1a\x0b":         wasm.FeatureMultiMemory,    // memory.size
	} {
		m, _ := codetest.Parse(t, `(module (table (export "t") 1 funcref) (memory 1) (func (export "f")))`)
		m.Funcs[0].Body = []byte(body)
		if used, err := wasm.Validate(m); err != nil || used != feature {
			t.Errorf("the input uses %v, want %v; %v", used, feature, err)
		}
		for _, o := range []wopt.Options{
			{Level: wopt.O0}, {}, {Skip: []string{"ssa"}}, {Level: wopt.O0, KeepNames: true, Lower: wasm.FeatureSignExt},
		} {
			if used := optimize(t, m.Encode(wasm.EncodeOptions{}), o).Modules[0].Features; used != 0 {
				t.Errorf("%+v: the output uses %v", o, used)
			}
		}
	}
}

// Thousands of locals that are live on thousands of edges would make an SSA form of quadratic size.
func TestManyLocalsOnManyEdges(t *testing.T) {
	const n = 3000
	for _, write := range []string{
		"(br_if 0 (local.tee # (call $h)))", "(if (call $h) (then (local.set # (call $h)) (br 1)))", "try (local.set # (call $h)) catch_all br 1 end",
	} {
		m := optimizeText(t, wopt.Options{Level: wopt.O3}, `(import "e" "h" (func $h (result i32))) (func (export "f") (result i32) (local`, each(n, "i32"),
			`) (block`, each(n, write), `) (i32.const 0)`, each(n, "(i32.add (local.get #))"), `) (func (export "g") (result i32) (i32.mul (i32.const 6) (i32.const 7)))`)
		in, _ := wasm.Decode(m.Input)
		if !slices.Equal(m.Module.Funcs[1].Body, in.Funcs[1].Body) || codetest.Count(t, m.Module, wasm.I32Mul) > 0 {
			t.Errorf("%s: the function must keep its body, and the rest be optimized", write)
		}
	}
}
