package cost

import (
	"wopt/internal/dense"
	"wopt/internal/profile"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// tightLoop is the most instructions of an innermost loop that a call would slow markedly.
const tightLoop = 64

// loopCall is how many times more a call costs in a loop, whose values it drives out of their registers.
const loopCall = 3

// Site is how often an instruction of stack code runs, judged by its function alone.
type Site struct {
	// Frequency is per call of the function.
	Frequency float32
	// InLoop says that a loop holds it, and Tight that this loop is small and holds no other.
	InLoop, Tight bool
	// From a profile:
	hot      bool
	measured float32 // as a multiple of the module's average
}

// Price returns the bytes that must be saved to add a call at the site, in a function of the given
// weight. Where a profile never saw the site run, the guess stands: other inputs take other paths.
func (s Site) Price(p Policy, w Weight) float32 {
	if s.measured > 0 {
		return policies[pass.Os].Price(s.measured)
	}
	if s.InLoop {
		return p.Price(loopCall * w.Heat(s))
	}
	return p.Price(w.Heat(s))
}

// Protected reports whether no work may be added at the site, whatever that would save.
// Even on a rare path, a call in a loop can cost the loop its registers.
func (s Site) Protected(p Policy) bool { return s.hot || s.Tight || s.InLoop && !p.Smallest }

// Estimator applies Frequencies to stack code, through a control-flow graph without instructions.
type Estimator struct {
	graph       ir.Func
	frequencies Frequencies
	runs        []run
	labels      []label
	loopSizes   []int // by header
	sites       []Site
}

// run is the instructions from start to the next run's, which belong to one block.
type run struct {
	block ir.Block
	start int
}

// label is an open construct.
type label struct {
	target ir.Block // of branches to it
	rest   ir.Block // leads to its else, or to its catches
	isLoop bool
}

// Sites returns one site for each instruction of code, the body of f, valid
// until the next call. The profile may be nil.
func (e *Estimator) Sites(m *wasm.Module, f wasm.FuncIdx, code *wasm.Code, counts *profile.Counts) []Site {
	e.graph.Reset(&ir.Module{Module: m}, f)
	e.build(code)
	e.frequencies.Estimate(&e.graph)
	loops, runs := e.graph.Loops(), e.runs[:len(e.runs)-1]
	e.loopSizes, e.sites = dense.Cleared(e.loopSizes, e.graph.NumBlocks()), dense.Reserved(e.sites, len(code.Instrs))
	for i, r := range runs {
		e.loopSizes[loops.Of(r.block)] += e.runs[i+1].start - r.start
	}
	calls, known := counts.Calls(&m.Funcs[f])
	count := calls
	for i, r := range runs {
		loop, instrs := loops.Of(r.block), code.Instrs[r.start:e.runs[i+1].start]
		site := Site{Frequency: float32(e.frequencies.Of(r.block)), InLoop: loop != ir.NoBlock}
		site.Tight = site.InLoop && loops.Innermost(loop) && e.loopSizes[loop] <= tightLoop
		if counts != nil {
			// An inlined copy has the counts of all callers, but outside loops nothing runs more often than its function.
			if count = highestCount(counts, instrs, count); known && (!site.InLoop || calls == 0) {
				count = min(count, calls)
			}
			site.measured, site.hot = counts.Heat(count), counts.IsHot(count)
		}
		for range instrs {
			e.sites = append(e.sites, site)
		}
	}
	return e.sites
}

// highestCount returns the highest count in a run, since passes move instructions
// between runs. If lowering made up all of them, it returns that of the run before.
func highestCount(counts *profile.Counts, instrs []wasm.Instr, before float32) float32 {
	highest := float32(-1)
	for _, in := range instrs {
		bracket := in.Op != wasm.If && stackcode.Opens(in.Op) || stackcode.Divides(in.Op) || stackcode.Closes(in.Op)
		if n, known := counts.At(in.Pos); known && !bracket {
			highest = max(highest, n)
		}
	}
	if highest < 0 {
		return before
	}
	return highest
}

func (e *Estimator) build(code *wasm.Code) {
	g, at := &e.graph, ir.Entry
	block := func(terminator wasm.Op) ir.Block {
		b := g.NewBlock(ir.NoBlock)
		if terminator != 0 {
			g.SetTerm(b, g.Make(wasm.Instr{Op: terminator}, 0))
		}
		return b
	}
	exit := block(wasm.Return)
	e.runs, e.labels = append(e.runs[:0], run{at, 0}), append(e.labels[:0], label{target: exit})
	target := func(depth wasm.LabelIdx) ir.Block {
		l := &e.labels[len(e.labels)-1-int(depth)]
		if l.target == ir.NoBlock {
			l.target = block(0)
		}
		return l.target
	}
	for i := range code.Instrs {
		in := &code.Instrs[i]
		if in.Op > wasm.Delegate {
			continue
		}
		from, next := at, ir.NoBlock // the edge into the next run, if it needs one
		switch top := dense.Last(e.labels); {
		case in.Op == wasm.Block:
			e.labels = append(e.labels, label{})
			continue
		case in.Op == wasm.Loop:
			next = block(0)
			e.labels = append(e.labels, label{target: next, isLoop: true})
		case in.Op == wasm.If:
			e.labels = append(e.labels, label{rest: at})
		case stackcode.Opens(in.Op):
			pad := block(ir.OpPad)
			g.AddEdge(at, pad)
			if in.Op == wasm.TryTable {
				for _, clause := range code.Clauses(*in) {
					g.AddEdge(pad, target(clause.Label))
				}
			}
			e.labels = append(e.labels, label{rest: pad})
		case stackcode.Divides(in.Op):
			g.AddEdge(at, target(0))
			if from = top.rest; in.Op == wasm.Else {
				top.rest = ir.NoBlock
			}
		case stackcode.Closes(in.Op):
			if top.rest != ir.NoBlock {
				g.AddEdge(top.rest, target(0))
			}
			if next = dense.Pop(&e.labels).target; next == ir.NoBlock || top.isLoop {
				continue
			}
		case in.Op == wasm.BrTable:
			for _, depth := range code.Targets(*in) {
				g.AddEdge(at, target(depth))
			}
		case in.Op == wasm.Return || stackcode.IsTailCall(in.Op):
			g.AddEdge(at, exit)
		case in.Op >= wasm.Br && in.Op <= wasm.BrOnCastFail:
			g.AddEdge(at, target(in.Label()))
		case !stackcode.Diverts(in.Op):
			continue
		}
		if at = next; next == ir.NoBlock {
			at = block(0)
		}
		if !stackcode.Diverts(in.Op) {
			g.AddEdge(from, at)
		}
		e.runs = append(e.runs, run{at, i + 1})
	}
}
