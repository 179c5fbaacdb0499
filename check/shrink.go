package check

import (
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
)

// shrinker looks for a simpler trial that still differs.
type shrinker struct {
	*session
	best  *game
	until uint64 // the value of spent at which it gives up
}

func (s *session) shrink(found *game) *game {
	const effort = 2e7
	k := &shrinker{session: s, best: found, until: s.spent + effort}
	if found.calls = found.calls[:found.at+1]; found.results[sideA].Fuel+found.results[sideB].Fuel > effort {
		return found
	}
	k.dropCalls()
	for i := 0; i < len(k.best.calls); i++ {
		k.simplify(i)
	}
	k.dropCalls()
	return k.best
}

// try keeps calls if they differ too.
func (k *shrinker) try(calls []call) bool {
	if k.spent > k.until {
		return false
	}
	g := &game{session: k.session, rig: k.best.rig, trial: k.best.trial, most: k.best.most}
	if g.calls = calls; g.play() != nil || !g.differs {
		return false
	}
	g.calls, k.best = calls[:g.at+1], g
	return true
}

// dropRuns removes ever shorter runs of a list. Each try says whether it kept the shorter list.
func dropRuns[T any](current func() []T, try func([]T) bool) {
	for length := len(current()); length > 0; length /= 2 {
		for at := 0; at+length <= len(current()); {
			if items := current(); !try(slices.Concat(items[:at], items[at+length:])) {
				at += length
			}
		}
	}
}

func (k *shrinker) dropCalls() {
	dropRuns(func() []call { return k.best.calls }, k.try)
}

// step returns call i, or nothing if the trial has become shorter than that.
func (k *shrinker) step(i int) machine.Step {
	if i >= len(k.best.calls) {
		return machine.Step{}
	}
	return k.best.calls[i].Step
}

func (k *shrinker) edit(i int, change func(*machine.Step)) bool {
	if i >= len(k.best.calls) {
		return false
	}
	calls := slices.Clone(k.best.calls)
	calls[i].Args = slices.Clone(calls[i].Args)
	change(&calls[i].Step)
	inputs.Assume(&calls[i].Step)
	return k.try(calls)
}

func (k *shrinker) simplify(i int) {
	if k.step(i).Host != machine.Quiet {
		k.edit(i, func(s *machine.Step) { s.Host = machine.Quiet })
	}
	if k.step(i).Pages != 0 {
		k.edit(i, func(s *machine.Step) { s.Pages = 0 })
	}
	dropRuns(func() []machine.Write { return k.step(i).Writes }, func(writes []machine.Write) bool {
		return k.edit(i, func(s *machine.Step) { s.Writes = writes })
	})
	dropRuns(func() []machine.SetGlobal { return k.step(i).Globals }, func(globals []machine.SetGlobal) bool {
		return k.edit(i, func(s *machine.Step) { s.Globals = globals })
	})
	for j, arg := range k.step(i).Args {
		if arg != (seeded.Value{}) {
			k.edit(i, func(s *machine.Step) { s.Args[j] = seeded.Value{} })
		}
	}
}
