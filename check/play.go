package check

import (
	"fmt"

	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/wasi"
)

// trial is a sequence of calls on a fresh instance, or on one in a recorded state.
type trial struct {
	variant link.Variant
	world   *wasi.World
	from    machine.Moment
	stored  *Recorded // the same; nil for a fresh instance
	calls   []call
}

func (t trial) with(calls ...call) trial {
	t.calls = calls
	return t
}

// boot says how the trial's instance is made.
func (t *trial) boot(limits machine.Limits) machine.Boot {
	boot := machine.Boot{Limits: limits, From: t.from}
	if t.variant != link.Plain && t.stored == nil {
		boot.Host = machine.Mood(t.variant)*machine.NumMoods + machine.Meddling
	}
	return boot
}

type call struct {
	machine.Step
	fuel    uint64
	command bool
}

// instantiation is the place in a trial before its first call.
const instantiation = -1

// game is one trial on one rig.
type game struct {
	*session
	*rig
	trial
	most   uint64 // caps all fuel
	events int    // stops the last call, if not zero
	// after, if not nil, is told of each call that ended alike, or not at all.
	after func(g *game)

	limits  [2][]machine.Limits // what each side was given, by place plus one
	at      int                 // the last place played
	results [2]machine.Result   // at that place

	finished, commands, hostCalls, trapped int
	unfinished                             machine.End // or zero
	breach
	differs, neverEnds bool
	assumption         *link.Mismatch // that the last call broke
	event              int            // the first that differs, from one; zero if all agree
}

// play runs the trial until it ends, differs or is inconclusive.
func (g *game) play() error {
	for g.at = instantiation; ; g.at++ {
		limits := machine.Limits{Fuel: min(g.wantedFuel(), g.most)}
		if g.at == len(g.calls)-1 {
			limits.Events = g.events
		}
		long := g.Engine == Node || limits.Fuel > g.budget.retry && g.at != instantiation
		err := both(long, func(side int) (err error) {
			g.limits[side] = append(g.limits[side], limits)
			g.results[side], err = g.advance(side, g.at)
			return err
		})
		g.spent += g.cost()
		if err == nil {
			err = g.judge()
		}
		if err != nil || g.differs || !g.tally() || g.at == len(g.calls)-1 {
			return err
		}
	}
}

func (g *game) wantedFuel() uint64 {
	if g.at == instantiation {
		return g.budget.long
	}
	return g.calls[g.at].fuel
}

func (g *game) advance(side, at int) (result machine.Result, err error) {
	m, limits := g.sides[side], g.limits[side][at+1]
	if at == instantiation {
		result, err = m.Reset(g.trial.world, g.boot(limits))
	} else {
		if g.watcher != nil {
			g.watcher.arm(side, m, &g.trial, &g.calls[at].Step)
		}
		result, err = m.Call(&g.calls[at].Step, limits)
	}
	if err != nil {
		return result, cannotRun{fmt.Errorf("the engine failed: %w", err)}
	}
	return result, nil
}

// compilerSpeed is about how many times faster wazero's compiler burns fuel than its interpreter.
const compilerSpeed = 16

// cost returns the work done since it was last asked, in the interpreter's fuel.
func (g *game) cost() (total uint64) {
	for _, m := range g.sides {
		guest, host := m.TakeCost()
		if g.compiled {
			guest /= compilerSpeed
		}
		total += guest + host
	}
	return total
}

// again plays one side up to the present place, and that one within new limits.
func (g *game) again(side int, limits machine.Limits) (err error) {
	g.limits[side][g.at+1] = limits
	for at := instantiation; at <= g.at && err == nil; at++ {
		g.results[side], err = g.advance(side, at)
	}
	g.spent += g.cost()
	return err
}

// tally counts the place just played, and reports whether the instance can go on.
func (g *game) tally() bool {
	a, b := &g.results[sideA], &g.results[sideB]
	if g.broken != 0 {
		g.unfinished = machine.Void
	} else if !a.End.Finished() || !b.End.Finished() {
		g.unfinished = max(a.End, b.End)
	}
	if g.broken == 0 && (g.at != instantiation || g.unfinished != 0 || len(g.calls) == 0) {
		g.hostCalls += min(a.HostCalls, b.HostCalls)
	}
	switch {
	case g.unfinished != 0 || a.End == machine.NoFunction:
	case g.at == instantiation:
		g.instantiated = true
	case g.calls[g.at].command:
		g.commands++
		fallthrough
	default:
		if g.finished++; a.End == machine.Trapped {
			g.trapped++
		}
	}
	if g.after != nil {
		g.after(g)
	}
	return g.unfinished == 0 && a.End != machine.Exited && (g.at != instantiation || a.End == machine.Returned)
}
