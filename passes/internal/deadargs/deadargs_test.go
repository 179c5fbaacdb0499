package deadargs_test

import (
	"reflect"
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/deadargs"
	"wopt/passes/pass"
	"wopt/wasm"
)

func TestRun(t *testing.T) { passtest.RunModule(t, "testdata/*.txt", deadargs.Run) }

// The second run sees a constant that the first passed down, and must still name it by its first place.
func TestOriginAfterTwoRuns(t *testing.T) {
	m := passtest.Lift(t, `(module (type (func (param i32 i32) (result i32)))
		(func $g (param i32 i32 i32) (result i64 i32) (i64.const 0) (i32.add (local.get 1) (local.get 2)))
		(func $h (param i32 i32) (result i32) (call $g (local.get 0) (local.get 0) (local.get 1)) (return))
		(func (export "e") (param i32) (result i32) (call $h (local.get 0) (i32.const 1000))))`)
	m.Funcs[0].Origin = wasm.FuncOrigin{Known: true}
	for range 2 {
		m.CountCalls()
		if err := deadargs.Run(pass.NewContext(t.Context(), pass.Settings{}, 2), m); err != nil {
			t.Fatal(err)
		}
	}
	want := wasm.FuncOrigin{
		Known: true, Reshaped: true, Params: []wasm.LocalIdx{1}, Results: []uint32{1},
		Assumed: []wasm.AssumedArg{{Param: 2, Value: wasm.ConstI32(1000)}},
	}
	if got := m.Funcs[0].Origin; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var f ir.Func
	for i := range wasm.FuncIdx(len(m.Funcs)) {
		if f.Load(m, i); !f.Tied() {
			t.Errorf("function %d may still fall back to its input body", i)
		}
	}
}
