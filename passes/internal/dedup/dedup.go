// Package dedup is identical code folding. It sends the calls of equal functions to one of them, and the
// calls of a function that only forwards its arguments to where it sends them.
// Functions whose identity can be seen stay distinct. What is left unused is
// for the sweep to remove.
package dedup

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run merges the equal functions of m.
func Run(c *pass.Context, m *wasm.Module) error {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	classes, err := equalFuncs(c, m, refs)
	if err != nil {
		return err
	}
	target := make([]wasm.FuncIdx, len(m.Funcs))
	for f := range target {
		target[f] = wasm.FuncIdx(f)
	}
	var ways detours
	if c.Positions != nil {
		ways = detours{}
	}
	escaping := refs.Escaping(m)
	for _, class := range classes {
		// One that has to stay anyway is the one to keep.
		if i := slices.IndexFunc(class, func(f wasm.FuncIdx) bool { return escaping[f] }); i > 0 {
			class[0], class[i] = class[i], class[0]
		}
		m.Funcs[class[0]].Name = stackcode.MergedName(m, class)
		ways.addClass(m, class)
		for _, f := range class[1:] {
			c.Serial().Count("dedup/equal")
			target[f] = class[0]
			if fn := &m.Funcs[f]; escaping[f] && !c.Profile.HoldsHot(fn) && worthForwarding(cost.For(&c.Settings), m, fn) {
				stackcode.Forward(&c.Settings, m, fn, class[0], nil, refs.HasTailCall(f), ways[f].copy)
			}
		}
	}
	if !skipForwarders(c, m, refs, target, ways) && len(classes) == 0 {
		return nil
	}
	ways.record(c, m, refs)
	return redirect(c, m, refs, target)
}

// worthForwarding reports whether fn's body should give way to a call of an equal function.
func worthForwarding(policy cost.Policy, m *wasm.Module, fn *wasm.Func) bool {
	// The call is lost in the time that a body of this many bytes takes.
	const longBody = 200
	forwarder := bytecost.Func + bytecost.LocalAccess*len(m.Types[fn.Type].Params) + bytecost.Call
	return !policy.Speed && fn.Size() > forwarder && (policy.Smallest || fn.Size() > longBody)
}

// skipForwarders points target past the functions that only forward their arguments.
func skipForwarders(c *pass.Context, m *wasm.Module, refs stackcode.Refs, target []wasm.FuncIdx, ways detours) (skipped bool) {
	end := func(f wasm.FuncIdx) wasm.FuncIdx {
		for ; target[f] != f; f = target[f] {
			target[f] = target[target[f]]
		}
		return f
	}
	var code wasm.Code
	for i := range m.Funcs {
		f, fn := wasm.FuncIdx(i), &m.Funcs[i]
		if target[f] != f || len(refs[f]) != 1 || !refs[f][0].IsCall() || stackcode.Pinned(&c.Settings, fn) {
			continue
		}
		callee := wasm.FuncIdx(refs[f][0].Index)
		if m.Funcs[callee].Type == fn.Type && end(callee) != f && forwards(m, fn, &code) {
			c.Serial().Count("dedup/forwarder")
			target[f], skipped = callee, true
			if ways != nil {
				ways[f] = detour{to: callee, call: code.Instrs[len(code.Instrs)-2].Pos}
			}
		}
	}
	for f := range target {
		target[f] = end(wasm.FuncIdx(f))
	}
	return skipped
}

// forwards reports whether fn, which has one call, is its parameters in order and that call.
func forwards(m *wasm.Module, fn *wasm.Func, code *wasm.Code) bool {
	params := len(m.Types[fn.Type].Params)
	if len(fn.Body) > 6*params+7 || code.Decode(fn) != nil || len(code.Instrs) != params+2 {
		return false
	}
	for i, in := range code.Instrs[:params] {
		if in.Unplaced() != stackcode.Local(wasm.LocalGet, i) {
			return false
		}
	}
	return true
}

// redirect sends direct calls, and the entries of tables that are only called through, to their targets.
func redirect(c *pass.Context, m *wasm.Module, refs stackcode.Refs, target []wasm.FuncIdx) error {
	toTarget := func(s wasm.Space, index uint32) uint32 {
		if s != wasm.FuncSpace {
			return index
		}
		// The host may give an import a subtype, and a call of that type must still trap on the forwarder.
		if stackcode.MayHaveSubtype(m, target[index]) {
			return index
		}
		return uint32(target[index])
	}
	open := refs.OpenTables(m)
	for i, e := range m.Elems {
		if e.Mode == wasm.Active && !open[e.Table] {
			m.MapItem(wasm.ElemSpace, uint32(i), toTarget)
		}
	}
	if m.HasStart {
		m.Start = target[m.Start]
	}
	err := stackcode.Retarget(c, m, target)
	if refs.HasRefFunc() {
		m.DeclareFuncRefs()
	}
	return err
}
