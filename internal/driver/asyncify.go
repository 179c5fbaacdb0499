package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"wopt/internal/asyncify"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// The steps of Options.Asyncify.
const (
	asyncifyPlan = "asyncify-plan"
	asyncifyStep = "asyncify"
	asyncifyLink = "asyncify-link"
)

// withAsyncify returns steps with those that let the module pause. They follow the first trip
// through SSA, so that inlined calls need no frames, and what they add can be outlined.
func (p *pipeline) withAsyncify(steps []passes.Pass) ([]passes.Pass, error) {
	if p.Asyncify == nil {
		return steps, nil
	}
	job, err := asyncify.New(p.c, p.m, p.Asyncify)
	if err != nil {
		return nil, refusal(err)
	}
	p.asyncify = job
	release := p.protect(job)
	plan := func(c *pass.Context, m *wasm.Module) error {
		release()
		if err := job.Plan(c, m); err != nil {
			return refusal(err)
		}
		if p.Log != nil && (p.Explain || job.Verbose) {
			writeLines(p.Log, asyncifyStep, job.Explain())
		}
		p.instruments = true
		return nil
	}
	link := func(c *pass.Context, m *wasm.Module) error {
		p.instruments = false
		return refusal(job.Link(c, m))
	}
	cleanup, _ := passes.ByName("cleanup")
	added := []passes.Pass{
		{Name: asyncifyPlan, Code: plan},
		{Name: asyncifyStep, Func: job.Instrument, Then: []passes.Pass{cleanup}},
		{Name: asyncifyLink, Code: link},
	}
	// Dead code would count among the targets of indirect calls.
	if i := slices.IndexFunc(steps, func(step passes.Pass) bool { return step.Name == "sweep" }); i >= 0 && len(p.Passes) == 0 {
		added = slices.Insert(added, 0, steps[i])
	}
	at := len(steps)
	if first := slices.IndexFunc(steps, overSSA); first >= 0 && len(p.Passes) == 0 {
		at = first + leading(steps[first:], overSSA)
		at += leading(steps[at:], func(step passes.Pass) bool { return step.Name == "dedup" })
	}
	return slices.Insert(steps, at, added...), nil
}

// protect keeps the passes from undoing what the job's lists say, until release is called.
func (p *pipeline) protect(job *asyncify.Job) (release func()) {
	users, skips := p.c.Pinned, maps.Clone(p.skips)
	p.c.Pinned = func(fn *wasm.Func) bool { return selection(job.Pinned).has(fn.Origin) || users != nil && users(fn) }
	p.hot.Pinned = p.c.Pinned
	for _, name := range []string{"results", "direct"} {
		p.skips[name] = slices.Clone(job.Watchful)
		for f, skipped := range skips[name] {
			p.skips[name][f] = p.skips[name][f] || skipped
		}
	}
	return func() { p.c.Pinned, p.hot.Pinned, p.skips = users, users, skips }
}

// refusal makes an OptionError of what is the user's to put right.
func refusal(err error) error {
	if refused, ok := errors.AsType[asyncify.Refusal](err); ok {
		return OptionError(refused)
	}
	return err
}

// noteAsyncify tells the user what the job found.
func (r *run) noteAsyncify(out *Module, job *asyncify.Job) {
	if job == nil {
		return
	}
	r.note(job.Notes...)
	if out.CannotPause = job.Stuck; len(job.Stuck) > 0 {
		r.note(fmt.Sprintf("asyncify: a pause traps where a reference or a caught exception would have to be saved: in %s, and %d other functions",
			job.Stuck[0], len(job.Stuck)-1))
	}
}
