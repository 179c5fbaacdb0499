package cost_test

import (
	"testing"

	"wopt/internal/cost"
	"wopt/internal/testing/codetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

// marks returns the heat and the site of each i64.const in source, by its value.
func marks(t *testing.T, source string) (map[uint64]float32, map[uint64]cost.Site) {
	m, _ := codetest.Parse(t, source)
	c := pass.NewContext(t.Context(), pass.Settings{}, 1)
	sites, homes := map[uint64]cost.Site{}, map[uint64]wasm.FuncIdx{}
	weights, err := cost.Weigh(c, m, func(f wasm.FuncIdx, code *wasm.Code, all []cost.Site) {
		for i, in := range code.Instrs {
			if in.Op == wasm.I64Const {
				sites[in.Bits], homes[in.Bits] = all[i], f
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	heats := map[uint64]float32{}
	for mark, site := range sites {
		heats[mark] = weights[homes[mark]].Heat(site)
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
	for mark, want := range map[uint64]cost.Site{
		1: {}, 2: {Frequency: 1}, 3: {Frequency: 0.5}, 4: {Frequency: cost.Trips, InLoop: true}, 5: {Frequency: cost.Trips * cost.Trips, InLoop: true, Tight: true}, 6: {Frequency: 0.5}, 7: {},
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
