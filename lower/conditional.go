package lower

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// conditional writes b's br_if as a br_if, an if, or an if with an else.
func (l *layout) conditional(b, follow ir.Block) {
	f := l.f
	yes, no := f.Succs(b)[0], f.Succs(b)[1]
	switch jumpsOnYes, jumpsOnNo := !l.inline(yes), !l.inline(no); {
	case (jumpsOnYes || jumpsOnNo) && l.wantsOwnArms(b):
		l.ownArms(yes, no, follow)
	case jumpsOnYes && jumpsOnNo:
		if f.To(yes) == follow || f.To(no) != follow && l.canFlip(b) && l.needsCopies(yes) && !l.needsCopies(no) {
			yes, no = no, yes
		}
		l.branch(yes, no, follow)
	case jumpsOnYes:
		l.skip(yes, no, follow)
	case jumpsOnNo:
		l.skip(no, yes, follow)
	default:
		l.arms(yes, no, follow)
	}
}

// wantsOwnArms reports whether b's test is worth the bytes of an if. A simple
// compiler, such as wazero's, fuses a comparison with its branch only if no other
// edge leads to the branch's target, and makes two jumps of a br_if to a loop.
func (l *layout) wantsOwnArms(b ir.Block) bool {
	f := l.f
	if !l.options.ForSpeed || l.options.Profile.ColdBlock(f, b) {
		return false
	}
	op := f.Op(f.Arg(f.Term(b), 0))
	return hasInverse(op) || op == wasm.I64Eqz || l.inline(f.Succs(b)[0]) || slices.ContainsFunc(f.Succs(b), l.backward)
}

func (l *layout) backward(e ir.Edge) bool { return l.sites[l.f.To(e)].loop != noScope }

// ownArms writes a test as an if, with the way that is likelier to be taken first.
func (l *layout) ownArms(yes, no ir.Edge, follow ir.Block) {
	flip := !l.backward(yes) && (l.backward(no) || l.inline(no) || l.f.To(yes) == follow && !l.inline(yes))
	if e := l.likelier(l.f.From(yes)); e != ir.NoEdge {
		flip = e == no
	}
	if flip {
		yes, no = no, yes
	}
	if l.inline(yes) {
		l.ifElse(yes, no, follow)
	} else {
		l.ifThen(yes, no, follow)
	}
	l.scopes[*dense.Last(l.fixed)].staysIf = true
}

// likelier returns the edge of b's br_if that should come first for speed, or NoEdge.
// Engines keep the order of the arms, and the second is reached by a jump.
func (l *layout) likelier(b ir.Block) ir.Edge {
	if !l.options.ForSpeed || l.options.Profile.ColdBlock(l.f, b) {
		return ir.NoEdge
	}
	switch l.f.Instr(l.f.Term(b)).Hint() {
	case wasm.Likely:
		return l.f.Succs(b)[0]
	case wasm.Unlikely:
		return l.f.Succs(b)[1]
	}
	if e := l.options.Profile.Likelier(l.f, b); e != ir.NoEdge {
		return e
	}
	return l.branches.Likelier(b)
}

// needsCopies guesses whether e will be left with something to copy.
func (l *layout) needsCopies(e ir.Edge) bool {
	for _, arg := range l.f.EdgeArgs(e) {
		if l.f.IsConst(arg) && !l.f.IsUndefined(arg) {
			return true
		}
	}
	return false
}

// skip writes a test that either leaves along out or runs the code along in.
func (l *layout) skip(out, in ir.Edge, follow ir.Block) {
	if site := &l.sites[follow]; l.f.To(out) == follow && site.label == noScope && !site.hasIf {
		l.ifElse(in, out, follow)
	} else {
		l.branch(out, in, follow)
	}
}

// arms writes a test whose two successors are both its own.
func (l *layout) arms(yes, no ir.Edge, follow ir.Block) {
	f, o := l.f, &l.order
	b := f.From(yes)
	if e := l.likelier(b); e != ir.NoEdge {
		if e == no {
			yes, no = no, yes
		}
		if o.within(o.sources.Of(follow), f.To(yes)) > 0 {
			l.ifElse(yes, no, follow)
		} else {
			l.ifThen(yes, no, follow)
		}
		return
	}
	flips := l.canFlip(b)
	if flips && f.CompareLayout(f.To(no), f.To(yes)) < 0 {
		yes, no = no, yes
	}
	yesFalls, noFalls := o.within(o.jumps.Of(follow), f.To(yes)) > 0, o.within(o.jumps.Of(follow), f.To(no)) > 0
	needsLabel := l.sites[follow].label == noScope && !l.sites[follow].hasIf
	if needsLabel && follow != ir.NoBlock {
		yesFalls, noFalls = o.within(o.sources.Of(follow), f.To(yes)) > 0, o.within(o.sources.Of(follow), f.To(no)) > 0
	}
	switch {
	case l.onlyReturns(yes) && (flips || !l.onlyReturns(no) || yes == f.Succs(b)[0]):
		l.branch(yes, no, follow)
	case l.onlyReturns(no):
		l.branch(no, yes, follow)
	case yesFalls && (noFalls || !flips):
		l.ifElse(yes, no, follow)
	case yesFalls || !noFalls && l.nestsBetter(no, yes, flips):
		l.ifThen(no, yes, follow)
	default:
		l.ifThen(yes, no, follow)
	}
}

// nestsBetter reports whether a's code should be the one inside an if. Nesting
// the smaller keeps labels short, and loops free of the code that follows them.
func (l *layout) nestsBetter(a, b ir.Edge, flips bool) bool {
	const worthAnEqz = 64
	dom := l.order.dom
	excess := len(dom.Subtree(l.f.To(b))) - len(dom.Subtree(l.f.To(a)))
	return excess > worthAnEqz || flips && excess > 0
}

// onlyReturns reports whether e leads to a block that just returns one value.
func (l *layout) onlyReturns(e ir.Edge) bool {
	f, to := l.f, l.f.To(e)
	return f.TermOp(to) == wasm.Return && len(f.Insts(to)) == 0 && len(f.Results()) == 1
}

// branch writes a br_if along taken, then the code along other.
func (l *layout) branch(taken, other ir.Edge, follow ir.Block) {
	n := l.test(branchNode, taken)
	if n.scope = functionScope; !l.inline(taken) {
		n.scope = l.target(taken)
	}
	l.add(n)
	l.closeLoops(ir.NoBlock)
	l.tasks = append(l.tasks, task{kind: edgeTask, edge: other, follow: follow})
}

// ifThen writes an if whose one arm never falls out, then the code along other.
func (l *layout) ifThen(arm, other ir.Edge, follow ir.Block) {
	l.open(l.test(ifNode, arm), scope{op: wasm.If, liveArm: true})
	l.tasks = append(l.tasks, task{kind: edgeTask, edge: other, follow: follow}, task{kind: endTask}, task{kind: edgeTask, edge: arm})
}

func (l *layout) ifElse(first, second ir.Edge, follow ir.Block) {
	l.open(l.test(ifNode, first), scope{op: wasm.If, follow: follow})
	l.sites[follow].hasIf = true
	l.tasks = append(l.tasks, task{kind: endTask}, task{kind: edgeTask, edge: second, follow: follow},
		task{kind: elseTask}, task{kind: edgeTask, edge: first, follow: follow})
}

// test returns a node whose condition holds when control goes along e.
func (l *layout) test(kind nodeKind, e ir.Edge) node {
	f, b := l.f, l.f.From(e)
	if e != f.Succs(b)[0] && l.canFlip(b) {
		cond := f.Arg(f.Term(b), 0)
		inverse, _ := fold.Inverse(f.Op(cond))
		f.Rewrite(cond, wasm.Instr{Op: inverse}, f.Args(cond)...)
		f.SwapSuccs(b)
	}
	return node{kind: kind, value: f.Term(b), block: b, edge: e, negated: e != f.Succs(b)[0]}
}

// canFlip reports whether b's condition can be inverted at no cost.
func (l *layout) canFlip(b ir.Block) bool {
	cond := l.f.Arg(l.f.Term(b), 0)
	return l.uses[cond] == 1 && hasInverse(l.f.Op(cond))
}

func hasInverse(op wasm.Op) bool {
	_, ok := fold.Inverse(op)
	return ok
}
