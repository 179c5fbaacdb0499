package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// preparer reshapes a function so that the later stages find the short forms.
type preparer struct {
	f       *ir.Func
	uses    []uint32
	counted uint64 // the edits of f for which uses holds
	// exit is the one block that does nothing but return from a function without
	// results. It is never emitted: the function's own label stands for it.
	exit ir.Block

	reducer   reducer
	webs      webs
	untangler untangler
	sharer    sharer

	edges  []ir.Edge
	values []ir.Value
}

func (p *preparer) prepare(f *ir.Func, options Options) error {
	p.f = f
	f.RemoveUnreachable()
	if features := f.Module().Features; !features.Has(wasm.FeatureGC) && features&(wasm.FeatureFunctionReferences|wasm.FeatureExceptions) != 0 {
		p.branchOnTypedSelects()
	}
	if f.Loops().Irreducible() {
		if err := p.reducer.reduce(f); err != nil {
			return err
		}
	}
	p.removeLoneParams()
	p.stripNegations()
	p.uses = f.CountUses(p.uses)
	p.removeUnused()
	if p.shortenExits() {
		f.RemoveUnreachable()
		p.removeLoneParams()
		p.uses = f.CountUses(p.uses)
	}
	p.counted = f.Edits()
	p.isolateCalls()
	p.webs.find(f)
	p.untangler.untangle(&p.webs, p.uses)
	if options.ShareConstants {
		p.sharer.share(f, (options.FewLocals+3)/4) // constants may take a quarter of the locals
	}
	return nil
}

// branchOnTypedSelects makes a branch of each select that wazero 1.12, which runs no GC code, misreads.
// Whether it then refuses the function depends on the code that follows, so even one of the input may not stay.
func (p *preparer) branchOnTypedSelects() {
	f := p.f
	for _, b := range slices.Clone(f.Blocks()) {
		for at := len(f.Insts(b)) - 1; at >= 0; at-- {
			v := f.Insts(b)[at]
			if t := f.Instr(v).ValType(); f.Op(v) != wasm.SelectT || !t.IsRef() || t == wasm.FuncRef || t == wasm.ExternRef {
				continue
			}
			arm, rest := f.NewBlock(b), f.Split(b, at+1)
			f.SetInsts(b, f.Insts(b)[:at])
			f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: f.Instr(v).Pos}, 0, f.Arg(v, 2)))
			result := f.AddParam(rest, f.Type(v))
			f.AddEdge(b, arm)
			f.Jump(arm, rest, f.Arg(v, 0))
			f.AddEdge(b, rest, f.Arg(v, 1))
			f.Replace(v, result)
		}
	}
}

// recount brings the side tables up to date with the function.
func (p *preparer) recount() {
	if p.counted != p.f.Edits() {
		p.uses = p.f.CountUses(p.uses)
	}
	p.webs.of = dense.Grown(p.webs.of, p.f.NumValues())
}

// removeLoneParams leaves parameters only where edges meet.
func (p *preparer) removeLoneParams() {
	f := p.f
	for _, b := range f.Blocks() {
		if preds := f.Preds(b); len(preds) == 1 && len(f.Params(b)) > 0 {
			for i, param := range f.Params(b) {
				f.Replace(param, f.EdgeArg(preds[0], i))
			}
			f.RemoveParams(b, func(ir.Value) bool { return true })
		}
	}
}

// stripNegations makes each br_if test a plain value. Structuring picks the sense.
func (p *preparer) stripNegations() {
	f := p.f
	for _, b := range f.Blocks() {
		for f.TermOp(b) == wasm.BrIf {
			cond := f.Arg(f.Term(b), 0)
			op := f.Op(cond)
			if op != wasm.I32Eqz && !((op == wasm.I32Eq || op == wasm.I32Ne) && isZero(f, f.Arg(cond, 1))) {
				break
			}
			f.SetArg(f.Term(b), 0, f.Arg(cond, 0))
			if op != wasm.I32Ne {
				f.SwapSuccs(b)
			}
		}
	}
}

// removeUnused drops, in one backward sweep, what has no use and no effect.
func (p *preparer) removeUnused() {
	f := p.f
	unused := func(v ir.Value) bool {
		return p.uses[v] == 0 && f.Type(v) != 0 && f.Effects(v)&wasm.Observable == 0
	}
	for _, b := range slices.Backward(f.Blocks()) {
		found := false
		for _, v := range slices.Backward(f.Insts(b)) {
			if unused(v) {
				found = true
				for _, arg := range f.Args(v) {
					p.uses[arg]--
				}
			}
		}
		if found {
			f.RemoveInsts(b, unused)
		}
		if b != ir.Entry {
			p.removeUnusedParams(b)
		}
	}
}

func (p *preparer) removeUnusedParams(b ir.Block) {
	f := p.f
	p.values = p.values[:0]
	for _, param := range f.Params(b) {
		if p.uses[param] == 0 {
			p.values = append(p.values, param)
		}
	}
	if len(p.values) == 0 {
		return
	}
	for _, param := range p.values {
		for _, e := range f.Preds(b) {
			p.uses[f.EdgeArg(e, f.ParamIndex(param))]--
		}
	}
	f.RemoveParams(b, func(param ir.Value) bool { return p.uses[param] == 0 })
}

// isolateCalls makes room for the copies around a call that may unwind. Its
// normal edge gets a block. No code runs between two pads, so the inner one gets
// a parameter for each of the outer one's, and allocation gives both one local.
func (p *preparer) isolateCalls() {
	f := p.f
	for _, b := range slices.Backward(f.Blocks()) {
		unwind := f.Unwind(b)
		switch {
		case unwind == ir.NoEdge:
		case f.IsPad(b):
			p.passThrough(b, unwind)
		case ir.IsCall(f.TermOp(b)):
			if normal := f.Succs(b)[0]; len(f.EdgeArgs(normal)) > 0 {
				f.SplitEdge(normal)
			}
		}
	}
}

func (p *preparer) passThrough(pad ir.Block, unwind ir.Edge) {
	f := p.f
	for i, outer := range f.Params(f.To(unwind)) {
		arg, inner := f.EdgeArg(unwind, i), f.AddParam(pad, f.Type(outer))
		f.SetLocal(inner, f.Local(outer))
		for _, e := range f.Preds(pad) {
			passed := arg
			if f.BlockOf(arg) == pad {
				passed = f.EdgeArg(e, f.ParamIndex(arg))
			}
			f.AddEdgeArg(e, passed)
			p.uses[passed]++
		}
		f.SetEdgeArg(unwind, i, inner)
		p.uses = dense.Grown(p.uses, f.NumValues())
		p.uses[inner]++
		if f.BlockOf(arg) == pad {
			p.uses[arg]--
		}
	}
	p.removeUnusedParams(pad)
}
