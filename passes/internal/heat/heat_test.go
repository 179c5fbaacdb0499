package heat_test

import (
	"testing"

	"wopt/internal/stackcode"
	"wopt/internal/testing/codetest"
	"wopt/passes/internal/heat"
	"wopt/passes/pass"
	"wopt/wasm"
)

// marks returns the heat and the site of each i64.const in source, by its value.
func marks(t *testing.T, source string) (map[uint64]float32, map[uint64]heat.Site) {
	m, _ := codetest.Parse(t, source)
	c := pass.NewContext(t.Context(), pass.Settings{}, 1)
	weights, err := heat.Funcs(c, m)
	if err != nil {
		t.Fatal(err)
	}
	heats, sites := map[uint64]float32{}, map[uint64]heat.Site{}
	var estimator heat.Estimator
	var nesting stackcode.Nesting
	err = stackcode.Read(c, m, func(_ *pass.Worker, f wasm.FuncIdx, code *wasm.Code) {
		nesting.Find(code)
		for i, site := range estimator.Sites(code, &nesting) {
			if in := code.Instrs[i]; in.Op == wasm.I64Const {
				heats[in.Bits], sites[in.Bits] = weights[f].Of(site), site
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return heats, sites
}

func TestSites(t *testing.T) {
	_, sites := marks(t, `(module (func (export "f") (param i32)
		(if (local.get 0) (then (drop (i64.const 1)) unreachable))
		(drop (i64.const 2))
		(if (local.get 0) (then (drop (i64.const 3))))
		(loop (drop (i64.const 4)) (loop (drop (i64.const 5)) (br_if 0 (local.get 0))) (br_if 0 (local.get 0)))
		(block (br_if 0 (local.get 0)) (drop (i64.const 6)) return)
		(drop (i64.const 7)) unreachable))`)
	for mark, want := range map[uint64]heat.Site{
		1: {}, 2: {Runs: 1}, 3: {Runs: 0.5}, 4: {Runs: 4, InLoop: true}, 5: {Runs: 16, InLoop: true, Tight: true}, 6: {Runs: 1}, 7: {},
	} {
		if sites[mark] != want {
			t.Errorf("mark %d is %+v, want %+v", mark, sites[mark], want)
		}
	}
}

func TestCallersHeatTheirCallees(t *testing.T) {
	heats, _ := marks(t, `(module
		(func $panic (drop (i64.const 1)))
		(func $setup (drop (i64.const 2)))
		(func $step (drop (i64.const 3)))
		(func $common (drop (i64.const 4)))
		(func $recursive (param i32) (drop (i64.const 5)) (if (local.get 0) (then (call $recursive (i32.const 0)))))
		(func (export "f") (param i32)
			(if (local.get 0) (then (call $panic) unreachable))
			(call $setup) (call $recursive (local.get 0))
			(loop (call $step) (call $common) (call $common) (br_if 0 (local.get 0)))))`)
	if heats[1] != 0 || heats[2] == 0 || heats[2] >= heats[3] || heats[3] >= heats[4] || heats[5] < 4*heats[2] {
		t.Errorf("the heats are %v", heats)
	}
}
