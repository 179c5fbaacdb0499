package conformance

import (
	"testing"

	"wopt/internal/testing/wast"
	"wopt/wasm"
)

func TestHintsStayOnTheirBranches(t *testing.T) {
	s := readScript(t, "hints", "testdata/hints.wast", map[string]int{})
	program, err := wast.Load(s.commands)
	if err != nil {
		t.Fatal(err)
	}
	for _, level := range []string{asGiven, "O0", "none", "O1", "O2", "O3", "Os", "Oz"} {
		t.Run(level, func(t *testing.T) {
			s.run(t, level, program.Rewrite(func(line int, input []byte) []byte {
				return enforceHints(t, load(t, s.rewrite(t, level, line, input)))
			}))
		})
	}
}

// enforceHints makes each hinted branch trap where it goes against its hint.
func enforceHints(t *testing.T, m *wasm.Module) []byte {
	trapIf := []wasm.Instr{{Op: wasm.If}, {Op: wasm.Unreachable}, {Op: wasm.End}}
	var code wasm.Code
	for i := m.NumImports(wasm.FuncSpace); i < len(m.Funcs); i++ {
		if err := code.Decode(&m.Funcs[i]); err != nil {
			t.Fatal(err)
		}
		var instrs []wasm.Instr
		for _, in := range code.Instrs {
			switch branches := in.Op == wasm.If || in.Op == wasm.BrIf; {
			case branches && in.Hint() == wasm.Likely:
				instrs = append(append(append(instrs, wasm.Instr{Op: wasm.I32Eqz}), trapIf...), wasm.ConstI32(1))
			case branches && in.Hint() == wasm.Unlikely:
				instrs = append(append(instrs, trapIf...), wasm.ConstI32(0))
			}
			instrs = append(instrs, in)
		}
		code.Instrs = instrs
		code.Store(&m.Funcs[i], false)
	}
	return m.Encode(wasm.EncodeOptions{})
}
