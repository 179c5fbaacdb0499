// Package fuzz turns the check on wopt itself. It optimizes generated modules
// at every level and with random lists of passes, verifies the IR after each
// pass, compares each output with its input, and shrinks what fails.
package fuzz

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"wopt"
	"wopt/check"
	"wopt/internal/testing/gen"
	"wopt/wasm"
)

// DefaultCalls is how many calls the check makes into each output.
const DefaultCalls = 24

// Config says what to try. A seed decides its module, its trials and the check's calls.
type Config struct {
	FirstSeed uint64
	Modules   uint64
	Workers   int
	// Features are those that modules may use. What the engine cannot run is
	// only verified and validated.
	Features wasm.Features
	// Objects asks for modules in the manner of GC languages, which only Node can run.
	Objects bool
	Engine  check.Engine
	Nodes   *check.NodePool
	Calls   int
	// OneLevel gives each module one level, in turn, in place of all.
	OneLevel bool
	// Asyncify sets that in every trial, and not just in some.
	Asyncify bool
	// Proved does the same, where Asyncify is not set.
	Proved bool
	// Only, if not nil, is the one trial for every module.
	Only    *Trial
	Plugins []wopt.Plugin
}

// Run tries modules until they are all done or ctx is. It hands each module's
// first failure to failed, one at a time, and stops if that returns false or
// the failure is a hang.
func (c *Config) Run(ctx context.Context, stats *Stats, failed func(*Failure) bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		next      atomic.Uint64
		workers   sync.WaitGroup
		reporting sync.Mutex
	)
	for range max(1, c.Workers) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < c.Modules && ctx.Err() == nil; i = next.Add(1) - 1 {
				if f := c.try(ctx, c.FirstSeed+i, stats); f != nil {
					reporting.Lock()
					if ctx.Err() == nil && (!failed(f) || f.Kind == Hang) {
						stop()
					}
					reporting.Unlock()
				}
			}
		})
	}
	workers.Wait()
}

// Test runs c, and fails the test with the first failure, shrunk.
func (c *Config) Test(t *testing.T) Totals {
	t.Helper()
	var stats Stats
	c.Run(t.Context(), &stats, func(f *Failure) bool {
		t.Error(c.Shrink(t.Context(), c.Narrow(t.Context(), f)).Text())
		return false
	})
	totals := stats.Totals()
	unjudged := totals.Verdicts[check.NotChecked] + totals.Verdicts[check.Inconclusive]
	if gen.Runnable.Has(c.Features) && unjudged*20 > totals.Verdicts[check.NoDifference] {
		t.Errorf("too little was run: %v", totals)
	}
	return totals
}

// SurvivesProof reports whether a miscompile is still there once the steps that are not proved are undone.
func (c *Config) SurvivesProof(ctx context.Context, f *Failure) bool {
	t, j := f.Trial, &judge{Config: c, seed: f.Seed, input: f.Input, calls: cmp.Or(c.Calls, DefaultCalls), scenario: f.repeat, stats: &Stats{}}
	t.Proved = true
	again := j.run(ctx, t)
	return again != nil && again.Kind == Miscompile
}

func (c *Config) module(seed uint64) *wasm.Module {
	if c.Objects {
		return gen.Objects(seed)
	}
	return gen.Module(seed, c.Features)
}

func (c *Config) try(ctx context.Context, seed uint64, stats *Stats) (f *Failure) {
	input := c.module(seed).Encode(wasm.EncodeOptions{Names: true})
	j := &judge{Config: c, seed: seed, input: input, calls: cmp.Or(c.Calls, DefaultCalls), stats: stats}
	for _, t := range c.trialsFor(seed) {
		if c.Asyncify {
			t.Asyncify, t.Proved = true, false
		} else if c.Proved {
			t.Asyncify, t.Proved = false, true
		}
		if f = j.run(ctx, t); f != nil {
			break
		}
	}
	if ctx.Err() == nil {
		stats.addModule(len(input), f != nil)
	}
	return f
}
