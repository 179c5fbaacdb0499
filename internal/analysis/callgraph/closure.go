package callgraph

import "wopt/wasm"

// Closure marks every function that edges lead to from a marked one.
func Closure(marked []bool, edges [][]wasm.FuncIdx) {
	var pending []wasm.FuncIdx
	for f, is := range marked {
		if is {
			pending = append(pending, wasm.FuncIdx(f))
		}
	}
	for i := 0; i < len(pending); i++ {
		for _, f := range edges[pending[i]] {
			if !marked[f] {
				marked[f], pending = true, append(pending, f)
			}
		}
	}
}
