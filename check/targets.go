package check

import (
	"slices"

	"wopt/check/internal/harness"
	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/wasi"
	"wopt/wasm"
)

// rawParams is how many numbers go to a function whose type only a run can tell.
const rawParams = 4

// targets lists what a host can call.
type targets struct {
	exports     []*inputs.Target
	slots       []*inputs.Target // of shared tables
	initializer *inputs.Target   // what a toolchain wants called first; may be nil
}

func targetsOf(programs *[2]*harness.Program) (all targets) {
	a, b := programs[sideA].Side, programs[sideB].Side
	target := func(t machine.Target, inA, inB uint32) *inputs.Target {
		return &inputs.Target{Target: t, Params: paramsOf(a, t, rawParams), A: []wasm.FuncIdx{wasm.FuncIdx(inA)}, B: []wasm.FuncIdx{wasm.FuncIdx(inB)}}
	}
	for i, item := range a.Funcs {
		t := target(machine.Target{Item: i}, item.Index, b.Funcs[i].Index)
		if item.Name == "_initialize" || item.Name == "__wasm_call_ctors" && all.initializer == nil {
			all.initializer = t
		}
		if item.Name != commandExport || needsMocks(a.Module) {
			all.exports = append(all.exports, t)
		}
	}
	for i, item := range a.Tables {
		slotsA, slotsB := a.Slots[item.Index], b.Slots[b.Tables[i].Index]
		for slot := range uint32(min(len(slotsA), len(slotsB))) {
			t := machine.Target{Kind: machine.Slot, Item: i, Slot: slot}
			if slotsA[slot] != 0 && slotsB[slot] != 0 {
				all.slots = append(all.slots, target(t, slotsA[slot]-1, slotsB[slot]-1))
			} else if programs[sideA].WrittenTables[item.Index] && slot < 16 {
				all.slots = append(all.slots, rawTarget(t))
			}
		}
	}
	return all
}

func rawTarget(t machine.Target) *inputs.Target {
	return &inputs.Target{Target: t, Params: slices.Repeat([]wasm.ValType{wasm.I64}, rawParams)}
}

// needsMocks reports whether a command's run depends on more than WASI, so that it is worth repeating.
func needsMocks(m *wasm.Module) bool {
	for f := range wasm.FuncIdx(m.NumImports(wasm.FuncSpace)) {
		if _, ok := wasi.Find(m.Funcs[f].Import, m.FuncType(f)); !ok {
			return true
		}
	}
	return m.NumImports(wasm.FuncSpace) == 0
}

// isPlainCommand reports whether a module can do nothing but run once under WASI.
func isPlainCommand(s *link.Side) bool {
	return len(s.Funcs) == 1 && s.Funcs[0].Name == commandExport && len(s.Tables) == 0 && !needsMocks(s.Module)
}
