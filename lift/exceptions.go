package lift

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// tryExit says how the body of a legacy try ends.
type tryExit struct {
	op    wasm.Op
	label wasm.LabelIdx // of a delegate
}

// findTryExits looks ahead, since the calls in a try's body must know where they unwind to.
func (l *Lifter) findTryExits() {
	l.exits = dense.Cleared(l.exits, len(l.code.Instrs))
	var open []int
	for at, in := range l.code.Instrs[:len(l.code.Instrs)-1] {
		switch in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
			open = append(open, at)
		case wasm.CatchTag, wasm.CatchAll:
			l.exits[*dense.Last(open)].op = in.Op
		case wasm.Delegate:
			l.exits[dense.Pop(&open)] = tryExit{in.Op, in.Label()}
		case wasm.End:
			dense.Pop(&open)
		}
	}
}

// handlerIn returns the handler for the body of the try that was just opened.
func (l *Lifter) handlerIn(at int, in *wasm.Instr) depth {
	catches := in.B > 0
	if in.Op == wasm.Try {
		if len(l.exits) == 0 {
			l.findTryExits()
		}
		if exit := l.exits[at]; exit.op == wasm.Delegate {
			return l.frame(exit.label + 1).handler
		}
		catches = l.exits[at].op != 0
	}
	if catches {
		return depth(len(l.frames) - 1)
	}
	return l.frame(1).handler
}

func (l *Lifter) call(v ir.Value) {
	from, handler := l.block, dense.Last(l.frames).handler
	if handler == 0 {
		l.f.Append(from, v)
		return
	}
	l.f.SetTerm(from, v)
	l.proceed()
	l.unwind(from, handler)
}

func (l *Lifter) unwind(from ir.Block, handler depth) {
	if handler != 0 {
		x := &l.frames[handler]
		x.unwinds = append(x.unwinds, l.f.AddEdge(from, ir.NoBlock))
	}
}

// makePad gives x a pad, if anything in its body can throw.
func (l *Lifter) makePad(x *frame) {
	if len(x.unwinds) == 0 {
		return
	}
	x.pad = l.f.NewBlock(ir.NoBlock)
	l.f.SetTerm(x.pad, l.f.Make(wasm.Instr{Op: ir.OpPad}, 0))
	for _, e := range x.unwinds {
		l.f.Attach(e, x.pad)
	}
	x.unwinds = x.unwinds[:0]
}

// enterHandler adds a clause to x's pad, goes on in its handler, and pushes the payload.
func (l *Lifter) enterHandler(x *frame, catch wasm.Instr) {
	f := l.f
	l.block = x.pad
	l.proceed()
	l.results = l.results[:0]
	if catch.Op == wasm.CatchTag {
		l.results = append(l.results, l.m.TagType(catch.Tag()).Params...)
	} else {
		x.pad = ir.NoBlock // nothing gets past this clause
	}
	v := f.MakeMulti(catch, append(l.results, l.m.CaughtType()))
	f.Append(l.block, v)
	for i := range l.results {
		l.stack = append(l.stack, f.Result(v, i))
	}
	x.caught = f.Result(v, len(l.results))
}

func (l *Lifter) catchArm(in *wasm.Instr) {
	x := dense.Last(l.frames)
	l.leaveArm(x)
	l.makePad(x)
	x.handler = l.frame(1).handler
	if x.pad != ir.NoBlock {
		l.path++
		l.enterHandler(x, *in)
	}
}

// closeTry finishes the pad of x, which was just popped.
func (l *Lifter) closeTry(x *frame) {
	if x.op == wasm.TryTable {
		l.makePad(x)
		block, height := l.block, len(l.stack)
		for _, clause := range l.code.Clauses(l.code.Instrs[x.opener]) {
			if x.pad != ir.NoBlock {
				l.clause(x, clause)
				l.stack = l.stack[:height]
			}
		}
		l.block = block
	}
	if x.pad != ir.NoBlock {
		l.unwind(x.pad, dense.Last(l.frames).handler)
	}
}

func (l *Lifter) clause(x *frame, clause wasm.Catch) {
	catch := wasm.Instr{Op: wasm.CatchTag, A: uint32(clause.Tag), Pos: l.code.Instrs[x.opener].Pos}
	if clause.All {
		catch.Op, catch.A = wasm.CatchAll, 0
	}
	l.enterHandler(x, catch)
	if clause.WithRef {
		l.stack = append(l.stack, x.caught)
	}
	l.f.SetTerm(l.block, l.f.Make(wasm.Instr{Op: wasm.Br}, 0))
	l.edgeTo(l.frame(clause.Label))
}
