package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// relaxUnsetLocals makes nullable each declared local that validation would not
// see set before it is read, and restores its type at each read. Validation
// forgets a set at the end of its scope, so dominance is not enough.
func relaxUnsetLocals(code *wasm.Code, types []wasm.ValType, numParams int, features wasm.Features) {
	if !slices.ContainsFunc(types[numParams:], func(t wasm.ValType) bool { return !t.Defaultable() }) {
		return
	}
	unset := findUnsetReads(code, types, numParams)
	// wazero 1.12, which runs no GC code, loses track of such locals after a try_table.
	if !features.Has(wasm.FeatureGC) && slices.ContainsFunc(code.Instrs, func(in wasm.Instr) bool { return in.Op == wasm.TryTable }) {
		for i := numParams; i < len(types); i++ {
			unset[i] = !types[i].Defaultable()
		}
	}
	instrs := make([]wasm.Instr, 0, len(code.Instrs))
	for _, in := range code.Instrs {
		instrs = append(instrs, in)
		if (in.Op == wasm.LocalGet || in.Op == wasm.LocalTee) && unset[in.Local()] {
			instrs = append(instrs, wasm.Instr{Op: wasm.RefAsNonNull})
		}
	}
	code.Instrs = instrs
	for i := range types {
		if unset[i] {
			types[i] = orNull(types[i])
		}
	}
}

func findUnsetReads(code *wasm.Code, types []wasm.ValType, numParams int) []bool {
	set, unset := make([]bool, len(types)), make([]bool, len(types))
	for i, t := range types {
		set[i] = i < numParams || t.Defaultable()
	}
	var log []wasm.LocalIdx
	marks := []int{0}
	for _, in := range code.Instrs {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
			marks = append(marks, len(log))
		case wasm.Else, wasm.CatchTag, wasm.CatchAll, wasm.End, wasm.Delegate:
			for len(log) > *dense.Last(marks) {
				set[dense.Pop(&log)] = false
			}
			if in.Op == wasm.End || in.Op == wasm.Delegate {
				dense.Pop(&marks)
			}
		case wasm.LocalSet, wasm.LocalTee:
			if !set[in.Local()] {
				set[in.Local()], log = true, append(log, in.Local())
			}
		case wasm.LocalGet:
			unset[in.Local()] = unset[in.Local()] || !set[in.Local()]
		}
	}
	return unset
}
