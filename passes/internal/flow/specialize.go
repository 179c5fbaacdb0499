package flow

import (
	"slices"

	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// specialize rewrites a function by what its values can be.
func (a *analysis) specialize(b *body) {
	f := b.f
	for _, block := range slices.Clone(f.Blocks()) {
		if b.passed[block] >= 0 {
			a.prune(b, block)
		}
	}
	f.RemoveUnreachable()
	var insts []ir.Value
	for _, block := range f.Blocks() {
		insts = insts[:0]
		for v := range program.Instructions(f, block) {
			if int(v) < len(b.insts) {
				a.sharpen(&b.insts[v])
			}
			for i, arg := range f.Args(v) {
				f.SetArg(v, i, a.known(b, arg, &insts))
			}
			insts = append(insts, v)
		}
		insts = insts[:len(insts)-1]
		for _, e := range f.Succs(block) {
			for i, arg := range f.EdgeArgs(e) {
				if !f.IsPad(block) {
					f.SetEdgeArg(e, i, a.known(b, arg, &insts))
				}
			}
		}
		f.SetInsts(block, insts)
	}
}

// prune removes what follows an instruction that never finishes, and the edges that are never taken.
func (a *analysis) prune(b *body, block ir.Block) {
	f, succs := b.f, b.f.Succs(block)
	if passed := int(b.passed[block]); passed < len(f.Insts(block)) {
		if passed+1 < len(f.Insts(block)) || f.TermOp(block) != wasm.Unreachable {
			a.w.Count("flow/unreachable")
		}
		program.Cut(f, block, passed+1)
		return
	}
	if !slices.ContainsFunc(succs, func(e ir.Edge) bool { return !b.taken[e] }) {
		return
	}
	a.w.Count("flow/branch")
	switch some := slices.IndexFunc(succs, func(e ir.Edge) bool { return b.taken[e] }); {
	case some < 0:
		program.Cut(f, block, len(f.Insts(block)))
	case f.TermOp(block) == wasm.BrIf:
		f.KeepOnly(succs[some])
	case f.TermOp(block) == wasm.BrTable:
		cases := slices.Clone(f.Cases(block))
		for i, c := range cases {
			if !b.taken[succs[c]] {
				cases[i] = uint32(some)
			}
		}
		f.SetCases(block, cases)
	default: // a call that can only throw
		never := f.NewBlock(block)
		program.Cut(f, never, 0)
		f.Redirect(succs[0], never)
	}
}

// known returns the constant or the global that v always is, or v. It appends what it makes to insts.
func (a *analysis) known(b *body, v ir.Value, insts *[]ir.Value) ir.Value {
	f := b.f
	in, ok := a.only(a.setOf(b, v))
	switch {
	case !ok || f.IsConst(v) || f.Instr(v).Unplaced() == in:
		return v
	case in.Op == wasm.RefNull:
		v = program.Zero(f, f.Type(v))
	case in.Op != wasm.GlobalGet:
		v = f.Const(in)
	case a.p.Subtyping.IsSubtype(a.p.Globals[in.A].Type, f.Type(v)):
		v = f.Make(in, a.p.Globals[in.A].Type)
		*insts = append(*insts, v)
	default:
		return v
	}
	a.w.Count("flow/constant")
	return v
}

// sharpen makes a call direct, narrows a cast, or guards a check that cannot fail.
func (a *analysis) sharpen(in *instruction) {
	if in.body == nil {
		return
	}
	b, f := in.body, in.body.f
	instr, args := f.Instr(in.v), f.Args(in.v)
	switch op := instr.Op; {
	case op == wasm.RefCast:
		if a.passes(a.setOf(b, args[0]), instr.ValType()) {
			f.Guard(in.v)
		}
		a.narrow(in, a.setOf(b, in.v))
	case op == wasm.RefTest:
		a.narrow(in, a.nodes[in.slot].set)
	case op == wasm.RefEq:
		if answer, decided := a.only(a.setOf(b, in.v)); decided {
			f.Replace(in.v, f.Const(answer)) // everywhere, since its operands may become one object
			return
		}
		for _, x := range slices.Concat(a.lists[a.setOf(b, args[0])], a.lists[a.setOf(b, args[1])]) {
			a.distinct[x] = true
		}
	case op == wasm.Call || op == wasm.ReturnCall || op >= wasm.NumOps:
	case ir.IsCall(op) || ir.IsTailCall(op):
		a.callDirectly(in)
	case op.Info().Effects&wasm.AnyTrap == wasm.TrapNullReference && op != wasm.ThrowRef:
		if x := a.setOf(b, args[0]); x != empty && !a.hasNull(x) {
			f.Guard(in.v)
		}
	}
}

// narrow makes a cast or a test name the least type of the objects that pass it. A
// type that is never allocated then goes, and a test of a final type is faster.
func (a *analysis) narrow(in *instruction, passing set) {
	f, objects := in.body.f, a.nonNull(passing)
	if len(objects) == 0 || a.isHosts(objects[0]) {
		return
	}
	least := objects[0]
	for a.atoms[least].kind != cone || !a.covers(least, objects[len(objects)-1]) {
		least = a.atoms[least].parent
	}
	instr := f.Instr(in.v)
	t := wasm.RefTo(a.atoms[least].heap, instr.ValType().Nullable())
	if _, defined := instr.ValType().Heap().Defined(); !defined || t == instr.ValType() {
		return
	}
	a.w.Count("flow/narrow cast")
	instr.A = uint32(t)
	if f.Rewrite(in.v, instr, f.Arg(in.v, 0)); instr.Op == wasm.RefCast {
		f.SetType(in.v, t)
	}
}

func (a *analysis) callDirectly(in *instruction) {
	f := in.body.f
	instr, args := f.Instr(in.v), f.Args(in.v)
	var table *fixedTable
	if !isCallRef(instr.Op) {
		table = a.fixed[instr.B]
	}
	var target wasm.FuncIdx
	found, mayTrap := false, !isCallRef(instr.Op) && table == nil
	for _, x := range a.lists[a.targets(in)] {
		info := &a.atoms[x]
		callee, ok := info.constant.Func(), info.kind == function
		if info.kind == number {
			callee, ok = table.call(a.p, info.constant.Bits, instr.Type())
		} else if !ok && x != null {
			return
		}
		switch {
		case !ok:
			mayTrap = true
		case found && callee != target:
			return
		default:
			target, found = callee, true
		}
	}
	if !found || mayTrap && a.p.Untaken == 0 {
		return
	}
	a.w.Count("flow/direct call")
	direct := wasm.Instr{Op: wasm.Call, A: uint32(target)}
	if ir.IsTailCall(instr.Op) {
		direct.Op = wasm.ReturnCall
	}
	f.Rewrite(in.v, direct, args[:len(args)-1]...)
}
