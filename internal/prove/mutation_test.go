package prove_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/prove/hint"
	"wopt/internal/testing/gen"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

var (
	mutants   = flag.Int("mutants", 150, "how many changes to make to the results of passes")
	firstSeed = flag.Uint64("seed", 0, "the first change's seed")
)

// features leaves out what wazero cannot run.
const features = wasm.AllFeatures &^ (wasm.FeatureGC | wasm.FeatureFunctionReferences | wasm.FeatureMemory64 | wasm.FeatureMultiMemory |
	wasm.FeatureWideArithmetic | wasm.FeatureRelaxedSIMD)

// mutate makes one random change to f that keeps it valid, and reports whether it found one.
func mutate(f *ir.Func, random *rand.Rand) bool {
	blocks := f.Blocks()
	b := blocks[random.IntN(len(blocks))]
	insts := slices.Clone(f.Insts(b))
	at := random.IntN(len(insts) + 1)
	v := append(insts, f.Term(b))[at]
	in, args := f.Instr(v), slices.Clone(f.Args(v))
	// other returns another value that can stand where x does.
	other := func(x ir.Value) ir.Value {
		if bits, ok := f.IntValue(x); ok && random.IntN(2) == 0 {
			return f.Int(f.Type(x), bits+uint64(random.IntN(2)*2-1))
		}
		for _, y := range slices.Concat(f.Params(ir.Entry), f.Params(b), insts[:at]) {
			if f.Type(y) == f.Type(x) && !f.Type(x).IsRef() && random.IntN(3) == 0 {
				return y
			}
		}
		return x
	}
	if in.Op == ir.OpPad || f.IsHandler(b) && at == 0 {
		return false
	}
	before := f.Edits()
	switch info, last := in.Op.Info(), at == len(insts); random.IntN(6) {
	case 0:
		if i := random.IntN(len(args) + 1); i < len(args) {
			if y := other(args[i]); y != args[i] {
				f.SetArg(v, i, y)
			}
		}
	case 1:
		for range 200 {
			op := wasm.Op(1 + random.IntN(int(wasm.NumOps)-1))
			if like := op.Info(); !last && op != in.Op && len(info.Params) > 0 && like.Imm == info.Imm && like.Lanes == 0 && like.Feature == info.Feature &&
				like.Width <= info.Width && info.Effects&wasm.Synchronizes == 0 && (info.Imm == wasm.ImmNone || info.Imm == wasm.ImmMemArg) &&
				slices.Equal(like.Params, info.Params) && slices.Equal(like.Results, info.Results) {
				in.Op, in.Align = op, 0
				f.Rewrite(v, in, args...)
				break
			}
		}
	case 2:
		if in.Op == wasm.BrIf {
			f.SwapSuccs(b)
		} else if info.Imm == wasm.ImmMemArg && in.Bits < 1<<31 {
			in.Bits++
			f.Rewrite(v, in, args...)
		}
	case 3:
		if !last && f.NumResults(v) == 0 {
			f.SetInsts(b, slices.Delete(insts, at, at+1))
		} else if last && f.Branches(b) && in.Op != wasm.Br {
			f.KeepOnly(f.Succs(b)[random.IntN(len(f.Succs(b)))])
		}
	case 4:
		if at+1 < len(insts) && !slices.ContainsFunc(f.Args(insts[at+1]), func(x ir.Value) bool { return f.Producer(x) == v }) {
			insts[at], insts[at+1] = insts[at+1], insts[at]
			f.SetInsts(b, insts)
		}
	default:
		for _, e := range f.Succs(b) {
			for i, x := range f.EdgeArgs(e) {
				if y := other(x); f.Edits() == before && y != x {
					f.SetEdgeArg(e, i, y)
				}
			}
		}
	}
	return f.Edits() != before
}

// lie adds hints that need not be true.
func lie(h *hint.Func, f *ir.Func, random *rand.Rand) {
	h.Converted, h.Threaded, h.Direct = random.IntN(4) == 0, random.IntN(4) == 0, true
	if random.IntN(4) == 0 {
		h.Narrowed = append(h.Narrowed, ir.NoValue, ir.Value(random.IntN(f.NumValues())))
	}
	if blocks := f.Blocks(); random.IntN(2) == 0 {
		h.Copied(blocks[random.IntN(len(blocks))], blocks[random.IntN(len(blocks))])
	}
	for i := range h.Inlined {
		h.Inlined[i].Partial = random.IntN(2) == 0
	}
	for i := range h.Blocks {
		if random.IntN(4) == 0 {
			h.Blocks[i] = ir.NoBlock
		}
	}
	if random.IntN(4) == 0 {
		h.Demands = slices.Repeat([]uint64{random.Uint64N(256)}, f.NumValues())
	}
	h.Assume(f, func(p ir.Value) (hint.Range, bool) { return hint.Range{Value: p, High: random.Uint64N(3)}, true })
}

// A change to the result of a real pass keeps its hints. If running tells it from the input, it must not be proved.
func TestWrongStepsAreNeverProved(t *testing.T) {
	var real []passes.Pass
	for _, name := range []string{"simplify", "sccp", "cleanup", "forward", "inline", "thread", "machines", "dispatch", "selects", "narrow", "tails"} {
		p, _ := passes.ByName(name)
		real = append(real, p)
	}
	made, proved := 0, 0
	for seed := *firstSeed; made < *mutants; seed++ {
		module, random := gen.Module(seed/4, features), rand.New(rand.NewPCG(seed, 0))
		p, victim, changed := real[random.IntN(len(real))], wasm.FuncIdx(random.IntN(len(module.Funcs))), false
		mutant := passes.Pass{Name: "mutant", BottomUp: p.BottomUp, Func: func(w *pass.Worker, f *ir.Func) {
			if f.Index() != victim {
				return
			}
			p.Func(w, f)
			f.RemoveUnreachable()
			if seed%3 == 0 {
				lie(pass.Scratch[hint.Func](w), f, random)
			}
			for try := 0; try < 20 && !changed; try++ {
				changed = mutate(f, random)
			}
		}}
		o := wopt.Options{Passes: []string{"mutant"}, Plugins: []wopt.Plugin{{Pass: mutant}}, Prove: true, Workers: 1}
		if random.IntN(2) == 0 { // these are proved together with the change
			o.Passes = []string{"cleanup", "mutant", "cleanup"}
		}
		if random.IntN(8) == 0 {
			o.Assume = [...]pass.Assumptions{pass.TrapsNeverHappen, pass.IgnoreImplicitTraps}[random.IntN(2)]
		}
		result, err := wopt.Optimize(t.Context(), module.Encode(wasm.EncodeOptions{}), o)
		if _, broken := errors.AsType[*wopt.Fault](err); broken || err == nil && !changed { // a change may break a rule of the IR
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		if m := result.Modules[0]; len(m.Proof.Unproved) == 0 {
			proved++
			report, err := check.Compare(t.Context(), m.Input, m.Output, check.Options{Effort: check.Quick, Engine: check.Interpreter, Assume: o.Assume, Calls: 60, Fuel: 100_000})
			if err != nil || report.Verdict == check.Different {
				t.Errorf("seed %d: a change after %s to function %d was proved: %v, %v", seed, p.Name, victim, report, err)
			}
		}
		made++
	}
	t.Logf("%d changes, of which %d were proved and then run", made, proved)
	if proved == 0 || proved > made*3/4 {
		t.Errorf("%d of %d changes were proved: some are harmless, and most are not", proved, made)
	}
}
