package lower

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/wasm"
)

type scopeState struct {
	// landing names the place that falling out of the scope leads to. Scopes
	// of one type that end together have the same landing: the outermost of them.
	landing scopeID
	// Of a landing: the scope that branches to it should name, if one is open. A
	// block is the last choice, since a block that nothing names can go.
	block, other scopeID
	forward      scopeID // the scope that a br just after this one's end names
	named        bool
	depth        uint32
}

// tidy removes the branches, scopes and accesses that turned out not to be needed.
func (e *emitter) tidy() {
	const rounds = 3
	for range rounds {
		e.states = dense.Cleared(e.states, len(e.scopes))
		e.mergeLabels()
		if !e.peephole() {
			return
		}
	}
}

// mergeLabels sweeps backwards. It makes scopes that end together share a label,
// and turns each br to the next instruction into a nop.
func (e *emitter) mergeLabels() {
	landing, forward := noScope, noScope
	for i := len(e.code.Instrs) - 1; i >= 0; i-- {
		in := &e.code.Instrs[i]
		if in.Op == wasm.Return {
			in.Op, in.A = wasm.Br, uint32(functionScope)
		}
		id := scopeID(in.Bits)
		switch in.Op {
		case wasm.End, wasm.Delegate:
			e.enterLanding(id, landing, forward)
			landing, forward = e.states[id].landing, noScope
			continue
		case wasm.Else, wasm.CatchTag, wasm.CatchAll:
			landing, forward = e.states[id].landing, noScope
			continue
		case wasm.Br:
			if target := &e.states[in.A]; target.landing == landing && e.scopes[in.A].op != wasm.Loop {
				in.Op = wasm.Nop
				continue
			}
			in.A = e.relabel(in.A)
			landing, forward = noScope, scopeID(in.A)
			continue
		case wasm.BrIf:
			in.A = e.relabel(in.A)
		case wasm.BrTable:
			for j, label := range e.code.Targets(*in) {
				e.code.Targets(*in)[j] = wasm.LabelIdx(e.relabel(uint32(label)))
			}
		case wasm.If, wasm.Try, wasm.TryTable:
			if state := &e.states[e.states[id].landing]; state.other == id {
				state.other = noScope
			}
			for j, clause := range e.code.Clauses(*in) {
				e.code.Clauses(*in)[j].Label = wasm.LabelIdx(e.relabel(uint32(clause.Label)))
			}
		}
		landing, forward = noScope, noScope
	}
}

func (e *emitter) enterLanding(id, landing, forward scopeID) {
	s, state := &e.scopes[id], &e.states[id]
	if landing == noScope || e.scopes[landing].result != s.result {
		landing = id
	}
	state.landing = landing
	if forward != noScope && s.result == 0 && e.scopes[forward].result == 0 {
		state.forward = forward
	}
	switch place := &e.states[landing]; {
	case s.op == wasm.Block && place.block == noScope:
		place.block = id
	case s.op != wasm.Block && s.op != wasm.Loop && place.other == noScope:
		place.other = id
	}
}

// relabel returns the best name for the target of a branch to label.
func (e *emitter) relabel(label uint32) uint32 {
	id := scopeID(label)
	if place := &e.states[e.states[id].landing]; e.scopes[id].op != wasm.Loop {
		switch {
		case place.forward != noScope:
			id = place.forward
		case place.other != noScope:
			id = place.other
		case place.block != noScope:
			id = place.block
		}
	}
	e.states[id].named = true
	return uint32(id)
}

// peephole sweeps forwards, and reports whether another round may find more.
func (e *emitter) peephole() (again bool) {
	code := e.code.Instrs
	out := code[:0]
	for _, in := range code {
		var last wasm.Instr
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch in.Op {
		case wasm.Nop:
			continue
		case wasm.Block, wasm.End:
			if e.scopes[in.Bits].op == wasm.Block && !e.states[in.Bits].named {
				continue
			}
			if in.Op == wasm.End && e.scopes[in.Bits].op == wasm.If {
				before := len(out)
				out = e.closeIf(out, in)
				again = again || len(out) < before
				continue
			}
		case wasm.Else:
			if last.Op == wasm.If && len(out) > 1 && e.scopes[in.Bits].result == 0 && e.invert(&out) {
				continue
			}
		case wasm.Br, wasm.Unreachable:
			if endsFlow(last.Op) {
				again = true
				continue
			}
			if in.Op == wasm.Br && in.A == uint32(functionScope) {
				in.Op, in.A = wasm.Return, 0
			}
		case wasm.LocalGet, wasm.LocalSet, wasm.LocalTee, wasm.Drop:
			if joinAccesses(&out, last, in) {
				continue
			}
		}
		out = append(out, in)
	}
	e.code.Instrs = out
	return again
}

// closeIf appends the end of an if, or gives the if a shorter form.
func (e *emitter) closeIf(out []wasm.Instr, end wasm.Instr) []wasm.Instr {
	if e.scopes[end.Bits].result != 0 {
		return append(out, end)
	}
	if dense.Last(out).Op == wasm.Else {
		dense.Pop(&out)
	}
	last := len(out) - 1
	if out[last].Op == wasm.If {
		return append(out[:last], wasm.Instr{Op: wasm.Drop})
	}
	target := scopeID(out[last].A)
	if out[last].Op == wasm.Return {
		target = functionScope
	} else if out[last].Op != wasm.Br {
		return append(out, end)
	}
	if test := &out[last-1]; test.Op == wasm.If && e.scopes[target].result == 0 && uint64(target) != end.Bits && !e.scopes[end.Bits].staysIf {
		*test = wasm.Instr{Op: wasm.BrIf, A: uint32(target), Small: test.Small, Pos: test.Pos}
		return out[:last]
	}
	return append(out, end)
}

// invert turns round the test of the if that ends *out, where that costs nothing.
func (e *emitter) invert(out *[]wasm.Instr) bool {
	last := len(*out) - 1
	test, cond := &(*out)[last], &(*out)[last-1]
	inverse, ok := fold.Inverse(cond.Op)
	if cond.Op != wasm.I32Eqz && !ok {
		return false
	}
	test.Small = uint8(test.Hint().Inverse())
	if cond.Op == wasm.I32Eqz {
		*out = slices.Delete(*out, last-1, last)
	} else {
		cond.Op = inverse
	}
	return true
}

// joinAccesses folds in into last, which ends *out, if the two can be written shorter.
func joinAccesses(out *[]wasm.Instr, last, in wasm.Instr) bool {
	same := last.A == in.A
	switch {
	case last.Op == wasm.LocalSet && in.Op == wasm.LocalGet && same:
		dense.Last(*out).Op = wasm.LocalTee
	case last.Op == wasm.LocalTee && (in.Op == wasm.Drop || in.Op == wasm.LocalSet && same):
		dense.Last(*out).Op = wasm.LocalSet
	case last.Op == wasm.LocalGet && (in.Op == wasm.Drop || in.Op == wasm.LocalSet && same):
		dense.Pop(out)
	default:
		return (last.Op == wasm.LocalGet || last.Op == wasm.LocalTee) && in.Op == wasm.LocalTee && same
	}
	return true
}
