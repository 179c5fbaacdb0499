package jumpthread

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
)

const (
	// maxHeaderTrials bounds the entries that are priced as the header of one cycle.
	maxHeaderTrials = 12
	// routedEdgeBytes is what lowering spends on an edge that it sends through a table.
	routedEdgeBytes = 6
)

// nodeID indexes plan.nodes.
type nodeID uint32

// noNode is the successor on an edge that leaves the loop. It is also the id of
// the start node, which holds the edges into the loop and is nobody's successor.
const noNode nodeID = 0

// node is a block of the threaded loop.
type node struct {
	block   ir.Block
	edges   []ir.Edge // of block
	succs   []nodeID  // by edge
	size    int
	isCopy  bool
	settled bool // it takes one of its block's edges, without a test
	fixed   bool // it cannot be copied
	isPad   bool
}

// plan is the graph that a loop will have once it is threaded.
type plan struct {
	nodes         []node
	size          int
	tables, tests int // that are settled

	cycles  dense.Components[nodeID]
	inCycle dense.Stamps[nodeID]
	reached dense.Stamps[nodeID]
}

func (p *plan) reset() { p.nodes, p.size, p.tables, p.tests = p.nodes[:0], 0, 0, 0 }

// untangle calls fix for each cycle with several entries, outer ones first. Fix
// returns the sets of nodes in which to look for inner cycles, or false to give up.
func (p *plan) untangle(steps *int, fix func(cycle, entries []nodeID) ([][]nodeID, bool)) bool {
	successors := func(n nodeID) []nodeID { return p.nodes[n].succs }
	for regions := [][]nodeID{dense.Iota[nodeID](len(p.nodes))[1:]}; len(regions) > 0; {
		for _, cycle := range p.cycles.Cycles(len(p.nodes), dense.Pop(&regions), successors) {
			if *steps -= len(p.nodes); *steps < 0 {
				return false
			}
			entries := p.entries(cycle)
			if slices.ContainsFunc(entries, func(n nodeID) bool { return p.nodes[n].isPad }) {
				return false // a pad cannot begin a loop
			}
			if len(entries) == 1 {
				regions = append(regions, without(cycle, entries))
				continue
			}
			inner, ok := fix(cycle, entries)
			if !ok {
				return false
			}
			regions = append(regions, inner...)
		}
	}
	return true
}

func without(nodes, gone []nodeID) []nodeID {
	return slices.DeleteFunc(nodes, func(n nodeID) bool {
		_, found := slices.BinarySearch(gone, n)
		return found
	})
}

// entries makes cycle the one that inCycle holds, and lists in order its nodes that edges from outside reach.
func (p *plan) entries(cycle []nodeID) (entries []nodeID) {
	p.inCycle.Reset()
	for _, n := range cycle {
		p.inCycle.Add(n)
	}
	for from, n := range p.nodes {
		for _, to := range n.succs {
			if p.inCycle.Has(to) && !p.inCycle.Has(nodeID(from)) {
				entries = append(entries, to)
			}
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

// split makes the plan reducible within limit bytes, if it can. Each cycle keeps
// one entry, and the paths from its others to that one are copied.
func (p *plan) split(limit int, steps *int) bool {
	return p.untangle(steps, func(cycle, entries []nodeID) ([][]nodeID, bool) {
		header, least := noNode, limit-p.size+1
		for _, h := range entries[:min(len(entries), maxHeaderTrials)] {
			*steps -= len(cycle)
			if _, size, ok := p.sidePaths(entries, h); ok && size < least {
				header, least = h, size
			}
		}
		if header == noNode {
			return nil, false
		}
		side, size, _ := p.sidePaths(entries, header)
		p.size += size
		return [][]nodeID{p.copyNodes(side), without(cycle, []nodeID{header})}, true
	})
}

// sidePaths lists the nodes of the cycle that its other entries reach without
// passing header. It returns their size, and whether they can be copied.
func (p *plan) sidePaths(entries []nodeID, header nodeID) (side []nodeID, size int, ok bool) {
	p.reached.Reset()
	p.reached.Add(header)
	reach := func(nodes []nodeID) {
		for _, n := range nodes {
			if p.inCycle.Has(n) && !p.reached.Has(n) {
				p.reached.Add(n)
				side = append(side, n)
			}
		}
	}
	reach(entries)
	for i := 0; i < len(side); i++ {
		n := &p.nodes[side[i]]
		if n.fixed {
			return nil, 0, false
		}
		size += max(n.size, 1)
		reach(n.succs)
	}
	return side, size, true
}

// copyNodes copies some nodes of the cycle, and turns the edges from outside it to the copies.
func (p *plan) copyNodes(side []nodeID) (copies []nodeID) {
	copyOf := make([]nodeID, len(p.nodes))
	for _, n := range side {
		dup := p.nodes[n]
		dup.succs, dup.isCopy = slices.Clone(dup.succs), true
		copyOf[n] = nodeID(len(p.nodes))
		p.nodes, copies = append(p.nodes, dup), append(copies, copyOf[n])
	}
	for from, n := range p.nodes {
		for i, to := range n.succs {
			if copyOf[to] != noNode && !p.inCycle.Has(nodeID(from)) {
				n.succs[i] = copyOf[to]
			}
		}
	}
	return copies
}

// route prices the plan as it is, with the entries of each tangle behind a
// table. That pays if most states are still reached without one.
func (p *plan) route(limit int, steps *int) bool {
	routed := 0
	ok := p.untangle(steps, func(cycle, entries []nodeID) ([][]nodeID, bool) {
		if slices.ContainsFunc(cycle, func(n nodeID) bool { return p.nodes[n].isPad }) {
			return nil, false
		}
		routed += len(entries)
		for _, n := range p.nodes {
			for _, to := range n.succs {
				if _, found := slices.BinarySearch(entries, to); found {
					p.size += routedEdgeBytes
				}
			}
		}
		return [][]nodeID{without(cycle, entries)}, true
	})
	return ok && p.size <= limit && 2*routed <= p.tables
}
