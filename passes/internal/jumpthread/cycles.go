package jumpthread

import (
	"slices"

	"wopt/internal/dense"
)

// cycleFinder finds strongly connected components, by Tarjan's method.
type cycleFinder struct {
	open        stamps[nodeID] // in the region
	number, low []uint32       // by node; number is zero before the visit, and low is finished once its component is
	stack       []nodeID
	walk        []visit
}

type visit struct {
	node nodeID
	next int
}

const finished = ^uint32(0)

// find returns the components of region that have more than one node.
func (c *cycleFinder) find(nodes []node, region []nodeID) (cycles [][]nodeID) {
	c.number, c.low = dense.Grown(c.number, len(nodes)), dense.Grown(c.low, len(nodes))
	c.open.reset()
	for _, n := range region {
		c.open.add(n)
		c.number[n] = 0
	}
	count := uint32(0)
	enter := func(n nodeID) {
		count++
		c.number[n], c.low[n] = count, count
		c.stack, c.walk = append(c.stack, n), append(c.walk, visit{node: n})
	}
	for _, root := range region {
		if c.number[root] == 0 {
			enter(root)
		}
		for len(c.walk) > 0 {
			top := dense.Last(c.walk)
			if succs := nodes[top.node].succs; top.next == len(succs) {
				cycles = c.leave(cycles)
			} else if to := succs[top.next]; to == noNode || !c.open.has(to) {
				top.next++
			} else if c.number[to] == 0 {
				enter(to)
			} else {
				c.low[top.node] = min(c.low[top.node], c.low[to])
				top.next++
			}
		}
	}
	return cycles
}

func (c *cycleFinder) leave(cycles [][]nodeID) [][]nodeID {
	n := dense.Pop(&c.walk).node
	if c.low[n] != c.number[n] {
		return cycles
	}
	first := len(c.stack) - 1
	for c.stack[first] != n {
		first--
	}
	component := c.stack[first:]
	for _, member := range component {
		c.low[member] = finished
	}
	if c.stack = c.stack[:first]; len(component) > 1 {
		cycles = append(cycles, slices.Clone(component))
	}
	return cycles
}
