package jumpthread

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// maxUnfolds bounds the branches made from the selects on one edge.
const maxUnfolds = 32

// web is the parameters through which a state reaches its tests.
type web struct {
	params []ir.Value
	holds  dense.Stamps[ir.Value] // the parameters, and what lies between them
	// counts lets a state be computed from the last. Without a table that is
	// nearly always a loop counter, and threading it would unroll the loop.
	counts       bool
	chosenInLoop bool // some edge inside a loop passes a constant
	live         map[liveState]struct{}
	work         []ir.Value
	pending      []ir.Block
}

// liveState says that a parameter's value on entry to a block may yet decide a test.
type liveState struct {
	block ir.Block
	param ir.Value
}

// gatherWeb walks back from state, through the parameters that within accepts.
func (m *machine) gatherWeb(state ir.Value, within func(param ir.Value) bool) {
	f, w := m.f, &m.web
	w.params, w.chosenInLoop = w.params[:0], false
	w.holds.Reset()
	for w.work = append(w.work[:0], state); len(w.work) > 0 && m.steps > 0; m.steps-- {
		v := dense.Pop(&w.work)
		b := f.BlockOf(v)
		if w.holds.Has(v) || b == ir.NoBlock {
			continue
		}
		if f.Op(v) != ir.OpParam {
			w.holds.Add(v)
			if _, yes, no, ok := choice(f, v); ok {
				w.work = append(w.work, yes, no)
			} else if w.counts {
				w.work = append(w.work, source(f, v))
			}
			continue
		}
		if within(v) {
			w.holds.Add(v)
			w.params = append(w.params, v)
			m.followEdges(v)
		}
	}
}

func (m *machine) followEdges(p ir.Value) {
	f, w := m.f, &m.web
	b := f.BlockOf(p)
	for _, e := range f.Preds(b) {
		arg, from := f.EdgeArg(e, f.ParamIndex(p)), f.From(e)
		w.work = append(w.work, arg)
		if !w.chosenInLoop && m.isOriginal(from) && m.isOriginal(b) && m.loops.Of(b) != ir.NoBlock && m.loops.Contains(m.loops.Of(b), from) {
			w.chosenInLoop = mayBeConstant(f, arg, maxChain) || w.counts && source(f, arg) != arg && m.web.holds.Has(source(f, arg))
		}
	}
}

func (w *web) hasParam(f *ir.Func, v ir.Value) bool { return w.holds.Has(v) && f.Op(v) == ir.OpParam }

// choice sees v as "condition ? yes : no": a select, or arithmetic on a truth value.
func choice(f *ir.Func, v ir.Value) (condition, yes, no ir.Value, ok bool) {
	if op := f.Op(v); op == wasm.Select || op == wasm.SelectT {
		return f.Arg(v, 2), f.Arg(v, 0), f.Arg(v, 1), true
	}
	for at, left := v, maxChain; left > 0; left-- {
		whenTrue, whenFalse, ok := twoValues(f, at)
		if ok {
			a := derive(f, v, at, whenTrue)
			b := derive(f, v, at, whenFalse)
			if condition = at; f.Op(at) == wasm.Select {
				condition = f.Arg(at, 2)
			}
			return condition, f.Int(f.Type(v), a), f.Int(f.Type(v), b), true
		}
		if at, ok = soleInput(f, at); !ok {
			break
		}
	}
	return ir.NoValue, ir.NoValue, ir.NoValue, false
}

// twoValues returns the only values of a comparison, of a test of one bit, or of a select of constants.
func twoValues(f *ir.Func, v ir.Value) (whenTrue, whenFalse uint64, ok bool) {
	switch op := f.Op(v); {
	case op >= wasm.I32Eqz && op <= wasm.F64Ge:
		return 1, 0, true
	case op == wasm.I32And:
		mask, ok := f.IntValue(f.Arg(v, 1))
		return mask, 0, ok && mask&(mask-1) == 0
	case op == wasm.Select:
		a, ok := f.IntValue(f.Arg(v, 0))
		b, ok2 := f.IntValue(f.Arg(v, 1))
		return a, b, ok && ok2
	}
	return 0, 0, false
}

func mayBeConstant(f *ir.Func, v ir.Value, depth int) bool {
	if f.IsConst(v) {
		return true
	}
	_, yes, no, ok := choice(f, v)
	return ok && depth > 0 && (mayBeConstant(f, yes, depth-1) || mayBeConstant(f, no, depth-1))
}

// unfolding remembers an edge as it was before a branch was put on it.
type unfolding struct {
	edge ir.Edge
	fork ir.Block
	args []ir.Value
}

// unfoldChoices gives each constant that a select passes into the web an edge
// of its own. The select stays where it is, and dies if nothing else uses it.
func (m *machine) unfoldChoices() {
	f := m.f
	m.undo = m.undo[:0]
	var edges []ir.Edge
	for _, p := range m.web.params {
		for _, first := range append([]ir.Edge(nil), f.Preds(f.BlockOf(p))...) {
			if !m.inside.Has(f.From(first)) || !f.Branches(f.From(first)) {
				continue
			}
			edges = append(edges[:0], first)
			for i := 0; i < len(edges) && i < 2*maxUnfolds; i++ {
				if arg := f.EdgeArg(edges[i], f.ParamIndex(p)); !f.IsConst(arg) && mayBeConstant(f, arg, maxChain) {
					edges = append(edges, f.Succs(m.unfold(edges[i], arg))...)
				}
			}
		}
	}
}

func (m *machine) unfold(e ir.Edge, chosen ir.Value) ir.Block {
	f := m.f
	condition, yes, no, _ := choice(f, chosen)
	fork := f.NewBlock(f.From(e))
	f.SetTerm(fork, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: f.Instr(chosen).Pos}, 0, condition))
	args := append([]ir.Value(nil), f.EdgeArgs(e)...)
	for side, value := range []ir.Value{yes, no} {
		out := f.AddEdge(fork, f.To(e), args...)
		for i, arg := range args {
			if arg == chosen {
				f.SetEdgeArg(out, i, value)
			} else if f.Op(arg) == wasm.Select && f.Arg(arg, 2) == condition {
				f.SetEdgeArg(out, i, f.Arg(arg, side))
			}
		}
	}
	f.Redirect(e, fork)
	m.undo = append(m.undo, unfolding{e, fork, args})
	m.inside.Add(fork)
	m.blocks = append(m.blocks, fork)
	return fork
}

// refold undoes unfoldChoices.
func (m *machine) refold() {
	f := m.f
	for len(m.undo) > 0 {
		u := dense.Pop(&m.undo)
		f.Redirect(u.edge, f.To(f.Succs(u.fork)[0]), u.args...)
		f.SetTerm(u.fork, f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
	}
}

// stateIn returns the parameter of the web that alone decides v, or NoValue.
func (m *machine) stateIn(v ir.Value) ir.Value {
	if v = source(m.f, v); m.web.hasParam(m.f, v) {
		return v
	}
	return ir.NoValue
}

// passedState is stateIn for an argument to a parameter of the web.
func (m *machine) passedState(arg ir.Value) ir.Value {
	if state := m.stateIn(arg); state == arg || m.web.counts {
		return state
	}
	return ir.NoValue
}

// testedState returns the parameter of the web that decides where b goes, or NoValue.
func (m *machine) testedState(b ir.Block) ir.Value {
	if op := m.f.TermOp(b); op != wasm.BrIf && op != wasm.BrTable {
		return ir.NoValue
	}
	return m.stateIn(m.f.Arg(m.f.Term(b), 0))
}

// findLiveStates finds where each parameter of the web still matters. Elsewhere
// blocks need no copy for each of its values.
func (m *machine) findLiveStates() {
	f, w := m.f, &m.web
	w.live, w.work = map[liveState]struct{}{}, w.work[:0] // a search that ran out of steps leaves work behind
	for _, b := range m.blocks {
		m.markLive(m.testedState(b), b)
	}
	for len(w.work) > 0 {
		p := dense.Pop(&w.work)
		for _, e := range f.Preds(f.BlockOf(p)) {
			if m.inside.Has(f.From(e)) {
				m.markLive(m.passedState(f.EdgeArg(e, f.ParamIndex(p))), f.From(e))
			}
		}
	}
}

// markLive records a use of p in b. If that makes p live where it is defined, p joins the work list.
func (m *machine) markLive(p ir.Value, b ir.Block) {
	if p == ir.NoValue {
		return
	}
	f, w := m.f, &m.web
	for w.pending = append(w.pending[:0], b); len(w.pending) > 0 && m.steps > 0; m.steps-- {
		b := dense.Pop(&w.pending)
		if !m.inside.Has(b) || w.isLive(p, b) {
			continue
		}
		if w.live[liveState{b, p}] = struct{}{}; b == f.BlockOf(p) {
			w.work = append(w.work, p)
			continue
		}
		for _, e := range f.Preds(b) {
			w.pending = append(w.pending, f.From(e))
		}
	}
}

func (w *web) isLive(p ir.Value, b ir.Block) bool {
	_, live := w.live[liveState{b, p}]
	return live
}
