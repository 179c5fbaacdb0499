package inline

import (
	"slices"

	"wopt/internal/analysis/consteval"
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// callee is a function as one call would run it: with what that call's constant
// arguments settle, and so with only some of its blocks.
type callee struct {
	ir.Func
	loaded   bool
	uses     []uint32
	frame    int // the most values live at once; negative until it is measured
	pressure pressure

	values consteval.Values
	copied []bool    // by block
	only   []ir.Edge // by block: the one edge that it can take, if known
	sizes  []int     // by block: the bytes left of it

	paths []pathFacts // by block
	saved ir.Value    // if only fast paths are copied: the read of a global that they write
}

func (c *callee) load(m *ir.Module, index wasm.FuncIdx) {
	if !c.loaded || c.Index() != index {
		c.Load(m, index)
		c.loaded, c.uses, c.frame = true, c.CountUses(c.uses), -1
	}
}

// specialize works out what the arguments of call, an instruction of f, settle.
// It returns the bytes by which inlining would grow f.
func (c *callee) specialize(f *ir.Func, call ir.Value) (growth int) {
	c.values.Reset(&c.Func)
	c.copied, c.only, c.saved = dense.Cleared(c.copied, c.NumBlocks()), dense.Cleared(c.only, c.NumBlocks()), ir.NoValue
	c.sizes = dense.Cleared(c.sizes, c.NumBlocks())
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
			c.sizes[b] = c.visit(b)
			growth += c.sizes[b]
			if c.TermOp(b) == wasm.Return {
				returns++
			}
		}
	}
	if growth -= returns; returns > 1 {
		growth += bytecost.Block + (returns-1)*bytecost.Branch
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
				size += min(wasm.ConstI64(int64(bits)).Size(), bytecost.LocalAccess)
			}
		}
	}
	if e := c.values.Taken(b); e != ir.NoEdge {
		c.only[b], c.copied[c.To(e)] = e, true
		if c.TermOp(b) != wasm.Br {
			size -= c.InstSize(c.Term(b)) + bytecost.LocalAccess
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
			size += min(uses, 2) * (f.Instr(arg).Size() - bytecost.LocalAccess)
		case f.Local(arg) != ir.NoLocal || f.BlockOf(arg) != f.BlockOf(call):
		case uses == 1 && len(c.Blocks()) == 1:
			size -= bytecost.LocalAccess // it can stay on the stack
		default:
			size += bytecost.LocalAccess
		}
	}
	return size
}
