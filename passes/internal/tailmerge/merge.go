package tailmerge

import (
	"cmp"
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/ir"
	"wopt/wasm"
)

// merge moves one copy of a plan's tail to a new block, which the group then jumps to.
func (m *merger) merge(p plan) {
	f, first := m.f, p.group[0].block
	last := slices.MaxFunc(p.group, func(a, b candidate) int { return f.CompareLayout(a.block, b.block) }).block
	shared := f.NewBlock(last)
	copies := make([]ir.Value, p.length+1) // by depth
	m.columns = m.columns[:0]
	m.values.Reset()
	var params []ir.Value
	var passed [][]ir.Value
	operand := func(pick func(ir.Block) ir.Value) ir.Value {
		c := m.column(p.group, pick)
		switch {
		case c == nil:
			return pick(first)
		case c.depth != 0 && c.depth <= p.length:
			return copies[c.depth]
		}
		i := slices.IndexFunc(passed, func(values []ir.Value) bool { return slices.Equal(values, c.values) })
		if i < 0 {
			i, passed, params = len(params), append(passed, c.values), append(params, m.addParam(shared, c.values))
		}
		return params[i]
	}
	for depth := p.length; depth >= 0; depth-- {
		v := m.inst(first, depth)
		args := make([]ir.Value, len(f.Args(v)))
		for i := range args {
			args[i] = operand(func(b ir.Block) ir.Value { return f.Arg(m.inst(b, depth), i) })
		}
		if copies[depth] = f.Duplicate(f, v, args...); depth > 0 {
			f.Append(shared, copies[depth])
		}
		if in := f.Instr(v); m.w.Positions != nil && position.InTrace(in.Op) {
			in.Pos = m.mergedPosition(p, depth)
			f.Rewrite(copies[depth], in, args...)
		}
	}
	f.SetTerm(shared, copies[0])
	for s, e := range f.Succs(first) {
		out := f.AddEdge(shared, f.To(e))
		for i := range f.EdgeArgs(e) {
			f.AddEdgeArg(out, operand(func(b ir.Block) ir.Value { return f.EdgeArg(f.Succs(b)[s], i) }))
		}
	}
	for i, c := range p.group {
		insts := f.Insts(c.block)
		f.SetInsts(c.block, insts[:len(insts)-p.length])
		in := f.Jump(c.block, shared)
		for _, values := range passed {
			f.AddEdgeArg(in, values[i])
		}
	}
}

// mergedPosition returns, for debug information, the position of the instruction that stands for those at depth.
// Debuggers show the first of them. An unreachable after a call most likely never runs, so it comes last.
func (m *merger) mergedPosition(p plan, depth int) uint32 {
	f, table := m.f, m.w.Positions
	var likely, unlikely []uint32
	for _, c := range p.group {
		in, insts := f.Instr(m.inst(c.block, depth)), f.Insts(c.block)
		if in.Op == wasm.Unreachable && len(insts) > 0 && ir.IsCall(f.Op(insts[len(insts)-1])) {
			unlikely = append(unlikely, in.Pos)
		} else {
			likely = append(likely, in.Pos)
		}
	}
	var pos uint32
	for _, other := range append(likely, unlikely...) {
		pos = cmp.Or(table.Merged(pos, other), other)
	}
	if first := f.Instr(m.inst(p.group[0].block, depth)).Pos; first != 0 {
		return table.Alias(first, pos)
	}
	return 0
}

func (m *merger) addParam(b ir.Block, values []ir.Value) ir.Value {
	f := m.f
	p := f.AddParam(b, f.Type(values[0]))
	if i := slices.IndexFunc(values, func(v ir.Value) bool { return f.Local(v) != ir.NoLocal }); i >= 0 {
		f.SetLocal(p, f.Local(values[i]))
	}
	return p
}
