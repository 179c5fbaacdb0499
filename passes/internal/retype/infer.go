package retype

import (
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

func (r *retyper) enqueue(b *body) {
	if !b.queued {
		b.queued, r.queue = true, append(r.queue, b)
	}
}

// infer raises types from the bottom until every flow fits.
func (r *retyper) infer() {
	for _, b := range r.bodies {
		r.enqueue(b)
	}
	for len(r.queue) > 0 {
		b := r.queue[0]
		b.queued, r.queue = false, r.queue[1:]
		r.visit(b)
	}
}

// typeOf returns the type of v so far, or zero.
func (r *retyper) typeOf(b *body, v ir.Value) wasm.ValType {
	switch t := b.f.Type(v); {
	case b.f.Op(v) == wasm.RefNull:
		return wasm.RefTo(r.p.BottomHeap(t.Heap()), true)
	case !t.IsRef() || b.f.IsConst(v) || int(v) >= len(b.types):
		return t
	}
	return b.types[v]
}

func (r *retyper) visit(b *body) {
	f := b.f
	if b.init == nil {
		for i, p := range f.Params(ir.Entry) {
			b.types[p] = r.read(b, &r.signatureOf(f.Index()).params[i])
		}
	}
	for _, block := range b.blocks() {
		for v := range program.Instructions(f, block) {
			r.flows(b, v, func(from wasm.ValType, to *slot, _ int) { r.raise(to, from) })
			for i := range f.NumResults(v) {
				if result := f.Result(v, i); f.Type(result).IsRef() {
					b.types[result] = r.result(b, v, i)
				}
			}
		}
		for _, e := range f.Succs(block) {
			for i, p := range f.Params(f.To(e)) {
				t := r.join(b.types[p], r.typeOf(b, f.EdgeArg(e, i)))
				if t != b.types[p] && t.IsRef() && f.Dominators().Place(f.To(e)) <= f.Dominators().Place(block) {
					r.enqueue(b)
				}
				b.types[p] = t
			}
		}
	}
}

// receiver returns the type through which operand i of v is accessed. It fails if the operand holds no object.
func (r *retyper) receiver(b *body, v ir.Value, i int) (wasm.TypeIdx, bool) {
	return r.typeOf(b, b.f.Arg(v, i)).Heap().Defined()
}

// isAccess reports whether op names the type of the struct or array that is its first operand.
func isAccess(op wasm.Op) bool { return program.IsAccess(op) && op != wasm.ArrayLen }

// accessed returns the field that the access v names, or nil if it has no object.
func (r *retyper) accessed(b *body, v ir.Value) *field {
	in := b.f.Instr(v)
	t, ok := r.receiver(b, v, 0)
	if !ok {
		return nil
	}
	if r.p.Types[t].Kind == wasm.ArrayKind {
		in.B = 0
	}
	return r.access(t, in.B, in.Op.Info().Effects&wasm.WritesHeap != 0)
}

// result returns the type of v's i'th result, which is a reference.
func (r *retyper) result(b *body, v ir.Value, i int) wasm.ValType {
	f := b.f
	in, declared := f.Instr(v), f.Type(f.Result(v, i))
	switch in.Op {
	case wasm.Call, wasm.CallIndirect, wasm.CallRef:
		return r.read(b, &r.callee(in).results[i])
	case wasm.GlobalGet:
		return r.read(b, &r.globals[in.A])
	case wasm.StructGet, wasm.ArrayGet:
		if x := r.accessed(b, v); x != nil {
			return r.read(b, &x.slot)
		}
		return 0
	case wasm.SelectT:
		return r.join(r.typeOf(b, f.Arg(v, 0)), r.typeOf(b, f.Arg(v, 1)))
	case wasm.RefCast, wasm.RefAsNonNull, wasm.AnyConvertExtern, wasm.ExternConvertAny:
		switch operand := r.typeOf(b, f.Arg(v, 0)); {
		case operand == 0:
			return 0
		case in.Op == wasm.RefCast:
			return r.meet(operand, in.ValType())
		case in.Op == wasm.RefAsNonNull:
			return operand.WithNull(false)
		default:
			return declared.WithNull(operand.Nullable())
		}
	}
	return declared
}

// meet returns the type of the values that have both types. Heap types form trees, so two apart share no object.
func (r *retyper) meet(a, b wasm.ValType) wasm.ValType {
	heap := r.p.BottomHeap(a.Heap())
	if r.p.Subtyping.IsSubheap(a.Heap(), b.Heap()) {
		heap = a.Heap()
	} else if r.p.Subtyping.IsSubheap(b.Heap(), a.Heap()) {
		heap = b.Heap()
	}
	return wasm.RefTo(heap, a.Nullable() && b.Nullable())
}

// noOperand stands for the source of a flow that is not among the instruction's operands.
const noOperand = -1

// flows shows each reference that v moves into a slot, with the operand that it is.
func (r *retyper) flows(b *body, v ir.Value, visit func(from wasm.ValType, to *slot, operand int)) {
	f := b.f
	in := f.Instr(v)
	operand := func(i int, to *slot) {
		if arg := f.Arg(v, i); f.Type(arg).IsRef() {
			visit(r.typeOf(b, arg), to, i)
		}
	}
	other := func(from wasm.ValType, to *slot) {
		if to.declared.IsRef() {
			visit(from, to, noOperand)
		}
	}
	switch op := in.Op; {
	case op >= wasm.NumOps:
	case op == wasm.Return && b.init != nil:
		operand(0, r.initialized(*b.init))
	case op == wasm.Return:
		for i := range f.Args(v) {
			operand(i, &r.signatureOf(f.Index()).results[i])
		}
	case ir.IsCall(op) || ir.IsTailCall(op):
		callee := r.callee(in)
		for i := range callee.params {
			operand(i, &callee.params[i])
		}
		if op == wasm.CallRef || op == wasm.ReturnCallRef {
			operand(len(callee.params), r.constant(wasm.RefTo(wasm.DefinedHeap(in.Type()), true)))
		}
		for i := 0; ir.IsTailCall(op) && i < len(callee.results); i++ {
			other(r.read(b, &callee.results[i]), &r.signatureOf(f.Index()).results[i])
		}
	case op == wasm.GlobalSet:
		operand(0, &r.globals[in.A])
	case op == wasm.StructNew:
		for i := range f.Args(v) {
			operand(i, &r.fields[in.A][i].slot)
		}
	case op == wasm.StructNewDefault || op == wasm.ArrayNewDefault:
		for i := range r.fields[in.A] {
			x := &r.fields[in.A][i]
			other(wasm.RefTo(r.p.BottomHeap(x.declared.Heap()), true), &x.slot)
		}
	case op == wasm.ArrayNew || op == wasm.ArrayNewFixed:
		for i := range f.Args(v) {
			operand(i, &r.fields[in.A][0].slot)
		}
	case op == wasm.ArrayNewElem:
		other(r.p.Elems[in.B].Type, &r.fields[in.A][0].slot)
	case isAccess(op):
		switch x := r.accessed(b, v); {
		case x == nil:
		case op == wasm.StructSet:
			operand(1, &x.slot)
		case op == wasm.ArraySet || op == wasm.ArrayFill:
			operand(2, &x.slot)
		case op == wasm.ArrayInitElem:
			other(r.p.Elems[in.B].Type, &x.slot)
		case op == wasm.ArrayCopy:
			if source, ok := r.receiver(b, v, 2); ok {
				other(r.read(b, &r.fields[source][0].slot), &x.slot)
			}
		}
	case op == wasm.TableSet || op == wasm.TableFill:
		operand(1, r.constant(r.p.Tables[in.A].Type))
	case op == wasm.TableGrow:
		operand(0, r.constant(r.p.Tables[in.A].Type))
	case op == wasm.TableCopy:
		other(r.p.Tables[in.B].Type, r.constant(r.p.Tables[in.A].Type))
	case op == wasm.TableInit:
		other(r.p.Elems[in.B].Type, r.constant(r.p.Tables[in.A].Type))
	case op == wasm.Throw:
		for i, t := range r.p.TagType(in.Tag()).Params {
			operand(i, r.constant(t))
		}
	}
}

func (r *retyper) initialized(init program.Initializer) *slot {
	switch init.Space {
	case wasm.GlobalSpace:
		return &r.globals[init.Index]
	case wasm.TableSpace:
		return r.constant(r.p.Tables[init.Index].Type)
	}
	return r.constant(r.p.Elems[init.Index].Type)
}
