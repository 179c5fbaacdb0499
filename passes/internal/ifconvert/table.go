package ifconvert

import (
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Sizes in bytes.
const (
	tableSize  = 5 // the index, the op, the count and the default
	offsetSize = 3 // a constant taken off the index
	testSize   = 7 // the index, a constant, a comparison and a br_if
)

// At most maxTests br_ifs replace a table. Up to fasterTests are faster, whatever their size.
const maxTests, fasterTests = 4, 2

// link leads the indices from low to high along an edge.
type link struct {
	low, high uint32
	edge      ir.Edge
}

// trimTable drops the default entries at either end of b's br_table, or tests for the few others.
func (c *chooser) trimTable(b ir.Block) {
	f := c.f
	cases, succs := f.Cases(b), f.Succs(b)
	fallback := cases[len(cases)-1]
	c.links = c.links[:0]
	for i, place := range cases {
		switch last := len(c.links) - 1; {
		case place == fallback:
		case last >= 0 && c.links[last].edge == succs[place] && c.links[last].high == uint32(i-1):
			c.links[last].high++
		default:
			c.links = append(c.links, link{uint32(i), uint32(i), succs[place]})
		}
	}
	if len(c.links) == 0 {
		f.KeepOnly(succs[fallback])
		return
	}
	low, high := c.links[0].low, c.links[len(c.links)-1].high
	if low <= offsetSize+1 {
		low = 0
	}
	if len(c.links) <= maxTests && c.testsSize() <= sizeOfTable(low, high) || len(c.links) <= fasterTests && c.policy.Speed {
		c.tableToTests(b, succs[fallback])
	} else if int(high-low)+2 < len(cases) {
		c.w.Count("selects/trim-table")
		c.cases = append(append(c.cases[:0], cases[low:high+1]...), fallback)
		f.SetArg(f.Term(b), 0, c.lessOffset(b, f.Arg(f.Term(b), 0), low))
		f.SetCases(b, c.cases)
	}
}

func sizeOfTable(low, high uint32) int {
	if low != 0 {
		return tableSize + offsetSize + int(high-low) + 1
	}
	return tableSize + int(high) + 1
}

// testsSize counts a tee for the index, but not the blocks that a table needs and an if does not.
func (c *chooser) testsSize() int {
	size := 2*min(len(c.links)-1, 1) - 2
	for _, l := range c.links {
		size += l.testSize()
	}
	return size
}

func (l link) testSize() int {
	switch {
	case l.high == 0:
		return testSize - offsetSize
	case l.low != l.high && l.low != 0:
		return testSize + offsetSize
	}
	return testSize
}

func (c *chooser) lessOffset(b ir.Block, index ir.Value, offset uint32) ir.Value {
	if offset == 0 {
		return index
	}
	return c.emit(b, wasm.I32Add, index, c.f.Int(wasm.I32, uint64(-offset)))
}

// tableToTests replaces b's br_table with one br_if for each link.
func (c *chooser) tableToTests(b ir.Block, fallback ir.Edge) {
	c.w.Count("selects/table-to-tests")
	f := c.f
	index, pos := f.Arg(f.Term(b), 0), f.Instr(f.Term(b)).Pos
	table := f.Split(b, len(f.Insts(b)))
	for i, l := range c.links {
		test := f.Make(wasm.Instr{Op: wasm.BrIf, Pos: pos}, 0, index)
		f.SetTerm(b, test)
		if l.low == l.high {
			f.SetArg(test, 0, c.emit(b, wasm.I32Eq, index, f.Int(wasm.I32, uint64(l.low))))
		} else {
			f.SetArg(test, 0, c.emit(b, wasm.I32LtU, c.lessOffset(b, index, l.low), f.Int(wasm.I32, uint64(l.high-l.low+1))))
		}
		f.AddEdge(b, f.To(l.edge), f.EdgeArgs(l.edge)...)
		next := table
		if i+1 < len(c.links) {
			next = f.NewBlock(b)
		}
		f.AddEdge(b, next)
		b = next
	}
	f.KeepOnly(fallback)
}

// equalityTest describes a br_if that compares an i32 with a constant.
func (c *chooser) equalityTest(b ir.Block) (x ir.Value, equal link, unequal ir.Edge) {
	f := c.f
	cond, succs := f.Arg(f.Term(b), 0), f.Succs(b)
	if op := f.Op(cond); (op == wasm.I32Eq || op == wasm.I32Ne) && f.IsConst(f.Arg(cond, 1)) {
		key, first := uint32(f.Instr(f.Arg(cond, 1)).Bits), op-wasm.I32Eq
		return f.Arg(cond, 0), link{key, key, succs[first]}, succs[1-first]
	}
	return cond, link{0, 0, succs[1]}, succs[0]
}

// chainToTable replaces the tests for equality that start at b with a br_table, where that is shorter.
func (c *chooser) chainToTable(b ir.Block) {
	const longest = 64
	f := c.f
	x, first, rest := c.equalityTest(b)
	c.links = append(c.links[:0], first)
	low, high := int32(first.low), int32(first.low)
	count, fallback, best, saved := 0, ir.NoEdge, 0, c.savedByTable(first)
	for len(c.links) < longest && c.onlyTests(f.To(rest)) {
		y, l, next := c.equalityTest(f.To(rest))
		low, high = min(low, int32(l.low)), max(high, int32(l.low))
		if y != x || int(uint32(high-tableStart(low))) >= min(longest*testSize, c.w.Limits.Max(pass.BrTable)) {
			break
		}
		c.links, rest, saved = append(c.links, l), next, saved+c.savedByTable(l)
		if gain := saved - sizeOfTable(uint32(tableStart(low)), uint32(high)); gain > best {
			count, fallback, best = len(c.links), rest, gain
		}
	}
	if count > maxTests || count > 0 && c.policy.Smallest {
		c.links = c.links[:count]
		c.testsToTable(b, x, fallback)
	}
}

// onlyTests reports whether b does nothing but branch, on a condition that has no other use.
func (c *chooser) onlyTests(b ir.Block) bool {
	f := c.f
	if !c.private(b) || f.TermOp(b) != wasm.BrIf {
		return false
	}
	insts, cond := f.Insts(b), f.Arg(f.Term(b), 0)
	return len(insts) == 0 || len(insts) == 1 && insts[0] == cond && int(cond) < len(c.uses) && c.uses[cond] == 1 &&
		(f.Op(cond) == wasm.I32Eq || f.Op(cond) == wasm.I32Ne)
}

// savedByTable returns the bytes that l no longer takes once it is a case. An if needs
// no label, and can set a local on its way, where a table needs a block.
func (c *chooser) savedByTable(l link) int {
	if c.private(c.f.To(l.edge)) || slices.ContainsFunc(c.f.EdgeArgs(l.edge), c.f.IsConst) {
		return l.testSize() - 2
	}
	return l.testSize()
}

func tableStart(low int32) int32 {
	if low >= 0 && low <= offsetSize+1 {
		return 0
	}
	return low
}

func (c *chooser) testsToTable(b ir.Block, x ir.Value, fallback ir.Edge) {
	c.w.Count("selects/tests-to-table")
	f := c.f
	low, high := int32(c.links[0].low), int32(c.links[0].low)
	for _, l := range c.links {
		low, high = min(low, int32(l.low)), max(high, int32(l.low))
	}
	low = tableStart(low)
	index := c.lessOffset(b, x, uint32(low))
	tests := f.Split(b, len(f.Insts(b)))
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrTable, Pos: f.Instr(f.Term(tests)).Pos}, 0, index))
	place := func(e ir.Edge) uint32 {
		i := slices.IndexFunc(f.Succs(b), func(other ir.Edge) bool { return f.SameTarget(e, other) })
		if i < 0 {
			i = len(f.Succs(b))
			f.AddEdge(b, f.To(e), f.EdgeArgs(e)...)
		}
		return uint32(i)
	}
	place(fallback)
	c.cases = append(c.cases[:0], make([]uint32, high-low+2)...)
	for _, l := range slices.Backward(c.links) {
		c.cases[l.low-uint32(low)] = place(l.edge)
	}
	f.SetCases(b, c.cases)
	for _, l := range c.links {
		f.SetTerm(f.From(l.edge), f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
	}
}
