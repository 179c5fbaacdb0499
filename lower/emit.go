package lower

import (
	"maps"
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// emitter turns items into instructions. Until resolveLabels runs, a label is a
// scope's id, and an instruction that opens, divides or ends a scope has that id in Bits.
type emitter struct {
	*allocator
	code    wasm.Code
	states  []scopeState // by scope
	types   []wasm.ValType
	catches map[ir.Block][]wasm.Catch // by pad, once listed
}

// manyResults stands for the type of a function with several results. No other scope has it.
const manyResults = ^wasm.BlockType(0)

func (e *emitter) emit(a *allocator, fn *wasm.Func) {
	e.allocator = a
	e.code.Reset()
	e.code.Instrs = dense.Reserved(e.code.Instrs, len(e.items)*2/3)
	clear(e.catches)
	e.setResults()
	for _, it := range e.items {
		e.item(it)
	}
	e.tidy()
	e.resolveLabels()
	e.declareLocals(fn)
	e.code.Store(fn, e.options.KeepPositions)
}

func (e *emitter) setResults() {
	f := e.f
	for id := range e.scopes {
		s := &e.scopes[id]
		if result := e.sites[s.follow].result; result != ir.NoValue {
			s.result = wasm.ResultBlock(f.Type(result))
		} else if s.op == wasm.Block && f.IsHandler(s.follow) {
			catch := f.Insts(s.follow)[0]
			s.result, _ = handlerType(f, catch, caught(f, catch, e.uses))
		}
	}
	if results := f.Results(); len(results) == 1 {
		e.scopes[functionScope].result = wasm.ResultBlock(results[0])
	} else if len(results) > 1 {
		e.scopes[functionScope].result = manyResults
	}
}

func (e *emitter) write(in wasm.Instr) { e.code.Instrs = append(e.code.Instrs, in) }

func (e *emitter) item(it item) {
	switch it.kind {
	case opItem:
		e.op(it.value)
	case getItem:
		e.write(wasm.Instr{Op: wasm.LocalGet, A: e.local(it.value)})
	case setItem:
		e.write(wasm.Instr{Op: wasm.LocalSet, A: e.local(it.value)})
	case teeItem:
		e.write(wasm.Instr{Op: wasm.LocalTee, A: e.local(it.value)})
	case dropItem:
		e.write(wasm.Instr{Op: wasm.Drop})
	case eqzItem:
		e.write(wasm.Instr{Op: wasm.I32Eqz})
	case nodeItem:
		e.control(&e.nodes[it.id])
	case openItem:
		e.opener(scopeID(it.id))
	case closeItem:
		e.closeWrapper(scopeID(it.id))
	case hoistItem:
		e.copy(e.hoisted.Of(ir.Block(it.id)))
	}
}

func (e *emitter) op(v ir.Value) {
	in := e.f.Instr(v)
	if in.Op == wasm.ThrowRef && e.f.Module().Legacy {
		in.Op, in.A = wasm.Rethrow, uint32(e.sites[e.f.BlockOf(e.f.Arg(v, 0))].label)
	}
	if ir.IsConstOp(in.Op) && e.options.ShortConstants {
		if short, then := shortForm(in); then != 0 {
			e.write(short)
			in = wasm.Instr{Op: then}
		}
	}
	e.write(in)
}

// copy makes the copies all at once. Where one would overwrite another's source, they go through the stack.
func (e *emitter) copy(copies []pair) {
	const worthChecking = 16
	tangled := len(copies) > worthChecking
	for i := 0; i < len(copies) && !tangled; i++ {
		tangled = slices.ContainsFunc(copies[i+1:], func(later pair) bool {
			return e.f.BlockOf(later.arg) != ir.NoBlock && e.local(later.arg) == e.local(copies[i].param)
		})
	}
	for _, p := range copies {
		if e.f.BlockOf(p.arg) == ir.NoBlock {
			e.op(p.arg)
		} else {
			e.item(item{kind: getItem, value: p.arg})
		}
		if !tangled {
			e.item(item{kind: setItem, value: p.param})
		}
	}
	for i := len(copies) - 1; i >= 0 && tangled; i-- {
		e.item(item{kind: setItem, value: copies[i].param})
	}
}

func (e *emitter) control(n *node) {
	in := wasm.Instr{Pos: e.f.Instr(n.value).Pos, Bits: uint64(n.scope)}
	switch n.kind {
	case jumpNode:
		if e.copy(e.onEdge.Of(n.edge)); !n.falls {
			e.write(wasm.Instr{Op: wasm.Br, A: uint32(n.scope), Pos: in.Pos})
		}
		return
	case branchNode:
		e.branchIf(n)
		return
	case tableNode:
		e.table(n)
		return
	case ifNode:
		in.Op, in.Small = wasm.If, e.hint(n)
	case loopNode:
		in.Op = wasm.Loop
	case elseNode:
		in.Op = wasm.Else
	case catchNode:
		in.Op, in.A = e.f.Op(n.value), e.f.Instr(n.value).A
	default:
		in.Op = wasm.End
	}
	if in.Op != wasm.If && in.Op != wasm.Loop && !n.falls {
		e.proveUnreachable(e.scopes[n.scope].result)
	}
	e.write(in)
}

func (e *emitter) hint(n *node) uint8 {
	hint := e.f.Instr(n.value).Hint()
	if n.negated {
		hint = hint.Inverse()
	}
	return uint8(hint)
}

// proveUnreachable lets an arm that control never gets to the end of pass as yielding result.
func (e *emitter) proveUnreachable(result wasm.BlockType) {
	code := e.code.Instrs
	last := code[len(code)-1]
	if result == 0 || last.Op != wasm.End && last.Op != wasm.Delegate {
		return
	}
	switch inner := &e.scopes[last.Bits]; {
	case inner.result == result:
	case inner.op != wasm.If && inner.result == 0 && result != manyResults && inner.pad == ir.NoBlock && endsFlow(code[len(code)-2].Op):
		inner.result = result
	default:
		e.write(wasm.Instr{Op: wasm.Unreachable})
	}
}

// endsFlow reports whether validation takes the code after op to be unreachable.
func endsFlow(op wasm.Op) bool {
	switch op {
	case wasm.Br, wasm.BrTable, wasm.Return, wasm.Unreachable, wasm.Throw, wasm.ThrowRef, wasm.Rethrow:
		return true
	}
	return ir.IsTailCall(op)
}

func (e *emitter) branchIf(n *node) {
	in := wasm.Instr{Op: wasm.BrIf, A: uint32(n.scope), Small: e.hint(n), Pos: e.f.Instr(n.value).Pos}
	copies := e.onEdge.Of(n.edge)
	if len(copies) == 0 {
		e.write(in)
		return
	}
	id := uint64(e.newScope(scope{op: wasm.If}))
	e.write(wasm.Instr{Op: wasm.If, Small: in.Small, Pos: in.Pos, Bits: id})
	e.copy(copies)
	e.write(wasm.Instr{Op: wasm.Br, A: in.A, Pos: in.Pos})
	e.write(wasm.Instr{Op: wasm.End, Bits: id})
}

func (e *emitter) table(n *node) {
	f, cases := e.f, e.f.Cases(n.block)
	for len(cases) > 1 && cases[len(cases)-2] == cases[len(cases)-1] {
		cases = cases[:len(cases)-1]
	}
	e.write(wasm.Instr{Op: wasm.BrTable, A: uint32(len(e.code.Labels)), B: uint32(len(cases)), Pos: f.Instr(n.value).Pos})
	for _, c := range cases {
		to := f.To(f.Succs(n.block)[c])
		label := e.sites[to].label
		if e.sites[to].loop != noScope && e.sites[to].index <= e.sites[n.block].index {
			label = e.sites[to].loop
		}
		e.code.Labels = append(e.code.Labels, wasm.LabelIdx(label))
	}
}

func (e *emitter) opener(id scopeID) {
	in := wasm.Instr{Op: e.scopes[id].op, Bits: uint64(id)}
	if in.Op == wasm.TryTable {
		in.A = uint32(len(e.code.Catches))
		e.clauses(e.scopes[id].pad)
		in.B = uint32(len(e.code.Catches)) - in.A
	}
	e.write(in)
}

func (e *emitter) closeWrapper(id scopeID) {
	in := wasm.Instr{Op: wasm.End, Bits: uint64(id)}
	if s := &e.scopes[id]; s.delegates {
		if in.Op, in.A = wasm.Delegate, uint32(functionScope); s.pad != ir.NoBlock {
			in.A = uint32(e.sites[s.pad].label)
		}
	}
	e.write(in)
}

// resolveLabels turns scopes into depths and block types.
func (e *emitter) resolveLabels() {
	depth := uint32(0)
	e.states[functionScope].depth = 0
	label := func(id uint32) uint32 { return depth - e.states[id].depth }
	for i := range e.code.Instrs {
		switch in := &e.code.Instrs[i]; in.Op {
		case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
			for j := range e.code.Clauses(*in) {
				clause := &e.code.Clauses(*in)[j]
				clause.Label = wasm.LabelIdx(label(uint32(clause.Label)))
			}
			depth++
			e.states[in.Bits].depth, in.Bits = depth, uint64(e.scopes[in.Bits].result)
		case wasm.End:
			depth, in.Bits = depth-1, 0
		case wasm.Delegate:
			depth--
			in.A, in.Bits = label(in.A), 0
		case wasm.Else, wasm.CatchTag, wasm.CatchAll:
			in.Bits = 0
		case wasm.Br, wasm.BrIf, wasm.Rethrow:
			in.A = label(in.A)
		case wasm.BrTable:
			targets := e.code.Targets(*in)
			for j := range targets {
				targets[j] = wasm.LabelIdx(label(uint32(targets[j])))
			}
		}
	}
}

func (e *emitter) declareLocals(fn *wasm.Func) {
	e.types = dense.Cleared(e.types, len(e.colors))
	for _, c := range e.colors {
		e.types[c.index] = c.typ
	}
	relaxUnsetLocals(&e.code, e.types, e.numParams, e.f.Module().Features)
	fn.Locals = nil
	for _, t := range e.types[e.numParams:] {
		if len(fn.Locals) == 0 || dense.Last(fn.Locals).Type != t {
			fn.Locals = append(fn.Locals, wasm.LocalRun{Type: t})
		}
		dense.Last(fn.Locals).Count++
	}
	fn.LocalNames = maps.Clone(fn.LocalNames)
	maps.DeleteFunc(fn.LocalNames, func(i wasm.LocalIdx, _ string) bool { return int(i) >= e.numParams })
}
