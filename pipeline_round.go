package wopt

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// round is one visit to every function. It lifts them if they are not yet in SSA form.
type round struct {
	steps    []passes.Pass
	bottomUp bool
	lowers   bool
	inspects bool // verify and dump even what did not change
}

func newRound(steps []passes.Pass) round {
	return round{steps: steps, bottomUp: slices.ContainsFunc(steps, func(step passes.Pass) bool { return step.BottomUp })}
}

func (r round) name() string {
	switch {
	case r.lowers:
		return lowerStage
	case len(r.steps) == 0:
		return liftStage
	}
	return r.steps[max(0, slices.IndexFunc(r.steps, func(step passes.Pass) bool { return step.BottomUp }))].Name
}

// outcome is what a visit made of one function. Nothing sees it before the wave
// ends, which keeps the output the same however the work is shared out.
type outcome struct {
	body             ir.Body
	lowered          *wasm.Func // nil if the body stays as it was, or is not lowered yet
	packed, fellBack bool
	log              string
	reasons          []string
}

func (p *pipeline) run(r round) error {
	var done atomic.Int64
	waves := p.waves(r.bottomUp)
	total := 0
	for _, wave := range waves {
		total += len(wave)
	}
	var outcomes []outcome
	for _, wave := range waves {
		outcomes = dense.Cleared(outcomes, len(wave))
		err := p.c.ForEach(len(wave), func(w *pass.Worker, i int) error {
			err := p.visitor(w).visit(p, r, wave[i], &outcomes[i])
			if p.progress != nil {
				p.progress(r.name(), int(done.Add(1)), total)
			}
			return err
		})
		if err != nil {
			return err
		}
		for i, index := range wave {
			p.commit(index, &outcomes[i])
		}
	}
	for _, v := range p.visitors {
		p.report.times.add(v.spent...)
		v.spent = v.spent[:0]
		v.releaseAfter(v.largest)
	}
	p.lifted = true
	return nil
}

func (p *pipeline) visitor(w *pass.Worker) *visitor {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.visitors, func(v *visitor) bool { return v.worker == w })
	if i < 0 {
		i, p.visitors = len(p.visitors), append(p.visitors, &visitor{worker: w})
	}
	return p.visitors[i]
}

// size estimates the bytes of a function, in whichever form it is.
func (p *pipeline) size(f wasm.FuncIdx) int {
	return cmp.Or(p.ssa.Summary(f).Size, len(p.m.Funcs[f].Body))
}

func (p *pipeline) commit(index wasm.FuncIdx, o *outcome) {
	if o.log != "" {
		_, _ = io.WriteString(p.dump, o.log) // a dump that cannot be written must not fail the run
	}
	if p.explain != nil {
		writeLines(p.explain, p.describe(index), o.reasons)
	}
	if o.lowered != nil {
		p.m.Funcs[index] = *o.lowered
	}
	if o.packed {
		p.ssa.SetBody(index, o.body)
	}
	if o.fellBack {
		p.report.fallbacks++
	}
}

func writeLines(w io.Writer, subject string, lines []string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(subject + ": " + line + "\n")
	}
	if len(lines) > 0 {
		_, _ = io.WriteString(w, text.String()) // as for a dump
	}
}

// waves splits the defined functions into groups that run one after another.
// The largest of each come first, so that the workers finish together.
func (p *pipeline) waves(bottomUp bool) [][]wasm.FuncIdx {
	heights := make([]int, len(p.m.Funcs))
	if bottomUp {
		p.measureHeights(heights)
	}
	var waves [][]wasm.FuncIdx
	for index, height := range heights {
		if p.m.Funcs[index].Import == nil && (!p.tidying || !p.lifted || p.untidy(wasm.FuncIdx(index))) {
			waves = dense.Grown(waves, height+1)
			waves[height] = append(waves[height], wasm.FuncIdx(index))
		}
	}
	for _, wave := range waves {
		slices.SortStableFunc(wave, func(a, b wasm.FuncIdx) int { return p.size(b) - p.size(a) })
	}
	return waves
}

// untidy reports whether f is new, calls a new function, or has been fitted to a new signature.
func (p *pipeline) untidy(f wasm.FuncIdx) bool {
	isNew := func(f wasm.FuncIdx) bool { return !p.m.Funcs[f].Origin.Known }
	return isNew(f) || p.ssa.Tied(f) || slices.ContainsFunc(p.ssa.Calls(f), func(call ir.CallSite) bool { return isNew(call.Callee) })
}

// measureHeights puts each function above its callees, but for the calls that close a cycle.
func (p *pipeline) measureHeights(heights []int) {
	type frame struct {
		f     wasm.FuncIdx
		calls []ir.CallSite
	}
	seen := make([]bool, len(heights))
	var stack []frame
	enter := func(f wasm.FuncIdx) { seen[f], stack = true, append(stack, frame{f, p.ssa.Calls(f)}) }
	for root := range wasm.FuncIdx(len(heights)) {
		if !seen[root] {
			enter(root)
		}
		for len(stack) > 0 {
			switch top := dense.Last(stack); {
			case len(top.calls) == 0:
				f := dense.Pop(&stack).f
				for _, call := range p.ssa.Calls(f) {
					if call.Callee != f {
						heights[f] = max(heights[f], heights[call.Callee]+1)
					}
				}
			case !seen[top.calls[0].Callee]:
				enter(top.calls[0].Callee)
			default:
				top.calls = top.calls[1:]
			}
		}
	}
}
