package recorder

import (
	"fmt"
	"math"

	"wopt/wasm"
)

// width is the size of an access, as the log of its bytes.
type width uint32

const word width = 3

var widths = [word + 1]struct {
	load, store, differs wasm.Op
	typ                  wasm.ValType
}{
	{wasm.I32Load8U, wasm.I32Store8, wasm.I32Ne, wasm.I32},
	{wasm.I32Load16U, wasm.I32Store16, wasm.I32Ne, wasm.I32},
	{wasm.I32Load, wasm.I32Store, wasm.I32Ne, wasm.I32},
	{wasm.I64Load, wasm.I64Store, wasm.I64Ne, wasm.I64},
}

// skew keeps a byte and its shadow out of each other's place in the processor's caches.
const skew = 2048 + 64

// shadow is a memory that only the copy knows of. Where a module may have only
// one, it lies in another module, which is several times slower to reach.
type shadow struct {
	memory uint32
	first  wasm.FuncIdx // if not zero, the first of the imports from that module
}

// The functions of that module. There is a load and a store for each width.
const (
	shadowLoad  wasm.FuncIdx = 0
	shadowStore              = shadowLoad + wasm.FuncIdx(len(widths))
	shadowCopy               = shadowStore + wasm.FuncIdx(len(widths))
	shadowFill               = shadowCopy + 1
	shadowGrow               = shadowFill + 1
)

// locate appends what turns the address on the stack into the operand of access, which it also returns.
func (s shadow) locate(out code, w width, stores bool, offset uint32) (_ code, access wasm.Instr) {
	op, f := widths[w].load, shadowLoad
	if stores {
		op, f = widths[w].store, shadowStore
	}
	if s.first == 0 {
		return out, wasm.Instr{Op: op, A: s.memory, Bits: uint64(min(offset, math.MaxUint32-skew)) + skew}
	}
	if offset != 0 {
		out = append(out, wasm.ConstI32(int32(offset)), wasm.Instr{Op: wasm.I32Add})
	}
	return out, wasm.Instr{Op: wasm.Call, A: uint32(s.first + f + wasm.FuncIdx(w))}
}

func (s shadow) load(w width, address code) code {
	_, load := s.locate(nil, w, false, 0)
	return apply(load, address)
}

func (s shadow) store(w width, address, value code) code {
	_, store := s.locate(nil, w, true, 0)
	return apply(store, address, value)
}

func (s shadow) copy(to, from, length code) code {
	if s.first != 0 {
		return call(s.first+shadowCopy, to, from, length)
	}
	return apply(wasm.Instr{Op: wasm.MemoryCopy, A: s.memory, B: s.memory}, plus(to, i32(skew)), plus(from, i32(skew)), length)
}

func (s shadow) fill(to, value, length code) code {
	if s.first != 0 {
		return call(s.first+shadowFill, to, value, length)
	}
	return on(wasm.MemoryFill, s.memory, plus(to, i32(skew)), value, length)
}

// grow makes room for at least so many pages.
func (s shadow) grow(pages code) code {
	if s.first != 0 {
		return call(s.first+shadowGrow, pages)
	}
	size, wanted := on(wasm.MemorySize, s.memory), plus(pages, i32(1))
	return when(below(size, wanted), do(wasm.Drop, on(wasm.MemoryGrow, s.memory, do(wasm.I32Sub, wanted, size))))
}

// shadowModule returns a module that holds one shadow.
func shadowModule() *wasm.Module {
	b, own := newBuilder(&wasm.Module{Memories: []wasm.Memory{{}}}), shadow{}
	export := func(params, results types, body code) {
		f := b.helper(keyOf("shadow", uint32(len(b.m.Funcs))), params, results, func(*function) code { return body })
		b.m.Exports = append(b.m.Exports, wasm.Export{Name: fmt.Sprint(f), Kind: wasm.ExternFunc, Index: uint32(f)})
	}
	for w := range word + 1 {
		export(types{wasm.I32}, types{widths[w].typ}, own.load(w, get(0)))
	}
	for w := range word + 1 {
		export(types{wasm.I32, widths[w].typ}, nil, own.store(w, get(0), get(1)))
	}
	export(types{wasm.I32, wasm.I32, wasm.I32}, nil, own.copy(get(0), get(1), get(2)))
	export(types{wasm.I32, wasm.I32, wasm.I32}, nil, own.fill(get(0), get(1), get(2)))
	export(types{wasm.I32}, nil, own.grow(get(0)))
	return b.m
}

func (c *copier) addShadow() shadow {
	if c.multiMemory {
		c.m.Memories = append(c.m.Memories, wasm.Memory{})
		return shadow{memory: uint32(len(c.m.Memories) - 1)}
	}
	s, module := shadow{first: wasm.FuncIdx(len(c.m.Funcs))}, shadowModule()
	c.shadows = append(c.shadows, fmt.Sprint("wopt.shadow.", len(c.shadows)))
	for _, e := range module.Exports {
		t := module.FuncType(wasm.FuncIdx(e.Index))
		c.importFunc(c.shadows[len(c.shadows)-1], e.Name, t.Params, t.Results)
	}
	return s
}
