// Package phicongruence merges congruent phis: loop variables that always hold the same value.
package phicongruence

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
)

// The search may take baseSteps, and stepsPerValue for each value of the function.
const (
	baseSteps     = 2000
	stepsPerValue = 2
)

// Run finds parameters of a loop that start equal and change in step. Value
// numbering cannot, since each is equal to the other only if it was in the previous iteration.
//
//	top(i, j): ...; br top(i + 1, j + 1)    =>    top(i): ...; br top(i + 1)
func Run(w *pass.Worker, f *ir.Func) {
	p := pass.Scratch[prover](w)
	p.f, p.steps = f, baseSteps+stepsPerValue*f.NumValues()
	for _, h := range f.Loops().Headers() {
		params := f.Params(h)
		for i, a := range params {
			for _, b := range params[:i] {
				if p.steps--; p.steps < 0 {
					return
				}
				if f.Resolve(a) == a && f.Resolve(b) == b && p.equal(a, b) {
					p.merge()
					w.Count("twins/merged")
				}
			}
		}
	}
}

type pair struct{ a, b ir.Value }

type prover struct {
	f       *ir.Func
	steps   int
	assumed []pair
	twin    []ir.Value // by value: what it is assumed to equal
}

// equal assumes that a and b are equal, and reports whether all that this rests on follows from it.
func (p *prover) equal(a, b ir.Value) bool {
	f := p.f
	for _, old := range p.assumed {
		p.twin[old.a] = ir.NoValue
	}
	p.twin, p.assumed = dense.Grown(p.twin, f.NumValues()), p.assumed[:0]
	if !p.assume(a, b) {
		return false
	}
	for i := 0; i < len(p.assumed); i++ {
		a, b := p.assumed[i].a, p.assumed[i].b
		if f.Op(a) != ir.OpParam {
			for j, arg := range f.Args(a) {
				if !p.assume(arg, f.Arg(b, j)) {
					return false
				}
			}
			continue
		}
		for _, e := range f.Preds(f.BlockOf(a)) {
			if !p.assume(f.EdgeArg(e, f.ParamIndex(a)), f.EdgeArg(e, f.ParamIndex(b))) {
				return false
			}
		}
	}
	return true
}

// assume notes that a must equal b, and reports whether it may.
func (p *prover) assume(a, b ir.Value) bool {
	if p.steps--; a == b || p.twin[a] == b {
		return true
	}
	if p.steps < 0 || p.twin[a] != ir.NoValue || !alike(p.f, a, b) {
		return false
	}
	p.twin[a], p.assumed = b, append(p.assumed, pair{a, b})
	return true
}

// alike reports whether a and b are parameters of one block, or the same pure op in one block.
func alike(f *ir.Func, a, b ir.Value) bool {
	home := f.BlockOf(a)
	if home == ir.NoBlock || home != f.BlockOf(b) || f.Op(a) != f.Op(b) || f.Type(a) != f.Type(b) {
		return false
	}
	switch op := f.Op(a); {
	case op == ir.OpParam:
		return home != ir.Entry
	case op == ir.OpResult || op.Info().Effects != 0:
		return false
	}
	return len(f.Args(a)) > 0 && f.Instr(a).Unplaced() == f.Instr(b).Unplaced()
}

// merge replaces the parameters. The instructions between them are then plain repeats.
func (p *prover) merge() {
	for _, proved := range p.assumed {
		if p.f.Op(proved.a) == ir.OpParam {
			p.f.Replace(p.f.Resolve(proved.a), proved.b)
		}
	}
}
