package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"wopt"
	"wopt/check"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	parallelWorkers = 3
	// fuel is well above what a generated call needs, unless it never ends.
	fuel = 300_000
	// timeout is far above what any trial needs, even on a loaded machine.
	timeout = 90 * time.Second
)

// Kind says how a trial failed.
type Kind string

// The kinds of failure.
const (
	Miscompile  Kind = "miscompile"
	Fault       Kind = "fault" // a panic, broken IR or invalid output
	Unstable    Kind = "unstable output"
	Hang        Kind = "hang"
	CheckFailed Kind = "error in the check"
)

// Failure is a trial that went wrong.
type Failure struct {
	Seed    uint64
	Trial   Trial
	Kind    Kind
	Message string
	Input   []byte
	Output  []byte          // nil if there is none
	repeat  *check.Scenario // of a miscompile
}

var numbers = regexp.MustCompile(`\d+`)

// symptom is equal for failures that look like one fault, whatever the module.
func (f *Failure) symptom() string {
	if f.Kind == Miscompile {
		return string(f.Kind)
	}
	line, _, _ := strings.Cut(f.Message, "\n")
	return fmt.Sprintf("%s: %.100s", f.Kind, numbers.ReplaceAllString(line, "N"))
}

// judge runs trials on one module.
type judge struct {
	*Config
	seed     uint64
	input    []byte
	calls    int
	scenario *check.Scenario
	stats    *Stats
	checked  [][]byte // outputs in which the quick check found nothing, with nothing assumed
}

// run returns how a trial fails, or nil.
func (j *judge) run(ctx context.Context, t Trial) *Failure {
	done := make(chan *Failure, 1)
	go func() {
		var f *Failure
		if err := pass.Guard(func() error { f = j.attempt(ctx, t); return nil }); err != nil {
			f = &Failure{Kind: CheckFailed, Message: describe(err)}
		}
		done <- f
	}()
	var f *Failure
	select {
	case f = <-done:
	case <-time.After(timeout):
		f = &Failure{Kind: Hang, Message: fmt.Sprintf("no result after %v", timeout)}
	}
	if f == nil || ctx.Err() != nil {
		return nil
	}
	f.Seed, f.Trial, f.Input = j.seed, t, j.input
	return f
}

func (j *judge) attempt(ctx context.Context, t Trial) *Failure {
	options := t.options(j.Plugins)
	if t.Profiled {
		options.Profile = inventProfile(j.input, j.seed)
	}
	result, err := wopt.Optimize(ctx, j.input, options)
	if _, refused := errors.AsType[*wopt.ProofError](err); refused {
		return nil // nothing was claimed
	} else if _, refused := errors.AsType[*wopt.OptionError](err); refused && t.Asyncify {
		return nil
	} else if err != nil {
		return &Failure{Kind: Fault, Message: describe(err)}
	}
	j.stats.addRun(result)
	if t.Parallel {
		options.Workers = parallelWorkers
		if again, err := wopt.Optimize(ctx, j.input, options); err != nil || !bytes.Equal(again.Output, result.Output) {
			return &Failure{Kind: Unstable, Message: "several workers give another result than one", Output: result.Output}
		}
	}
	if !t.Deep && slices.ContainsFunc(j.checked, func(b []byte) bool { return bytes.Equal(b, result.Output) }) {
		return nil
	}
	report, err := j.compare(ctx, t, &result.Modules[0])
	if err != nil {
		return &Failure{Kind: CheckFailed, Message: describe(err), Output: result.Output}
	}
	j.stats.addCheck(report)
	if report.Verdict == check.Different {
		return &Failure{Kind: Miscompile, Message: report.String(), Output: result.Output, repeat: report.Difference.Repeat}
	}
	if t.Assume == 0 {
		j.checked = append(j.checked, result.Output)
	}
	return nil
}

func (j *judge) compare(ctx context.Context, t Trial, m *wopt.ModuleResult) (*check.Report, error) {
	before, err := wasm.Decode(m.Input)
	if err != nil {
		return nil, err
	}
	o := check.Options{Effort: t.effort(), Engine: j.Engine, Seed: j.seed, Fuel: fuel, Calls: j.calls, Scenario: j.scenario, Assume: t.Assume, Nodes: j.Nodes}
	if t.Asyncify {
		if o.Asyncify = new(check.Asyncify); len(m.CannotPause) == 0 && !mayReplaceCallee(m.Module) {
			o.Asyncify.Pauses = func(_, _ string) bool { return true }
		}
	}
	return check.CompareModules(ctx, before, m.Module, o)
}

// mayReplaceCallee reports whether m can overwrite a slot that it calls through. The protocol rules
// that out for a call on a paused stack, since rewinding makes the call through the same slot.
func mayReplaceCallee(m *wasm.Module) bool {
	var code wasm.Code
	calls, writes := false, false
	for f := m.NumImports(wasm.FuncSpace); f < len(m.Funcs) && code.Decode(&m.Funcs[f]) == nil; f++ {
		for _, in := range code.Instrs {
			calls = calls || in.Op == wasm.CallIndirect
			writes = writes || slices.Contains([]wasm.Op{wasm.TableSet, wasm.TableFill, wasm.TableCopy, wasm.TableInit}, in.Op)
		}
	}
	return calls && writes
}

func describe(err error) string {
	if fault, ok := errors.AsType[*wopt.Fault](err); ok {
		return fmt.Sprintf("%v\n%s", err, fault.Stack)
	}
	if p, ok := errors.AsType[*pass.Panic](err); ok {
		return fmt.Sprintf("panic: %v\n%s", err, p.Stack)
	}
	return err.Error()
}
