package asyncify

import (
	"cmp"
	"slices"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// site is a call after which the state is tested.
type site struct {
	call   ir.Value
	target nodeID
	pause  pause // never, for an assertion
	// block ends with the call, and test is the block that jumps on when the call has returned.
	// They differ only if the call has a handler.
	block, test ir.Block
	stuck       bool // it cannot be unwound, so a pause traps

	// Of a site that rewinding comes back to:
	loop     ir.Block   // the innermost around it
	live     []ir.Value // after the call, but for its results
	replayed []ir.Value // the instructions that run again before the call
	saved    []ir.Value // what those, the call and the code after it need
	ignored  []ir.Value // what they use only for arguments that the callee ignores
	number   int
}

func (s *site) resumes() bool { return s.pause > final && !s.stuck }

// instrumenter rewrites one function at a time.
type instrumenter struct {
	*Job
	w       *pass.Worker
	f       *ir.Func
	sites   []site
	resumed []*site
	// passes says that the function may leave without saving, so that a marker is on top when it is called again.
	passes     bool
	bail, trap ir.Block

	liveness
	replayer
	frame
	rewinder
}

// Instrument makes f able to unwind and rewind. It leaves much for a clean-up, and
// values that are undefined, so no pass but that may come before lowering.
func (j *Job) Instrument(w *pass.Worker, f *ir.Func) {
	x := pass.Scratch[instrumenter](w)
	x.Job, x.w, x.f, x.bail, x.trap = j, w, f, ir.NoBlock, ir.NoBlock
	x.findSites()
	x.chooseSaved()
	x.assignSlots()
	x.addRewinding()
	x.addUnwinding()
	x.variables.Resolve()
}

// findSites ends a block at each call that may pause.
func (x *instrumenter) findSites() {
	f := x.f
	x.sites, x.passes = x.sites[:0], false
	for _, b := range f.Blocks() {
		first := len(x.sites)
		if s, ok := x.siteAt(f.Term(b), true); ok {
			s.test = f.SplitEdge(f.Succs(b)[0])
			f.Jump(s.test, f.Split(s.test, 0))
			x.sites = append(x.sites, s)
		}
		// From the end, so that each instruction moves once.
		for i := len(f.Insts(b)) - 1; i >= 0; i-- {
			if s, ok := x.siteAt(f.Insts(b)[i], false); ok {
				f.Jump(b, f.Split(b, i+1))
				x.sites = append(x.sites, s)
			}
		}
		slices.Reverse(x.sites[first:])
	}
	for i := range x.sites {
		s := &x.sites[i]
		s.block = f.BlockOf(s.call)
		s.test = cmp.Or(s.test, s.block)
		x.passes = x.passes || s.pause == final
	}
	// A tail call that pauses for good leaves a marker too, with no test.
	x.passes = x.passes || x.nodes[f.Index()].pause == final || slices.ContainsFunc(x.nodes[f.Index()].calls, func(c call) bool {
		return c.tail && x.nodes[c.target].pause == final
	})
}

func (x *instrumenter) siteAt(v ir.Value, caught bool) (s site, ok bool) {
	f := x.f
	if !ir.IsCall(f.Op(v)) {
		return s, false
	}
	s = site{call: v, target: x.graph.target(f.Instr(v))}
	if x.rewrites(nodeID(f.Index())) && x.mayPause(f.Index(), s.target) {
		s.pause, s.stuck = x.pauseAt(s.target, caught), !defaultable(f.Results())
	}
	return s, s.pause != never || x.Asserts
}

// addUnwinding tests the state after each call.
func (x *instrumenter) addUnwinding() {
	f := x.f
	save, before := x.addSaving(), ir.NoValue
	if x.Asserts && !x.rewrites(nodeID(f.Index())) {
		// Code may run while the stack unwinds. It must only not see that begin.
		before = f.Make(getGlobal(x.runtime.state), wasm.I32)
		f.SetInsts(ir.Entry, slices.Insert(slices.Clone(f.Insts(ir.Entry)), 0, before))
	}
	for i := range x.sites {
		s := &x.sites[i]
		next, leave, args := f.To(f.Succs(s.test)[0]), save, []ir.Value(nil)
		switch {
		case s.pause == never:
			leave = x.trapBlock()
		case s.stuck:
			leave, x.stuck[f.Index()] = x.trapBlock(), true
			x.w.Count("asyncify/call that cannot pause")
		case s.pause == final:
			leave = x.bailBlock()
			x.w.Count("asyncify/call that is left for good")
		default:
			args = x.savedArgs(s)
			x.w.Count("asyncify/call that is resumed")
		}
		switch pos := f.Instr(s.call).Pos; {
		case leave == x.bail && len(f.Insts(next)) == 0 && f.TermOp(next) == wasm.Return:
		case s.pause != never && !x.nodes[s.target].returns:
			f.Jump(s.test, leave, args...)
		default:
			state := x.state(s.test, pos)
			if before != ir.NoValue {
				state = f.Emit(s.test, wasm.Instr{Op: wasm.I32Ne, Pos: pos}, wasm.I32, state, before)
			}
			x.branch(s.test, state, pos, leave, args, next)
		}
	}
}

func (x *instrumenter) state(b ir.Block, pos uint32) ir.Value {
	in := getGlobal(x.runtime.state)
	in.Pos = pos
	return x.f.Emit(b, in, wasm.I32)
}

// branch ends b with a test that seldom holds.
func (x *instrumenter) branch(b ir.Block, cond ir.Value, pos uint32, seldom ir.Block, args []ir.Value, mostly ir.Block) {
	f := x.f
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: pos}, 0, cond))
	f.AddEdge(b, seldom, args...)
	f.AddEdge(b, mostly)
}

// bailBlock returns the block that leaves the function with results that nobody reads.
func (x *instrumenter) bailBlock() ir.Block {
	if f := x.f; x.bail == ir.NoBlock {
		var zeros []ir.Value
		for _, t := range f.Results() {
			zeros = append(zeros, f.Const(wasm.Zero(t)))
		}
		x.bail = f.NewBlock(ir.NoBlock)
		f.SetTerm(x.bail, f.Make(op(wasm.Return), 0, zeros...))
	}
	return x.bail
}

func (x *instrumenter) trapBlock() ir.Block {
	if f := x.f; x.trap == ir.NoBlock {
		x.trap = f.NewBlock(ir.NoBlock)
		f.SetTerm(x.trap, f.Make(op(wasm.Unreachable), 0))
	}
	return x.trap
}
