package term

import "slices"

// multiple is a term times a constant.
type multiple struct {
	x ID
	k uint64
}

// SameSum reports whether goal equates two equal sums of multiples, or two equations whose sides differ by the same sum.
func (t *Table) SameSum(goal ID) bool {
	if t.terms[goal].op != eq {
		return false
	}
	x, y := t.terms[goal].args[0], t.terms[goal].args[1]
	p, q := t.terms[x], t.terms[y]
	if p.op != eq || q.op != eq || t.Width(p.args[0]) != t.Width(q.args[0]) {
		return t.cancels(x, y)
	}
	x = t.minus(p.args[0], p.args[1])
	return t.cancels(x, t.minus(q.args[0], q.args[1])) || t.cancels(x, t.minus(q.args[1], q.args[0]))
}

// cancels reports whether x minus y is zero as a sum of multiples. Circuits of multipliers hide that.
func (t *Table) cancels(x, y ID) bool {
	const most = 24
	w := t.Width(x)
	var sum []multiple // by rising term
	offset := uint64(0)
	put := func(x ID, k uint64) {
		i, found := slices.BinarySearchFunc(sum, x, func(m multiple, x ID) int { return int(m.x) - int(x) })
		if c, ok := t.Value(x); ok {
			offset += c * k
		} else if !found {
			sum = slices.Insert(sum, i, multiple{x, k})
		} else {
			sum[i].k += k
		}
	}
	put(x, 1)
	put(y, w.mask())
	var quotients []multiple
	for range most {
		if len(sum) == 0 {
			return offset&w.mask() == 0 && !slices.ContainsFunc(quotients, func(m multiple) bool { return m.k&w.mask() != 0 })
		}
		top := sum[len(sum)-1]
		sum = sum[:len(sum)-1]
		e := t.terms[top.x]
		c, fixed := t.Value(e.args[1])
		note := func(x ID, k uint64) {
			if i := slices.IndexFunc(quotients, func(m multiple) bool { return m.x == x }); i >= 0 {
				quotients[i].k += k
			} else {
				quotients = append(quotients, multiple{x, k})
			}
		}
		switch {
		case top.k&w.mask() == 0:
		case e.op == add, (e.op == or || e.op == xor) && t.terms[e.args[0]].maybe&t.terms[e.args[1]].maybe == 0:
			put(e.args[0], top.k)
			put(e.args[1], top.k)
		case e.op == mul && fixed:
			put(e.args[0], top.k*c)
		case e.op == xor && fixed && c == w.mask():
			put(e.args[0], -top.k)
			offset -= top.k
		case (e.op == remU || e.op == remS) && fixed && c != 0 && c != w.mask():
			put(e.args[0], top.k)
			note(t.binary(e.op-remU+divU, e.args[0], e.args[1]), -top.k*c) // it may be newer than any term in the sum
		case e.op == divU || e.op == divS:
			note(top.x, top.k)
		default:
			return false
		}
	}
	return false
}

// Congruence returns equations that together imply goal, if that equates two terms made by one op.
// Exact says that little is lost by it: the op is uninterpreted, or passes on most bits of the one operand that differs.
func (t *Table) Congruence(goal ID) (equations []ID, exact bool) {
	if t.terms[goal].op != eq {
		return nil, false
	}
	x, y := t.terms[t.terms[goal].args[0]], t.terms[t.terms[goal].args[1]]
	kept := Width(64)
	if p, q := t.terms[x.args[0]], t.terms[y.args[0]]; x.op == trunc && y.op == trunc && p.op == q.op && p.op >= add && p.op <= xor {
		x, y, kept = p, q, x.width // the low bits of these depend on low bits alone
	}
	if x.op != y.op || x.imm != y.imm || x.op < apply {
		return nil, false
	}
	if (x.op >= add && x.op <= xor || x.op == eq) && (x.args[0] == y.args[1] || x.args[1] == y.args[0]) {
		y.args[0], y.args[1] = y.args[1], y.args[0]
	}
	for i, a := range x.args {
		if b := y.args[i]; t.Width(a) != t.Width(b) {
			return nil, false
		} else if a != b && (i == 0 || a != x.args[0] || b != y.args[0]) {
			equations = append(equations, t.Eq(t.Trunc(a, min(kept, t.Width(a))), t.Trunc(b, min(kept, t.Width(a)))))
		}
	}
	return equations, x.op < add || len(equations) == 1 && (x.op == add || x.op == mul || x.op >= xor && x.op <= rotl)
}

// Cases splits an equation between sums by the condition of a select in them. It returns None if they have none.
func (t *Table) Cases(goal ID) (cond, then, otherwise ID) {
	const depth = 4
	e := t.terms[goal]
	if e.op != eq {
		return None, None, None
	}
	var assuming func(x ID, arm, depth int) ID
	assuming = func(x ID, arm, depth int) ID {
		switch n := t.terms[x].node; {
		case n.op == choose && (cond == None || cond == n.args[0]):
			cond = n.args[0]
			return n.args[arm]
		case depth > 0 && (n.op == add || n.op == mul):
			return t.binary(n.op, assuming(n.args[0], arm, depth-1), assuming(n.args[1], arm, depth-1))
		}
		return x
	}
	then = t.Eq(assuming(e.args[0], 1, depth), assuming(e.args[1], 1, depth))
	return cond, then, t.Eq(assuming(e.args[0], 2, depth), assuming(e.args[1], 2, depth))
}
