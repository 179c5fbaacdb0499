package loadelim

import (
	"math"
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// place is a global, a field, or some bytes of a memory.
type place struct {
	base  ir.Value // the object, or that of the address; NoValue if the address is constant
	at    uint32   // the address less base, modulo 2^32; or the global, or the field
	width uint8    // zero for a global
	index wasm.MemoryIdx
}

func (p place) isGlobal() bool { return p.width == 0 }

// within returns how far into outer the bytes p begin, if they lie wholly inside it.
func (p place) within(outer place) (uint32, bool) {
	shift := p.at - outer.at
	return shift, p.base == outer.base && p.index == outer.index && uint64(shift)+uint64(p.width) <= uint64(outer.width)
}

// apart reports whether two ranges of memory cannot overlap. Two memories may be the same import.
func (p place) apart(other place) bool {
	return p.base == other.base && p.at-other.at >= uint32(other.width) && other.at-p.at >= uint32(p.width)
}

// fact says that a place holds the low bytes of a value.
type fact struct {
	place
	value  ir.Value // NoValue if it differs between the edges into merge
	merge  ir.Block
	load   wasm.Op // the load that yields just value, if any does
	offset uint32  // the address is at least this
}

// maxFacts bounds what is known at one point. The oldest fact makes room.
const maxFacts = 24

// tracker follows what memory and globals hold, through the blocks in reverse postorder.
type tracker struct {
	f      *ir.Func
	facts  []fact
	atEnd  [][]fact // by block
	arena  dense.Arena[fact]
	writes []writes // by loop
	merges bool     // keep a fact whose value differs between edges
}

type writes struct {
	memory  bool
	fields  uint64 // a bit for each index, modulo 64
	globals ir.GlobalSet
}

func (t *tracker) reset(f *ir.Func, merges bool) {
	t.f, t.merges = f, merges
	t.atEnd, t.writes = dense.Cleared(t.atEnd, f.NumBlocks()), dense.Cleared(t.writes, f.NumBlocks())
	t.arena.Reset()
	loops := f.Loops()
	for _, b := range f.Blocks() {
		if h := loops.Of(b); h != ir.NoBlock {
			for _, v := range f.Insts(b) {
				t.writes[h].add(t.writtenBy(v))
			}
			t.writes[h].add(t.writtenBy(f.Term(b)))
		}
	}
	for _, h := range slices.Backward(loops.Headers()) {
		t.writes[loops.Parent(h)].add(t.writes[h])
	}
}

func (w *writes) add(more writes) {
	w.memory, w.fields, w.globals = w.memory || more.memory, w.fields|more.fields, w.globals|more.globals
}

func (t *tracker) writtenBy(v ir.Value) (w writes) {
	const changes = wasm.WritesMemory | wasm.WritesHeap | wasm.WritesGlobal | wasm.Synchronizes | wasm.ReadsMemorySize
	if op := t.f.Op(v); op >= wasm.NumOps || op.Info().Effects&changes == 0 {
		return w
	}
	w.memory = t.f.Effects(v)&(wasm.WritesMemory|wasm.Synchronizes) != 0
	if in := t.f.Instr(v); in.Op == wasm.StructSet {
		w.fields = 1 << (in.B % 64)
	} else if ir.IsCall(in.Op) && t.f.Effects(v)&wasm.WritesHeap != 0 {
		w.fields = math.MaxUint64
	}
	_, w.globals = t.f.Globals(v)
	return w
}

func (t *tracker) forget(w writes) {
	if w == (writes{}) {
		return
	}
	t.facts = slices.DeleteFunc(t.facts, func(x fact) bool {
		if x.isGlobal() {
			return t.f.Module().GlobalSet(wasm.GlobalIdx(x.at))&w.globals != 0
		}
		if x.isField() {
			return w.fields>>(x.at%64)&1 != 0
		}
		return w.memory
	})
}

func (t *tracker) learn(x fact) {
	if len(t.facts) == maxFacts {
		t.facts = slices.Delete(t.facts, 0, 1)
	}
	t.facts = append(t.facts, x)
}

// enter starts on b with what holds on every edge into it.
func (t *tracker) enter(b ir.Block) {
	f, dom := t.f, t.f.Dominators()
	t.facts = t.facts[:0]
	first, isLoop := true, false
	for _, e := range f.Preds(b) {
		switch from := f.From(e); {
		case dom.Place(from) >= dom.Place(b):
			isLoop = true
		case first:
			t.facts, first = append(t.facts, t.atEnd[from]...), false
		default:
			t.meet(t.atEnd[from], b)
		}
	}
	if isLoop && f.Loops().Irreducible() {
		t.facts = t.facts[:0]
	} else if isLoop {
		t.facts = slices.DeleteFunc(t.facts, func(x fact) bool { return x.value == ir.NoValue })
		t.forget(t.writes[b])
	}
}

func (t *tracker) meet(other []fact, b ir.Block) {
	kept := t.facts[:0]
	for _, x := range t.facts {
		y := find(other, &x)
		if y == nil {
			continue
		}
		if x.value != y.value || x.merge != y.merge {
			if !t.merges || x.load == 0 || t.f.IsPad(b) {
				continue
			}
			x.value, x.merge = ir.NoValue, b
		}
		x.offset = min(x.offset, y.offset)
		kept = append(kept, x)
	}
	t.facts = kept
}

// find returns the newest fact with x's place and load.
func find(facts []fact, x *fact) *fact {
	for i := len(facts) - 1; i >= 0; i-- {
		if facts[i].place == x.place && facts[i].load == x.load {
			return &facts[i]
		}
	}
	return nil
}

func (t *tracker) leave(b ir.Block) {
	t.forget(t.writtenBy(t.f.Term(b)))
	if len(t.f.Succs(b)) > 0 {
		t.atEnd[b] = t.arena.Append(nil, t.facts...)
	}
}

// maxMerged bounds the edges that get an argument for the sake of one read.
const maxMerged = 8

// resolve returns x's value, and gives its merge a parameter if it needs one. It returns NoValue if that would cost too much.
func (t *tracker) resolve(x *fact, typ wasm.ValType) ir.Value {
	if budget := maxMerged; x.value == ir.NoValue && t.affordable(x, &budget) {
		t.build(x, typ)
	}
	return x.value
}

func (t *tracker) affordable(x *fact, budget *int) bool {
	if x.value != ir.NoValue {
		return true
	}
	preds := t.f.Preds(x.merge)
	*budget -= len(preds)
	return *budget >= 0 && !slices.ContainsFunc(preds, func(e ir.Edge) bool {
		return !t.affordable(find(t.atEnd[t.f.From(e)], x), budget)
	})
}

func (t *tracker) build(x *fact, typ wasm.ValType) ir.Value {
	if f := t.f; x.value == ir.NoValue {
		var args [maxMerged]ir.Value
		for i, e := range f.Preds(x.merge) {
			args[i] = t.build(find(t.atEnd[f.From(e)], x), typ)
		}
		x.value = f.AddParam(x.merge, typ)
		for i, e := range f.Preds(x.merge) {
			f.AddEdgeArg(e, args[i])
		}
		x.merge = ir.NoBlock
	}
	return x.value
}
