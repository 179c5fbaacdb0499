package compress

import (
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/wasm"
)

// block names a basic block of stack code. The entry is zero.
type block uint32

// flow is the control-flow graph of a body.
type flow struct {
	extents []extent // by block
	succs   dense.Groups[block, block]
	labels  []label
}

// extent is the instructions from start up to end.
type extent struct{ start, end int }

// label is an open construct.
type label struct {
	target, after block
	other         block // an if that has had no else yet, plus one
	pad           block // where an exception goes from inside; zero if it leaves the function
	outerPad      block
}

func (g *flow) newBlock() block {
	g.extents = append(g.extents, extent{})
	return block(len(g.extents) - 1)
}

// find builds the graph. An exception may go to any handler around the place that throws it.
func (g *flow) find(code *wasm.Code) {
	g.extents = g.extents[:0]
	g.succs.Reset()
	at, exit := g.newBlock(), g.newBlock()
	g.labels = append(g.labels[:0], label{target: exit, after: exit})
	target := func(depth wasm.LabelIdx) block { return g.labels[len(g.labels)-1-int(depth)].target }
	for i := range code.Instrs {
		in, top := &code.Instrs[i], dense.Last(g.labels)
		next, falls := block(0), !stackcode.Diverts(in.Op)
		switch op := in.Op; {
		case stackcode.Opens(op):
			l := label{after: g.newBlock(), pad: top.pad, outerPad: top.pad}
			l.target, next = l.after, g.newBlock()
			switch op {
			case wasm.Loop:
				l.target = next
			case wasm.If:
				l.other = at + 1
			case wasm.Try, wasm.TryTable:
				l.pad = g.newBlock()
				l.other = l.pad + 1
				g.throw(l.pad, top.pad)
				for _, clause := range code.Clauses(*in) {
					g.succs.Add(l.pad, target(clause.Label))
				}
			}
			g.labels = append(g.labels, l)
		case stackcode.Divides(op):
			next, falls, top.pad = g.newBlock(), false, top.outerPad
			g.succs.Add(at, top.after)
			if g.succs.Add(top.other-1, next); op == wasm.Else {
				top.other = 0
			}
		case stackcode.Closes(op):
			if next = top.after; top.other != 0 {
				g.succs.Add(top.other-1, next)
			}
			dense.Pop(&g.labels)
		case op == wasm.BrTable:
			for _, depth := range code.Targets(*in) {
				g.succs.Add(at, target(depth))
			}
		case op.Info().Imm == wasm.ImmLabel && op != wasm.Rethrow, op == wasm.BrOnCast, op == wasm.BrOnCastFail:
			g.succs.Add(at, target(in.Label()))
		case top.pad != 0 && (ir.IsCall(op) || op.Info().Effects&wasm.Throws != 0):
			g.throw(at, top.pad)
		case falls:
			continue
		}
		if next == 0 {
			next = g.newBlock()
		}
		if falls {
			g.succs.Add(at, next)
		}
		g.extents[at].end, g.extents[next] = i+1, extent{i + 1, i + 1}
		at = next
	}
	g.succs.Seal(len(g.extents))
}

func (g *flow) throw(from, pad block) {
	if pad != 0 {
		g.succs.Add(from, pad)
	}
}
