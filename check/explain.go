package check

import (
	"bytes"
	"fmt"

	"wopt/check/internal/link"
	"wopt/check/internal/machine"
)

// explain plays a game that differs once more, and stops where it does.
func (s *session) explain(g *game) (*Difference, error) {
	a, b := g.sides[sideA], g.sides[sideB]
	d := &Difference{
		Kind: InOutcome, Where: "how " + g.subject() + " ends", Repeat: s.scenarioOf(g.trial),
		OutcomeA: a.Describe(g.results[sideA].Outcome), OutcomeB: b.Describe(g.results[sideB].Outcome),
	}
	if g.at != instantiation && g.calls[g.at].Kind == machine.Function {
		d.Function = new(g.calls[g.at].Origin.Index)
	}
	if d.A, d.B = d.OutcomeA, d.OutcomeB; g.neverEnds {
		d.Kind, d.Where = InTermination, "whether "+g.subject()+" ends"
		return d, nil
	}
	if broken := g.assumption; broken != nil {
		d.Kind, d.Where, d.A, d.B = InAssumption, broken.Where, broken.A, broken.B
		return d, nil
	}
	if outputA, outputB := g.results[sideA].Output, g.results[sideB].Output; !bytes.Equal(outputA, outputB) {
		output := machine.ContrastOutput(outputA, outputB)
		d.OutcomeA += fmt.Sprintf("; around %s it prints %s", output.Where, output.A)
		d.OutcomeB += fmt.Sprintf("; around %s it prints %s", output.Where, output.B)
	}
	if g.event == 0 && !g.results[sideA].Equal(g.results[sideB].Outcome) {
		return d, nil
	}
	for side := range g.sides {
		limits := g.limits[side][g.at+1]
		limits.Events = g.event
		if err := g.again(side, limits); err != nil {
			return nil, err
		}
	}
	d.A, d.B = a.Describe(g.results[sideA].Outcome), b.Describe(g.results[sideB].Outcome)
	when := "after " + g.subject()
	if g.event != 0 {
		d.Kind, d.Where = InHostCall, fmt.Sprintf("host call %d of %s", min(g.results[sideA].HostCalls, g.results[sideB].HostCalls)+g.missingCall(), g.subject())
		when = "when " + g.subject() + " " + d.A
	}
	if d.A == d.B {
		d.inState(machine.Contrast(a, b), when)
	}
	return d, nil
}

// missingCall returns 1 if a side ended before the host call that differs.
func (g *game) missingCall() int {
	if g.results[sideA].HostCalls != g.results[sideB].HostCalls {
		return 1
	}
	return 0
}

func (d *Difference) inState(found *link.Mismatch, when string) {
	if found != nil {
		d.Kind, d.Where, d.A, d.B = InState, found.Where+", "+when, found.A, found.B
	}
}

// subject names what the game played last.
func (g *game) subject() string {
	if g.at == instantiation {
		return "instantiation"
	}
	c := g.calls[g.at]
	name := g.storedTarget(g.programs[g.trial.variant][sideA].Side, c.Target).target()
	if c.Kind == machine.Function && g.a.Funcs[c.Origin.Index].Name != "" {
		name += " (" + printable(g.a.Funcs[c.Origin.Index].Name) + ")"
	}
	return name
}
