package heat

import "wopt/passes/pass"

// CallToll returns the bytes that a size level must save to add a call at a place of the given heat.
func CallToll(level pass.Level, heat float32) float32 {
	if level == pass.Oz {
		return float32(tollOz) * heat
	}
	return float32(tollOs) * heat
}

// Spared reports whether a size level adds no work at the site, whatever that would save.
func (s Site) Spared(level pass.Level, weight Weight) bool {
	// A place in a loop may be hot unless it is well below the average.
	const coldLoop = 0.25
	return s.Tight || s.InLoop && level != pass.Oz && weight.Of(s) > coldLoop
}
