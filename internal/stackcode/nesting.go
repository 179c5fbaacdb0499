package stackcode

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// Opens reports whether op opens a construct.
func Opens(op wasm.Op) bool {
	return op == wasm.Block || op == wasm.Loop || op == wasm.If || op == wasm.Try || op == wasm.TryTable
}

// Closes reports whether op closes a construct.
func Closes(op wasm.Op) bool { return op == wasm.End || op == wasm.Delegate }

// Divides reports whether op ends one arm of a construct and starts the next.
func Divides(op wasm.Op) bool { return op == wasm.Else || op == wasm.CatchTag || op == wasm.CatchAll }

// IsTailCall reports whether op calls a function in place of the running one.
func IsTailCall(op wasm.Op) bool {
	return op == wasm.ReturnCall || op == wasm.ReturnCallIndirect || op == wasm.ReturnCallRef
}

// Diverts reports whether control never passes from op to the next instruction.
func Diverts(op wasm.Op) bool {
	switch op {
	case wasm.Unreachable, wasm.Br, wasm.BrTable, wasm.Return, wasm.Throw, wasm.ThrowRef, wasm.Rethrow:
		return true
	}
	return IsTailCall(op)
}

// Nesting pairs the instructions that open and close a body's constructs.
type Nesting struct {
	partner []int32
	open    []int32
}

// Body is the partner of a function's final end.
const Body = -1

// Find pairs the instructions of code.
func (n *Nesting) Find(code *wasm.Code) {
	n.partner = dense.Cleared(n.partner, len(code.Instrs))
	n.open = append(n.open[:0], Body)
	for i := range code.Instrs {
		switch op := code.Instrs[i].Op; {
		case op > wasm.Delegate:
		case Opens(op):
			n.open = append(n.open, int32(i))
		case Closes(op):
			opener := dense.Pop(&n.open)
			n.partner[i] = opener
			if opener != Body {
				n.partner[opener] = int32(i)
			}
		}
	}
}

// Partner returns the other end of the construct that instruction i opens or closes.
func (n *Nesting) Partner(i int) int { return int(n.partner[i]) }
