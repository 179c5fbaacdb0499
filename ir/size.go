package ir

import (
	"wopt/internal/cost/bytecost"
	"wopt/wasm"
)

// Size estimates how many bytes f takes once lowered.
func (f *Func) Size() int {
	size := 0
	for _, b := range f.Blocks() {
		size += f.BlockSize(b)
	}
	return size
}

// BlockSize estimates how many bytes b takes once lowered.
func (f *Func) BlockSize(b Block) int {
	size := 0
	for _, v := range f.Insts(b) {
		size += f.InstSize(v)
	}
	size += f.InstSize(f.Term(b))
	for _, e := range f.Succs(b) {
		for _, arg := range f.EdgeArgs(e) {
			if f.IsConst(arg) {
				size += f.values[arg].Size() + bytecost.LocalAccess
			}
		}
	}
	return size
}

// InstSize estimates the bytes of v with its operands. A value that came
// through a local is taken to need one again; any other stays on the stack.
func (f *Func) InstSize(v Value) int {
	x := &f.values[v]
	size := 0
	switch x.Op {
	case wasm.Br:
		size = 1 // it often falls through
	case wasm.BrIf:
		size = 3
	case wasm.BrTable:
		size = 2 + int(x.B) + 3*len(f.Succs(x.block))
	case OpPad:
		size = 3
	default:
		size = x.Size()
	}
	for _, arg := range f.Args(v) {
		switch a := &f.values[arg]; {
		case IsConstOp(a.Op):
			size += a.Size()
		case a.local != NoLocal || a.block != x.block || a.Op == OpParam:
			size += bytecost.LocalAccess
		}
	}
	return size
}
