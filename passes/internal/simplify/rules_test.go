package simplify

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"wopt/internal/analysis/fold"
	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/rules"
	"wopt/passes/internal/valuetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

var valueTypes = []wasm.ValType{wasm.V128, wasm.F64, wasm.F32, wasm.I64, wasm.I32}

// instance writes a pattern as a function, with random constants, and with variables of which something may be known.
type instance struct {
	r        *rand.Rand
	f        *ir.Func
	bound    [rules.RootSlot]ir.Value
	constant ir.Value // the latest, to which the next may be related
}

func (in *instance) emit(op wasm.Op, t wasm.ValType, args ...ir.Value) ir.Value {
	return in.f.Emit(ir.Entry, wasm.Instr{Op: op}, t, args...)
}

func (in *instance) param(t wasm.ValType, slot uint8) ir.Value {
	return in.f.Params(ir.Entry)[int(t-wasm.V128)*4+int(slot%4)]
}

func (in *instance) term(t *rules.Term) ir.Value {
	var args []ir.Value
	for _, arg := range t.Args {
		args = append(args, in.term(arg))
	}
	switch t.Form {
	case rules.Literal:
		return in.f.Const(fold.Number{t.Bits, t.Bits}.Instr(t.Type))
	case rules.Test:
		return in.emit(wasm.Select, wasm.I32, in.param(wasm.I32, 2), in.param(wasm.I32, 3), args[0])
	case rules.Extremum:
		return in.emit(wasm.Select, t.Type, args[0], args[1], in.emit(fold.IntOp(choosers[t.Kind], t.Type), wasm.I32, args...))
	case rules.Apply:
		return in.emit(t.Op, t.Type, args...)
	}
	if in.bound[t.Slot] == ir.NoValue {
		in.bound[t.Slot] = in.leaf(t)
	}
	return in.bound[t.Slot]
}

func (in *instance) leaf(t *rules.Term) ir.Value {
	f, x := in.f, in.param(t.Type, t.Slot)
	constant := f.Const(valuetest.Edge(in.r, t.Type).Instr(t.Type))
	switch n := in.r.IntN(8); {
	case t.Form == rules.Constant && n < 3 && in.constant != ir.NoValue && f.Type(in.constant) == t.Type && t.Type >= wasm.I64:
		earlier := f.Instr(in.constant).Bits
		return f.Int(t.Type, []uint64{^earlier, -earlier, earlier + 1}[n])
	case t.Form == rules.Constant:
		in.constant = constant
		return constant
	case t.Type == wasm.V128 || n < 2:
		return x
	case t.Type == wasm.F32:
		return in.emit(wasm.F32ConvertI32S, t.Type, in.param(wasm.I32, t.Slot))
	case t.Type == wasm.F64:
		return in.emit(wasm.F64ConvertI32S, t.Type, in.param(wasm.I32, t.Slot))
	case n < 4:
		return in.emit(fold.IntOp(fold.And, t.Type), t.Type, x, f.Int(t.Type, 1))
	default:
		return in.emit(fold.IntOp([]fold.Kind{fold.And, fold.ShrU, fold.ShrS, fold.Or}[n-4], t.Type), t.Type, x, constant)
	}
}

func matchers(index *rules.Index) (all []rules.Matcher) {
	families := []*rules.Family{index.Tests()}
	for op := range wasm.NumOps {
		for _, t := range valueTypes {
			if family := index.For(op, t); !slices.Contains(families, family) && family != nil {
				families = append(families, family)
			}
		}
	}
	for _, family := range families {
		all = append(all, family.Matchers...)
	}
	return all
}

// The proofs cover each rule as it is written. This covers the way from there to
// the code: each spelling of each pattern, the matcher, the queries and the builder.
func TestEverySpellingKeepsItsMeaningAndEveryRuleFires(t *testing.T) {
	m := passtest.Lift(t, `(module (import "env" "log" (func)) (func unreachable))`)
	m.Features = wasm.AllFeatures
	signature := &m.Types[m.Funcs[1].Type]
	for _, typ := range valueTypes {
		signature.Params = append(signature.Params, typ, typ, typ, typ)
	}
	var before, after ir.Func
	unfired, seed := map[string]bool{}, uint64(0)
	fires := func(matcher rules.Matcher) bool {
		signature.Results, seed = []wasm.ValType{matcher.Root.Type}, seed+1
		for _, f := range []*ir.Func{&before, &after} {
			f.Reset(m, 1)
			in := instance{r: rand.New(rand.NewPCG(seed, 1)), f: f}
			f.SetTerm(ir.Entry, f.Make(wasm.Instr{Op: wasm.Return}, 0, in.term(matcher.Root)))
		}
		return rewrites(t, matcher.Rule, &before, &after, seed)
	}
	all := append(matchers(rules.Main()), matchers(rules.Last())...)
	for _, matcher := range all {
		unfired[matcher.Name] = true
	}
	for _, matcher := range all {
		for try := 0; try < 4 || try < 400 && unfired[matcher.Name] && len(matcher.Conditions) > 0; try++ {
			if fires(matcher) {
				delete(unfired, matcher.Name)
				break
			}
		}
	}
	if len(unfired) > 0 {
		t.Errorf("these never fired: %v", slices.Sorted(maps.Keys(unfired)))
	}
}

var sharedWalker walker

// rewrites simplifies after, and reports whether the rule fired. If so, it compares the two functions.
func rewrites(t *testing.T, rule *rules.Rule, before, after *ir.Func, seed uint64) bool {
	settings := pass.Settings{Level: pass.Oz, Features: wasm.AllFeatures}
	if rule.Flags&rules.Speed != 0 {
		settings.Level = pass.O3
	}
	if rule.Flags&rules.FastMath != 0 {
		settings.Assume = pass.FastMath
	}
	c := pass.NewContext(t.Context(), settings, 1)
	if rule.Flags&rules.Late != 0 {
		sharedWalker.shorten(c.Serial(), after)
	} else {
		sharedWalker.run(c.Serial(), after, nil)
	}
	if err := after.Verify(); err != nil {
		t.Fatalf("%s: %v\n%s\n%s", rule.Name, err, before, after)
	}
	fired := c.Counts()[rule.Name] > 0
	if fired && settings.Assume != 0 {
		canonicalizeResult(before)
		canonicalizeResult(after)
	}
	if fired {
		valuetest.Compare(t, rand.New(rand.NewPCG(seed, 2)), before, after, 12)
	}
	return fired
}

// canonicalizeResult makes f, which returns a float, return the same NaN for all.
func canonicalizeResult(f *ir.Func) {
	ret := f.Term(ir.Entry)
	x, least := f.Arg(ret, 0), wasm.F64Min
	if f.Type(x) == wasm.F32 {
		least = wasm.F32Min
	}
	f.SetArg(ret, 0, f.Emit(ir.Entry, wasm.Instr{Op: least}, f.Type(x), x, x))
}
