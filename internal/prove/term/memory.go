package term

import (
	"iter"

	"wopt/internal/dense"
	"wopt/wasm"
)

// One state term stands for all memories, since two may be the same import. Each is a
// total array whose addresses wrap; whether an access traps is a condition of its own.

// access is a memory, above a number of bytes.
type access uint64

func newAccess(memory wasm.MemoryIdx, bytes uint64) access { return access(uint64(memory)<<32 | bytes) }
func (a access) bytes() uint64                             { return uint64(uint32(a)) }
func (a access) sized(bytes uint64) access                 { return a>>32<<32 | access(bytes) }

const (
	vectorBytes = 16
	// lookBack bounds the writes that a load is traced past.
	lookBack = 200
	// longestRange bounds a copy or a fill that is followed byte by byte.
	longestRange = 256
)

func (t *Table) pair(x, y ID) ID { return t.intern(node{op: apply, width: Opaque, args: [3]ID{x, y}}) }

// written returns the place of the last write in state, if it has a short and known length.
func (t *Table) written(state ID) (address ID, a access, ok bool) {
	switch e := &t.terms[state]; e.op {
	case store:
		return e.args[1], access(e.imm), true
	case copyBytes, fillBytes:
		length, ok := t.Value(e.args[2])
		return t.terms[e.args[1]].args[0], newAccess(wasm.MemoryIdx(e.imm), length), ok && length <= longestRange
	}
	return None, 0, false
}

// load reads through the writes that are plainly elsewhere, or that hold all of its bytes.
func (t *Table) load(state, address ID, a access) ID {
	base, offset := t.Offset(address)
	wraps := t.Width(address).mask()
	for range lookBack {
		place, write, ok := t.written(state)
		if !ok || write.sized(0) != a.sized(0) {
			break
		}
		writeBase, writeOffset := t.Offset(place)
		into, e := (offset-writeOffset)&wraps, t.terms[state]
		if writeBase != base {
			break
		} else if into >= write.bytes() && -into&wraps >= a.bytes() {
			state = e.args[0]
			continue
		} else if into >= write.bytes() || into+a.bytes() > write.bytes() {
			break
		}
		switch value := t.terms[e.args[2]]; {
		case e.op == copyBytes:
			return t.load(e.args[0], t.Plus(t.terms[e.args[1]].args[1], into), a)
		case e.op == fillBytes && a.bytes() == 1:
			return t.terms[e.args[1]].args[1]
		case e.op == store && write == a:
			return e.args[2]
		case e.op == store && value.op == load:
			return t.load(value.args[0], t.Plus(value.args[1], into), access(value.imm).sized(a.bytes()))
		case e.op == store && write.bytes() < vectorBytes:
			return t.bytesOf(e.args[2], into, a.bytes())
		}
		break
	}
	w := Opaque
	if a.bytes() < vectorBytes {
		w = Width(8 * a.bytes())
	}
	return t.intern(node{op: load, width: w, args: [3]ID{state, address}, imm: uint64(a)})
}

func (t *Table) bytesOf(x ID, from, bytes uint64) ID {
	return t.Trunc(t.withBits(shrU, x, 8*from), Width(8*bytes))
}

// Memory is a memory that code accesses.
type Memory struct {
	Index  wasm.MemoryIdx
	Limits wasm.Limits
}

// Load returns the result of the plain load in. Vector is the operand of a load into a lane.
func (t *Table) Load(in wasm.Instr, state, address, vector ID) ID {
	info := in.Op.Info()
	x := t.load(state, address, newAccess(in.Memory(), uint64(info.Width)))
	switch in.Op {
	case wasm.I32Load8S, wasm.I32Load16S, wasm.I64Load8S, wasm.I64Load16S, wasm.I64Load32S:
		return t.extend(sext, x, WidthOf(info.Results[0]))
	case wasm.V128Load:
		return x
	}
	if info.Results[0] == wasm.V128 {
		return t.Apply(wasm.Instr{Op: in.Op, Small: in.Small}, Opaque, x, vector)
	}
	return t.Zext(x, WidthOf(info.Results[0]))
}

// Store returns the state after the plain store in.
func (t *Table) Store(in wasm.Instr, state, address, value ID) ID {
	info := in.Op.Info()
	if info.Imm == wasm.ImmMemArgLane {
		value = t.Apply(wasm.Instr{Op: in.Op, Small: in.Small}, Width(8*info.Width), value)
	} else if info.Width < vectorBytes {
		value = t.Trunc(value, Width(8*info.Width))
	}
	return t.intern(node{op: store, width: Opaque, args: [3]ID{state, address, value}, imm: uint64(newAccess(in.Memory(), uint64(info.Width)))})
}

// Bulk returns the state after a memory.fill, or a memory.copy within one memory.
func (t *Table) Bulk(in wasm.Instr, state, to, from, length ID) ID {
	o := copyBytes
	if in.Op == wasm.MemoryFill {
		o, from = fillBytes, t.Trunc(from, 8)
	}
	return t.intern(node{op: o, width: Opaque, args: [3]ID{state, t.pair(to, from), length}, imm: uint64(in.Memory())})
}

// InBounds returns the condition that m now has the given number of bytes from address on. Memories
// only grow, so one unknown size serves for all times, as long as no one assumes that such a condition is false.
func (t *Table) InBounds(m Memory, address, bytes ID) ID {
	t.sizes = dense.Grown(t.sizes, int(m.Index)+1)
	size := &t.sizes[m.Index]
	if *size == None {
		*size = t.intern(node{op: apply, width: 64, imm: uint64(wasm.MemorySize)<<48 | uint64(m.Index)})
		if most := m.Limits.Max * wasm.PageSize; m.Limits.HasMax && m.Limits.Max <= 1<<32 {
			t.terms[*size].bounds = bounds{upTo(most), most}
		}
	}
	return t.inBounds(address, t.Zext(bytes, 64), *size, min(m.Limits.Min, 1<<32)*wasm.PageSize)
}

func (t *Table) inBounds(address, bytes, size ID, least uint64) ID {
	if a, n := t.terms[address].most, t.terms[bytes].most; a <= least && n <= least-a {
		return True
	}
	return t.intern(node{op: inBounds, width: 1, args: [3]ID{address, bytes, size}, imm: least})
}

// IsInBounds reports whether x is a condition that InBounds made.
func (t *Table) IsInBounds(x ID) bool { return t.terms[x].op == inBounds }

// Covers reports whether the fact plainly implies the goal: it is the same, or a range in bounds around the goal's.
func (t *Table) Covers(fact, goal ID) bool {
	f, g := &t.terms[fact], &t.terms[goal]
	if fact == goal || f.op != inBounds || g.op != inBounds || f.args[2] != g.args[2] || f.atoms != g.atoms {
		return fact == goal
	}
	factBase, factOffset := t.Offset(f.args[0])
	base, offset := t.Offset(g.args[0])
	has, ok := t.Value(f.args[1])
	into := (offset - factOffset) & t.Width(g.args[0]).mask()
	return ok && base == factBase && into <= has && t.terms[g.args[1]].most <= has-into
}

// Differences yields conditions that together make the memory states x and y equal. It compares all
// that either writes, byte by byte if asked. Unless both are a few writes away from one state, it yields False.
func (t *Table) Differences(x, y ID, bytewise bool) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		var writes []ID
		bytes := uint64(0)
		for a, b := x, y; a != b; a = t.terms[a].args[0] {
			a, b = max(a, b), min(a, b)
			_, write, ok := t.written(a)
			if writes, bytes = append(writes, a), bytes+write.bytes(); !ok || bytes > 4*longestRange {
				yield(False)
				return
			}
		}
		for _, a := range writes {
			place, write, _ := t.written(a)
			step := write.bytes()
			if bytewise || t.terms[a].op != store {
				step = 1
			}
			for i := uint64(0); i < write.bytes(); i += step {
				if at := t.Plus(place, i); !yield(t.Eq(t.load(x, at, write.sized(step)), t.load(y, at, write.sized(step)))) {
					return
				}
			}
		}
	}
}

// LastWrites returns two equations that together make the memory states x and y equal, if x ends in a short copy or fill and y in
// stores of as many bytes: the states before those are equal, and from there the stores do what the copy does.
func (t *Table) LastWrites(x, y ID) (earlier, last ID, ok bool) {
	_, whole, ok := t.written(x)
	bulk, start := t.terms[x].node, y
	if !ok || bulk.op == store {
		return None, None, false
	}
	for bytes := uint64(0); bytes < whole.bytes(); start = t.terms[start].args[0] {
		if t.terms[start].op != store {
			return None, None, false
		}
		bytes += access(t.terms[start].imm).bytes()
	}
	earlier, bulk.args[0] = t.Eq(bulk.args[0], start), start
	return earlier, t.Eq(t.intern(bulk), y), earlier != True
}

// Memories returns the operands of goal, if it equates two states of memory of which one ends in a write.
func (t *Table) Memories(goal ID) (x, y ID, ok bool) {
	e := &t.terms[goal]
	writes := func(x ID) bool { return t.terms[x].op >= store && t.terms[x].op <= fillBytes }
	return e.args[0], e.args[1], e.op == eq && (writes(e.args[0]) || writes(e.args[1]))
}
