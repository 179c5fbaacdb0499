package downlevel

import (
	"math/bits"

	"wopt/passes/pass"
	"wopt/wasm"
)

// MemoryCopyFill replaces memory.copy and memory.fill with calls to functions
// that check the whole range, then move eight bytes at a time, then single bytes.
func MemoryCopyFill(c *pass.Context, m *wasm.Module) error {
	return replace(c, m, []wasm.Op{wasm.MemoryCopy, wasm.MemoryFill}, func(in wasm.Instr) []wasm.Instr {
		params, _, _ := m.Signature(in, nil, nil)
		b := bulkBuilder{types: params, memories: [...]uint32{destination: in.A, source: in.B}}
		if in.Op == wasm.MemoryCopy {
			b.copy()
			return b.define(m, in)
		}
		b.fill()
		return b.define(m, in, wasm.LocalRun{Count: 1, Type: wasm.I64})
	})
}

// The locals of the functions.
const (
	destination wasm.LocalIdx = iota
	source                    // the byte, for a fill
	length
	pattern // the byte eight times
)

// unit is a width of access.
type unit struct {
	bytes       int64
	load, store wasm.Op
}

var units = []unit{{8, wasm.I64Load, wasm.I64Store}, {1, wasm.I64Load8U, wasm.I64Store8}}

type bulkBuilder struct {
	builder
	types    []wasm.ValType // of the parameters
	memories [2]uint32
}

// copy runs backwards when the destination lies above the source, even between
// two memories, since two imports may be one memory.
func (b *bulkBuilder) copy() {
	b.checkRange(destination)
	b.checkRange(source)
	move := func(u unit) {
		b.add(get(destination), get(source), b.access(u.load, source), b.access(u.store, destination))
	}
	b.getAs(destination, wasm.I64)
	b.getAs(source, wasm.I64)
	b.add(op(wasm.I64GtU), op(wasm.If))
	for _, pointer := range []wasm.LocalIdx{destination, source} {
		b.add(get(pointer))
		b.getAs(length, b.types[pointer])
		b.add(op(ints[b.types[pointer]].add), set(pointer))
	}
	b.loops(func(u unit) {
		b.advance(-u.bytes, destination, source)
		move(u)
	})
	b.add(op(wasm.Else))
	b.loops(func(u unit) {
		move(u)
		b.advance(u.bytes, destination, source)
	})
	b.add(op(wasm.End))
}

func (b *bulkBuilder) fill() {
	b.checkRange(destination)
	b.getAs(source, wasm.I64)
	b.add(wasm.ConstI64(0xff), op(wasm.I64And), wasm.ConstI64(0x01010101_01010101), op(wasm.I64Mul), set(pattern))
	b.loops(func(u unit) {
		b.add(get(destination), get(pattern), b.access(u.store, destination))
		b.advance(u.bytes, destination)
	})
}

// checkRange traps unless pointer+length, which must not wrap, is within the memory.
func (b *bulkBuilder) checkRange(pointer wasm.LocalIdx) {
	address := b.types[pointer]
	end := func() {
		b.getAs(pointer, wasm.I64)
		b.getAs(length, wasm.I64)
		b.add(op(wasm.I64Add))
	}
	end()
	b.add(b.access(wasm.MemorySize, pointer))
	b.widen(address, wasm.I64)
	b.add(wasm.ConstI64(int64(bits.TrailingZeros(wasm.PageSize))), op(wasm.I64Shl), op(wasm.I64GtU))
	if address == wasm.I64 {
		end()
		b.add(get(pointer), op(wasm.I64LtU), op(wasm.I32Or))
	}
	// No memory holds four bytes at the last address, so this is a trap of the right kind.
	b.add(op(wasm.If), ints[address].constant(-1), b.access(wasm.I32Load, pointer), op(wasm.Unreachable), op(wasm.End))
}

// loops repeats a step for each unit, while the length lasts.
func (b *bulkBuilder) loops(step func(unit)) {
	count := ints[b.types[length]]
	for _, u := range units {
		b.add(op(wasm.Loop), get(length), count.constant(u.bytes), op(count.geU), op(wasm.If))
		step(u)
		b.advance(-u.bytes, length)
		b.add(wasm.Instr{Op: wasm.Br, A: 1}, op(wasm.End), op(wasm.End))
	}
}

func (b *bulkBuilder) advance(by int64, locals ...wasm.LocalIdx) {
	for _, local := range locals {
		t := ints[b.types[local]]
		b.add(get(local), t.constant(by), op(t.add), set(local))
	}
}

func (b *bulkBuilder) access(o wasm.Op, pointer wasm.LocalIdx) wasm.Instr {
	return wasm.Instr{Op: o, A: b.memories[pointer]}
}

func (b *bulkBuilder) getAs(local wasm.LocalIdx, t wasm.ValType) {
	b.add(get(local))
	b.widen(b.types[local], t)
}

func (b *bulkBuilder) widen(from, to wasm.ValType) {
	if from != to {
		b.add(op(wasm.I64ExtendI32U))
	}
}
