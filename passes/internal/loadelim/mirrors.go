package loadelim

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// mirrors finds the block parameters that only mirror a global: on every edge, the global
// holds the argument. A stack pointer that is kept in a local and reloaded after each call is one.
type mirrors struct {
	f       *ir.Func
	globals []wasm.GlobalIdx
	blocks  []holding
}

// holding is the value that one global holds around a block, or NoValue.
type holding struct {
	atStart, atEnd ir.Value
	changes        bool // atEnd does not depend on atStart
	reached        bool
}

const (
	maxMirrored  = 3 // globals that are tried in a function
	mirrorSweeps = 5
)

// replace puts a read of the global in place of each such parameter.
func (m *mirrors) replace(w *pass.Worker, f *ir.Func) {
	m.f = f
	m.findGlobals()
	for _, g := range m.globals {
		if !m.solve(g) {
			continue
		}
		for _, b := range f.Blocks()[1:] {
			p := m.blocks[b].atStart
			if p == ir.NoValue || f.Op(p) != ir.OpParam || f.BlockOf(p) != b || f.IsPad(b) || f.IsHandler(b) {
				continue
			}
			w.Count("reread/parameter")
			get := f.Make(wasm.Instr{Op: wasm.GlobalGet, A: uint32(g)}, f.Type(p))
			f.SetInsts(b, slices.Concat([]ir.Value{get}, f.Insts(b)))
			f.Replace(p, get)
			f.RemoveParams(b, func(v ir.Value) bool { return v == p })
		}
	}
}

// findGlobals lists the mutable globals that an edge passes a read of.
func (m *mirrors) findGlobals() {
	f := m.f
	m.globals = m.globals[:0]
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			for _, v := range f.EdgeArgs(e) {
				if f.Op(v) != wasm.GlobalGet || f.Type(v).IsRef() || len(m.globals) == maxMirrored {
					continue
				}
				if g := f.Instr(v).Global(); f.Module().Globals[g].Mutable && !slices.Contains(m.globals, g) {
					m.globals = append(m.globals, g)
				}
			}
		}
	}
}

// solve works out what g holds. It assumes the best of back edges, and reports whether that has been borne out.
func (m *mirrors) solve(g wasm.GlobalIdx) bool {
	f := m.f
	m.blocks = dense.Cleared(m.blocks, f.NumBlocks())
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			m.step(&m.blocks[b], g, v)
		}
		m.step(&m.blocks[b], g, f.Term(b))
	}
	for range mirrorSweeps {
		changed := false
		for _, b := range f.Blocks() {
			h, held := &m.blocks[b], m.meet(b)
			changed = changed || !h.reached || held != h.atStart
			if h.atStart, h.reached = held, true; !h.changes {
				h.atEnd = held
			}
		}
		if !changed {
			return true
		}
	}
	return false
}

func (m *mirrors) step(h *holding, g wasm.GlobalIdx, v ir.Value) {
	f := m.f
	_, written := f.Globals(v)
	switch op := f.Op(v); {
	case op == wasm.GlobalGet && f.Instr(v).Global() == g:
		h.atEnd, h.changes = v, true
	case op == wasm.GlobalSet && f.Instr(v).Global() == g:
		h.atEnd, h.changes = f.Arg(v, 0), true
	case written&f.Module().GlobalSet(g) != 0:
		h.atEnd, h.changes = ir.NoValue, true
	}
}

// meet returns what the global holds at the start of b, by the edges that have been reached.
func (m *mirrors) meet(b ir.Block) ir.Value {
	f, preds := m.f, m.f.Preds(b)
	first := slices.IndexFunc(preds, func(e ir.Edge) bool { return m.blocks[f.From(e)].reached })
	if first < 0 || m.blocks[f.From(preds[first])].atEnd == ir.NoValue {
		return ir.NoValue
	}
	always := func(value func(ir.Edge) ir.Value) bool {
		return !slices.ContainsFunc(preds, func(e ir.Edge) bool {
			from := m.blocks[f.From(e)]
			return from.reached && from.atEnd != value(e)
		})
	}
	for i, p := range f.Params(b) {
		if always(func(e ir.Edge) ir.Value { return f.EdgeArg(e, i) }) {
			return p
		}
	}
	if held := m.blocks[f.From(preds[first])].atEnd; always(func(ir.Edge) ir.Value { return held }) {
		return held
	}
	return ir.NoValue
}
