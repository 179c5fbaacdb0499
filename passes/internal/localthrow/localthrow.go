// Package localthrow turns throws into branches.
package localthrow

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxPadDepth bounds the pads searched for a throw's handler.
const maxPadDepth = 16

// Run turns a throw into a branch when its handler is in the same function,
// as inlining often leaves it, and does not look at the exception itself.
//
//	a: throw $t x -> pad                 a: br body(x)
//	h: p = catch $t; use p        =>     h: p = catch $t; br body(p)
//	                                     body(q): use q
func Run(w *pass.Worker, f *ir.Func) {
	t := pass.Scratch[thrower](w)
	t.f, t.throws = f, t.throws[:0]
	for _, b := range f.Blocks() {
		if f.TermOp(b) == wasm.Throw && f.Unwind(b) != ir.NoEdge {
			t.throws = append(t.throws, f.Term(b))
		}
	}
	if len(t.throws) == 0 {
		return
	}
	t.uses, t.bodies = f.CountUses(t.uses), dense.Cleared(t.bodies, f.NumBlocks())
	t.cloner.Reset(f)
	changed := false
	for _, throw := range t.throws {
		b := f.BlockOf(throw)
		if path := t.pathToHandler(b); path != nil {
			t.branch(b, path)
			w.Count("throws/branch")
			changed = true
		}
	}
	if changed {
		t.cloner.Finish()
	}
}

type thrower struct {
	f      *ir.Func
	throws []ir.Value
	uses   []uint32
	bodies []ir.Block // by handler: its code after the catch, once split off
	cloner ir.Cloner
}

// pathToHandler returns the edges that the exception thrown by b takes out of
// each pad. It returns nil if that is unknown, or if a branch would not do.
func (t *thrower) pathToHandler(b ir.Block) (path []ir.Edge) {
	f := t.f
	tags, tag := f.Module().Tags, f.Instr(f.Term(b)).Tag()
	for e := f.Unwind(b); e != ir.NoEdge && len(path) < maxPadDepth; {
		pad := f.To(e)
		for _, clause := range f.Succs(pad) {
			if !f.IsHandler(f.To(clause)) {
				break
			}
			catch := f.Insts(f.To(clause))[0]
			switch in := f.Instr(catch); {
			case in.Op == wasm.CatchAll || in.Tag() == tag:
				if t.uses[f.Result(catch, f.NumResults(catch)-1)] > 0 {
					return nil
				}
				return append(path, clause)
			case tags[in.Tag()].Import != nil && tags[tag].Import != nil:
				return nil // two imports may be one tag
			}
		}
		e = f.Unwind(pad)
		path = append(path, e)
	}
	return nil
}

// branch sends b through plain copies of the pads on path, which pass on their parameters.
func (t *thrower) branch(b ir.Block, path []ir.Edge) {
	f := t.f
	payload := slices.Clone(f.Args(f.Term(b)))
	e := f.Unwind(b)
	f.KeepOnly(e)
	for _, out := range path {
		through := t.cloner.CloneAlong(out, b)
		f.Attach(e, through)
		e = f.Succs(through)[0]
	}
	handler := f.To(e)
	t.splitOffBody(handler)
	// The handler is now its catch and a jump, and the copy does without the catch.
	caught := t.cloner.CloneAlong(f.Succs(handler)[0], b)
	f.Attach(e, caught)
	catch := f.Insts(caught)[0]
	for i := range f.NumResults(catch) - 1 {
		result := f.Result(catch, i)
		f.Replace(result, f.AddParam(caught, f.Type(result)))
		f.AddEdgeArg(e, payload[i])
	}
	f.SetInsts(caught, nil)
}

func (t *thrower) splitOffBody(handler ir.Block) {
	if t.bodies[handler] == ir.NoBlock {
		t.bodies[handler] = t.f.Split(handler, 1)
		t.f.Jump(handler, t.bodies[handler])
	}
}
