package narrow

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// rewrite gives each chosen value an i32 twin, and converts where the two widths meet.
func (n *narrower) rewrite() {
	f := n.f
	n.twin = dense.Cleared(n.twin, f.NumValues())
	n.locals = f.NewLocals(0) - 1
	f.NewLocals(int(n.locals))
	for _, b := range f.Blocks() {
		for _, p := range f.Params(b) {
			if n.chosen(p) {
				n.pair(p, f.AddParam(b, wasm.I32))
			}
		}
	}
	for _, b := range f.Blocks() {
		n.rewriteBlock(b)
	}
	for _, b := range f.Blocks() {
		f.RemoveParams(b, n.chosen)
	}
}

func (n *narrower) pair(v, twin ir.Value) {
	n.w.Count("narrow/to-i32")
	n.twin[v] = twin
	if local := n.f.Local(v); local != ir.NoLocal && n.f.Local(twin) == ir.NoLocal {
		n.f.SetLocal(twin, local+n.locals)
	}
}

func (n *narrower) rewriteBlock(b ir.Block) {
	f := n.f
	n.out = n.out[:0]
	for _, v := range f.Insts(b) {
		switch {
		case n.chosen(v):
			n.rewriteChosen(v)
		case f.Op(v) == wasm.I32WrapI64 && n.chosen(f.Arg(v, 0)):
			f.Replace(v, n.twin[f.Arg(v, 0)])
		default:
			n.widenOperands(v)
			n.out = append(n.out, v)
		}
	}
	n.widenOperands(f.Term(b))
	pos := f.Instr(f.Term(b)).Pos
	for _, e := range f.Succs(b) {
		params := f.Params(f.To(e))
		for i, arg := range f.EdgeArgs(e) {
			if n.chosen(params[i]) {
				f.AddEdgeArg(e, n.low(arg, pos))
			} else if n.chosen(arg) {
				f.SetEdgeArg(e, i, n.whole(arg, pos))
			}
		}
	}
	f.SetInsts(b, n.out)
}

func (n *narrower) rewriteChosen(v ir.Value) {
	f := n.f
	in := f.Instr(v)
	in.Op, in.Align = n.nodes[v].op, min(in.Align, 2)
	var args [3]ir.Value
	for i, arg := range f.Args(v) {
		switch args[i] = arg; {
		case n.nodes[v].op.Info().Width == 0 && f.Type(arg) == wasm.I64:
			args[i] = n.low(arg, in.Pos)
		case n.chosen(arg):
			args[i] = n.whole(arg, in.Pos)
		}
	}
	twin := args[0]
	if in.Op != wasm.Nop {
		if twin = n.emit(in, wasm.I32, args[:len(f.Args(v))]...); f.Guarded(v) {
			f.Guard(twin)
		}
	}
	if f.Type(v) == wasm.I32 {
		f.Replace(v, twin)
	} else {
		n.pair(v, twin)
	}
}

var narrowStores = [...]wasm.Op{wasm.I64Store8: wasm.I32Store8, wasm.I64Store16: wasm.I32Store16, wasm.I64Store32: wasm.I32Store}

func (n *narrower) widenOperands(v ir.Value) {
	f, in := n.f, n.f.Instr(v)
	for i, arg := range f.Args(v) {
		switch {
		case !n.chosen(arg):
		case i == 1 && takesEither(in.Op):
			in.Op = narrowStores[in.Op]
			f.Rewrite(v, in, f.Arg(v, 0), n.twin[arg])
		default:
			f.SetArg(v, i, n.whole(arg, in.Pos))
		}
	}
}

// low returns the low half of the i64 v.
func (n *narrower) low(v ir.Value, pos uint32) ir.Value {
	f := n.f
	switch {
	case n.chosen(v):
		return n.twin[v]
	case f.IsConst(v):
		return f.Int(wasm.I32, f.Instr(v).Bits)
	case isExtension(f.Op(v)):
		return f.Arg(v, 0)
	}
	return n.emit(wasm.Instr{Op: wasm.I32WrapI64, Pos: pos}, wasm.I32, v)
}

// whole rebuilds the chosen value v from its twin.
func (n *narrower) whole(v ir.Value, pos uint32) ir.Value {
	return n.emit(wasm.Instr{Op: n.extension(v), Pos: pos}, wasm.I64, n.twin[v])
}

func (n *narrower) emit(in wasm.Instr, t wasm.ValType, args ...ir.Value) ir.Value {
	v := n.f.Make(in, t, args...)
	n.out = append(n.out, v)
	return v
}
