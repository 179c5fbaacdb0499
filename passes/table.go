package passes

import "wopt/passes/pass"

// The passes over stack code.
var ()

// The passes over a module in SSA form.
var ()

// The passes over one function.
var ()

// Pipeline returns the passes that a level runs, in order.
func Pipeline(s pass.Settings) []Pass {
	if s.Level == pass.O0 {
		return nil
	}
	var steps []Pass
	add := func(when bool, more ...Pass) {
		if when {
			steps = append(steps, more...)
		}
	}

	// Before lifting: what is removed here costs no time later.
	add(true)

	// Each function alone.

	// Across functions.

	// Each function again, now that inlining has shown more of it.

	// After lowering.

	return steps
}
