package ir

import (
	"slices"

	"wopt/internal/dense"
)

// Loops is the forest of a function's natural loops. A loop is named by its header.
type Loops struct {
	at          uint64
	nodes       []loopNode // by block
	headers     []Block
	irreducible bool
	outermost   dense.Sets[Block]
	work        []Block
}

type loopNode struct {
	header, parent Block
	depth          uint32
	first, size    uint32 // of a header: the range of its loop in a preorder of the forest
	next           uint32
}

// Loops returns f's loops. Like Dominators, it is computed again after the graph changes.
func (f *Func) Loops() *Loops {
	l := &f.loops
	if l.at != f.graphEdits {
		l.find(f)
		l.number()
		l.at = f.graphEdits
	}
	return l
}

// find gathers inner loops first, and from then on treats each as its header.
func (l *Loops) find(f *Func) {
	dom := f.Dominators()
	l.nodes = dense.Cleared(l.nodes, len(f.blocks))
	l.headers, l.irreducible = l.headers[:0], false
	l.outermost.Reset(len(f.blocks))
	for _, h := range slices.Backward(f.Blocks()) {
		for _, e := range f.blocks[h].preds {
			switch from := f.edges[e].from; {
			case !dom.reached(from) || dom.place[from] < dom.place[h]:
			case dom.Dominates(h, from):
				l.work = append(l.work, from)
			default:
				l.irreducible = true
			}
		}
		if len(l.work) > 0 {
			l.gather(f, h)
		}
	}
	slices.Reverse(l.headers)
}

func (l *Loops) gather(f *Func, h Block) {
	l.headers = append(l.headers, h)
	l.nodes[h].header = h
	for len(l.work) > 0 {
		b := l.outermost.Find(dense.Pop(&l.work))
		if b == h {
			continue
		}
		l.outermost.Merge(b, h)
		if l.nodes[b].header == b {
			l.nodes[b].parent = h
		} else {
			l.nodes[b].header = h
		}
		for _, e := range f.blocks[b].preds {
			if from := f.edges[e].from; f.dominators.reached(from) {
				l.work = append(l.work, from)
			}
		}
	}
}

func (l *Loops) number() {
	for _, h := range slices.Backward(l.headers) {
		l.nodes[h].size++
		l.nodes[l.nodes[h].parent].size += l.nodes[h].size
	}
	l.nodes[NoBlock].size++
	l.nodes[NoBlock].next = 1
	for _, h := range l.headers {
		node := &l.nodes[h]
		parent := &l.nodes[node.parent]
		node.depth, node.first = parent.depth+1, parent.next
		node.next = node.first + 1
		parent.next += node.size
	}
}

// Headers lists every loop, outer ones before those inside them.
func (l *Loops) Headers() []Block { return l.headers }

// Of returns the innermost loop that holds b, or NoBlock.
func (l *Loops) Of(b Block) Block { return l.nodes[b].header }

// Parent returns the loop around the loop h, or NoBlock.
func (l *Loops) Parent(h Block) Block { return l.nodes[h].parent }

// Depth returns how many loops hold b.
func (l *Loops) Depth(b Block) int { return int(l.nodes[l.nodes[b].header].depth) }

// Contains reports whether b is in the loop h, at any depth. NoBlock contains every block.
func (l *Loops) Contains(h, b Block) bool {
	return l.nodes[l.nodes[b].header].first-l.nodes[h].first < l.nodes[h].size
}

// Innermost reports whether the loop h holds no other loop.
func (l *Loops) Innermost(h Block) bool { return l.nodes[h].size == 1 }

// Irreducible reports whether some cycle has several entries. Such a cycle is not among the loops.
func (l *Loops) Irreducible() bool { return l.irreducible }
