package stackcode

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// LocalSet is a set of locals. Those from 63 up share one bit, which liveness never clears.
type LocalSet uint64

const highLocals LocalSet = 1 << 63

// Only returns the set that holds the local.
func Only(local wasm.LocalIdx) LocalSet { return 1 << min(local, 63) }

// Liveness tells, at each instruction of a body, which locals may yet be read.
type Liveness struct {
	// Before holds the locals that are live before each instruction.
	Before []LocalSet
	// Caught holds, for each instruction, the locals that a handler around it may read.
	Caught []LocalSet

	labels []liveLabel
}

type liveLabel struct {
	target    LocalSet // live where a branch to the label lands
	after     LocalSet // live after the construct
	otherwise LocalSet // live where an if goes on a false condition
	caught    LocalSet
}

// maxSweeps bounds the walks over a body; each carries liveness round one more back edge.
const maxSweeps = 12

// Find computes the liveness of code.
func (l *Liveness) Find(code *wasm.Code, nesting *Nesting) {
	l.Before, l.Caught = dense.Cleared(l.Before, len(code.Instrs)), dense.Cleared(l.Caught, len(code.Instrs))
	for range maxSweeps {
		if !l.sweep(code, nesting) {
			return
		}
	}
	for i := range l.Before {
		l.Before[i], l.Caught[i] = ^LocalSet(0), ^LocalSet(0)
	}
}

// sweep walks backwards once, and reports whether a loop's head gained a local.
func (l *Liveness) sweep(code *wasm.Code, nesting *Nesting) (changed bool) {
	var live, caught LocalSet
	l.labels = l.labels[:0]
	for i := len(code.Instrs) - 1; i >= 0; i-- {
		switch in := &code.Instrs[i]; {
		case in.Op > wasm.LocalTee:
		case in.Op == wasm.LocalGet:
			live |= Only(in.Local())
		case in.Op == wasm.LocalSet || in.Op == wasm.LocalTee:
			live &^= Only(in.Local())
		case Closes(in.Op):
			caught = l.enter(code, nesting.Partner(i), live, caught)
		case Divides(in.Op):
			top := dense.Last(l.labels)
			if in.Op == wasm.Else {
				top.otherwise = live
			} else {
				caught |= live
			}
			live = top.after
		case Opens(in.Op):
			top := dense.Pop(&l.labels)
			if in.Op == wasm.If {
				live |= top.otherwise
			}
			changed = changed || in.Op == wasm.Loop && live|highLocals != l.Before[i]
			caught = top.caught
		default:
			live = l.branch(code, in, live)
		}
		live |= caught | highLocals
		l.Before[i], l.Caught[i] = live, caught
	}
	return changed
}

// enter steps backwards into the construct that opens at opener, and returns what its handlers read.
func (l *Liveness) enter(code *wasm.Code, opener int, live, caught LocalSet) LocalSet {
	label := liveLabel{target: live, after: live, otherwise: live, caught: caught}
	switch {
	case opener == Body:
	case code.Instrs[opener].Op == wasm.Loop:
		label.target = l.Before[opener]
	case code.Instrs[opener].Op == wasm.TryTable:
		for _, clause := range code.Clauses(code.Instrs[opener]) {
			caught |= l.at(clause.Label) | highLocals
		}
	}
	l.labels = append(l.labels, label)
	return caught
}

func (l *Liveness) at(label wasm.LabelIdx) LocalSet {
	return l.labels[len(l.labels)-1-int(label)].target
}

func (l *Liveness) branch(code *wasm.Code, in *wasm.Instr, live LocalSet) LocalSet {
	if Diverts(in.Op) {
		live = 0
	}
	switch in.Op {
	case wasm.Br, wasm.BrIf, wasm.BrOnNull, wasm.BrOnNonNull, wasm.BrOnCast, wasm.BrOnCastFail:
		live |= l.at(in.Label())
	case wasm.BrTable:
		for _, label := range code.Targets(*in) {
			live |= l.at(label)
		}
	}
	return live
}
