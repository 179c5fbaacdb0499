package lift

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// depth is a frame's place in the stack of open constructs. The function's is zero.
type depth int32

// frame is an open construct.
type frame struct {
	op              wasm.Op
	params, results []wasm.ValType
	base            int // the stack's height below the parameters
	saved           int

	header   ir.Block  // of a loop
	pending  []ir.Edge // branches to the end, which has no block yet
	elseEdge ir.Edge

	handler depth     // the try that catches what is thrown here; zero if none does
	unwinds []ir.Edge // of a try: edges to its pad, which has no block yet
	pad     ir.Block
	caught  ir.Value // the exception in a legacy catch
	opener  int      // place of the opening instruction

	table ir.Block // the last br_table to name this frame,
	place uint32   // and this frame's place among its successors
}

func (l *Lifter) frame(label wasm.LabelIdx) *frame { return &l.frames[len(l.frames)-1-int(label)] }

func (l *Lifter) push(op wasm.Op, params, results []wasm.ValType) *frame {
	x := frame{op: op, params: params, results: results, base: len(l.stack), saved: len(l.saved)}
	if l.block != ir.NoBlock {
		x.base -= len(params)
	}
	if len(l.frames) > 0 {
		x.handler = dense.Last(l.frames).handler
	}
	l.frames = slices.Grow(l.frames, 1)[:len(l.frames)+1]
	slot := dense.Last(l.frames)
	x.pending, x.unwinds = slot.pending[:0], slot.unwinds[:0]
	*slot = x
	return slot
}

// structure lifts in if it opens, divides or closes a construct.
func (l *Lifter) structure(at int, in *wasm.Instr) bool {
	switch in.Op {
	case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
		l.open(at, in)
	case wasm.Else:
		l.elseArm()
	case wasm.CatchTag, wasm.CatchAll:
		l.catchArm(in)
	case wasm.End, wasm.Delegate:
		l.close(in)
	default:
		return false
	}
	return true
}

func (l *Lifter) open(at int, in *wasm.Instr) {
	f := l.f
	var cond ir.Value
	if in.Op == wasm.If && l.block != ir.NoBlock {
		cond = l.pop()
	}
	params, results := l.m.BlockSignature(in.Block())
	x := l.push(in.Op, params, results)
	x.opener = at
	if l.block == ir.NoBlock {
		return
	}
	switch in.Op {
	case wasm.Loop:
		x.header = f.NewBlock(ir.NoBlock)
		f.Jump(l.block, x.header, l.take(len(params))...)
		l.enter(x.header, params)
	case wasm.If:
		f.SetTerm(l.block, f.Make(wasm.Instr{Op: wasm.BrIf, Small: in.Small, Pos: in.Pos}, 0, cond))
		from := l.block
		l.proceed()
		x.elseEdge = f.AddEdge(from, ir.NoBlock)
		l.saved = append(l.saved, l.top(len(params))...)
	case wasm.Try, wasm.TryTable:
		x.handler = l.handlerIn(at, in)
	}
}

// proceed goes on in a new block that only the current one leads to.
func (l *Lifter) proceed() {
	next := l.f.NewBlock(ir.NoBlock)
	l.f.AddEdge(l.block, next)
	l.block = next
}

// enter goes on in b, and pushes its new parameters.
func (l *Lifter) enter(b ir.Block, params []wasm.ValType) {
	l.block = b
	l.path++
	for _, t := range params {
		l.stack = append(l.stack, l.f.AddParam(b, t))
	}
}

// leaveArm ends one arm of x with a branch to x's end.
func (l *Lifter) leaveArm(x *frame) {
	if l.block != ir.NoBlock {
		x.pending = append(x.pending, l.f.Jump(l.block, ir.NoBlock, l.top(len(x.results))...))
	}
	l.block, l.stack = ir.NoBlock, l.stack[:x.base]
}

func (l *Lifter) elseArm() {
	x := dense.Last(l.frames)
	l.leaveArm(x)
	if x.elseEdge != ir.NoEdge {
		l.enter(l.f.NewBlock(ir.NoBlock), nil)
		l.f.Attach(x.elseEdge, l.block)
		l.stack = append(l.stack, l.saved[x.saved:]...)
		x.elseEdge = ir.NoEdge
	}
}

func (l *Lifter) close(in *wasm.Instr) {
	f, x := l.f, dense.Last(l.frames)
	if x.elseEdge != ir.NoEdge {
		f.Redirect(x.elseEdge, ir.NoBlock, l.saved[x.saved:]...)
		x.pending = append(x.pending, x.elseEdge)
	}
	l.saved, l.frames = l.saved[:x.saved], l.frames[:len(l.frames)-1]
	l.closeTry(x)
	switch {
	case len(x.pending) > 0:
		l.leaveArm(x)
		l.merge(x)
	case l.block == ir.NoBlock:
		l.stack = l.stack[:x.base]
	}
	if len(l.frames) == 0 && l.block != ir.NoBlock {
		l.exit(in.Pos)
	}
}

func (l *Lifter) merge(x *frame) {
	f := l.f
	if b := f.NewBlock(ir.NoBlock); len(x.pending) == 1 {
		l.enter(b, nil)
		l.stack = append(l.stack, f.EdgeArgs(x.pending[0])...)
		f.Redirect(x.pending[0], b)
	} else {
		l.enter(b, x.results)
		for _, e := range x.pending {
			f.Attach(e, b)
		}
	}
}

func (l *Lifter) exit(pos uint32) {
	l.f.SetTerm(l.block, l.f.Make(wasm.Instr{Op: wasm.Return, Pos: pos}, 0, l.top(len(l.f.Results()))...))
	l.block = ir.NoBlock
}

// edgeTo adds an edge from the current block to x's label, with operands from the top of the stack.
func (l *Lifter) edgeTo(x *frame) {
	if x.op == wasm.Loop {
		l.f.AddEdge(l.block, x.header, l.top(len(x.params))...)
	} else {
		x.pending = append(x.pending, l.f.AddEdge(l.block, ir.NoBlock, l.top(len(x.results))...))
	}
}

func (l *Lifter) branch(in *wasm.Instr) {
	term := wasm.Instr{Op: in.Op, Small: in.Small, Pos: in.Pos}
	switch {
	case in.Op == wasm.BrIf:
		l.f.SetTerm(l.block, l.f.Make(term, 0, l.pop()))
		l.edgeTo(l.frame(in.Label()))
		l.proceed()
		return
	case in.Op == wasm.BrTable:
		l.f.SetTerm(l.block, l.f.Make(term, 0, l.pop()))
		l.table(l.code.Targets(*in))
	case in.Op == wasm.Return || int(in.Label()) == len(l.frames)-1:
		l.exit(in.Pos)
	default:
		l.f.SetTerm(l.block, l.f.Make(term, 0))
		l.edgeTo(l.frame(in.Label()))
	}
	l.block = ir.NoBlock
}

// table gives a br_table one edge for each distinct label.
func (l *Lifter) table(labels []wasm.LabelIdx) {
	l.cases = l.cases[:0]
	for _, label := range labels {
		x := l.frame(label)
		if x.table != l.block {
			x.table, x.place = l.block, uint32(len(l.f.Succs(l.block)))
			l.edgeTo(x)
		}
		l.cases = append(l.cases, x.place)
	}
	l.f.SetCases(l.block, l.cases)
}
