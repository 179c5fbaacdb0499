// Package term is the prover's logic: terms over bit vectors, memories and
// uninterpreted functions, what each Wasm op means in them, and a decision
// procedure that may say "unknown" but never says "true" of what is not.
//
// Terms are hash-consed and lightly normalized, so most equal values have one ID.
package term

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
)

// ID names a term. A term's operands have lower IDs.
type ID uint32

// None is no term. False and True are the constants of one bit.
const (
	None ID = iota
	False
	True
)

// Width is the number of bits in a term.
type Width uint8

// Opaque is the width given to vectors, references and states. They are only
// compared and selected, so any width with room to tell them apart will do.
const Opaque Width = 32

func (w Width) mask() uint64 { return fold.Mask(uint8(w)) }
func (w Width) sign() uint64 { return 1 << (w - 1) }

// Merge numbers the points where paths meet, from one, in the order in which they get their phis.
type Merge uint32

type op uint8

const (
	constant  op = iota
	symbol       // imm tells symbols apart
	phi          // imm is the merge, above the phi's index there
	free         // a universally quantified stand-in for a symbol
	apply        // the uninterpreted function imm
	load         // state, address; imm is an access
	store        // state, address, value; imm is an access
	copyBytes    // state, a pair of addresses, length; imm is the memory
	fillBytes    // state, a pair of address and byte, length; imm is the memory
	divU
	divS
	remU
	remS
	// The ops from here on have circuits.
	add
	mul
	and
	or
	xor
	shl // the count of a shift is below the width
	shrU
	shrS
	rotl
	clz
	ctz
	popcnt
	zext
	sext
	trunc
	concat // high, low
	eq
	ltU
	ltS
	choose   // condition, then, else
	inBounds // address, a number of bytes, the size of the memory: their sum does not exceed it
)

type node struct {
	op    op
	width Width
	args  [3]ID
	imm   uint64
}

func (n *node) is(m *node) bool {
	return n.imm == m.imm && n.args[0] == m.args[0] && n.args[1] == m.args[1] && n.args[2] == m.args[2] && n.op == m.op && n.width == m.width
}

// entry is a term and what follows from its form alone.
type entry struct {
	node
	bounds
	atoms  uint64 // a Bloom filter of the uninterpreted terms that decide it
	newest Merge  // the last merge of which it holds a phi
	direct Merge  // the same, outside the operands of uninterpreted terms
	low    ID     // its low half, once asked for
}

// Table holds terms. Call Reset first.
type Table struct {
	terms   []entry
	index   []ID // by open addressing
	indexed int
	memo    dense.Stamps[ID]
	image   []ID
	recent  [251]ID // constants, by a hash
	sizes   []ID    // by memory, once asked for
}

// Reset removes every term, and makes room for about n.
func (t *Table) Reset(n int) {
	t.terms, t.index = append(dense.Reserved(t.terms, n), entry{}), dense.Cleared(t.index, 64<<bits.Len(uint(n/32)))
	t.indexed, t.sizes, t.recent = 0, t.sizes[:0], [len(t.recent)]ID{}
	t.Const(1, 0)
	t.Const(1, 1)
}

// Next returns the ID that the next new term will get.
func (t *Table) Next() ID { return ID(len(t.terms)) }

// Width returns the number of bits in x.
func (t *Table) Width(x ID) Width { return t.terms[x].width }

// Newest returns the last merge of which x holds a phi outside any load or uninterpreted function, and the last of all.
func (t *Table) Newest(x ID) (direct, all Merge) { return t.terms[x].direct, t.terms[x].newest }

// Conjuncts returns the operands of x, if it says that two conditions hold.
func (t *Table) Conjuncts(x ID) (a, b ID, ok bool) {
	e := &t.terms[x]
	return e.args[0], e.args[1], e.op == and && e.width == 1
}

// IsEquation reports whether x says that two terms are equal.
func (t *Table) IsEquation(x ID) bool { return t.terms[x].op == eq }

// Related reports whether x and y may depend on one same unknown.
func (t *Table) Related(x, y ID) bool { return t.terms[x].atoms&t.terms[y].atoms != 0 }

func (t *Table) slot(n *node) *ID {
	hash := (uint64(n.args[0])<<32|uint64(n.args[1]))*0x9e3779b97f4a7c15 + (uint64(n.args[2])<<16|uint64(n.op)<<8|uint64(n.width)+n.imm*0xc2b2ae3d27d4eb4f)*0xff51afd7ed558ccd
	for i, mask := int(hash>>36), len(t.index)-1; ; i++ {
		if s := &t.index[i&mask]; *s == None || t.terms[*s].is(n) {
			return s
		}
	}
}

func (t *Table) intern(n node) ID {
	s := t.slot(&n)
	if *s != None {
		return *s
	}
	id, e := t.Next(), entry{node: n, bounds: t.boundsOf(&n)}
	for _, arg := range n.args {
		a := &t.terms[arg]
		e.atoms, e.newest, e.direct = e.atoms|a.atoms, max(e.newest, a.newest), max(e.direct, a.direct)
	}
	if n.op == inBounds {
		e.atoms = t.terms[n.args[0]].atoms | t.terms[n.args[1]].atoms
	} else if n.op != constant && n.op < divU {
		e.atoms, e.direct = 1<<(id%64), 0
	}
	if n.op == free {
		e.newest = 0
	}
	if *s, t.terms, t.indexed = id, append(t.terms, e), t.indexed+1; 3*t.indexed > len(t.index) {
		t.index = dense.Cleared(t.index, 4*len(t.index))
		for i := range t.terms[1:] {
			if n := &t.terms[i+1].node; n.op != symbol && n.op != phi {
				*t.slot(n) = ID(i + 1)
			}
		}
	}
	return id
}

// Const returns the low w bits of x.
func (t *Table) Const(w Width, x uint64) ID {
	x &= w.mask()
	last := &t.recent[(x+uint64(w)*3)%uint64(len(t.recent))]
	if e := &t.terms[*last]; e.imm != x || e.width != w {
		*last = t.intern(node{width: w, imm: x})
	}
	return *last
}

// Value returns the bits of x, if it is a constant.
func (t *Table) Value(x ID) (uint64, bool) { return t.terms[x].imm, t.terms[x].op == constant }

// Symbol returns a new unknown.
func (t *Table) Symbol(w Width) ID {
	return t.unknown(node{op: symbol, width: w, imm: uint64(t.Next())})
}

// unknown adds a term without operands that is never looked up.
func (t *Table) unknown(n node) ID {
	id := t.Next()
	t.terms = append(t.terms, entry{node: n, bounds: bounds{n.width.mask(), n.width.mask()}, atoms: 1 << (id % 64)})
	return id
}

// Phi returns a new unknown that stands, at m, for whatever came in as its index'th
// variable. If all that can come in is among values, it keeps what they have in common.
func (t *Table) Phi(m Merge, index int, w Width, values []ID) ID {
	x := t.unknown(node{op: phi, width: w, imm: uint64(m)<<32 | uint64(index)})
	e := &t.terms[x]
	if e.newest, e.direct = m, m; len(values) > 0 {
		e.bounds = bounds{}
		for _, v := range values {
			e.bounds = e.join(t.terms[v].bounds)
		}
	}
	return x
}

// Substitute returns x as it stands before the merge m, whose first term was first. Incoming gives
// what comes in for each of its phis. Unknowns from after the merge become free: there is one set for each scope.
func (t *Table) Substitute(x ID, m Merge, first ID, scope int, incoming func(index int) ID) ID {
	t.memo.Reset()
	t.image = dense.Grown(t.image, len(t.terms))
	var visit func(x ID) ID
	visit = func(x ID) ID {
		if x < first {
			return x
		} else if t.memo.Has(x) {
			return t.image[x]
		}
		n, y := t.terms[x].node, x
		switch {
		case n.op == phi && Merge(n.imm>>32) == m:
			y = incoming(int(uint32(n.imm)))
		case n.op == phi || n.op == symbol:
			y = t.intern(node{op: free, width: n.width, args: [3]ID{x}, imm: uint64(scope)})
		case n.op != constant && n.op != free:
			for i, arg := range n.args {
				n.args[i] = visit(arg)
			}
			y = t.make(n)
		}
		t.memo.Add(x)
		t.image[x] = y
		return y
	}
	return visit(x)
}
