package harness

import "wopt/wasm"

// CountSize is the size of a block's counter.
const CountSize = 8

// countBlock counts a run of the block that begins here.
func (r *rewriter) countBlock() {
	counter := r.Layout.Counts + CountSize*uint64(r.blocks)
	r.emit(r.base(), r.base(), private(wasm.I64Load, counter), wasm.ConstI64(1), op(wasm.I64Add), private(wasm.I64Store, counter))
	r.Starts = append(r.Starts, 0)
}

// noteStart lets the block in hand start at in, unless it has started already.
func (r *rewriter) noteStart(in wasm.Instr) {
	if last := len(r.Starts) - 1; last >= 0 && r.Starts[last] == 0 {
		r.Starts[last] = in.Pos
	}
}
