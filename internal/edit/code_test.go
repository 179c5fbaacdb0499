package edit_test

import (
	"math"
	"testing"

	"wopt/internal/edit"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/gen"
	"wopt/passes/pass"
	"wopt/wasm"
)

const tabled = `(module
	(import "env" "invoke_vd" (func (param i32 f64)))
	(table 4 funcref) (elem (i32.const 0) $sub $wide $sub $pair)
	(func $sub (param i32 i32) (result i32) (i32.sub (local.get 0) (local.get 1)))
	(func $wide (param i64) (result i64) (i64.add (local.get 0) (i64.const 1)))
	(func $pair (result i32 i32) (i32.const 1) (i32.const 2)))`

func TestDynCalls(t *testing.T) {
	m := apply(t, tabled, edit.Sequence(edit.DynCalls(false), edit.DynCalls(false)))
	wantExports(t, m, "dynCall_iii dynCall_jj dynCall_vd")
	in := start(t, m)
	in.want("[4]", "dynCall_iii", 2, 7, 3)
	in.want("trap", "dynCall_iii", 1, 7, 3)
	wantExports(t, apply(t, tabled, edit.DynCalls(true)), "dynCall_jj")
	if m := apply(t, `(module (import "env" "invoke_v" (func (param i32))))`, edit.DynCalls(false)); m.Tables[0].Import == nil {
		t.Error("a module with no table did not import one")
	}
}

func TestLegalize(t *testing.T) {
	const source = `(module
		(import "env" "wide" (func $wide (param i32 i64) (result i64)))
		(table 1 funcref) (elem (i32.const 0) $wide)
		(func (export "f") (export "dynCall_f") (param i64 i32) (result i64)
			(call_indirect (param i32 i64) (result i64) (local.get 1) (local.get 0) (i32.const 0)))
		(global $high (mut i32) (i32.const 9))
		(func (export "__get_temp_ret") (export "high") (result i32) (global.get $high))
		(func (export "__set_temp_ret") (param i32) (global.set $high (i32.add (local.get 0) (i32.const 100)))))`
	m := apply(t, source, edit.Legalize(edit.Legalization{}))
	wantExports(t, m, "f dynCall_f high")
	in := start(t, m)
	in.results = map[string]uint64{"wide": math.MaxUint32, "getTempRet0": 5}
	in.want("wide[3 4294967294 2] getTempRet0[] setTempRet0[5] [4294967295]", "f", math.MaxUint32-1, 2, 3)

	m = apply(t, source, edit.Legalize(edit.Legalization{ExportOriginals: true, ExportedHelpers: true}))
	wantExports(t, m, "f dynCall_f high orig$f")
	in = start(t, m)
	in.want("wide[3 1 2] [38654705666]", "orig$f", 2<<32|1, 3)
	in.want("wide[3 1 2] [2]", "f", 1, 2, 3)
	in.want("[109]", "high")

	wantRefusal(t, `(module (func (export "f") (result i64) (i64.const 1)))`, edit.Legalize(edit.Legalization{ExportedHelpers: true}), "__set_temp_ret")
}

func TestStackCheck(t *testing.T) {
	const source = `(module (global $other (mut i32) (i32.const 0)) (global $__stack_pointer (mut i32) (i32.const 64))
		(func (export "move") (param i32) (result i32)
			(global.set $other (i32.const 999)) (global.set $__stack_pointer (local.get 0)) (global.get $__stack_pointer)))`
	for handler, want := range map[string][2]string{"": {"trap", "trap"}, "overflow": {"overflow[15] [15]", "overflow[65] [65]"}} {
		in := start(t, apply(t, source, edit.StackCheck(handler)))
		in.want("[]", "__set_stack_limits", 64, 16)
		in.want("[16]", "move", 16)
		in.want("[64]", "move", 64)
		in.want(want[0], "move", 15)
		in.want(want[1], "move", 65)
	}
	wantRefusal(t, source, edit.Sequence(edit.StackCheck(""), edit.StackCheck("")), "checked already")
}

func TestSafeHeap(t *testing.T) {
	in := start(t, apply(t, `(module (memory 1) (start $init)
		(func $init (call $write)) (func $write (i32.store (i32.const 0) (i32.const 100)))
		(func (export "emscripten_get_sbrk_ptr") (result i32) (i32.const 0))
		(func (export "load") (param i32) (result i32) (i32.load offset=4 (local.get 0)))
		(func (export "store") (param i32) (i32.store align=1 (local.get 0) (i32.const 7))))`, edit.SafeHeap(8)))
	if in.log != nil {
		t.Errorf("the start function was checked: %v", in.log)
	}
	in.want("[]", "store", 96)
	in.want("[7]", "load", 92)
	in.want("[]", "store", 9)
	in.want("segfault[] []", "store", 97)
	in.want("segfault[] []", "store", 7)
	in.want("alignfault[] [0]", "load", 17)
	in.want("segfault[] trap", "load", math.MaxUint32-7)
}

func TestLogging(t *testing.T) {
	const source = `(module (memory 1) (func (export "f") (param i32) (result i32)
		(loop (i32.store16 offset=2 (i32.const 8) (local.tee 0 (i32.const 5))))
		(return (i32.load16_u offset=5 (local.get 0)))))`
	start(t, apply(t, source, edit.LogExecution())).want("log_execution[0] log_execution[1] log_execution[2] [5]", "f", 0)
	start(t, apply(t, source, edit.LogLocals())).want("set_i32[0 0 5] get_i32[1 0 5] [5]", "f", 0)
	start(t, apply(t, source, edit.LogMemory())).want("store_ptr[0 2 2 8] store_val_i32[0 5] load_ptr[1 2 5 5] load_val_i32[1 5] [5]", "f", 0)
}

func TestEmulateCasts(t *testing.T) {
	const source = `(module (table 3 funcref) (elem (i32.const 0) $sub $none $half)
		(func $sub (param i32 i32) (result i32) (i32.sub (local.get 0) (local.get 1)))
		(func $none)
		(func $half (param f32) (result f64) (f64.promote_f32 (f32.div (local.get 0) (f32.const 2))))
		(func (export "one") (param i32) (result i32) (call_indirect (param i32) (result i32) (i32.const 9) (local.get 0)))
		(func (export "three") (param i32) (result i32)
			(return_call_indirect (param i32 i32 f64) (result i32) (i32.const 9) (i32.const 4) (f64.const 1) (local.get 0)))
		(func (export "floats") (result i32) (i32.trunc_f64_s (call_indirect (param f32) (result f64) (f32.const 12) (i32.const 2)))))`
	in := start(t, apply(t, source, edit.EmulateCasts(4)))
	in.want("[9]", "one", 0)
	in.want("[0]", "one", 1)
	in.want("[5]", "three", 0)
	in.want("[6]", "floats")
	wantRefusal(t, source, edit.EmulateCasts(2), "max-func-params@3")
	wantRefusal(t, tabled, edit.EmulateCasts(2), "does not fit in i64s")
}

const wide = `(module (memory i64 1 3) (table $t i64 2 5 funcref) (global $base i64 (i64.const 8))
	(data (offset (i64.add (global.get $base) (i64.const 1))) "abc") (data $d "wxyz") (elem (i64.const 1) $seven) (elem $e func $seven)
	(func $seven (result i32) (i32.const 7))
	(func $low (param i32) (result i64) (i64.extend_i32_u (local.get 0)))
	(func (export "load") (param i32) (result i64) (i64.load offset=8 (call $low (local.get 0))))
	(func (export "store") (param i32 i64) (i64.store (call $low (local.get 0)) (local.get 1)))
	(func (export "far") (param i32) (i32.store8 offset=0x100000000 (call $low (local.get 0)) (i32.const 1)))
	(func (export "lane") (param i32) (v128.store16_lane 1 (call $low (local.get 0)) (v128.const i32x4 0x12345678 0 0 0)))
	(func (export "add") (param i32) (result i32) (i32.atomic.rmw.cmpxchg (call $low (local.get 0)) (i32.const 0) (i32.const 5)))
	(func (export "bulk") (param i32) (result i64)
		(memory.fill (i64.const 20) (local.get 0) (i64.const 2))
		(memory.init $d (i64.const 22) (i32.const 1) (i32.const 2))
		(memory.copy (i64.const 24) (i64.const 9) (i64.const 3)) (i64.load (i64.const 20)))
	(func (export "grow") (param i64) (result i64 i64) (memory.grow (local.get 0)) (memory.size))
	(func (export "slots") (param i64) (result i64 i64) (table.grow $t (ref.func $seven) (local.get 0)) (table.size $t))
	(func (export "call") (param i32) (result i32) (call_indirect $t (result i32) (call $low (local.get 0))))
	(func (export "shuffle") (param i32)
		(table.set $t (i64.const 0) (table.get $t (call $low (local.get 0))))
		(table.copy $t $t (i64.const 1) (i64.const 0) (i64.const 1))
		(table.fill $t (i64.const 0) (ref.null func) (i64.const 1))
		(table.init $t $e (call $low (local.get 0)) (i32.const 0) (i32.const 1))))`

func TestLowerMemory64(t *testing.T) {
	m := codetest.Run(t, pass.Settings{}, wide, edit.LowerMemory64())
	if used, _ := wasm.Validate(m); used&wasm.FeatureMemory64 != 0 {
		t.Errorf("the output uses %v", used)
	}
	in := start(t, apply(t, `(module (memory i64 1 0x1000000)
		(func (export "grow") (param i64) (result i64) (memory.grow (local.get 0))))`, edit.LowerMemory64()))
	in.want("[18446744073709551615]", "grow", 1<<32)
	in.want("[1]", "grow", 1)

	codetest.Expect(t, apply(t, `(module (import "env" "__memory_base" (global i64)) (import "env" "memory" (memory i64 1))
		(global (mut i64) (global.get 0)) (data (global.get 0) "x") (func (result i64) (global.get 1)))`, edit.LowerMemory64()),
		`(module (import "env" "__memory_base" (global i64)) (import "env" "__memory_base32" (global i32)) (import "env" "memory" (memory 1))
		(global (mut i64) (global.get 0)) (data (global.get 1) "x") (func (result i64) (global.get 2)))`)
	wantRefusal(t, `(module (memory i64 65537))`, edit.LowerMemory64(), "4 GiB")
}

func TestGeneratedModulesStayValid(t *testing.T) {
	edits := []edit.Edit{
		edit.PostEmscripten(false), edit.StackCheck("h"), edit.DynCalls(false), edit.Legalize(edit.Legalization{ExportOriginals: true}),
		edit.SafeHeap(1), edit.LogExecution(), edit.LogLocals(), edit.LogMemory(), edit.LowerMemory64(),
	}
	for seed := range uint64(40) {
		m := gen.Module(seed, wasm.AllFeatures)
		for i, e := range edits {
			if err := try(t, m, e); err != nil {
				t.Fatalf("seed %d, edit %d: %v", seed, i, err)
			}
		}
	}
}
