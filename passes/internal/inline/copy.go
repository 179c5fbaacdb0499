package inline

import (
	"wopt/internal/debuginfo/position"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/wasm"
)

// site is a call that has been taken out of the end of its block.
type site struct {
	call    ir.Value
	block   ir.Block
	tail    bool
	pad     ir.Block // where its exceptions go, if the caller catches them
	padArgs []ir.Value
}

// copier copies a callee into its caller.
type copier struct {
	site
	f      *ir.Func
	callee *callee
	table  *position.Table
	value  []ir.Value // by the callee's
	block  []ir.Block
	locals ir.Local // added to each of the callee's
	exits  []ir.Edge
	slow   ir.Block
	args   []ir.Value
	hints  *hint.Func
}

// inline ends the site's block with a copy of the callee. Unless the call is a
// tail call, it returns an empty block in which the call's results are defined.
func (c *copier) inline(f *ir.Func, callee *callee, s site) ir.Block {
	c.site, c.f, c.callee, c.exits, c.slow = s, f, callee, c.exits[:0], ir.NoBlock
	c.value, c.block = dense.Cleared(c.value, callee.NumValues()), dense.Cleared(c.block, callee.NumBlocks())
	c.locals = f.NewLocals(int(callee.NewLocals(0)-1)) - 1
	c.makeBlocks()
	for _, b := range callee.Blocks() {
		if callee.copied[b] {
			c.terminator(b, c.insts(b))
		}
	}
	done := hint.Inlining{Call: s.call, Partial: c.slow != ir.NoBlock}
	if done.Partial {
		c.slowPath()
	}
	if !s.tail {
		done.Rest = c.joinExits()
	}
	c.hints.Inline(done, c.value, c.block)
	return done.Rest
}

// joinExits returns a new block, to which the copy returns.
func (c *copier) joinExits() ir.Block {
	f, s := c.f, c.site
	rest := f.NewBlock(s.block)
	for i := range f.NumResults(s.call) {
		result := f.Result(s.call, i)
		if len(c.exits) == 1 {
			f.Replace(result, f.EdgeArg(c.exits[0], i))
		} else {
			f.Replace(result, f.AddParam(rest, f.Type(result)))
		}
	}
	if len(c.exits) == 1 {
		f.Redirect(c.exits[0], rest)
		return rest
	}
	for _, e := range c.exits {
		f.Attach(e, rest)
	}
	return rest
}

// makeBlocks makes the copy's blocks in the callee's layout, with their parameters.
func (c *copier) makeBlocks() {
	f, callee := c.f, c.callee
	c.block[ir.Entry] = c.site.block
	for i, p := range callee.Params(ir.Entry) {
		if c.value[p] = f.Arg(c.call, i); callee.uses[p] > 1 && f.Local(c.value[p]) == ir.NoLocal && !f.IsConst(c.value[p]) {
			c.define(p, c.value[p])
		}
	}
	for b := ir.Entry + 1; int(b) < callee.NumBlocks(); b++ {
		if callee.copied[b] {
			c.block[b] = f.NewBlock(c.site.block)
			for _, p := range callee.Params(b) {
				c.define(p, f.AddParam(c.block[b], callee.Type(p)))
			}
		}
	}
}

func (c *copier) define(v, dup ir.Value) {
	c.value[v] = dup
	if local := c.callee.Local(v); local != ir.NoLocal {
		c.f.SetLocal(dup, c.locals+local)
	}
}

// mapped returns the copies of some of the callee's values, until it is next called.
func (c *copier) mapped(values []ir.Value) []ir.Value {
	c.args = c.args[:0]
	for _, v := range values {
		if c.callee.IsConst(v) {
			c.value[v] = c.f.Const(c.callee.Instr(v))
		}
		c.args = append(c.args, c.value[v])
	}
	return c.args
}

// instr returns an instruction of the callee, with its position in the caller.
func (c *copier) instr(v ir.Value) wasm.Instr {
	in := c.callee.Instr(v)
	in.Pos = c.table.Inlined(c.f.Instr(c.call).Pos, in.Pos)
	return in
}

func (c *copier) duplicate(v ir.Value) ir.Value {
	dup := c.f.Duplicate(&c.callee.Func, v, c.mapped(c.callee.Args(v))...)
	if c.table != nil {
		c.f.Rewrite(dup, c.instr(v), c.f.Args(dup)...)
	}
	for i := range c.f.NumResults(dup) {
		c.define(c.callee.Result(v, i), c.f.Result(dup, i))
	}
	return dup
}

// insts copies the instructions of b, and returns the block in which they end.
func (c *copier) insts(b ir.Block) ir.Block {
	at := c.block[b]
	for _, v := range c.callee.Insts(b) {
		if bits, known := c.callee.values.Get(v); known {
			c.value[v] = c.f.Int(c.callee.Type(v), bits)
		} else {
			at = c.emit(at, c.duplicate(v))
		}
	}
	return at
}

// emit appends v to the block at, and returns the block that goes on after it.
// That is a new one if v can throw to the caller's handlers.
func (c *copier) emit(at ir.Block, v ir.Value) ir.Block {
	f := c.f
	if c.pad == ir.NoBlock || !ir.IsCall(f.Op(v)) || f.Effects(v)&wasm.Throws == 0 {
		f.Append(at, v)
		return at
	}
	next := f.NewBlock(at)
	f.SetTerm(at, v)
	f.AddEdge(at, next)
	c.unwind(at)
	return next
}

func (c *copier) unwind(at ir.Block) {
	if c.pad != ir.NoBlock {
		c.f.AddEdge(at, c.pad, c.padArgs...)
	}
}

// terminator ends the block at as the callee's b ends.
func (c *copier) terminator(b, at ir.Block) {
	f, callee := c.f, c.callee
	term, op := callee.Term(b), callee.TermOp(b)
	switch {
	case callee.only[b] != ir.NoEdge:
		f.SetTerm(at, f.Make(wasm.Instr{Op: wasm.Br, Pos: c.instr(term).Pos}, 0))
		c.edge(callee.only[b], at)
	case op == wasm.Return && !c.tail:
		c.exits = append(c.exits, f.Jump(at, ir.NoBlock, c.mapped(callee.Args(term))...))
	case ir.IsTailCall(op):
		c.leaveBy(at, c.instr(term), c.mapped(callee.Args(term)))
	default:
		f.SetTerm(at, c.duplicate(term))
		for _, e := range callee.Succs(b) {
			c.edge(e, at)
		}
		if op == wasm.BrTable {
			f.SetCases(at, callee.Cases(b))
		}
		if c.throwsOut(b) {
			c.unwind(at)
		}
	}
}

// edge copies e. If its target is not copied, it leads to the call itself.
func (c *copier) edge(e ir.Edge, at ir.Block) {
	f, to := c.f, c.callee.To(e)
	if c.callee.copied[to] {
		f.AddEdge(at, c.block[to], c.mapped(c.callee.EdgeArgs(e))...)
		return
	}
	if c.slow == ir.NoBlock {
		c.slow = f.NewBlock(at)
	}
	f.AddEdge(at, c.slow)
}

func (c *copier) slowPath() {
	f := c.f
	if saved := c.callee.saved; saved != ir.NoValue {
		restore := c.instr(saved)
		restore.Op = wasm.GlobalSet
		f.Emit(c.slow, restore, 0, c.value[saved])
	}
	in := f.Instr(c.call)
	in.Op = wasm.ReturnCall
	c.leaveBy(c.slow, in, append(c.args[:0], f.Args(c.call)...))
}

// throwsOut reports whether an exception from the terminator of b leaves the callee.
func (c *copier) throwsOut(b ir.Block) bool {
	callee := c.callee
	if callee.Unwind(b) != ir.NoEdge {
		return false
	}
	if op, succs := callee.TermOp(b), callee.Succs(b); op != ir.OpPad {
		return op == wasm.Throw || op == wasm.ThrowRef
	} else if len(succs) > 0 {
		return callee.Op(callee.Insts(callee.To(*dense.Last(succs)))[0]) != wasm.CatchAll
	}
	return true
}

var plainCalls = map[wasm.Op]wasm.Op{
	wasm.ReturnCall:         wasm.Call,
	wasm.ReturnCallIndirect: wasm.CallIndirect,
	wasm.ReturnCallRef:      wasm.CallRef,
}

// leaveBy ends the block at with a tail call of the callee. It stays one only
// in place of another: otherwise it must come back, under the caller's handlers.
func (c *copier) leaveBy(at ir.Block, tailCall wasm.Instr, args []ir.Value) {
	f, m := c.f, c.f.Module()
	if c.tail {
		f.SetTerm(at, f.Make(tailCall, 0, args...))
		return
	}
	t := tailCall.Type()
	if tailCall.Op == wasm.ReturnCall {
		t = m.Funcs[tailCall.Func()].Type
	}
	tailCall.Op = plainCalls[tailCall.Op]
	call := f.MakeMulti(tailCall, m.Types[t].Results, args...)
	exit := f.Jump(c.emit(at, call), ir.NoBlock)
	for i := range f.NumResults(call) {
		f.AddEdgeArg(exit, f.Result(call, i))
	}
	c.exits = append(c.exits, exit)
}
