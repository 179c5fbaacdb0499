package prove_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/prove"
	"wopt/internal/prove/hint"
	"wopt/internal/testing/codetest"
	"wopt/ir"
	"wopt/lift"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// editing returns a pass that hands the instructions of one function with the given op to edit.
func editing(name string, index wasm.FuncIdx, op wasm.Op, edit func(f *ir.Func, b ir.Block, v ir.Value)) passes.Pass {
	return passes.Pass{Name: name, Func: func(_ *pass.Worker, f *ir.Func) {
		for _, b := range slices.Clone(f.Blocks()) {
			for _, v := range append(slices.Clone(f.Insts(b)), f.Term(b)) {
				if f.Index() == index && f.Op(v) == op {
					edit(f, b, v)
				}
			}
		}
	}}
}

func remove(f *ir.Func, b ir.Block, v ir.Value) {
	f.SetInsts(b, slices.DeleteFunc(slices.Clone(f.Insts(b)), func(x ir.Value) bool { return x == v }))
}

func turnInto(op wasm.Op) func(*ir.Func, ir.Block, ir.Value) {
	return func(f *ir.Func, _ ir.Block, v ir.Value) { f.Rewrite(v, wasm.Instr{Op: op}, slices.Clone(f.Args(v))...) }
}

func swapOperands(f *ir.Func, _ ir.Block, v ir.Value) {
	f.Rewrite(v, f.Instr(v), f.Arg(v, 1), f.Arg(v, 0))
}

const arithmetic = `(module (func (export "f") (param i32 i32) (result i32)
	(i32.sub (i32.mul (local.get 0) (local.get 1)) (i32.add (local.get 0) (local.get 1)))))`

func TestOnlyTheWrongStepOfARunIsBlamedAndUndone(t *testing.T) {
	steps := []passes.Pass{editing("first", 0, wasm.I32Mul, swapOperands), editing("wrong", 0, wasm.I32Sub, turnInto(wasm.I32Xor)), editing("last", 0, wasm.I32Add, swapOperands)}
	o := wopt.Options{Passes: []string{"first", "wrong", "last"}}
	if u := proof(t, arithmetic, o, steps...).Proof.Unproved; len(u) != 1 || u[0].Pass != "wrong" {
		t.Errorf("not proved: %+v", u)
	}
	want := proof(t, arithmetic, wopt.Options{Passes: []string{"first", "last"}}, steps...)
	o.RequireProof = true
	if got := proof(t, arithmetic, o, steps...); !slices.Equal(got.Output, want.Output) || slices.Equal(got.Output, got.Input) {
		t.Errorf("got\n%s\nwant\n%s", codetest.Print(t, got.Module), codetest.Print(t, want.Module))
	}
}

// Undoing runs the earlier steps again, and a pass need not do what it did the first time.
func TestAReplayIsProvedToo(t *testing.T) {
	runs := 0
	fickle := editing("fickle", 0, wasm.I32Mul, func(f *ir.Func, b ir.Block, v ir.Value) {
		if runs++; runs == 1 {
			swapOperands(f, b, v)
		} else {
			turnInto(wasm.I32And)(f, b, v)
		}
	})
	o := wopt.Options{Passes: []string{"fickle", "wrong"}, RequireProof: true}
	o.Plugins = []wopt.Plugin{{Pass: fickle}, {Pass: editing("wrong", 0, wasm.I32Sub, turnInto(wasm.I32Xor))}}
	if _, err := wopt.Optimize(t.Context(), []byte(arithmetic), o); runs < 2 || err == nil || !strings.Contains(err.Error(), "cannot be undone") {
		t.Errorf("after %d runs: %v", runs, err)
	}
}

func TestAnEditInPlaceIsAStep(t *testing.T) {
	silent := editing("silent", 0, wasm.I32Sub, func(f *ir.Func, _ ir.Block, v ir.Value) { slices.Reverse(f.Args(v)) })
	m := proof(t, arithmetic, wopt.Options{Passes: []string{"silent", "signatures"}}, silent)
	if u := m.Proof.Unproved; len(u) != 1 || u[0].Pass != "silent" {
		t.Errorf("not proved: %+v", u)
	}
}

// What nothing calls may be emptied, so nothing may be assumed of it if a later step calls it.
func TestADeadFunctionLosesItsSummary(t *testing.T) {
	m, features := codetest.Parse(t, `(module (func $dead) (func $live) (func (export "f") (call $live)))`)
	ssa, p := ir.NewModule(m, features), prove.New(m, prove.Options{})
	var (
		f     ir.Func
		visit prove.Visit
	)
	p.BeginTrip(ssa)
	for index := range wasm.FuncIdx(len(m.Funcs)) {
		if err := new(lift.Lifter).Lift(&f, ssa, index); err != nil {
			t.Fatal(err)
		}
		visit.Begin(p, &f)
		visit.Summarize()
		p.Commit(index, visit.Outcome)
		ssa.SetBody(index, new(ir.Packer).Pack(&f))
	}
	before := ssa.Snapshot()
	f.Load(ssa, 0)
	f.SetTerm(ir.Entry, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
	ssa.SetBody(0, new(ir.Packer).Pack(&f))
	proved, err := p.Module("empty", before, new(hint.Module), func(n int, job func(*prove.Visit, int)) error {
		for i := range n {
			job(&visit, i)
		}
		return nil
	})
	if !proved || err != nil {
		t.Fatalf("emptying it: %+v, %v", p.Status(), err)
	}
	for callee, harmless := range []bool{false, true} {
		f.Load(ssa, 2)
		visit.Begin(p, &f)
		f.Emit(ir.Entry, wasm.Instr{Op: wasm.Call, A: uint32(callee)}, 0)
		visit.Step(&f, "call", 1, new(hint.Func))
		if visit.Settle(); visit.Verdicts()[0].Proved != harmless {
			t.Errorf("a new call of function %d: proved is %v", callee, !harmless)
		}
	}
}

// Its callers still count on a function to end, though it has gained a loop that never runs.
func TestALoopDoesNotLetAFunctionCallItsCaller(t *testing.T) {
	module := func(callee string) *ir.Module {
		return ir.NewModule(codetest.Parse(t, `(module (func (param i32) `+callee+`) (func (export "f") (param i32) (call 0 (local.get 0))))`))
	}
	const loop = `(loop (br_if 0 (i32.ne (local.get 0) (local.get 0))))`
	ssa := module("")
	p := prove.New(ssa.Module, prove.Options{})
	p.BeginTrip(ssa)
	proves := func(index wasm.FuncIdx, before, after *ir.Module) bool {
		var (
			f, g  ir.Func
			visit prove.Visit
		)
		if err := errors.Join(new(lift.Lifter).Lift(&f, before, index), new(lift.Lifter).Lift(&g, after, index)); err != nil {
			t.Fatal(err)
		}
		visit.Begin(p, &f)
		visit.Step(&g, "step", 1, new(hint.Func))
		visit.Settle()
		visit.Summarize()
		p.Commit(index, visit.Outcome)
		return visit.Verdicts()[0].Proved
	}
	if !proves(0, ssa, ssa) || !proves(1, ssa, ssa) || !proves(0, ssa, module(loop)) {
		t.Fatalf("%+v", p.Status())
	}
	if proves(0, module(loop), module(loop+"(call 1 (local.get 0))")) {
		t.Error("an endless recursion was proved")
	}
}

// A fast path may be run again only if it has left no trace.
func TestPartialInliningStartsAgainOnlyWithoutATrace(t *testing.T) {
	for effect, same := range map[string]bool{
		"(drop (i32.load (local.get 0)))":                                            true,
		"(global.set 0 (i32.add (global.get 0) (i32.const 1)))":                      true,
		"(i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))": false,
	} {
		source := `(module (memory (export "m") 1) (global (export "g") (mut i32) (i32.const 0)) (func (export "f") (param i32) (call 1 (local.get 0)))
			(func (export "h") (param i32) ` + effect + `))`
		// It copies all of the callee, puts the global back, and calls it after all.
		again := passes.Pass{Name: "again", BottomUp: true, Func: func(w *pass.Worker, f *ir.Func) {
			if f.Index() != 0 {
				return
			}
			var callee ir.Func
			callee.Load(f.Module(), 1)
			call, values := f.Insts(ir.Entry)[0], make([]ir.Value, callee.NumValues())
			values[callee.Params(ir.Entry)[0]] = f.Arg(call, 0)
			f.SetInsts(ir.Entry, nil)
			for _, v := range callee.Insts(ir.Entry) {
				var args []ir.Value
				for _, x := range callee.Args(v) {
					if callee.IsConst(x) {
						values[x] = f.Const(callee.Instr(x))
					}
					args = append(args, values[x])
				}
				values[v] = f.Duplicate(&callee, v, args...)
				f.Append(ir.Entry, values[v])
			}
			if first := f.Insts(ir.Entry)[0]; f.Op(first) == wasm.GlobalGet {
				f.Emit(ir.Entry, wasm.Instr{Op: wasm.GlobalSet}, 0, first)
			}
			f.Append(ir.Entry, call)
			pass.Scratch[hint.Func](w).Inline(hint.Inlining{Call: call, Partial: true}, values, make([]ir.Block, callee.NumBlocks()))
		}}
		source = strings.Replace(source, effect, effect+" (if (local.get 0) (then unreachable))", 1)
		if u := proof(t, source, wopt.Options{Passes: []string{"again"}}, again).Proof.Unproved; len(u) == 0 != same {
			t.Errorf("%s: not proved: %+v", effect, u)
		}
	}
}

func TestStepsThatRelyOnPromises(t *testing.T) {
	const (
		load    = `(drop (i32.load (local.get 0)))`
		guarded = `(if (local.get 0) (then (i32.store (local.get 0) (local.get 0)) unreachable))`
		exits   = `(if (local.get 0) (then (call $exit) unreachable))`
	)
	dropLoad := editing("step", 1, wasm.I32Load, remove)
	dropBranch := editing("step", 1, wasm.BrIf, func(f *ir.Func, b ir.Block, _ ir.Value) { f.KeepOnly(f.Succs(b)[1]) })
	addLoad := editing("step", 1, wasm.Return, func(f *ir.Func, b ir.Block, _ ir.Value) {
		f.Emit(b, wasm.Instr{Op: wasm.I32Load}, wasm.I32, f.Params(b)[0])
	})
	for i, test := range []struct {
		body   string
		step   passes.Pass
		assume pass.Assumptions
		proved bool
	}{
		{load, dropLoad, 0, false},
		{load, dropLoad, pass.FastMath | pass.LowMemoryUnused, false},
		{load, dropLoad, pass.IgnoreImplicitTraps, true},
		{load, dropLoad, pass.TrapsNeverHappen, true},
		{guarded, dropBranch, pass.IgnoreImplicitTraps, false},
		{guarded, dropBranch, pass.TrapsNeverHappen, true},
		{exits, dropBranch, pass.TrapsNeverHappen, false},
		{"", addLoad, pass.TrapsNeverHappen, false},
	} {
		source := `(module (import "" "" (func $exit)) (memory (export "m") 1) (func (export "f") (param i32) ` + test.body + `))`
		if u := proof(t, source, wopt.Options{Passes: []string{"step"}, Assume: test.assume}, test.step).Proof.Unproved; len(u) == 0 != test.proved {
			t.Errorf("case %d, with %v: not proved: %+v", i, test.assume, u)
		}
	}
}

// No constant of the code gives away the one input in 2^64 on which the step is wrong.
func TestALeadShowsAWrongStep(t *testing.T) {
	const source = `(module (memory (export "m") 1) (func (export "f") (param i32) (result i32) (local i32)
		(local.set 1 (i32.add (i32.mul (local.get 0) (i32.const 37)) (i32.const 0x1234567)))
		(if (i32.load8_u (i32.const 3)) (then (local.set 1 (i32.rotl (local.get 1) (i32.const 7)))))
		(if (i32.eq (i32.xor (local.get 1) (i32.shr_u (local.get 1) (i32.const 9))) (i32.const 0x5eed1e55)) (then
			(if (i32.eq (i32.mul (i32.load (i32.const 8)) (i32.const 9)) (local.get 1)) (then (return (i32.sub (local.get 0) (local.get 1)))))))
		(i32.const 0)))`
	m := proof(t, source, wopt.Options{Passes: []string{"step"}}, editing("step", 0, wasm.I32Sub, swapOperands))
	if len(m.Proof.Unproved) != 1 || m.Proof.Unproved[0].Lead == nil {
		t.Fatalf("%+v", m.Proof)
	}
	original, _ := codetest.Parse(t, source)
	for want, leads := range map[check.Verdict][]*check.Lead{check.NoDifference: nil, check.Different: {m.Proof.Unproved[0].Lead}} {
		report, err := check.CompareModules(t.Context(), original, m.Module, check.Options{Effort: check.Deep, Optimized: true, Leads: leads})
		if err != nil || report.Verdict != want {
			t.Errorf("with %d leads: %v, %v", len(leads), report, err)
		}
	}
}

func TestCallsThroughTablesAndReferences(t *testing.T) {
	direct := passes.Pass{Name: "step", Func: func(w *pass.Worker, f *ir.Func) {
		for _, v := range f.Insts(ir.Entry) {
			if f.Op(v) == wasm.CallIndirect || f.Op(v) == wasm.CallRef {
				pass.Scratch[hint.Func](w).Direct = true
				f.Rewrite(v, wasm.Instr{Op: wasm.Call})
			}
		}
	}}
	const first, slots = `(call_indirect (type $t) (i32.const 0))`, `(i32.const 0) (i32.const 1) (i32.const 1))`
	for body, same := range map[string]bool{
		first:                                true,
		`(table.copy ` + slots + first:       false,
		`(table.init $rest ` + slots + first: false,
		`(call_ref $t (ref.func $one))`:      true,
		`(call_ref $t (ref.func $two))`:      false,
	} {
		source := `(module (type $t (func (result i32))) (func $one (type $t) (i32.const 1)) (func $two (type $t) (i32.const 2))
			(table 2 funcref) (elem (i32.const 0) $one $two) (elem $rest func $two $two) (func (export "f") (result i32) ` + body + `))`
		if u := proof(t, source, wopt.Options{Passes: []string{"step"}}, direct).Proof.Unproved; len(u) == 0 != same {
			t.Errorf("%s: not proved: %+v", body, u)
		}
	}
}

func TestPromisesAboutMemory(t *testing.T) {
	offsets := func(offset string) string {
		return `(memory (export "m") 1) (func (export "f") (param i32) (result i32) (i32.load (i32.add (local.get 0) (i32.const ` + offset + `))))`
	}
	fold := editing("step", 0, wasm.I32Load, func(f *ir.Func, _ ir.Block, v ir.Value) {
		in, sum := f.Instr(v), f.Arg(v, 0)
		in.Bits, _ = f.IntValue(f.Arg(sum, 1))
		f.Rewrite(v, in, f.Arg(sum, 0))
	})
	const one, two = `(import "" "a" (memory 1))`, `(import "" "a" (memory 1)) (import "" "b" (memory 1))`
	zeros := func(imports, bytes string) string { return imports + `(data (i32.const 0) "` + bytes + `") (func)` }
	trim := func(imports string) passes.Pass {
		return becoming(t, "(module "+zeros(imports, "a")+")", hint.Module{})
	}
	for i, test := range []struct {
		source string
		step   passes.Pass
		assume pass.Assumptions
		proved bool
	}{
		{offsets("1024"), fold, 0, false},
		{offsets("1024"), fold, pass.LowMemoryUnused, true},
		{offsets("1025"), fold, pass.LowMemoryUnused, false},
		{zeros(one, `a\00`), trim(one), pass.ZeroFilledMemory, true},
		{zeros(one, `ab`), trim(one), pass.ZeroFilledMemory, false},
		{zeros(two, `a\00`), trim(two), pass.ZeroFilledMemory, false},
	} {
		if u := proof(t, "(module "+test.source+")", wopt.Options{Passes: []string{"step"}, Assume: test.assume}, test.step).Proof.Unproved; len(u) == 0 != test.proved {
			t.Errorf("case %d, with %v: not proved: %+v", i, test.assume, u)
		}
	}
}
