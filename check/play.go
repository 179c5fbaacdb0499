package check

import (
	"fmt"

	"wopt/check/internal/engine"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/wasi"
)

// trial is a sequence of calls on a fresh instance.
type trial struct {
	variant link.Variant
	world   *wasi.World
	calls   []call
}

// boot says how the trial's instance is made.
func (t *trial) boot(limits machine.Limits) machine.Boot {
	boot := machine.Boot{Limits: limits}
	if t.variant != link.Plain {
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

	finished, commands, hostCalls int
	unfinished                    machine.End // or zero
	differs, neverEnds            bool
	assumption                    *link.Mismatch // that the last call broke
	event                         int            // the first that differs, from one; zero if all agree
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
			g.watcher.arm(side, m, g.trial.variant, &g.calls[at].Step)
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
	if !a.End.Finished() || !b.End.Finished() {
		g.unfinished = max(a.End, b.End)
	}
	if g.at != instantiation || g.unfinished != 0 || len(g.calls) == 0 {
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
		g.finished++
	}
	if g.after != nil {
		g.after(g)
	}
	return g.unfinished == 0 && a.End != machine.Exited && (g.at != instantiation || a.End == machine.Returned)
}

// compare looks for a difference in the results as they stand. A side that did
// not finish may have made fewer host calls, but no more.
func (g *game) compare() {
	a, b := &g.results[sideA], &g.results[sideB]
	same := 0
	for same < min(len(a.Events), len(b.Events)) && a.Events[same] == b.Events[same] {
		same++
	}
	moreA, moreB := same < len(a.Events), same < len(b.Events)
	if moreA && (moreB || b.End.Finished()) || moreB && a.End.Finished() {
		g.differs, g.event = true, same+1
	} else if a.End.Finished() && b.End.Finished() {
		g.differs = !a.Equal(b.Outcome) || a.State != b.State
	}
}

const (
	// slackFactor is how many times the other's fuel a side may use before it is said not to end.
	slackFactor = 100
	// leastSlack keeps a side that does nothing from making a short loop look endless.
	leastSlack = 2e7
	// manyTailCalls is a number that could not be made in the stack that a depth test leaves.
	manyTailCalls = 1000
)

// judge compares the results. Where only one side ended, it gives the other a second chance.
func (g *game) judge() error {
	for side := 0; ; side++ {
		if g.compare(); g.differs || side > sideB {
			break
		}
		if other := &g.results[1-side]; g.results[side].End == machine.OutOfFuel && other.End.Finished() {
			limits := g.limits[side][g.at+1]
			limits.Fuel = max(limits.Fuel, other.Fuel*slackFactor, leastSlack)
			if err := g.again(side, limits); err != nil {
				return err
			}
			g.neverEnds = g.results[side].End == machine.OutOfFuel && !g.results[side].Flooded()
		}
	}
	for side := range g.results {
		if !g.differs && g.results[side].End == machine.Overflowed {
			if err := g.judgeOverflow(side); err != nil {
				return err
			}
		}
	}
	g.neverEnds = g.neverEnds && !g.differs
	if g.watcher != nil && !g.differs && g.at != instantiation && g.results[sideA].End.Finished() {
		g.assumption = g.watcher.broken()
	}
	g.differs = g.differs || g.neverEnds || g.assumption != nil
	return nil
}

// judgeOverflow decides whether one side's overflow is more than a matter of
// depth: the other ends at once, or makes tail calls and stays flat.
func (g *game) judgeOverflow(deep int) error {
	flat, used := 1-deep, g.results[deep].Fuel
	switch other := &g.results[flat]; {
	case other.End == machine.Overflowed || g.Optimized && deep == sideA && other.TailCalls > 0:
		return nil
	case other.End.Finished() && used > slackFactor*max(other.Fuel, 10) && other.Fuel < 100:
		g.neverEnds = true
		return nil
	case other.TailCalls < manyTailCalls:
		return nil
	}
	limits := g.limits[flat][g.at+1]
	limits.Fuel, limits.Depth = max(limits.Fuel, min(used, leastSlack)*slackFactor), engine.InterpreterFrames*9/10
	if g.Engine == Node {
		limits.Depth = engine.NodeFrames
	}
	err := g.again(flat, limits)
	g.neverEnds = g.results[flat].End != machine.Overflowed
	return err
}
