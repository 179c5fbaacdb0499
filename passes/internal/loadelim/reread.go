package loadelim

import (
	"slices"
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type rereader struct {
	tracker
	mirrors mirrors
	uses    []uint32
	rereads []reread
	insts   []ir.Value
}

// reread is an operand that a global holds at that point.
type reread struct {
	user   ir.Value
	arg    int
	global wasm.GlobalIdx
}

// Reread undoes forwarding where it gained nothing. If a global holds a value
// at each of its uses, they read the global, and the value needs no local. Where code is outlined that
// goes for block parameters too, since a new function needs no argument for a global.
func Reread(w *pass.Worker, f *ir.Func) {
	r := pass.Scratch[rereader](w)
	if len(f.Module().Globals) == 0 {
		return
	}
	if cost.For(w.Settings).Outlines() {
		r.mirrors.replace(w, f)
	}
	r.reset(f, false)
	r.uses, r.rereads = f.CountUses(r.uses), r.rereads[:0]
	for _, b := range f.Blocks() {
		r.enter(b)
		for _, v := range f.Insts(b) {
			r.operands(v)
			r.forget(r.writtenBy(v))
			if op := f.Op(v); op == wasm.GlobalGet && r.uses[v] > 1 {
				r.learn(global(f, v, v))
			} else if op == wasm.GlobalSet && !f.IsConst(f.Arg(v, 0)) && f.Op(f.Arg(v, 0)) != ir.OpParam {
				r.learn(global(f, v, f.Arg(v, 0)))
			}
		}
		r.operands(f.Term(b))
		r.leave(b)
	}
	for rest := r.rereads; len(rest) > 0; {
		rest = r.rewrite(w, f.BlockOf(rest[0].user), rest)
	}
}

// operands takes the operands of user that a global holds out of the count of uses.
func (r *rereader) operands(user ir.Value) {
	for _, x := range r.facts {
		for i, arg := range r.f.Args(user) {
			if arg == x.value && !r.f.Type(arg).IsRef() && !r.rereading(user, i) {
				r.rereads = append(r.rereads, reread{user, i, wasm.GlobalIdx(x.at)})
				r.uses[arg]--
			}
		}
	}
}

// rereading reports whether another global already stands for an operand.
func (r *rereader) rereading(user ir.Value, arg int) bool {
	for _, x := range slices.Backward(r.rereads) {
		if x.user != user || x.arg == arg {
			return x.user == user
		}
	}
	return false
}

// rewrite makes the rereads in b, which are at the front of list, and returns the others.
func (r *rereader) rewrite(w *pass.Worker, b ir.Block, list []reread) []reread {
	f := r.f
	r.insts = r.insts[:0]
	visit := func(v ir.Value) {
		for ; len(list) > 0 && list[0].user == v; list = list[1:] {
			x, value := list[0], f.Arg(v, list[0].arg)
			// What is left is the set that put the value there.
			if left := r.uses[value]; left == 0 || left == 1 && f.Op(value) != wasm.GlobalGet {
				get := f.Make(wasm.Instr{Op: wasm.GlobalGet, A: uint32(x.global)}, f.Type(value))
				f.SetArg(v, x.arg, get)
				r.insts = append(r.insts, get)
				w.Count("reread/global")
			}
		}
	}
	for _, v := range f.Insts(b) {
		visit(v)
		r.insts = append(r.insts, v)
	}
	visit(f.Term(b))
	f.SetInsts(b, r.insts)
	r.uses = dense.Grown(r.uses, f.NumValues())
	return list
}
