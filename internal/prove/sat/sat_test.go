package sat

import (
	"math/rand/v2"
	"testing"
)

const inputs = 10

// truthTable holds a gate's output for every input.
type truthTable [1 << inputs / 64]uint64

// randomCircuit returns a conjunction of random gates, and whether it is never true.
func randomCircuit(c *Circuit, random *rand.Rand) (Lit, bool) {
	c.Reset()
	var lits []Lit
	var tables []truthTable
	for i := range inputs {
		var table truthTable
		for row := range 1 << inputs {
			table[row/64] |= uint64(row>>i&1) << (row % 64)
		}
		lits, tables = append(lits, c.Input(i/2)), append(tables, table)
	}
	combine := func(i, j int, isXor bool) {
		p, q := Lit(random.IntN(2)), Lit(random.IntN(2))
		if i == len(lits)-1 && i > 60 {
			p = 0
		}
		var table truthTable
		for w := range table {
			a, b := tables[i][w]^-uint64(p), tables[j][w]^-uint64(q)
			if table[w] = a & b; isXor {
				table[w] = a ^ b
			}
		}
		gate := c.And(lits[i]^p, lits[j]^q)
		if isXor {
			gate = c.Xor(lits[i]^p, lits[j]^q)
		}
		lits, tables = append(lits, gate), append(tables, table)
	}
	for range 50 {
		combine(random.IntN(len(lits)), random.IntN(len(lits)), random.IntN(3) > 0)
	}
	for range 9 {
		combine(len(lits)-1, random.IntN(60), false)
	}
	return lits[len(lits)-1], tables[len(tables)-1] == truthTable{}
}

func TestEachEngineAgreesWithTruthTables(t *testing.T) {
	var c Circuit
	random, nevers := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 3000 {
		l, want := randomCircuit(&c, random)
		if got, _ := c.Never(l, 1e6); got != want {
			t.Fatalf("circuit %d: never is %v, want %v", i, got, want)
		}
		if l <= True {
			continue
		}
		c.encode(l)
		if got, known := c.diagrams.never(c.gates, c.solver.vars, l); got != want || !known {
			t.Fatalf("circuit %d: diagrams say %v, %v; want %v", i, got, known, want)
		}
		if got, known := c.solver.refute(1e6); got != want || !known {
			t.Fatalf("circuit %d: clause learning says %v, %v; want %v", i, got, known, want)
		}
		if want {
			nevers++
		}
	}
	if nevers < 300 || nevers > 2700 {
		t.Errorf("%d circuits were never true, which tests one answer too little", nevers)
	}
}
