// Package hint is what passes tell the prover. The prover checks every hint, so a
// wrong or missing one can only lose a proof. The driver clears the hints before each pass.
package hint

import (
	"wopt/ir"
	"wopt/wasm"
)

// Func holds the hints of a pass over one function. A pass finds it with pass.Scratch.
type Func struct {
	// Inlined lists the calls that were replaced by the bodies of their callees. Values and Blocks hold their copies.
	Inlined []Inlining
	Values  []ir.Value
	Blocks  []ir.Block
	// Direct says that calls through a table may now be direct.
	Direct bool
	// Converted says that a branch which is gone was turned into a select or a table, not decided.
	Converted bool
	// InPlace says that a branch or an access which is still there does what it did.
	InPlace bool
	// Threaded says that a branch which is gone from a path was decided on that path alone.
	Threaded bool
	// Copies gives, for a new block, the older one of which it is a copy.
	Copies map[ir.Block]ir.Block
	// States lists the parameters that have one constant value in each copy of a loop.
	States []ir.Value
	// Narrowed gives, by value, the one of 32 bits that holds its low half. It is empty if none was narrowed.
	Narrowed []ir.Value
	// Demands gives, by value, the bits that matter. The others may have changed.
	Demands []uint64
	// Ranges lists what was assumed of the parameters of blocks.
	Ranges []Range
}

// Inlining is a call that was replaced by the body of its callee.
type Inlining struct {
	Call ir.Value
	// Partial says that the paths which were not copied make the call after all.
	Partial bool
	// Rest is the block to which the copy returns.
	Rest ir.Block
	// The copies of the callee's values and blocks, by their ids there, start at these places of Func.Values and Func.Blocks.
	FirstValue, NumValues, FirstBlock int
}

// Clear removes every hint.
func (h *Func) Clear() {
	*h = Func{Inlined: h.Inlined[:0], Values: h.Values[:0], Blocks: h.Blocks[:0], Narrowed: h.Narrowed[:0], Demands: h.Demands[:0], Ranges: h.Ranges[:0]}
}

// Inline records an inlining, with the copy of each of the callee's values and blocks that has one.
func (h *Func) Inline(in Inlining, values []ir.Value, blocks []ir.Block) {
	in.FirstValue, in.NumValues, in.FirstBlock = len(h.Values), len(values), len(h.Blocks)
	h.Inlined, h.Values, h.Blocks = append(h.Inlined, in), append(h.Values, values...), append(h.Blocks, blocks...)
}

// Copied records that clone is a copy of b, and returns it.
func (h *Func) Copied(clone, b ir.Block) ir.Block {
	if h.Copies == nil {
		h.Copies = map[ir.Block]ir.Block{}
	}
	h.Copies[clone] = b
	return clone
}

// Assume adds the ranges that are known of the parameters in f.
func (h *Func) Assume(f *ir.Func, known func(ir.Value) (Range, bool)) {
	for _, b := range f.Blocks() {
		for _, p := range f.Params(b) {
			if r, ok := known(p); ok {
				h.Ranges = append(h.Ranges, r)
			}
		}
	}
}

// Range says that an integer has some bits clear and some set, and is one of the values from Low up to High, which may wrap.
type Range struct {
	Value                  ir.Value
	Zeros, Ones, Low, High uint64
}

// Module holds the hints of a pass over the module. A pass finds it with pass.Kept.
type Module struct {
	// Renumbering, if not nil, gives the new index of each item.
	Renumbering *wasm.Renumbering
	// Target, if not nil, gives for each function the one that its callers may call instead.
	Target []wasm.FuncIdx
	// Stubs lists the functions that now pass their parameters, and then constants, to a new function.
	Stubs []wasm.FuncIdx
	// Signatures holds the new signatures.
	Signatures map[wasm.FuncIdx]Signature
}

// Signature says which of a function's parameters and results are left.
type Signature struct {
	Params, Results []uint32
	// Constants holds, for each old parameter, the constant that every call passes, or the zero instruction.
	Constants []wasm.Instr
}
