package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wopt"
	"wopt/check"
	"wopt/command/internal/bisect"
	"wopt/command/internal/flags"
	"wopt/passes/pass"
	"wopt/wasm"
	"wopt/wasm/text"
)

// checking holds the flags for the check that follows optimization.
type checking struct {
	comparison
	off, required, keepGoing bool
	proves, requiresProof    bool
}

func (c *checking) flags() flags.Group {
	return flags.Group{Title: "The check (see also 'wopt check --help'; a program's arguments go after --)", Flags: append([]flags.Flag{
		{Names: "--check", Value: "HOW", Help: "quick (the default), standard as in 'wopt check', deep, or proof: prove what can be, and test the rest", Set: c.setEffort},
		{Names: "--no-check", Help: "run nothing; the output is still validated", Set: flags.To(&c.off, true)},
		{Names: "--require-check", Help: "check until a run is conclusive, or exit 3 and write nothing", Set: flags.To(&c.required, true)},
		{Names: "--require-proof", Help: "undo each step that is not proved, or exit 3 and write nothing", Set: flags.To(&c.requiresProof, true)},
		{Names: "--keep-going", Help: "on a fault in a pass, skip it for that function and warn", Set: flags.To(&c.keepGoing, true)},
	}, c.comparison.flags()...)}
}

func (c *checking) setEffort(name string) error {
	if c.off, c.proves = false, name == "proof"; c.proves {
		c.options.Effort = check.Deep
		return nil
	}
	return flags.Text(&c.options.Effort)(name)
}

// demand returns the error for a report, which may be nil, that shows less than the flags ask for.
func (c *checking) demand(r *check.Report) error {
	switch {
	case r == nil:
	case c.required && r.Verdict != check.NoDifference:
		return fail(exitInconclusive, "%s\nNothing was written, because of --require-check", r)
	case c.shortfall(r) != "":
		return fail(exitInconclusive, "%s\nNothing was written: %s", r, c.shortfall(r))
	}
	return nil
}

// outcome is one try at a job.
type outcome struct {
	*wopt.Result
	input                   []byte  // in the binary format
	names                   []byte  // what wasm-metadce or minifying prints
	found                   finding // its report is nil if the check is off
	skip                    string  // what avoids the difference that was found
	optimizeTime, checkTime time.Duration
}

func (o *outcome) differs() bool { return o.found.Report != nil && o.found.Verdict == check.Different }

// With --keep-going, a pass is off for all functions once it has failed on
// this many, and all passes are off after this many tries.
const (
	maxSkipsPerPass = 3
	maxTries        = 16
)

// produce optimizes data and checks the result. Where either fails, it finds the pass at fault.
// With a difference, it returns the outcome beside the error.
func (s *session) produce(j *job, data []byte) (*outcome, error) {
	for tries := 1; ; tries++ {
		out, err := s.try(j, data)
		fault, isFault := errors.AsType[*wopt.Fault](err)
		if err != nil && !isFault {
			return nil, err
		}
		if !isFault && !out.differs() {
			return out, nil
		}
		if !isFault {
			err = fail(exitDiffer, "the output would not behave as the input does: %s", out.found.Difference)
		}
		skip, searchErr := s.findCulprit(j, data, out, fault)
		if searchErr != nil {
			return nil, searchErr
		}
		if !j.check.keepGoing || j.options.Level == wopt.O0 && len(j.options.Passes) == 0 {
			return out, s.giveUp(j, out, err, skip)
		}
		s.warn("%v\nwent on with %s", err, j.avoid(skip, tries))
	}
}

func (s *session) giveUp(j *job, out *outcome, err error, skip bisect.Skip) error {
	if out != nil {
		err = errors.Join(err, s.saveScenario(&j.check.comparison, out.found))
	}
	if out != nil && skip.Pass != "" {
		out.skip = skip.String()
	}
	advice := "No single pass is at fault."
	if skip.Pass != "" {
		advice = fmt.Sprintf("The fault is in %s.\nTo avoid it, add --skip-pass=%s, or --keep-going.", skip.Describe(), skip)
	}
	return fmt.Errorf("%w\n%s\nNothing was written. The same command repeats this; please report it, with the input", err, advice)
}

// avoid changes the job so that its next try does not meet the fault, and returns the flag that says how.
func (j *job) avoid(skip bisect.Skip, tries int) string {
	o := &j.options
	earlier := slices.DeleteFunc(slices.Clone(o.Skip), func(entry string) bool { return !strings.HasPrefix(entry, skip.Pass+"@") })
	if len(earlier) >= maxSkipsPerPass || slices.Contains(earlier, skip.String()) {
		skip = bisect.Skip{Pass: skip.Pass}
	}
	if skip.Pass == "" || tries >= maxTries || slices.Contains(o.Skip, skip.String()) {
		o.Level, o.Compressed, o.Passes = wopt.O0, false, nil
		return "-O0"
	}
	o.Skip = append(o.Skip, skip.String())
	return "--skip-pass=" + skip.String()
}

func (s *session) try(j *job, data []byte) (*outcome, error) {
	start := time.Now()
	defer s.keepHeapSmall(len(data), j.readsDWARF(data) || j.options.Prove || j.options.RequireProof)()
	result, err := wopt.Optimize(s.ctx, data, j.options)
	if err != nil {
		return nil, err
	}
	out := &outcome{Result: result, input: data}
	if text.Is(data) {
		out.input = result.Modules[0].Input
	}
	checked, changes, err := s.editLate(j, out)
	if err != nil {
		return nil, err
	}
	out.optimizeTime = time.Since(start)
	if j.check.off || j.output == "" {
		return out, nil
	}
	start = time.Now()
	j.check.options.Asyncify = pausesFor(j.options.Asyncify, result)
	compare := func(i int) (*check.Report, error) {
		o := j.check.optionsFor(checked[i].Proof)
		o.Changes = changes
		return s.compare(checked[i], o)
	}
	out.found, err = j.check.compareEach(len(result.Modules), compare)
	if err == nil && j.check.required && out.found.Verdict == check.Inconclusive && out.found.Effort == check.Quick && out.found.Replayed == nil {
		j.check.options.Effort = check.Standard
		out.found, err = j.check.compareEach(len(result.Modules), compare)
	}
	out.checkTime = time.Since(start)
	return out, err
}

// compare checks one core module. Only the deep check needs more than the bytes that are written.
func (s *session) compare(m wopt.ModuleResult, o check.Options) (report *check.Report, err error) {
	o.Optimized = true
	err = pass.Guard(func() (err error) {
		first, second := m.Input, m.Module
		if m.Reference != nil {
			first = m.Reference
		}
		original, err := wasm.Decode(first)
		if err == nil && o.Effort != check.Deep {
			second, err = wasm.Decode(m.Output)
		}
		if err == nil {
			report, err = check.CompareModules(s.ctx, original, second, o)
		}
		return err
	})
	if crash, ok := errors.AsType[*pass.Panic](err); ok {
		err = fail(exitFault, "internal fault in the check: %s\n%sNothing was written; --no-check goes without it", crash.Message, crash.Stack)
	}
	return report, err
}

// findCulprit returns what to skip so that the fault, or else out's difference, goes away.
func (s *session) findCulprit(j *job, data []byte, out *outcome, fault *wopt.Fault) (bisect.Skip, error) {
	search := bisect.Search{Options: j.options, Input: data}
	search.Options.Log, search.Options.Progress, search.Options.Prove = nil, nil, false
	if fault != nil {
		if skip, ok := search.Named(fault); ok {
			return skip, nil
		}
	}
	replay := j.check.options
	if fault == nil && out.found.Difference.Repeat != nil {
		search.Module = out.found.module
		replay.Scenario, replay.Calls, replay.Progress = out.found.Difference.Repeat, -1, nil
	}
	search.Fails = func(o wopt.Options) (bool, error) {
		s.progress.show("looking for the pass at fault", 0, 0)
		result, err := wopt.Optimize(s.ctx, data, o)
		if _, isFault := errors.AsType[*wopt.Fault](err); isFault || err != nil || fault != nil {
			return isFault, s.ctx.Err()
		}
		report, err := s.compare(result.Modules[search.Module], replay)
		return err == nil && report.Verdict == check.Different, s.ctx.Err()
	}
	return search.Run()
}
