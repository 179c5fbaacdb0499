package term

import (
	"math/bits"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/sat"
)

// word is the bits of a term, lowest first.
type word []sat.Lit

// blaster turns terms into circuits.
type blaster struct {
	sat.Circuit
	arena   dense.Arena[sat.Lit]
	assumed sat.Lit
}

func (b *blaster) reset() {
	b.Reset()
	b.arena.Reset()
	b.assumed = sat.True
}

func (b *blaster) assume(l sat.Lit) { b.assumed = b.And(b.assumed, l) }

func (b *blaster) word(n int, bit func(i int) sat.Lit) word {
	w := b.arena.Make(n)[:n]
	for i := range w {
		w[i] = bit(i)
	}
	return w
}

func (b *blaster) constant(n int, c uint64) word {
	return b.word(n, func(i int) sat.Lit { return sat.Lit(c >> i & 1) })
}

// unknown returns any value within the bounds of e.
func (b *blaster) unknown(e *entry) word {
	w := b.word(int(e.width), func(i int) sat.Lit {
		if e.maybe>>i&1 == 0 {
			return sat.False
		}
		return b.Input(i)
	})
	if e.most < e.maybe {
		b.assume(b.less(b.constant(len(w), e.most), w).Not())
	}
	return w
}

// at returns bit i of x, or fill if it has none.
func (x word) at(i int, fill sat.Lit) sat.Lit {
	if i < 0 || i >= len(x) {
		return fill
	}
	return x[i]
}

func (b *blaster) resized(x word, n int, fill sat.Lit) word {
	return b.word(n, func(i int) sat.Lit { return x.at(i, fill) })
}

// sum adds y to x, or subtracts it if minus is true.
func (b *blaster) sum(x, y word, minus sat.Lit) word {
	carry := minus
	return b.word(len(x), func(i int) sat.Lit {
		p, q := x[i], y.at(i, sat.False)^minus
		half := b.Xor(p, q)
		bit := b.Xor(half, carry)
		carry = b.Or(b.And(p, q), b.And(half, carry))
		return bit
	})
}

func (b *blaster) less(x, y word) sat.Lit {
	less := sat.False
	for i := range x {
		less = b.Or(b.And(x[i].Not(), y[i]), b.And(b.Or(x[i].Not(), y[i]), less))
	}
	return less
}

// digits returns the places of the plus and minus ones in the signed binary form of c that has fewest.
func digits(c uint64, w Width) (plus, minus uint64) {
	half := c >> 1
	changed := half ^ (c + half)
	return (c + half) & changed & w.mask(), half & changed & w.mask()
}

func (b *blaster) product(x, y word, factor *entry) word {
	total := b.constant(len(x), 0)
	plus, minus := factor.maybe, uint64(0)
	if factor.op == constant {
		plus, minus = digits(factor.imm, factor.width)
	}
	for rest := plus | minus; rest != 0; rest &= rest - 1 {
		place, take := bits.TrailingZeros64(rest), sat.True
		if factor.op != constant {
			take = y[place]
		}
		row := b.word(len(x), func(i int) sat.Lit { return b.And(take, x.at(i-place, sat.False)) })
		total = b.sum(total, row, sat.Lit(minus>>place&1))
	}
	return total
}

func (b *blaster) shift(o op, x, count word) word {
	for stage := 0; 1<<stage < len(x); stage++ {
		by, from := 1<<stage, x
		x = b.word(len(x), func(i int) sat.Lit {
			moved := from.at(i-by, sat.False)
			switch o {
			case shrU:
				moved = from.at(i+by, sat.False)
			case shrS:
				moved = from.at(i+by, from[len(from)-1])
			case rotl:
				moved = from[(i-by)&(len(from)-1)]
			}
			return b.Select(count[stage], moved, from[i])
		})
	}
	return x
}

func (b *blaster) count(o op, x word) word {
	const countBits = 7
	total := b.constant(countBits, 0)
	if o != popcnt {
		total = b.constant(countBits, uint64(len(x)))
	}
	for n := range slices.Backward(x) {
		bit, before := x[n], total
		if o == clz {
			bit = x[len(x)-1-n]
		}
		if o == popcnt {
			total = b.sum(total, word{bit}, sat.False)
		} else {
			total = b.word(countBits, func(i int) sat.Lit { return b.Select(bit, sat.Lit(n>>i&1), before[i]) })
		}
	}
	return b.resized(total, len(x), sat.False)
}

// gates returns the circuit of e, whose operands are x, y and z. Second is the term of y.
func (b *blaster) gates(e, second *entry, x, y, z word) word {
	n := int(e.width)
	if e.op == add || e.op == or || e.op == xor || e.op >= eq && e.op <= choose {
		for _, operand := range [...]word{x, y, z} {
			for i, l := range operand {
				b.Align(l, i)
			}
		}
	}
	switch e.op {
	case add:
		return b.sum(x, y, sat.False)
	case mul:
		return b.product(x, y, second)
	case and:
		return b.word(n, func(i int) sat.Lit { return b.And(x[i], y[i]) })
	case or:
		return b.word(n, func(i int) sat.Lit { return b.Or(x[i], y[i]) })
	case xor:
		return b.word(n, func(i int) sat.Lit { return b.Xor(x[i], y[i]) })
	case shl, shrU, shrS, rotl:
		return b.shift(e.op, x, y)
	case clz, ctz, popcnt:
		return b.count(e.op, x)
	case zext, trunc:
		return b.resized(x, n, sat.False)
	case sext:
		return b.resized(x, n, x[len(x)-1])
	case concat:
		return b.word(n, func(i int) sat.Lit { return y.at(i, x.at(i-len(y), sat.False)) })
	case choose:
		return b.word(n, func(i int) sat.Lit { return b.Select(x[0], y[i], z[i]) })
	}
	holds := sat.True
	switch top := len(x) - 1; e.op {
	case eq:
		for i := range x {
			holds = b.And(holds, b.Xor(x[i], y[i]).Not())
		}
	case ltU:
		holds = b.less(x, y)
	case ltS:
		holds = b.Select(b.Xor(x[top], y[top]), x[top], b.less(x[:top], y[:top]))
	case inBounds:
		n = len(x) + 2 // room for the carry
		size := b.resized(z, n, sat.False)
		if b.assume(b.less(size, b.constant(n, e.imm)).Not()); len(x) == 32 {
			b.assume(b.less(size, b.constant(n, 1<<32+1)))
		}
		holds = b.less(size, b.sum(b.resized(x, n, sat.False), y, sat.False)).Not()
	}
	return b.word(1, func(int) sat.Lit { return holds })
}
