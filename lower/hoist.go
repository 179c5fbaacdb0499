package lower

import (
	"cmp"
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// hoist moves copies off their edges to where the target local is already free.
// One store can then serve several edges, a br_if stays a br_if, and a zero
// that reaches from the function's start needs no store at all.
//
// An early round places only the constants that serve several edges, since each
// of those saves more than a merge that it may stand in the way of.
func (a *allocator) hoist(early bool) {
	// Copies before a call have no other place to go, so they choose first.
	rank := func(p pair) uint64 {
		key := uint64(a.find(p.param))<<32 | uint64(p.arg)
		if !a.f.IsPad(a.f.To(p.edge)) {
			key |= 1 << 63
		}
		return key
	}
	a.copies = slices.DeleteFunc(a.copies, func(p pair) bool { return a.f.BlockOf(p.arg) != ir.NoBlock && a.find(p.param) == a.find(p.arg) })
	slices.SortStableFunc(a.copies, func(p, q pair) int { return cmp.Compare(rank(p), rank(q)) })
	kept := a.copies[:0]
	for rest := a.copies; len(rest) > 0; {
		n := 1
		for n < len(rest) && rank(rest[n]) == rank(rest[0]) {
			n++
		}
		group := rest[:n]
		if rest = rest[n:]; !early {
			a.hoistSingly(a.hoistTogether(group))
		} else if n > 1 && a.f.BlockOf(group[0].arg) == ir.NoBlock {
			kept = append(kept, a.hoistTogether(group)...)
		} else {
			kept = append(kept, group...)
		}
	}
	a.copies = kept
}

// maxGroupTries bounds the search for edges that can share a store.
const maxGroupTries = 8

// hoistTogether finds shared places for copies of one value to one class, and returns the copies left.
func (a *allocator) hoistTogether(group []pair) []pair {
	c := &a.classes[a.find(group[0].param)]
	if c.apart || a.staysOnEdge(group[0]) {
		return group
	}
	if isZero(a.f, group[0].arg) && !c.param && !a.sparing {
		before := len(group)
		group = a.serve(group, ir.Entry, 0, 1)
		c.zeroed = c.zeroed || len(group) < before
	}
	for first, tries := 0, 0; first+1 < len(group) && tries < maxGroupTries; tries++ {
		top := ir.NoBlock
		for _, p := range group[first:] {
			top = a.order.dom.Common(top, a.branchPoint(a.f.From(p.edge)))
		}
		if n := first + len(a.serveFrom(group[first:], top, 2)); n < len(group) {
			group = group[:n]
		} else {
			first++
		}
	}
	return group
}

// staysOnEdge reports whether p must not be hoisted. A copy before a call has no other place.
func (a *allocator) staysOnEdge(p pair) bool { return a.sparing && !a.f.IsPad(a.f.To(p.edge)) }

func (a *allocator) hoistSingly(group []pair) {
	for i, p := range group {
		if top := a.branchPoint(a.f.From(p.edge)); a.f.TermOp(top) == wasm.Br || a.staysOnEdge(p) || len(a.serveFrom(group[i:i+1], top, 1)) > 0 {
			a.onEdge.Add(p.edge, p)
			a.left = append(a.left, p)
		}
	}
}

// serveFrom is serve with a copy at the end of top.
func (a *allocator) serveFrom(group []pair, top ir.Block, least int) []pair {
	first, at := group[0], a.extents[a.indexOf(top)].hoist
	if at == 0 || a.classes[a.classOf[first.arg]].def > at {
		return group
	}
	rest := a.serve(group, top, at, least)
	if len(rest) < len(group) {
		a.hoisted.Add(top, first)
	}
	return rest
}

// serve finds the copies whose class is free all the way from the point at in
// top to their edges. If there are enough, it reserves the class along those
// ways, and returns the others.
func (a *allocator) serve(group []pair, top ir.Block, at point, least int) []pair {
	c := &a.classes[a.find(group[0].param)]
	a.group = a.group[:0]
	for _, p := range group {
		hopeless := at == 0 && a.sites[a.f.From(p.edge)].loopDepth > 0 && a.sites[a.f.To(p.edge)].loopDepth > 0
		if hopeless || !a.walk(a.departure(p.edge), a.indexOf(top), at, &c.live) {
			a.group = append(a.group, p)
		}
	}
	ways := a.walked(at)
	if len(group)-len(a.group) < least {
		return group
	}
	c.live.add(ways, &a.arena)
	return group[:copy(group, a.group)]
}
