package gen

import (
	"math"
	"math/bits"

	"wopt/wasm"
)

func (g *generator) someMemory() wasm.MemoryIdx { return wasm.MemoryIdx(g.IntN(len(g.m.Memories))) }

// widen turns the i32 on the stack into an address or a size under limits.
func (g *generator) widen(limits wasm.Limits) {
	if limits.Is64 {
		g.op(wasm.I64ExtendI32U)
	}
}

// address pushes an i32 that nearly always points into the hot bytes or a frame.
func (g *generator) address() {
	pointer, isPointer := pickWhere(g, g.pointers, func(wasm.LocalIdx) bool { return true })
	switch roll := g.IntN(10); {
	case g.rash():
		pick(g.dice,
			func() { g.unknown(wasm.I32) },
			func() { g.unknown(wasm.I32); g.add(pick(g.dice, 4, 16, -4)) },
			func() { g.i32(wasm.PageSize - g.IntN(20)) },
			func() { g.i32(-g.IntN(20)) },
		)()
	case roll < 6 && isPointer:
		g.get(pointer)
		if roll < 2 {
			g.add(g.smallOffset())
		}
	case roll%2 == 0:
		g.i32(vary(g, 20, g.smallOffset))
	default:
		g.value(wasm.I32)
		g.mask(pick[int32](g.dice, 3, 7, 12, 24, 63))
		if roll == 7 {
			g.i32(2)
			g.op(wasm.I32Shl)
		}
		if roll > 5 {
			g.i32(g.smallOffset())
			g.op(pick(g.dice, wasm.I32Add, wasm.I32Add, wasm.I32Or))
		}
	}
}

func (g *generator) smallOffset() int { return pick(g.dice, 0, 0, 0, 4, 4, 8, 8, 12, 16, g.IntN(24)) }

// someAccess returns op with a memory, an offset, an alignment and a lane.
func (g *generator) someAccess(op wasm.Op) wasm.Instr {
	info := op.Info()
	in := wasm.Instr{Op: op, A: uint32(g.someMemory()), Bits: uint64(vary(g, 10, g.smallOffset))}
	in.Align = uint8(bits.TrailingZeros8(info.Width))
	rash := g.rash()
	switch {
	case info.Effects&wasm.Synchronizes != 0 && !rash:
		in.Bits &^= 7
	case rash && g.chance(20):
		in.Bits = pick[uint64](g.dice, wasm.PageSize-8, math.MaxInt32, math.MaxUint32-3)
	case info.Effects&wasm.Synchronizes == 0 && g.chance(20):
		in.Align = 0
	}
	if info.Lanes > 0 {
		in.Small = uint8(g.IntN(int(info.Lanes)))
	}
	return in
}

// access writes in, its address and its other operands.
func (g *generator) access(in wasm.Instr, address func()) {
	address()
	if in.Op.Info().Effects&wasm.TrapUnaligned != 0 && !g.rash() {
		g.mask(-8)
	}
	g.widen(g.m.Memories[in.Memory()].Limits)
	g.push(in.Op.Info().Params[1:])
	g.emit(in)
}

func (g *generator) someLoad(t wasm.ValType) wasm.Op {
	return vary(g, 4, func() wasm.Op { return pick(g.dice, typedOp(t, "load"), g.someOp(ops.loads[t])) })
}

func (g *generator) load(t wasm.ValType) { g.access(g.someAccess(g.someLoad(t)), g.address) }

// partOfLoad uses only some of the bytes that it loads. The others can still trap.
func (g *generator) partOfLoad(t wasm.ValType) {
	if !isInt(t) {
		g.load(t)
		return
	}
	from := g.intType()
	if _, risk := g.riskyLoad(from); g.chance(25) {
		risk()
	} else {
		g.load(from)
	}
	switch {
	case from != t && t == wasm.I32:
		g.op(wasm.I32WrapI64)
	case from != t:
		g.op(pick(g.dice, widenings[t]...))
	case g.has(wasm.FeatureSignExt) && g.chance(30):
		g.typed(t, pick(g.dice, "extend8_s", "extend16_s"))
	default:
		g.emit(intConst(t, pick[int64](g.dice, 0xff, 0xffff, 0xffffffff, 0xff00)))
		g.typed(t, "and")
	}
}

func (g *generator) store() {
	g.access(g.someAccess(pick(g.dice, wasm.I32Store, g.someOp(ops.stores), g.someOp(ops.stores))), g.address)
	if g.has(wasm.FeatureThreads) && g.chance(10) {
		g.op(wasm.AtomicFence)
	}
}

// nearbyAccesses loads and stores round one address, with other code between.
func (g *generator) nearbyAccesses() {
	t := g.anyType()
	if t.IsRef() {
		t = wasm.I32
	}
	seed, offset := g.Uint64(), uint64(g.smallOffset())
	address := func() { g.replay(seed, false, 0, g.address) }
	near := func(op wasm.Op) wasm.Instr {
		in := g.someAccess(op)
		in.Bits = offset + pick[uint64](g.dice, 0, 0, 0, 0, 0, 1, 2, 4, 4, 8)
		return in
	}
	for range g.between(2, 5) {
		switch roll := g.IntN(10); {
		case roll < 4:
			g.access(near(g.someLoad(t)), address)
			g.consume(t)
		case roll < 7:
			g.access(near(typedOp(t, "store")), address)
		case roll == 7:
			g.access(near(g.someOp(ops.stores)), address)
		default: // a copy, or an update in place
			address()
			g.widen(g.m.Memories[0].Limits)
			g.access(near(typedOp(t, "load")), address)
			if roll == 8 {
				g.combine(t)
			}
			g.emit(near(typedOp(t, "store")))
		}
		if g.chance(25) {
			g.statement()
		}
	}
}

// enterFrame takes a frame from the shadow stack, as C compilers do. It returns
// the function that gives it back.
func (g *generator) enterFrame() (leave func()) {
	frame, size, isLeaf := g.newLocal(wasm.I32), pick(g.dice, 16, 32), g.chance(25)
	g.index(wasm.GlobalGet, uint32(g.stackPointer))
	g.i32(size)
	g.op(wasm.I32Sub)
	g.pointers = append(g.pointers, frame, frame, frame)
	if isLeaf {
		g.set(frame)
		return func() {}
	}
	g.tee(frame)
	g.index(wasm.GlobalSet, uint32(g.stackPointer))
	if local, ok := g.variable(wasm.I32); ok && g.chance(30) { // its address escapes
		g.get(frame)
		g.set(local)
	}
	return func() {
		g.get(frame)
		g.add(size)
		g.index(wasm.GlobalSet, uint32(g.stackPointer))
	}
}

// sizeIn turns the size that an op under limits left on the stack into an i32.
func (g *generator) sizeIn(limits wasm.Limits) {
	if limits.Is64 {
		g.op(wasm.I32WrapI64)
	}
}

func (g *generator) grow() {
	memory := g.someMemory()
	limits := g.m.Memories[memory].Limits
	size := func() {
		g.index(wasm.MemorySize, uint32(memory))
		g.digest(limits.AddrType())
		g.consume(wasm.I32)
	}
	size()
	g.emit(addressConst(limits, pick(g.dice, 0, 1, 1, 5))[0])
	g.index(wasm.MemoryGrow, uint32(memory))
	g.sizeIn(limits)
	g.consume(wasm.I32)
	size()
}

// query pushes a fact about a memory, a table or a reference.
func (g *generator) query(t wasm.ValType) {
	table, isTable := g.table(wasm.FuncRef)
	switch other := g.anyType(); {
	case t != wasm.I32:
		g.leaf(t)
	case other.IsRef():
		g.value(other)
		g.op(wasm.RefIsNull)
	case isTable && g.has(wasm.FeatureReferenceTypes):
		g.index(wasm.TableSize, uint32(table))
		g.sizeIn(g.m.Tables[table].Limits)
	default:
		g.op(wasm.MemorySize)
		g.sizeIn(g.m.Memories[0].Limits)
	}
}

// length pushes an i32 that is nearly always at most most.
func (g *generator) length(most int) {
	switch n := pick(g.dice, 0, 1, 2, 3, 4, 8, 12, 16, 24, 32, g.IntN(70)); {
	case g.rash():
		g.i32(pick(g.dice, most+1, -1))
	case g.chance(25):
		g.tripCount(min(n, most))
	default:
		g.i32(min(n, most))
	}
}

// passiveBytes returns how much of a segment code can read.
func (g *generator) passiveBytes(data int) int {
	if data < 0 || g.m.Datas[data].Mode != wasm.Passive {
		return 0
	}
	return len(g.m.Datas[data].Bytes)
}

func (g *generator) bulkMemory() {
	to, from := g.someMemory(), g.someMemory()
	limits := g.m.Memories[to].Limits
	data := g.IntN(len(g.m.Datas))
	available, roll := g.passiveBytes(data), g.IntN(10)
	if roll == 0 {
		g.guarded(func() { g.index(wasm.DataDrop, uint32(data)) })
		return
	}
	g.address()
	g.widen(limits)
	switch {
	case roll < 3:
		g.length(available / 2)
		g.length(available / 2)
		g.emit(wasm.Instr{Op: wasm.MemoryInit, A: uint32(to), B: uint32(data)})
	case roll < 6:
		g.value(wasm.I32)
		g.length(hotBytes)
		g.widen(limits)
		g.index(wasm.MemoryFill, uint32(to))
	default:
		g.address()
		g.widen(limits)
		g.length(hotBytes)
		g.widen(limits)
		g.emit(wasm.Instr{Op: wasm.MemoryCopy, A: uint32(to), B: uint32(from)})
	}
}
