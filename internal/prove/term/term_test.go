package term

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

var edges = []uint64{
	0, 1, 2, 3, 5, 8, 10, 31, 32, 63, 0x7f, 0x80, 0xff, 0xffff, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32, 1<<63 - 1, 1 << 63, 1<<64 - 2, 1<<64 - 1,
	0x7f_ffff, 0x80_0000, 0x4000_0000, 0x3f80_0000, 0x7f80_0000, 0x7fc0_0000, 0x4000 << 48, 0x4010 << 48, 0x7ff0 << 48, 0x7ff8 << 48,
}

const samples = 24

// sample is a term, and what the Wasm ops that made it give for each of some inputs.
type sample struct {
	term   ID
	values [samples]uint64
}

// randomTerms applies random scalar ops to a few unknowns, which are the phis of merge 1.
func randomTerms(t *Table, random *rand.Rand) (all []sample, unknowns int) {
	number := func(w Width) uint64 {
		if random.IntN(4) == 0 {
			return random.Uint64() & w.mask()
		}
		return edges[random.IntN(len(edges))] & w.mask()
	}
	for i, w := range []Width{32, 32, 64, 64} {
		s := sample{term: t.Phi(1, i, w, nil)}
		for j := range s.values {
			s.values[j] = number(w)
		}
		all = append(all, s)
	}
	operand := func(typ wasm.ValType) (s sample) {
		for w := WidthOf(typ); t.Width(s.term) != w; s = all[max(random.IntN(len(all)), random.IntN(len(all)))] {
			if random.IntN(5) == 0 {
				c := number(w)
				return sample{t.Const(w, c), [samples]uint64(slices.Repeat([]uint64{c}, samples))}
			}
		}
		return s
	}
	for unknowns = len(all); len(all) < 16; {
		in := wasm.Instr{Op: wasm.Op(1 + random.IntN(int(wasm.NumOps)-1))}
		if o := fold.Describe(in.Op); o.Kind == fold.None || o.Vector || !o.Kind.OnIntegers() && random.IntN(3) > 0 {
			continue
		}
		params := in.Op.Info().Params
		x, y := operand(params[0]), operand(params[len(params)-1])
		args, s, ok := []ID{x.term, y.term}[:len(params)], sample{}, true
		for j := range s.values {
			result, runs := fold.Eval(in, fold.Number{x.values[j]}, fold.Number{y.values[j]}, fold.Number{})
			s.values[j], ok = result[0], ok && runs
		}
		if s.term = t.Compute(in, WidthOf(in.Op.Info().Results[0]), args); ok {
			all = append(all, s)
		}
	}
	return all, unknowns
}

func valueAt(t *Table, x ID, all []sample, j int) (uint64, bool) {
	return t.Value(t.Substitute(x, 1, all[0].term, 0, func(i int) ID { return t.Const(t.Width(all[i].term), all[i].values[j]) }))
}

func TestNormalFormsAndBoundsKeepValues(t *testing.T) {
	var table Table
	for seed := range uint64(4000) {
		table.Reset(0)
		all, _ := randomTerms(&table, rand.New(rand.NewPCG(seed, 0)))
		for i, s := range all {
			for j, want := range s.values {
				got, fixed := valueAt(&table, s.term, all, j)
				if holds, _ := valueAt(&table, table.ofFloat(s.term), all, j); holds != 1 {
					t.Fatalf("seed %d, term %d: its lemma does not hold", seed, i)
				}
				if e := table.terms[s.term]; !fixed || got != want || want > e.most || want&^e.maybe != 0 {
					t.Fatalf("seed %d, term %d: got %#x (%v), want %#x within %#x", seed, i, got, fixed, want, e.bounds)
				}
			}
		}
	}
}

func TestBitwiseVectorsKeepValues(t *testing.T) {
	var table Table
	ops, shared := slices.Sorted(maps.Keys(bitwiseTables)), 0
	for seed := range uint64(500) {
		table.Reset(0)
		random := rand.New(rand.NewPCG(seed, 3))
		// Each bit of a value is one of the 16 cases of four unknowns.
		values, terms := map[ID]uint16{table.splat(0): 0, table.splat(^uint64(0)): 0xffff}, []ID{table.splat(0), table.splat(^uint64(0))}
		for _, value := range []uint16{0xaaaa, 0xcccc, 0xf0f0, 0xff00} {
			x := table.Symbol(Opaque)
			values[x], terms = value, append(terms, x)
		}
		for range 30 {
			in, args, operands := wasm.Instr{Op: ops[random.IntN(len(ops))]}, []ID(nil), [3]fold.Number{}
			for i := range in.Op.Info().Params {
				args = append(args, terms[random.IntN(len(terms))])
				operands[i][0] = uint64(values[args[i]])
			}
			result, _ := fold.Eval(in, operands[0], operands[1], operands[2])
			x, want := table.Compute(in, Opaque, args), uint16(result[0])
			if got, known := values[x]; known && got != want {
				t.Fatalf("seed %d: %v gives %#x, and a term that is %#x", seed, in.Op, want, got)
			} else if known {
				shared++
			}
			values[x], terms = want, append(terms, x)
		}
	}
	if shared < 3000 {
		t.Errorf("only %d results were terms that had been made before", shared)
	}
}

// With the unknowns pinned by facts, the solver must never show a wrong value. That tests the circuits and the lemmas.
func TestSolverShowsOnlyWhatHolds(t *testing.T) {
	s, shown := Solver{Table: new(Table)}, 0
	for seed := range uint64(250) {
		s.Reset(0)
		random := rand.New(rand.NewPCG(seed, 1))
		all, unknowns := randomTerms(s.Table, random)
		var facts []ID
		for _, u := range all[:unknowns] {
			facts = append(facts, s.Eq(u.term, s.Const(s.Width(u.term), u.values[0])))
		}
		for i, x := range all[unknowns:] {
			right := s.Eq(x.term, s.Const(s.Width(x.term), x.values[0]))
			if s.Implies(slices.Values(facts), s.Not(right)) {
				t.Fatalf("seed %d: term %d was shown not to have its value", seed, i)
			} else if s.Implies(slices.Values(facts), right) {
				shown++
			}
			if y := all[random.IntN(len(all))]; s.Width(x.term) == s.Width(y.term) && x.values != y.values && s.Valid(s.Eq(x.term, y.term)) {
				t.Fatalf("seed %d: term %d was shown to equal another", seed, i)
			}
		}
	}
	if shown < 1500 {
		t.Errorf("only %d values were shown", shown)
	}
}
