package check

import (
	"math"
	"slices"

	"wopt/check/internal/link"
	"wopt/check/internal/machine"
)

// confirmFuel bounds the interpreter's second opinion, to about a minute.
const confirmFuel = 4e9

const (
	confirming  = "confirming in the interpreter"
	unconfirmed = "wazero's compiler showed this difference, and the run is too long or too deep to confirm in its interpreter"
	refuted     = "wazero's compiler showed a difference that its interpreter does not; the interpreter was believed"
)

func (s *session) newGame(t trial, compiled, lean bool) (*game, error) {
	r, err := s.rig(rigKey{variant: t.variant, compiled: compiled, lean: lean})
	return &game{session: s, rig: r, trial: t, most: math.MaxUint64}, err
}

// attempt plays a trial in the engine that suits its length, and counts it in
// the report. If it shows a difference, the error is errFound.
func (s *session) attempt(t trial, after func(g *game)) (*game, error) {
	if _, err := s.instrumented(t.variant); err != nil {
		return nil, err
	}
	mayCompile := s.mayCompile(t.variant)
	long := slices.ContainsFunc(t.calls, func(c call) bool { return c.fuel > s.budget.compiles })
	_, ready := s.rigs[rigKey{variant: t.variant, compiled: true}]
	compiled := mayCompile && (ready || s.isLarge() && (long || s.Effort == Deep && (t.variant == link.Plain || t.stored != nil)))
	for {
		g, err := s.newGame(t, compiled, false)
		if err != nil {
			return nil, err
		}
		if g.after = after; after == nil {
			g.after = func(g *game) { g.takeCoverage(nil) }
		}
		if mayCompile && !compiled {
			g.most = s.budget.compiles
		}
		if err := g.play(); err != nil {
			return nil, err
		}
		// The compiler has more speed, and a far deeper stack.
		if g.unfinished != 0 && g.broken == 0 && g.wantedFuel() > g.most {
			compiled = true
			continue
		}
		return g, s.settle(g)
	}
}

// takeCoverage notes the second module's blocks that have run, and shows them to visit.
// A block is new until it has run in a call that finished.
func (g *game) takeCoverage(visit func(block uint32, isNew bool)) {
	g.sides[sideB].TakeCoverage(func(block uint32) {
		if g.broken != 0 {
			return
		}
		isNew := !g.reached[block] || !g.compared[block] && g.unfinished == 0
		g.reached[block], g.compared[block] = true, g.compared[block] || g.unfinished == 0
		if visit != nil {
			visit(block, isNew)
		}
	})
}

// settle adds a game to the report.
func (s *session) settle(g *game) (err error) {
	if g.differs {
		g.takeCoverage(nil)
	}
	if g.differs && g.compiled {
		if g, err = s.confirm(g); err != nil {
			return err
		}
	}
	r := s.report
	r.Calls, r.Commands, r.HostCalls = r.Calls+g.finished, r.Commands+g.commands, r.HostCalls+g.hostCalls
	r.Trapped += g.trapped
	r.Pauses += g.sides[sideB].Pauses()
	switch {
	case g.differs:
		if r.Difference, err = s.explain(s.shrink(g)); err == nil {
			return errFound
		}
	case g.unfinished == machine.OutOfFuel:
		r.Unfinished.OutOfFuel++
	case g.unfinished == machine.Overflowed:
		r.Unfinished.StackOverflow++
	case g.unfinished == machine.Void:
		r.Unfinished.BrokeAssumption++
	case g.unfinished == machine.Unfollowed:
		r.Unfinished.AtPause++
	}
	return err
}

// confirm plays a trial that differs in the compiler in the interpreter, as far
// as the difference. It returns the game to believe.
func (s *session) confirm(found *game) (*game, error) {
	// An overflow may be the compiler's own doing: it makes some tail calls plain ones.
	overflowed := found.results[sideA].End == machine.Overflowed || found.results[sideB].End == machine.Overflowed
	if !overflowed && found.event == 0 && max(found.results[sideA].Fuel, found.results[sideB].Fuel) > confirmFuel {
		s.note(unconfirmed)
		return found, nil
	}
	s.progress(confirming, 0, 1)
	defer s.progress(confirming, 1, 1)
	t := found.trial
	t.calls = t.calls[:found.at+1]
	g, err := s.newGame(t, false, true)
	if err != nil {
		return nil, err
	}
	g.most, g.events = confirmFuel, found.event
	if err := g.play(); err != nil {
		return nil, err
	}
	switch {
	case g.differs && g.at == found.at && g.event == found.event && found.event != 0:
		return found, nil // which, unlike g, ran to its end
	case found.neverEnds && g.unfinished == machine.Overflowed && min(g.results[sideA].Fuel, g.results[sideB].Fuel) < atOnce:
		return found, nil // an endless recursion, which only the compiler goes deep enough to tell
	case g.differs || overflowed || g.broken != 0:
		return g, nil
	case g.unfinished == machine.OutOfFuel || g.unfinished == machine.Overflowed:
		s.note(unconfirmed)
		return found, nil
	}
	s.note(refuted)
	if g.unfinished == machine.Stopped {
		g.unfinished = machine.OutOfFuel
	}
	return g, nil
}
