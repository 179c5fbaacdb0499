package prove_test

import (
	"slices"
	"testing"

	"wopt/internal/assume"
	"wopt/internal/prove"
	"wopt/internal/prove/hint"
	"wopt/internal/testing/codetest"
	"wopt/ir"
	"wopt/lift"
	"wopt/wasm"
)

// trip makes the calls of the prover that the driver does.
type trip struct {
	t   *testing.T
	ssa *ir.Module
	p   *prove.Prover
}

func newTrip(t *testing.T, source string, a assume.Set) *trip {
	ssa := ir.NewModule(codetest.Parse(t, source))
	r := &trip{t, ssa, prove.New(ssa.Module, prove.Options{Assume: a})}
	r.p.BeginTrip(ssa)
	return r
}

func (r *trip) visit(index wasm.FuncIdx, edits ...func(*ir.Func, *hint.Func)) {
	var f ir.Func
	var v prove.Visit
	if r.ssa.Lifted(index) {
		f.Load(r.ssa, index)
	} else if err := new(lift.Lifter).Lift(&f, r.ssa, index); err != nil {
		r.t.Fatal(err)
	}
	v.Begin(r.p, &f)
	for i, edit := range edits {
		h := new(hint.Func)
		edit(&f, h)
		v.Step(&f, "step", i+1, h)
	}
	v.Settle()
	v.Summarize()
	r.p.Commit(index, v.Outcome)
	r.ssa.SetBody(index, new(ir.Packer).Pack(&f))
}

func (r *trip) fallBack(index wasm.FuncIdx) {
	var v prove.Visit
	fn := r.ssa.Funcs[index]
	v.FallBack(r.p, index, &fn, "lower")
	r.p.Commit(index, v.Outcome)
}

func (r *trip) mustNotBeProved(what string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.p.Status(), func(s prove.Status) bool { return !s.Proved() }) {
		r.t.Error("all is proved, though " + what)
	}
}

// inlineFirst claims to inline function 0, and leaves nothing of it.
func (r *trip) inlineFirst(f *ir.Func, h *hint.Func) {
	var callee ir.Func
	callee.Load(r.ssa, 0)
	h.Inline(hint.Inlining{Call: f.Insts(ir.Entry)[0]}, make([]ir.Value, callee.NumValues()), make([]ir.Block, callee.NumBlocks()))
	empty(f, h)
}

func empty(f *ir.Func, _ *hint.Func) { f.SetInsts(ir.Entry, nil) }

func calling(g uint32) func(*ir.Func, *hint.Func) {
	return func(f *ir.Func, _ *hint.Func) {
		f.Emit(ir.Entry, wasm.Instr{Op: wasm.Call, A: g}, 0, f.Params(ir.Entry)...)
	}
}

func TestAFallBackClosesNoCycleOfCalls(t *testing.T) {
	r := newTrip(t, `(module (func $h) (func $f (call $h)) (func $g (export "g") (call $f)))`, 0)
	r.visit(0)
	r.visit(1)
	r.visit(2, empty)
	r.visit(1, calling(2))
	r.fallBack(2)
	r.mustNotBeProved("f calls g, and g calls f")
}

func TestInliningPassesAPromiseOn(t *testing.T) {
	r := newTrip(t, `(module (memory 1) (func $g (param i32) (drop (i32.load (local.get 0))))
		(func $f (export "f") (param i32) (call $g (local.get 0))) (func $h (export "h") (param i32)))`, assume.IgnoreImplicitTraps)
	r.visit(0, empty)
	r.visit(1, r.inlineFirst)
	r.visit(2, calling(1))
	r.fallBack(0)
	r.fallBack(1)
	r.mustNotBeProved("h(-1) now traps")
}

// c keeps its first summary, so the final one of f has no trap.
func TestAFinalSummaryClosesNoCycleOfCalls(t *testing.T) {
	module := func(c string) string {
		return `(module (memory 1) (func $c (param i32) ` + c + `) (func $h (param i32)) (func $k (param i32) (call $h (local.get 0)))
		(func $g (export "g") (param i32) (call $k (local.get 0))) (func $f (export "f") (param i32) (call $c (local.get 0))))`
	}
	r := newTrip(t, module(""), assume.IgnoreImplicitTraps)
	for i := range wasm.FuncIdx(4) {
		r.visit(i)
	}
	r.visit(0, func(f *ir.Func, _ *hint.Func) {
		other := ir.NewModule(codetest.Parse(t, module(`(if (i32.lt_u (local.get 0) (i32.const 9)) (then (drop (i32.load (local.get 0))))) (loop (br_if 0 (i32.ne (local.get 0) (local.get 0))))`)))
		if err := new(lift.Lifter).Lift(f, other, 0); err != nil {
			t.Fatal(err)
		}
	})
	r.visit(4, r.inlineFirst, calling(3))
	r.visit(3, calling(4))
	r.mustNotBeProved("f calls g, and g calls f")
}

func TestLoweringKeepsTheType(t *testing.T) {
	r := newTrip(t, `(module (type (func (param i32))) (type (func (param f32))) (func (export "f") (type 0)))`, 0)
	r.visit(0)
	var f ir.Func
	var v prove.Visit
	f.Load(r.ssa, 0)
	v.Begin(r.p, &f)
	fn := r.ssa.Funcs[0]
	fn.Type = 1
	v.Lower(&f, &fn, "lower")
	r.p.Commit(0, v.Outcome)
	r.mustNotBeProved("the export has another type")
}
