package driver

import (
	"slices"

	"wopt/internal/analysis/callgraph"
	"wopt/wasm"
)

// stackReaders are the imports by which an Emscripten program reads its own call stack. Its sanitizers tell reports apart that way.
var stackReaders = []string{"emscripten_return_address", "emscripten_stack_snapshot", "emscripten_get_callstack"}

// watchedFrames returns the readers of the stack and the functions from which direct calls lead to one, or nil if m imports none.
func watchedFrames(m *wasm.Module) selection {
	watched := make(selection, len(m.Funcs))
	for f := range m.NumImports(wasm.FuncSpace) {
		from := m.Funcs[f].Import
		watched[f] = from.Module == "env" && slices.Contains(stackReaders, from.Name)
	}
	if !slices.Contains(watched, true) {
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
	callgraph.Closure(watched, callers)
	return watched
}
