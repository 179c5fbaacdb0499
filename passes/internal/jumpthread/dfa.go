package jumpthread

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// machineRounds lets machines that are nested in each other be threaded in turn.
	machineRounds = 2
	// The search may take baseSteps, and stepsPerValue for each value of the function.
	baseSteps     = 20_000
	stepsPerValue = 4
	// untangleSteps is what it may take besides to make one plan reducible.
	untangleSteps = 400_000
)

// DFA threads state machines: loops that switch on a value, by a table or
// by tests, where the value is often a constant chosen in the previous iteration. The
// blocks between a choice and the switch are copied for each state, and each
// copy goes straight to its arm.
//
//	top(s): ...; br_table s, a, b         top0: ...; br a     a: br top1
//	a: br top(1)                    =>    top1: ...; br b     b: br_if c, top0, top1
//	b: br top(c ? 0 : 1)
//
// The new graph is planned, made reducible and priced before the function changes.
func DFA(w *pass.Worker, f *ir.Func) {
	pass.Scratch[hint.Func](w).Threaded = true
	m := pass.Scratch[machine](w)
	m.w, m.f, m.steps = w, f, baseSteps+stepsPerValue*f.NumValues()
	m.size = f.Module().Summary(f.Index()).Size
	for range machineRounds {
		if len(f.Loops().Headers()) == 0 || !m.round() {
			return
		}
	}
}

// machine works from the loops as they were when the round began.
type machine struct {
	w      *pass.Worker
	f      *ir.Func
	loops  *ir.Loops
	steps  int
	size   int // of the function, in bytes
	cloner ir.Cloner
	tests  []ir.Block
	done   []bool // by original block: it is in a loop that was rewritten
	seen   []bool // by value: it was in an earlier web

	header ir.Block
	blocks []ir.Block // of the loop
	inside dense.Stamps[ir.Block]
	web    web
	undo   []unfolding
	plan   plan
}

func (m *machine) round() (changed bool) {
	f := m.f
	m.loops = f.Loops()
	m.done, m.seen = dense.Cleared(m.done, f.NumBlocks()), dense.Cleared(m.seen, f.NumValues())
	m.cloner.Reset(f)
	m.tests = m.tests[:0]
	for _, op := range []wasm.Op{wasm.BrTable, wasm.BrIf} {
		for _, b := range f.Blocks() {
			if f.TermOp(b) == op && m.loops.Of(b) != ir.NoBlock {
				m.tests = append(m.tests, b)
			}
		}
	}
	for _, b := range m.tests {
		state := source(f, f.Arg(f.Term(b), 0))
		if m.steps > 0 && !m.done[b] && f.Op(state) == ir.OpParam && int(state) < len(m.seen) && !m.seen[state] {
			changed = m.tryLoopsAround(b, state) || changed
		}
	}
	if changed {
		m.cloner.Finish()
	}
	return changed
}

// tryLoopsAround tries each loop that carries the state tested in b, the outermost first.
func (m *machine) tryLoopsAround(b ir.Block, state ir.Value) bool {
	m.web.counts = m.f.TermOp(b) == wasm.BrTable
	m.gatherWeb(state, func(p ir.Value) bool {
		b := m.f.BlockOf(p)
		return int(p) < len(m.seen) && !m.seen[p] && m.loops.Of(b) != ir.NoBlock
	})
	var headers []ir.Block
	for _, p := range m.web.params {
		m.seen[p] = true
		if h := m.f.BlockOf(p); m.loops.Of(h) == h && m.loops.Contains(h, b) && !slices.Contains(headers, h) && !m.resumes(h) {
			headers = append(headers, h)
		}
	}
	if !m.web.chosenInLoop {
		return false
	}
	slices.SortFunc(headers, func(x, y ir.Block) int { return m.loops.Depth(x) - m.loops.Depth(y) })
	return slices.ContainsFunc(headers, func(h ir.Block) bool { return m.steps > 0 && m.try(h, state) })
}

// resumes reports whether h is a hub with an unknown first selector, whose
// other edges are all plain jumps. Dispatch has done what can be done for it.
func (m *machine) resumes(h ir.Block) bool {
	f := m.f
	selector := selectorOf(f, h)
	if selector == ir.NoValue {
		return false
	}
	unknown, choices := false, false
	for _, e := range f.Preds(h) {
		switch arg, from := f.EdgeArg(e, f.ParamIndex(selector)), f.From(e); {
		case f.IsConst(arg):
		case m.isOriginal(from) && m.loops.Contains(h, from):
			choices = true
		default:
			unknown = true
		}
	}
	return unknown && !choices
}

func (m *machine) isOriginal(b ir.Block) bool { return int(b) < len(m.done) }

func (m *machine) try(header ir.Block, state ir.Value) bool {
	if !m.gatherLoop(header) {
		return false
	}
	before := 0
	for _, b := range m.blocks {
		before += m.f.BlockSize(b)
	}
	m.gatherWeb(state, func(p ir.Value) bool { return m.inside.Has(m.f.BlockOf(p)) })
	m.unfoldChoices()
	m.findLiveStates()
	if reason := m.price(before); reason != "" {
		m.w.Explain("state machine in a loop of %d bytes not threaded: %s", before, reason)
		m.refold()
		return false
	}
	m.w.Explain("state machine threaded: %d tests go, and its loop of %d bytes takes %d", m.plan.tables+m.plan.tests, before, m.plan.size)
	m.w.Count("machines/threaded")
	for range m.undo {
		m.w.Count("machines/unfolded")
	}
	m.realize()
	m.size += m.plan.size - before
	for _, b := range m.blocks {
		if m.isOriginal(b) {
			m.done[b] = true
		}
	}
	return true
}

// gatherLoop lists the blocks of the loop, and reports whether they are as the round found them.
func (m *machine) gatherLoop(header ir.Block) bool {
	f := m.f
	m.header, m.blocks = header, append(m.blocks[:0], header)
	m.inside.Reset()
	m.inside.Add(header)
	for i := 0; i < len(m.blocks); i++ {
		b := m.blocks[i]
		if m.steps -= 1 + len(f.Insts(b)); m.done[b] {
			return false
		}
		for _, e := range f.Succs(b) {
			switch to := f.To(e); {
			case !m.isOriginal(to):
				return false
			case m.loops.Contains(header, to) && !m.inside.Has(to):
				m.inside.Add(to)
				m.blocks = append(m.blocks, to)
			}
		}
	}
	return true
}

// maxGrowth bounds what threading adds to one loop, in bytes.
const maxGrowth = 32 << 10

// price plans the threaded loop, and says why it does not pay, or nothing if it does.
func (m *machine) price(before int) (reason string) {
	p := &m.plan
	if !m.explore() {
		return "it has too many states"
	}
	if p.tables+p.tests == 0 {
		return "no state is known at a test"
	}
	policy := cost.For(m.w.Settings)
	worth := policy.Worth(float64(p.tables*cost.TableJump+p.tests*cost.Test), cost.Trips)
	limit := before + min(worth, maxGrowth, max(0, m.w.Limits.Max(pass.BodySize)-m.size))
	if p.size > limit {
		return "the copies are too large"
	}
	steps := untangleSteps
	defer func() { m.steps -= (untangleSteps - steps) * baseSteps / (4 * untangleSteps) }()
	if p.split(limit, &steps) {
		return ""
	}
	// Lowering can still send the edges into a tangle through a table of its own.
	if again := untangleSteps / 4; policy.Speed && m.explore() && p.route(limit, &again) {
		m.w.Count("machines/routed")
		return ""
	}
	return "its cycles would have several entries, and cost too much to copy"
}
