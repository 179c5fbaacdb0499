package ifconvert

import (
	"wopt/ir"
	"wopt/wasm"
)

// side is one arm of a br_if, up to the join.
type side struct {
	arm    ir.Block // NoBlock if the edge leads straight to the join
	to     ir.Block // NoBlock if the arm returns
	values []ir.Value
}

func (c *chooser) side(e ir.Edge) side {
	f, next := c.f, c.f.To(e)
	switch {
	case c.private(next) && f.TermOp(next) == wasm.Br:
		jump := f.Succs(next)[0]
		return side{next, f.To(jump), f.EdgeArgs(jump)}
	case c.private(next) && f.TermOp(next) == wasm.Return:
		return side{next, ir.NoBlock, f.Args(f.Term(next))}
	}
	return side{ir.NoBlock, next, f.EdgeArgs(e)}
}

// toSelect runs both arms of the diamond or triangle below b, and selects between their values.
func (c *chooser) toSelect(b ir.Block) bool {
	f, term := c.f, c.f.Instr(c.f.Term(b))
	yes, no := c.side(f.Succs(b)[0]), c.side(f.Succs(b)[1])
	if yes.to != no.to || term.Hint() != wasm.NoHint && !c.policy.Smallest || !c.selectPays(yes, no) {
		return false
	}
	c.w.Count("selects/to-select")
	cond := f.Arg(f.Term(b), 0)
	for _, arm := range [...]ir.Block{yes.arm, no.arm} {
		if arm != ir.NoBlock {
			c.hoist(arm, b)
		}
	}
	c.args = append(c.args[:0], yes.values...)
	for i, other := range no.values {
		if other == c.args[i] {
			continue
		}
		in, t := wasm.Instr{Op: wasm.Select, Pos: term.Pos}, c.meetingType(yes.to, i)
		if t.IsRef() {
			in.Op, in.A = wasm.SelectT, uint32(t)
		}
		c.args[i] = f.Emit(b, in, t, c.args[i], other, cond)
	}
	if yes.to == ir.NoBlock {
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Return, Pos: term.Pos}, 0, c.args...))
	} else {
		f.Jump(b, yes.to, c.args...)
	}
	return true
}

func (c *chooser) meetingType(to ir.Block, i int) wasm.ValType {
	if to == ir.NoBlock {
		return c.f.Results()[i]
	}
	return c.f.Type(c.f.Params(to)[i])
}

// selectsReference reports whether every engine that runs the module takes a select of type t.
// wazero 1.12, which runs no GC code, fails on any but funcref and externref.
func (c *chooser) selectsReference(t wasm.ValType) bool {
	return c.w.Features.Has(t.Features()) && (t == wasm.FuncRef || t == wasm.ExternRef || c.w.Features.Has(wasm.FeatureGC) && t.Heap() != wasm.HeapExn)
}

// selectPays allows one select, which takes a byte where an if takes three or four.
// A second would need the condition in a local.
func (c *chooser) selectPays(yes, no side) bool {
	f, selects, work := c.f, 0, 0
	for i, v := range yes.values {
		if v == no.values[i] {
			continue
		}
		selects++
		t := c.meetingType(yes.to, i)
		if t.IsRef() && !c.selectsReference(t) {
			return false
		}
		// A state that is about to be switched on is better left to threading.
		if yes.to != ir.NoBlock && f.TermOp(yes.to) == wasm.BrTable && f.Arg(f.Term(yes.to), 0) == f.Params(yes.to)[i] {
			return false
		}
	}
	for _, arm := range [...]ir.Block{yes.arm, no.arm} {
		if arm != ir.NoBlock {
			work += c.earlyWork(arm)
		}
	}
	return selects <= 1 && work <= c.policy.Speculation
}
