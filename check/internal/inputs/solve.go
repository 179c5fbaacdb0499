package inputs

import (
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// solve tries to make a comparison go another way. An input that equals one of
// its operands is probably that operand, so it moves to the other. Failing
// that, some input moves as far.
func (g *Generator) solve(t *Target, step *machine.Step, comparison machine.Hit, near, all []machine.Hit) {
	from, to := comparison.Left, comparison.Right
	if g.OneIn(4) {
		from, to = to, from
	}
	if from == to || comparison.Ordered && g.OneIn(2) {
		to += uint32(2*g.Below(2)) - 1
	}
	args, loads := g.sources(t, step, [][]machine.Hit{near, all}, func(v uint32) bool { return v == from })
	if len(args)+len(loads) == 0 || g.OneIn(8) {
		args, loads = g.sources(t, step, [][]machine.Hit{near}, func(uint32) bool { return true })
	}
	if len(args)+len(loads) == 0 {
		return
	}
	distance := uint64(int32(to - from))
	if g.OneIn(12) {
		distance = -distance
	}
	if i := g.Below(len(args) + len(loads)); i < len(args) {
		step.Args[args[i]] = seeded.Value{Low: step.Args[args[i]].Low + distance}.Fit(t.Params[args[i]])
	} else {
		load := loads[i-len(args)]
		addWrite(step, load.Address, little.AppendUint32(nil, load.Left+uint32(distance))[:min(load.Width, 4)])
	}
}

// sources returns the integer arguments whose values pass a test, and the loads
// of the first list that has any.
func (g *Generator) sources(t *Target, step *machine.Step, lists [][]machine.Hit, passes func(uint32) bool) (args []int, loads []machine.Hit) {
	for i, typ := range t.Params {
		if (typ == wasm.I32 || typ == wasm.I64) && passes(uint32(step.Args[i].Low)) {
			args = append(args, i)
		}
	}
	for _, hits := range lists {
		if len(loads) > 0 || !g.mayWrite(t) {
			break
		}
		for _, hit := range hits {
			if hit.Width != 0 && passes(hit.Left) {
				loads = append(loads, hit)
			}
		}
	}
	return args, loads
}
