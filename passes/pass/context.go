// Package pass is what an optimization pass is written against: the settings
// of a run, its workers, and their counters and scratch space.
package pass

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"wopt/internal/debuginfo/position"
	"wopt/internal/profile"
	"wopt/wasm"
)

// Settings are the choices that passes follow.
type Settings struct {
	Level Level
	// Compressed aims a size level at bytes after brotli or gzip.
	Compressed bool
	// Objects says that the input uses GC.
	Objects bool
	// Assume holds what the user has promised about the input's runs.
	Assume Assumptions
	// MaxSize is the number of bytes, names aside, up to which the module may grow in order to compress better.
	MaxSize int
	// Limits are those that the output must stay within. Ask before you grow something.
	Limits Limits
	// CodeSize is the bytes of the input's bodies.
	//
	// Deprecated: no pass depends on the size of the module.
	CodeSize int
	// Features are those that a pass may add. Code may hold others, which a lowering left.
	Features wasm.Features
	// KeepPositions asks for Func.Positions on every body that is rewritten.
	KeepPositions bool
	// Positions, if not nil, records for debug information what is inlined and shared.
	//
	// Deprecated: it is for wopt's own passes.
	Positions *position.Table
	// KeepTrapSites lets instructions that may trap be merged only if their positions are equal.
	KeepTrapSites bool
	// Profile, if not nil, holds the counts of real runs. Level then differs
	// from one function to the next; in a Context it is that of the cold code.
	//
	// Deprecated: it is for wopt's own passes.
	Profile *profile.Counts
	// Explains asks passes to give their reasons through Worker.Explain.
	Explains bool
	// Pinned reports whether the function must stay a frame of its own in a
	// stack trace: it is neither inlined nor merged. It may be nil.
	Pinned func(fn *wasm.Func) bool
}

// Context is one run of a pipeline over a module.
type Context struct {
	Settings
	ctx     context.Context
	workers []*Worker
	kept    byType
}

// NewContext returns a context with the given number of workers, at least one.
func NewContext(ctx context.Context, settings Settings, workers int) *Context {
	c := &Context{Settings: settings, ctx: ctx, kept: byType{}}
	for range max(workers, 1) {
		c.workers = append(c.workers, newWorker(&c.Settings))
	}
	return c
}

// Err reports whether the run was cancelled. Long serial loops should poll it.
func (c *Context) Err() error { return c.ctx.Err() }

// Serial returns the worker for code that runs outside ForEach.
func (c *Context) Serial() *Worker { return c.workers[0] }

// ForEach calls job for 0 to n-1 on all workers, starting them in that order.
// Jobs must not depend on each other or on which worker runs them. A panic
// becomes a *Panic error; of several errors, the lowest job's is returned.
func (c *Context) ForEach(n int, job func(w *Worker, i int) error) error {
	var (
		next     atomic.Int64
		wg       sync.WaitGroup
		mu       sync.Mutex
		firstErr error
		firstJob = n
	)
	drain := func(w *Worker) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			err := c.Err()
			if err == nil {
				err = Guard(func() error { return job(w, i) })
			}
			if err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < firstJob {
					firstErr, firstJob = err, i
				}
				mu.Unlock()
			}
		}
	}
	for _, w := range c.workers[1:max(1, min(n, len(c.workers)))] {
		wg.Go(func() { drain(w) })
	}
	drain(c.workers[0])
	wg.Wait()
	return firstErr
}

// Counts returns the sum of every worker's counters.
func (c *Context) Counts() map[string]int {
	sum := map[string]int{}
	for _, w := range c.workers {
		for name, n := range w.counts {
			sum[name] += n
		}
	}
	return sum
}

// Panic is a panic that Guard caught.
type Panic struct {
	Message string
	Stack   []byte
	cause   error
}

// Error returns the panic's message.
func (p *Panic) Error() string { return p.Message }

// Unwrap returns the panic's value, if that is an error.
func (p *Panic) Unwrap() error { return p.cause }

// Guard calls run and turns a panic into a *Panic error.
func Guard(run func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			cause, _ := r.(error)
			err = &Panic{Message: fmt.Sprint(r), Stack: debug.Stack(), cause: cause}
		}
	}()
	return run()
}
