package driver

import (
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// stackReaders are the imports by which an Emscripten program reads its own call stack. Its sanitizers tell reports apart that way.
var stackReaders = []string{"emscripten_return_address", "emscripten_stack_snapshot", "emscripten_get_callstack"}

// watchedFrames returns the functions from which direct calls lead to a reader of the stack, or nil if m imports none.
func watchedFrames(m *wasm.Module) selection {
	var work []wasm.FuncIdx
	for f := range wasm.FuncIdx(m.NumImports(wasm.FuncSpace)) {
		if from := m.Funcs[f].Import; from.Module == "env" && slices.Contains(stackReaders, from.Name) {
			work = append(work, f)
		}
	}
	if work == nil {
		return nil
	}
	callers := make([][]wasm.FuncIdx, len(m.Funcs))
	var code wasm.Code
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		_ = code.DecodeIndices(&m.Funcs[f]) // m is valid
		for _, in := range code.Instrs {
			if in.Op == wasm.Call || in.Op == wasm.ReturnCall {
				callers[in.A] = append(callers[in.A], f)
			}
		}
	}
	watched := make(selection, len(m.Funcs))
	for len(work) > 0 {
		for _, f := range callers[dense.Pop(&work)] {
			if !watched[f] {
				watched[f], work = true, append(work, f)
			}
		}
	}
	return watched
}
