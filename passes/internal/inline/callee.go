package inline

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/internal/trial"
	"wopt/wasm"
)

// The bytes of the constructs that a copy needs, or does without.
const (
	localBytes  = 2 // a local.get, local.set or local.tee
	branchBytes = 2
	blockBytes  = 3
)

// callee is a function as one call would run it: with what that call's constant
// arguments settle, and so with only some of its blocks.
type callee struct {
	ir.Func
	loaded bool
	uses   []uint32

	values trial.Values
	copied []bool    // by block
	only   []ir.Edge // by block: the one edge that it can take, if known
	slow   ir.Edge   // if only an early exit is copied: the edge that makes the call after all
}

func (c *callee) load(m *ir.Module, index wasm.FuncIdx) {
	if !c.loaded || c.Index() != index {
		c.Load(m, index)
		c.loaded, c.uses = true, c.CountUses(c.uses)
	}
}

// specialize works out what the arguments of call, an instruction of f, settle.
// It returns the bytes by which inlining would grow f.
func (c *callee) specialize(f *ir.Func, call ir.Value) (growth int) {
	c.values.Reset(&c.Func)
	c.copied, c.only, c.slow = dense.Cleared(c.copied, c.NumBlocks()), dense.Cleared(c.only, c.NumBlocks()), ir.NoEdge
	// In an irreducible graph one sweep could miss a block that only a later one leads to.
	if !c.Loops().Irreducible() {
		for i, arg := range f.Args(call) {
			if bits, ok := f.IntValue(arg); ok {
				c.values.Assume(c.Params(ir.Entry)[i], bits)
			}
		}
	}
	c.copied[ir.Entry] = true
	returns := 0
	for _, b := range c.Blocks() {
		if c.copied[b] = c.copied[b] || c.Loops().Irreducible(); c.copied[b] {
			growth += c.visit(b)
			if c.TermOp(b) == wasm.Return {
				returns++
			}
		}
	}
	if growth -= returns; returns > 1 {
		growth += blockBytes + (returns-1)*branchBytes
	}
	return growth + c.argumentBytes(f, call) - f.InstSize(call)
}

// visit runs b, marks where it can go, and returns the bytes of what is left of it.
func (c *callee) visit(b ir.Block) (size int) {
	if b != ir.Entry && c.Loops().Of(b) != b && !c.Loops().Irreducible() {
		c.settleParams(b)
	}
	size = c.BlockSize(b)
	for _, v := range c.Insts(b) {
		if c.values.Run(v) {
			size -= c.InstSize(v)
			if bits, _ := c.values.Get(v); c.Local(v) == ir.NoLocal {
				size += min(wasm.ConstI64(int64(bits)).Size(), localBytes)
			}
		}
	}
	if e := c.values.Taken(b); e != ir.NoEdge {
		c.only[b], c.copied[c.To(e)] = e, true
		if c.TermOp(b) != wasm.Br {
			size -= c.InstSize(c.Term(b)) + localBytes
		}
		return max(size, 0)
	}
	for _, e := range c.Succs(b) {
		c.copied[c.To(e)] = true
	}
	return size
}

// settleParams finds the parameters of b that get one constant on every edge that can be taken.
func (c *callee) settleParams(b ir.Block) {
	for i, p := range c.Params(b) {
		var agreed uint64
		seen := false
		differs := func(e ir.Edge) bool {
			if from := c.From(e); !c.copied[from] || c.only[from] != ir.NoEdge && c.only[from] != e {
				return false
			}
			bits, ok := c.values.Get(c.EdgeArg(e, i))
			ok = ok && (!seen || bits == agreed)
			agreed, seen = bits, true
			return !ok
		}
		if !slices.ContainsFunc(c.Preds(b), differs) {
			c.values.Assume(p, agreed)
		}
	}
}

// argumentBytes corrects the size of the body, which reads each parameter from a local.
func (c *callee) argumentBytes(f *ir.Func, call ir.Value) (size int) {
	for i, arg := range f.Args(call) {
		switch uses := int(c.uses[c.Params(ir.Entry)[i]]); {
		case f.IsConst(arg):
			size += min(uses, 2) * (f.Instr(arg).Size() - localBytes)
		case f.Local(arg) != ir.NoLocal || f.BlockOf(arg) != f.BlockOf(call):
		case uses == 1 && len(c.Blocks()) == 1:
			size -= localBytes // it can stay on the stack
		default:
			size += localBytes
		}
	}
	return size
}

// keepEarlyExit narrows the copy to a first test and the short path from it to
// a return, and returns their bytes. The other path makes the call, which
// repeats the test, so nothing before the test may change any state.
func (c *callee) keepEarlyExit(limit int) (size int, ok bool) {
	head := ir.Entry
	clear(c.copied)
	for {
		if c.copied[head] || c.Loops().Of(head) != ir.NoBlock || slices.ContainsFunc(c.Insts(head), c.unrepeatable) {
			return 0, false
		}
		if c.copied[head] = true; c.only[head] == ir.NoEdge {
			break
		}
		size += c.bodySize(head)
		head = c.To(c.only[head])
	}
	if c.TermOp(head) != wasm.BrIf {
		return 0, false
	}
	size += c.BlockSize(head) + blockBytes + branchBytes
	for side, e := range c.Succs(head) {
		if exit, ok := c.exitSize(c.To(e), limit-size); ok {
			for b := c.To(e); b != ir.NoBlock; b = c.To(c.only[b]) {
				c.copied[b] = true
			}
			c.slow = c.Succs(head)[1-side]
			return size + exit, true
		}
	}
	return 0, false
}

func (c *callee) unrepeatable(v ir.Value) bool {
	return c.Effects(v)&(wasm.Observable&^wasm.AnyTrap) != 0
}

func (c *callee) bodySize(b ir.Block) (size int) {
	for _, v := range c.Insts(b) {
		size += c.InstSize(v)
	}
	return size
}

// exitSize returns the bytes of the straight path from b to a return, if there is one within limit.
func (c *callee) exitSize(b ir.Block, limit int) (size int, ok bool) {
	for ; b != ir.NoBlock && size <= limit; b = c.To(c.only[b]) {
		if size += 1 + c.bodySize(b); c.TermOp(b) == wasm.Return {
			return size, size <= limit
		}
	}
	return 0, false
}
