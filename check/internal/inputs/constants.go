package inputs

import (
	"slices"

	"wopt/wasm"
)

// pool holds distinct constants, as the instructions that push them.
type pool struct {
	ints, floats, vectors []wasm.Instr
	seen                  map[wasm.Instr]bool
}

const mostConstants = 512

func (p *pool) add(in wasm.Instr) {
	list := &p.ints
	switch in.Op {
	case wasm.I32Const:
		in = wasm.ConstI64(int64(int32(in.Bits)))
	case wasm.I64Const:
	case wasm.F32Const, wasm.F64Const:
		list = &p.floats
	case wasm.V128Const:
		list = &p.vectors
	case wasm.BrTable:
		in = wasm.ConstI64(int64(in.B - 1))
	default:
		if in.Op.Info().Width == 0 {
			return
		}
		in = wasm.ConstI64(int64(in.Offset()))
	}
	if p.seen == nil {
		p.seen = map[wasm.Instr]bool{}
	}
	if in = in.Unplaced(); len(*list) < mostConstants && !p.seen[in] {
		*list, p.seen[in] = append(*list, in), true
	}
}

// gather adds the constants of some functions and of what they call, nearest
// first, until it has read about budget bytes of code.
func (p *pool) gather(m *wasm.Module, roots []wasm.FuncIdx, budget int) {
	var code wasm.Code
	queue, queued := slices.Clone(roots), map[wasm.FuncIdx]bool{}
	for ; len(queue) > 0 && budget > 0; queue = queue[1:] {
		fn := &m.Funcs[queue[0]]
		if fn.Import != nil || code.Decode(fn) != nil {
			continue
		}
		budget -= len(fn.Body)
		for _, in := range code.Instrs {
			if in.Op.Info().Imm == wasm.ImmFunc && !queued[in.Func()] {
				queue, queued[in.Func()] = append(queue, in.Func()), true
			}
			p.add(in)
		}
	}
}

// Constants returns some integers from the start of m's code.
func Constants(m *wasm.Module) []uint64 {
	const budget, mostFuncs = 4096, 256
	var p pool
	var roots []wasm.FuncIdx
	for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs) && len(roots) < mostFuncs; f++ {
		roots = append(roots, wasm.FuncIdx(f))
	}
	p.gather(m, roots, budget)
	values := make([]uint64, len(p.ints))
	for i, in := range p.ints {
		values[i] = in.Bits
	}
	return values
}
