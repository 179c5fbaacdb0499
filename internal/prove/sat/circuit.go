// Package sat decides whether a Boolean circuit can be true. It is made for many
// small questions: its storage is reused, and its budget is counted in steps, so
// that an answer is the same on every machine.
package sat

import (
	"math/rand/v2"

	"wopt/internal/dense"
)

// Lit is a gate's output, times two, plus one if it is inverted.
type Lit uint32

// The constants.
const (
	False Lit = 0
	True  Lit = 1
)

// Not returns the inverse of l.
func (l Lit) Not() Lit { return l ^ 1 }

func (l Lit) gate() uint32 { return uint32(l >> 1) }

type gateKind uint8

const (
	input gateKind = iota
	and
	xor
)

type gate struct {
	kind gateKind
	a, b Lit
}

// Circuit is a graph of AND and XOR gates, in which equal gates are shared. Call Reset first.
type Circuit struct {
	gates    []gate
	table    []uint32 // of gates, by open addressing
	samples  []uint64 // by gate: its output for 64 inputs
	diagrams diagrams
	solver   solver
}

// Reset removes every gate.
func (c *Circuit) Reset() {
	c.gates, c.table = append(c.gates[:0], gate{}), dense.Cleared(c.table, 1024)
}

// Input returns a new input, which is the given bit of some word.
func (c *Circuit) Input(bit int) Lit {
	c.gates = append(c.gates, gate{a: Lit(bit)})
	return Lit(2 * (len(c.gates) - 1))
}

// Align says that l, if it is an input, is used as the given bit of a word. The first such use orders the inputs of diagrams.
func (c *Circuit) Align(l Lit, bit int) {
	if g := &c.gates[l.gate()]; g.kind == input && g.b == False && l > True {
		g.a, g.b = Lit(bit), True
	}
}

func (c *Circuit) slot(g gate) *uint32 {
	hash := (uint64(g.a)<<32 | uint64(g.b)<<1 | uint64(g.kind&1)) * 0x9e3779b97f4a7c15
	for i, mask := int(hash>>40), len(c.table)-1; ; i++ {
		if s := &c.table[i&mask]; *s == 0 || c.gates[*s] == g {
			return s
		}
	}
}

func (c *Circuit) add(kind gateKind, a, b Lit) Lit {
	if 2*len(c.gates) > len(c.table) {
		c.table = dense.Cleared(c.table, 4*len(c.table))
		for i, g := range c.gates {
			if g.kind != input {
				*c.slot(g) = uint32(i)
			}
		}
	}
	g := gate{kind, min(a, b), max(a, b)}
	s := c.slot(g)
	if *s == 0 {
		*s, c.gates = uint32(len(c.gates)), append(c.gates, g)
	}
	return Lit(2 * *s)
}

// And returns a and b.
func (c *Circuit) And(a, b Lit) Lit {
	switch {
	case a == False || b == False || a == b.Not():
		return False
	case a == True || a == b:
		return b
	case b == True:
		return a
	}
	return c.add(and, a, b)
}

// Or returns a or b.
func (c *Circuit) Or(a, b Lit) Lit { return c.And(a.Not(), b.Not()).Not() }

// Xor returns whether a and b differ.
func (c *Circuit) Xor(a, b Lit) Lit {
	inverted := (a ^ b) & 1
	if a, b = a&^1, b&^1; a == False || b == False || a == b {
		return a ^ b ^ inverted
	}
	return c.add(xor, a, b) ^ inverted
}

// Select returns a if cond holds, and else b.
func (c *Circuit) Select(cond, a, b Lit) Lit {
	if a == b {
		return a
	}
	return c.Or(c.And(cond, a), c.And(cond.Not(), b))
}

// sometimes reports whether l is true for one of a few fixed inputs, some of them mostly zeros or mostly ones.
func (c *Circuit) sometimes(l Lit) bool {
	c.samples = dense.Cleared(c.samples, len(c.gates))
	of := func(l Lit) uint64 { return c.samples[l.gate()] ^ -uint64(l&1) }
	random := *rand.NewPCG(1, 1)
	for round := range 3 {
		for i, g := range c.gates[1 : l.gate()+1] {
			switch x := &c.samples[i+1]; g.kind {
			case and:
				*x = of(g.a) & of(g.b)
			case xor:
				*x = of(g.a) ^ of(g.b)
			default:
				if *x = random.Uint64(); round > 0 {
					*x = *x&random.Uint64()&random.Uint64()&random.Uint64() ^ uint64(round/2)*0xffff
				}
			}
		}
		if of(l) != 0 {
			return true
		}
	}
	return false
}

// Never reports whether l is false for all inputs, and the steps that it took.
// It says no once it has taken more than the given steps.
func (c *Circuit) Never(l Lit, steps int) (never bool, taken int) {
	if l <= True {
		return l == False, 0
	}
	if c.sometimes(l) {
		return false, len(c.gates) / 4
	}
	s := &c.solver
	c.encode(l)
	// Clause learning is quick to find a model, and diagrams to show that arithmetic has none.
	never, known := s.refute(3 * s.steps)
	if !known {
		never, known = c.diagrams.never(c.gates, s.vars, l)
		taken = 3 * c.diagrams.steps
	}
	if !known {
		never, _ = s.refute(steps)
	}
	return never, taken + s.steps
}

// Satisfy reports whether it finds, within the given steps, inputs that make l true. Value then reads them.
func (c *Circuit) Satisfy(l Lit, steps int) bool {
	if c.samples = dense.Cleared(c.samples, len(c.gates)); l > True {
		c.encode(l)
		if refuted, known := c.solver.refute(steps); refuted || !known {
			return false
		}
	}
	of := func(l Lit) uint64 { return c.samples[l.gate()] ^ uint64(l&1) }
	for i := 1; i < len(c.gates); i++ {
		switch g := c.gates[i]; {
		case g.kind == and:
			c.samples[i] = of(g.a) & of(g.b)
		case g.kind == xor:
			c.samples[i] = of(g.a) ^ of(g.b)
		case l > True && c.solver.isTrue[2*i]:
			c.samples[i] = 1
		}
	}
	return l != False
}

// Value returns that of l, for the inputs that Satisfy has found.
func (c *Circuit) Value(l Lit) bool { return c.samples[l.gate()] != uint64(l&1) }

// encode gives the solver the clauses of the gates that l needs, and asks it to make l true.
func (c *Circuit) encode(l Lit) {
	s := &c.solver
	s.reset(len(c.gates))
	s.use(l)
	for i := l.gate(); i > 0; i-- {
		g, out := c.gates[i], Lit(2*i)
		if !s.vars[i].used || g.kind == input {
			continue
		}
		s.use(g.a)
		s.use(g.b)
		if g.kind == and {
			s.addClause(out.Not(), g.a)
			s.addClause(out.Not(), g.b)
			s.addClause(out, g.a.Not(), g.b.Not())
			continue
		}
		s.addClause(out.Not(), g.a, g.b)
		s.addClause(out.Not(), g.a.Not(), g.b.Not())
		s.addClause(out, g.a.Not(), g.b)
		s.addClause(out, g.a, g.b.Not())
	}
	s.start(l)
}
