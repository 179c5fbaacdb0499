package edit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wopt/internal/edit"
	"wopt/internal/format/namemap"
	"wopt/internal/testing/codetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestPostEmscriptenRemovesJavaScript(t *testing.T) {
	const bounds = `(global (export "__start_em_asm") i32 (i32.const 11)) (global (export "__stop_em_asm") i32 (i32.const 13))
		(global (export "__start_em_js") (export "__em_js__f") i32 (i32.const 20)) (global (export "__stop_em_js") i32 (i32.const 22))
		(global (export "__start_em_lib_deps") i32 (i32.const 30)) (global (export "__stop_em_lib_deps") (export "kept") i32 (i32.const 31))`
	const passive = `(data "abcd") (data "js") (data "d") (func $s (call $init)) (start $s) (func $init
		(memory.init 0 (i32.add (i32.const 10) (global.get 0)) (i32.const 0) (i32.const 4))
		(memory.init 1 (i32.const 20) (i32.const 0) (i32.const 2)) (memory.init 2 (i32.const 30) (i32.const 0) (i32.const 1)))`
	for _, c := range []struct {
		side                    bool
		segments, data, exports string
		inits                   int
	}{
		{false, `(data (i32.const 10) "abcd") (data (i32.const 20) "js") (data (i32.const 30) "d")`, "a..d||", "kept", 0},
		{false, passive, "a..d||", "kept", 1},
		{true, `(data (global.get 0) "0123456789abcd456789js23456789d1")`, "0123456789abcd456789js23456789.1", "__start_em_asm __stop_em_asm __em_js__f kept", 0},
	} {
		m := apply(t, `(module (import "env" "__memory_base" (global i32)) (memory 1)`+bounds+c.segments+")", edit.PostEmscripten(c.side))
		var data []string
		for _, d := range m.Datas {
			data = append(data, strings.ReplaceAll(string(d.Bytes), "\x00", "."))
		}
		if got, inits := strings.Join(data, "|"), codetest.Count(t, m, wasm.MemoryInit); got != c.data || inits != c.inits {
			t.Errorf("the data is %q with %d copies, want %q with %d", got, inits, c.data, c.inits)
		}
		wantExports(t, m, c.exports)
	}
}

func TestPostEmscriptenBypassesInvokes(t *testing.T) {
	in := start(t, apply(t, `(module
		(import "env" "invoke_ii" (func $invoke (param i32 i32) (result i32))) (import "env" "throw" (func $throw))
		(table 6 funcref) (elem (i32.const 1) $safe $throws $indirect $other)
		(func $safe (param i32) (result i32) (i32.mul (local.get 0) (i32.const 10)))
		(func $throws (param i32) (result i32) (call $callee) (local.get 0)) (func $callee (call $throw))
		(func $indirect (param i32) (result i32) (call_indirect (local.get 0)) (local.get 0))
		(func $other)
		(func (export "nested") (result i32) (call $invoke (i32.const 1) (call $invoke (i32.const 1) (i32.const 3))))
		(func (export "kept") (param i32) (result i32)
			(call $invoke (i32.const 2) (call $invoke (i32.const 3) (call $invoke (i32.const 4) (call $invoke (i32.const 5)
				(call $invoke (local.tee 0 (i32.const 1)) (i32.const 1)))))))
		(func (export "joined") (param i32) (result i32)
			(call $invoke (if (result i32) (local.get 0) (then (i32.const 2)) (else (i32.const 1))) (i32.const 1))))`, edit.PostEmscripten(false)))
	in.want("[300]", "nested")
	in.want("invoke_ii[1 1] invoke_ii[5 1] invoke_ii[4 1] invoke_ii[3 1] invoke_ii[2 1] [1]", "kept", 0)
	in.want("invoke_ii[2 1] [1]", "joined", 1)
}

func TestLimitSegments(t *testing.T) {
	const source = `(module (memory (export "m") 1) (data (i32.const 5) "c") (data $p "passive") (data (i32.const 90) "d")
		(data (i32.const 0) "a") (data (i32.const 2) "b")
		(func (export "f") (memory.init $p (i32.const 40) (i32.const 0) (i32.const 7)) (data.drop 4)))`
	m := codetest.Run(t, pass.Settings{}, source, edit.LimitSegments(3))
	if len(m.Datas) != 3 || string(m.Datas[2].Bytes) != "a\x00b\x00\x00c" {
		t.Errorf("got:\n%s", codetest.Print(t, m))
	}
	codetest.Expect(t, apply(t, source, edit.LimitSegments(5)), source)
	wantRefusal(t, source, edit.LimitSegments(1), "5 data segments cannot be made 1")
	wantRefusal(t, `(module (memory 1) (data (i32.const 1) "a") (data (i32.const 0) "bc"))`, edit.LimitSegments(1), "overlap")
}

func TestMinify(t *testing.T) {
	const source = `(module (import "env" "one" (func)) (import "wasi_snapshot_preview1" "two" (func)) (import "env" "one" (func))
		(import "own" "one" (func)) (import "env" "memory" (memory 1)) (export "memory" (memory 0)) (export "main" (func 0)))`
	for how, want := range map[edit.Minification][3]string{
		edit.MinifyImports: {"env.a wasi_snapshot_preview1.b env.a own.one", "memory main", "one => a\ntwo => b\nmemory => c\n"},
		edit.MinifyExports: {"env.a wasi_snapshot_preview1.b env.a own.one", "c d", "one => a\ntwo => b\nmemory => c\nmain => d\n"},
		edit.MinifyModules: {"a.a a.b a.a a.c", "d e", "one => a\ntwo => b\none => c\nmemory => d\nmain => e\n"},
	} {
		var renamed namemap.Map
		m := apply(t, source, edit.Minify(how, &renamed))
		var imports []string
		for _, fn := range m.Funcs {
			imports = append(imports, fn.Import.Module+"."+fn.Import.Name)
		}
		if got, text := strings.Join(imports, " "), string(renamed.Text()); got != want[0] || text != want[2] {
			t.Errorf("got the imports %q and the map %q, want %q", got, text, want)
		}
		wantExports(t, m, want[1])
	}
}

func TestShortNamesAreIdentifiers(t *testing.T) {
	m, renamed := &wasm.Module{Memories: []wasm.Memory{{}}}, namemap.Map{}
	for i := range 4000 {
		m.Exports = append(m.Exports, wasm.Export{Name: fmt.Sprint(i), Kind: wasm.ExternMemory})
	}
	if err := try(t, m, edit.Minify(edit.MinifyExports, &renamed)); err != nil { // a valid module's names differ
		t.Fatal(err)
	}
	for i, x := range m.Exports {
		if slices.Contains([]string{"do", "if", "in"}, x.Name) || strings.ContainsAny(x.Name[:1], "0123456789") || i < 3500 && len(x.Name) > 2 {
			t.Errorf("export %d is named %q", i, x.Name)
		}
	}
}

func TestRemoveUnused(t *testing.T) {
	var unused edit.Unused
	m := apply(t, `(module (import "env" "live" (func $live)) (import "env" "dead" (func $dead)) (import "env" "tabled" (func $tabled))
		(table (export "table") 1 funcref) (elem (i32.const 0) $tabled)
		(func (export "main") (call $live)) (func (export "callback")) (func (export "cycle") (call $dead)) (func (export "unlisted")))`,
		edit.RemoveUnused([]edit.Node{
			{Name: "top", Root: true, Reaches: []string{"main", "table", "missing"}},
			{Name: "main", Export: new("main")}, {Name: "table", Export: new("table")},
			{Name: "live", Import: []string{"env", "live"}, Reaches: []string{"callback"}}, {Name: "callback", Export: new("callback")},
			{Name: "dead", Import: []string{"env", "dead"}, Reaches: []string{"cycle"}}, {Name: "cycle", Export: new("cycle")},
			{Name: "tabled", Import: []string{"env", "tabled"}},
		}, &unused))
	if got := fmt.Sprint(unused); got != "{[cycle dead] [cycle unlisted]}" {
		t.Errorf("unused: %s", got)
	}
	codetest.Expect(t, m, `(module (import "env" "live" (func $live)) (import "env" "tabled" (func $tabled))
		(table (export "table") 1 funcref) (elem (i32.const 0) $tabled) (func (export "main") (call $live)) (func (export "callback")))`)
}

func TestAnAddressKeepsItsSymbol(t *testing.T) {
	var unused edit.Unused
	apply(t, `(module (import "GOT.func" "f" (global (mut i32))) (export "address" (global 0)))`, edit.RemoveUnused([]edit.Node{
		{Name: "address", Export: new("address"), Root: true}, {Name: "f", Import: []string{"env", "f"}},
	}, &unused))
	if unused.Nodes != nil {
		t.Errorf("unused: %v", unused.Nodes)
	}
}
