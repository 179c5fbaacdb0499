package lift

import (
	"wopt/ir"
	"wopt/wasm"
)

// branchOnReference lifts the br_on ops as a test and a br_if. Each side narrows
// the reference with a cast that the test guards.
func (l *Lifter) branchOnReference(in *wasm.Instr) {
	f, ref := l.f, l.pop()
	var test ir.Value
	if in.Op == wasm.BrOnNull || in.Op == wasm.BrOnNonNull {
		test = l.onReference(wasm.Instr{Op: wasm.RefIsNull, Pos: in.Pos}, ref)
	} else {
		_, to := in.CastTypes()
		test = f.Emit(l.block, wasm.Instr{Op: wasm.RefTest, A: uint32(to), Pos: in.Pos}, wasm.I32, ref)
	}
	from, height := l.block, len(l.stack)
	branchesIfTrue := in.Op == wasm.BrOnNull || in.Op == wasm.BrOnCast
	f.SetTerm(from, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: in.Pos}, 0, test))

	l.proceed()
	l.pushNarrowed(in, ref, branchesIfTrue)
	f.SetTerm(l.block, f.Make(wasm.Instr{Op: wasm.Br, Pos: in.Pos}, 0))
	l.edgeTo(l.frame(in.Label()))

	l.block, l.stack = from, l.stack[:height]
	l.proceed()
	l.pushNarrowed(in, ref, !branchesIfTrue)
	if !branchesIfTrue {
		f.SwapSuccs(from)
	}
}

// pushNarrowed pushes ref as in leaves it when its test has the given outcome.
func (l *Lifter) pushNarrowed(in *wasm.Instr, ref ir.Value, outcome bool) {
	_, to := in.CastTypes()
	isCast := in.Op == wasm.BrOnCast || in.Op == wasm.BrOnCastFail
	switch {
	case outcome && !isCast:
		return
	case outcome:
		ref = l.f.Emit(l.block, wasm.Instr{Op: wasm.RefCast, A: uint32(to), Pos: in.Pos}, to, ref)
		l.f.Guard(ref)
	case l.f.Type(ref).Nullable() && (!isCast || to.Nullable()):
		ref = l.onReference(wasm.Instr{Op: wasm.RefAsNonNull, Pos: in.Pos}, ref)
		l.f.Guard(ref)
	}
	l.stack = append(l.stack, ref)
}
