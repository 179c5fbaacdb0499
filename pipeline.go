package wopt

import (
	"io"
	"slices"
	"sync"
	"time"

	"wopt/ir"
	"wopt/lower"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

type pipelineOptions struct {
	// forceRoundTrip takes every function through SSA, and lets none keep its input body.
	forceRoundTrip   bool
	verify, toExnref bool
	skip             func(pass string, input wasm.FuncIdx) bool
	dumpFunc         func(input wasm.FuncIdx) bool
	dump, explain    io.Writer
	// hot, if not nil, holds the settings for the functions in which the profile shows hot code.
	hot      *pass.Settings
	progress func(step string, done, total int)
}

type pipelineReport struct {
	times     passTimes
	fallbacks int
}

// pipeline takes a module through a list of passes, and lifts and lowers it as they need.
type pipeline struct {
	pipelineOptions
	c       *pass.Context
	m       *wasm.Module
	ssa     *ir.Module // nil while the module is stack code
	lifted  bool       // the bodies of ssa are there
	last    bool       // no other trip through SSA follows
	tidying bool       // this trip is only for the functions that are untidy
	report  pipelineReport

	largest  int // the bytes of the largest function
	mu       sync.Mutex
	visitors []*visitor
}

func runPipeline(c *pass.Context, m *wasm.Module, steps []passes.Pass, options pipelineOptions) (*pipelineReport, error) {
	p := &pipeline{pipelineOptions: options, c: c, m: m}
	for i := range m.Funcs {
		p.largest = max(p.largest, len(m.Funcs[i].Body))
	}
	visited := false
	for len(steps) > 0 {
		n, err := 1, error(nil)
		if step := steps[0]; step.Code != nil {
			err = p.timed(step.Name, func() error { return step.Code(c, m) })
		} else {
			n = leading(steps, overSSA)
			p.last = !slices.ContainsFunc(steps[n:], overSSA)
			err, visited = p.throughSSA(steps[:n]), true
		}
		if err != nil {
			return nil, err
		}
		steps = steps[n:]
	}
	if !visited && (p.forceRoundTrip || p.toExnref) {
		p.last = true
		if err := p.throughSSA(nil); err != nil {
			return nil, err
		}
	}
	return &p.report, nil
}

func overSSA(step passes.Pass) bool { return step.Code == nil }

// leading counts the steps at the front that satisfy want.
func leading(steps []passes.Pass, want func(passes.Pass) bool) int {
	n := 0
	for n < len(steps) && want(steps[n]) {
		n++
	}
	return n
}

// throughSSA lifts the module, runs steps and lowers it. Each run of function
// passes loads a function once, and the first and last also lift and lower it.
func (p *pipeline) throughSSA(steps []passes.Pass) error {
	p.ssa, p.lifted = ir.NewModule(p.m, p.c.Features), false
	p.tidying = onlyTidies(steps)
	p.ssa.Legacy = p.ssa.Legacy && !p.toExnref
	defer func() { p.ssa = nil }()
	for len(steps) > 0 {
		n := leading(steps, func(step passes.Pass) bool { return step.Func != nil })
		r := newRound(steps[:n])
		if !p.lifted && (n == 0 || r.bottomUp) {
			if err := p.run(round{}); err != nil {
				return err
			}
		}
		if n == len(steps) && (p.ssa.Legacy || len(p.m.Tags) == 0) {
			r.lowers = true
			return p.run(r)
		}
		var err error
		if n > 0 {
			err = p.run(r)
		} else {
			n, err = 1, p.modulePass(steps[0])
		}
		if err != nil {
			return err
		}
		steps = steps[n:]
	}
	if !p.lifted && !p.ssa.Legacy {
		if err := p.run(round{}); err != nil {
			return err
		}
	}
	lower.AddHandlerTypes(p.ssa)
	return p.run(round{lowers: true})
}

// onlyTidies reports whether steps may pass over the functions that are not untidy.
func onlyTidies(steps []passes.Pass) bool {
	return slices.ContainsFunc(steps, func(step passes.Pass) bool { return step.Tidies }) &&
		!slices.ContainsFunc(steps, func(step passes.Pass) bool { return step.Func != nil && !step.Tidies })
}

func (p *pipeline) modulePass(step passes.Pass) error {
	err := p.timed(step.Name, func() error { return step.Module(p.c, p.ssa) })
	if err != nil || !p.verify && p.dump == nil {
		return err
	}
	// A pass that does nothing gets the verifier and the dump.
	return p.run(round{steps: []passes.Pass{{Name: step.Name, Func: func(*pass.Worker, *ir.Func) {}}}, inspects: true})
}

// timed runs a pass over the whole module.
func (p *pipeline) timed(name string, run func() error) error {
	if err := p.c.Err(); err != nil {
		return err
	}
	if p.progress != nil {
		p.progress(name, 0, 1)
	}
	start := time.Now()
	err := blame(name, run)
	p.report.times.add(PassTime{name, time.Since(start)})
	for _, v := range p.visitors {
		v.releaseAfter(p.largest)
	}
	if p.explain != nil {
		writeLines(p.explain, name, p.c.Serial().TakeReasons())
	}
	return err
}
