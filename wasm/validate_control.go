package wasm

// control checks the control, call, exception and global ops.
func (v *validator) control(in *Instr) {
	switch in.Op {
	case Nop:
	case Block, Loop, If, Try, TryTable:
		v.open(in)
	case Else, CatchTag, CatchAll:
		v.nextArm(in)
	case End, Delegate:
		v.end(in)
	case Br:
		v.popAll(v.carried(v.target(in.Label())))
		v.markUnreachable()
	case BrIf:
		v.pop(I32)
		v.mayBranch(in.Label())
	case BrTable:
		v.branchTable(in)
	case BrOnNull, BrOnNonNull, BrOnCast, BrOnCastFail:
		v.branchOnRef(in)
	case Return:
		v.popAll(v.carried(&v.frames[0]))
		v.markUnreachable()
	case ReturnCall, ReturnCallIndirect, ReturnCallRef:
		v.tailCall(in)
	case Unreachable, Throw, ThrowRef:
		v.applySignature(in)
		v.markUnreachable()
	case Rethrow:
		if op := v.target(in.Label()).op; op != CatchTag && op != CatchAll {
			v.fail("invalid rethrow label %d", in.A)
		}
		v.markUnreachable()
	case Call:
		if v.known(FuncSpace, in.A) {
			callee := v.m.FuncType(in.Func())
			v.popAll(callee.Params)
			v.pushAll(callee.Results)
		}
	case GlobalGet, GlobalSet:
		v.accessGlobal(in)
	case Drop:
		v.popAny()
	case Select:
		v.selectUntyped()
	default:
		v.applySignature(in)
	}
}

func (v *validator) open(in *Instr) {
	var params []ValType
	if index, ok := in.Block().Index(); ok {
		if v.features |= FeatureMultiValue; !v.typeOfKind(index, FuncKind) {
			return
		}
		params = v.m.Types[index].Params
	} else if in.Block() != 0 {
		v.valType(in.Block().Result())
	}
	switch in.Op {
	case If:
		v.pop(I32)
	case TryTable:
		for _, clause := range v.lists.Clauses(*in) {
			v.checkCatch(clause)
		}
		v.lists.Reset()
	}
	v.popAll(params)
	v.pushFrame(in.Op, in.Block())
	v.pushAll(params)
}

func (v *validator) checkCatch(clause Catch) {
	v.params = v.params[:0]
	if !clause.All && v.known(TagSpace, uint32(clause.Tag)) {
		v.params = append(v.params, v.m.TagType(clause.Tag).Params...)
	}
	if clause.WithRef {
		v.params = append(v.params, RefTo(HeapExn, false))
	}
	if want := v.carried(v.target(clause.Label)); !v.types.allSubtypes(v.params, want) {
		v.fail("type mismatch: a catch clause passes %v to a label that takes %v", v.params, want)
	}
}

// closeArm checks that the innermost construct has its results on the stack, and no more.
func (v *validator) closeArm() {
	f := v.top()
	_, results := v.signature(f)
	if v.popAll(results); len(v.operands) > v.floor {
		v.fail("type mismatch: %d more on the stack than the results %v", len(v.operands)-v.floor, results)
	}
	v.locals.forget(f.inits)
	f.unreachable = false
}

func (v *validator) nextArm(in *Instr) {
	f := v.top()
	if in.Op == Else && f.op != If || in.Op != Else && f.op != Try && f.op != CatchTag {
		v.fail("no matching construct is open")
	}
	v.closeArm()
	f.op = in.Op
	switch {
	case in.Op == Else:
		params, _ := v.signature(f)
		v.pushAll(params)
	case in.Op == CatchTag && v.known(TagSpace, in.A):
		v.pushAll(v.m.TagType(in.Tag()).Params)
	}
}

func (v *validator) end(in *Instr) {
	f := v.top()
	if in.Op == Delegate && f.op != Try {
		v.fail("no matching construct is open")
		return
	}
	v.closeArm()
	params, results := v.signature(f)
	if f.op == If && !v.types.allSubtypes(params, results) {
		v.fail("type mismatch: an if without else must turn %v into %v", params, results)
	}
	v.popFrame()
	v.pushAll(results)
	if in.Op == Delegate {
		v.target(in.Label())
	}
}

// mayBranch checks a branch that can fall through, which leaves the values with the label's types.
func (v *validator) mayBranch(label LabelIdx) {
	types := v.carried(v.target(label))
	v.popAll(types)
	v.pushAll(types)
}

func (v *validator) branchTable(in *Instr) {
	v.pop(I32)
	v.stamp++
	labels := v.lists.Targets(*in)
	arity := len(v.carried(v.target(labels[len(labels)-1])))
	for _, label := range labels {
		f := v.target(label)
		if f.stamp == v.stamp {
			continue
		}
		f.stamp = v.stamp
		types := v.carried(f)
		if len(types) != arity {
			v.fail("type mismatch: label %d takes %d values and the default takes %d", label, len(types), arity)
		}
		v.match(types)
	}
	v.lists.Reset()
	v.markUnreachable()
}

func (v *validator) branchOnRef(in *Instr) {
	var taken, remaining ValType
	switch in.Op {
	case BrOnNull:
		remaining = RefTo(v.popRef().Heap(), false)
	case BrOnNonNull:
		taken = RefTo(v.popRef().Heap(), false)
	case BrOnCast:
		taken, remaining = v.popCast(in)
	default:
		remaining, taken = v.popCast(in)
	}
	if taken == 0 {
		v.mayBranch(in.Label())
	} else if len(v.carried(v.target(in.Label()))) == 0 {
		v.fail("type mismatch: label %d does not take a reference", in.A)
	} else {
		v.push(taken)
		v.mayBranch(in.Label())
		v.popAny()
	}
	if remaining != 0 {
		v.push(remaining)
	}
}

// popCast returns the operand's type where the cast succeeds, and where it fails.
func (v *validator) popCast(in *Instr) (success, failure ValType) {
	from, to := in.CastTypes()
	v.valType(from)
	if v.valType(to); v.err != nil {
		return FuncRef, FuncRef
	}
	if !v.types.IsSubtype(to, from) {
		v.fail("type mismatch: %v is not a subtype of %v", to, from)
	}
	v.pop(from)
	return to, RefTo(from.Heap(), from.Nullable() && !to.Nullable())
}

func (v *validator) tailCall(in *Instr) {
	if v.applySignature(in); v.err != nil {
		return
	}
	callee := in.Type()
	if in.Op == ReturnCall {
		callee = v.m.Funcs[in.Func()].Type
	}
	if got, want := v.m.Types[callee].Results, v.carried(&v.frames[0]); !v.types.allSubtypes(got, want) {
		v.fail("type mismatch: the callee returns %v and the caller %v", got, want)
	}
	v.markUnreachable()
}

func (v *validator) selectUntyped() {
	v.pop(I32)
	b, a := v.popAny(), v.popAny()
	if a.IsRef() || b.IsRef() {
		v.fail("type mismatch: references need a result type")
	} else if a != b && a != unknown && b != unknown {
		v.fail("type mismatch: the arms are %v and %v", a, b)
	}
	v.push(max(a, b))
}
