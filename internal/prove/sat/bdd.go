package sat

import "wopt/internal/dense"

// diagram is a node of a binary decision diagram, times two, plus one if it is inverted. Zero is false.
type diagram uint32

// decision is a node. Its low branch is never inverted, which makes diagrams canonical.
type decision struct {
	rank      uint32 // of the input that it tests; higher ranks are nearer the root
	low, high diagram
}

type computed struct{ a, b, result diagram }

// diagrams builds binary decision diagrams. With the bits of words interleaved, those of
// adders and comparators are small, and settle at once what takes clause learning long.
type diagrams struct {
	nodes  []decision
	unique []uint32
	cache  []computed
	of     []diagram // by gate
	steps  int
}

const (
	// diagramSteps bounds the work on one circuit, and so the nodes.
	diagramSteps = 1 << 15
	cacheSize    = 1 << 13
)

func mix(a, b, c uint32) int {
	return int((uint64(a)<<42 ^ uint64(b)<<21 ^ uint64(c)) * 0x9e3779b97f4a7c15 >> 40)
}

func (d *diagrams) node(rank uint32, low, high diagram) diagram {
	if low == high {
		return low
	}
	inverted := low & 1
	n := decision{rank, low ^ inverted, high ^ inverted}
	for i := mix(rank, uint32(n.low), uint32(n.high)); ; i++ {
		slot := &d.unique[i&(len(d.unique)-1)]
		if *slot == 0 {
			*slot, d.nodes = uint32(len(d.nodes)), append(d.nodes, n)
		}
		if d.nodes[*slot] == n {
			return diagram(2**slot) ^ inverted
		}
	}
}

func (d *diagrams) branches(x diagram, rank uint32) (low, high diagram) {
	if n := &d.nodes[x/2]; n.rank == rank {
		return n.low ^ x&1, n.high ^ x&1
	}
	return x, x
}

// apply returns a and b, or a xor b. Once the steps have run out, the result means nothing.
func (d *diagrams) apply(kind gateKind, a, b diagram) diagram {
	a, b = min(a, b), max(a, b)
	switch {
	case kind == xor && (a <= 1 || a/2 == b/2):
		return a ^ b
	case kind == and && (a == 0 || a == b^1) || d.steps >= diagramSteps:
		return 0
	case kind == and && (a == 1 || a == b):
		return b
	case kind == xor: // the order tells the two ops apart in the cache
		a, b = b, a
	}
	entry := &d.cache[mix(0, uint32(a), uint32(b))%cacheSize]
	if entry.a == a && entry.b == b {
		return entry.result
	}
	d.steps++
	rank := max(d.nodes[a/2].rank, d.nodes[b/2].rank)
	a0, a1 := d.branches(a, rank)
	b0, b1 := d.branches(b, rank)
	low := d.apply(kind, a0, b0)
	*entry = computed{a, b, d.node(rank, low, d.apply(kind, a1, b1))}
	return entry.result
}

// never reports whether l is false for all inputs, if the steps were enough to tell. Vars marks the gates that l needs.
func (d *diagrams) never(gates []gate, vars []variable, l Lit) (never, known bool) {
	if d.steps = 0; len(gates) > diagramSteps/2 {
		return false, false
	}
	d.nodes, d.unique, d.cache = append(d.nodes[:0], decision{}), dense.Cleared(d.unique, 2*diagramSteps), dense.Cleared(d.cache, cacheSize)
	d.of, d.steps = dense.Cleared(d.of, len(gates)), 0
	of := func(l Lit) diagram { return d.of[l.gate()] ^ diagram(l&1) }
	for i := 1; i < len(gates) && d.steps < diagramSteps; i++ {
		if g := gates[i]; vars[i].used && g.kind == input {
			d.of[i] = d.node(uint32(g.a)<<16|uint32(i), 0, 1)
		} else if vars[i].used {
			d.of[i] = d.apply(g.kind, of(g.a), of(g.b))
		}
	}
	return of(l) == 0, d.steps < diagramSteps
}
