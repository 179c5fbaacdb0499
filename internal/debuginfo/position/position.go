// Package position lets an instruction's Pos say more than one offset in the
// input: which calls it was inlined through, and which copy of shared code a
// call means. Passes record that in a Table, and a Stack reads it back.
package position

import (
	"cmp"
	"sync"

	"wopt/wasm"
)

// A Pos from firstNode up indexes a Table. One below it is an offset in the input.
const firstNode = 1 << 31

// Table holds the positions that are not offsets. Any goroutine may use it.
// Their numbers differ from run to run, so they must not reach the output.
//
// A nil *Table records nothing: each method then returns a plain offset. Passes
// decide by Plain alone, so the code is the same with and without a Table.
type Table struct {
	mu    sync.Mutex
	nodes []node
}

// A node is the position inner, reached through call. If it has a copy, it is
// instead the position of a call of shared code.
type node struct {
	plain, call, inner uint32
	also               uint32 // an instruction that was merged with inner
	copy               *Copy
}

func (t *Table) add(n node) uint32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.plain >= firstNode {
		n.plain = t.nodes[n.plain-firstNode].plain
	}
	if uint64(len(t.nodes)) >= firstNode {
		return n.plain
	}
	t.nodes = append(t.nodes, n)
	return firstNode + uint32(len(t.nodes)-1)
}

// node returns the zero node for an offset.
func (t *Table) node(pos uint32) node {
	if pos < firstNode {
		return node{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.nodes[pos-firstNode]
}

// Plain returns the offset that pos would be without a Table.
func (t *Table) Plain(pos uint32) uint32 {
	if pos < firstNode {
		return pos
	}
	return t.node(pos).plain
}

// Inlined returns the position of a callee's instruction, once it is copied to call.
func (t *Table) Inlined(call, pos uint32) uint32 {
	if t == nil || call == 0 || pos == 0 {
		return pos
	}
	return t.add(node{plain: pos, call: call, inner: pos})
}

// Bypassed returns the position of a call that now skips its callee, and does that one's call at pos.
func (t *Table) Bypassed(call, pos uint32) uint32 {
	if t == nil || call == 0 || pos == 0 {
		return call
	}
	return t.add(node{plain: call, call: call, inner: pos})
}

// Alias returns a position that passes take for plain, and debug information for pos.
func (t *Table) Alias(plain, pos uint32) uint32 {
	if t == nil || plain == pos {
		return plain
	}
	return t.add(node{plain: plain, inner: pos})
}

// Merged returns the position of one instruction that stands for two, where no caller can tell which is meant.
func (t *Table) Merged(pos, other uint32) uint32 {
	if t == nil || pos == 0 || other == 0 {
		return pos
	}
	return t.add(node{plain: pos, inner: pos, also: other})
}

// Shared returns the position of a call that runs shared code in place of a copy of it.
func (t *Table) Shared(call uint32, c *Copy) uint32 {
	if t == nil || call == 0 {
		return call
	}
	return t.add(node{plain: call, call: call, copy: c})
}

// Body is shared code: the positions of the one copy that was kept, each with its instruction's index.
type Body struct {
	index map[uint32]int
}

// NewBody returns the Body that instrs make.
func NewBody(instrs []wasm.Instr) *Body {
	b := &Body{index: make(map[uint32]int, len(instrs))}
	for i, in := range instrs {
		if first, seen := b.index[in.Pos]; in.Pos != 0 && (!seen || InTrace(in.Op) && !InTrace(instrs[first].Op)) {
			b.index[in.Pos] = i
		}
	}
	return b
}

// Copy is code that gave way to a Body with the same instructions.
type Copy struct {
	Body      *Body
	Positions []uint32 // by instruction
	// Frameless says that the call stands where the copy stood, so it adds no frame of the source.
	Frameless bool
}

// Of returns the positions of instrs.
func Of(instrs []wasm.Instr) []uint32 {
	positions := make([]uint32, len(instrs))
	for i := range instrs {
		positions[i] = instrs[i].Pos
	}
	return positions
}

// InTrace reports whether a stack trace can point at an instruction with this op.
func InTrace(op wasm.Op) bool { return op.Info().Effects&(wasm.AnyTrap|wasm.Throws) != 0 }

// Likeliest returns the position in instrs that a stack trace is most likely to
// point at: the first call, or else the first instruction that may trap.
func Likeliest(instrs []wasm.Instr) uint32 {
	var trap, first uint32
	for _, in := range instrs {
		if in.Pos != 0 && (in.Op == wasm.Call || in.Op == wasm.CallIndirect || in.Op == wasm.CallRef) {
			return in.Pos
		}
		if first = cmp.Or(first, in.Pos); InTrace(in.Op) {
			trap = cmp.Or(trap, in.Pos)
		}
	}
	return cmp.Or(trap, first)
}
