package lower

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// pair is a phi copy: a parameter, and what one edge passes to it.
type pair struct {
	edge       ir.Edge
	param, arg ir.Value
}

// coalescer is the allocator's state for the copies on edges.
type coalescer struct {
	pairs   [numUrgencies][]pair
	copies  []pair // those that coalescing left
	group   []pair
	onEdge  dense.Groups[ir.Edge, pair]
	hoisted dense.Groups[ir.Block, pair]
	left    []pair // the copies that stay on their edges

	// isolated holds the parameters of pads that must have locals of their own.
	isolated    []ir.Value
	isolatesAll bool
	// sparing keeps copies on their edges, which takes more bytes and fewer locals.
	sparing bool
}

// urgency orders pairs by how much a copy would cost, and how likely they are to fit.
type urgency uint8

const (
	betweenPads urgency = iota
	webBackward
	webConditional
	webForward
	strayBackward
	strayForward
	numUrgencies
)

func (a *allocator) reset() { a.isolated, a.isolatesAll, a.sparing = a.isolated[:0], false, false }

// scanEdges records where edges leave, and their arguments as reads and as pairs.
func (a *allocator) scanEdges() {
	for u := range a.pairs {
		a.pairs[u] = a.pairs[u][:0]
	}
	a.copies = a.copies[:0]
	a.inflow.Reset()
	for _, b := range a.blocks {
		for _, e := range a.f.Succs(b) {
			a.scanEdge(e)
		}
	}
	a.inflow.Seal(len(a.blocks))
}

func (a *allocator) scanEdge(e ir.Edge) {
	f, to, leaves := a.f, a.f.To(e), a.departure(e)
	if a.indexOf(to) == 0 {
		return // its target only returns, and the branch does that itself
	}
	a.inflow.Add(a.indexOf(to), leaves)
	for i, arg := range f.EdgeArgs(e) {
		switch p := (pair{e, f.Params(to)[i], arg}); {
		case p.param == a.sites[to].result, f.IsUndefined(arg):
		case f.BlockOf(arg) == ir.NoBlock:
			a.copies = append(a.copies, p)
		default:
			a.reads.Add(a.classOf[arg], leaves)
			if arg != p.param {
				u := a.urgency(p)
				a.pairs[u] = append(a.pairs[u], p)
			}
		}
	}
}

func (a *allocator) urgency(p pair) urgency {
	from := a.f.From(p.edge)
	backward := a.sites[a.f.To(p.edge)].index <= a.sites[from].index
	switch inWeb := a.webs[p.arg] == a.webs[p.param] && a.webs[p.arg] != ir.NoValue; {
	case a.order.hasPads && a.f.IsPad(from):
		return betweenPads
	case inWeb && backward:
		return webBackward
	case inWeb && a.f.TermOp(from) != wasm.Br:
		return webConditional
	case inWeb:
		return webForward
	case backward:
		return strayBackward
	}
	return strayForward
}

func (a *allocator) find(v ir.Value) classID { return a.sets.Find(a.classOf[v]) }

func (a *allocator) coalesce() {
	for u, pairs := range a.pairs {
		for _, p := range pairs {
			if !a.merge(a.find(p.param), a.find(p.arg)) {
				a.copies = append(a.copies, p)
			}
		}
		switch urgency(u) {
		case betweenPads:
			a.isolate()
		case webForward:
			a.hoist(true)
		}
	}
}

func (a *allocator) isolate() {
	for _, p := range a.isolated {
		a.classes[a.find(p)].apart = true
	}
	for _, b := range a.blocks {
		if a.isolatesAll && a.f.IsPad(b) {
			for _, p := range a.f.Params(b) {
				a.classes[a.find(p)].apart = true
			}
		}
	}
}

// merge gives two classes one local, unless they are live together.
func (a *allocator) merge(i, j classID) bool {
	if i == j {
		return true
	}
	if a.classes[i].live.len() < a.classes[j].live.len() {
		i, j = j, i
	}
	x, y := &a.classes[i], &a.classes[j]
	if x.apart || y.apart || x.zeroed && y.param || x.param && y.zeroed || a.f.Type(x.value) != a.f.Type(y.value) ||
		x.live.overlaps(&y.live) {
		return false
	}
	x.live.absorb(&y.live, &a.arena)
	x.accesses += y.accesses - 2
	x.zeroed = x.zeroed || y.zeroed
	if y.param {
		x.param, x.value = true, y.value
	}
	a.sets.Merge(j, i)
	return true
}

// fixStuckEdges changes the function so that the copies left on edges that cannot
// hold code find a place next time, and reports whether there were any. If all
// is set, it does the same for every edge that might be stuck, which cannot fail.
func (a *allocator) fixStuckEdges(all bool) (stuck bool) {
	f := a.f
	var edges []ir.Edge
	for _, p := range a.left {
		switch from, to := f.TermOp(f.From(p.edge)), f.To(p.edge); {
		case f.IsPad(to):
			a.isolated, stuck = append(a.isolated, p.param), true
		case from == wasm.BrTable, from == wasm.BrIf && a.sites[to].result != ir.NoValue:
			edges, stuck = append(edges, p.edge), true
		}
	}
	if stuck && all {
		a.isolatesAll = true
		for _, b := range a.blocks {
			if op := f.TermOp(b); op == wasm.BrTable || op == wasm.BrIf {
				edges = append(edges, f.Succs(b)...)
			}
		}
	}
	for _, e := range edges {
		a.split(e)
	}
	return stuck
}

// splitBranchesWithCopies gives a block to each edge of a br_if that was left with copies.
func (a *allocator) splitBranchesWithCopies() (found bool) {
	for _, p := range a.left {
		if a.f.TermOp(a.f.From(p.edge)) == wasm.BrIf {
			a.split(p.edge)
			found = true
		}
	}
	return found
}

func (a *allocator) split(e ir.Edge) {
	if len(a.f.EdgeArgs(e)) > 0 {
		a.f.SplitEdge(e)
	}
}
