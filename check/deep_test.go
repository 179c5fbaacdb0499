package check_test

import (
	"testing"

	"wopt/check"
	"wopt/wasm"
)

var deep = check.Options{Effort: check.Deep, Calls: 100}

func TestDeepReachesWhatExportsDoNot(t *testing.T) {
	a, b := pairOf(t, `(module (memory 1) (global $g (mut i32) (i32.const 0)) (func (export "f"))
		(func (param i32)
			(i32.store (i32.const 0) (i32.const 1))
			(global.set $g (i32.const 0))
			(if (i32.eq (i32.load offset=12 (i32.load (local.get 0))) (i32.const 1234567)) (then (global.set $g (i32.const {1|2}))))))`)
	tieToItself(b)
	if report := compare(t, a, b, check.Options{Calls: 100}); report.Verdict != check.NoDifference {
		t.Fatalf("the standard check: %s", report)
	}
	if d := wantDifference(t, a, b, deep); d.Kind != check.InState || d.Function == nil || *d.Function != 1 {
		t.Errorf("got %s", d)
	}
}

func tieToItself(m *wasm.Module) {
	for i := range m.Funcs {
		m.Funcs[i].Origin = wasm.FuncOrigin{Known: true, Index: wasm.FuncIdx(i)}
	}
	for i := range m.Globals {
		m.Globals[i].Origin = wasm.GlobalOrigin{Known: true, Index: wasm.GlobalIdx(i)}
	}
}

// reshaped returns a module, and one in which a function has lost a parameter that was taken to be assumed.
func reshaped(t *testing.T, body string, assumed int32) (a, b *wasm.Module) {
	t.Helper()
	a = parse(t, `(module (global $unread (mut i32) (i32.const 0))
		(func (export "f") (param i32) (drop (drop (call $g (i32.const 7) (local.get 0)))))
		(func $g (param i32 i32) (result i64 i32) (global.set $unread (local.get 1)) (i64.const 0) (i32.add (local.get 0) (local.get 1))))`)
	b = parse(t, `(module (func $g (param i32) (result i32) `+body+`) (func (export "f") (param i32) (drop (call $g (local.get 0)))))`)
	b.Funcs[0].Origin = wasm.FuncOrigin{
		Known: true, Index: 1, Reshaped: true, Params: []wasm.LocalIdx{1}, Results: []uint32{1},
		Assumed: []wasm.AssumedArg{{Param: 0, Value: wasm.ConstI32(assumed)}},
	}
	b.Funcs[1].Origin = wasm.FuncOrigin{Known: true}
	return a, b
}

func TestDeepFollowsOrigins(t *testing.T) {
	a, b := reshaped(t, `(i32.add (local.get 0) (i32.const 7))`, 7)
	report := compare(t, a, b, deep)
	if want := (check.Coverage{Functions: 2, TotalFunctions: 2, Blocks: 2, TotalBlocks: 2}); report.Verdict != check.NoDifference || *report.Changed != want {
		t.Errorf("got %s", report)
	}
	a, b = reshaped(t, `(i32.add (local.get 0) (i32.const 8))`, 7)
	if d := wantDifference(t, a, b, deep); d.Kind != check.InOutcome {
		t.Errorf("got %s", d)
	}
}

func TestDeepAssertsAssumptions(t *testing.T) {
	a, b := reshaped(t, `(i32.add (local.get 0) (i32.const 8))`, 8)
	if d := wantDifference(t, a, b, deep); d.Kind != check.InAssumption {
		t.Errorf("got %s", d)
	}
}

func TestDeepStartsFromCapturedStates(t *testing.T) {
	// No generated state passes the test in $g, and the export shows nothing of it.
	a, b := pairOf(t, `(module (memory 1)
		(func (export "f") (f64.store (i32.const 64) (f64.sqrt (f64.const 1522756))) (drop (call $g)))
		(func $g (result i32)
			(select (i32.const {1|2}) (i32.const 0) (f64.eq (f64.mul (f64.load (i32.const 64)) (f64.const 3)) (f64.const 3702)))))`)
	tieToItself(b)
	if d := wantDifference(t, a, b, deep); len(d.Repeat.Runs[0].Calls[0].Writes) != 1 {
		t.Errorf("got %s", d)
	}
}
