package term

import (
	"math/bits"

	"wopt/internal/analysis/fold"
)

var kinds = [...]fold.Kind{
	divU: fold.DivU, divS: fold.DivS, remU: fold.RemU, remS: fold.RemS, add: fold.Add, mul: fold.Mul, and: fold.And, or: fold.Or,
	xor: fold.Xor, shl: fold.Shl, shrU: fold.ShrU, shrS: fold.ShrS, rotl: fold.Rotl, clz: fold.Clz, ctz: fold.Ctz, popcnt: fold.Popcnt,
	eq: fold.Eq, ltU: fold.LtU, ltS: fold.LtS,
}

// make returns the normal form of n, whose operands are in normal form.
func (t *Table) make(n node) ID {
	x, y, z := n.args[0], n.args[1], n.args[2]
	switch n.op {
	case apply:
		return t.applied(n)
	case load:
		return t.load(x, y, access(n.imm))
	case store, copyBytes, fillBytes:
		return t.intern(n)
	case zext, sext:
		return t.extend(n.op, x, n.width)
	case trunc:
		return t.Trunc(x, n.width)
	case concat:
		return t.Concat(x, y)
	case choose:
		return t.Select(x, y, z)
	case inBounds:
		return t.inBounds(x, y, z, n.imm)
	}
	return t.binary(n.op, x, y)
}

// withConstant splits x into the operands of o, if the second is a constant.
func (t *Table) withConstant(x ID, o op) (ID, uint64, bool) {
	if n := &t.terms[x]; n.op == o && t.terms[n.args[1]].op == constant {
		return n.args[0], t.terms[n.args[1]].imm, true
	}
	return x, 0, false
}

func (t *Table) withBits(o op, x ID, c uint64) ID { return t.binary(o, x, t.Const(t.Width(x), c)) }

// binary makes an op on operands of one width. An op with one operand takes it twice.
func (t *Table) binary(o op, x, y ID) ID {
	w, commutes := t.Width(x), o >= add && o <= xor || o == eq
	if w != t.Width(y) || w == 0 {
		panic("the operands of a term differ in width")
	}
	a, xFixed := t.Value(x)
	c, fixed := t.Value(y)
	n := node{op: o, width: w, args: [3]ID{x, y}}
	if o >= eq {
		n.width = 1
	}
	switch {
	case xFixed && fixed:
		result, _ := fold.Operation{Kind: kinds[o], In: uint8(w), Out: uint8(n.width)}.Scalar(a, c) // zero where it traps
		return t.Const(n.width, result)
	case commutes && !fixed && (xFixed || x > y):
		return t.binary(o, y, x)
	case x == y && (o == and || o == or):
		return x
	case x == y && (o == xor || o == ltU || o == ltS):
		return t.Const(n.width, 0)
	case x == y && o == eq:
		return True
	case o == mul && !fixed && t.terms[y].most == 1:
		return t.Select(t.NonZero(y), x, t.Const(w, 0))
	case o == mul && !fixed && t.terms[x].most == 1:
		return t.Select(t.NonZero(x), y, t.Const(w, 0))
	case o == mul && !fixed && t.isPower(y):
		return t.binary(shl, x, t.terms[y].args[1])
	case o == mul && !fixed && t.isPower(x):
		return t.binary(shl, y, t.terms[x].args[1])
	case o == and && t.isFlag(x) && t.isFlag(y):
		return t.Zext(t.And(t.NonZero(x), t.NonZero(y)), w)
	case o == or && t.isFlag(x) && t.isFlag(y):
		return t.Zext(t.Or(t.NonZero(x), t.NonZero(y)), w)
	case o == shrS && t.positive(x):
		return t.binary(shrU, x, y)
	case (o == divS || o == remS || o == ltS) && t.positive(x) && t.positive(y):
		return t.binary(o-1, x, y)
	case (o == divU || o == remU) && w == 64 && max(t.terms[x].most, t.terms[y].most) <= Width(32).mask():
		return t.Zext(t.binary(o, t.Trunc(x, 32), t.Trunc(y, 32)), w)
	}
	var simpler ID
	if o >= eq {
		simpler = t.comparison(o, x, y)
	} else if fixed {
		simpler = t.onConstant(o, x, c)
	}
	if simpler != None {
		return simpler
	}
	if result := t.intern(n); t.terms[result].most != 0 {
		return result
	}
	return t.Const(n.width, 0)
}

func (t *Table) onConstant(o op, x ID, c uint64) ID {
	e, power := &t.terms[x], bits.OnesCount64(c) == 1
	kept := Width(bits.Len64(c))
	inner, _, nested := t.withConstant(x, o)
	switch {
	case c == 0 && (o == add || o >= or && o <= rotl), c == 1 && (o == mul || o == divS), o == and && e.maybe&^c == 0:
		return x
	case nested && o >= add && o <= xor:
		return t.binary(o, inner, t.withBits(o, e.args[1], c))
	case o == shl:
		return t.withBits(mul, x, 1<<c)
	case o == divU && power:
		return t.withBits(shrU, x, uint64(bits.TrailingZeros64(c)))
	case o == remU && power:
		return t.withBits(and, x, c-1)
	case o == and && c&^e.maybe != 0:
		return t.withBits(and, x, c&e.maybe)
	case o == and && (kept == 8 || kept == 16 || kept == 32) && c == e.maybe&kept.mask():
		return t.Zext(t.Trunc(x, kept), e.width)
	case o == and && e.op == zext:
		return t.Zext(t.withBits(and, e.args[0], c), e.width)
	case o == xor && c == 1 && t.isFlag(x):
		return t.Zext(t.Not(e.args[0]), e.width)
	case o == shrU && c == 32 && e.op == concat:
		return t.Zext(e.args[0], 64)
	}
	return None
}

func (t *Table) comparison(o op, x, y ID) ID {
	a, b := &t.terms[x], &t.terms[y]
	largest := a.width.mask()
	if o == ltS {
		largest >>= 1
	}
	switch {
	case a.op == constant && a.imm == largest:
		return False
	case a.op == constant: // c < y is not y < c+1
		return t.Not(t.withBits(o, y, a.imm+1))
	case a.op == b.op && (a.op == sext || a.op == zext && o != ltS) && t.Width(a.args[0]) == t.Width(b.args[0]):
		return t.binary(o, a.args[0], b.args[0])
	case b.op != constant && o == eq:
		return t.offsetEquation(x, y)
	case b.op != constant:
		return None
	case o == eq && (b.imm&^a.maybe != 0 || b.imm > a.most), o == ltU && b.imm == 0:
		return False
	case o == ltU && a.most < b.imm:
		return True
	case o == ltU && b.imm == 1:
		return t.withBits(eq, x, 0)
	case o != ltS && a.op == zext:
		return t.withBits(o, a.args[0], b.imm)
	case o == eq && a.op == ctz && b.imm == 0:
		return t.NonZero(t.withBits(and, a.args[0], 1))
	case o == eq && a.op == clz && b.imm == 0:
		return t.withBits(ltS, a.args[0], 0)
	case o == eq && a.width == 1:
		return t.withBits(xor, x, b.imm^1)
	}
	if inner, c, ok := t.withConstant(x, add); ok && o == eq {
		return t.withBits(eq, inner, b.imm-c)
	}
	return None
}

// offsetEquation moves the constants that are added to x and y to the side with the older base, or returns None if they are there.
func (t *Table) offsetEquation(x, y ID) ID {
	older, c := t.Offset(x)
	newer, d := t.Offset(y)
	if older > newer {
		older, newer, c, d = newer, older, d, c
	}
	switch {
	case older == newer:
		return t.Eq(t.Const(t.Width(x), c), t.Const(t.Width(x), d))
	case d == 0:
		return None
	}
	return t.Eq(t.Plus(older, c-d), newer)
}

// Zext returns x with zeros above it, up to w bits.
func (t *Table) Zext(x ID, w Width) ID { return t.extend(zext, x, w) }

func (t *Table) extend(o op, x ID, w Width) ID {
	e := &t.terms[x]
	if t.positive(x) {
		o = zext
	}
	switch {
	case e.width == w:
		return x
	case e.op == constant && o == sext:
		return t.Const(w, uint64(fold.Signed(e.imm, uint8(e.width))))
	case e.op == constant:
		return t.Const(w, e.imm)
	case e.op == o:
		return t.extend(o, e.args[0], w)
	case o == zext && e.op == trunc && t.Width(e.args[0]) == w && t.terms[e.args[0]].most <= e.width.mask():
		return e.args[0]
	}
	return t.intern(node{op: o, width: w, args: [3]ID{x}})
}

// Trunc returns the low w bits of x. It sinks the step from 64 bits to 32 through arithmetic, as an optimizer does.
func (t *Table) Trunc(x ID, w Width) ID {
	e := t.terms[x]
	switch {
	case e.width == w:
		return x
	case e.op == constant || e.maybe&w.mask() == 0:
		return t.Const(w, e.imm&e.maybe)
	case (e.op == zext || e.op == sext) && t.Width(e.args[0]) < w:
		return t.extend(e.op, e.args[0], w)
	case e.op == zext || e.op == sext || e.op == trunc:
		return t.Trunc(e.args[0], w)
	case e.op == concat:
		return t.Trunc(e.args[1], w)
	case e.op == load && w >= 8:
		return t.load(e.args[0], e.args[1], access(e.imm).sized(uint64(w/8)))
	case e.width == 64 && w < 32 && (e.op >= add && e.op <= xor || e.op == choose):
		return t.Trunc(t.Trunc(x, 32), w)
	case e.low != None:
		return e.low
	case w == 32 && e.op >= add && e.op <= xor:
		e.low = t.binary(e.op, t.Trunc(e.args[0], w), t.Trunc(e.args[1], w))
	case w == 32 && e.op == choose:
		e.low = t.Select(e.args[0], t.Trunc(e.args[1], w), t.Trunc(e.args[2], w))
	default:
		return t.intern(node{op: trunc, width: w, args: [3]ID{x}})
	}
	t.terms[x].low = e.low
	return e.low
}

// High returns the upper half of the 64 bits x.
func (t *Table) High(x ID) ID { return t.Trunc(t.withBits(shrU, x, 32), 32) }

// Concat joins two halves of 32 bits.
func (t *Table) Concat(high, low ID) ID {
	if c, ok := t.Value(high); ok && c == 0 {
		return t.Zext(low, 64)
	} else if l, fixed := t.Value(low); ok && fixed {
		return t.Const(64, c<<32|l)
	}
	if e := t.terms[high]; e.op == trunc {
		if whole, c, ok := t.withConstant(e.args[0], shrU); ok && c == 32 && t.Trunc(whole, 32) == low {
			return whole
		}
	}
	return t.intern(node{op: concat, width: 64, args: [3]ID{high, low}})
}

// Select returns x where cond holds, and y elsewhere.
func (t *Table) Select(cond, x, y ID) ID {
	if cond == True || x == y {
		return x
	} else if cond == False {
		return y
	} else if inverse, _, ok := t.withConstant(cond, xor); ok {
		return t.Select(inverse, y, x)
	}
	return t.intern(node{op: choose, width: t.Width(x), args: [3]ID{cond, x, y}})
}

// Not returns the inverse of the condition x.
func (t *Table) Not(x ID) ID {
	if e := &t.terms[x]; e.op == xor && e.args[1] == True {
		return e.args[0]
	}
	return t.binary(xor, x, True)
}

// And returns the condition that both hold.
func (t *Table) And(x, y ID) ID { return t.binary(and, x, y) }

// Or returns the condition that either holds.
func (t *Table) Or(x, y ID) ID { return t.Not(t.And(t.Not(x), t.Not(y))) }

// Eq returns the condition that x is y.
func (t *Table) Eq(x, y ID) ID { return t.binary(eq, x, y) }

// NonZero returns the condition that x is not zero.
func (t *Table) NonZero(x ID) ID {
	if t.isFlag(x) {
		return t.terms[x].args[0]
	}
	return t.Not(t.withBits(eq, x, 0))
}

// isFlag reports whether x is a condition as a number.
func (t *Table) isFlag(x ID) bool { return t.terms[x].op == zext && t.Width(t.terms[x].args[0]) == 1 }

// Plus returns x plus c.
func (t *Table) Plus(x ID, c uint64) ID {
	if c == 0 {
		return x
	}
	return t.withBits(add, x, c)
}

// Offset splits x into a base and a constant. The base of a constant is None.
func (t *Table) Offset(x ID) (base ID, offset uint64) {
	if c, ok := t.Value(x); ok {
		return None, c
	}
	base, offset, _ = t.withConstant(x, add)
	return base, offset
}

// Between returns the condition that x is one of the values from low up to high, which wrap around.
func (t *Table) Between(x ID, low, high uint64) ID {
	x = t.Plus(x, -low)
	return t.Not(t.binary(ltU, t.Const(t.Width(x), high-low), x))
}

// Masked returns the condition that the bits of x in mask are those of want.
func (t *Table) Masked(x ID, mask, want uint64) ID {
	return t.withBits(eq, t.withBits(and, x, mask), want)
}

func (t *Table) minus(x, y ID) ID {
	base, c := t.Offset(x)
	if other, d := t.Offset(y); other == base && t.Width(x) == t.Width(y) {
		return t.Const(t.Width(x), c-d)
	}
	return t.binary(add, x, t.withBits(mul, y, ^uint64(0)))
}

// isPower reports whether x is one, shifted left.
func (t *Table) isPower(x ID) bool {
	c, fixed := t.Value(t.terms[x].args[0])
	return t.terms[x].op == shl && fixed && c == 1
}

// Bits returns x with all but the bits of mask cleared.
func (t *Table) Bits(x ID, mask uint64) ID { return t.withBits(and, x, mask) }

// Low returns x with all but its lowest n bits cleared.
func (t *Table) Low(x ID, n int) ID { return t.withBits(and, x, fold.Mask(uint8(n))) }
