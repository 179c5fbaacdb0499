package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// opCopy gives its operand a new name, and so a local of its own. It emits no instruction.
const opCopy = wasm.LocalTee

// untangler solves the lost-copy problem. It finds each value that is still needed after its web's next value,
// the update, is made. There are three ways out, from the cheapest:
//
//	move   i2 = i + 1; load i        =>  load i; i2 = i + 1
//	delay  x2 = call; br_if L(x) ..  =>  t = call; br_if L(x); x2 = t
//	save   p2 = load p; .. use p     =>  old = p; p2 = load old; .. use old
type untangler struct {
	*webs
	uses []uint32

	// What is known on the path from the entry to the current block.
	current []ir.Value // by web: the value written last
	states  []webState // by value
	undo    []displacement

	delayed []ir.Value
	insts   []ir.Value
	edited  []ir.Block
}

type webState struct {
	place       uint32   // in its block, from one
	edge        ir.Edge  // one that passes this value
	displaces   ir.Value // the web's value before this one
	displacedBy ir.Value
	saved       ir.Value // a copy of displaces, made before this value
	after       ir.Value // the instruction that this value moves behind
	follower    ir.Value // the inverse of after
	used        bool
}

type displacement struct {
	depth    int
	web, old ir.Value
}

func (u *untangler) untangle(w *webs, uses []uint32) {
	f, dom := w.f, w.f.Dominators()
	u.webs, u.uses = w, uses
	u.current, u.states = dense.Cleared(u.current, f.NumValues()), dense.Cleared(u.states, f.NumValues())
	u.undo, u.edited, u.delayed = u.undo[:0], u.edited[:0], u.delayed[:0]
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			for _, arg := range f.EdgeArgs(e) {
				u.states[arg].edge = e
			}
		}
	}
	for _, b := range dom.Preorder() {
		u.block(b, dom.Depth(b))
	}
	slices.Sort(u.edited)
	for _, b := range slices.Compact(u.edited) {
		u.rearrange(b)
	}
	for _, v := range u.delayed {
		e := u.states[v].edge
		f.SetEdgeArg(e, slices.Index(f.EdgeArgs(e), v), u.states[v].saved)
		f.Append(f.From(e), u.states[v].saved)
	}
}

func (u *untangler) block(b ir.Block, depth int) {
	f := u.f
	for len(u.undo) > 0 && dense.Last(u.undo).depth >= depth {
		d := dense.Pop(&u.undo)
		u.current[d.web] = d.old
	}
	for _, p := range f.Params(b) {
		u.define(p, depth)
	}
	for i, v := range f.Insts(b) {
		u.states[v].place = uint32(i + 1)
		u.operands(v, b)
		u.define(v, depth)
	}
	u.operands(f.Term(b), b)
	if !f.IsPad(b) {
		u.edgeArgs(b)
	}
}

func (u *untangler) define(v ir.Value, depth int) {
	if web := u.of[v]; web != ir.NoValue {
		old := u.current[web]
		u.undo = append(u.undo, displacement{depth, web, old})
		u.current[web], u.states[old].displacedBy, u.states[v].displaces = v, v, old
	}
}

// update returns the instruction that has overwritten v, if one has.
func (u *untangler) update(v ir.Value) ir.Value {
	if web := u.of[v]; web == ir.NoValue || u.current[web] == v {
		return ir.NoValue
	}
	if next := u.states[v].displacedBy; u.f.Op(next) != ir.OpParam && u.of[next] != ir.NoValue {
		return next
	}
	return ir.NoValue
}

// merged reports whether v is a parameter that edges pass. Only those are worth saving:
// any other value can leave its web at the cost of one copy.
func (u *untangler) merged(v ir.Value) bool {
	return u.f.Op(v) == ir.OpParam && u.f.BlockOf(v) != ir.Entry
}

func (u *untangler) operands(user ir.Value, b ir.Block) {
	f, args := u.f, u.f.Args(user)
	for _, arg := range args {
		u.states[arg].used = true
	}
	for i, arg := range args {
		switch update := u.update(arg); {
		case update == ir.NoValue:
		case u.states[update].saved != ir.NoValue:
			f.SetArg(user, i, u.save(arg, update))
		case u.canMove(update, user, b):
			u.states[u.states[update].after].follower = ir.NoValue
			u.states[update].after, u.states[user].follower = user, update
			u.edited = append(u.edited, b)
		case f.BlockOf(update) == b && u.pushedBefore(update, args[i+1:], b):
		case user != f.Term(b) && u.delay(update, b):
		case u.merged(arg):
			f.SetArg(user, i, u.save(arg, update))
		}
	}
}

func (u *untangler) canMove(update, user ir.Value, b ir.Block) bool {
	f, state, follower := u.f, &u.states[update], u.states[user].follower
	return f.BlockOf(update) == b && !state.used && user != f.Term(b) && f.Effects(update) == 0 &&
		(follower == ir.NoValue || follower == update) && state.follower == ir.NoValue
}

// pushedBefore reports whether an operand is likely to be on the stack before
// update runs, since update is part of the operands that follow it.
func (u *untangler) pushedBefore(update ir.Value, later []ir.Value, b ir.Block) bool {
	return slices.ContainsFunc(later, func(v ir.Value) bool {
		return u.f.BlockOf(v) == b && u.states[v].place >= u.states[update].place
	})
}

func (u *untangler) edgeArgs(b ir.Block) {
	f := u.f
	for _, e := range f.Succs(b) {
		for i, arg := range f.EdgeArgs(e) {
			update, web := u.update(arg), u.of[f.Params(f.To(e))[i]]
			switch {
			case update == ir.NoValue:
			case u.states[update].saved == ir.NoValue && f.From(u.states[update].edge) != b && u.delay(update, b):
			case web != u.of[arg] && u.merged(arg):
				saved := u.save(arg, update)
				f.SetEdgeArg(e, i, saved)
				u.of[saved] = web
			}
		}
	}
}

// delay takes update out of its web, if its one use is on an edge that comes
// after b, and has a copy just before that edge take its place.
func (u *untangler) delay(update ir.Value, b ir.Block) bool {
	state, web := u.states[update], u.of[update]
	if from := u.f.From(state.edge); u.uses[update] != 1 || !u.f.Dominators().Dominates(b, from) || from == ir.NoBlock || u.f.IsPad(from) {
		return false
	}
	late := u.copy(update)
	u.states[update].saved, u.of[late], u.of[update] = late, web, ir.NoValue
	if u.current[web] == update {
		u.current[web] = state.displaces
	}
	u.delayed = append(u.delayed, update)
	return true
}

func (u *untangler) copy(v ir.Value) ir.Value {
	f := u.f
	c := f.Make(wasm.Instr{Op: opCopy}, f.Type(v), v)
	u.of, u.states = dense.Grown(u.of, f.NumValues()), dense.Grown(u.states, f.NumValues())
	return c
}

// save returns a copy of old that is made just before update.
func (u *untangler) save(old, update ir.Value) ir.Value {
	f := u.f
	if u.states[update].saved == ir.NoValue {
		saved := u.copy(old)
		u.states[update].saved = saved
		u.edited = append(u.edited, f.BlockOf(update))
		if i := slices.Index(f.Args(update), old); i >= 0 {
			f.SetArg(update, i, saved) // so that a tee makes the copy
		}
	}
	if saved := u.states[update].saved; f.Arg(saved, 0) == old {
		return saved
	}
	return old
}

// rearrange puts b's copies and moved updates in their places.
func (u *untangler) rearrange(b ir.Block) {
	u.insts = u.insts[:0]
	for _, v := range u.f.Insts(b) {
		if u.states[v].after != ir.NoValue {
			continue
		}
		for ; v != ir.NoValue; v = u.states[v].follower {
			if saved := u.states[v].saved; saved != ir.NoValue && u.of[v] != ir.NoValue {
				u.insts = append(u.insts, saved)
			}
			u.insts = append(u.insts, v)
		}
	}
	u.f.SetInsts(b, u.insts)
}
