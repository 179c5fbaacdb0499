package sizes

import (
	"math/rand/v2"
	"testing"
)

// reach returns the nodes that the root reaches without passing one node.
func reach(edges [][]node, without node) map[node]bool {
	seen := map[node]bool{}
	for work := []node{root}; len(work) > 0; work = work[1:] {
		if n := work[0]; n != without && !seen[n] {
			seen[n], work = true, append(work, edges[n]...)
		}
	}
	return seen
}

func TestDominatorsMatchTheirDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		edges := make([][]node, 2+random.IntN(20))
		for range 2 * len(edges) {
			from := random.IntN(len(edges))
			edges[from] = append(edges[from], node(random.IntN(len(edges))))
		}
		order, idom := dominators(edges)
		if len(order) != len(reach(edges, absent)) {
			t.Fatalf("%v: reached %v", edges, order)
		}
		for _, d := range order[1:] {
			left := reach(edges, d)
			for _, n := range order {
				above := n
				for above != root && above != d {
					above = idom[above]
				}
				if (above == d) == left[n] {
					t.Fatalf("%v: wrong about whether %d dominates %d", edges, d, n)
				}
			}
		}
	}
}
