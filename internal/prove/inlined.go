package prove

import (
	"maps"
	"slices"

	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/wasm"
)

// unfoldInlined unfolds the calls that were inlined on the side before. It returns the status of their callees.
func (v *Visit) unfoldInlined(t *task, h *hint.Func) (absorbed Status) {
	if len(h.Inlined) == 0 {
		return absorbed
	}
	sites, callees := map[slot]*hint.Inlining{}, map[wasm.FuncIdx]*program{}
	for i := range h.Inlined {
		sites[slot(h.Inlined[i].Call)] = &h.Inlined[i]
	}
	v.unfolded.unfold(t.before, func(call *inst, depth int) *program {
		site, f := sites[call.name], call.Func()
		if site == nil || depth > 0 || !v.p.ssa.Lifted(f) {
			return nil
		}
		if callees[f] == nil {
			callees[f] = new(program)
			v.other.Load(v.p.ssa, f)
			v.copier.copy(callees[f], &v.other)
		}
		if !site.Partial {
			return callees[f]
		}
		return fastPaths(callees[f], v.p.ssa.Module, f, func(b ir.Block) bool { return h.Blocks[site.FirstBlock+int(b)] != ir.NoBlock })
	})
	for _, callee := range slices.Sorted(maps.Keys(callees)) {
		absorbed = absorbed.and(v.p.status[callee])
		t.inheritsPromise = t.inheritsPromise || v.p.summaries[callee].final
	}
	t.nameCopies(&v.unfolded, h)
	t.before, t.unfolded = &v.unfolded.program, true
	return absorbed
}

// nameCopies gives the blocks and the values of each unfolded callee the names of their copies on the side after, for the guide.
func (t *task) nameCopies(before *unfolding, h *hint.Func) {
	names, resolve := make([]slot, len(before.widths)), t.becomes
	for x := range t.before.widths {
		names[x] = slot(x)
	}
	for _, in := range h.Inlined {
		body := before.bodies[slot(in.Call)]
		if body == nil {
			continue
		}
		for x, dup := range h.Values[in.FirstValue:][:in.NumValues] {
			names[body.base+slot(x)] = slot(dup)
		}
		before.blocks[body.rest].name = in.Rest
		for b := 2; b < len(body.callee.blocks)-1; b++ {
			before.blocks[body.places[b]].name = h.Blocks[in.FirstBlock+int(body.callee.blocks[b].name)]
		}
	}
	for i := range before.insts {
		before.insts[i].name = names[before.insts[i].id]
	}
	t.becomes = func(x slot) slot { return resolve(names[x]) }
}

// trace is what the paths to a point of a function have left behind.
type trace uint8

const (
	unreached trace = iota
	traceless       // nothing, but for writes to the saved global
	lasting
)

// fastPaths returns a body that behaves as p, which is function f. Where a path that has left
// no trace would enter a block that is not wanted, it calls f instead, which starts again.
func fastPaths(p *program, m *wasm.Module, f wasm.FuncIdx, wanted func(ir.Block) bool) *program {
	if p.blocks[1].preds > 0 {
		return p
	}
	saved := p.firstGlobalRead(m)
	restarts := func(e *edge, atEnd []trace) bool { return atEnd[e.from] == traceless && !wanted(p.blocks[e.to].name) }
	atEnd, restores := make([]trace, len(p.blocks)), false
	enter := func(b blockID, t trace) {
		for _, in := range p.insts[p.blocks[b].start:p.blocks[b].end] {
			if saved != nil && in.Op == wasm.GlobalSet && in.A == saved.A {
				restores = true
			} else if !isRepeatable(m, in.Instr) {
				t = lasting
			}
		}
		atEnd[b] = t
	}
	enter(1, traceless)
	for changed := true; changed; {
		changed = false
		for i := range p.edges[1:] {
			if e := &p.edges[i+1]; atEnd[e.to] < atEnd[e.from] && !restarts(e, atEnd) {
				enter(e.to, atEnd[e.from])
				changed = true
			}
		}
	}
	q := &program{slots: slices.Clone(p.slots), cases: p.cases, constants: p.constants, widths: slices.Clone(p.widths), blocks: make([]block, 1), edges: make([]edge, 1)}
	places, slow := make([]blockID, len(p.blocks)), blockID(1)
	for b, t := range atEnd {
		if t != unreached {
			places[b], slow = slow, slow+1
		}
	}
	for b, t := range atEnd {
		if t == unreached {
			continue
		}
		q.open(p.blocks[b].params)
		q.blocks[places[b]].name = p.blocks[b].name
		for _, in := range p.insts[p.blocks[b].start:p.blocks[b].end] {
			edges := p.edges[in.edge:][:p.numEdges(&in)]
			if in.edge != 0 {
				in.edge = edgeID(len(q.edges))
			}
			for _, e := range edges {
				if restarts(&e, atEnd) {
					q.addEdge(slow, span{})
				} else {
					q.addEdge(places[e.to], e.args)
				}
			}
			q.add(in)
		}
	}
	if q.open(span{}); restores {
		q.slots = append(q.slots, saved.id)
		q.add(inst{Instr: wasm.Instr{Op: wasm.GlobalSet, A: saved.A}, args: span{uint32(len(q.slots) - 1), 1}})
	}
	q.addTailCall(inst{Instr: wasm.Instr{Op: wasm.Call, A: uint32(f)}, args: p.blocks[1].params}, m.FuncType(f).Results)
	q.seal()
	return q
}

// firstGlobalRead returns the entry's first read of a mutable global, if all before it can be repeated.
func (p *program) firstGlobalRead(m *wasm.Module) *inst {
	for i := p.blocks[1].start; i < p.blocks[1].end && isRepeatable(m, p.insts[i].Instr); i++ {
		if in := &p.insts[i]; in.Op == wasm.GlobalGet && m.Globals[in.A].Mutable {
			return in
		}
	}
	return nil
}

// isRepeatable reports whether a second run of in does what the first did, and neither leaves a trace.
func isRepeatable(m *wasm.Module, in wasm.Instr) bool {
	return in.Op < wasm.NumOps && in.Op.Info().Effects&(eventful|wasm.MayNotReturn) == 0 && !synchronizes(m, in) && in.Op != wasm.CatchTag && in.Op != wasm.CatchAll
}
