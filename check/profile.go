package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

// Profile runs a binary module and counts how often each of its blocks runs. It
// returns a file for wopt.Options.Profile, and a warning for each call that did
// not end well; the counts up to that point stand.
//
// It replays o.Recordings and makes the runs of o.Scenario. It runs a WASI
// command in o.WASI too, if there are none of those or o.WASI gives it some
// input. Effort, Seed and Calls have no part.
func Profile(ctx context.Context, module []byte, o Options) (file []byte, warnings []string, err error) {
	m, err := wasm.Decode(module)
	if err != nil {
		return nil, nil, err
	}
	features, err := wasm.Validate(m)
	if err == nil {
		err = recordingsFit(o.Recordings, module)
	}
	if err != nil {
		return nil, nil, err
	}
	o.Effort = Standard
	p := &profiler{session: newSession(ctx, m, m, features, o)}
	p.profiles = true
	defer p.close()
	if err := cmp.Or(p.runAll(), ctx.Err()); errors.Is(err, errNeedsNode) {
		o.Engine = Node
		return Profile(ctx, module, o)
	} else if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	stored := profiledata.New(module)
	if stored.Functions = p.functions(); len(stored.Functions) == 0 {
		return nil, nil, errors.New("no code of the module ran, so there is nothing to save")
	}
	return stored.Encode(), p.report.Notes, nil
}

// profiler is a session that runs one module, with counters.
type profiler struct {
	*session
	positions []uint32 // by block, its position in the module
	counts    []uint64 // likewise
}

func (p *profiler) runAll() (err error) {
	p.pair, _ = link.Match(p.a, p.a, true)
	if p.world, err = p.WASI.world(); err != nil {
		return err
	}
	if err := p.checkFeatures(); err != nil {
		return err
	}
	if err := p.eachTake(p.replay); err != nil {
		return err
	}
	var runs []Run
	if p.Scenario != nil {
		runs = p.Scenario.Runs
	}
	for i, run := range runs {
		p.progress("running the scenario", i, len(runs))
		if err := p.play(run, fmt.Sprintf("run %d of the scenario: ", i+1)); err != nil {
			return fmt.Errorf("run %d of the scenario: %w", i+1, err)
		}
	}
	told := p.Scenario != nil || len(p.Recordings) > 0
	if told && len(p.WASI.Args) == 0 && len(p.WASI.Stdin) == 0 && p.WASI.Dir == nil {
		return nil
	}
	if slices.ContainsFunc(p.a.Exports, func(e wasm.Export) bool { return e.Name == commandExport }) {
		p.progress("running the command", 0, 1)
		return p.play(Run{Calls: []Call{{Export: commandExport}}}, "")
	}
	if !told {
		return errors.New("the module is no WASI command, since it does not export _start; give a recording of its real host, or a scenario that says what to call")
	}
	return nil
}

// takeCounts adds up what has run on a machine's instance.
func (p *profiler) takeCounts(m *machine.Machine) {
	if p.counts == nil {
		p.counts, p.positions = make([]uint64, m.NumBlocks()), m.Starts
	}
	m.TakeCounts(p.counts)
}

func (p *profiler) replay(t *take) error {
	// Nothing is compared, so the NaNs may as well be the ones that the workload saw.
	r, err := p.replayQuickly(t, rigKey{variant: t.variant, rawNaNs: true})
	if err != nil {
		return err
	}
	if p.takeCounts(r.rig.sides[sideA]); r.stop != atEnd {
		p.note(r.reason)
	}
	return nil
}

// play makes one run on a fresh instance. Its warnings begin with where.
func (p *profiler) play(run Run, where string) error {
	t, err := p.trialOf(run)
	if err != nil {
		return err
	}
	r, err := p.rig(rigKey{variant: t.variant, compiled: p.mayCompile(t.variant)})
	if err != nil {
		return err
	}
	m := r.sides[sideA]
	result, err := m.Reset(t.world, t.boot(machine.Limits{Fuel: p.budget.long}))
	goesOn := result.End == machine.Returned
	p.warn(m, where+"instantiation", result)
	for i := 0; err == nil && goesOn && i < len(t.calls); i++ {
		c := &t.calls[i]
		result, err = m.Call(&c.Step, machine.Limits{Fuel: c.fuel})
		if misfit := misfitOf(run, i, &result); misfit != nil {
			return misfit
		}
		goesOn = result.End.Finished() && result.End != machine.Exited
		p.warn(m, where+p.storedTarget(m.Side, c.Target).target(), result)
	}
	if err != nil {
		return fmt.Errorf("the engine failed: %w", err)
	}
	p.takeCounts(m)
	return nil
}

// warn notes an end that suggests that the counts are not those of real work.
func (p *profiler) warn(m *machine.Machine, what string, r machine.Result) {
	if r.End != machine.Returned && (r.End != machine.Exited || r.Values[0].Low != 0) {
		p.note(what + " " + m.Describe(r.Outcome))
	}
}

// functions returns the counts in their stored form.
func (p *profiler) functions() (funcs []profiledata.Func) {
	if p.counts == nil {
		return nil
	}
	for f := range p.a.Funcs {
		first, end := p.firstBlock[f], p.firstBlock[f+1]
		if first == end || p.counts[first] == 0 {
			continue
		}
		fn := profiledata.Func{Index: uint32(f), Calls: p.counts[first]}
		count, last := fn.Calls, uint32(0)
		for block := first + 1; block < end; block++ {
			if start := p.positions[block]; start > last && p.counts[block] != count {
				count, last = p.counts[block], start
				fn.Blocks = append(fn.Blocks, profiledata.Block{Offset: start - p.a.Funcs[f].Offset, Count: count})
			}
		}
		funcs = append(funcs, fn)
	}
	return funcs
}
