package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// opCopy gives its operand a new name, and so a local of its own. It emits no instruction.
const opCopy = wasm.LocalTee

// webs groups block parameters with the arguments that should share their local.
// A web is a wish: the stages try to keep its values from being live together.
type webs struct {
	f    *ir.Func
	of   []ir.Value // by value: its web's name, or NoValue
	sets dense.Sets[ir.Value]

	// What untangle knows on the path from the entry to the block in hand.
	current []ir.Value // by web: the value written last
	states  []webState // by value
	undo    []displacement
	insts   []ir.Value
	edited  []ir.Block
}

type webState struct {
	place       uint32   // in its block, from one
	displacedBy ir.Value // the next value of the web
	saved       ir.Value // a copy, made before this value, of the one that it displaces
	after       ir.Value // the instruction that this value moves behind
	follower    ir.Value // the inverse of after
	used        bool
}

type displacement struct {
	depth    int
	web, old ir.Value
}

func (w *webs) find(f *ir.Func) {
	w.f, w.of = f, dense.Cleared(w.of, f.NumValues())
	w.sets.Reset(f.NumValues())
	joined := func(p, arg ir.Value) {
		w.of[p], w.of[arg] = p, arg
		w.sets.Merge(arg, p)
	}
	w.eachPair(func(p, arg ir.Value) {
		if f.Local(arg) == f.Local(p) {
			joined(p, arg)
		}
	})
	w.eachPair(func(p, arg ir.Value) {
		if w.of[arg] == ir.NoValue || w.of[p] == ir.NoValue && f.Local(p) == ir.NoLocal {
			joined(p, arg)
		}
	})
	for v, web := range w.of {
		if web != ir.NoValue {
			w.of[v] = w.sets.Find(web)
		}
	}
}

func (w *webs) eachPair(visit func(p, arg ir.Value)) {
	f := w.f
	for _, b := range f.Blocks() {
		if params := f.Params(b); len(params) > 0 {
			for _, e := range f.Preds(b) {
				for i, arg := range f.EdgeArgs(e) {
					if f.Type(arg) == f.Type(params[i]) && !f.IsConst(arg) {
						visit(params[i], arg)
					}
				}
			}
		}
	}
}

// untangle finds each parameter that is still needed after its web's next value
// is made. It moves that update later if it can, and else saves the old value first.
//
//	i2 = i + 1; load i   =>   load i; i2 = i + 1
func (w *webs) untangle() {
	f, dom := w.f, w.f.Dominators()
	w.current, w.states = dense.Cleared(w.current, f.NumValues()), dense.Cleared(w.states, f.NumValues())
	w.undo, w.edited = w.undo[:0], w.edited[:0]
	for _, b := range dom.Preorder() {
		depth := dom.Depth(b)
		for len(w.undo) > 0 && dense.Last(w.undo).depth >= depth {
			d := dense.Pop(&w.undo)
			w.current[d.web] = d.old
		}
		for _, p := range f.Params(b) {
			w.define(p, depth)
		}
		for i, v := range f.Insts(b) {
			w.states[v].place = uint32(i + 1)
			w.operands(v, b)
			w.define(v, depth)
		}
		w.operands(f.Term(b), b)
		w.edgeArgs(b)
	}
	slices.Sort(w.edited)
	for _, b := range slices.Compact(w.edited) {
		w.rearrange(b)
	}
}

func (w *webs) define(v ir.Value, depth int) {
	if web := w.of[v]; web != ir.NoValue {
		old := w.current[web]
		w.undo = append(w.undo, displacement{depth, web, old})
		w.current[web], w.states[old].displacedBy = v, v
	}
}

// update returns the instruction that has overwritten the merged value v, if one has.
func (w *webs) update(v ir.Value) ir.Value {
	f := w.f
	if web := w.of[v]; web == ir.NoValue || w.current[web] == v || f.Op(v) != ir.OpParam || f.BlockOf(v) == ir.Entry {
		return ir.NoValue
	}
	if next := w.states[v].displacedBy; f.Op(next) != ir.OpParam {
		return next
	}
	return ir.NoValue
}

func (w *webs) operands(user ir.Value, b ir.Block) {
	f, args := w.f, w.f.Args(user)
	for _, arg := range args {
		w.states[arg].used = true
	}
	for i, arg := range args {
		switch update := w.update(arg); {
		case update == ir.NoValue:
		case w.states[update].saved != ir.NoValue || f.BlockOf(update) != b:
			f.SetArg(user, i, w.save(arg, update))
		case w.canMove(update, user, b):
			w.states[w.states[update].after].follower = ir.NoValue
			w.states[update].after, w.states[user].follower = user, update
			w.edited = append(w.edited, b)
		case !w.pushedBefore(update, args[i+1:], b):
			f.SetArg(user, i, w.save(arg, update))
		}
	}
}

func (w *webs) canMove(update, user ir.Value, b ir.Block) bool {
	follower := w.states[user].follower
	return !w.states[update].used && user != w.f.Term(b) && w.f.Effects(update) == 0 &&
		(follower == ir.NoValue || follower == update) && w.states[update].follower == ir.NoValue
}

// pushedBefore reports whether an operand is likely to be on the stack before
// update runs, since update is part of the operands that follow it.
func (w *webs) pushedBefore(update ir.Value, later []ir.Value, b ir.Block) bool {
	return slices.ContainsFunc(later, func(v ir.Value) bool {
		return w.f.BlockOf(v) == b && w.states[v].place >= w.states[update].place
	})
}

func (w *webs) edgeArgs(b ir.Block) {
	f := w.f
	for _, e := range f.Succs(b) {
		for i, arg := range f.EdgeArgs(e) {
			web := w.of[f.Params(f.To(e))[i]]
			if update := w.update(arg); update != ir.NoValue && web != w.of[arg] && !f.IsPad(b) {
				saved := w.save(arg, update)
				f.SetEdgeArg(e, i, saved)
				w.of[saved] = web
			}
		}
	}
}

// save returns a copy of old that is made just before update.
func (w *webs) save(old, update ir.Value) ir.Value {
	f := w.f
	if w.states[update].saved == ir.NoValue {
		saved := f.Make(wasm.Instr{Op: opCopy}, f.Type(old), old)
		w.of, w.states = dense.Grown(w.of, f.NumValues()), dense.Grown(w.states, f.NumValues())
		w.states[update].saved = saved
		w.edited = append(w.edited, f.BlockOf(update))
		if i := slices.Index(f.Args(update), old); i >= 0 {
			f.SetArg(update, i, saved) // so that a tee makes the copy
		}
	}
	return w.states[update].saved
}

// rearrange puts b's copies and moved updates in their places.
func (w *webs) rearrange(b ir.Block) {
	w.insts = w.insts[:0]
	for _, v := range w.f.Insts(b) {
		if saved := w.states[v].saved; saved != ir.NoValue {
			w.insts = append(w.insts, saved)
		}
		if w.states[v].after != ir.NoValue {
			continue
		}
		for ; v != ir.NoValue; v = w.states[v].follower {
			w.insts = append(w.insts, v)
		}
	}
	w.f.SetInsts(b, w.insts)
}
