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
	// mostPages keeps a memory's size in bytes within 32 bits.
	mostPages = 1<<16 - 1
	// privatePort stands for the port of a memory that has none.
	privatePort = 1<<31 - 1
)

// memory is one of the module's memories, and its shadow.
type memory struct {
	*copier
	index  uint32
	limits wasm.Limits
	shadow shadow
	pages  variable // its size, as the module last knew it
	spent  variable // the bytes of all sweeps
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
	return seq(m.pages.set(m.size()), when(below(i32(mostPages), m.pages.get()), m.refuse(memoryTooLarge)), m.shadow.call(shadowGrow, m.pages.get()))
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

// access stands for a load, a store or an atomic op. It tells the shadow what
// is there afterwards, and gets back what should have been there before.
func (m *memory) access(f *function, in wasm.Instr) code {
	info := in.Op.Info()
	log := min(bits.TrailingZeros8(info.Width), int(swapWord))
	width, writes := widths[log], info.Effects&wasm.WritesMemory != 0
	differs, extend := wasm.I64Ne, wasm.Nop
	if width.typ == wasm.I32 {
		differs, extend = wasm.I32Ne, wasm.I64ExtendI32U
	}
	var before, swaps, after code
	for part := uint64(0); part < uint64(info.Width); part += 8 {
		offset := in.Offset() + part
		if !m.limits.Is64 && offset > math.MaxUint32 {
			break // the access traps
		}
		load := apply(wasm.Instr{Op: width.load, A: m.index, Bits: offset}, get(0))
		address, old, known := plus(narrow(m.limits, get(0)), i32(uint32(offset))), f.local(width.typ), f.local(width.typ)
		now := get(old)
		if before = append(before, set(old, load)...); writes {
			now = load
		}
		swaps = append(swaps, set(known, m.shadow.call(wasm.FuncIdx(log), address, now))...)
		after = append(after, when(do(differs, get(old), get(known)), call(m.found(), address, do(extend, get(old)), do(extend, get(known))))...)
	}
	return seq(before, apply(in, gets(0, len(info.Params))), swaps, after)
}

// found returns the function that notes a write of the host's, and those around
// it. It takes the address, what was there, and what the shadow had.
func (m *memory) found() wasm.FuncIdx {
	return m.helper(keyOf("found", m.index), types{wasm.I32, wasm.I64, wasm.I64}, nil, func(f *function) code {
		first, at := f.local(wasm.I32), f.local(wasm.I32)
		changed := m.compare(get(at), i32(blockSize))
		return seq(
			m.noteWord(get(0), get(1), get(2)),
			set(at, tee(first, do(wasm.I32And, get(0), i32(-blockSize)))), do(wasm.Drop, changed), step(at, blockSize),
			while(changed, step(at, blockSize)),
			set(at, get(first)), step(at, -blockSize),
			while(changed, step(at, -blockSize)))
	})
}

func (m *memory) noteWord(address, value, known code) code {
	return m.journal(journalWord, m.port(), address, halves(value), halves(do(wasm.I64Xor, value, known)))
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
				when(do(wasm.I64Ne, tee(value, m.load(wasm.I64Load, get(at))), tee(known, m.shadow.call(swapWord, get(at), get(value)))),
					m.noteWord(get(at), get(value), get(known)), set(changed, i32(1))),
				step(at, 8)),
			get(changed))
	}), address, length)
}

// adopt copies to the shadow a range that the module has written.
func (m *memory) adopt(address, length code) code {
	return call(m.helper(keyOf("adopt", m.index), types{wasm.I32, wasm.I32}, nil, func(*function) (c code) {
		const at, left = 0, 1
		for _, log := range []wasm.FuncIdx{swapWord, 0} {
			c = append(c, while(not(below(get(left), i32(1<<log))),
				do(wasm.Drop, m.shadow.call(log, get(at), m.load(widths[log].load, get(at)))), step(at, 1<<log), step(left, -1<<log))...)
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
		return seq(perform, m.shadow.call(shadowFill, to, from, length))
	case in.Op == wasm.MemoryCopy && in.A == in.B:
		return seq(perform, m.shadow.call(shadowCopy, to, from, length))
	}
	return seq(perform, m.adopt(to, length))
}
