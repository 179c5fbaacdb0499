package ir

import (
	"slices"

	"wopt/internal/dense"
)

// Dominators is the dominator tree of a function's reachable blocks.
type Dominators struct {
	at uint64

	// The depth-first search. Numbers start at one.
	number []uint32 // by block
	vertex []Block  // by number
	parent []uint32 // by number
	place  []uint32 // by block: index in reverse postorder
	walk   []searchFrame

	// Semi-NCA's working state, by number.
	semi, label, ancestor, path []uint32

	nodes    []domNode // by block
	preorder []Block
}

type searchFrame struct {
	block Block
	left  int
}

type domNode struct {
	idom, jump  Block // jump skips up the tree, for searches in logarithmic time
	depth       uint32
	first, size uint32 // the subtree's range in preorder
	next        uint32
}

// Dominators returns f's dominator tree. It is computed again after the graph
// changes; until then, the old one still describes the old graph.
func (f *Func) Dominators() *Dominators {
	d := &f.dominators
	if d.at != f.graphEdits {
		order := f.Blocks()
		d.solve(f)
		d.buildTree(f, order)
		d.at = f.graphEdits
	}
	return d
}

func (d *Dominators) reached(b Block) bool { return d.number[b] != 0 }

// search numbers the blocks depth first, and returns them in reverse postorder.
func (d *Dominators) search(f *Func, order []Block) []Block {
	d.number = dense.Cleared(d.number, len(f.blocks))
	d.vertex, d.parent = append(d.vertex[:0], NoBlock), append(d.parent[:0], 0)
	enter := func(b Block, parent uint32) {
		d.number[b] = uint32(len(d.vertex))
		d.vertex, d.parent = append(d.vertex, b), append(d.parent, parent)
		d.walk = append(d.walk, searchFrame{b, len(f.blocks[b].succs)})
	}
	order = order[:0]
	for enter(Entry, 0); len(d.walk) > 0; {
		top := dense.Last(d.walk)
		if top.left == 0 {
			order = append(order, dense.Pop(&d.walk).block)
			continue
		}
		top.left--
		if next := f.edges[f.blocks[top.block].succs[top.left]].to; d.number[next] == 0 {
			enter(next, d.number[top.block])
		}
	}
	slices.Reverse(order)
	d.place = dense.Cleared(d.place, len(f.blocks))
	for i, b := range order {
		d.place[b] = uint32(i)
	}
	return order
}

// solve finds semidominators, as Lengauer and Tarjan do.
func (d *Dominators) solve(f *Func) {
	n := len(d.vertex)
	d.semi, d.label = dense.Cleared(d.semi, n), dense.Cleared(d.label, n)
	d.ancestor = append(d.ancestor[:0], d.parent...)
	for w := uint32(n - 1); w > 1; w-- {
		semi := d.parent[w]
		for _, e := range f.blocks[d.vertex[w]].preds {
			switch v := d.number[f.edges[e].from]; {
			case v == 0 || v == w:
			case v < w:
				semi = min(semi, v)
			default:
				semi = min(semi, d.lowestSemi(v, w))
			}
		}
		d.semi[w], d.label[w] = semi, semi
	}
}

// lowestSemi returns the least semidominator among v and its ancestors numbered above limit.
func (d *Dominators) lowestSemi(v, limit uint32) uint32 {
	top := v
	for ; d.ancestor[top] > limit; top = d.ancestor[top] {
		d.path = append(d.path, top)
	}
	for len(d.path) > 0 {
		below := dense.Pop(&d.path)
		d.label[below] = min(d.label[below], d.label[top])
		d.ancestor[below] = d.ancestor[top]
		top = below
	}
	return d.label[v]
}

// buildTree takes each block's dominator to be the nearest common ancestor of
// its parent and its semidominator, then lays the tree out in preorder.
func (d *Dominators) buildTree(f *Func, order []Block) {
	d.nodes = dense.Cleared(d.nodes, len(f.blocks))
	nodes := d.nodes
	nodes[Entry].jump = Entry
	for w := 2; w < len(d.vertex); w++ {
		idom := d.vertex[d.parent[w]]
		for d.number[idom] > d.semi[w] {
			if jump := nodes[idom].jump; d.number[jump] > d.semi[w] {
				idom = jump
			} else {
				idom = nodes[idom].idom
			}
		}
		up := &nodes[idom]
		node := domNode{idom: idom, jump: idom, depth: up.depth + 1}
		if far := &nodes[up.jump]; up.depth-far.depth == far.depth-nodes[far.jump].depth {
			node.jump = far.jump
		}
		nodes[d.vertex[w]] = node
	}
	for _, b := range slices.Backward(order) {
		nodes[b].size++
		nodes[nodes[b].idom].size += nodes[b].size
	}
	nodes[NoBlock].size = 0
	d.preorder = dense.Cleared(d.preorder, len(order))
	for _, b := range order {
		node := &nodes[b]
		node.first = nodes[node.idom].next
		node.next = node.first + 1
		nodes[node.idom].next += node.size
		d.preorder[node.first] = b
	}
}

// Parent returns b's immediate dominator, or NoBlock for the entry.
func (d *Dominators) Parent(b Block) Block { return d.nodes[b].idom }

// Depth returns how many blocks strictly dominate b.
func (d *Dominators) Depth(b Block) int { return int(d.nodes[b].depth) }

// Dominates reports whether every path to b passes a. A block dominates itself.
func (d *Dominators) Dominates(a, b Block) bool {
	return d.nodes[b].first-d.nodes[a].first < d.nodes[a].size
}

// Common returns the nearest block that dominates both a and b. A may be NoBlock.
func (d *Dominators) Common(a, b Block) Block {
	if a == NoBlock {
		return b
	}
	for !d.Dominates(a, b) {
		if jump := d.nodes[a].jump; !d.Dominates(jump, b) {
			a = jump
		} else {
			a = d.nodes[a].idom
		}
	}
	return a
}

// Preorder lists each block before those that it dominates, which follow it
// without a gap. Apart from loops, a block also comes after its predecessors.
func (d *Dominators) Preorder() []Block { return d.preorder }

// Subtree returns the blocks that b dominates, b first.
func (d *Dominators) Subtree(b Block) []Block {
	return d.preorder[d.nodes[b].first:][:d.nodes[b].size]
}

// Place returns the index of the reachable block b in Blocks, as last computed.
func (d *Dominators) Place(b Block) int { return int(d.place[b]) }
