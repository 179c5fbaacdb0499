package heat

import "wopt/passes/pass"

// The toll on a call at a place of average heat, in bytes.
const tollOz, tollOs = 20, 60

// CallToll returns the bytes that a size level must save to add a call at a place of the given heat.
func CallToll(level pass.Level, heat float32) float32 {
	if level == pass.Oz {
		return tollOz * heat
	}
	return tollOs * heat
}

// Toll is CallToll for the site, in a function of the given weight. Where a
// profile never saw the site run, the guess stands: other inputs take other paths.
func (s Site) Toll(level pass.Level, weight Weight) float32 {
	if s.measured > 0 {
		return CallToll(pass.Os, s.measured)
	}
	return CallToll(level, weight.Of(s))
}

// Spared reports whether a size level adds no work at the site, whatever that would save.
// Even on a rare path, a call in a loop can cost the loop its registers.
func (s Site) Spared(level pass.Level) bool {
	return s.hot || s.Tight || s.InLoop && level != pass.Oz
}
