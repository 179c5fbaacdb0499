package asyncify

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// need says what rewinding must give a value, at one site.
type need uint8

const (
	unneeded need = iota
	// anything will do for a value that only goes into arguments which the callee ignores.
	anything
	exact
)

// replayer chooses where rewinding joins a call's block. The earlier that is, the more
// operands stay on the stack, and the fewer are saved: they are computed again.
type replayer struct {
	needs   []need // by value
	liveOut []bool // by value: it is live after the call
	held    []bool // by value: an instruction that is not replayed uses it
	touched []ir.Value
}

// chooseSaved lists the sites that are resumed, and what each saves.
func (x *instrumenter) chooseSaved() {
	f := x.f
	x.resumed = x.resumed[:0]
	for i := range x.sites {
		if s := &x.sites[i]; s.resumes() {
			x.resumed = append(x.resumed, s)
		}
	}
	if len(x.resumed) == 0 {
		return
	}
	x.findLive()
	n := f.NumValues()
	x.needs, x.liveOut, x.held = dense.Cleared(x.needs, n), dense.Cleared(x.liveOut, n), dense.Cleared(x.held, n)
	loops := f.Loops()
	isRef := func(v ir.Value) bool { return f.Type(v).IsRef() }
	hasNoZero := func(v ir.Value) bool { return !f.Type(v).Defaultable() }
	for _, s := range x.resumed {
		s.loop = loops.Of(s.block)
		x.chooseReplayed(s)
		s.stuck = slices.ContainsFunc(s.saved, isRef) || slices.ContainsFunc(s.ignored, hasNoZero)
		for h := s.loop; h != ir.NoBlock; h = loops.Parent(h) {
			s.stuck = s.stuck || slices.ContainsFunc(f.Params(h), hasNoZero)
		}
	}
	x.resumed = slices.DeleteFunc(x.resumed, func(s *site) bool { return s.stuck })
}

func (x *instrumenter) require(v ir.Value, n need) {
	if !x.f.IsConst(v) {
		x.needs[v], x.touched = max(x.needs[v], n), append(x.touched, v)
	}
}

func (x *instrumenter) chooseReplayed(s *site) {
	f := x.f
	for _, v := range s.live {
		x.require(v, exact)
		x.liveOut[v] = true
	}
	args := f.Args(s.call)
	for i, arg := range args {
		if s.pause == repeated || f.Op(s.call) != wasm.Call && i == len(args)-1 {
			x.require(arg, exact)
		} else {
			x.require(arg, anything)
		}
	}
	var passed wasm.Effects // of the instructions that the replayed ones move past
	for _, v := range slices.Backward(f.Insts(s.block)) {
		if v == s.call {
			continue
		}
		if operands := x.replays(v, passed); operands != unneeded {
			s.replayed, x.needs[v] = append(s.replayed, v), unneeded
			for _, arg := range f.Args(v) {
				x.require(arg, operands)
			}
			continue
		}
		passed |= f.Effects(v)
		for _, arg := range f.Args(v) {
			x.held[arg], x.touched = true, append(x.touched, arg)
		}
	}
	slices.Reverse(s.replayed)
	for _, v := range x.touched {
		switch x.needs[v] {
		case exact:
			s.saved = append(s.saved, v)
		case anything:
			s.ignored = append(s.ignored, v)
		}
		x.needs[v], x.liveOut[v], x.held[v] = unneeded, false, false
	}
	x.touched = x.touched[:0]
}

// replays returns what v needs of its operands if it is to run again, or unneeded if it is not.
func (x *instrumenter) replays(v ir.Value, passed wasm.Effects) need {
	f, wanted := x.f, x.needs[v]
	if wanted == unneeded || x.held[v] || ir.IsCall(f.Op(v)) || f.Op(v) == wasm.CatchTag || f.Op(v) == wasm.CatchAll {
		return unneeded
	}
	fresh := 0 // operands that would be saved for its sake
	for _, arg := range f.Args(v) {
		if !f.IsConst(arg) && x.needs[arg] != exact {
			fresh++
		}
	}
	// The op's own effects count: what guards it does not run again.
	effects := f.Op(v).Info().Effects
	if f.Op(v) == wasm.GlobalGet {
		effects = f.Effects(v)
	}
	switch {
	case effects == 0 && (wanted == anything || fresh == 0 || fresh == 1 && !x.liveOut[v]):
		return wanted
	case wanted == exact || !effects.Commutes(passed):
		return unneeded
	case effects == wasm.ReadsGlobal:
		return anything
	case effects == wasm.ReadsMemory|wasm.TrapMemoryBounds && (fresh == 0 || f.BlockOf(f.Arg(v, 0)) != f.BlockOf(v)):
		// Memory may have changed, but it has not shrunk: the same address cannot trap.
		return exact
	}
	return unneeded
}
