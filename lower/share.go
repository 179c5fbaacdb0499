package lower

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/ir"
)

// sharer keeps a long constant in a local where that is shorter than repeating it.
// A shared constant is an instruction in a block; the others stay afloat.
type sharer struct {
	f      *ir.Func
	consts []sharedConst // by value
	insts  []ir.Value
}

type sharedConst struct {
	uses   int
	home   ir.Block // dominates the uses
	shared ir.Value
}

// shareMargin allows for the local's declaration, and for a set in place of a tee.
const shareMargin = 3

// share gives locals to the constants that save most, up to the given number.
func (s *sharer) share(f *ir.Func, most int) {
	s.f, s.consts = f, dense.Cleared(s.consts, f.NumValues())
	dom := f.Dominators()
	var found []ir.Value
	count := func(b ir.Block, user ir.Value) {
		for _, v := range f.Args(user) {
			if f.BlockOf(v) != ir.NoBlock || f.Instr(v).Size() <= bytecost.LocalAccess || isLongZero(f, v) {
				continue
			}
			c := &s.consts[v]
			if c.home = dom.Common(c.home, b); c.uses == 0 {
				found = append(found, v)
			}
			c.uses++
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			count(b, v)
		}
		count(b, f.Term(b))
	}
	saving := func(v ir.Value) int {
		uses, size := s.consts[v].uses, shortSize(f.Instr(v))
		return uses*size - size - uses*bytecost.LocalAccess - shareMargin
	}
	found = slices.DeleteFunc(found, func(v ir.Value) bool { return saving(v) < 0 || f.IsPad(s.consts[v].home) })
	if len(found) > most {
		slices.SortStableFunc(found, func(a, b ir.Value) int { return saving(b) - saving(a) })
		found = found[:most]
	}
	for _, v := range found {
		c := &s.consts[v]
		c.shared = f.Duplicate(f, v)
		f.Append(c.home, c.shared)
	}
	if len(found) > 0 {
		for _, b := range f.Blocks() {
			s.rewrite(b)
		}
	}
}

// rewrite makes b use the shared constants, and moves those that it defines up to their first uses.
func (s *sharer) rewrite(b ir.Block) {
	f := s.f
	s.insts = s.insts[:0]
	place := func(c *sharedConst) {
		if c.home == b {
			s.insts, c.home = append(s.insts, c.shared), ir.NoBlock
		}
	}
	use := func(user ir.Value) {
		for i, v := range f.Args(user) {
			if c := &s.consts[v]; c.shared != ir.NoValue {
				f.SetArg(user, i, c.shared)
				place(c)
			}
		}
	}
	for _, v := range f.Insts(b) {
		if f.IsConst(v) {
			place(&s.consts[f.Const(f.Instr(v))])
			continue
		}
		use(v)
		s.insts = append(s.insts, v)
	}
	use(f.Term(b))
	f.SetInsts(b, s.insts)
}
