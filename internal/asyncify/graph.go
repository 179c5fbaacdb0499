package asyncify

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// nodeID is a function's index or, after those, a kind of indirect call.
type nodeID uint32

// role is a function's part in a runtime that pauses from inside the module. Such functions are never instrumented.
type role uint8

const (
	ordinary role = iota
	// top starts an unwinding or stops a rewinding. To its callers it is an import that pauses.
	top
	// bottom stops an unwinding or starts a rewinding. No pause gets past it.
	bottom
)

// indirect is a kind of indirect call. All calls of one kind have the same possible targets.
type indirect struct {
	table wasm.TableIdx
	typ   wasm.TypeIdx
}

// anywhere is the kind whose targets are unknown.
var anywhere = indirect{table: wasm.TableIdx(wasm.Removed)}

// graph is the call graph, and how far pauses spread in it.
type graph struct {
	m     *wasm.Module
	funcs nodeID
	open  []bool // by table: it may hold more than its segments put there
	kinds map[indirect]nodeID
	// escaping marks the functions that the host, or a call that may go anywhere, can reach.
	escaping []bool

	callees, callers dense.Groups[nodeID, nodeID]
	roles            []role
	// reaches marks the nodes below which something may pause, and pauses those where the user's word does not rule it out.
	reaches, pauses []bool
}

func (g *graph) isFunc(n nodeID) bool { return n < g.funcs }

// instruments reports whether the function n is one that may be instrumented.
func (g *graph) instruments(n nodeID) bool {
	return g.pauses[n] && g.roles[n] == ordinary && g.m.Funcs[n].Import == nil
}

// unknown is the node of the calls that may go anywhere.
func (g *graph) unknown() nodeID { return g.funcs }

func (g *graph) kindOf(op wasm.Op, table wasm.TableIdx, typ wasm.TypeIdx) indirect {
	if op == wasm.CallRef || op == wasm.ReturnCallRef || g.open[table] {
		return anywhere
	}
	return indirect{table, typ}
}

// target returns the node that a call leads to.
func (g *graph) target(call wasm.Instr) nodeID {
	if call.Op == wasm.Call || call.Op == wasm.ReturnCall {
		return nodeID(call.Func())
	}
	return g.kinds[g.kindOf(call.Op, call.Table(), call.Type())]
}

func (j *Job) newGraph(c *pass.Context, m *wasm.Module) (*graph, error) {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return nil, err
	}
	g := &graph{m: m, funcs: nodeID(len(m.Funcs)), open: openTables(m, refs), roles: make([]role, len(m.Funcs))}
	g.kinds = map[indirect]nodeID{anywhere: g.unknown()}
	g.escaping = refs.Escaping(m)
	for _, e := range m.Elems {
		for _, item := range e.Items {
			if f, isFunc := stackcode.ItemFunc(item); isFunc && e.Mode == wasm.Active && g.open[e.Table] {
				g.escaping[f] = true
			}
		}
	}
	g.connect(refs)
	j.spread(g)
	return g, nil
}

func openTables(m *wasm.Module, refs stackcode.Refs) []bool {
	open := stackcode.Public(m, wasm.TableSpace)
	for _, list := range refs {
		for _, ref := range list {
			if ref.Space == wasm.TableSpace && ref.Op.Info().Effects&wasm.WritesTable != 0 && !ref.IsIndirectCall() {
				open[ref.Index] = true
			}
		}
	}
	isUnknown := func(item wasm.ConstExpr) bool {
		_, isFunc := stackcode.ItemFunc(item)
		return !isFunc && item[0].Op != wasm.RefNull
	}
	for _, e := range m.Elems {
		if e.Mode == wasm.Active && slices.ContainsFunc(e.Items, isUnknown) {
			open[e.Table] = true
		}
	}
	for i := range m.Tables {
		open[i] = open[i] || m.Tables[i].Init != nil
	}
	return open
}

func (g *graph) connect(refs stackcode.Refs) {
	edge := func(from, to nodeID) {
		g.callees.Add(from, to)
		g.callers.Add(to, from)
	}
	entries := g.entries()
	for f, list := range refs {
		for i, ref := range list {
			switch {
			case ref.IsCall():
				edge(nodeID(f), nodeID(ref.Index))
				if callee := &g.m.Funcs[ref.Index]; isControl(*callee) {
					g.roles[f] = max(g.roles[f], controlOf(callee).role)
				}
			case ref.Op == wasm.CallRef || ref.Op == wasm.ReturnCallRef:
				edge(nodeID(f), g.unknown())
			case ref.IsIndirectCall() && ref.Space == wasm.TypeSpace:
				kind := g.kindOf(ref.Op, wasm.TableIdx(list[i+1].Index), wasm.TypeIdx(ref.Index))
				if _, known := g.kinds[kind]; !known {
					g.kinds[kind] = g.funcs + nodeID(len(g.kinds))
					for _, target := range entries(kind) {
						edge(g.kinds[kind], target)
					}
				}
				edge(nodeID(f), g.kinds[kind])
			}
		}
	}
	g.callees.Seal(g.size())
	g.callers.Seal(g.size())
}

func (g *graph) size() int { return int(g.funcs) + len(g.kinds) }

// entries returns a look-up of the functions that a kind of call can reach without a trap.
func (g *graph) entries() func(indirect) []nodeID {
	types, byKind := wasm.NewSubtyping(g.m), map[indirect][]nodeID{}
	for _, e := range g.m.Elems {
		for _, item := range e.Items {
			f, isFunc := stackcode.ItemFunc(item)
			if !isFunc || e.Mode != wasm.Active || g.open[e.Table] {
				continue
			}
			for chain := []wasm.TypeIdx{g.m.Funcs[f].Type}; len(chain) > 0; chain = g.m.Types[chain[0]].Supers {
				kind := indirect{e.Table, types.Canonical(chain[0])}
				byKind[kind] = append(byKind[kind], nodeID(f))
			}
		}
	}
	return func(kind indirect) []nodeID { return byKind[indirect{kind.table, types.Canonical(kind.typ)}] }
}

// spread fills in reaches and pauses.
func (j *Job) spread(g *graph) {
	funcs := g.m.Funcs
	starts := func(n nodeID) bool {
		switch {
		case !g.isFunc(n):
			return n == g.unknown()
		case isControl(funcs[n]):
			return controlOf(&funcs[n]).role == top
		}
		return funcs[n].Import != nil && j.importPauses(funcs[n].Import)
	}
	added := func(n nodeID) bool { return g.isFunc(n) && j.lists.add.has(&funcs[n]) }
	isBottom := func(n nodeID) bool { return g.isFunc(n) && g.roles[n] == bottom }
	g.reaches = g.flood(starts, isBottom)
	g.pauses = g.flood(func(n nodeID) bool {
		if !g.isFunc(n) {
			return g.reaches[n]
		}
		return starts(n) || j.PropagateAdd && added(n)
	}, func(n nodeID) bool {
		if !g.isFunc(n) {
			return j.IgnoreIndirect || !g.reaches[n]
		}
		return isBottom(n) || j.lists.remove.has(&funcs[n])
	})
	for f := range g.funcs {
		if len(j.Only) > 0 && funcs[f].Import == nil {
			g.pauses[f] = j.lists.only.has(&funcs[f])
		}
		g.pauses[f] = (g.pauses[f] || added(f)) && !isBottom(f)
	}
}

// flood marks the nodes that start, and their callers in turn, but none that stops.
func (g *graph) flood(starts, stops func(nodeID) bool) []bool {
	marked := make([]bool, g.size())
	var work []nodeID
	mark := func(n nodeID) {
		if !marked[n] && !stops(n) {
			marked[n], work = true, append(work, n)
		}
	}
	for n := range nodeID(len(marked)) {
		if starts(n) {
			mark(n)
		}
	}
	for len(work) > 0 {
		for _, caller := range g.callers.Of(dense.Pop(&work)) {
			mark(caller)
		}
	}
	return marked
}
