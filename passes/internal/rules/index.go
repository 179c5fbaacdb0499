package rules

import "wopt/wasm"

// Index finds the rules that may match an instruction from its op and its operands' ops.
type Index struct {
	byOp    [wasm.NumOps]*Family
	selects [wasm.I32 - wasm.V128 + 1]*Family
	tests   *Family
}

// Family holds the matchers with one root op, in the order of their rules.
type Family struct {
	Matchers []Matcher
	operands []operandFilter
}

// operandFilter gives, for the op of one operand, the set of matchers that allow it.
type operandFilter struct {
	class [wasm.NumOps]uint8 // zero for an op that no matcher asks for
	sets  [][]uint64
}

// For returns the matchers for an instruction of this op and result type, or nil.
func (x *Index) For(op wasm.Op, t wasm.ValType) *Family { return *x.slot(op, t) }

// Tests returns the matchers for a value of which only zero or not zero matters.
func (x *Index) Tests() *Family { return x.tests }

func (x *Index) slot(op wasm.Op, t wasm.ValType) **Family {
	if op == wasm.Select {
		return &x.selects[t-wasm.V128]
	}
	return &x.byOp[op]
}

// Words returns how many words a set of the family's matchers takes.
func (f *Family) Words() int { return (len(f.Matchers) + 63) / 64 }

// Allowing returns one word of the set of matchers that allow op as their i'th operand.
func (f *Family) Allowing(word, i int, op wasm.Op) uint64 {
	filter := &f.operands[i]
	if op >= wasm.NumOps {
		op = 0
	}
	return filter.sets[filter.class[op]][word]
}

func newIndex(rules []*Rule) *Index {
	x := &Index{}
	var families []*Family
	for _, r := range rules {
		for _, m := range r.matchers() {
			slot := &x.tests
			if m.Root.Form != Test {
				slot = x.slot(m.Root.Op, m.Root.Type)
			}
			if *slot == nil {
				*slot = &Family{}
				families = append(families, *slot)
			}
			(*slot).Matchers = append((*slot).Matchers, m)
		}
	}
	for _, f := range families {
		count := len(f.Matchers[0].Root.Args)
		if f.Matchers[0].Root.Op == wasm.Select {
			count = 3
		}
		f.operands = make([]operandFilter, count)
		for i := range f.operands {
			f.operands[i].fill(f, i)
		}
	}
	return x
}

func (filter *operandFilter) fill(f *Family, operand int) {
	filter.sets = [][]uint64{make([]uint64, f.Words())}
	for i, m := range f.Matchers {
		op := m.Root.operandOp(operand)
		if op != 0 && filter.class[op] == 0 {
			filter.class[op] = uint8(len(filter.sets))
			filter.sets = append(filter.sets, append([]uint64(nil), filter.sets[0]...))
		}
		for class, set := range filter.sets {
			if op == 0 || class == int(filter.class[op]) {
				set[i/64] |= 1 << (i % 64)
			}
		}
	}
}

// operandOp returns the op that t's i'th operand must have, or zero for any. A
// constant vector may be a splat.
func (t *Term) operandOp(i int) wasm.Op {
	if i >= len(t.Args) {
		return 0
	}
	if arg := t.Args[i]; arg.Static && arg.Type != wasm.V128 {
		return wasm.Zero(arg.Type).Op
	}
	return t.Args[i].Op
}
