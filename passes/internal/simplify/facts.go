package simplify

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

const (
	// learnDepth bounds how far a fact about a result is passed on to operands.
	learnDepth = 4
	// relationSearch bounds how many of a value's relations are looked at.
	relationSearch = 8
)

// scopes holds what is true only below some point of the dominator tree, with a log to take it back.
type scopes struct {
	log       []change
	relations []relation
}

// scoped is the part of a value's note that the log restores.
type scoped struct {
	relations uint32   // the latest one in which it has the higher id
	inBounds  uint32   // as an address in the first memory: how many bytes from it on exist
	checked   ir.Value // as a reference: the narrowest cast or test that it has passed
}

type change struct {
	value ir.Value
	fact  known.Int
	scoped
}

// relation says how a value may stand to another.
type relation struct {
	other ir.Value
	order known.Order
	next  uint32
}

type mark struct{ log, relations uint32 }

func (s *scopes) reset() { s.log, s.relations = s.log[:0], append(s.relations[:0], relation{}) }

func (s *scopes) mark() mark { return mark{uint32(len(s.log)), uint32(len(s.relations))} }

func (s *walker) restore(to mark) {
	for uint32(len(s.log)) > to.log {
		c := dense.Pop(&s.log)
		s.facts[c.value], s.notes[c.value].scoped = c.fact, c.scoped
	}
	s.relations = s.relations[:to.relations]
}

func (s *walker) save(v ir.Value) { s.log = append(s.log, change{v, s.facts[v], s.notes[v].scoped}) }

func (s *walker) known(v ir.Value) known.Int { return s.facts.Of(s.f, v) }

// compute returns what is known of v from its operands, as they are known here.
func (s *walker) compute(v ir.Value) known.Int {
	f := s.f
	o := fold.Describe(f.Op(v))
	if kind := s.notes[v].extremum; kind != fold.None {
		width := fold.Bits(f.Type(v))
		return known.Apply(fold.Operation{Kind: kind, In: width, Out: width}, s.known(f.Arg(v, 0)), s.known(f.Arg(v, 1)))
	}
	if !o.Kind.Compares() || o.Vector {
		return s.facts.Compute(f, v)
	}
	a, b := f.Arg(v, 0), f.Arg(v, 1)
	return (known.Orders(s.known(a), s.known(b)) & s.relation(a, b)).Verdict(o.Kind)
}

// current returns what is known of an earlier value, with what has been learned of its operands since.
func (s *walker) current(v ir.Value) known.Int {
	if op := s.f.Op(v); op == wasm.RefIsNull || fold.Describe(op).Kind != fold.None {
		return s.known(v).Meet(s.compute(v))
	}
	return s.known(v)
}

// truth reports whether the condition c is not zero, if that is known.
func (s *walker) truth(c ir.Value) (holds, ok bool) {
	k := s.current(c)
	return !k.Has(0), !k.Has(0) || k.Max() == 0
}

func (s *walker) relation(a, b ir.Value) known.Order {
	if a == b {
		return known.Equal
	}
	if a < b {
		return s.relation(b, a).Swapped()
	}
	at := s.notes[a].relations
	for range relationSearch {
		if at == 0 {
			break
		}
		if s.relations[at].other == b {
			return s.relations[at].order
		}
		at = s.relations[at].next
	}
	return known.AnyOrder
}

// relate records that a and b compare as kind says. With a constant, only what a range cannot hold is kept.
func (s *walker) relate(a, b ir.Value, kind fold.Kind) {
	if a == b || s.f.IsConst(b) && kind != fold.Ne {
		return
	}
	order := known.Holds(kind) & s.relation(a, b)
	if a < b {
		a, b, order = b, a, order.Swapped()
	}
	s.save(a)
	s.relations = append(s.relations, relation{b, order, s.notes[a].relations})
	s.notes[a].relations = uint32(len(s.relations) - 1)
}

// narrow records that v is in k from here on, and reports whether that is news.
func (s *walker) narrow(v ir.Value, k known.Int) bool {
	old := s.known(v)
	if k == old {
		return false
	}
	if k = old.Meet(k); k == old || s.f.IsConst(v) {
		return false
	}
	s.save(v)
	s.facts[v] = k
	return true
}

// assume records that the condition c is not zero, or that it is.
func (s *walker) assume(c ir.Value, holds bool) { s.learnZero(c, !holds, 0) }

func (s *walker) learnZero(v ir.Value, zero bool, depth int) {
	if k := s.known(v); zero {
		s.learn(v, known.Exactly(0, k.Width()), depth)
	} else {
		s.learn(v, k.Without(0), depth)
	}
}

// lastMention reports whether v has one use, the current one, and numbering can give it no other.
func (s *walker) lastMention(v ir.Value) bool {
	op := s.f.Op(v)
	return s.uses[v] <= 1 && (op >= wasm.NumOps || op.Info().Effects&wasm.AnyRead != 0)
}

// learn narrows v, and its operands as far as that follows.
func (s *walker) learn(v ir.Value, k known.Int, depth int) {
	if s.lastMention(v) || !s.narrow(v, k) || depth == learnDepth {
		return
	}
	f, k := s.f, s.facts[v]
	o, args := fold.Describe(f.Op(v)), f.Args(v)
	bits, decided := k.Constant()
	switch depth++; {
	case o.Kind == fold.Eqz || f.Op(v) == wasm.RefIsNull:
		if decided {
			s.learnZero(args[0], bits != 0, depth)
		}
	case f.Op(v) == wasm.RefTest:
		if decided && bits != 0 {
			s.learnType(v)
		}
	case o.Kind.Compares():
		if decided && bits == 0 {
			s.learnOrder(o.Kind.Inverse(), args[0], args[1], depth)
		} else if decided {
			s.learnOrder(o.Kind, args[0], args[1], depth)
		}
	case o.Kind == fold.And || o.Kind == fold.Or:
		s.learn(args[0], k.Source(o, s.known(args[0]), s.known(args[1])), depth)
		s.learn(args[1], k.Source(o, s.known(args[1]), s.known(args[0])), depth)
	case o.Kind == fold.Add && f.IsConst(args[1]):
		s.learn(args[0], k.Source(o, s.known(args[0]), s.known(args[1])), depth)
	case o.Kind == fold.Wrap || o.Kind == fold.ExtendS || o.Kind == fold.ExtendU:
		s.learn(args[0], k.Source(o, s.known(args[0]), known.Int{}), depth)
	}
}

func (s *walker) learnOrder(kind fold.Kind, a, b ir.Value, depth int) {
	firstRecurs, secondRecurs := !s.lastMention(a), !s.lastMention(b)
	if firstRecurs && secondRecurs {
		s.relate(a, b, kind)
	}
	if firstRecurs {
		s.learn(a, s.known(a).Given(kind, s.known(b)), depth)
	}
	if secondRecurs && !s.f.IsConst(b) {
		s.learn(b, s.known(b).Given(kind.Mirror(), s.known(a)), depth)
	}
}
