package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wopt/internal/assume"
	"wopt/internal/testing/reduce"
	"wopt/wasm"
	"wopt/wasm/text"
)

// shrinkBudget bounds the trials that shrinking one module takes.
const shrinkBudget = 5000

// shrinker holds the smallest form found of a failure.
type shrinker struct {
	*Config
	ctx     context.Context
	best    *Failure
	repeats bool // it makes only the calls that showed the best failure
}

// fails reports whether the failure's symptom shows in another trial, which is then the best.
func (s *shrinker) fails(input []byte, t Trial) bool {
	// Edits change which calls the check generates, so make more calls to keep the difference in view.
	j := &judge{Config: s.Config, seed: s.best.Seed, input: input, calls: 2 * cmp.Or(s.Calls, DefaultCalls), stats: &Stats{}}
	if s.repeats {
		j.calls, j.scenario = -1, s.best.repeat
	}
	f := j.run(s.ctx, t)
	if f == nil || f.symptom() != s.best.symptom() {
		return false
	}
	s.best = f
	return true
}

// Narrow returns f with the fewest passes and flags that still fail.
func (c *Config) Narrow(ctx context.Context, f *Failure) *Failure {
	if f.Kind == Hang {
		return f
	}
	s := &shrinker{Config: c, ctx: ctx, best: f}
	edit := func(change func(t *Trial)) bool {
		t := s.best.Trial
		change(&t)
		return t.String() != s.best.Trial.String() && s.fails(f.Input, t)
	}
	edit(func(t *Trial) { t.Parallel = false })
	edit(func(t *Trial) { t.Deep = false })
	edit(func(t *Trial) { t.Asyncify = false })
	edit(func(t *Trial) { t.Profiled = false })
	edit(func(t *Trial) { t.Lower, t.Allow = 0, 0 })
	edit(func(t *Trial) { t.KeepNames = false })
	edit(func(t *Trial) { t.Compressed = false })
	for a := assume.Set(1); a&assume.All != 0; a <<= 1 {
		edit(func(t *Trial) { t.Assume &^= a })
	}
	if edit(func(t *Trial) { t.Passes, t.Skip = []string{noPasses}, nil }) {
		return s.best
	}
	if len(f.Trial.Passes) == 0 {
		names := s.best.Trial.options(c.Plugins).Pipeline()
		for _, name := range slices.Backward(names) {
			edit(func(t *Trial) { t.Skip = append(slices.Clone(t.Skip), name) })
		}
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.best.Trial.Skip, name) })
		edit(func(t *Trial) { t.Passes, t.Skip = names, nil })
	}
	for i := range slices.Backward(s.best.Trial.Passes) {
		if len(s.best.Trial.Passes) > 1 {
			edit(func(t *Trial) { t.Passes = slices.Delete(slices.Clone(t.Passes), i, i+1) })
		}
	}
	return s.best
}

// Shrink returns f with the smallest module found that still fails.
func (c *Config) Shrink(ctx context.Context, f *Failure) *Failure {
	m, err := wasm.Decode(f.Input)
	if err != nil || f.Kind == Hang {
		return f
	}
	s := &shrinker{Config: c, ctx: ctx, best: f}
	fails := func(binary []byte) bool { return s.fails(binary, f.Trial) }
	// Most of a module can go while the same few calls show the difference, and those are quick to make.
	if s.repeats = f.repeat != nil; s.repeats {
		m, s.repeats = reduce.Module(m, shrinkBudget, fails), false
	}
	reduce.Module(m, shrinkBudget, fails)
	return c.Narrow(ctx, s.best)
}

// Signature is equal for narrowed failures that are likely to have one cause.
func (f *Failure) Signature() string {
	if f.Kind != Miscompile {
		return f.symptom()
	}
	passes := f.Trial.Passes
	if len(passes) == 0 {
		passes = f.Trial.options(nil).Pipeline()
	}
	return fmt.Sprintf("%s by %s", f.Kind, strings.Join(passes, ","))
}

// Text returns the failure as a module in the text format. Its comments say
// how to repeat it, what went wrong, and what the output was.
func (f *Failure) Text() string {
	comment := func(lines string) string {
		return ";; " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n;; ") + "\n"
	}
	out := comment(fmt.Sprintf("%s, from seed %d\nwopt %v", f.Kind, f.Seed, f.Trial)) + show(f.Input) + "\n" + comment(f.Message)
	if f.Trial.Profiled {
		out += "\n" + comment("The profile:\n"+string(inventProfile(f.Input, f.Seed)))
	}
	if f.Output != nil {
		out += "\n" + comment("The output:\n"+show(f.Output))
	}
	return out
}

func show(binary []byte) string {
	var out strings.Builder
	m, err := wasm.Decode(binary)
	if err == nil {
		err = text.Print(&out, m)
	}
	if err != nil {
		return err.Error()
	}
	return out.String()
}
