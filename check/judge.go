package check

import (
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
)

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
	// atOnce is the fuel of a call that does next to nothing.
	atOnce = 100
	// manyTailCalls is a number that could not be made in the stack that a depth test leaves.
	manyTailCalls = 1000
)

// judge compares the results, unless the first module has broken an assumption.
func (g *game) judge() error {
	if g.add(g.results[sideA].Broken) {
		return nil
	}
	err := g.weigh()
	if g.add(g.results[sideA].Broken); (g.differs || g.broken != 0) && g.excuses() {
		g.differs, g.neverEnds, g.event = false, false, 0
	}
	return err
}

// weigh compares the results. Where only one side ended, it gives the other a second chance.
func (g *game) weigh() error {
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
	case other.End.Finished() && other.Fuel < atOnce && used > slackFactor*atOnce && g.recursionLooksEndless():
		g.neverEnds = true
		return nil
	case other.TailCalls < manyTailCalls:
		return nil
	}
	limits := g.limits[flat][g.at+1]
	limits.Fuel, limits.Depth = max(limits.Fuel, min(used, leastSlack)*slackFactor), g.mostOfTheStack()
	err := g.again(flat, limits)
	g.neverEnds = g.results[flat].End != machine.Overflowed
	return err
}

// mostOfTheStack returns a depth that leaves a tenth of the stack of the interpreter or of Node.
func (s *session) mostOfTheStack() uint32 {
	if s.Engine == Node {
		return engine.NodeFrames
	}
	return engine.InterpreterFrames * 9 / 10
}

// recursionLooksEndless rules out a deep recursion that the other side has in
// closed form. wopt makes none. Otherwise it takes an overflow of the compiler's
// millions of frames, with no argument to count down.
func (g *game) recursionLooksEndless() bool {
	if g.Optimized || g.Effort == Quick {
		return true
	}
	return g.compiled && (g.at == instantiation || !slices.ContainsFunc(g.calls[g.at].Args, func(v seeded.Value) bool { return v != seeded.Value{} }))
}
