package prove_test

import (
	"strings"
	"testing"

	"wopt"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Every change of one number, in the packed code or in the packed segment, must lose the proof.
func TestPackedPassiveSegments(t *testing.T) {
	pack, _ := passes.ByName("pack-passive")
	gap := strings.Repeat(`\00`, 300)
	for name, c := range map[string]struct{ memory, address, to, then string }{
		"a constant address":     {"1", "i32", "(i32.const 16)", ""},
		"any address":            {"1", "i32", "(local.get 0)", ""},
		"a segment that may go":  {"1", "i32", "(local.get 0)", "(data.drop 0)"},
		"past the first page":    {"1 2 shared", "i32", "(i32.const 65500)", "(data.drop 0)"},
		"an address of 64 bits":  {"i64 1", "i64", "(local.get 0)", "(data.drop 0)"},
		"a constant one of them": {"i64 1", "i64", "(i64.const 16)", ""},
	} {
		source := `(module (memory (export "m") ` + c.memory + `) (data "ab` + gap + "cde" + gap + `")
			(func (export "f") (param ` + c.address + `) (memory.init 0 ` + c.to + ` (i32.const 0) (i32.const 605)) ` + c.then + `))`
		for victim, more := -1, true; more; victim++ {
			step := passes.Pass{Name: "step", Code: func(c *pass.Context, m *wasm.Module) error {
				err := pack.Code(c, m)
				if len(m.Datas[0].Bytes) != 5 {
					t.Errorf("%s: %d bytes are left", name, len(m.Datas[0].Bytes))
				}
				more = victim < 0 || changeNumber(m, victim)
				return err
			}}
			m := proof(t, source, wopt.Options{Passes: []string{"step"}}, step)
			if proved := len(m.Proof.Unproved) == 0; proved != (victim < 0 || !more) {
				t.Errorf("%s, with a change of number %d: proved is %v", name, victim, proved)
			}
		}
	}
}

// changeNumber adds one to the n'th of the segment's bytes and the function's constants, and reports whether there are so many.
func changeNumber(m *wasm.Module, n int) bool {
	if n < len(m.Datas[0].Bytes) {
		m.Datas[0].Bytes[n]++
		return true
	}
	n -= len(m.Datas[0].Bytes)
	var code wasm.Code
	_ = code.Decode(&m.Funcs[0])
	for i := range code.Instrs {
		if in := &code.Instrs[i]; in.Op == wasm.I32Const || in.Op == wasm.I64Const {
			if n--; n < 0 {
				in.Bits++
				code.Store(&m.Funcs[0], false)
				return true
			}
		}
	}
	return false
}
