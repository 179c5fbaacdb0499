package flow

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// liveness marks what can affect the run. It follows operands within a function, and the graph's edges backwards between slots.
type liveness struct {
	*analysis
	// waiting holds, for a slot that is not live yet, the work that follows if it comes to be.
	waiting map[node][]demand
	demands []demand
	slots   []node
}

// demand asks for a value, or for an instruction's effects alone.
type demand struct {
	body        *body
	v           ir.Value
	effectsOnly bool
}

// removeDeadValues removes the instructions that cannot affect the run, and stores zero where nothing will read.
func (a *analysis) removeDeadValues() {
	l := &liveness{analysis: a, waiting: map[node][]demand{}}
	l.eachBlock(l.markRoots)
	for _, n := range a.exposed {
		l.markSlot(n)
	}
	l.drain()
	l.eachBlock(l.sweep)
	a.p.DropGlobals(func(g wasm.GlobalIdx) bool { return !a.nodes[a.globals+node(g)].live })
}

func (l *liveness) eachBlock(visit func(b *body, block ir.Block)) {
	for _, init := range l.p.Initializers {
		if l.init.passed[init.Block] >= 0 {
			visit(l.init, init.Block)
		}
	}
	for _, b := range l.bodies {
		if b != nil {
			for _, block := range b.f.Blocks() {
				visit(b, block)
			}
		}
	}
}

func (l *liveness) markRoots(b *body, block ir.Block) {
	f := b.f
	if b.used == nil {
		b.used, b.kept = make([]bool, f.NumValues()), make([]bool, f.NumValues())
	}
	for _, v := range f.Insts(block) {
		op, effects := f.Op(v), f.Effects(v)
		switch stays := (demand{b, v, true}); {
		case op == wasm.StructSet && effects&wasm.AnyTrap != 0:
			l.demands = append(l.demands, demand{b, f.Arg(v, 0), false}) // for the null check, which stays
			fallthrough
		case op == wasm.GlobalSet || (op == wasm.StructSet || op == wasm.ArraySet) && effects&wasm.AnyTrap == 0:
			l.when(b.insts[v].slot, stays)
		case effects&wasm.Observable != 0:
			l.demands = append(l.demands, stays)
		}
	}
	slot := noNode
	if init := l.initializers[block]; b == l.init && init.Space == wasm.GlobalSpace {
		slot = l.globals + node(init.Index)
	}
	l.when(slot, demand{b, f.Term(block), true})
}

// when makes d depend on a slot's being live, or on nothing if there is no slot.
func (l *liveness) when(slot node, d demand) {
	if slot == noNode || l.nodes[slot].live {
		l.demands = append(l.demands, d)
	} else {
		l.waiting[slot] = append(l.waiting[slot], d)
	}
}

func (l *liveness) markSlot(n node) {
	if !l.nodes[n].live {
		l.nodes[n].live, l.slots = true, append(l.slots, n)
	}
}

func (l *liveness) drain() {
	for len(l.slots)+len(l.demands) > 0 {
		if len(l.slots) > 0 {
			n := dense.Pop(&l.slots)
			l.demands = append(l.demands, l.waiting[n]...)
			for e := l.nodes[n].in; e != 0; e = l.edges[e].nextIn {
				if from := l.edges[e].from; !l.nodes[from].isValue {
					l.markSlot(from)
				}
			}
		} else if d := dense.Pop(&l.demands); d.effectsOnly {
			l.keep(d.body, d.v)
		} else {
			l.use(d.body, d.v)
		}
	}
}

func (l *liveness) use(b *body, v ir.Value) {
	f := b.f
	if b.used[v] || f.IsConst(v) {
		return
	}
	b.used[v] = true
	if f.Op(v) == wasm.GlobalGet {
		l.markSlot(l.globals + node(f.Instr(v).A))
	} else {
		l.markSlot(b.node(v))
	}
	if isPackedRead(f.Op(v)) {
		l.markSlot(b.insts[v].slot)
	}
	if f.Op(v) != ir.OpParam {
		l.keep(b, f.Producer(v))
		return
	}
	i := f.ParamIndex(v)
	for _, e := range f.Preds(f.BlockOf(v)) {
		l.demands = append(l.demands, demand{b, f.EdgeArg(e, i), false})
	}
}

func (l *liveness) keep(b *body, v ir.Value) {
	if b.kept[v] {
		return
	}
	b.kept[v] = true
	for i, arg := range b.f.Args(v) {
		slot, _ := l.optional(b, v, i)
		l.when(slot, demand{b, arg, false})
	}
}

// optional returns the slot that v's i'th operand fills, and its type, if zero may go there instead.
func (l *liveness) optional(b *body, v ir.Value, i int) (slot node, t wasm.ValType) {
	f := b.f
	switch in := f.Instr(v); {
	case in.Op == wasm.StructNew:
		slot, t = l.cell(l.objects[site{f, v}], uint32(i), false), l.p.Types[in.A].Fields[i].Type.Unpacked()
		if i >= l.p.PublicFields(in.Type()) {
			return slot, t // a private field can be made to admit null
		}
	case in.Op == wasm.ArrayNewFixed || in.Op == wasm.ArrayNew && i == 0:
		slot, t = l.cell(l.objects[site{f, v}], elementField, false), l.p.Types[in.A].Fields[0].Type.Unpacked()
	case in.Op == wasm.Return && b != l.init:
		slot, t = result(l.signatures[f.Index()], l.p.FuncType(f.Index()), i), f.Results()[i]
	case (ir.IsCall(in.Op) || ir.IsTailCall(in.Op)) && i < len(l.calleeType(in).Params):
		slot, t = param(b.insts[v].slot, i), l.calleeType(in).Params[i]
	}
	if !t.Defaultable() {
		return noNode, 0
	}
	return slot, t
}

func (l *liveness) sweep(b *body, block ir.Block) {
	f := b.f
	insts := f.Insts(block)
	kept := make([]ir.Value, 0, len(insts))
	for _, v := range insts {
		op := f.Op(v)
		switch onStruct := op >= wasm.StructGet && op <= wasm.StructSet; {
		case b.used[v] || b.kept[v] && (!onStruct || op == wasm.StructSet):
			l.zeroOperands(b, v)
			kept = append(kept, v)
		case onStruct && f.Effects(v)&wasm.AnyTrap != 0:
			kept = append(kept, program.NullCheck(f, v, f.Arg(v, 0)))
		case op == wasm.StructSet || op == wasm.ArraySet || op == wasm.GlobalSet:
			l.w.Count("flow/unread store")
		}
	}
	f.SetInsts(block, kept)
	l.zeroOperands(b, f.Term(block))
	if block != ir.Entry {
		f.RemoveParams(block, func(p ir.Value) bool { return !b.used[p] })
	}
}

func (l *liveness) zeroOperands(b *body, v ir.Value) {
	f := b.f
	for i, arg := range f.Args(v) {
		slot, t := l.optional(b, v, i)
		if slot == noNode || l.nodes[slot].live {
			continue
		}
		// A float that is at hand is shorter than a zero.
		if isLong := !t.IsRef() && t != wasm.I32 && t != wasm.I64; isLong && b.used[arg] {
			continue
		}
		if zero := program.Zero(f, t); zero != arg {
			l.w.Count("flow/unread value")
			f.SetArg(v, i, zero)
		}
	}
}
