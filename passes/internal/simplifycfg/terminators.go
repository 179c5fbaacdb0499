package simplifycfg

import (
	"cmp"
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// foldTerminators removes the edges that cannot be taken, and reports whether there were any.
func (c *cleaner) foldTerminators() bool {
	f, before := c.f, c.f.Edits()
	for _, b := range slices.Backward(f.Blocks()) {
		switch op := f.TermOp(b); {
		case op == wasm.BrIf || op == wasm.BrTable:
			c.foldBranch(b)
		case op == ir.OpPad:
			c.foldPad(b)
		case ir.IsCall(op) && f.Effects(f.Term(b))&wasm.Throws == 0:
			c.dropUnwind(b)
			c.w.Count("cleanup/call that cannot throw")
		}
	}
	return f.Edits() != before
}

func (c *cleaner) foldBranch(b ir.Block) {
	f := c.f
	if f.TermOp(b) == wasm.BrTable {
		c.joinCases(b)
	}
	succs := f.Succs(b)
	if x, known := f.IntValue(f.Arg(f.Term(b), 0)); known {
		f.KeepOnly(f.Taken(b, uint32(x)))
		c.w.Count("cleanup/constant branch")
	} else if len(succs) == 1 || len(succs) == 2 && f.SameTarget(succs[0], succs[1]) {
		f.KeepOnly(succs[0])
		c.w.Count("cleanup/one-way branch")
	}
}

// joinCases leaves a br_table one edge for each target and its arguments.
func (c *cleaner) joinCases(b ir.Block) {
	f, succs := c.f, c.f.Succs(b)
	c.cases = c.cases[:0]
	for i, e := range succs {
		if len(f.Preds(f.To(e))) > 1 {
			c.cases = append(c.cases, uint32(i))
		}
	}
	slices.SortFunc(c.cases, func(i, j uint32) int {
		if x, y := f.To(succs[i]), f.To(succs[j]); x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Or(slices.Compare(f.EdgeArgs(succs[i]), f.EdgeArgs(succs[j])), cmp.Compare(i, j))
	})
	var joined map[uint32]uint32
	for n, first := 1, 0; n < len(c.cases); n++ {
		if !f.SameTarget(succs[c.cases[first]], succs[c.cases[n]]) {
			first = n
			continue
		}
		if joined == nil {
			joined = map[uint32]uint32{}
		}
		joined[c.cases[n]] = c.cases[first]
	}
	if joined == nil {
		return
	}
	c.cases = append(c.cases[:0], f.Cases(b)...)
	for i, place := range c.cases {
		if first, ok := joined[place]; ok {
			c.cases[i] = first
		}
	}
	f.SetCases(b, c.cases)
}

// foldPad removes a last clause that only throws the exception on, and a pad with no clause.
func (c *cleaner) foldPad(pad ir.Block) {
	f := c.f
	handlers, unwind := f.Succs(pad), f.Unwind(pad)
	if unwind != ir.NoEdge {
		handlers = handlers[:len(handlers)-1]
	}
	if n := len(handlers); n > 0 && unwind == ir.NoEdge && onlyRethrows(f, f.To(handlers[n-1])) {
		f.RemoveEdge(handlers[n-1])
		c.w.Count("cleanup/handler that rethrows")
	}
	if len(f.Succs(pad)) > 0 {
		return
	}
	for _, e := range append(c.edges[:0], f.Preds(pad)...) {
		if from := f.From(e); ir.IsCall(f.TermOp(from)) {
			c.dropUnwind(from)
		} else {
			f.RemoveEdge(e)
		}
	}
}

func onlyRethrows(f *ir.Func, handler ir.Block) bool {
	catch := f.Insts(handler)[0]
	return len(f.Insts(handler)) == 1 && f.TermOp(handler) == wasm.ThrowRef && f.Unwind(handler) == ir.NoEdge &&
		f.Arg(f.Term(handler), 0) == f.Result(catch, f.NumResults(catch)-1)
}

// dropUnwind makes the call that ends b an ordinary instruction.
func (c *cleaner) dropUnwind(b ir.Block) {
	call := c.f.Term(b)
	c.f.KeepOnly(c.f.Succs(b)[0])
	c.f.Append(b, call)
}
