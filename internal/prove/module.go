package prove

import (
	"bytes"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/wasm"
)

// moduleStep is a step on a module in SSA form. It may change signatures, and empty the functions that cannot run.
type moduleStep struct {
	p             *Prover
	before, after *ir.Module
	signatures    map[wasm.FuncIdx]hint.Signature
}

// change is what a step did to one function.
type change struct {
	callees []wasm.FuncIdx // after it
	reason  string
	summary summary
	changed bool
}

// Module proves a pass over the module in SSA form, and reports whether all of it was. Before is a snapshot from before the pass.
func (p *Prover) Module(pass string, before *ir.Module, hints *hint.Module, each Workers) (proved bool, err error) {
	s := moduleStep{p, before, p.ssa, hints.Signatures}
	roots, changes := make([]bool, len(p.ssa.Funcs)), make([]change, len(before.Funcs))
	p.ssa.MapIndices(wasm.Visitor(func(space wasm.Space, index uint32) {
		if space == wasm.FuncSpace {
			roots[index] = true
		}
	}))
	reason := guarded(func() string {
		items := itemComparer{before: before.Module, after: p.ssa.Module, r: new(wasm.Renumbering), retyped: s.isReshaped}
		for f := range s.signatures {
			if p.summaries[f].result = (result{}); roots[f] || !p.ssa.Lifted(f) {
				return "it changes the signature of a function whose callers are not all known"
			}
		}
		// Other steps in SSA form know no global or function that is only on one side.
		if len(before.Funcs) != len(p.ssa.Funcs) || !slices.EqualFunc(before.Globals, p.ssa.Globals, func(x, y wasm.Global) bool { return x.Mutable == y.Mutable }) {
			return "it adds or changes items"
		}
		return items.compare()
	})
	if reason != "" {
		n := len(p.ssa.Funcs)
		p.status = slices.Repeat([]Status{{Pass: pass, Reason: reason}}, n)
		p.atStart, p.summaries, p.replaced = slices.Clone(p.status), make([]summary, n), dense.Grown(p.replaced, n)
		return false, nil
	}
	err = each(len(changes), func(v *Visit, i int) {
		changes[i].reason = guarded(func() string { return s.function(v, wasm.FuncIdx(i), &changes[i]) })
	})
	return s.record(pass, changes, roots), err
}

func (s *moduleStep) isReshaped(f wasm.FuncIdx) bool {
	_, ok := s.signatures[f]
	return ok
}

func (s *moduleStep) function(v *Visit, f wasm.FuncIdx, c *change) string {
	if x, y := &s.before.Funcs[f], &s.after.Funcs[f]; !bytes.Equal(x.Body, y.Body) || !slices.Equal(x.Locals, y.Locals) || s.before.Lifted(f) != s.after.Lifted(f) {
		c.changed = true
		return "its stack code has changed"
	} else if !s.after.Lifted(f) {
		eachIndexedIn(y, func(in wasm.Instr) {
			if in.Op.Info().Imm == wasm.ImmFunc {
				c.callees = append(c.callees, in.Func())
			}
		})
		if slices.ContainsFunc(c.callees, s.isReshaped) {
			return "it still calls a function by its old signature"
		}
		return ""
	}
	v.allocate()
	for i, p := range [...]*program{v.current, v.next} {
		v.other.Load([...]*ir.Module{s.before, s.after}[i], f)
		v.copier.copy(p, &v.other)
	}
	for _, in := range v.next.insts {
		if in.Op == wasm.Call {
			c.callees = append(c.callees, in.Func())
		}
	}
	for _, k := range v.next.constants {
		if k.value.Op == wasm.RefFunc {
			if c.callees = append(c.callees, k.value.Func()); s.isReshaped(k.value.Func()) {
				return "it takes the address of a function with a new signature"
			}
		}
	}
	if c.changed = s.isReshaped(f) || slices.ContainsFunc(c.callees, s.isReshaped) || !v.current.equal(v.next); !c.changed {
		return ""
	}
	reason := v.simulation.prove(task{
		before: v.current, after: v.next, m: s.after.Module, newGlobals: wasm.GlobalIdx(len(s.after.Globals)), signatures: s.signatures, self: f,
		untaken: untakenTraps(s.p.options.Assume), guide: guide{hasty: v.next.insts[0].Op == wasm.Unreachable}, // then it is likely to be dead
	})
	if c.summary = s.p.summaries[f]; s.isReshaped(f) || !c.summary.final && !v.simulation.relied {
		c.summary = summarize(v.next, s.after.Module, s.p.summary)
	} else {
		c.summary.final = true
	}
	return reason
}

// record follows the calls from the roots. What it does not reach can never run, so any change to that is right.
func (s *moduleStep) record(pass string, changes []change, reached []bool) (proved bool) {
	p, proved := s.p, true
	var work []wasm.FuncIdx
	for f, isRoot := range reached {
		if isRoot {
			work = append(work, wasm.FuncIdx(f))
		}
	}
	for len(work) > 0 {
		f := dense.Pop(&work)
		failure := Status{Pass: pass, Reason: changes[f].reason}
		if failure.Reason != "" {
			p.status[f], proved = p.status[f].and(failure), false
		}
		for _, callee := range changes[f].callees {
			if failure.Reason != "" && s.isReshaped(callee) { // it counts on its callers' arguments
				p.status[callee] = p.status[callee].and(failure)
			}
			if !reached[callee] {
				reached[callee], work = true, append(work, callee)
			}
		}
	}
	for f, c := range changes {
		p.replaced[f] = p.replaced[f] || s.isReshaped(wasm.FuncIdx(f)) || !reached[f] && p.ssa.Lifted(wasm.FuncIdx(f))
		if !reached[f] {
			p.summaries[f] = summary{} // it, or what it calls, may have been emptied
		} else if c.changed && p.status[f].sound() {
			p.setSummary(wasm.FuncIdx(f), c.summary)
		}
	}
	return proved
}
