package recorder

import (
	"math"
	"math/bits"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

const (
	// A write that is found is followed in both directions, by blocks of this size.
	blockSize = 128
	// At a crossing the whole memory is compared too, while that is cheap: at
	// first for firstSweeps bytes in all, and then for sweepRate more each crossing.
	firstSweeps = 16 << 20
	sweepRate   = 32
	// mostPages keeps the size of a memory and of its shadow within 32 bits.
	mostPages = 1<<16 - 2
	// privatePort stands for the port of a memory that has none.
	privatePort = 1<<31 - 1
)

// memory is one of the module's memories, and its shadow.
type memory struct {
	*copier
	index  uint32
	limits wasm.Limits
	shadow shadow
	found  wasm.FuncIdx // its finder
	pages  variable     // its size, as the module last knew it
	spent  variable     // the bytes of all sweeps
}

func (m *memory) port() code {
	if port, ok := m.ports[wasm.ExternMemory][m.index]; ok {
		return i32(port)
	}
	return i32(privatePort)
}

func (m *memory) size() code { return narrow(m.limits, on(wasm.MemorySize, m.index)) }

func (m *memory) bytes() code { return do(wasm.I32Shl, m.pages.get(), i32(16)) }

func (m *memory) load(op wasm.Op, address code) code {
	return on(op, m.index, widen(m.limits, address))
}

// resize brings the shadow to the memory's size.
func (m *memory) resize() code {
	return seq(m.pages.set(m.size()), when(below(i32(mostPages), m.pages.get()), m.refuse(memoryTooLarge)), m.shadow.grow(m.pages.get()))
}

func (m *memory) link() code {
	if m.source.Memories[m.index].Import == nil {
		return m.resize()
	}
	return m.noteGrowth()
}

func (m *memory) noteGrowth() code {
	return seq(m.note(recording.GrowMemory, m.port(), m.size(), 0), m.resize())
}

// takeSegments shows the shadow what instantiation has written.
func (m *memory) takeSegments() (c code) {
	for _, d := range m.m.Datas {
		if d.Mode == wasm.Active && uint32(d.Memory) == m.index {
			c = append(c, m.adopt(narrow(m.limits, code(d.Offset)), i32(len(d.Bytes)))...)
		}
	}
	return c
}

// arrive runs at each crossing into the module.
func (m *memory) arrive() code {
	wide := func(n code) code { return do(wasm.I64ExtendI32U, n) }
	earned := do(wasm.I64Add, wide(i32(firstSweeps)), do(wasm.I64Mul, wide(m.epoch.get()), wide(i32(sweepRate))))
	cost := do(wasm.I64Add, m.spent.get(), wide(m.bytes()))
	return seq(
		when(do(wasm.I32Ne, m.size(), m.pages.get()), m.noteGrowth()),
		when(do(wasm.I64LeU, cost, earned), m.spent.set(cost), do(wasm.Drop, m.compare(i32(0), m.bytes()))))
}

// watch appends a load, a store or an atomic op, with its operands in the given
// locals. Before it, what is there is held against the shadow; after a write,
// the shadow follows. This runs for much of the module, so it allocates nothing.
func (m *memory) watch(out code, in wasm.Instr, operands []uint32) code {
	info, address := in.Op.Info(), wasm.Instr{Op: wasm.LocalGet, A: operands[0]}
	w := min(width(bits.TrailingZeros8(info.Width)), word)
	offsets := make([]uint32, 0, 2)
	for offset := in.Offset(); offset < in.Offset()+uint64(info.Width) && offset <= math.MaxUint32; offset += 8 {
		offsets = append(offsets, uint32(offset))
	}
	load := func(offset uint32) {
		out = append(out, address, wasm.Instr{Op: widths[w].load, A: m.index, Bits: uint64(offset)})
	}
	narrowAddress := func() {
		if out = append(out, address); m.limits.Is64 {
			out = append(out, wasm.Instr{Op: wasm.I32WrapI64})
		}
	}
	var access wasm.Instr
	for _, offset := range offsets {
		load(offset)
		narrowAddress()
		out, access = m.shadow.locate(out, w, false, offset)
		out = append(out, access, wasm.Instr{Op: widths[w].differs}, wasm.Instr{Op: wasm.If})
		narrowAddress()
		out = append(out, wasm.ConstI32(int32(offset)), wasm.Instr{Op: wasm.Call, A: uint32(m.found)}, wasm.Instr{Op: wasm.End})
	}
	for _, local := range operands {
		out = append(out, wasm.Instr{Op: wasm.LocalGet, A: local})
	}
	if out = append(out, in); info.Effects&wasm.WritesMemory == 0 {
		return out
	}
	for _, offset := range offsets {
		narrowAddress()
		out, access = m.shadow.locate(out, w, true, offset)
		load(offset)
		out = append(out, access)
	}
	return out
}

// access is the body of a helper that stands for a load, a store or an atomic op.
func (m *memory) access(_ *function, in wasm.Instr) code {
	return m.watch(nil, in, []uint32{0, 1, 2}[:len(in.Op.Info().Params)])
}

// finder returns the function that notes the host's writes at and around an address and an offset.
func (m *memory) finder() wasm.FuncIdx {
	return m.helper(keyOf("found", m.index), types{wasm.I32, wasm.I32}, nil, func(*function) code {
		const first, at = 0, 1
		changed := m.compare(get(at), i32(blockSize))
		return seq(
			set(at, tee(first, do(wasm.I32And, plus(get(0), get(1)), i32(-blockSize)))), do(wasm.Drop, changed), step(at, blockSize),
			while(changed, step(at, blockSize)),
			set(at, get(first)), step(at, -blockSize),
			while(changed, step(at, -blockSize)))
	})
}

// compare notes the host's writes in the whole words around a range, and gives
// whether there were any. What lies outside the memory is left out.
func (m *memory) compare(address, length code) code {
	return call(m.helper(keyOf("compare", m.index), types{wasm.I32, wasm.I32}, types{wasm.I32}, func(f *function) code {
		const at, end = 0, 1
		value, known, changed := f.local(wasm.I64), f.local(wasm.I64), f.local(wasm.I32)
		return seq(
			when(below(m.bytes(), tee(end, plus(get(at), get(end)))), set(end, m.bytes())),
			set(at, do(wasm.I32And, get(at), i32(-8))),
			while(below(get(at), get(end)),
				when(do(wasm.I64Ne, tee(value, m.load(wasm.I64Load, get(at))), tee(known, m.shadow.load(word, get(at)))),
					m.journal(journalWord, m.port(), get(at), halves(get(value)), halves(do(wasm.I64Xor, get(value), get(known)))),
					m.shadow.store(word, get(at), get(value)), set(changed, i32(1))),
				step(at, 8)),
			get(changed))
	}), address, length)
}

// adopt copies to the shadow a range that the module has written.
func (m *memory) adopt(address, length code) code {
	return call(m.helper(keyOf("adopt", m.index), types{wasm.I32, wasm.I32}, nil, func(*function) (c code) {
		const at, left = 0, 1
		for _, w := range []width{word, 0} {
			c = append(c, while(not(below(get(left), i32(1<<w))),
				m.shadow.store(w, get(at), m.load(widths[w].load, get(at))), step(at, 1<<w), step(left, -1<<w))...)
		}
		return c
	}), address, length)
}

// whole stands for memory.grow and the bulk ops.
func (m *memory) whole(_ *function, in wasm.Instr) code {
	if in.Op == wasm.MemoryGrow {
		return seq(apply(in, get(0)), m.resize())
	}
	params, _, _ := m.m.Signature(in, nil, nil)
	operand := func(i uint32) code { return narrow(wasm.Limits{Is64: params[i] == wasm.I64}, get(i)) }
	to, from, length, perform := operand(0), operand(1), operand(2), apply(in, gets(0, 3))
	if in.Op == wasm.MemoryCopy {
		perform = seq(do(wasm.Drop, m.memories[in.B].compare(from, length)), perform)
	}
	switch {
	case in.Op == wasm.MemoryFill:
		return seq(perform, m.shadow.fill(to, from, length))
	case in.Op == wasm.MemoryCopy && in.A == in.B:
		return seq(perform, m.shadow.copy(to, from, length))
	}
	return seq(perform, m.adopt(to, length))
}
