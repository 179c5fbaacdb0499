package flow

import (
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// boundary models the host. It keeps all that it is given, and may hand any of it back. It can
// call any function that it has, and read and write the fields of public types.
type boundary struct {
	held     node
	supplies map[wasm.ValType]node
	// exposed lists the nodes whose values the host sees.
	exposed []node
	escapes instruction
	escaped []bool // by atom
}

// opaque reports whether values of type t show nothing of the program's objects and functions.
// An object that becomes an extern has been exposed by that conversion.
func (a *analysis) opaque(t wasm.ValType) bool {
	return !t.IsRef() || a.p.TopHeap(t.Heap()) == wasm.HeapExtern || a.p.TopHeap(t.Heap()) == wasm.HeapExn
}

// expose shows the host what n holds.
func (a *analysis) expose(n node, t wasm.ValType) {
	if !a.nodes[n].isValue {
		a.exposed = append(a.exposed, n)
	}
	if !a.opaque(t) {
		a.connect(n, a.held)
	}
}

// supply lets the host put any value of type t into n.
func (a *analysis) supply(n node, t wasm.ValType) {
	switch {
	case !t.IsRef():
		a.add(n, a.of(a.anyNumber))
	case a.opaque(t):
		if a.add(n, a.of(host)); t.Nullable() {
			a.add(n, a.of(null))
		}
	default:
		if a.supplies[t] == noNode {
			a.supplies[t] = a.newNodes(1)
			a.connectOnly(a.held, a.supplies[t], t)
		}
		a.connect(a.supplies[t], n)
	}
}

func (a *analysis) share(n node, t wasm.ValType, mutable bool) {
	if a.expose(n, t); mutable {
		a.supply(n, t)
	}
}

// callHost makes the host the target of a signature.
func (a *analysis) callHost(signature node, t *wasm.Type) {
	a.add(signature, a.of(a.anyNumber))
	for i, typ := range t.Params {
		a.expose(param(signature, i), typ)
	}
	for i, typ := range t.Results {
		a.supply(result(signature, t, i), typ)
	}
}

// callFromHost lets the host call f.
func (a *analysis) callFromHost(f wasm.FuncIdx) {
	signature, t := a.reach(f), a.p.FuncType(f)
	a.p.HostCalled[f] = true
	for i, typ := range t.Params {
		a.supply(param(signature, i), typ)
	}
	for i, typ := range t.Results {
		a.expose(result(signature, t, i), typ)
	}
}

func (a *analysis) exposeBoundary() {
	m := a.p.Module.Module
	a.held, a.supplies, a.escaped = a.newNodes(1), map[wasm.ValType]node{}, make([]bool, a.anyNumber)
	a.watch(a.held, &a.escapes)
	a.add(a.held, a.union(a.of(null, host), a.make(a.cones[wasm.HeapI31])))
	if m.HasStart {
		a.callFromHost(m.Start)
	}
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternFunc {
			a.callFromHost(wasm.FuncIdx(e.Index))
			a.add(a.held, a.constantSet(wasm.Instr{Op: wasm.RefFunc, A: e.Index}))
		}
	}
	for i, public := range stackcode.Public(m, wasm.GlobalSpace) {
		g := &m.Globals[i]
		if named, ok := a.constants[wasm.Instr{Op: wasm.GlobalGet, A: uint32(i)}]; ok && g.Import != nil {
			a.add(a.globals+node(i), a.of(named))
		} else if public {
			a.share(a.global(wasm.GlobalIdx(i)), g.Type, g.Mutable || g.Import != nil)
		}
	}
	for i, public := range stackcode.Public(m, wasm.TableSpace) {
		if table := &m.Tables[i]; public {
			a.share(a.tables+node(i), table.Type, true)
		} else if len(table.Init) == 0 {
			a.add(a.tables+node(i), a.of(null))
		}
	}
	for i, public := range stackcode.Public(m, wasm.TagSpace) {
		for j, t := range m.TagType(wasm.TagIdx(i)).Params {
			if public {
				a.share(a.payloads[i]+node(j), t, true)
			}
		}
	}
	for i := range m.Elems {
		a.exposeOffset(m.Elems[i].Offset)
	}
	for i := range m.Datas {
		a.exposeOffset(m.Datas[i].Offset)
	}
}

func (a *analysis) exposeOffset(offset wasm.ConstExpr) {
	for _, in := range offset {
		if in.Op == wasm.GlobalGet {
			a.expose(a.global(in.Global()), wasm.I32)
		}
	}
}

// escape deals with what has come into the host's hands.
func (a *analysis) escape() {
	for _, group := range a.unseen(&a.escapes.seen[0], a.nodes[a.held].set) {
		for x := group; x < a.atoms[group].end; x++ {
			if info := a.atoms[x]; !a.escaped[x] && info.kind == function {
				a.callFromHost(info.constant.Func())
			} else if !a.escaped[x] && info.kind == object {
				a.exposeFields(x)
			}
			a.escaped[x], a.distinct[x] = true, true
		}
	}
}

func (a *analysis) exposeFields(x atom) {
	index, _ := a.atoms[x].heap.Defined()
	t := &a.p.Types[index]
	for i, field := range t.Fields[:a.p.PublicFields(index)] {
		a.share(a.cell(x, uint32(i), false), field.Type, field.Mutable)
	}
	if t.Kind == wasm.ArrayKind {
		a.expose(a.cell(x, lengthField, false), wasm.I32)
	}
}
