package check

import (
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

const commandExport = "_start"

// runCommand runs a WASI command in the given world. Given nothing, and no
// scenario that ran it, it also tries some invented input.
func (s *session) runCommand() error {
	programs, err := s.instrumented(link.Plain)
	if err != nil {
		return err
	}
	side := programs[sideA].Side
	start := slices.IndexFunc(side.Funcs, func(item link.Item) bool { return item.Name == commandExport })
	given := len(s.WASI.Args) > 0 || len(s.WASI.Stdin) > 0 || s.WASI.Dir != nil
	if start < 0 || s.report.Commands > 0 && !given {
		return nil
	}
	s.progress("running the command", 0, 1)
	defer s.progress("running the command", 1, 1)
	step := machine.Step{Target: machine.Target{Item: start}}
	step.Args = make([]seeded.Value, len(paramsOf(side, step.Target, 0)))
	before := s.spent
	g, err := s.attempt(trial{world: s.world, calls: []call{{step, s.budget.long, true}}}, nil)
	if err == nil && given && g.broken != 0 {
		s.warnOfBreach("the command, on the input given,", g.broken)
	}
	if err != nil || given || g.unfinished != 0 || !readsInput(s.a) {
		return err
	}
	fuel := min(s.budget.long, 4*g.results[sideA].Fuel+s.budget.retry*8)
	return s.inventInput(call{step, fuel, true}, inputs.New(s.Seed, programs[sideA], programs[sideB]), before)
}

func readsInput(m *wasm.Module) bool {
	return slices.ContainsFunc(m.Funcs, func(fn wasm.Func) bool { return fn.Import != nil && fn.Import.Name == "fd_read" })
}

// inventInput runs a command on texts, until a few in a row reach nothing new.
// Half of the budget, counted from before, is its to spend.
func (s *session) inventInput(start call, texts *inputs.Generator, before uint64) error {
	for stale := 0; stale < s.budget.texts && s.spent < before+s.budget.explore/2; stale++ {
		world := *s.world
		world.Stdin = texts.Text()
		_, err := s.attempt(trial{world: &world, calls: []call{start}}, func(g *game) {
			g.takeCoverage(func(_ uint32, isNew bool) {
				if isNew {
					stale = -1
				}
			})
		})
		if d := s.report.Difference; d != nil {
			d.Repeat.Runs[0].WASI = &RunWASI{Env: world.Env, Stdin: string(world.Stdin)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
