package flow

import (
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// begin connects an instruction to the graph, once control has reached it.
func (a *analysis) begin(in *instruction) {
	b, f := in.body, in.body.f
	instr, args, result := f.Instr(in.v), f.Args(in.v), b.node(in.v)
	if unwind := f.Unwind(f.BlockOf(in.v)); unwind != ir.NoEdge && in.v == f.Term(f.BlockOf(in.v)) {
		a.take(b, unwind)
	}
	switch op := instr.Op; {
	case op == wasm.Br || op == ir.OpPad:
		for _, e := range f.Succs(f.BlockOf(in.v)) {
			a.take(b, e)
		}
	case op == wasm.Return:
		a.beginReturn(in)
	case ir.IsCall(op) || ir.IsTailCall(op):
		a.beginCall(in)
	case stackcode.IsAllocation(op):
		a.beginAllocation(in)
	case program.IsAccess(op):
		a.beginAccess(in)
	case op == wasm.RefCast:
		a.connectOnly(b.node(args[0]), result, instr.ValType())
	case op == wasm.RefAsNonNull:
		a.connectOnly(b.node(args[0]), result, notNull)
	case op == wasm.RefI31:
		a.add(result, a.make(a.cones[wasm.HeapI31]))
	case op == wasm.RefTest:
		in.slot = a.newNodes(1)
		a.connectOnly(b.node(args[0]), in.slot, instr.ValType())
		a.watch(in.slot, in)
		a.watchOperands(in)
	case op == wasm.Select || op == wasm.SelectT, op == wasm.BrIf || op == wasm.BrTable, op == wasm.RefIsNull || op == wasm.RefEq, isArithmetic(op):
		a.watchOperands(in)
	case !a.beginItemAccess(in):
		a.beginUnknown(in)
	}
}

func (a *analysis) watchOperands(in *instruction) {
	for _, arg := range in.body.f.Args(in.v) {
		if !in.body.f.IsConst(arg) {
			a.watch(in.body.node(arg), in)
		}
	}
}

// beginUnknown treats an instruction as it would a call of the host.
func (a *analysis) beginUnknown(in *instruction) {
	b, f := in.body, in.body.f
	for _, arg := range f.Args(in.v) {
		a.expose(b.node(arg), f.Type(arg))
	}
	for i := range f.NumResults(in.v) {
		a.supply(b.node(f.Result(in.v, i)), f.Type(f.Result(in.v, i)))
	}
}

// beginItemAccess connects an op on a global, a table or a tag, and reports whether in is one.
func (a *analysis) beginItemAccess(in *instruction) bool {
	b, f := in.body, in.body.f
	instr, args, result := f.Instr(in.v), f.Args(in.v), b.node(in.v)
	switch item := node(instr.A); instr.Op {
	case wasm.GlobalGet:
		a.connect(a.global(instr.Global()), result)
	case wasm.GlobalSet:
		in.slot = a.globals + item
		a.connect(b.node(args[0]), in.slot)
	case wasm.TableGet:
		a.connect(a.tables+item, result)
	case wasm.TableSet, wasm.TableFill:
		a.connect(b.node(args[1]), a.tables+item)
	case wasm.TableGrow:
		a.connect(b.node(args[0]), a.tables+item)
		a.supply(result, f.Type(in.v))
	case wasm.TableCopy:
		a.connect(a.tables+node(instr.B), a.tables+item)
	case wasm.TableInit:
		a.connect(a.elems+node(instr.B), a.tables+item)
	case wasm.Throw:
		for i, arg := range args {
			a.connect(b.node(arg), a.payloads[instr.A]+node(i))
		}
	case wasm.CatchTag:
		last := f.NumResults(in.v) - 1
		for i := range last {
			a.connect(a.payloads[instr.A]+node(i), b.node(f.Result(in.v, i)))
		}
		a.add(b.node(f.Result(in.v, last)), a.of(host))
	default:
		return false
	}
	return true
}

// global returns the node of g, whose initializer now counts.
func (a *analysis) global(g wasm.GlobalIdx) node {
	if block := a.globalInits[g]; block != ir.NoBlock {
		a.enter(a.init, block)
	}
	return a.globals + node(g)
}

// update brings an instruction's results and edges up to date with its operands.
func (a *analysis) update(in *instruction) {
	b, f := in.body, in.body.f
	args, result := f.Args(in.v), b.node(in.v)
	switch op := f.Op(in.v); {
	case op == wasm.BrIf || op == wasm.BrTable:
		a.updateBranch(in)
	case op == wasm.Select || op == wasm.SelectT:
		zero, other := a.outcomes(a.setOf(b, args[2]))
		if other {
			a.add(result, a.setOf(b, args[0]))
		}
		if zero {
			a.add(result, a.setOf(b, args[1]))
		}
	case op == wasm.RefIsNull:
		x := a.setOf(b, args[0])
		a.addTruth(result, len(a.nonNull(x)) > 0, a.hasNull(x))
	case op == wasm.RefTest:
		a.addTruth(result, !a.passes(a.setOf(b, args[0]), f.Instr(in.v).ValType()), a.nodes[in.slot].set != empty)
	case op == wasm.RefEq:
		x, y := a.setOf(b, args[0]), a.setOf(b, args[1])
		_, one := a.only(x)
		a.addTruth(result, x != empty && y != empty && (x != y || !one), a.overlap(x, y))
	case ir.IsCall(op) || ir.IsTailCall(op):
		a.updateCall(in)
	case program.IsAccess(op):
		a.updateAccess(in)
	case isArithmetic(op):
		a.updateArithmetic(in)
	}
}

func (a *analysis) updateBranch(in *instruction) {
	b, f := in.body, in.body.f
	block := f.BlockOf(in.v)
	for _, x := range a.lists[a.setOf(b, f.Arg(in.v, 0))] {
		if x != a.anyNumber {
			a.take(b, f.Taken(block, uint32(a.atoms[x].constant.Bits)))
			continue
		}
		for _, e := range f.Succs(block) {
			a.take(b, e)
		}
	}
}

// outcomes reports whether a condition may be zero, and whether it may be anything else.
func (a *analysis) outcomes(condition set) (zero, other bool) {
	for _, x := range a.lists[condition] {
		unknown, isZero := x == a.anyNumber, a.atoms[x].constant.Bits == 0
		zero, other = zero || unknown || isZero, other || unknown || !isZero
	}
	return zero, other
}

func (a *analysis) addTruth(n node, mayFail, mayHold bool) {
	if mayFail {
		a.add(n, a.of(a.constant(wasm.ConstI32(0))))
	}
	if mayHold {
		a.add(n, a.of(a.constant(wasm.ConstI32(1))))
	}
}

// passes reports whether every value in x is sure to have the type t.
func (a *analysis) passes(x set, t wasm.ValType) bool {
	target := a.cones[t.Heap()]
	for _, one := range a.nonNull(x) {
		if target == noAtom || !a.covers(target, one) {
			return false
		}
	}
	return t.Nullable() || !a.hasNull(x)
}

// only returns the instruction that yields the one value in x, if there is just one.
func (a *analysis) only(x set) (wasm.Instr, bool) {
	switch list := a.lists[x]; {
	case len(list) != 1:
		return wasm.Instr{}, false
	case list[0] == null:
		return wasm.Instr{Op: wasm.RefNull}, true
	default:
		in := a.atoms[list[0]].constant
		return in, in.Op != 0
	}
}
