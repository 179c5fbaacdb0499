package prove

import (
	"slices"

	"wopt/wasm"
)

// bodyComparer compares bodies in stack code.
type bodyComparer struct {
	before, after wasm.Code
	// peers says that the bodies are of one module, so either may call the target where the other does not.
	peers bool
	// globals, if not nil, are those after. A read of an immutable one stands for its constant.
	globals []wasm.Global
}

// same reports whether g is f with its indices renumbered by r, but for writes to items that r
// removes. A direct call may go to its target. Either of r and target may be nil.
func (c *bodyComparer) same(f, g *wasm.Func, r *wasm.Renumbering, target []wasm.FuncIdx) bool {
	if c.before.Decode(f) != nil || c.after.Decode(g) != nil {
		return false
	}
	if r == nil {
		r = new(wasm.Renumbering)
	}
	complete := true
	renumbered := func(s wasm.Space, index uint32) uint32 {
		index = r.Map(s, index)
		complete = complete && index != wasm.Removed
		return index
	}
	rest := c.after.Instrs
	for _, in := range c.before.Instrs {
		switch {
		case len(rest) > 0 && namesNothing(in.Op) && in.Unplaced() == rest[0].Unplaced():
			rest = rest[1:]
			continue
		case in.Op == wasm.GlobalSet && r.Map(wasm.GlobalSpace, in.A) == wasm.Removed:
			in = wasm.Instr{Op: wasm.Drop}
		case in.Op == wasm.DataDrop && r.Map(wasm.DataSpace, in.A) == wasm.Removed, in.Op == wasm.ElemDrop && r.Map(wasm.ElemSpace, in.A) == wasm.Removed:
			continue
		}
		if len(rest) == 0 || !c.sameInstr(in.MapIndices(renumbered), rest[0], renumbered, target) {
			return false
		}
		rest = rest[1:]
	}
	return len(rest) == 0 && slices.EqualFunc(f.Locals, g.Locals, func(x, y wasm.LocalRun) bool {
		return x.Count == y.Count && x.Type.MapIndices(renumbered) == y.Type
	}) && complete
}

// namesNothing reports whether op is one of the common ones whose immediates mean the same in any module.
func namesNothing(op wasm.Op) bool {
	imm := op.Info().Imm
	return imm == wasm.ImmNone || imm == wasm.ImmLocal || imm == wasm.ImmLabel || op == wasm.I32Const
}

func (c *bodyComparer) sameInstr(x, y wasm.Instr, renumbered wasm.IndexMap, target []wasm.FuncIdx) bool {
	switch {
	case y.Op == wasm.GlobalGet && isConstant(x.Op) && x.Op != wasm.RefNull && x.Op != wasm.RefFunc && c.globals != nil:
		g := &c.globals[y.A]
		return !g.Mutable && g.Import == nil && len(g.Init) == 1 && g.Init[0].Unplaced() == x.Unplaced()
	case x.Op != y.Op:
		return false
	case x.Op == wasm.BrTable:
		return slices.Equal(c.before.Targets(x), c.after.Targets(y))
	case x.Op == wasm.TryTable:
		return x.Bits == y.Bits && slices.EqualFunc(c.before.Clauses(x), c.after.Clauses(y), func(p, q wasm.Catch) bool {
			if !p.All {
				p.Tag = wasm.TagIdx(renumbered(wasm.TagSpace, uint32(p.Tag)))
			}
			return p == q
		})
	case (x.Op == wasm.Call || x.Op == wasm.ReturnCall) && target != nil:
		return x.A == y.A || target[x.A] == y.Func() || c.peers && target[x.A] == target[y.A]
	case x.Op == wasm.BrIf || x.Op == wasm.If:
		x.Small = y.Small // a hint
	}
	return x.Unplaced() == y.Unplaced()
}

// stub is a function that passes its parameters, and then some constants, to another.
type stub struct {
	callee    wasm.FuncIdx
	constants []wasm.Instr
	tail      bool
}

// asStub returns what function f of m does, if it is a stub.
func asStub(m *wasm.Module, f wasm.FuncIdx) (s stub, ok bool) {
	var code wasm.Code
	params := len(m.FuncType(f).Params)
	if m.Funcs[f].Import != nil || code.Decode(&m.Funcs[f]) != nil || len(code.Instrs) < params+2 {
		return s, false
	}
	last := len(code.Instrs) - 2
	for i, in := range code.Instrs[:last] {
		if i >= params && isConstant(in.Op) {
			s.constants = append(s.constants, in.Unplaced())
		} else if in.Op != wasm.LocalGet || int(in.A) != i || i >= params {
			return s, false
		}
	}
	call := code.Instrs[last]
	s.callee, s.tail = call.Func(), call.Op == wasm.ReturnCall
	return s, (call.Op == wasm.Call || s.tail) && len(m.FuncType(s.callee).Params) == last && slices.Equal(m.FuncType(s.callee).Results, m.FuncType(f).Results)
}

// eachIndexed visits the instructions of m's bodies that name an item.
func eachIndexed(m *wasm.Module, visit func(in wasm.Instr)) {
	for f := range m.Funcs {
		eachIndexedIn(&m.Funcs[f], visit)
	}
}

func eachIndexedIn(fn *wasm.Func, visit func(in wasm.Instr)) {
	var code wasm.Code
	if fn.Import != nil {
		return
	} else if err := code.DecodeIndices(fn); err != nil {
		panic(err)
	}
	for _, in := range code.Instrs {
		visit(in)
	}
}
