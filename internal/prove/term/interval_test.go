package term

import (
	"math/rand/v2"
	"testing"

	"wopt/internal/analysis/fold"
)

func (i interval) has(c uint64) bool { return i.spans(c) && c&i.ones == i.ones && c&^i.maybe == 0 }

// around returns a random value, and a random interval that holds it.
func around(w Width, random *rand.Rand) (uint64, interval) {
	some := func() uint64 {
		if random.IntN(2) == 0 {
			return (edges[random.IntN(len(edges))] + uint64(random.IntN(3)-1)) & w.mask()
		}
		return random.Uint64() >> random.IntN(64) & w.mask()
	}
	c, below := some(), some()
	extent := below + min(some(), w.mask()-below)
	if random.IntN(4) == 0 {
		return c, exactly(w, c)
	}
	return c, between(w, c-below, c-below+extent).and(withBits(w, c&some(), c|^some()))
}

func TestIntervalsHoldEveryResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60_000 {
		w := [...]Width{1, 8, 32, 64}[random.IntN(4)]
		a, x := around(w, random)
		b, y := around(w, random)
		must := func(what any, got interval, want uint64) {
			if !got.has(want) {
				t.Fatalf("%v of %#x in %x and %#x in %x: %#x is not in %x", what, a, x, b, y, want, got)
			}
		}
		must("around", x, a)
		must("join", x.join(y), a)
		must("join", x.join(y), b)
		if both, ok := x.meet(y); y.has(a) && (!ok || !both.has(a)) {
			t.Fatalf("%#x is in %x and %x, but not in %x (%v)", a, x, y, both, ok)
		}
		must("zext", x.extended(zext, 64), a)
		must("sext", x.extended(sext, 64), uint64(fold.Signed(a, uint8(w))))
		must("trunc", x.truncated(min(w, 8)), a&0xff)
		for o, kind := range kinds {
			o, out := op(o), w
			if o >= eq {
				out = 1
			}
			if kind == fold.None || w == 1 && (o < add || o > xor) && o < eq || o >= shl && o <= rotl && b >= uint64(w) {
				continue
			}
			want, _ := fold.Operation{Kind: kind, In: uint8(w), Out: uint8(out)}.Scalar(a, b)
			if must(kind, result(o, out, x, y), want&out.mask()); o >= eq {
				must(kind, standing(o, true, want == 1, y), a)
				must(kind, standing(o, false, want == 1, x), b)
			}
		}
	}
}

// Facts that hold of one input must never make evident what does not hold of it.
func TestEstimatesKeepToTheFacts(t *testing.T) {
	s, decided := Solver{Table: new(Table)}, 0
	s.Holds = func(Label) bool { return true }
	for seed := range uint64(3000) {
		s.Reset(0)
		random := rand.New(rand.NewPCG(seed, 2))
		all, _ := randomTerms(s.Table, random)
		truth := func() ID {
			x, y := all[random.IntN(len(all))], all[random.IntN(len(all))]
			w, c := s.Width(x.term), x.values[0]
			cond := s.Between(x.term, c-random.Uint64()>>random.IntN(65), c+random.Uint64()>>random.IntN(65))
			if mask := random.Uint64() >> random.IntN(64); random.IntN(4) == 0 {
				cond = s.Masked(x.term, mask, c&mask)
			} else if s.Width(y.term) == w && random.IntN(2) == 0 {
				cond = s.binary(eq+op(random.IntN(3)), x.term, y.term)
			}
			if value, _ := valueAt(s.Table, cond, all, 0); value == 0 {
				return s.Not(cond)
			}
			return cond
		}
		for range 8 {
			s.Tell(truth(), 0)
		}
		for range 8 {
			goal := truth()
			holds, fails := s.Evident(goal)
			if opposite, _ := s.Evident(s.Not(goal)); fails || opposite || s.Stated(s.Not(goal)) {
				t.Fatalf("seed %d: a true condition was refuted", seed)
			} else if holds && goal != True {
				decided++
			}
		}
		for i, x := range all {
			if s.Evident(True); !s.estimate(x.term).has(x.values[0]) {
				t.Fatalf("seed %d: term %d is outside its estimate", seed, i)
			}
		}
	}
	if decided < 2000 {
		t.Errorf("only %d conditions were evident", decided)
	}
}
