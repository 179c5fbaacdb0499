package ir

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// Variable is a name that holds different values at different places.
type Variable uint32

// Variables turns assignments into SSA form. Declare the variables, record
// their definitions and uses in any order, finish the graph, then call Resolve.
// It adds parameters only where a variable is live and its values meet.
type Variables struct {
	f     *Func
	decls []declaration
	defs  dense.Groups[Variable, assignment]
	uses  dense.Groups[Variable, assignment]
	state []variableState // by block
	marks dense.Marks
	live  []uint32 // places in reverse postorder
	work  []Block
}

type declaration struct {
	typ   wasm.ValType
	local Local
}

type assignment struct {
	block Block
	value Value
}

// variableState is one variable's state in one block. Stamps say which variable's.
type variableState struct {
	defStamp, liveStamp Variable
	out, in             Value
	merges              bool
}

// Reset starts afresh on f.
func (s *Variables) Reset(f *Func) {
	s.f, s.decls = f, append(s.decls[:0], declaration{})
	s.defs.Reset()
	s.uses.Reset()
}

// Declare returns a new variable, which is never zero. It holds t's zero value on entry to the function.
func (s *Variables) Declare(t wasm.ValType, local Local) Variable {
	s.decls = append(s.decls, declaration{t, local})
	return Variable(len(s.decls) - 1)
}

// Define says that x holds v at the end of b. A later call for the same block wins.
func (s *Variables) Define(x Variable, b Block, v Value) { s.defs.Add(x, assignment{b, v}) }

// Use returns a stand-in for what x holds on entry to b. Resolve replaces it.
func (s *Variables) Use(x Variable, b Block) Value {
	v := s.f.Make(wasm.Instr{Op: opPending}, s.decls[x].typ)
	s.uses.Add(x, assignment{b, v})
	return v
}

// Resolve removes unreachable blocks, and replaces every stand-in in the others.
func (s *Variables) Resolve() {
	s.f.RemoveUnreachable()
	s.defs.Seal(len(s.decls))
	s.uses.Seal(len(s.decls))
	s.state = dense.Cleared(s.state, s.f.NumBlocks())
	s.marks.Reset(s.f.NumBlocks())
	dom := s.f.Dominators()
	for x := Variable(1); int(x) < len(s.decls); x++ {
		if len(s.uses.Of(x)) > 0 {
			s.resolve(x, dom)
		}
	}
}

func (s *Variables) resolve(x Variable, dom *Dominators) {
	f, defs := s.f, s.defs.Of(x)
	only := NoBlock // the block of every definition, if there is one
	for i, def := range defs {
		s.state[def.block].defStamp, s.state[def.block].out = x, def.value
		if i == 0 {
			only = def.block
		} else if def.block != only {
			only = NoBlock
		}
	}
	for _, use := range s.uses.Of(x) {
		switch {
		case f.Removed(use.block):
		case use.block != only && dom.Dominates(only, use.block):
			f.forward[use.value] = s.state[only].out
		default:
			s.markLive(x, use.block, dom)
		}
	}
	s.live = s.marks.Drain(s.live[:0])
	for s.propagate(x) {
	}
	for _, place := range s.live {
		if b := f.order[place]; s.state[b].merges {
			for _, e := range f.Preds(b) {
				f.AddEdgeArg(e, s.atEnd(x, f.From(e)))
			}
		}
	}
	for _, use := range s.uses.Of(x) {
		if !f.Removed(use.block) && f.forward[use.value] == NoValue {
			f.forward[use.value] = s.state[use.block].in
		}
	}
	f.replaced = true
}

func (s *Variables) markLive(x Variable, b Block, dom *Dominators) {
	for s.work = append(s.work, b); len(s.work) > 0; {
		b := dense.Pop(&s.work)
		state := &s.state[b]
		if state.liveStamp == x {
			continue
		}
		state.liveStamp, state.in, state.merges = x, NoValue, false
		s.marks.Add(dom.place[b])
		for _, e := range s.f.Preds(b) {
			if from := s.f.From(e); s.state[from].defStamp != x {
				s.work = append(s.work, from)
			}
		}
	}
}

// atEnd returns what x holds at the end of b, or NoValue if that is not known yet.
func (s *Variables) atEnd(x Variable, b Block) Value {
	if state := &s.state[b]; state.defStamp == x {
		return s.f.Resolve(state.out)
	}
	return s.state[b].in
}

// propagate sweeps the live blocks once, and reports whether another sweep is
// needed. A back edge is ignored until its value is known, so a loop that
// leaves the variable alone gets no parameter.
func (s *Variables) propagate(x Variable) (again bool) {
	const edgesPerArg = 8 // to look at an edge is far cheaper than to carry an argument through the pipeline
	f, edges := s.f, 0
	defer func() { f.spend(edges / edgesPerArg) }()
	for _, place := range s.live {
		b := f.order[place]
		state := &s.state[b]
		if state.merges {
			continue
		}
		edges += len(f.Preds(b))
		var in Value
		if b == Entry {
			in = f.Const(wasm.Zero(s.decls[x].typ))
		}
		for _, e := range f.Preds(b) {
			switch v := s.atEnd(x, f.From(e)); {
			case v == NoValue:
				again = true
			case in == NoValue:
				in = v
			case v != in:
				state.merges = true
			}
		}
		if state.merges {
			in = f.AddParam(b, s.decls[x].typ)
			f.SetLocal(in, s.decls[x].local)
		}
		again = again || state.in != NoValue && state.in != in
		state.in = in
	}
	return again
}
