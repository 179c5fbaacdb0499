package flow

import (
	"wopt/ir"
	"wopt/wasm"
)

// linkage joins calls to their targets. A function, an indirect call and a hub each have a signature: a
// run of nodes. The first is empty until the call can return; then come the parameters and the results.
type linkage struct {
	signatures []node // by function
	hubs       map[hubKey]node
	fixed      []*fixedTable // by table; nil where the entries may change
}

// hubKey names the targets that many calls may share: those under an atom, or in a fixed table.
type hubKey struct {
	atom  atom
	table *fixedTable
	typ   wasm.TypeIdx
}

func param(signature node, i int) node { return signature + 1 + node(i) }

func result(signature node, t *wasm.Type, i int) node { return param(signature, len(t.Params)+i) }

func (a *analysis) newSignature(t *wasm.Type) node {
	return a.newNodes(1 + len(t.Params) + len(t.Results))
}

// reach returns the signature of f, which may now run.
func (a *analysis) reach(f wasm.FuncIdx) node {
	if a.signatures[f] != noNode {
		return a.signatures[f]
	}
	t := a.p.FuncType(f)
	signature := a.newSignature(t)
	a.signatures[f] = signature
	if a.p.Funcs[f].Import != nil {
		a.callHost(signature, t)
		return signature
	}
	b := a.newBody(a.p.Bodies[f])
	a.bodies[f] = b
	for i, p := range b.f.Params(ir.Entry) {
		a.connect(param(signature, i), b.node(p))
	}
	a.enter(b, ir.Entry)
	return signature
}

// link makes a call of the signature from one of callee.
func (a *analysis) link(from, callee node, t *wasm.Type) {
	a.connect(callee, from)
	for i := range t.Params {
		a.connect(param(from, i), param(callee, i))
	}
	for i := range t.Results {
		a.connect(result(callee, t, i), result(from, t, i))
	}
}

func (a *analysis) calleeType(in wasm.Instr) *wasm.Type {
	if in.Op == wasm.Call || in.Op == wasm.ReturnCall {
		return a.p.FuncType(in.Func())
	}
	return &a.p.Types[in.Type()]
}

func (a *analysis) beginCall(in *instruction) {
	b, f := in.body, in.body.f
	instr, args := f.Instr(in.v), f.Args(in.v)
	t := a.calleeType(instr)
	if len(args) == len(t.Params) {
		in.slot = a.reach(instr.Func())
	} else {
		// The node before the signature holds the targets.
		targets := a.newNodes(1)
		in.slot = a.newSignature(t)
		switch a.watch(targets, in); {
		case isCallRef(instr.Op) || a.fixed[instr.B] != nil:
			a.connect(b.node(args[len(args)-1]), targets)
		default:
			a.connectOnly(a.tables+node(instr.B), targets, wasm.RefTo(wasm.DefinedHeap(instr.Type()), false))
		}
	}
	for i := range t.Params {
		a.connect(b.node(args[i]), param(in.slot, i))
	}
	if ir.IsTailCall(instr.Op) {
		own := a.signatures[f.Index()]
		a.connect(in.slot, own)
		for i := range t.Results {
			a.connect(result(in.slot, t, i), result(own, a.p.FuncType(f.Index()), i))
		}
	}
	for i := range f.NumResults(in.v) {
		a.connect(result(in.slot, t, i), b.node(f.Result(in.v, i)))
	}
}

func isCallRef(op wasm.Op) bool { return op == wasm.CallRef || op == wasm.ReturnCallRef }

// targets returns the functions that an indirect call may get, or the indices if its table is fixed.
func (a *analysis) targets(in *instruction) set { return a.nodes[in.slot-1].set }

func (a *analysis) updateCall(in *instruction) {
	instr := in.body.f.Instr(in.v)
	if instr.Op == wasm.Call || instr.Op == wasm.ReturnCall {
		return
	}
	t := a.calleeType(instr)
	for _, x := range a.unseen(&in.seen[0], a.targets(in)) {
		switch info := a.atoms[x]; info.kind {
		case function:
			a.link(in.slot, a.reach(info.constant.Func()), t)
		case number:
			if f, ok := a.fixed[instr.B].call(a.p, info.constant.Bits, instr.Type()); ok {
				a.link(in.slot, a.reach(f), t)
			}
		case anyNumber:
			a.link(in.slot, a.hub(hubKey{table: a.fixed[instr.B], typ: instr.Type()}), t)
		default:
			a.link(in.slot, a.hub(hubKey{atom: x, typ: instr.Type()}), t)
		}
	}
}

func (a *analysis) hub(key hubKey) node {
	if hub, ok := a.hubs[key]; ok {
		return hub
	}
	t := &a.p.Types[key.typ]
	hub := a.newSignature(t)
	switch a.hubs[key] = hub; {
	case key.table != nil:
		for _, index := range key.table.indices {
			if f, ok := key.table.call(a.p, index, key.typ); ok {
				a.link(hub, a.reach(f), t)
			}
		}
	case key.atom == host:
		a.callHost(hub, t)
	default:
		for x := key.atom; x < a.atoms[key.atom].end; x++ {
			if a.atoms[x].kind == function {
				a.link(hub, a.reach(a.atoms[x].constant.Func()), t)
			}
		}
	}
	return hub
}

func (a *analysis) beginReturn(in *instruction) {
	b, f := in.body, in.body.f
	if b == a.init {
		a.initialize(a.initializers[f.BlockOf(in.v)], b.node(f.Arg(in.v, 0)))
		return
	}
	own := a.signatures[f.Index()]
	a.add(own, a.of(a.anyNumber))
	for i, arg := range f.Args(in.v) {
		a.connect(b.node(arg), result(own, a.p.FuncType(f.Index()), i))
	}
}
