package driver

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"wopt/internal/dense"
	"wopt/internal/prove"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// round is a group of function passes, run on each function in one visit. The first of a trip also lifts.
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
	body                   ir.Body
	lowered                *wasm.Func // nil if the body stays as it was, or is not lowered yet
	packed, tied, fellBack bool
	tooLarge               bool // the visit was given up
	proof                  prove.Outcome
	log                    string
	reasons                []string
}

func (p *pipeline) visitAll(r round) error {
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
			if p.Progress != nil {
				p.Progress(r.name(), int(done.Add(1)), total)
			}
			return err
		})
		if err != nil {
			return err
		}
		for i, index := range wave {
			p.commit(r, index, &outcomes[i])
		}
	}
	for _, v := range p.visitors {
		p.times.add(v.spent...)
		v.spent = v.spent[:0]
		v.releaseAfter(v.largest)
	}
	if p.lifted = true; !r.lowers {
		p.ssa.CountCalls()
	}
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

func (p *pipeline) commit(r round, index wasm.FuncIdx, o *outcome) {
	if o.log != "" {
		_, _ = io.WriteString(p.Log, o.log) // a dump that cannot be written must not fail the run
	}
	fn := &p.m.Funcs[index]
	if o.reasons != nil {
		writeLines(p.Log, describe(fn), o.reasons)
	}
	if o.tooLarge && (p.toExnref && contains(fn, wasm.Try) || slices.ContainsFunc(r.steps, p.isPlugin) || p.required && !p.lifted && !p.toExnref) {
		p.missed = describe(fn)
	}
	if o.lowered != nil {
		// Inlining or a new signature leaves more to gain than one trip takes.
		pass.Kept[stackcode.Edited](p.c).Set(fn, o.tied)
		*fn = *o.lowered
	} else if r.lowers && p.lifted {
		p.unlowered, p.unloweredName = append(p.unlowered, fn.Origin), describe(fn)
	}
	if p.prover != nil && (!o.tooLarge || o.lowered != nil) {
		p.prover.Commit(index, o.proof)
	}
	if o.packed {
		p.ssa.SetBody(index, o.body)
	}
	if o.fellBack {
		p.fallbacks++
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

// waves splits the trip's functions into groups that run one after another: by height in the call graph, if callees come first.
// The largest of each come first, so that the workers finish together.
func (p *pipeline) waves(bottomUp bool) [][]wasm.FuncIdx {
	heights := make([]int, len(p.m.Funcs))
	if bottomUp {
		p.measureHeights(heights)
	}
	var waves [][]wasm.FuncIdx
	for index, height := range heights {
		if fn := &p.m.Funcs[index]; p.ssa.Lifted(wasm.FuncIdx(index)) || !p.lifted && fn.Import == nil && p.lifts(wasm.FuncIdx(index)) {
			waves = dense.Grown(waves, height+1)
			waves[height] = append(waves[height], wasm.FuncIdx(index))
		}
	}
	for _, wave := range waves {
		slices.SortStableFunc(wave, func(a, b wasm.FuncIdx) int { return p.size(b) - p.size(a) })
	}
	return waves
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
