package gen

import "wopt/wasm"

var (
	anyRef = wasm.RefTo(wasm.HeapAny, true)
	eqRef  = wasm.RefTo(wasm.HeapEq, true)
)

// heapTypes are a module's GC types: a struct, a subtype of it and an array.
type heapTypes struct{ base, derived, array wasm.TypeIdx }

const arrayLength = 4

func refTo(t wasm.TypeIdx, nullable bool) wasm.ValType {
	return wasm.RefTo(wasm.DefinedHeap(t), nullable)
}

func (g *generator) declareHeapTypes() {
	if !g.has(wasm.FeatureGC) {
		return
	}
	if g.chance(50) { // unused, so that the others are renumbered
		g.m.Types = append(g.m.Types, wasm.Type{Kind: wasm.StructKind})
	}
	base := wasm.TypeIdx(len(g.m.Types))
	g.heap = heapTypes{base, base + 1, base + 2}
	fields := []wasm.Field{
		{Type: wasm.I32, Mutable: true},
		{Type: wasm.I8, Mutable: g.chance(70)},
		{Type: refTo(base, true), Mutable: true},
		{Type: wasm.I64, Mutable: g.chance(50)},
	}
	g.m.Types = append(g.m.Types,
		wasm.Type{Kind: wasm.StructKind, Fields: fields[:3], Open: true},
		wasm.Type{Kind: wasm.StructKind, Fields: fields, Supers: []wasm.TypeIdx{base}, SameGroup: g.chance(50)},
		wasm.Type{Kind: wasm.ArrayKind, Fields: []wasm.Field{{Type: pick(g.dice, wasm.I16, wasm.I32), Mutable: true}}},
	)
	g.maybeType(100, refTo(base, true))
	for _, t := range g.castTargets() {
		g.maybeType(25, t)
	}
}

func (g *generator) castTargets() []wasm.ValType {
	return []wasm.ValType{
		refTo(g.heap.base, false), refTo(g.heap.derived, true), refTo(g.heap.derived, false), refTo(g.heap.array, true),
		wasm.RefTo(wasm.HeapI31, true), eqRef, anyRef,
	}
}

// allocate pushes a new object of heap type h, or of a subtype.
func (g *generator) allocate(h wasm.HeapType) {
	t, defined := h.Defined()
	if !defined {
		t = pick(g.dice, g.heap.base, g.heap.array)
	}
	if t == g.heap.base {
		t = pick(g.dice, t, g.heap.derived)
	}
	switch {
	case h == wasm.HeapI31 || !defined && g.chance(30):
		g.operate(wasm.Instr{Op: wasm.RefI31})
	case t != g.heap.array && (g.spent() || g.chance(30)):
		g.index(wasm.StructNewDefault, uint32(t))
	case t != g.heap.array:
		g.operate(wasm.Instr{Op: wasm.StructNew, A: uint32(t)})
	case g.chance(30) && g.passiveBytes(len(g.m.Datas)-1) >= 4*arrayLength:
		g.i32(0)
		g.i32(arrayLength)
		g.emit(wasm.Instr{Op: wasm.ArrayNewData, A: uint32(t), B: uint32(len(g.m.Datas) - 1)})
	case g.chance(30):
		g.operate(wasm.Instr{Op: wasm.ArrayNewFixed, A: uint32(t), B: arrayLength})
	case g.chance(50):
		g.leaf(wasm.I32)
		g.i32(arrayLength)
		g.index(wasm.ArrayNew, uint32(t))
	default:
		g.i32(arrayLength)
		g.index(wasm.ArrayNewDefault, uint32(t))
	}
}

// operate writes in after operands of the types that it takes.
func (g *generator) operate(in wasm.Instr) {
	params, _, _ := g.m.Signature(in, nil, nil)
	g.push(params)
	g.emit(in)
}

// object pushes a reference to a t that is seldom null.
func (g *generator) object(t wasm.TypeIdx) {
	if g.rash() {
		g.value(refTo(t, true))
		return
	}
	found := g.begin(wasm.Block, nil, []wasm.ValType{refTo(t, false)})
	g.value(refTo(t, true))
	g.branch(wasm.BrOnNonNull, found)
	g.allocate(wasm.DefinedHeap(t))
	if local, ok := g.variable(refTo(t, true)); ok {
		g.tee(local)
		g.op(wasm.RefAsNonNull)
	}
	g.end()
}

func (g *generator) heapReference(t wasm.ValType) {
	switch roll := g.IntN(10); {
	case roll < 3 && t == refTo(g.heap.base, true):
		g.object(g.heap.base)
		g.emit(wasm.Instr{Op: wasm.StructGet, A: uint32(g.heap.base), B: 2})
	case roll < 3 && t == anyRef:
		g.value(wasm.ExternRef)
		g.op(wasm.AnyConvertExtern)
	case roll < 5:
		g.value(pick(g.dice, t, t, t, anyRef))
		g.index(wasm.RefCast, uint32(t))
	case roll < 8:
		g.castOrAllocate(t)
	default:
		g.allocate(t.Heap())
	}
}

func (g *generator) castOrAllocate(t wasm.ValType) {
	cast := func(op wasm.Op, to labelRef) {
		g.value(pick(g.dice, anyRef, refTo(g.heap.base, true)))
		g.emit(wasm.Instr{Op: op, A: uint32(g.depthOf(to)), Bits: uint64(anyRef) | uint64(t)<<32})
	}
	done := g.begin(wasm.Block, nil, []wasm.ValType{t})
	if g.chance(50) {
		cast(wasm.BrOnCast, done)
	} else {
		cast(wasm.BrOnCastFail, g.begin(wasm.Block, nil, []wasm.ValType{anyRef}))
		g.branch(wasm.Br, done)
		g.end()
	}
	g.op(wasm.Drop)
	g.allocate(t.Heap())
	g.end()
}

func (g *generator) heapRead(t wasm.ValType) {
	switch roll := g.IntN(8); {
	case t == wasm.I64:
		g.object(g.heap.derived)
		g.emit(wasm.Instr{Op: wasm.StructGet, A: uint32(g.heap.derived), B: 3})
	case t != wasm.I32:
		g.leaf(t)
	case roll < 3:
		g.object(g.heap.base)
		in := pick(g.dice, wasm.Instr{Op: wasm.StructGet}, wasm.Instr{Op: wasm.StructGetS, B: 1}, wasm.Instr{Op: wasm.StructGetU, B: 1})
		in.A = uint32(g.heap.base)
		g.emit(in)
	case roll < 5:
		op := wasm.ArrayGet
		if g.m.Types[g.heap.array].Fields[0].Type != wasm.I32 {
			op = pick(g.dice, wasm.ArrayGetS, wasm.ArrayGetU)
		}
		g.object(g.heap.array)
		g.length(arrayLength - 1)
		g.index(op, uint32(g.heap.array))
	case roll == 5:
		g.operate(wasm.Instr{Op: wasm.RefTest, A: uint32(pick(g.dice, g.castTargets()...))})
	case g.chance(30):
		g.object(g.heap.array)
		g.op(wasm.ArrayLen)
	default:
		g.operate(wasm.Instr{Op: pick(g.dice, wasm.RefEq, wasm.RefEq, wasm.I31GetS, wasm.I31GetU)})
	}
}

func (g *generator) heapWrite() {
	t := pick(g.dice, g.heap.base, g.heap.derived, g.heap.array)
	fields := g.m.Types[t].Fields
	g.object(t)
	if t != g.heap.array {
		field, _ := pickWhere(g, upTo[uint32](len(fields)), func(i uint32) bool { return fields[i].Mutable })
		g.value(fields[field].Type.Unpacked())
		g.emit(wasm.Instr{Op: wasm.StructSet, A: uint32(t), B: field})
		return
	}
	half := func() { g.length(arrayLength / 2) }
	half()
	switch data := g.IntN(len(g.m.Datas)); g.IntN(5) {
	case 0:
		g.i32(0)
		g.length(g.passiveBytes(data) / 32)
		g.emit(wasm.Instr{Op: wasm.ArrayInitData, A: uint32(t), B: uint32(data)})
	case 1:
		g.value(wasm.I32)
		half()
		g.index(wasm.ArrayFill, uint32(t))
	case 2:
		g.object(t)
		half()
		half()
		g.emit(wasm.Instr{Op: wasm.ArrayCopy, A: uint32(t), B: uint32(t)})
	default:
		g.value(wasm.I32)
		g.index(wasm.ArraySet, uint32(t))
	}
}
