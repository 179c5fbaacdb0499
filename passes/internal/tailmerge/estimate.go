package tailmerge

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// column is one operand in each block of a group.
type column struct {
	values []ir.Value
	depth  int  // of their definitions, if that is the same in each block; else zero
	passed bool // an edge passes them already, so a parameter costs nothing more
	uses   int
}

type estimator struct {
	columns []column
	values  dense.Arena[ir.Value]
	limit   int // the longest tail that leaves out what only some of the blocks define
}

// inst returns the instruction of b at the given depth, or its terminator at zero.
func (m *merger) inst(b ir.Block, depth int) ir.Value {
	if depth == 0 {
		return m.f.Term(b)
	}
	insts := m.f.Insts(b)
	return insts[len(insts)-depth]
}

// alike compares the group's instructions at a depth. A hash only finds candidates.
func (m *merger) alike(group []candidate, depth int) bool {
	f, first := m.f, group[0].block
	v := m.inst(first, depth)
	for _, c := range group[1:] {
		other := m.inst(c.block, depth)
		if f.Instr(other).Unplaced() != f.Instr(v).Unplaced() || f.Type(other) != f.Type(v) || f.Guarded(other) != f.Guarded(v) ||
			!slices.EqualFunc(f.Args(v), f.Args(other), func(a, b ir.Value) bool { return f.Type(a) == f.Type(b) }) {
			return false
		}
		if depth == 0 && !slices.EqualFunc(f.Succs(first), f.Succs(c.block), m.sameWay) {
			return false
		}
	}
	return true
}

func (m *merger) sameWay(a, b ir.Edge) bool {
	f := m.f
	return f.To(a) == f.To(b) && m.backward(a) == m.backward(b) &&
		slices.EqualFunc(f.EdgeArgs(a), f.EdgeArgs(b), func(x, y ir.Value) bool { return f.Type(x) == f.Type(y) })
}

// estimate finds the length, up to longest, at which merging the group saves most.
func (m *merger) estimate(group []candidate, longest int) plan {
	best := plan{group: group}
	m.columns, m.limit = m.columns[:0], longest
	m.values.Reset()
	each := 0 // the bytes of the tail in one block
	for depth := 0; depth <= m.limit && m.alike(group, depth); depth++ {
		each += m.readInst(group, depth)
		if gain := m.policy.Repeat(each)*(len(group)-1) - m.columnsCost(depth) - m.controlCost(group, depth); gain > best.gain && depth <= m.limit {
			best.length, best.gain = depth, gain
		}
	}
	return best
}

// readInst adds the columns of the group's instructions at a depth, and returns the bytes of one with its equal operands.
func (m *merger) readInst(group []candidate, depth int) int {
	f, first := m.f, group[0].block
	v := m.inst(first, depth)
	size := f.Instr(v).Size()
	if f.Op(v) == wasm.Br {
		size = 0 // each block keeps its jump
	}
	for i, arg := range f.Args(v) {
		if m.column(group, func(b ir.Block) ir.Value { return f.Arg(m.inst(b, depth), i) }) == nil {
			size += m.pushCost(arg)
		}
	}
	if depth > 0 {
		if m.uses[v] > 1 || m.uses[v] == 0 && f.Type(v) != 0 {
			size++
		}
		return size
	}
	for s, e := range f.Succs(first) {
		for i, arg := range f.EdgeArgs(e) {
			if col := m.column(group, func(b ir.Block) ir.Value { return f.EdgeArg(f.Succs(b)[s], i) }); col != nil {
				col.passed = true
				col.uses--
			} else if f.IsConst(arg) {
				size += m.pushCost(arg)
			}
		}
	}
	return size
}

func (m *merger) pushCost(v ir.Value) int {
	if m.f.IsConst(v) {
		return m.f.Instr(v).Size()
	}
	return bytecost.LocalAccess
}

// maxColumns bounds the operands that may differ.
const maxColumns = 128

// column returns the column of the operands that pick gives, or nil if they are all one value.
func (m *merger) column(group []candidate, pick func(ir.Block) ir.Value) *column {
	f, values := m.f, m.values.Make(len(group))
	same, nearest, farthest := true, maxLength+1, 0
	for _, c := range group {
		v, depth := pick(c.block), maxLength+1
		if f.BlockOf(v) == c.block && m.depth[v] != 0 {
			depth = int(m.depth[v])
		}
		values = append(values, v)
		same, nearest, farthest = same && v == values[0], min(nearest, depth), max(farthest, depth)
	}
	if nearest != farthest {
		m.limit = min(m.limit, nearest-1)
	}
	if same {
		return nil
	}
	i := slices.IndexFunc(m.columns, func(c column) bool { return slices.Equal(c.values, values) })
	if i < 0 {
		i, m.columns = len(m.columns), append(m.columns, column{values: values})
	}
	if i >= maxColumns {
		m.limit = -1
	}
	if nearest == farthest && nearest <= maxLength {
		m.columns[i].depth = nearest
	}
	m.columns[i].uses++
	return &m.columns[i]
}

// columnsCost returns what the differing operands add to a merge of the given length.
func (m *merger) columnsCost(length int) int {
	cost, onStack := 0, false
	for i := range m.columns {
		c := &m.columns[i]
		k := len(c.values)
		if c.depth != 0 && c.depth <= length {
			if m.uses[c.values[0]] > 1 || c.passed {
				cost -= bytecost.LocalAccess * (k - 1) * max(c.uses-1, 1)
			}
			continue
		}
		computed, strays := m.classify(c)
		switch {
		case c.passed:
			cost -= bytecost.LocalAccess * (k - 1) * c.uses
		case !onStack && c.uses == 1 && 2*computed >= k:
			onStack, cost = true, cost+1 // the merge's one result
		default:
			cost += bytecost.LocalAccess * (computed + strays + c.uses - (k-computed)*c.uses)
		}
	}
	return cost
}

// classify counts the values that need a set to get into a local, and estimates the accesses that copy the others.
func (m *merger) classify(c *column) (computed, strays int) {
	f := m.f
	home := ir.NoLocal
	for _, v := range c.values {
		switch {
		case f.IsConst(v) || m.uses[v] == 1 && m.depth[v] != 0:
			computed++
		case home == ir.NoLocal:
			home = f.Local(v)
		case f.Local(v) != home:
			strays += 2
		}
	}
	return computed, strays
}

// controlCost returns the bytes of the labels and branches that a merge adds.
func (m *merger) controlCost(group []candidate, length int) int {
	f, first := m.f, group[0].block
	if f.TermOp(first) == wasm.Br && len(f.Preds(f.To(f.Succs(first)[0]))) == len(group) {
		return 0
	}
	cost := bytecost.Block
	if f.TermOp(first) != wasm.Br {
		cost += bytecost.Branch * (len(group) - 1)
	} else {
		cost++ // one more jump may not fall through
	}
	if slices.ContainsFunc(m.columns, func(c column) bool { return c.depth == 0 || c.depth > length }) {
		return cost
	}
	for _, c := range group {
		// An arm that is left empty becomes a br_if.
		if preds := f.Preds(c.block); len(f.Insts(c.block)) == length && (len(preds) > 1 || f.TermOp(f.From(preds[0])) != wasm.Br) {
			cost -= bytecost.Block
		}
	}
	return cost
}
