package wasm_test

import (
	"errors"
	"strings"
	"testing"

	"wopt/wasm"
)

var invalidCases = []struct{ source, cause string }{
	{`(func $f (result i32) (i64.const 0))`, `function 0 ("f"): type mismatch: expected i32 but found i64 at end`},
	{`(func i32.const 0 block drop end drop)`, "the stack is empty"},
	{`(func i32.const 0)`, "1 more on the stack"},
	{`(func unreachable i64.const 0 i32.eqz drop)`, "expected i32 but found i64"},
	{`(func unreachable ref.as_non_null i32.eqz drop)`, "expected i32"},
	{`(func (result i32) (if (result i32) (i32.const 0) (then (i32.const 1))))`, "without else"},
	{`(global i32 (i32.const 0)) (func (global.set 0 (i32.const 0)))`, "immutable global 0"},
	{`(func call 1)`, "unknown function 1"},
	{`(func br 1)`, "unknown label 1"},
	{`(func (result i32) block (br_table 0 1 (i32.const 0) (i32.const 0)) end unreachable)`, "label 0 takes 0 values"},
	{`(func (local i32) (drop (local.get 1)))`, "unknown local 1"},
	{`(func (param (ref func)) (local (ref func)) (block (local.set 1 (local.get 0))) (drop (local.get 1)))`, "uninitialized local 1"},
	{`(func (param funcref) (drop (select (local.get 0) (local.get 0) (i32.const 0))))`, "references need a result type"},
	{`(func (drop (ref.func 0)))`, "undeclared function reference"},
	{`(func (result i32) (return_call 1)) (func)`, "the callee returns []"},
	{`(func try rethrow 0 end)`, "invalid rethrow label"},
	{`(func try delegate 1)`, "unknown label 1"},
	{`(tag (param i32)) (func block try_table (catch 0 0) end end)`, "a catch clause passes [i32]"},
	{`(func (param anyref) (drop (br_on_cast 0 anyref i31ref (local.get 0))))`, "does not take a reference"},
	{`(memory 1) (func (drop (i32.load align=8 (i32.const 0))))`, "larger than natural"},
	{`(memory 1) (func (drop (i32.atomic.load align=2 (i32.const 0))))`, "atomic alignment"},
	{`(memory 1) (func (drop (i32.load offset=0x100000000 (i32.const 0))))`, "offset out of range"},
	{`(memory i64 1) (func (drop (i32.load (i32.const 0))))`, "expected i64"},
	{`(func unreachable i32x4.extract_lane 4 drop)`, "invalid lane index"},
	{`(table 1 externref) (func (call_indirect (i32.const 0)))`, "does not hold functions"},
	{`(type (struct (field i32))) (func unreachable struct.set 0 0)`, "immutable field"},
	{`(type (array i8)) (func unreachable array.get 0 drop)`, "the field is packed"},
	{`(type (array (ref any))) (func unreachable array.new_default 0 drop)`, "no default value"},
	{`(type (struct (field (ref any)) (field i8))) (func struct.new_default 0 drop)`, "no default value"},
	{`(type (struct (field i8) (field i64))) (func unreachable i32.const 0 struct.new 0 drop)`, "expected i64 but found i32"},
	{`(type (array i8)) (func i32.const 0 array.new_fixed 0 2 drop)`, "the stack is empty"},
	{`(type (func (param (ref 1)))) (type (func))`, "type 0: unknown type 1"},
	{`(type (struct)) (type (sub 0 (struct)))`, "final type"},
	{`(type (sub (array (mut anyref)))) (type (sub 0 (array (mut eqref))))`, "does not match its supertype"},
	{`(memory 65537)`, "at most 65536"},
	{`(memory 2 1)`, "greater than maximum"},
	{`(table 1 (ref func))`, "needs an initial value"},
	{`(global funcref (ref.null func)) (table 1 funcref (global.get 0))`, "unknown global 0"},
	{`(global i32 (global.get 0))`, "unknown global 0"},
	{`(global (import "a" "b") (mut i32)) (global i32 (global.get 0))`, "global 0 is mutable"},
	{`(global i32 (i32.eqz (i32.const 0)))`, "constant expression required"},
	{`(table 1 externref) (func) (elem (i32.const 0) func 0)`, "cannot be stored as externref"},
	{`(data (i32.const 0))`, "unknown memory 0"},
	{`(func (export "a\1b") (export "a\1b"))`, `export "a\x1b": duplicate export name`},
	{`(func (param i32)) (start 0)`, "start function"},
}

func TestInvalidModules(t *testing.T) {
	for _, c := range invalidCases {
		t.Run(c.source, func(t *testing.T) {
			data := parse(t, "(module "+c.source+")").Encode(wasm.EncodeOptions{Names: true})
			_, _, err := load(data)
			if e := refusal(t, err, c.cause); e.Offset <= 0 || e.Offset >= len(data) {
				t.Errorf("offset %d is outside the %d bytes", e.Offset, len(data))
			}
		})
	}
}

// refusal checks that err is an *Error with advice and the given text.
func refusal(t *testing.T, err error, want string) *wasm.Error {
	t.Helper()
	e, ok := errors.AsType[*wasm.Error](err)
	if !ok || !strings.Contains(e.Error(), want) || e.Advice == "" {
		t.Fatalf("got error %v, want one with %q and advice", err, want)
	}
	return e
}

func TestErrorPointsAtTheInstruction(t *testing.T) {
	data := parse(t, `(module (func) (func i64.const 1 nop i32.popcnt drop))`).Encode(wasm.EncodeOptions{})
	_, _, err := load(data)
	e := refusal(t, err, "at i32.popcnt")
	if data[e.Offset] != 0x69 || e.Section != wasm.FunctionSection || e.Index != 1 {
		t.Errorf("got %+v", *e)
	}
}

func TestTheFirstFaultyBodyIsReported(t *testing.T) {
	m := &wasm.Module{Types: []wasm.Type{{}}}
	long := strings.Repeat("\x01", 1<<20)
	for _, body := range []string{"\x0b", long + "\x1a\x0b", "\x1a\x0b", "\x1a\x0b"} {
		m.Funcs = append(m.Funcs, wasm.Func{Body: []byte(body)})
	}
	_, err := wasm.Validate(m)
	_ = refusal(t, err, "function 1:")
}

// Neither format can spell these faults, but a pass can make them.
func TestFaultsOfModulesBuiltInMemory(t *testing.T) {
	nonNull := wasm.RefTo(wasm.HeapFunc, false)
	for want, m := range map[string]*wasm.Module{
		"has no null":               {Tables: []wasm.Table{{Type: nonNull, Init: wasm.ConstExpr{wasm.Zero(nonNull)}}}},
		"import after a definition": {Memories: []wasm.Memory{{}, {Import: &wasm.Import{}}}},
		"malformed value type":      {Types: []wasm.Type{{Params: []wasm.ValType{0}}}},
		"only for fields":           {Types: []wasm.Type{{Results: []wasm.ValType{wasm.I8}}}},
		"0 element types":           {Types: []wasm.Type{{Kind: wasm.ArrayKind}}},
		"unexpected end":            {Types: []wasm.Type{{}}, Funcs: []wasm.Func{{}}},
	} {
		_, err := wasm.Validate(m)
		_ = refusal(t, err, want)
	}
}

func TestSubtyping(t *testing.T) {
	m := parse(t, `(module
		(rec (type $a (sub (struct (field (ref null $a))))) (type $b (sub $a (struct (field (ref null $b))))))
		(rec (type $a2 (sub (struct (field (ref null $a2))))) (type $b2 (sub $a2 (struct (field (ref null $b2))))))
		(type $alone (sub (struct (field (ref null $alone)))))
		(type $outward (sub (struct (field (ref null $a)))))
		(type $c (sub $a2 (struct (field (ref null $a)) (field i32))))
		(type $f (func)))`)
	if _, err := wasm.Validate(m); err != nil {
		t.Fatal(err)
	}
	s := wasm.NewSubtyping(m)
	for index, want := range []wasm.TypeIdx{0, 1, 0, 1, 4, 5, 6, 7} {
		if got := s.Canonical(wasm.TypeIdx(index)); got != want {
			t.Errorf("type %d is equivalent to %d, want %d", index, got, want)
		}
	}
	ref := func(index wasm.TypeIdx) wasm.ValType { return wasm.RefTo(wasm.DefinedHeap(index), false) }
	abstract := func(h wasm.HeapType) wasm.ValType { return wasm.RefTo(h, false) }
	for _, c := range []struct{ a, b, join wasm.ValType }{
		{ref(1), ref(2), ref(0)},
		{ref(3), ref(6), ref(0)},
		{ref(0), ref(4), abstract(wasm.HeapStruct)},
		{ref(1), abstract(wasm.HeapI31), abstract(wasm.HeapEq)},
		{wasm.RefTo(wasm.HeapNone, true), ref(6), wasm.RefTo(wasm.DefinedHeap(6), true)},
		{ref(7), wasm.FuncRef, wasm.FuncRef},
		{ref(7), abstract(wasm.HeapNone), 0},
		{wasm.I32, wasm.I64, 0},
	} {
		for _, pair := range [][2]wasm.ValType{{c.a, c.b}, {c.b, c.a}} {
			got, ok := s.Join(pair[0], pair[1])
			if ok != (c.join != 0) || !s.Equal(got, c.join) || s.IsSubtype(pair[0], pair[1]) != s.Equal(pair[1], c.join) {
				t.Errorf("%v and %v join in %v, want %v", pair[0], pair[1], got, c.join)
			}
		}
	}
}
