package asyncify

import (
	"errors"
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/lift"
	"wopt/passes/pass"
	"wopt/wasm"
)

// pause is the most that a pause below a call asks of the caller.
type pause uint8

const (
	never pause = iota
	// final is a pause after which the callee cannot return, as in a panic that prints.
	// The caller leaves without saving its frame, since nothing will come back to it.
	final
	// resumed is a pause in an instrumented function, which restores its own parameters.
	resumed
	// repeated is a pause in any other callee. That one is called again with the same arguments.
	repeated
)

// node is what the survey finds of a function, or of a kind of indirect call.
type node struct {
	pause pause
	// because is the callee that first gave the node a pause.
	because nodeID
	calls   []call
	// returns says that a call may return when nothing pauses.
	returns bool
	// entered says that rewinding may call the function.
	entered bool
	// marker, if not zero, is a negative number that the function leaves on top of its frame.
	// A rewinding that finds it there goes straight to this function, past the frames that were not saved.
	marker int32
}

// call is a call that may lead to a pause.
type call struct {
	target            nodeID
	caught, tail      bool // it has a handler in its function; it is a tail call
	functionMayReturn bool
}

// pauseAt returns what a call asks of the function that makes it. A frame with a handler is always needed again.
func (j *Job) pauseAt(target nodeID, caught bool) pause {
	if p := j.nodes[target].pause; p != final || !caught {
		return p
	}
	return resumed
}

// mayPause reports whether the options let a call from f to target pause.
func (j *Job) mayPause(f wasm.FuncIdx, target nodeID) bool {
	g := j.graph
	return g.pauses[target] || !g.isFunc(target) && g.reaches[target] && j.lists.names(&g.m.Funcs[f])
}

type surveyor struct {
	f       ir.Func
	lifter  lift.Lifter
	returns []bool // by block: a return can be reached from it
	work    []ir.Block
}

func (j *Job) survey(c *pass.Context, m *wasm.Module) error {
	g, ssa := j.graph, ir.NewModule(m, c.Features)
	j.nodes = slices.Repeat([]node{{returns: true}}, g.size())
	tooLarge := make([]bool, len(m.Funcs))
	err := c.ForEach(len(m.Funcs), func(w *pass.Worker, i int) error {
		if !g.instruments(nodeID(i)) {
			return nil
		}
		s := pass.Scratch[surveyor](w)
		err := s.lifter.Lift(&s.f, ssa, wasm.FuncIdx(i))
		if tooLarge[i] = errors.Is(err, ir.ErrTooLarge); tooLarge[i] {
			w.DropScratch()
			return nil
		}
		if err == nil {
			s.function(j, &j.nodes[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	if f := slices.Index(tooLarge, true); f >= 0 {
		return refuse("%s is too large for SSA form; if no pause comes while it runs, put it in asyncify-removelist", describe(m, wasm.FuncIdx(f)))
	}
	j.propagate()
	return j.settle()
}

func (s *surveyor) function(j *Job, n *node) {
	f := &s.f
	s.findReturns()
	n.returns = s.returns[ir.Entry]
	note := func(b ir.Block, v ir.Value, caught bool) {
		if op := f.Op(v); ir.IsCall(op) || ir.IsTailCall(op) {
			if target := j.graph.target(f.Instr(v)); j.mayPause(f.Index(), target) {
				n.calls = append(n.calls, call{target, caught, ir.IsTailCall(op), s.returns[b]})
			}
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			note(b, v, false)
		}
		note(b, f.Term(b), f.Unwind(b) != ir.NoEdge)
	}
}

func (s *surveyor) findReturns() {
	f := &s.f
	s.returns = dense.Cleared(s.returns, f.NumBlocks())
	for _, b := range f.Blocks() {
		if op := f.TermOp(b); op == wasm.Return || ir.IsTailCall(op) {
			s.returns[b], s.work = true, append(s.work, b)
		}
	}
	for len(s.work) > 0 {
		for _, e := range f.Preds(dense.Pop(&s.work)) {
			if from := f.From(e); !s.returns[from] {
				s.returns[from], s.work = true, append(s.work, from)
			}
		}
	}
}

// propagate gives each node the least pause that its calls allow. It goes breadth first, so that explanations are short.
func (j *Job) propagate() {
	g := j.graph
	type use struct {
		caller nodeID
		call
	}
	var uses dense.Groups[nodeID, use]
	var queue []nodeID
	raise := func(n nodeID, to pause, because nodeID) {
		if x := &j.nodes[n]; x.pause < to {
			if x.pause == never {
				x.because = because
			}
			x.pause, queue = to, append(queue, n)
		}
	}
	for n := range nodeID(len(j.nodes)) {
		for _, c := range j.nodes[n].calls {
			uses.Add(c.target, use{n, c})
		}
		// What is not instrumented may still hand a pause on, as a thunk does.
		if n == g.unknown() || g.isFunc(n) && g.reaches[n] && !g.instruments(n) {
			raise(n, repeated, n)
		}
	}
	uses.Seal(len(j.nodes))
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		for _, caller := range g.callers.Of(n) {
			if !g.isFunc(caller) {
				raise(caller, j.nodes[n].pause, n)
			}
		}
		for _, u := range uses.Of(n) {
			// A marked function is called with zeros, which not every type has.
			if j.pauseAt(n, u.caught) > final && (u.functionMayReturn || !defaultable(g.m.FuncType(wasm.FuncIdx(u.caller)).Params)) {
				raise(u.caller, resumed, n)
			} else {
				raise(u.caller, final, n)
			}
		}
	}
}

func defaultable(types []wasm.ValType) bool {
	return !slices.ContainsFunc(types, func(t wasm.ValType) bool { return !t.Defaultable() })
}

// settle finds the functions that rewinding enters, and gives out the markers.
func (j *Job) settle() error {
	g := j.graph
	for f, escapes := range g.escaping {
		j.nodes[f].entered = escapes
	}
	for f := range g.funcs {
		n := &j.nodes[f]
		for _, c := range n.calls {
			at := j.pauseAt(c.target, c.caught)
			if c.tail && at > final {
				return refuse("%s makes a tail call that may pause; compile without tail calls, or narrow asyncify-imports", describe(g.m, wasm.FuncIdx(f)))
			}
			if at > final {
				n.entered, j.nodes[c.target].entered = true, true
			}
			if at > final && n.pause == final && n.marker == 0 {
				j.runtime.marked = append(j.runtime.marked, wasm.FuncIdx(f))
				n.marker = -int32(len(j.runtime.marked))
			}
		}
	}
	// A caller that is not instrumented runs again from its start, and so makes its calls again.
	// Kinds of indirect call come last, when all their callers have been seen.
	for n := range nodeID(len(j.nodes)) {
		if g.isFunc(n) && !g.instruments(n) || !g.isFunc(n) && (j.nodes[n].entered || j.IgnoreIndirect) {
			for _, callee := range g.callees.Of(n) {
				j.nodes[callee].entered = true
			}
		}
	}
	return nil
}

// rewrites reports whether the function gets code to unwind.
func (j *Job) rewrites(f nodeID) bool { return j.graph.instruments(f) && j.nodes[f].pause != never }

// watches reports whether the function gets assertions.
func (j *Job) watches(f nodeID) bool {
	return j.Asserts && j.graph.roles[f] == ordinary && len(j.graph.callees.Of(f)) > 0
}
