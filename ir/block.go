package ir

import (
	"cmp"
	"slices"

	"wopt/wasm"
)

type block struct {
	params, insts []Value
	preds, succs  []Edge
	term          Value
	rank          uint32 // place in the input; ties go by id
	dead          bool
}

// NewBlock returns an empty block, laid out just after near, or last if near is NoBlock.
func (f *Func) NewBlock(near Block) Block {
	rank := uint32(len(f.blocks))
	if near != NoBlock {
		rank = f.blocks[near].rank
	}
	f.blocks = append(f.blocks, block{rank: rank})
	f.graphEdited()
	return Block(len(f.blocks) - 1)
}

// Blocks returns the blocks that can be reached, in reverse postorder: each
// comes after those that dominate it. The list stays as it is while the graph is
// edited, until Blocks, Dominators or Loops is next called.
func (f *Func) Blocks() []Block {
	if f.orderAt != f.graphEdits {
		f.order = f.dominators.search(f, f.order)
		f.orderAt = f.graphEdits
	}
	return f.order
}

// CompareLayout orders blocks as the input laid them out.
func (f *Func) CompareLayout(a, b Block) int {
	if c := cmp.Compare(f.blocks[a].rank, f.blocks[b].rank); c != 0 {
		return c
	}
	return cmp.Compare(a, b)
}

// Removed reports whether b has been removed.
func (f *Func) Removed(b Block) bool { return f.blocks[b].dead }

// Params returns b's parameters.
func (f *Func) Params(b Block) []Value { return f.blocks[b].params }

// Insts returns b's instructions in order, without its terminator.
func (f *Func) Insts(b Block) []Value { return f.blocks[b].insts }

// Term returns b's terminator.
func (f *Func) Term(b Block) Value { return f.blocks[b].term }

// TermOp returns the op of b's terminator.
func (f *Func) TermOp(b Block) wasm.Op { return f.values[f.blocks[b].term].Op }

// ParamIndex returns the place of the parameter p among its block's.
func (f *Func) ParamIndex(p Value) int { return int(f.values[p].A) }

// AddParam gives b one more parameter. Each edge into b needs an argument for it.
func (f *Func) AddParam(b Block, t wasm.ValType) Value {
	x := &f.blocks[b]
	p := f.Make(wasm.Instr{Op: OpParam, A: uint32(len(x.params))}, t)
	f.values[p].block = b
	x.params = f.valueLists.Append(x.params, p)
	f.edits++
	return p
}

// RemoveParams removes the parameters of b that drop selects, and their arguments.
func (f *Func) RemoveParams(b Block, drop func(p Value) bool) {
	x := &f.blocks[b]
	kept := x.params[:0]
	for _, p := range x.params {
		if !drop(p) {
			kept = append(kept, p)
		}
	}
	if len(kept) == len(x.params) {
		return
	}
	for _, e := range x.preds {
		args := f.edges[e].args
		for i, p := range kept {
			args[i] = args[f.values[p].A]
		}
		f.edges[e].args = args[:len(kept)]
	}
	for i, p := range kept {
		f.values[p].A = uint32(i)
	}
	x.params = kept
	f.edits++
}

// Append adds instructions at the end of b, before its terminator.
func (f *Func) Append(b Block, insts ...Value) {
	for _, v := range insts {
		f.values[v].block = b
	}
	f.blocks[b].insts = f.valueLists.Append(f.blocks[b].insts, insts...)
	f.edits++
}

// Emit makes an instruction as Make does, and appends it to b.
func (f *Func) Emit(b Block, in wasm.Instr, t wasm.ValType, args ...Value) Value {
	v := f.Make(in, t, args...)
	f.Append(b, v)
	return v
}

// Place records that v will be in b, ahead of the SetInsts that lists it there.
func (f *Func) Place(v Value, b Block) { f.values[v].block = b }

// SetInsts makes a copy of insts the instructions of b.
func (f *Func) SetInsts(b Block, insts []Value) {
	if x := &f.blocks[b]; !slices.Equal(x.insts, insts) {
		x.insts = x.insts[:0]
		f.Append(b, insts...)
	}
}

// RemoveInsts removes the instructions of b that drop selects.
func (f *Func) RemoveInsts(b Block, drop func(v Value) bool) {
	x := &f.blocks[b]
	before := len(x.insts)
	if x.insts = slices.DeleteFunc(x.insts, drop); len(x.insts) != before {
		f.edits++
	}
}

// SetTerm makes term the terminator of b, and removes b's outgoing edges.
func (f *Func) SetTerm(b Block, term Value) {
	x := &f.blocks[b]
	for _, e := range x.succs {
		f.unlink(e)
	}
	x.term, x.succs = term, x.succs[:0]
	f.values[term].block = b
	f.graphEdited()
}

// Jump ends b with a branch to target.
func (f *Func) Jump(b, target Block, args ...Value) Edge {
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Br}, 0))
	return f.AddEdge(b, target, args...)
}

// MoveTerm gives to the terminator and outgoing edges of from, which is left with neither.
func (f *Func) MoveTerm(from, to Block) {
	f.SetTerm(to, f.blocks[from].term)
	f.blocks[to].succs = f.blocks[from].succs
	f.blocks[from].term, f.blocks[from].succs = NoValue, nil
	for _, e := range f.blocks[to].succs {
		f.edges[e].from = to
	}
}

// Split moves b's instructions from index at on, and its terminator, to a new
// block, which it returns. It leaves b without a terminator.
func (f *Func) Split(b Block, at int) Block {
	rest := f.NewBlock(b)
	f.Append(rest, f.blocks[b].insts[at:]...)
	f.blocks[b].insts = f.blocks[b].insts[:at]
	f.MoveTerm(b, rest)
	return rest
}

// Absorb appends to b the block that it jumps to, which has no other predecessor.
func (f *Func) Absorb(b Block) {
	e := f.blocks[b].succs[0]
	next := f.edges[e].to
	for i, p := range f.blocks[next].params {
		if f.forward[p] == NoValue {
			f.Replace(p, f.edges[e].args[i])
		}
	}
	f.Append(b, f.blocks[next].insts...)
	f.MoveTerm(next, b)
	f.blocks[next] = block{dead: true}
}

// RemoveUnreachable removes the blocks that no path from the entry reaches.
func (f *Func) RemoveUnreachable() {
	if len(f.Blocks()) == len(f.blocks)-1 {
		return
	}
	for b := range f.blocks {
		if x := &f.blocks[b]; !x.dead && !f.dominators.reached(Block(b)) {
			for _, e := range x.succs {
				f.unlink(e)
			}
			// The order of the blocks that remain still holds.
			x.dead, x.succs, x.insts = true, nil, nil
			f.edits++
		}
	}
}

// IsPad reports whether b is the target of unwind edges.
func (f *Func) IsPad(b Block) bool { return f.TermOp(b) == OpPad }

// IsHandler reports whether b begins with a catch or catch_all.
func (f *Func) IsHandler(b Block) bool {
	insts := f.blocks[b].insts
	return len(insts) > 0 && (f.Op(insts[0]) == wasm.CatchTag || f.Op(insts[0]) == wasm.CatchAll)
}

// Unwind returns b's unwind edge, or NoEdge if an exception from its terminator leaves the function.
func (f *Func) Unwind(b Block) Edge {
	succs := f.blocks[b].succs
	if n := len(succs); n > 0 && f.IsPad(f.edges[succs[n-1]].to) {
		return succs[n-1]
	}
	return NoEdge
}

// Branches reports whether b ends in a br, br_if or br_table.
func (f *Func) Branches(b Block) bool {
	op := f.TermOp(b)
	return op == wasm.Br || op == wasm.BrIf || op == wasm.BrTable
}
