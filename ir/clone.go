package ir

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// Duplicate returns a new instruction like v, which belongs to src, with the
// given operands. Src may be f. The caller gives a br_table its cases.
func (f *Func) Duplicate(src *Func, v Value, args ...Value) Value {
	x := src.values[v]
	dup := f.Make(x.Instr, x.typ, args...)
	f.values[dup].results, f.values[dup].guarded = x.results, x.guarded
	if x.results > 1 {
		for i := range int(x.results) {
			f.Make(wasm.Instr{Op: OpResult, A: uint32(i)}, src.Type(src.Result(v, i)))
		}
	}
	if src == f {
		f.values[dup].local = x.local
	}
	return dup
}

// Cloner copies blocks within a function, and then restores SSA form. Clone
// some blocks, attach edges to the clones as you like, and call Finish.
type Cloner struct {
	f         *Func
	variables Variables
	variable  []Variable // by original value
	latest    []Value    // by original value: its copy in the newest clone of its block
	args      []Value
}

// Reset starts afresh on f.
func (c *Cloner) Reset(f *Func) {
	c.f = f
	c.variables.Reset(f)
	c.variable, c.latest = c.variable[:0], c.latest[:0]
}

// CanClone reports whether b may be cloned: it plays no part in exception handling.
func (f *Func) CanClone(b Block) bool {
	return b != Entry && !f.IsHandler(b) && (f.Branches(b) || len(f.Succs(b)) == 0)
}

// Clone returns a copy of b, laid out after near, with b's successors and no predecessor.
func (c *Cloner) Clone(b, near Block) Block {
	f, clone := c.f, c.cloneBody(b, near)
	f.SetTerm(clone, f.Duplicate(f, f.Term(b), c.mapped(b, f.Args(f.Term(b)))...))
	for _, e := range f.Succs(b) {
		f.AddEdge(clone, f.To(e), c.mapped(b, f.EdgeArgs(e))...)
	}
	if f.TermOp(b) == wasm.BrTable {
		f.SetCases(clone, f.Cases(b))
	}
	return clone
}

// CloneAlong is Clone for the block that e leaves, but the copy always goes where e does.
func (c *Cloner) CloneAlong(e Edge, near Block) Block {
	b := c.f.From(e)
	clone := c.cloneBody(b, near)
	c.f.Jump(clone, c.f.To(e), c.mapped(b, c.f.EdgeArgs(e))...)
	return clone
}

func (c *Cloner) cloneBody(b, near Block) Block {
	f := c.f
	c.variable, c.latest = dense.Grown(c.variable, f.NumValues()), dense.Grown(c.latest, f.NumValues())
	clone := f.NewBlock(near)
	for _, p := range f.Params(b) {
		dup := f.AddParam(clone, f.Type(p))
		f.SetLocal(dup, f.Local(p))
		c.record(p, b, dup, clone)
	}
	for _, v := range f.Insts(b) {
		dup := f.Duplicate(f, v, c.mapped(b, f.Args(v))...)
		f.Append(clone, dup)
		for i := range f.NumResults(v) {
			c.record(f.Result(v, i), b, f.Result(dup, i), clone)
		}
	}
	return clone
}

func (c *Cloner) record(v Value, b Block, dup Value, clone Block) {
	if c.variable[v] == 0 {
		c.variable[v] = c.variables.Declare(c.f.Type(v), c.f.Local(v))
		c.variables.Define(c.variable[v], b, v)
	}
	c.variables.Define(c.variable[v], clone, dup)
	c.latest[v] = dup
}

func (c *Cloner) mapped(b Block, args []Value) []Value {
	c.args = c.args[:0]
	for _, arg := range args {
		if c.f.BlockOf(arg) == b {
			arg = c.latest[arg]
		}
		c.args = append(c.args, arg)
	}
	return c.args
}

// Finish makes each use of a cloned value see the copy that ran last, and removes unreachable blocks.
func (c *Cloner) Finish() {
	f := c.f
	repair := func(b Block, args []Value) {
		for i, arg := range args {
			if int(arg) < len(c.variable) && c.variable[arg] != 0 && f.BlockOf(arg) != b {
				args[i] = c.variables.Use(c.variable[arg], b)
			}
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			repair(b, f.Args(v))
		}
		repair(b, f.Args(f.Term(b)))
		for _, e := range f.Succs(b) {
			repair(b, f.EdgeArgs(e))
		}
	}
	c.variables.Resolve()
}
