package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

func (s *session) runScenario() error {
	if s.Scenario == nil {
		return nil
	}
	for i, run := range s.Scenario.Runs {
		s.progress("running the scenario", i, len(s.Scenario.Runs))
		t, err := s.trialOf(run)
		if _, cannot := errors.AsType[cannotRun](err); err != nil && !cannot {
			return fmt.Errorf("run %d of the scenario: %w", i+1, err)
		}
		var misfit error
		if err == nil {
			var played *game
			played, err = s.attempt(t, func(g *game) {
				g.takeCoverage(nil)
				if g.at != instantiation {
					misfit = cmp.Or(misfit, misfitOf(run, g.at, &g.results[sideA]))
				}
			})
			if err == nil && played.broken != 0 {
				s.warnOfBreach(fmt.Sprintf("%s in run %d of the scenario", played.subject(), i+1), played.broken)
			}
		}
		if err == nil && misfit != nil {
			return fmt.Errorf("run %d of the scenario: %w", i+1, misfit)
		}
		if d := s.report.Difference; d != nil {
			d.Repeat.Runs[0].Name, d.Repeat.Runs[0].WASI = run.Name, run.WASI
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// misfitOf returns the error for a call that was not made as a run asks, which only making it can tell.
func misfitOf(run Run, at int, result *machine.Result) error {
	switch {
	case result.Misfit != 0:
		write := run.Calls[at].Writes[result.Misfit-1]
		return fmt.Errorf(`call %d: the write of %s at %d goes past the end of the memory; "pages" grows it`, at+1, count(len(write.Hex)+len(write.Text), "byte"), write.Address)
	case result.End == machine.NoFunction:
		return fmt.Errorf("call %d: %s is no function of the module", at+1, run.Calls[at].target())
	}
	return nil
}

func (s *session) trialOf(run Run) (t trial, err error) {
	t = trial{variant: link.Variant(run.Imports), world: s.world}
	if run.From != nil {
		from, err := s.take(*run.From)
		if err != nil {
			return t, err
		}
		t = start{take: from, calls: run.From.Calls}.trial(s.world)
	}
	if run.WASI != nil {
		world, err := run.WASI.load(".")
		if err != nil {
			return t, err
		}
		if t.world, err = world.world(); err != nil {
			return t, err
		}
		if len(run.Calls) == 0 {
			run.Calls = []Call{{Export: commandExport}}
		}
	}
	programs, err := s.instrumented(t.variant)
	if err != nil {
		return t, err
	}
	for i, stored := range run.Calls {
		step, err := s.stepOf(programs[sideA].Side, stored)
		if errors.Is(err, errGone) {
			s.note(fmt.Sprintf("%s is not in the second module in that form, so it was not called", stored.target()))
			break
		}
		if err != nil {
			return t, fmt.Errorf("call %d: %w", i+1, err)
		}
		t.calls = append(t.calls, call{step, s.budget.long, stored.Export == commandExport})
	}
	return t, nil
}

// errGone says that a scenario calls a function that the optimizer has done away with.
var errGone = errors.New("the function is gone")

func findItem(items []link.Item, kind, name string) (int, error) {
	if i := slices.IndexFunc(items, func(item link.Item) bool { return item.Name == name }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the modules show no %s named %q", kind, name)
}

func (s *session) stepOf(side *link.Side, stored Call) (step machine.Step, err error) {
	step = machine.Step{Pages: stored.Pages, Host: machine.Mood(stored.Host)}
	switch {
	case stored.Function != nil && (s.Effort != Deep || int(*stored.Function) >= len(s.a.Funcs)):
		err = errors.New(`"function" needs --check=deep, and the index of a function of the input`)
	case stored.Function != nil:
		step.Kind, step.Origin = machine.Function, &wasm.FuncOrigin{Index: *stored.Function}
	case stored.Escaped != nil:
		step.Kind, step.Slot = machine.Escaped, *stored.Escaped
	case stored.Slot != nil:
		step.Kind, step.Slot = machine.Slot, *stored.Slot
		step.Item, err = findItem(side.Tables, "table", stored.Table)
	default:
		step.Item, err = findItem(side.Funcs, "function", stored.Export)
	}
	if err != nil {
		return step, err
	}
	params := paramsOf(side, step.Target, len(stored.Args))
	if len(params) != len(stored.Args) {
		return step, fmt.Errorf("%s takes %s, not %d", stored.target(), count(len(params), "argument"), len(stored.Args))
	}
	step.Args = make([]seeded.Value, len(params))
	for i, arg := range stored.Args {
		if step.Args[i], err = seeded.Parse(string(arg), params[i]); err != nil {
			return step, err
		}
	}
	if step.Kind == machine.Function && !s.findRewritten(&step) {
		return step, errGone
	}
	return step, setUp(&step, side, stored)
}

// findRewritten aims a step at what has become of its function.
func (s *session) findRewritten(step *machine.Step) bool {
	for f := range s.b.Funcs {
		origin := &s.b.Funcs[f].Origin
		if origin.Index == step.Origin.Index && s.comparable(wasm.FuncIdx(f)) && inputs.Holds(origin, step.Args) {
			step.Func, step.Origin = wasm.FuncIdx(f), origin
			return true
		}
	}
	return false
}

func setUp(step *machine.Step, side *link.Side, stored Call) error {
	for _, write := range stored.Writes {
		if len(side.Memories) == 0 {
			return errors.New("the modules show no memory to write to")
		}
		step.Writes = append(step.Writes, machine.Write{Address: write.Address, Bytes: slices.Concat(write.Hex, []byte(write.Text))})
	}
	for _, set := range stored.Globals {
		i, err := findItem(side.Globals, "global", set.Name)
		if err != nil && step.Kind == machine.Function {
			continue // this rewrite has proved it constant or unread
		}
		if err != nil {
			return err
		}
		global := &side.Module.Globals[side.Globals[i].Index]
		if !global.Mutable || global.Type.IsRef() {
			return fmt.Errorf("the global %q is not a mutable number", set.Name)
		}
		value, err := seeded.Parse(string(set.Value), global.Type)
		if err != nil {
			return err
		}
		step.Globals = append(step.Globals, machine.SetGlobal{Item: i, Value: value})
	}
	return nil
}

// paramsOf returns a target's parameters. Where only a run can tell, they are count raw numbers.
func paramsOf(side *link.Side, t machine.Target, count int) []wasm.ValType {
	switch t.Kind {
	case machine.Export:
		return side.Module.FuncType(wasm.FuncIdx(side.Funcs[t.Item].Index)).Params
	case machine.Function:
		return side.Module.FuncType(t.Origin.Index).Params
	case machine.Slot:
		if slots := side.Slots[side.Tables[t.Item].Index]; int(t.Slot) < len(slots) && slots[t.Slot] != 0 {
			return side.Module.FuncType(wasm.FuncIdx(slots[t.Slot] - 1)).Params
		}
	}
	return slices.Repeat([]wasm.ValType{wasm.I64}, count)
}

func (s *session) storedTarget(side *link.Side, t machine.Target) Call {
	switch t.Kind {
	case machine.Export:
		return Call{Export: side.Funcs[t.Item].Name}
	case machine.Slot:
		return Call{Table: side.Tables[t.Item].Name, Slot: new(t.Slot)}
	case machine.Escaped:
		return Call{Escaped: new(t.Slot)}
	}
	return Call{Function: new(t.Origin.Index)}
}

// scenarioOf returns the stored form of a trial.
func (s *session) scenarioOf(t trial) *Scenario {
	side, run := s.programs[t.variant][sideA].Side, Run{From: t.stored}
	if t.stored == nil {
		run.Imports = uint32(t.variant)
	}
	for _, c := range t.calls {
		stored := s.storedTarget(side, c.Target)
		stored.Pages, stored.Host = c.Pages, uint32(c.Host)
		for i, typ := range paramsOf(side, c.Target, len(c.Args)) {
			stored.Args = append(stored.Args, Value(c.Args[i].Format(typ)))
		}
		for _, write := range c.Writes {
			stored.Writes = append(stored.Writes, Write{Address: write.Address, Hex: write.Bytes})
		}
		for _, set := range c.Globals {
			item := side.Globals[set.Item]
			stored.Globals = append(stored.Globals, SetGlobal{item.Name, Value(set.Value.Format(side.Module.Globals[item.Index].Type))})
		}
		run.Calls = append(run.Calls, stored)
	}
	return &Scenario{Version: ScenarioVersion, Runs: []Run{run}}
}
