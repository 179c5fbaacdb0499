package profile

import (
	"math"
	"slices"

	"wopt/ir"
)

// Block returns the least and the highest count among the instructions of b,
// which passes may have brought together from several places. If none has a
// count, the least is infinite and the highest is zero.
func (c *Counts) Block(f *ir.Func, b ir.Block) (least, highest float32) {
	least = float32(math.Inf(1))
	if c == nil {
		return least, 0
	}
	take := func(v ir.Value) {
		if count, known := c.At(f.Instr(v).Pos); known {
			least, highest = min(least, count), max(highest, count)
		}
	}
	for _, v := range f.Insts(b) {
		take(v)
	}
	take(f.Term(b))
	return least, highest
}

// ColdBlock reports whether there is a profile, and it shows nothing hot in b.
func (c *Counts) ColdBlock(f *ir.Func, b ir.Block) bool {
	_, highest := c.Block(f, b)
	return c != nil && !c.IsHot(highest)
}

// Edge returns how often e was taken, at most: no more than its target ran, nor than the other way of a br_if leaves.
func (c *Counts) Edge(f *ir.Func, e ir.Edge) float32 {
	from := f.From(e)
	total, known := c.At(f.Instr(f.Term(from)).Pos)
	if !known {
		_, total = c.Block(f, from)
	}
	taken, _ := c.Block(f, f.To(e))
	if ways := f.Succs(from); len(ways) == 2 {
		other := f.To(ways[1-slices.Index(ways, e)])
		if rest, _ := c.Block(f, other); len(f.Preds(other)) == 1 && rest <= total {
			total -= rest
		}
	}
	return min(taken, total)
}

// Likelier returns the edge by which the br_if that ends b mostly leaves, or
// NoEdge if the counts do not tell. No edge is taken more often than its target runs.
func (c *Counts) Likelier(f *ir.Func, b ir.Block) ir.Edge {
	total, _ := c.At(f.Instr(f.Term(b)).Pos)
	if !c.IsHot(total) {
		return ir.NoEdge
	}
	edges := f.Succs(b)
	first, _ := c.Block(f, f.To(edges[0]))
	second, _ := c.Block(f, f.To(edges[1]))
	// The count of a block with one way in is that of the edge, unless it is a copy or has taken in other code.
	takesMost := func(e ir.Edge, count float32) bool {
		return len(f.Preds(f.To(e))) == 1 && count > total/2 && count <= total
	}
	switch {
	case second < min(first, total/2):
		return edges[0]
	case first < min(second, total/2):
		return edges[1]
	case takesMost(edges[0], first) && !takesMost(edges[1], second):
		return edges[0]
	case takesMost(edges[1], second) && !takesMost(edges[0], first):
		return edges[1]
	}
	return ir.NoEdge
}
