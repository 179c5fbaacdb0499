package jumpthread

import (
	"slices"

	"wopt/internal/analysis/known"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// maxCopies bounds the blocks that a plan adds before it is made reducible.
	maxCopies = 2000
	// stateSetBytes is what it takes to set a state, besides its constant.
	stateSetBytes = 2
)

// binding says that a parameter of the web holds a constant.
type binding struct {
	param ir.Value
	bits  uint64
}

// knowledge is a few bindings by falling parameter, so unused places come last.
type knowledge [3]binding

func (k *knowledge) get(p ir.Value) (uint64, bool) {
	for _, b := range k {
		if b.param == p && p != ir.NoValue {
			return b.bits, true
		}
	}
	return 0, false
}

// add forgets the lowest parameter if there is no room.
func (k *knowledge) add(b binding) {
	for i := range k {
		if k[i].param == b.param {
			return
		}
		if k[i].param < b.param {
			k[i], b = b, k[i]
		}
	}
}

// situation is a block with what is known on entry to it.
type situation struct {
	block ir.Block
	facts knowledge
}

// explore makes the plan: a node for each situation that can arise in the loop.
// It reports whether that stayed within bounds.
func (m *machine) explore() bool {
	f, p := m.f, &m.plan
	p.reset()
	var situations []situation
	ids := map[situation]nodeID{}
	enter := func(e ir.Edge, facts knowledge) nodeID {
		if !m.inside.Has(f.To(e)) {
			return noNode
		}
		s := situation{f.To(e), m.carry(e, facts)}
		if _, ok := ids[s]; !ok {
			situations = append(situations, s)
			ids[s] = nodeID(len(situations))
		}
		return ids[s]
	}
	var start node
	for _, e := range slices.Sorted(slices.Values(f.Preds(m.header))) {
		if !m.inside.Has(f.From(e)) {
			start.edges, start.succs = append(start.edges, e), append(start.succs, enter(e, knowledge{}))
		}
	}
	p.nodes = append(p.nodes, start)
	for i := 0; i < len(situations); i++ {
		s := situations[i]
		n := m.nodeFor(s)
		for j, learned := range m.learn(s, n.edges) {
			n.succs[j] = enter(n.edges[j], learned)
			if n.succs[j] != noNode {
				n.size -= m.settingSize(n.edges[j], situations[n.succs[j]-1].facts)
			}
		}
		p.nodes, p.size = append(p.nodes, n), p.size+n.size
		if m.steps -= 4 + len(n.edges) + len(f.Insts(s.block)); m.steps < 0 || len(situations) > len(m.blocks)+maxCopies {
			return false
		}
	}
	return true
}

// nodeFor returns the node of s, with its test settled if s knows the state.
func (m *machine) nodeFor(s situation) node {
	f, b := m.f, s.block
	n := node{block: b, edges: f.Succs(b), isCopy: s.facts != knowledge{}, fixed: !f.CanClone(b), isPad: f.IsPad(b)}
	state := m.testedState(b)
	bits, settled := s.facts.get(state)
	if !settled {
		n.size, n.succs = f.BlockSize(b), make([]nodeID, len(n.edges))
		return n
	}
	condition := f.Arg(f.Term(b), 0)
	bits = derive(f, condition, state, bits)
	n.edges, n.succs, n.settled = []ir.Edge{f.Taken(b, uint32(bits))}, make([]nodeID, 1), true
	for _, v := range f.Insts(b) {
		if m.stateIn(v) != state {
			n.size += f.InstSize(v)
		}
	}
	for _, arg := range f.EdgeArgs(n.edges[0]) {
		if f.IsConst(arg) {
			n.size += f.Instr(arg).Size() + stateSetBytes
		}
	}
	if f.TermOp(b) == wasm.BrTable {
		m.plan.tables++
	} else {
		m.plan.tests++
	}
	return n
}

// settingSize returns the bytes that e spends on states which its target will know anyway.
func (m *machine) settingSize(e ir.Edge, facts knowledge) (size int) {
	f := m.f
	for _, b := range facts {
		if b.param != ir.NoValue && f.BlockOf(b.param) == f.To(e) {
			if arg := f.EdgeArg(e, f.ParamIndex(b.param)); f.IsConst(arg) {
				size += f.Instr(arg).Size() + stateSetBytes
			}
		}
	}
	return size
}

// carry returns what is known, and still matters, on the far side of e.
func (m *machine) carry(e ir.Edge, facts knowledge) (next knowledge) {
	f, to := m.f, m.f.To(e)
	if !f.CanClone(to) {
		return next
	}
	for _, b := range facts {
		if b.param != ir.NoValue && f.BlockOf(b.param) != to && m.web.isLive(b.param, to) {
			next.add(b)
		}
	}
	for i, p := range f.Params(to) {
		if !m.web.holds.Has(p) || !m.web.isLive(p, to) {
			continue
		}
		arg := f.EdgeArg(e, i)
		bits, ok := f.IntValue(arg)
		if state := m.passedState(arg); state != ir.NoValue {
			if bits, ok = facts.get(state); ok {
				bits = derive(f, arg, state, bits)
			}
		}
		if ok {
			next.add(binding{p, bits})
		}
	}
	return next
}

// learn returns what is known on each of the edges out of s. A test of an
// unknown state pins it on an edge that only one value takes.
func (m *machine) learn(s situation, edges []ir.Edge) []knowledge {
	f, b := m.f, s.block
	learned := slices.Repeat([]knowledge{s.facts}, len(edges))
	state := m.testedState(b)
	if _, settled := s.facts.get(state); settled || state == ir.NoValue {
		return learned
	}
	pin := func(i int, v ir.Value, bits uint64) {
		if bits, ok := solve(f, v, state, bits); ok {
			learned[i].add(binding{state, bits})
		}
	}
	if f.TermOp(b) == wasm.BrIf {
		for i, e := range edges {
			if r := along(f, e); r.holds == known.Equal && f.IsConst(r.y) {
				pin(i, r.x, f.Instr(r.y).Bits)
			}
		}
		return learned
	}
	cases, count := f.Cases(b), make([]int, len(edges))
	for _, c := range cases {
		count[c]++
	}
	for index, c := range cases[:len(cases)-1] {
		if count[c] == 1 {
			pin(int(c), f.Arg(f.Term(b), 0), uint64(index))
		}
	}
	return learned
}

// solve returns the one value of state for which v has the given bits.
func solve(f *ir.Func, v, state ir.Value, bits uint64) (uint64, bool) {
	if v == state {
		return bits, true
	}
	switch f.Op(v) {
	case wasm.I32Add, wasm.I32Sub, wasm.I64Add, wasm.I64Sub:
		if f.Arg(v, 0) == state && f.IsConst(f.Arg(v, 1)) {
			offset := derive(f, v, state, 0)
			return (bits - offset) & ir.AllOnes(f.Type(v)), true
		}
	}
	return 0, false
}

// realize makes the function follow the plan.
func (m *machine) realize() {
	f, nodes, hints := m.f, m.plan.nodes, pass.Scratch[hint.Func](m.w)
	hints.States = append(hints.States, m.web.params...)
	for i := range nodes {
		switch n := &nodes[i]; {
		case n.settled:
			n.block = hints.Copied(m.cloner.CloneAlong(n.edges[0], n.block), n.block)
			n.edges = f.Succs(n.block)
		case n.isCopy:
			n.block = hints.Copied(m.cloner.Clone(n.block, n.block), n.block)
			n.edges = f.Succs(n.block)
		}
	}
	for _, n := range nodes {
		for i, succ := range n.succs {
			if succ != noNode {
				f.Attach(n.edges[i], nodes[succ].block)
			}
		}
	}
}
