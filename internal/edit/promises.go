package edit

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/lift"
	"wopt/lower"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// isIntrinsic reports whether fn is call.without.effects, which calls its last argument with the others.
func isIntrinsic(fn wasm.Func) bool {
	return fn.Import != nil && fn.Import.Module == "binaryen-intrinsics" && fn.Import.Name == "call.without.effects"
}

// LowerIntrinsics makes a plain call of each call.without.effects whose results are used, and removes the rest.
func LowerIntrinsics() Edit {
	return func(c *pass.Context, m *wasm.Module) error {
		if !slices.ContainsFunc(m.Funcs, isIntrinsic) {
			return nil
		}
		if _, err := editCalls(c, m, c.Features, annotations{}); err != nil {
			return err
		}
		sweep, _ := passes.ByName("sweep")
		if err := sweep.Code(c, m); err != nil || !slices.ContainsFunc(m.Funcs, isIntrinsic) {
			return err
		}
		return errors.New("call.without.effects cannot be lowered: use it only in calls whose last argument is a ref.func or a typed reference that fits the others")
	}
}

// UsePromises lowers call.without.effects, and removes the calls that it and Binaryen's annotations let go.
// m is as it was decoded from file, with those features. No index changes. It reports whether any code did.
func UsePromises(c *pass.Context, m *wasm.Module, features wasm.Features, file []byte) (changed bool, err error) {
	a := readAnnotations(file, m)
	if len(a.callees) == 0 && len(a.sites) == 0 && !slices.ContainsFunc(m.Funcs, isIntrinsic) {
		return false, nil
	}
	return editCalls(c, m, features, a)
}

func editCalls(c *pass.Context, m *wasm.Module, features wasm.Features, a annotations) (changed bool, err error) {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return false, err
	}
	ssa := ir.NewModule(m, features)
	lower.AddHandlerTypes(ssa)
	types := wasm.NewSubtyping(m)
	namesIntrinsic := func(ref stackcode.Ref) bool { return ref.Space == wasm.FuncSpace && isIntrinsic(m.Funcs[ref.Index]) }
	callsAnnotated := func(ref stackcode.Ref) bool { return ref.Op == wasm.Call && a.callees[wasm.FuncIdx(ref.Index)] != 0 }
	bodies := make([]*wasm.Func, len(m.Funcs))
	err = c.ForEach(len(m.Funcs), func(w *pass.Worker, i int) error {
		index := wasm.FuncIdx(i)
		mustLower := refs.Has(index, namesIntrinsic) // even from dead code, which lifting drops
		if !mustLower && !a.callers[index] && !refs.Has(index, callsAnnotated) {
			return nil
		}
		e := pass.Scratch[callEditor](w)
		e.annotations, e.types, e.lowered, e.changed = a, types, map[ir.Value]bool{}, mustLower
		err := e.lifter.Lift(&e.f, ssa, index)
		if err == nil {
			e.edit()
		}
		if err == nil && e.changed {
			body := m.Funcs[i]
			if err = e.lowerer.Lower(&e.f, &body, lower.Options{KeepPositions: w.KeepPositions}); err == nil {
				bodies[i] = &body
			}
		}
		if errors.Is(err, ir.ErrTooLarge) || errors.Is(err, lower.ErrTooManyLocals) {
			return nil
		}
		return err
	})
	for i, body := range bodies {
		if body != nil {
			m.Funcs[i], changed = *body, true
		}
	}
	return changed, err
}

// callEditor edits the calls of one function after another.
type callEditor struct {
	annotations
	types   *wasm.Subtyping
	lowered map[ir.Value]bool // the calls that were intrinsics
	changed bool              // a call has gone
	f       ir.Func
	lifter  lift.Lifter
	lowerer lower.Lowerer
}

func (e *callEditor) edit() {
	f, earlier := &e.f, map[string]ir.Value{}
	e.remove(slices.All, func(v ir.Value) bool {
		e.lowerIntrinsic(v)
		return e.repeats(v, earlier)
	})
	uses := f.CountUses(nil)
	e.remove(slices.Backward, func(v ir.Value) bool { return e.isUnused(v, uses) })
}

// remove asks of each instruction, in the given order, whether it goes.
func (e *callEditor) remove(order func([]ir.Value) iter.Seq2[int, ir.Value], goes func(ir.Value) bool) {
	f, blocks := &e.f, slices.Clone(e.f.Blocks())
	var all []ir.Value
	for _, b := range blocks {
		all = append(append(all, f.Insts(b)...), f.Term(b))
	}
	gone := make([]bool, f.NumValues())
	for _, v := range order(all) {
		gone[v] = goes(v)
	}
	for _, b := range blocks {
		if f.RemoveInsts(b, func(v ir.Value) bool { return gone[v] }); gone[f.Term(b)] { // a call within a try
			f.KeepOnly(f.Succs(b)[0])
		}
	}
	f.RemoveUnreachable()
}

func (e *callEditor) promised(v ir.Value, p promise) bool {
	in := e.f.Instr(v)
	has := e.sites[in.Pos]
	if in.Op == wasm.Call {
		has |= e.callees[in.Func()]
	}
	if e.lowered[v] {
		has |= removable
	}
	return ir.IsCall(in.Op) && has&p != 0
}

func (e *callEditor) lowerIntrinsic(v ir.Value) {
	f, m := &e.f, e.f.Module()
	in, args := f.Instr(v), f.Args(v)
	if in.Op != wasm.Call && in.Op != wasm.ReturnCall || !isIntrinsic(m.Funcs[in.Func()]) || len(args) == 0 {
		return
	}
	declared, target := m.FuncType(in.Func()), args[len(args)-1]
	fits := func(t *wasm.Type) bool {
		return t.Kind == wasm.FuncKind && slices.EqualFunc(declared.Params[:len(args)-1], t.Params, e.types.IsSubtype) &&
			slices.EqualFunc(t.Results, declared.Results, e.types.IsSubtype)
	}
	if f.Op(target) == wasm.RefFunc && fits(m.FuncType(f.Instr(target).Func())) {
		in.A, args = f.Instr(target).A, args[:len(args)-1]
	} else if t, ok := f.Type(target).Heap().Defined(); !f.Type(target).IsRef() || !ok || !fits(&m.Types[t]) {
		return
	} else if in.A = uint32(t); in.Op == wasm.Call {
		in.Op = wasm.CallRef
	} else {
		in.Op = wasm.ReturnCallRef
	}
	f.Rewrite(v, in, args...)
	e.lowered[v] = true
}

// repeats reports whether v is an idempotent call that has been made before, and then uses the earlier results.
func (e *callEditor) repeats(v ir.Value, earlier map[string]ir.Value) bool {
	f := &e.f
	if f.Op(v) != wasm.Call {
		return false
	}
	key, b := fmt.Sprint(f.Instr(v).A, f.Args(v)), f.BlockOf(v)
	first, ok := earlier[key]
	if ok && e.promised(v, idempotent) && f.Dominators().Dominates(f.BlockOf(first), b) {
		for i := range f.NumResults(v) {
			f.Replace(f.Result(v, i), f.Result(first, i))
		}
		e.changed = true
		return true
	}
	if v != f.Term(b) { // its handler would not have the results
		earlier[key] = v
	}
	return false
}

// isUnused reports whether v may go, and then takes its operands out of uses.
func (e *callEditor) isUnused(v ir.Value, uses []uint32) bool {
	f := &e.f
	if e.promised(v, removable) {
		for i := range f.NumResults(v) {
			if uses[f.Result(v, i)] > 0 {
				return false
			}
		}
		e.changed = true
	} else if f.NumResults(v) != 1 || uses[v] > 0 || f.Effects(v)&wasm.Observable != 0 {
		return false
	}
	for _, arg := range f.Args(v) {
		uses[arg]--
	}
	return true
}
