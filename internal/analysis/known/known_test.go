package known

import (
	"math/rand/v2"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// sample is a set with some of its members.
type sample struct {
	set     Int
	members []uint64
}

func edgeValue(r *rand.Rand, width uint8) uint64 {
	x := [...]uint64{0, 1 << r.IntN(int(width)), -(1 << r.IntN(int(width))), 1 << (width - 1), r.Uint64(), r.Uint64N(70)}[r.IntN(6)]
	return (x + [...]uint64{0, 0, 1, 1<<64 - 1, 2}[r.IntN(5)]) & fold.Mask(width)
}

// draw builds a set around a few numbers, in one of the ways that the passes do.
func draw(t *testing.T, r *rand.Rand, width uint8) sample {
	var s sample
	for range 1 + r.IntN(3) {
		x := edgeValue(r, width)
		s.set, s.members = s.set.Join(Exactly(x, width)), append(s.members, x)
	}
	switch r.IntN(6) {
	case 0:
		s.set = Any(width).withBits(s.set.Zeros()&r.Uint64(), s.set.Ones()&r.Uint64())
	case 1:
		s.set = Any(width).within(s.set.low, s.set.span)
	case 2:
		s.set = s.set.Widened(Exactly(s.members[0], width))
	}
	s.expect(t, "its own member", s.set, s.members...)
	for _, x := range []uint64{s.set.Min(), s.set.Max(), uint64(s.set.SignedMin()), uint64(s.set.SignedMax()), s.set.low + r.Uint64()&s.set.span} {
		if x &= s.set.mask(); s.set.Has(x) {
			s.members = append(s.members, x)
		}
	}
	return s
}

func (s sample) expect(t *testing.T, what string, k Int, values ...uint64) {
	t.Helper()
	for _, x := range values {
		signed := fold.Signed(x, k.Width())
		if !k.Has(x) || x < k.Min() || x > k.Max() || signed < k.SignedMin() || signed > k.SignedMax() {
			t.Fatalf("%s: %#x is not in %+x, from %+x", what, x, k, s.set)
		}
	}
}

func integerOps() map[string]fold.Operation {
	all := map[string]fold.Operation{}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		if o := fold.Describe(op); o.Kind.OnIntegers() && (!o.Vector || o.Kind >= fold.MinS && o.Kind <= fold.MaxU) {
			o.Vector = false
			all[op.String()] = o
		}
	}
	return all
}

func TestResultsAndSourcesHoldEveryValue(t *testing.T) {
	for name, o := range integerOps() {
		r := rand.New(rand.NewPCG(1, uint64(o.Kind)))
		for range 700 {
			a, b := draw(t, r, o.In), draw(t, r, o.In)
			result, narrowed := Apply(o, a.set, b.set), draw(t, r, o.Out).set
			source := narrowed.Source(o, a.set, b.set)
			for _, x := range a.members {
				for _, y := range b.members {
					z, ok := o.Scalar(x, y)
					if ok {
						a.expect(t, name, result, z)
					}
					if ok && narrowed.Has(z) {
						a.expect(t, "source of "+name, source, x)
					}
				}
			}
		}
	}
}

func TestComparisonsKeepEveryValue(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 30000 {
		width := [...]uint8{4, 32, 64}[i%3]
		a, b := draw(t, r, width), draw(t, r, width)
		kind := fold.Eq + fold.Kind(r.IntN(10))
		given, met := a.set.Given(kind, b.set), a.set.Meet(b.set)
		for _, x := range a.members {
			if b.set.Has(x) {
				a.expect(t, "meet", met, x)
			}
			for _, y := range b.members {
				order := Orders(Exactly(x, width), Exactly(y, width))
				holds, _ := fold.Operation{Kind: kind, In: width, Out: 32}.Scalar(x, y)
				if holds == 1 {
					a.expect(t, "given", given, x)
				}
				if (order&Holds(kind) != 0) != (holds == 1) || order&^Orders(a.set, b.set) != 0 ||
					order.Swapped() != Orders(Exactly(y, width), Exactly(x, width)) {
					t.Fatalf("%#x and %#x stand in order %05b, which does not fit kind %d", x, y, order, kind)
				}
			}
		}
	}
}

func TestSetsAreTight(t *testing.T) {
	octet := Between(0, 255, 32)
	apply := func(op wasm.Op, a Int, b uint64) Int { return Apply(fold.Describe(op), a, Exactly(b, 32)) }
	for name, c := range map[string]struct {
		got      Int
		min, max int64
	}{
		"add below zero": {apply(wasm.I32Sub, octet, 48), -48, 207},
		"mask":           {apply(wasm.I32And, Any(32), 12), 0, 12},
		"remainder":      {apply(wasm.I32RemS, Any(32), 10), -9, 9},
		"signed bounds":  {Any(32).Given(fold.GeS, Exactly(0, 32)).Given(fold.LtS, Exactly(10, 32)), 0, 9},
		"not zero":       {octet.Without(0), 1, 255},
		"extension":      {apply(wasm.I64ExtendI32S, Any(32), 0), -1 << 31, 1<<31 - 1},
	} {
		if low, high := c.got.SignedMin(), c.got.SignedMax(); low != c.min || high != c.max {
			t.Errorf("%s: got %d to %d, want %d to %d", name, low, high, c.min, c.max)
		}
	}
}
