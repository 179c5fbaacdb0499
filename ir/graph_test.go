package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"wopt/wasm"
)

func TestValueSize(t *testing.T) {
	if size := unsafe.Sizeof(value{}); size > 48 {
		t.Errorf("a value takes %d bytes, and every pass pays for more than 48", size)
	}
}

func randomGraph(rng *rand.Rand) *Func {
	f := new(Func)
	f.Reset(NewModule(&wasm.Module{Types: []wasm.Type{{}}, Funcs: []wasm.Func{{}}}, 0), 0)
	n := 2 + rng.IntN(12)
	for range n {
		f.NewBlock(NoBlock)
	}
	for b := Entry; int(b) < f.NumBlocks(); b++ {
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrTable}, 0))
		for range 1 + rng.IntN(3) {
			f.AddEdge(b, Entry+1+Block(rng.IntN(n)))
		}
	}
	f.RemoveUnreachable()
	return f
}

// reaches reports whether a path leads from one block to another without entering avoid.
func reaches(f *Func, from, to, avoid Block) bool {
	seen := []Block{from}
	for i := 0; i < len(seen) && from != avoid; i++ {
		for _, e := range f.Succs(seen[i]) {
			if next := f.To(e); next != avoid && !slices.Contains(seen, next) {
				seen = append(seen, next)
			}
		}
	}
	return from != avoid && slices.Contains(seen, to)
}

func TestDominatorsMatchTheirDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 500 {
		f := randomGraph(rng)
		dom := f.Dominators()
		for _, a := range f.Blocks() {
			for _, b := range f.Blocks() {
				if want := !reaches(f, Entry, b, a); dom.Dominates(a, b) != want || slices.Contains(dom.Subtree(a), b) != want {
					t.Fatalf("graph %d: whether %d dominates %d should be %v", round, a, b, want)
				}
				want := a
				for !dom.Dominates(want, b) {
					want = dom.Parent(want)
				}
				if got := dom.Common(a, b); got != want {
					t.Fatalf("graph %d: %d and %d meet at %d, not %d", round, a, b, want, got)
				}
			}
		}
	}
}

func TestLoopsMatchTheirDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for round := range 500 {
		f := randomGraph(rng)
		dom, loops := f.Dominators(), f.Loops()
		for _, h := range f.Blocks() {
			for _, b := range f.Blocks() {
				want := slices.ContainsFunc(f.Preds(h), func(e Edge) bool {
					return dom.Dominates(h, f.From(e)) && (b == h || reaches(f, b, f.From(e), h))
				})
				if got := slices.Contains(loops.Headers(), h) && loops.Contains(h, b); got != want {
					t.Fatalf("graph %d: whether loop %d holds %d should be %v", round, h, b, want)
				}
			}
		}
	}
}
