package term

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// The size of a question. What lies deeper in a term is an unknown within its bounds, which can only lose a proof.
const (
	shallowCone = 12
	deepCone    = 24
	factCone    = 30
	maxFacts    = 10
	maxLemmas   = 8
	maxRows     = 12 // of a multiplier
	satSteps    = 50_000
	maxAnswers  = 1 << 16
)

// Solver decides conditions, by SAT on the part of them that is likely to matter.
type Solver struct {
	*Table
	estimator
	// Steps counts the work on the current proof. It is the same whether or not an answer was remembered from an earlier one.
	Steps int
	proof int

	included, opened dense.Stamps[ID]
	members          []ID // of the question
	frontier         []ID
	sides            []uint8 // by term: which operands of the goal lead to it
	assumed          []ID
	atoms            uint64
	places           []uint32 // by term: among members
	words            []word
	blaster          blaster
	key              []byte
	answers          map[string]answer
}

type answer struct {
	valid bool
	steps int
	paid  int // the last proof that was charged for it
}

// Begin starts the count of steps for another proof.
func (s *Solver) Begin() {
	if s.Steps, s.proof = 0, s.proof+1; len(s.answers) >= maxAnswers {
		s.answers = nil
	}
}

// Valid reports whether goal holds for all values, going by the part in which its two operands differ.
func (s *Solver) Valid(goal ID) bool {
	s.begin(goal, shallowCone, true)
	return s.decide(goal)
}

// Implies reports whether goal follows from the first few of the facts that bear on it.
func (s *Solver) Implies(facts iter.Seq[ID], goal ID) bool {
	s.begin(goal, deepCone, false)
	s.addLemmas()
	s.addIntervals()
	limit := len(s.assumed) + maxFacts
	for round, before := 0, -1; round < 2 && len(s.assumed) > before; round++ {
		atoms, bounds := s.atoms, 0
		before = len(s.assumed)
		for fact := range facts {
			if s.Steps++; s.terms[fact].atoms&atoms == 0 || slices.Contains(s.assumed, fact) {
				continue
			}
			// Most facts are accesses, which say little of anything else.
			if s.IsInBounds(fact) && (round > 0 || bounds > maxFacts/3 || slices.ContainsFunc(s.assumed, func(x ID) bool { return s.Covers(x, fact) })) {
				continue
			}
			if budget := factCone; s.connect(fact, &budget) {
				if s.assumed = append(s.assumed, fact); s.IsInBounds(fact) {
					bounds++
				}
			}
			if len(s.assumed) >= limit {
				return s.decide(goal)
			}
		}
	}
	return s.decide(goal)
}

// hasCircuit reports whether x is worth turning into gates.
func (s *Solver) hasCircuit(x ID) bool {
	e := &s.terms[x]
	if factor := &s.terms[e.args[1]]; e.op == mul && factor.op == constant {
		plus, minus := digits(factor.imm, factor.width)
		return bits.OnesCount64(plus|minus) <= maxRows
	} else if e.op == mul {
		return bits.OnesCount64(factor.maybe)*bits.OnesCount64(s.terms[e.args[0]].maybe) <= 64
	}
	return e.op >= add
}

func (s *Solver) include(x ID) (isNew bool) {
	if x == None || s.included.Has(x) {
		return false
	}
	s.included.Add(x)
	s.members, s.atoms = append(s.members, x), s.atoms|s.terms[x].atoms
	return true
}

// begin starts a question with goal and up to n of the newest terms in it. It stops at those that both its operands share, if asked.
func (s *Solver) begin(goal ID, n int, stopAtShared bool) {
	s.included.Reset()
	s.opened.Reset()
	s.members, s.assumed, s.atoms = s.members[:0], s.assumed[:0], 0
	s.expand(goal, n, stopAtShared)
}

func (s *Solver) expand(root ID, n int, stopAtShared bool) {
	s.sides = dense.Grown(s.sides, len(s.terms))
	s.include(root)
	s.frontier, s.sides[root] = append(s.frontier[:0], root), 0
	for len(s.frontier) > 0 {
		x := dense.Pop(&s.frontier)
		e := &s.terms[x]
		wiring := e.op == zext || e.op == sext || e.op == trunc || e.op == concat || e.op == xor && e.width == 1
		_, factor, _ := s.withConstant(x, mul)
		negates := factor == e.width.mask() // as half of a subtraction
		if !s.hasCircuit(x) || !wiring && (n <= 0 || stopAtShared && s.sides[x] == 3 && !negates) {
			continue
		}
		if s.opened.Add(x); !wiring {
			n--
		}
		for i, arg := range e.args {
			if s.include(arg) {
				at, _ := slices.BinarySearch(s.frontier, arg)
				s.frontier, s.sides[arg] = slices.Insert(s.frontier, at, arg), 0
			}
			if s.sides[arg] |= s.sides[x]; x == root && e.op == eq {
				s.sides[arg] |= 1 << i
			}
		}
	}
}

// connect reports whether x is built on a term of the question, and if so adds the terms between them.
func (s *Solver) connect(x ID, budget *int) (found bool) {
	e := &s.terms[x]
	if e.op == constant || s.included.Has(x) {
		return e.op != constant
	}
	if *budget--; *budget < 0 || e.atoms&s.atoms == 0 || !s.hasCircuit(x) {
		return false
	}
	for i, arg := range e.args {
		found = (i < 2 || e.op != inBounds) && s.connect(arg, budget) || found
	}
	if found {
		s.include(x)
		s.opened.Add(x)
		for _, arg := range e.args {
			if s.include(arg) {
				s.expand(arg, 0, false)
			}
		}
	}
	return found
}

// addIntervals states what is known of the terms at which the question is cut off.
func (s *Solver) addIntervals() {
	s.Evident(True)
	for _, x := range s.members {
		if s.opened.Has(x) {
			continue
		}
		value, plain := s.estimate(x), s.byForm(x)
		state := func(cond ID) {
			s.assumed = append(s.assumed, cond)
			s.expand(cond, 2, false)
		}
		if value.low != value.ones || value.high() != value.maybe && value.high() != plain.high() {
			state(s.Between(x, value.low, value.high()))
		}
		if value.ones != plain.ones || value.maybe != plain.maybe {
			state(s.Masked(x, value.ones|^value.maybe, value.ones))
		}
	}
}

// addLemmas states what is known of the terms that have no circuit.
func (s *Solver) addLemmas() {
	lemma := func(x ID) {
		if x != True && len(s.assumed) < maxLemmas {
			s.assumed = append(s.assumed, x)
			s.expand(x, deepCone, false)
		}
	}
	for i := 0; i < len(s.members) && len(s.assumed) < maxLemmas; i++ { // each may bring in more
		if x := s.members[i]; s.terms[x].op == apply {
			lemma(s.ofFloat(x))
		}
	}
	var opaque []ID
	for _, x := range s.members {
		if e := &s.terms[x]; e.op >= apply && !s.hasCircuit(x) {
			opaque = append(opaque, x)
		}
	}
	for i, x := range opaque {
		if e := s.terms[x]; e.op >= divU {
			lemma(s.arithmetic(x, e.op, e.args[0], e.args[1]))
		}
		for _, y := range opaque[:i] {
			lemma(s.relation(x, y))
			lemma(s.relation(y, x))
		}
	}
}

// arithmetic returns what holds of the result r of a division, a remainder or a wide multiplication.
func (t *Table) arithmetic(r ID, o op, x, y ID) ID {
	w := t.Width(x)
	negative, isZero := func(x ID) ID { return t.withBits(ltS, x, 0) }, func(x ID) ID { return t.withBits(eq, x, 0) }
	implies := func(a, b ID) ID { return t.Or(t.Not(a), b) }
	less := t.binary(ltU, x, y)
	if c, fixed := t.Value(y); fixed && c != 0 && c < w.sign() && o != mul {
		return t.division(r, o, x, c)
	}
	switch o {
	case mul:
		return t.And(implies(t.Or(isZero(x), isZero(y)), isZero(r)),
			t.And(implies(t.withBits(eq, x, 1), t.Eq(r, y)), implies(t.withBits(eq, y, 1), t.Eq(r, x))))
	case divU:
		return t.And(t.Not(t.binary(ltU, x, r)), t.Eq(isZero(r), t.Or(less, isZero(y))))
	case remU:
		return t.And(t.Not(t.binary(ltU, x, r)), t.And(t.Or(isZero(y), t.binary(ltU, r, y)), implies(less, t.Eq(r, x))))
	}
	return implies(t.Not(t.Or(negative(x), negative(y))), t.Eq(r, t.binary(o-1, x, y)))
}

// division defines the result r of dividing x by the positive constant c: what is left over is less than c, and has the sign of x.
func (t *Table) division(r ID, o op, x ID, c uint64) ID {
	w, quotient := t.Width(x), r
	if o == remU || o == remS {
		quotient = t.withBits(o-remU+divU, x, c)
	}
	rest := t.minus(x, t.withBits(mul, quotient, c))
	holds := t.And(t.Between(rest, 0, c-1), t.Not(t.binary(ltU, x, rest)))
	if o == divS || o == remS {
		positive := t.And(t.And(holds, t.Between(quotient, 0, (w.sign()-1)/c)), t.Eq(quotient, t.withBits(divU, x, c)))
		holds = t.Select(t.withBits(ltS, x, 0), t.And(t.Between(rest, 1-c, 0), t.Between(quotient, -(w.sign()/c), 0)), positive)
	}
	if quotient != r {
		holds = t.And(holds, t.Eq(r, rest))
	}
	return holds
}

// relation returns what ties together two terms without circuits, or True.
func (t *Table) relation(x, y ID) ID {
	a, b := t.terms[x], t.terms[y]
	if a.op != b.op {
		return True
	}
	if a.op == load && a.args[0] == b.args[0] && access(a.imm).sized(0) == access(b.imm).sized(0) {
		aBase, aOffset := t.Offset(a.args[1])
		bBase, bOffset := t.Offset(b.args[1])
		into, bytes, outer := aOffset-bOffset, access(a.imm).bytes(), access(b.imm).bytes()
		if aBase == bBase && outer < vectorBytes && bytes < outer && into <= outer-bytes {
			// Trunc would make the narrower load of it, and the lemma would say nothing.
			return t.Eq(x, t.intern(node{op: trunc, width: a.width, args: [3]ID{t.withBits(shrU, y, 8*into)}}))
		}
	}
	if x > y || a.width != b.width || a.op == load && a.args[0] != b.args[0] || a.op == apply && a.function().Op == wasm.MemorySize {
		return True
	}
	same := t.Eq(x, y)
	equations, _ := t.Congruence(same)
	if len(equations) == 0 || a.op == load && !t.Related(a.args[1], b.args[1]) {
		return True
	}
	for _, equation := range equations {
		same = t.Or(t.Not(equation), same)
	}
	return same
}

// decide asks SAT whether the assumptions can hold while goal does not. Questions of one form recur, so answers are kept.
func (s *Solver) decide(goal ID) bool {
	slices.Sort(s.members)
	s.places, s.key = dense.Grown(s.places, len(s.terms)), s.key[:0]
	put := func(x uint64) { s.key = binary.AppendUvarint(s.key, x) }
	put(uint64(len(s.members)))
	for i, x := range s.members {
		e := &s.terms[x]
		s.places[x] = uint32(i + 1)
		if put(uint64(e.width)); s.opened.Has(x) || e.op == constant {
			put(uint64(e.op) + 1)
			put(e.imm)
			for _, arg := range e.args {
				put(uint64(s.places[arg]))
			}
			put(s.terms[e.args[1]].maybe) // it shapes a multiplier
		} else {
			put(0)
			put(e.maybe ^ e.width.mask())
			put(e.maybe - e.most)
		}
	}
	for _, x := range append(s.assumed, goal) {
		put(uint64(s.places[x]))
	}
	a, known := s.answers[string(s.key)]
	if !known {
		if s.answers == nil {
			s.answers = map[string]answer{}
		}
		a = s.solve(goal)
	}
	if s.Steps += len(s.key); !known || a.paid != s.proof {
		s.Steps, a.paid = s.Steps+a.steps, s.proof
		s.answers[string(s.key)] = a
	}
	return a.valid
}

func (s *Solver) solve(goal ID) (a answer) {
	b := &s.blaster
	s.blast()
	a.valid, a.steps = b.Never(b.And(b.assumed, s.words[s.places[goal]][0].Not()), satSteps)
	return a
}

// blast makes the circuit of the question's members and assumptions.
func (s *Solver) blast() {
	b := &s.blaster
	b.reset()
	s.words = append(s.words[:0], nil)
	of := func(x ID) word { return s.words[s.places[x]] }
	for _, x := range s.members {
		switch e := &s.terms[x]; {
		case e.op == constant:
			s.words = append(s.words, b.constant(int(e.width), e.imm))
		case s.opened.Has(x):
			s.words = append(s.words, b.gates(e, &s.terms[e.args[1]], of(e.args[0]), of(e.args[1]), of(e.args[2])))
		default:
			s.words = append(s.words, b.unknown(e))
		}
	}
	for _, x := range s.assumed {
		b.assume(of(x)[0])
	}
}
