package stackcode_test

import (
	"slices"
	"testing"

	"wopt/internal/stackcode"
	"wopt/internal/testing/codetest"
	"wopt/wasm"
)

// Each body has one nop, at which just the listed locals are live.
func TestLiveness(t *testing.T) {
	for _, c := range []struct {
		name, body string
		live       []wasm.LocalIdx
	}{
		{"written first", `nop (local.set 0 (local.get 1)) (drop (local.get 0))`, []wasm.LocalIdx{1}},
		{"written in one arm", `nop (if (local.get 1) (then (local.set 0 (i32.const 0)))) (drop (local.get 0))`, []wasm.LocalIdx{0, 1}},
		{"written in both arms", `nop (if (i32.const 0) (then (local.set 0 (i32.const 0))) (else (local.set 0 (i32.const 0)))) (drop (local.get 0))`, nil},
		{"past a branch", `(block nop (br 0) (drop (local.get 0))) (drop (local.get 1))`, []wasm.LocalIdx{1}},
		{"round two loops", `(loop $a (drop (local.get 0)) (loop $b (br_if $a (local.get 1)) nop (br $b)))`, []wasm.LocalIdx{0, 1}},
		{"through a table", `(block (block nop (br_table 0 1 (i32.const 0))) (return (drop (local.get 0)))) (drop (local.get 2))`, []wasm.LocalIdx{0, 2}},
		{"in a catch", `try nop (local.set 0 (i32.const 1)) catch_all (drop (local.get 0)) end`, []wasm.LocalIdx{0}},
		{"at a catch's label", `(block (try_table (catch_all 0) nop (call 0)) return) (drop (local.get 2))`, []wasm.LocalIdx{2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			m, _ := codetest.Parse(t, `(module (func (local i32 i32 i32) `+c.body+`))`)
			var code wasm.Code
			var nesting stackcode.Nesting
			var liveness stackcode.Liveness
			if err := code.Decode(&m.Funcs[0]); err != nil {
				t.Fatal(err)
			}
			nesting.Find(&code)
			liveness.Find(&code, &nesting)
			set := liveness.Before[slices.IndexFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.Nop })]
			for local := range wasm.LocalIdx(3) {
				if live := set&stackcode.Only(local) != 0; live != slices.Contains(c.live, local) {
					t.Errorf("local %d: live is %v", local, live)
				}
			}
			if set&stackcode.Only(1000) == 0 {
				t.Error("a local that is not tracked must count as live")
			}
		})
	}
}
