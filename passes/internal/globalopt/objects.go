package globalopt

import (
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// SplitObjects gives each object that is nested in a global's initializer a global of its own, so that code can name it.
func SplitObjects(c *pass.Context, m *wasm.Module) error {
	to, next := dense.Iota[uint32](len(m.Globals)), uint32(0)
	for i := range len(m.Globals) {
		first := len(m.Globals)
		init := split(m, m.Globals[i].Init)
		for range m.Globals[first:] {
			c.Serial().Count("split-objects/object")
			to, next = append(to, next), next+1
		}
		m.Globals[i].Init, to[i], next = init, next, next+1
	}
	if slices.IsSorted(to) {
		return nil
	}
	return stackcode.Renumber(c, m, &wasm.Renumbering{wasm.GlobalSpace: to})
}

// split appends a global for each allocation in init but the last instruction, and returns what is left of init.
func split(m *wasm.Module, init wasm.ConstExpr) (rest wasm.ConstExpr) {
	if len(init) < 2 {
		return init
	}
	var starts []int // in rest, of each operand on the stack
	for i, in := range init {
		start := len(rest)
		if n := stackcode.ConstOperands(m, in); n > 0 {
			start, starts = starts[len(starts)-n], starts[:len(starts)-n]
		}
		starts, rest = append(starts, start), append(rest, in)
		if stackcode.IsAllocation(in.Op) && i < len(init)-1 && len(m.Globals) < wasm.MaxItems {
			m.Globals = append(m.Globals, wasm.Global{Type: wasm.RefTo(wasm.DefinedHeap(in.Type()), false), Init: slices.Clone(rest[start:])})
			rest = append(rest[:start], wasm.Instr{Op: wasm.GlobalGet, A: uint32(len(m.Globals) - 1)})
		}
	}
	return rest
}

// NestObjects moves the initializer of each global that only one other initializer reads into that one. The sweep removes the global.
func NestObjects(c *pass.Context, m *wasm.Module) error {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	uses, nested := refs.Uses(m)[wasm.GlobalSpace], make([]bool, len(m.Globals))
	for _, g := range m.Globals {
		for _, in := range g.Init {
			if in.Op == wasm.GlobalGet && uses[in.A] == 1 && m.Globals[in.A].Import == nil {
				c.Serial().Count("nest-objects/object")
				nested[in.A] = true
			}
		}
	}
	var expand func(out, init wasm.ConstExpr) wasm.ConstExpr
	expand = func(out, init wasm.ConstExpr) wasm.ConstExpr {
		for _, in := range init {
			if in.Op == wasm.GlobalGet && nested[in.A] {
				out = expand(out, m.Globals[in.A].Init)
			} else {
				out = append(out, in)
			}
		}
		return out
	}
	for i := range m.Globals {
		if !nested[i] {
			m.Globals[i].Init = expand(nil, m.Globals[i].Init)
		}
	}
	return nil
}
