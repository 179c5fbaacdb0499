package recorder

import (
	"fmt"

	"wopt/wasm"
)

// A shadow is a memory in a module of its own, since not every engine lets a
// module have two. The copy imports its functions.

// widths holds, by the log of its bytes, how a shadow is accessed.
var widths = [...]struct {
	load, store wasm.Op
	typ         wasm.ValType
}{
	{wasm.I32Load8U, wasm.I32Store8, wasm.I32},
	{wasm.I32Load16U, wasm.I32Store16, wasm.I32},
	{wasm.I32Load, wasm.I32Store, wasm.I32},
	{wasm.I64Load, wasm.I64Store, wasm.I64},
}

// The functions of a shadow, after one for each width that stores a value and returns the old one.
const (
	swapWord wasm.FuncIdx = 3 + iota
	shadowCopy
	shadowFill
	shadowGrow // to at least so many pages
)

// shadow is the first of the functions that the copy imports from one.
type shadow wasm.FuncIdx

func (s shadow) call(f wasm.FuncIdx, args ...code) code { return call(wasm.FuncIdx(s)+f, args...) }

func shadowModule() *wasm.Module {
	b := newBuilder(&wasm.Module{Memories: []wasm.Memory{{}}})
	export := func(name string, params, results types, body ...code) {
		f := b.helper(helperKey{job: name}, params, results, func(*function) code { return seq(body...) })
		b.m.Exports = append(b.m.Exports, wasm.Export{Name: name, Kind: wasm.ExternFunc, Index: uint32(f)})
	}
	for log, w := range widths {
		export(fmt.Sprint("swap", 8<<log), types{wasm.I32, w.typ}, types{w.typ}, do(w.load, get(0)), do(w.store, get(0), get(1)))
	}
	three := types{wasm.I32, wasm.I32, wasm.I32}
	export("copy", three, nil, do(wasm.MemoryCopy, gets(0, 3)))
	export("fill", three, nil, do(wasm.MemoryFill, gets(0, 3)))
	export("grow", types{wasm.I32}, nil, when(below(do(wasm.MemorySize), get(0)),
		do(wasm.Drop, do(wasm.MemoryGrow, do(wasm.I32Sub, get(0), do(wasm.MemorySize))))))
	return b.m
}

// importShadow adds the imports from a new shadow.
func (c *copier) importShadow() shadow {
	first, module := shadow(len(c.m.Funcs)), shadowModule()
	for _, e := range module.Exports {
		t := module.FuncType(wasm.FuncIdx(e.Index))
		c.importFunc(ShadowName(c.Shadows), e.Name, t.Params, t.Results)
	}
	c.Shadows++
	return first
}

// ShadowName returns the module name under which the copy imports shadow i.
func ShadowName(i int) string { return fmt.Sprint("wopt.shadow.", i) }
