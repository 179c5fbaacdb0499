package term

import (
	"math/bits"

	"wopt/internal/analysis/fold"
)

// bounds says which bits of a term may be set, and the most that it can be.
type bounds struct{ maybe, most uint64 }

func (b bounds) join(c bounds) bounds { return bounds{b.maybe | c.maybe, max(b.most, c.most)} }

func upTo(most uint64) uint64 { return fold.Mask(uint8(bits.Len64(most))) }

// Within reports whether x has the bounds of y.
func (t *Table) Within(x, y ID) bool { return t.terms[y].join(t.terms[x].bounds) == t.terms[y].bounds }

func (t *Table) positive(x ID) bool { return t.terms[x].most < t.terms[x].width.sign() }

func (t *Table) boundsOf(n *node) bounds {
	all := n.width.mask()
	x, y := t.terms[n.args[0]].bounds, t.terms[n.args[1]].bounds
	count, fixed := t.Value(n.args[1])
	b := bounds{all, all}
	switch n.op {
	case constant:
		b = bounds{n.imm, n.imm}
	case add:
		if b.maybe <<= bits.TrailingZeros64(x.maybe | y.maybe); x.most <= all-y.most {
			b.most = x.most + y.most
		}
	case mul:
		if b.maybe <<= bits.TrailingZeros64(x.maybe) + bits.TrailingZeros64(y.maybe); fixed && bits.OnesCount64(count) == 1 {
			b.maybe = x.maybe * count
		}
		if high, low := bits.Mul64(x.most, y.most); high == 0 {
			b.most = low
		}
	case and:
		b = bounds{x.maybe & y.maybe, min(x.most, y.most)}
	case or, xor:
		b.maybe = x.maybe | y.maybe
	case shrU:
		if b.most = x.most; fixed {
			b = bounds{x.maybe >> count, x.most >> count}
		}
	case divU: // by zero, it is zero
		if b.most = x.most; fixed && count > 0 {
			b.most /= count
		}
	case remU: // by zero, it is zero
		b.most = min(x.most, max(y.most, 1)-1)
	case clz, ctz, popcnt:
		b.most = uint64(n.width)
	case zext, trunc:
		b = x
	case concat:
		b = bounds{x.maybe<<32 | y.maybe, x.most<<32 | y.most}
	case choose:
		b = y.join(t.terms[n.args[2]].bounds)
	}
	b.most = min(b.most, b.maybe&all)
	return bounds{b.maybe & all & upTo(b.most), b.most}
}
