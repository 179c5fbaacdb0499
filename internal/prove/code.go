package prove

import (
	"bytes"
	"slices"
	"sync"

	"wopt/internal/assume"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/wasm"
)

// Workers runs job for 0 to n-1 in parallel, each with storage that no other job is using.
type Workers func(n int, job func(v *Visit, i int)) error

// codeStep is a step on a module in stack code.
type codeStep struct {
	itemComparer
	lifting [2]*ir.Module // before and after
	stubs   map[wasm.FuncIdx]stub
	merged  map[wasm.FuncIdx]bool     // the callees of stubs
	added   []func(v *Visit) *program // the new functions
}

// Code proves a pass over stack code, and reports whether all of it was.
func (p *Prover) Code(pass string, before, after *wasm.Module, hints *hint.Module, each Workers) (proved bool, err error) {
	s := &codeStep{itemComparer: itemComparer{before: before, after: after, r: hints.Renumbering, target: hints.Target, zeroFilled: p.options.Assume.Has(assume.ZeroFilledMemory)}}
	if s.r == nil {
		s.r = new(wasm.Renumbering)
	}
	old := slices.Clone(p.status)
	reason := guarded(func() string { return s.prepare(hints, old) })
	reasons, unfolded := make([]string, len(before.Funcs)), make([][]wasm.FuncIdx, len(before.Funcs))
	if reason == "" {
		err = each(len(before.Funcs), func(v *Visit, i int) {
			reasons[i] = guarded(func() string { return s.function(v, wasm.FuncIdx(i), &unfolded[i]) })
		})
	}
	if p.status = make([]Status, len(after.Funcs)); reason != "" {
		p.status = slices.Repeat([]Status{{Pass: pass, Reason: reason}}, len(after.Funcs))
		return false, err
	}
	for f, status := range old {
		if reasons[f] != "" {
			status = status.and(Status{Pass: pass, Reason: reasons[f]})
		}
		if to := s.r.Map(wasm.FuncSpace, uint32(f)); to != wasm.Removed {
			p.status[to] = p.status[to].and(status)
		}
		for _, g := range unfolded[f] {
			// A stub may go, and leave the merged function to answer for it.
			lent := status
			lent.borrowed = !status.Proved() && (status.borrowed || !s.merged[g])
			p.status[g] = p.status[g].and(lent)
		}
	}
	return !slices.ContainsFunc(reasons, func(r string) bool { return r != "" }), err
}

func (s *codeStep) renumbers() bool {
	return slices.ContainsFunc(s.r[:], func(to []uint32) bool { return to != nil })
}

// prepare checks the items and the hints, and gives each target the status of those that it stands for.
func (s *codeStep) prepare(hints *hint.Module, status []Status) string {
	if s.target != nil && (s.renumbers() || !s.targetsAgree(status)) {
		return "two functions that it takes for equal may differ"
	}
	if !s.renumbers() && s.target == nil {
		s.repacking = findRepacking(s.before, s.after)
	}
	if reason := s.compare(); reason != "" {
		return reason
	}
	if before := s.before; before.HasStart && !s.after.HasStart && !status[before.Start].sound() {
		return "the start function that it drops is not proved"
	}
	s.lifting = [...]*ir.Module{ir.NewModule(s.before, wasm.AllFeatures), ir.NewModule(s.after, wasm.AllFeatures)}
	s.stubs, s.merged = map[wasm.FuncIdx]stub{}, map[wasm.FuncIdx]bool{}
	for _, f := range hints.Stubs {
		if stub, ok := asStub(s.after, f); ok && int(stub.callee) >= len(s.before.Funcs) && int(f) < len(s.before.Funcs) {
			s.stubs[f], s.merged[stub.callee] = stub, true
		}
	}
	for f := len(s.before.Funcs); f < len(s.after.Funcs); f++ {
		var once sync.Once
		p := new(program)
		s.added = append(s.added, func(v *Visit) *program {
			once.Do(func() { v.lift(p, s.lifting[1], wasm.FuncIdx(f)) })
			return p
		})
	}
	return ""
}

// targetsAgree shows that each function behaves as its target: it has the same body, up to targets, or forwards to one that has.
func (s *codeStep) targetsAgree(status []Status) bool {
	bodies := bodyComparer{peers: true}
	for i, target := range s.target {
		f := wasm.FuncIdx(i)
		for steps := 0; f != target; steps++ {
			if s.before.Funcs[f].Type != s.before.Funcs[target].Type || s.target[target] != target || steps > len(s.target) {
				return false
			}
			stub, forwards := asStub(s.before, f)
			if !forwards || len(stub.constants) > 0 || s.target[stub.callee] != target {
				break
			}
			f = stub.callee
		}
		x, y := &s.before.Funcs[f], &s.before.Funcs[target]
		if f != target && (x.Import != nil || y.Import != nil || !bodies.same(x, y, nil, s.target)) {
			return false
		}
		status[target] = status[target].and(status[i])
	}
	return len(s.target) == len(s.before.Funcs)
}

func (v *Visit) lift(p *program, m *ir.Module, f wasm.FuncIdx) {
	if err := v.lifter.Lift(&v.other, m, f); err != nil {
		panic(abandoned(err.Error()))
	}
	v.copier.copy(p, &v.other)
}

// function returns why function f may have changed, or nothing. It lists the new functions that hold its code.
func (s *codeStep) function(v *Visit, f wasm.FuncIdx, unfolded *[]wasm.FuncIdx) string {
	to := s.r.Map(wasm.FuncSpace, uint32(f))
	if to == wasm.Removed || s.before.Funcs[f].Import != nil {
		return ""
	}
	if s.repacking != nil {
		if s.repacking.same(&v.bodies, f) {
			return ""
		}
		return "it may copy other bytes from a segment"
	}
	x, y := &s.before.Funcs[f], &s.after.Funcs[to]
	v.bodies.globals = s.after.Globals
	defer func() { v.bodies.globals = nil }()
	if !s.renumbers() && bytes.Equal(x.Body, y.Body) && slices.Equal(x.Locals, y.Locals) || (len(s.added) == 0 || s.renumbers()) && v.bodies.same(x, y, s.r, s.target) {
		return ""
	}
	if s.renumbers() {
		return "its body is not the old one, renumbered"
	}
	if s.target != nil {
		// The target's own body is compared as it stands, so calls cannot go round for ever.
		stub, ok := asStub(s.after, f)
		tail := slices.ContainsFunc(v.bodies.before.Instrs, func(in wasm.Instr) bool { return ir.IsTailCall(in.Op) })
		if ok && len(stub.constants) == 0 && stub.callee == s.target[f] && stub.callee != f && (stub.tail || !tail) {
			return ""
		}
		return "its body is not the old one, with other callees"
	}
	v.allocate()
	v.lift(v.current, s.lifting[0], f)
	v.lift(v.next, s.lifting[1], f)
	_, isStub := s.stubs[f]
	v.unfolded.unfold(v.next, func(call *inst, depth int) *program {
		g := call.Func()
		if int(g) < len(s.before.Funcs) || s.merged[g] && (depth > 0 || !isStub) {
			return nil
		}
		*unfolded = append(*unfolded, g)
		return s.added[int(g)-len(s.before.Funcs)](v)
	})
	return v.simulation.prove(task{before: v.current, after: &v.unfolded.program, m: s.after, newGlobals: wasm.GlobalIdx(len(s.before.Globals)), stubs: s.stubs})
}
