package jumpthread

import (
	"slices"

	"wopt/internal/analysis/consteval"
	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// maxTestBlock bounds the instructions of a block that is copied to skip its test.
	maxTestBlock = 16
	// maxLookBack bounds the blocks searched for a branch that settles a test.
	maxLookBack = 6
)

// The bytes that a skipped test saves.
const (
	constantEdgeBytes = 3 // the constant need no longer be set
	deadTestBytes     = 4
)

// Jumps lets an edge skip the test in the block that it enters, when its
// arguments or an earlier branch settle that test. The block's other
// instructions are copied.
//
//	a: br m(1)                    a: br yes
//	b: br m(x)              =>    b: br m(x)
//	m(c): br_if c, yes, no        m(c): br_if c, yes, no
func Jumps(w *pass.Worker, f *ir.Func) {
	pass.Scratch[hint.Func](w).Threaded = true
	j := pass.Scratch[jumper](w)
	j.w, j.f, j.changed = w, f, false
	j.loops, j.dom = f.Loops(), f.Dominators()
	j.cloned, j.turns = dense.Cleared(j.cloned, f.NumBlocks()), j.turns[:0]
	j.cloner.Reset(f)
	for _, b := range f.Blocks() {
		if op := f.TermOp(b); (op == wasm.BrIf || op == wasm.BrTable) && len(f.Preds(b)) > 1 && len(f.Insts(b)) <= maxTestBlock && f.CanClone(b) {
			j.thread(b)
		}
	}
	if j.changed {
		j.cloner.Finish()
	}
}

// jumper works from the analyses of the graph as it first was.
type jumper struct {
	w       *pass.Worker
	f       *ir.Func
	dom     *ir.Dominators
	loops   *ir.Loops
	values  consteval.Values
	cloner  ir.Cloner
	cloned  []bool     // by original block
	turns   []ir.Block // the copies of loop headers, in rising order
	skips   []skip
	changed bool
}

// skip is an edge into a block, with the edge by which it must leave.
type skip struct {
	in, out ir.Edge
	cost    int // of a copy of the block
	saves   int
}

func (j *jumper) thread(b ir.Block) {
	f := j.f
	j.skips = j.skips[:0]
	for _, e := range f.Preds(b) {
		if s := j.settle(e); s.out != ir.NoEdge {
			j.skips = append(j.skips, s)
		}
	}
	slices.SortFunc(j.skips, func(x, y skip) int {
		if x.out != y.out {
			return int(x.out) - int(y.out)
		}
		return int(x.in) - int(y.in)
	})
	all := len(j.skips) == len(f.Preds(b))
	if all {
		total := deadTestBytes + j.skips[0].cost
		for group := range j.groups {
			total += j.profit(b, group)
		}
		all = total >= 0
	}
	for group := range j.groups {
		if !all && j.profit(b, group) < 0 {
			continue
		}
		clone := j.cloner.CloneAlong(group[0].out, b)
		if j.loops.Of(b) == b {
			j.turns = append(j.turns, clone)
		}
		for _, s := range group {
			f.Attach(s.in, clone)
			j.w.Count("thread/jump")
		}
		j.cloned[b], j.changed = true, true
	}
}

// groups yields the skips that leave by one edge, and so can share a copy.
func (j *jumper) groups(yield func([]skip) bool) {
	for rest := j.skips; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].out == rest[0].out {
			n++
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

func (j *jumper) profit(b ir.Block, group []skip) int {
	profit, size := -bytecost.Branch, 0
	for _, s := range group {
		profit, size = profit+s.saves, max(size, s.cost)
	}
	if !j.w.Profile.ColdBlock(j.f, b) {
		frequency := 1.0
		if j.loops.Of(b) != ir.NoBlock {
			frequency = cost.Trips
		}
		profit += cost.For(j.w.Settings).Worth(cost.Test, frequency)
	}
	return profit - size
}

// settle works out how a jump along e leaves the block that it enters.
func (j *jumper) settle(e ir.Edge) skip {
	f, b := j.f, j.f.To(e)
	s := j.byConstants(e)
	if j.loops.Of(b) == b {
		// To skip into a loop's body would give the loop a second entry.
		if to := f.To(s.out); s.out == ir.NoEdge || f.From(e) == b || j.isCopy(to) || j.loops.Contains(b, to) {
			return skip{}
		}
		return s
	}
	if s.out == ir.NoEdge && f.TermOp(b) == wasm.BrIf && !j.loops.Irreducible() {
		return j.byBranches(e)
	}
	return s
}

func (j *jumper) isCopy(b ir.Block) bool { return int(b) >= len(j.cloned) }

func (j *jumper) byConstants(e ir.Edge) skip {
	f, b := j.f, j.f.To(e)
	j.values.Reset(f)
	assumed := false
	for i, arg := range f.EdgeArgs(e) {
		if bits, ok := f.IntValue(arg); ok {
			j.values.Assume(f.Params(b)[i], bits)
			assumed = true
		}
	}
	if !assumed {
		return skip{}
	}
	s := skip{in: e, saves: constantEdgeBytes}
	for _, v := range f.Insts(b) {
		if !j.values.Run(v) {
			s.cost += f.InstSize(v)
		}
	}
	s.out = j.values.Taken(b)
	return s
}

// byBranches looks back from e for a branch that implies the outcome of the test ahead.
func (j *jumper) byBranches(e ir.Edge) skip {
	f, b := j.f, j.f.To(e)
	condition := f.Arg(f.Term(b), 0)
	test := tested(f, condition, func(v ir.Value) ir.Value {
		if isParamOf(f, v, b) {
			return f.EdgeArg(e, f.ParamIndex(v))
		}
		return v
	})
	if f.BlockOf(test.x) == b || f.BlockOf(test.y) == b {
		return skip{}
	}
	for earlier, left := e, maxLookBack; earlier != ir.NoEdge && left > 0; left-- {
		if f.TermOp(f.From(earlier)) == wasm.BrIf {
			switch holds := along(f, earlier); {
			case holds.implies(f, test):
				return skip{in: e, out: f.Succs(b)[0], cost: j.sizeWithout(b, condition)}
			case holds.implies(f, test.not()):
				return skip{in: e, out: f.Succs(b)[1], cost: j.sizeWithout(b, condition)}
			}
		}
		earlier = j.edgeAbove(f.From(earlier))
	}
	return skip{}
}

// edgeAbove returns a near edge that every path to b takes, or NoEdge.
func (j *jumper) edgeAbove(b ir.Block) ir.Edge {
	for range maxLookBack {
		// Above a header's copy, the header's values are still those of the previous iteration.
		if _, startsTurn := slices.BinarySearch(j.turns, b); startsTurn {
			break
		}
		if preds := j.f.Preds(b); len(preds) == 1 {
			return preds[0]
		}
		if b == ir.Entry || j.isCopy(b) {
			break
		}
		// A block that has been copied may no longer dominate what it did.
		if b = j.dom.Parent(b); b == ir.NoBlock || j.cloned[b] {
			break
		}
	}
	return ir.NoEdge
}

func (j *jumper) sizeWithout(b ir.Block, condition ir.Value) (size int) {
	for _, v := range j.f.Insts(b) {
		if v != condition {
			size += j.f.InstSize(v)
		}
	}
	return size
}
