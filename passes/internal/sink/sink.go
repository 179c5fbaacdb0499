// Package sink moves arithmetic down to its only use, even into a loop, so that
// its result stays on the stack instead of waiting in a local. It trades time for bytes.
//
//	a = x + 8                        loop: call g(x + 8)
//	loop: call g(a)
package sink

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
)

// treeDepth bounds the work that moves with a value.
const treeDepth = 2

type sinker struct {
	w     *pass.Worker
	f     *ir.Func
	loops *ir.Loops
	uses  []uint32
	home  []ir.Block // by value: the block of a use
	moved dense.Groups[ir.Block, ir.Value]
	insts []ir.Value
}

// Run sinks the values of f, if bytes are all that counts.
func Run(w *pass.Worker, f *ir.Func) {
	if !cost.For(w.Settings).Smallest || len(f.Blocks()) == 1 {
		return
	}
	s := pass.Scratch[sinker](w)
	s.w, s.f, s.loops = w, f, f.Loops()
	s.uses, s.home = f.CountUses(s.uses), dense.Cleared(s.home, f.NumValues())
	s.moved.Reset()
	for _, b := range slices.Backward(f.Blocks()) {
		s.visit(b)
	}
	s.moved.Seal(f.NumBlocks())
	for _, b := range f.Blocks() {
		s.insts = append(s.insts[:0], s.moved.Of(b)...)
		slices.Reverse(s.insts)
		for _, v := range f.Insts(b) {
			if f.BlockOf(v) == b {
				s.insts = append(s.insts, v)
			}
		}
		f.SetInsts(b, s.insts)
	}
}

func (s *sinker) visit(b ir.Block) {
	f := s.f
	for _, e := range f.Succs(b) {
		s.use(f.EdgeArgs(e), b)
	}
	s.use(f.Args(f.Term(b)), b)
	for _, v := range slices.Backward(f.Insts(b)) {
		if to := s.home[v]; to != ir.NoBlock && to != b && s.canMove(v, b, to) && s.follows(v, to, 0) {
			s.w.Count("sink/value")
			s.moved.Add(to, v)
			f.Place(v, to)
		}
		s.use(f.Args(v), f.BlockOf(v))
	}
}

func (s *sinker) use(values []ir.Value, b ir.Block) {
	for _, v := range values {
		s.home[v] = b
	}
}

// canMove allows cheap arithmetic to go anywhere but out of its loop, where it would keep old values alive.
func (s *sinker) canMove(v ir.Value, from, to ir.Block) bool {
	f, kind := s.f, fold.Describe(s.f.Op(v)).Kind
	return kind.OnIntegers() && (kind < fold.DivS || kind > fold.RemU) && s.uses[v] == 1 &&
		s.loops.Contains(s.loops.Of(from), to) && !f.IsPad(to) && !f.IsHandler(to)
}

// follows reports whether each operand of v is in a local anyway, or can move with v.
func (s *sinker) follows(v ir.Value, to ir.Block, depth int) bool {
	f := s.f
	return !slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool {
		if s.uses[arg] > 1 || f.Op(arg) == ir.OpParam || f.BlockOf(arg) != f.BlockOf(v) {
			return false
		}
		return depth == treeDepth || !s.canMove(arg, f.BlockOf(v), to) || !s.follows(arg, to, depth+1)
	})
}
