package dense

import (
	"slices"
)

// Components finds strongly connected components, by Tarjan's algorithm.
type Components[ID ~uint32] struct {
	open        Stamps[ID] // in the region
	number, low []uint32   // by node; number is zero before the visit, and low is finished once its component is
	stack       []ID
	walk        []visit[ID]
}

type visit[ID ~uint32] struct {
	node ID
	next int
}

const finished = ^uint32(0)

// Cycles returns the components of region that have more than one node. All ids are below size.
func (c *Components[ID]) Cycles(size int, region []ID, successors func(ID) []ID) (cycles [][]ID) {
	c.number, c.low = Grown(c.number, size), Grown(c.low, size)
	c.open.Reset()
	for _, n := range region {
		c.open.Add(n)
		c.number[n] = 0
	}
	count := uint32(0)
	enter := func(n ID) {
		count++
		c.number[n], c.low[n] = count, count
		c.stack, c.walk = append(c.stack, n), append(c.walk, visit[ID]{node: n})
	}
	for _, root := range region {
		if c.number[root] == 0 {
			enter(root)
		}
		for len(c.walk) > 0 {
			top := Last(c.walk)
			if succs := successors(top.node); top.next == len(succs) {
				cycles = c.leave(cycles)
			} else if to := succs[top.next]; !c.open.Has(to) {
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

func (c *Components[ID]) leave(cycles [][]ID) [][]ID {
	n := Pop(&c.walk).node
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
