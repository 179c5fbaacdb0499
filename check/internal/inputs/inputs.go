// Package inputs invents calls, and changes those that reached new code so that
// they may reach more.
package inputs

import (
	"maps"
	"slices"

	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/internal/format/lead"
	"wopt/wasm"
)

// Target is a function to call, and what is known of it.
type Target struct {
	machine.Target
	Params []wasm.ValType
	// A and B hold the function on each side, where that is known.
	A, B      []wasm.FuncIdx
	constants *pool
}

// Generator makes steps for one pair of programs.
type Generator struct {
	seeded.Rand
	a, b       *harness.Program
	memorySize uint64
	hasMocks   bool
	results    []uint64 // of recent calls: they may be pointers or handles
	slots      map[wasm.TypeIdx][]uint64
}

// New returns a generator.
func New(seed uint64, a, b *harness.Program) *Generator {
	g := &Generator{Rand: seeded.Rand(seed), a: a, b: b, slots: map[wasm.TypeIdx][]uint64{}}
	g.hasMocks = len(a.Side.ImportKeys) > 0 || len(b.Side.ImportKeys) > 0 || len(a.Side.Tables) > 0
	if len(a.Side.Memories) > 0 {
		g.memorySize = a.Side.Module.Memories[a.Side.Memories[0].Index].Limits.Min * wasm.PageSize
	}
	return g
}

// Learn remembers what a call returned.
func (g *Generator) Learn(results []seeded.Value) {
	const remembered = 16
	for _, v := range results {
		if v.Low != 0 {
			g.results = append(g.results[max(0, len(g.results)-remembered):], v.Low)
		}
	}
}

// constantsOf returns the constants in and near a target.
func (g *Generator) constantsOf(t *Target) *pool {
	if t.constants == nil {
		budget := 2048
		if t.Kind == machine.Function {
			budget = 1
		}
		t.constants = new(pool)
		t.constants.gather(g.b.Side.Module, t.B, budget)
		t.constants.gather(g.a.Side.Module, t.A, budget)
		t.constants.seen = nil
	}
	return t.constants
}

// mayWrite reports whether a step may write to memory. A private memory that
// the code never writes may have been taken for constant.
func (g *Generator) mayWrite(t *Target) bool {
	if g.memorySize == 0 {
		return false
	}
	return g.a.Side.Memories[0].Visibility != link.Private || t.Kind == machine.Function && g.a.WritesMemory && g.b.WritesMemory
}

// Fresh returns a new call of t.
func (g *Generator) Fresh(t *Target) machine.Step {
	step := machine.Step{Target: t.Target, Args: make([]seeded.Value, len(t.Params))}
	tame := g.OneIn(3) && g.memorySize > wasm.PageSize || g.OneIn(8)
	for i := range t.Params {
		g.setArg(t, &step, i, tame)
	}
	if g.hasMocks {
		step.Host = g.mood(t)
	}
	if g.mayWrite(t) && g.OneIn(4) {
		g.fill(t, &step, g.integer(t))
	}
	if g.OneIn(4) {
		g.setGlobal(t, &step)
	}
	if g.mayWrite(t) && t.Kind != machine.Function && g.OneIn(64) {
		step.Pages = uint32(g.memorySize/wasm.PageSize) + 1
	}
	Assume(&step)
	return step
}

// Following returns the calls of a function that some leads suggest.
func (g *Generator) Following(t *Target, leads []*lead.Input) (steps []machine.Step) {
	for _, in := range leads {
		if in.Func != t.Origin.Index {
			continue
		}
		step := machine.Step{Target: t.Target, Args: make([]seeded.Value, len(t.Params))}
		for i, bits := range in.Args[:min(len(in.Args), len(t.Params))] {
			if !t.Params[i].IsRef() {
				step.Args[i] = seeded.Value{Low: bits}.Fit(t.Params[i])
			}
		}
		for _, address := range slices.Sorted(maps.Keys(in.Memory)) {
			if g.mayWrite(t) {
				step.Writes = append(step.Writes, machine.Write{Address: address, Bytes: []byte{in.Memory[address]}})
			}
		}
		Assume(&step)
		steps = append(steps, step)
	}
	return steps
}

// Assume gives the arguments the values that the optimizer took for granted.
func Assume(step *machine.Step) {
	if step.Origin == nil {
		return
	}
	for _, fact := range step.Origin.Assumed {
		step.Args[fact.Param] = ValueOf(fact.Value)
	}
}

// Holds reports whether args are as the optimizer took for granted.
func Holds(origin *wasm.FuncOrigin, args []seeded.Value) bool {
	return !slices.ContainsFunc(origin.Assumed, func(fact wasm.AssumedArg) bool { return args[fact.Param] != ValueOf(fact.Value) })
}

// ValueOf returns what a constant instruction pushes. A null reference is zero.
func ValueOf(in wasm.Instr) seeded.Value {
	if in.Op == wasm.V128Const {
		low, high := in.V128()
		return seeded.Value{Low: low, High: high}
	}
	return seeded.Value{Low: in.Bits}
}

func (g *Generator) mood(t *Target) machine.Mood {
	mood := machine.Mood(g.Below(int(machine.NumMoods)))
	// Meddling often costs a new instance, which is slow for a large module.
	if mood == machine.Meddling && g.memorySize > 4*wasm.PageSize && (t.Kind == machine.Function || g.OneIn(2)) && !g.OneIn(32) {
		mood = machine.Mild
	}
	if mood == machine.Quiet {
		return mood
	}
	return mood + machine.NumMoods*machine.Mood(g.Below(1<<16))
}

// setArg picks one argument. A tame one is a pointer or a small number, as real code expects.
func (g *Generator) setArg(t *Target, step *machine.Step, i int, tame bool) {
	typ := t.Params[i]
	integer := typ == wasm.I32 || typ == wasm.I64
	switch {
	case integer && g.mayWrite(t) && (tame && (i == 0 || g.OneIn(2)) || g.OneIn(8)):
		step.Args[i] = seeded.Value{Low: g.pointer()}
		g.fill(t, step, step.Args[i].Low)
	case integer && tame:
		step.Args[i] = seeded.Value{Low: uint64(g.Below(1 + g.Below(64)))}
	case i > 0 && t.Params[i-1] == typ && g.OneIn(10):
		step.Args[i] = step.Args[i-1]
	case (integer && g.OneIn(10) || typ.IsRef() && g.OneIn(2)) && len(g.results) > 0 && t.Kind != machine.Function:
		step.Args[i] = seeded.Value{Low: seeded.Pick(&g.Rand, g.results)}.Fit(typ)
	default:
		step.Args[i] = g.value(t, typ)
	}
}

// setGlobal sets a global. A private one must be written on both sides, or it may have been taken for constant.
func (g *Generator) setGlobal(t *Target, step *machine.Step) {
	if len(g.a.Side.Globals) == 0 {
		return
	}
	i := g.Below(len(g.a.Side.Globals))
	item := g.a.Side.Globals[i]
	global := &g.a.Side.Module.Globals[item.Index]
	written := g.a.WrittenGlobals[item.Index] && g.b.WrittenGlobals[g.b.Side.Globals[i].Index]
	if global.Mutable && !global.Type.IsRef() && (item.Visibility != link.Private || t.Kind == machine.Function && written) {
		step.Globals = append(slices.Clip(step.Globals), machine.SetGlobal{Item: i, Value: g.value(t, global.Type)})
	}
}

// Mutate returns a call of t that is much like step. It tries to change what the
// sites in aim saw, by way of the arguments and of the loads in all.
func (g *Generator) Mutate(t *Target, step machine.Step, aim, all []machine.Hit) machine.Step {
	step.Args = slices.Clone(step.Args)
	for changes := 1 + g.Below(1+g.Below(4)); changes > 0; changes-- {
		var hit machine.Hit
		if len(aim) > 0 {
			hit = seeded.Pick(&g.Rand, aim)
		}
		switch choice := g.Below(16); {
		case choice < 11 && hit.Site != nil && hit.Width == 0:
			g.solve(t, &step, hit, aim, all)
		case choice < 11 && hit.Site != nil && g.mayWrite(t):
			g.feed(t, &step, hit)
		case choice == 11 && g.hasMocks:
			step.Host = g.mood(t)
		case choice == 12 && t.Kind != machine.Function || len(step.Args) == 0:
			g.setGlobal(t, &step)
		default:
			g.changeArg(t, &step, g.Below(len(step.Args)))
		}
	}
	Assume(&step)
	return step
}

// Borrow returns step with the set-up of a call that got through one of t's
// callees, and with some of that call's arguments.
func (g *Generator) Borrow(t *Target, step, callee machine.Step) machine.Step {
	step.Args, step.Pages = slices.Clone(step.Args), max(step.Pages, callee.Pages)
	step.Writes, step.Globals = slices.Concat(step.Writes, callee.Writes), slices.Concat(step.Globals, callee.Globals)
	if len(callee.Args) > 0 {
		arg, oneIn := seeded.Pick(&g.Rand, callee.Args), 1+g.Below(4)
		for i, typ := range t.Params {
			if oneIn == 4 && i < len(callee.Args) && !typ.IsRef() {
				step.Args[i] = callee.Args[i].Fit(typ)
			} else if typ == wasm.I32 && g.OneIn(oneIn) {
				step.Args[i] = arg.Fit(typ)
			}
		}
	}
	Assume(&step)
	return step
}

func (g *Generator) changeArg(t *Target, step *machine.Step, i int) {
	switch typ := t.Params[i]; {
	case typ.IsRef() || !g.OneIn(4):
		g.setArg(t, step, i, g.OneIn(3))
	case g.OneIn(2):
		step.Args[i].Low += uint64(g.Below(9)) - 4
	default:
		step.Args[i].Low ^= 1 << g.Below(64)
	}
	step.Args[i] = step.Args[i].Fit(t.Params[i])
}
