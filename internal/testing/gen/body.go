package gen

import (
	"slices"

	"wopt/wasm"
)

// body is the function being written.
type body struct {
	plan    *funcPlan
	results []wasm.ValType
	code    wasm.Code
	labels  []label

	locals   []wasm.ValType
	vars     []wasm.LocalIdx // free for any use
	counters []wasm.LocalIdx // of the enclosing loops: small, and only to be read
	pointers []wasm.LocalIdx // nearly always hold a valid address
	spare    []wasm.LocalIdx // borrowed before, and free again
	focus    []focus

	inConstant bool // it is a constant expression
	nesting    int  // of the allocations being written

	budget  int // instructions left to write, roughly
	depth   int // of the expressions and statements being written
	repeats int // how often the code being written may run in one call
	cost    int
}

// label is an enclosing construct.
type label struct {
	carries []wasm.ValType
	open    bool // any code may branch here without looping for ever
	caught  bool // in a legacy catch clause
}

// labelRef names a label by its distance from the function's, which does not change with nesting.
type labelRef int

func (g *generator) emit(in wasm.Instr) {
	if g.hinted && (in.Op == wasm.If || in.Op == wasm.BrIf) {
		in.Small = uint8(pick(g.noise, wasm.NoHint, wasm.Unlikely, wasm.Likely))
	}
	g.code.Instrs = append(g.code.Instrs, in)
	g.budget--
	g.cost += g.repeats
}

func (g *generator) op(ops ...wasm.Op) {
	for _, op := range ops {
		g.emit(wasm.Instr{Op: op})
	}
}

// typed writes the op of type t with a name such as "add".
func (g *generator) typed(t wasm.ValType, name string) { g.op(typedOp(t, name)) }

func (g *generator) index(op wasm.Op, i uint32) { g.emit(wasm.Instr{Op: op, A: i}) }
func (g *generator) get(l wasm.LocalIdx)        { g.index(wasm.LocalGet, uint32(l)) }
func (g *generator) set(l wasm.LocalIdx)        { g.index(wasm.LocalSet, uint32(l)) }
func (g *generator) tee(l wasm.LocalIdx)        { g.index(wasm.LocalTee, uint32(l)) }
func (g *generator) i32(n int)                  { g.emit(wasm.ConstI32(int32(n))) }
func (g *generator) add(n int)                  { g.i32(n); g.op(wasm.I32Add) }
func (g *generator) mask(bits int32)            { g.i32(int(bits)); g.op(wasm.I32And) }

// rash reports whether to leave out a guard against a trap.
func (g *generator) rash() bool { return g.chance(g.rashness) }

// spent reports whether the size or depth budget is used up.
func (g *generator) spent() bool { return g.budget <= 0 || g.depth > 7 }

func (g *generator) newLocal(t wasm.ValType) wasm.LocalIdx {
	g.locals = append(g.locals, t)
	return wasm.LocalIdx(len(g.locals) - 1)
}

// borrow calls use with a local that no other code writes meanwhile.
func (g *generator) borrow(t wasm.ValType, use func(wasm.LocalIdx)) {
	var local wasm.LocalIdx
	if i := slices.IndexFunc(g.spare, func(l wasm.LocalIdx) bool { return g.locals[l] == t }); i >= 0 {
		local = g.spare[i]
		g.spare = slices.Delete(g.spare, i, i+1)
	} else {
		local = g.newLocal(t)
	}
	use(local)
	g.spare = append(g.spare, local)
}

// variable picks a variable of type t.
func (g *generator) variable(t wasm.ValType) (wasm.LocalIdx, bool) {
	return pickWhere(g, g.vars, func(l wasm.LocalIdx) bool { return g.locals[l] == t })
}

// pickWhere picks an item that suits. It rolls the dice once whatever the
// items are, which keeps a replay in step.
func pickWhere[T any](g *generator, from []T, suits func(T) bool) (choice T, ok bool) {
	roll := vary(g, 12, g.Int)
	var buffer [16]T
	suitable := buffer[:0]
	for _, item := range from {
		if suits(item) {
			suitable = append(suitable, item)
		}
	}
	if len(suitable) == 0 {
		return choice, false
	}
	return suitable[roll%len(suitable)], true
}

// upTo returns the indices below n.
func upTo[T ~uint32 | ~int](n int) []T {
	indices := make([]T, n)
	for i := range indices {
		indices[i] = T(i)
	}
	return indices
}

func (g *generator) blockType(params, results []wasm.ValType) uint64 {
	switch {
	case len(params) > 0 || len(results) > 1:
		return uint64(wasm.IndexedBlock(g.funcType(params, results)))
	case len(results) == 1:
		return uint64(wasm.ResultBlock(results[0]))
	}
	return 0
}

// begin opens a construct. Other code may branch to it unless it is a loop.
func (g *generator) begin(op wasm.Op, params, results []wasm.ValType) labelRef {
	g.emit(wasm.Instr{Op: op, Bits: g.blockType(params, results)})
	if op == wasm.Loop {
		g.labels = append(g.labels, label{carries: params})
	} else {
		g.labels = append(g.labels, label{carries: results, open: true})
	}
	return g.innermost()
}

func (g *generator) end() {
	g.op(wasm.End)
	g.labels = g.labels[:len(g.labels)-1]
}

func (g *generator) within(op wasm.Op, params, results []wasm.ValType, inside func()) {
	g.begin(op, params, results)
	inside()
	g.end()
}

// either writes an if with two arms. Its condition is on the stack.
func (g *generator) either(results []wasm.ValType, then, otherwise func()) {
	g.within(wasm.If, nil, results, func() {
		then()
		g.op(wasm.Else)
		otherwise()
	})
}

func (g *generator) innermost() labelRef { return labelRef(len(g.labels) - 1) }

func (g *generator) depthOf(l labelRef) wasm.LabelIdx { return wasm.LabelIdx(g.innermost() - l) }

func (g *generator) branch(op wasm.Op, to labelRef) { g.index(op, uint32(g.depthOf(to))) }

// branchTable writes a br_table. The last target is the default.
func (g *generator) branchTable(targets []labelRef) {
	g.emit(wasm.Instr{Op: wasm.BrTable, A: uint32(len(g.code.Labels)), B: uint32(len(targets))})
	for _, to := range targets {
		g.code.Labels = append(g.code.Labels, g.depthOf(to))
	}
}

// labelWhere picks an enclosing label that suits.
func (g *generator) labelWhere(suits func(label) bool) (labelRef, bool) {
	return pickWhere(g, upTo[labelRef](len(g.labels)), func(l labelRef) bool { return suits(g.labels[l]) })
}

// openLabel picks a label to branch to. The function's own is the last resort.
func (g *generator) openLabel() labelRef {
	l, _ := pickWhere(g, upTo[labelRef](len(g.labels))[1:], func(l labelRef) bool { return g.labels[l].open })
	return l
}

// openLabelFor picks a label that takes the given values.
func (g *generator) openLabelFor(types []wasm.ValType) (labelRef, bool) {
	return g.labelWhere(func(l label) bool { return l.open && slices.Equal(l.carries, types) })
}
