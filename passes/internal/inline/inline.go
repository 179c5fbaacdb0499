// Package inline is the inliner. It works bottom-up over the call graph, prices
// each call with its constant arguments folded in, and can inline fast paths alone.
package inline

import (
	"cmp"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run inlines the calls in f that pay. It does not look at calls in the code
// that it copies: they were weighed when their own function had its turn. That
// also bounds recursion.
func Run(w *pass.Worker, f *ir.Func) {
	in := pass.Scratch[inliner](w)
	if !in.findSites(w, f) {
		return
	}
	in.copier.table = w.Positions
	in.copier.hints = pass.Scratch[hint.Func](w)
	for _, s := range in.blocks {
		in.block(s)
	}
}

type inliner struct {
	w      *pass.Worker
	policy cost.Policy
	f      *ir.Func
	blocks []place
	insts  []ir.Value

	maxFrame    int // the most values that may be live at once in f
	size, grown int // of f at first, and what inlining for speed has added
	callee      callee
	copier      copier
	frequencies cost.Frequencies
	pressure    pressure
	slow        map[wasm.FuncIdx]bool // callees found to have no fast path
}

// place is a block that holds a direct call.
type place struct {
	block ir.Block
	depth int     // of loops
	count float32 // from a profile: how often it ran
	runs  float64 // a guess, for each call of the function
}

func isDirectCall(op wasm.Op) bool { return op == wasm.Call || op == wasm.ReturnCall }

// findSites lists the blocks with calls, the busiest first: they get first claim on the budget.
func (in *inliner) findSites(w *pass.Worker, f *ir.Func) bool {
	in.w, in.policy, in.f, in.blocks = w, cost.For(w.Settings), f, in.blocks[:0]
	isCall := func(v ir.Value) bool { return isDirectCall(f.Op(v)) && f.Module().Lifted(f.Instr(v).Func()) }
	for _, b := range f.Blocks() {
		if isCall(f.Term(b)) || slices.ContainsFunc(f.Insts(b), isCall) {
			_, count := w.Profile.Block(f, b)
			in.blocks = append(in.blocks, place{block: b, depth: f.Loops().Depth(b), count: count})
		}
	}
	if len(in.blocks) > 0 && in.policy.Speed {
		in.frequencies.Estimate(f)
		for i := range in.blocks {
			in.blocks[i].runs = in.frequencies.Of(in.blocks[i].block)
		}
		slices.SortStableFunc(in.blocks, func(a, b place) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.runs, a.runs)) })
	}
	if len(in.blocks) > 0 {
		in.measureFrame()
	}
	in.size, in.grown = f.Module().Summary(f.Index()).Size, 0
	in.callee.loaded, in.slow = false, map[wasm.FuncIdx]bool{}
	return len(in.blocks) > 0
}

// block inlines the calls of one block. At the first, the rest of the block is
// set aside, and is then appended to whichever block the last copy returns to.
func (in *inliner) block(at place) {
	f, b, aside := in.f, at.block, ir.NoBlock
	in.insts = append(in.insts[:0], f.Insts(b)...)
	for i, v := range in.insts {
		if f.Op(v) != wasm.Call || !in.decide(v, at) {
			if aside != ir.NoBlock {
				f.Append(b, v)
			}
			continue
		}
		if aside == ir.NoBlock {
			aside = f.NewBlock(b)
			f.MoveTerm(b, aside)
			f.SetInsts(b, in.insts[:i])
		}
		b = in.copier.inline(f, &in.callee, site{call: v, block: b})
	}
	if aside != ir.NoBlock {
		f.MoveTerm(aside, b)
	}
	if call := f.Term(b); isDirectCall(f.Op(call)) && in.decide(call, at) {
		in.terminator(b, call)
	}
}

// terminator inlines a tail call, or a call that has handlers.
func (in *inliner) terminator(b ir.Block, call ir.Value) {
	f := in.f
	if f.Op(call) == wasm.ReturnCall {
		in.copier.inline(f, &in.callee, site{call: call, block: b, tail: true})
		return
	}
	normal, unwind := f.Succs(b)[0], f.Succs(b)[1]
	next, args := f.To(normal), slices.Clone(f.EdgeArgs(normal))
	rest := in.copier.inline(f, &in.callee, site{call: call, block: b, pad: f.To(unwind), padArgs: slices.Clone(f.EdgeArgs(unwind))})
	f.Jump(rest, next, args...)
}
