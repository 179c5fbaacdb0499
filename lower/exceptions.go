package lower

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// pad lays out a pad. In the legacy dialect it ends a try's body, and its
// handlers are the try's arms. Otherwise its handlers are labels that each
// try_table names, so it leaves no code.
func (l *layout) pad(b, follow ir.Block) {
	f, first := l.f, l.sites[b].first
	l.enter(node{kind: enterNode, block: b})
	handlers := f.Succs(b)
	if unwind := f.Unwind(b); unwind != ir.NoEdge {
		l.reach(f.To(unwind), first)
		handlers = handlers[:len(handlers)-1]
	}
	if !f.Module().Legacy {
		for _, e := range handlers {
			l.reach(f.To(e), first)
			l.label(f.To(e))
		}
		return
	}
	l.sites[b].label = l.newScope(scope{op: wasm.Try, start: first, follow: follow, pad: b})
	l.fixed = append(l.fixed, l.sites[b].label)
	l.tasks = append(l.tasks, task{kind: endTask})
	for _, e := range slices.Backward(handlers) {
		l.tasks = append(l.tasks, task{kind: catchTask, block: f.To(e), follow: follow})
	}
}

func (l *layout) legacyHandler(b, follow ir.Block) {
	l.sites[b].label = *dense.Last(l.fixed)
	l.endArm(node{kind: catchNode, value: l.f.Insts(b)[0], block: b})
	l.enter(node{kind: enterNode, block: b})
	l.body(b, follow)
}

// extent is a scope's arm, as findLimits sees it from its end.
type extent struct {
	start, end position
	pad        ir.Block // where an exception goes from here, if nothing else is done
}

// findLimits gives each node the end of its innermost scope, and wraps those
// that would throw to the wrong place in a scope that sends them to the right one.
func (l *layout) findLimits() {
	var open []extent
	var run scopeID // the try_table around the last node seen that throws
	for at := position(len(l.nodes) - 1); at > 0; at-- {
		for len(open) > 0 && dense.Last(open).start > at {
			dense.Pop(&open)
		}
		n, outer := &l.nodes[at], extent{}
		if len(open) > 0 {
			outer = *dense.Last(open)
		}
		n.limit = outer.end
		switch n.kind {
		case instNode:
			if l.throws(n) {
				run = l.redirect(at, outer, run)
			}
		case endNode, labelNode:
			if n.scope != noScope {
				open = l.enterFromEnd(open, at, outer)
			}
		case elseNode, catchNode:
			dense.Pop(&open)
			open = append(open, l.armBefore(at, outer.pad))
		}
	}
}

func (l *layout) enterFromEnd(open []extent, at position, outer extent) []extent {
	n := &l.nodes[at]
	s := l.scopes[n.scope]
	if wanted := l.outerPad(s.pad); s.op == wasm.Try && wanted != outer.pad && !l.catchesAll(s.pad) {
		n.wrapper = l.newScope(scope{op: wasm.Try, start: s.start, end: at, follow: s.follow, pad: wanted, delegates: true})
		outer.pad = wanted
	}
	return append(open, l.armBefore(at, outer.pad))
}

// armBefore returns the arm that the node at ends. Pad is in force around its scope.
func (l *layout) armBefore(at position, pad ir.Block) extent {
	n := &l.nodes[at]
	s := &l.scopes[n.scope]
	if s.op == wasm.Try && n.arm == 0 {
		pad = s.pad
	}
	if n.arm != 0 && n.arm != s.start {
		return extent{n.arm, at, pad}
	}
	return extent{s.start, at, pad}
}

func (l *layout) outerPad(pad ir.Block) ir.Block {
	if pad == ir.NoBlock {
		return ir.NoBlock
	}
	return l.f.To(l.f.Unwind(pad))
}

func (l *layout) catchesAll(pad ir.Block) bool {
	f := l.f
	return slices.ContainsFunc(f.Succs(pad), func(e ir.Edge) bool {
		return f.IsHandler(f.To(e)) && f.Op(f.Insts(f.To(e))[0]) == wasm.CatchAll
	})
}

// throws reports whether an exception can come from n while its function's handlers are in force.
func (l *layout) throws(n *node) bool {
	op := l.f.Op(n.value)
	return op == wasm.Throw || op == wasm.ThrowRef || ir.IsCall(op) && l.f.Effects(n.value)&wasm.Throws != 0
}

// redirect makes the node at throw to its own pad, and returns the try_table that it is in, if any.
func (l *layout) redirect(at position, around extent, run scopeID) scopeID {
	n := &l.nodes[at]
	wanted := l.f.To(n.edge)
	if wanted == around.pad {
		return noScope
	}
	if s := &l.scopes[run]; run != noScope && s.pad == wanted && s.lastArm == around.end {
		for inside := at; inside < s.start; inside++ {
			l.nodes[inside].limit = min(l.nodes[inside].limit, s.end)
		}
		s.start = at
		return run
	}
	n.limit = at
	if l.f.Module().Legacy {
		n.wrapper = l.newScope(scope{op: wasm.Try, start: at, end: at, pad: wanted, delegates: true})
		return noScope
	}
	n.wrapper = l.newScope(scope{op: wasm.TryTable, start: at, end: at, lastArm: around.end, pad: wanted})
	return n.wrapper
}

// caught returns the results of a catch that its handler receives: the payload,
// and outside the legacy dialect the exception too, if it is used.
func caught(f *ir.Func, catch ir.Value, uses []uint32) int {
	n := f.NumResults(catch)
	if f.Module().Legacy || uses[f.Result(catch, n-1)] == 0 {
		return n - 1
	}
	return n
}

// AddHandlerTypes adds the block types that the handlers of m's try_tables need.
// It must run before functions are lowered, since they cannot add types in parallel.
func AddHandlerTypes(m *ir.Module) {
	if m.Legacy || len(m.Tags) == 0 {
		return
	}
	var f ir.Func
	var uses []uint32
	for index := range wasm.FuncIdx(len(m.Funcs)) {
		if !m.Lifted(index) {
			continue
		}
		f.Load(m, index)
		uses = f.CountUses(uses)
		for _, b := range f.Blocks() {
			if !f.IsHandler(b) {
				continue
			}
			catch := f.Insts(b)[0]
			for n := f.NumResults(catch) - 1; n <= caught(&f, catch, uses); n++ {
				if _, found := handlerType(&f, catch, n); !found {
					m.Types = append(m.Types, wasm.Type{Results: resultTypes(&f, catch, n)})
				}
			}
		}
	}
}

func resultTypes(f *ir.Func, v ir.Value, n int) []wasm.ValType {
	types := make([]wasm.ValType, n)
	for i := range types {
		types[i] = f.Type(f.Result(v, i))
	}
	return types
}

// handlerType returns the type of a block that yields the first n results of catch.
func handlerType(f *ir.Func, catch ir.Value, n int) (wasm.BlockType, bool) {
	switch n {
	case 0:
		return 0, true
	case 1:
		return wasm.ResultBlock(f.Type(f.Result(catch, 0))), true
	}
	results := resultTypes(f, catch, n)
	index := slices.IndexFunc(f.Module().Types, func(t wasm.Type) bool {
		return t.Kind == wasm.FuncKind && len(t.Params) == 0 && slices.Equal(t.Results, results)
	})
	return wasm.IndexedBlock(wasm.TypeIdx(index)), index >= 0
}
