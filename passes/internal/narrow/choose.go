package narrow

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/wasm"
)

// copyCost is what a conversion costs on an edge where it also forces a copy between locals.
const copyCost = 4

func isExtension(op wasm.Op) bool { return op == wasm.I64ExtendI32U || op == wasm.I64ExtendI32S }

// takesEither reports whether op stores few enough bytes to take them from an i32 or an i64.
func takesEither(op wasm.Op) bool { return op >= wasm.I64Store8 && op <= wasm.I64Store32 }

// convertsWidths reports whether there is any conversion to save.
func (n *narrower) convertsWidths() bool {
	return slices.ContainsFunc(n.f.Blocks(), func(b ir.Block) bool {
		return slices.ContainsFunc(n.f.Insts(b), func(v ir.Value) bool {
			return n.f.Op(v) == wasm.I32WrapI64 || isExtension(n.f.Op(v))
		})
	})
}

// chooseWidths picks the values to compute in i32, so that the fewest bytes go on
// conversions. It reports whether there are any.
func (n *narrower) chooseWidths() bool {
	f := n.f
	n.network.reset(f.NumValues())
	for _, b := range f.Blocks() {
		n.addCandidates(b)
	}
	for _, b := range f.Blocks() {
		if f.Branches(b) {
			continue
		}
		// No code can run on the way to a handler.
		for _, e := range f.Succs(b) {
			for i, arg := range f.EdgeArgs(e) {
				n.nodes[arg].free, n.nodes[f.Params(f.To(e))[i]].free = false, false
			}
		}
	}
	for _, b := range f.Blocks() {
		n.addCosts(b)
	}
	return n.cut()
}

func (n *narrower) addCandidates(b ir.Block) {
	f := n.f
	for _, p := range f.Params(b) {
		if b != ir.Entry && f.Type(p) == wasm.I64 && n.extension(p) != 0 {
			n.addNode(p, ir.OpParam)
		}
	}
	for _, v := range f.Insts(b) {
		if op := n.narrowOp(v); op != 0 && (f.Type(v) != wasm.I64 || n.extension(v) != 0) {
			n.addNode(v, op)
		}
	}
}

func (n *narrower) unsigned(v ir.Value) bool { return n.facts.Of(n.f, v).Max() <= lowHalf }
func (n *narrower) signed(v ir.Value) bool   { return n.facts.Of(n.f, v).FitsSigned(32) }

// extension returns the op that rebuilds the bits of v in demand from its low half, or zero.
func (n *narrower) extension(v ir.Value) wasm.Op {
	switch {
	case n.demand[v] <= lowHalf || n.unsigned(v):
		return wasm.I64ExtendI32U
	case n.signed(v):
		return wasm.I64ExtendI32S
	}
	return 0
}

var narrowLoads = [...]wasm.Op{
	wasm.I64Load8S: wasm.I32Load8S, wasm.I64Load8U: wasm.I32Load8U, wasm.I64Load16S: wasm.I32Load16S,
	wasm.I64Load16U: wasm.I32Load16U, wasm.I64Load32S: wasm.I32Load, wasm.I64Load32U: wasm.I32Load,
}

// narrowOp returns the op that gives the low half of v from the low halves of its
// operands, or zero. Nop stands for the operand itself.
func (n *narrower) narrowOp(v ir.Value) wasm.Op {
	f, op := n.f, n.f.Op(v)
	switch {
	case op == wasm.Select && f.Type(v) == wasm.I64:
		return op
	case op == wasm.I64Load && f.Effects(v)&wasm.AnyTrap == 0:
		return wasm.I32Load
	case int(op) < len(narrowLoads):
		return narrowLoads[op]
	case op == wasm.I64Extend32S:
		return wasm.Nop
	}
	o := fold.Describe(op)
	if o.In != 64 || o.Vector || !o.Kind.OnIntegers() {
		return 0
	}
	return fold.IntOp(n.narrowKind(v, o.Kind), wasm.I32)
}

func (n *narrower) narrowKind(v ir.Value, kind fold.Kind) fold.Kind {
	args := n.f.Args(v)
	a, b := args[0], args[len(args)-1]
	exact := false
	switch kind {
	case fold.Add, fold.Sub, fold.Mul, fold.And, fold.Or, fold.Xor, fold.Extend8S, fold.Extend16S:
		exact = true
	case fold.Shl, fold.ShrU, fold.ShrS:
		exact = n.facts.Of(n.f, b).Zeros()&32 != 0 && (kind == fold.Shl || n.demandOn(v, 0) <= lowHalf ||
			kind == fold.ShrU && n.unsigned(a) || kind == fold.ShrS && n.signed(a))
	case fold.DivU, fold.RemU:
		exact = n.unsigned(a) && n.unsigned(b)
	case fold.DivS, fold.RemS:
		exact = n.signed(a) && n.signed(b) && !n.facts.Of(n.f, b).Has(allBits)
	case fold.Eq, fold.Ne, fold.Eqz, fold.LtU, fold.GeU, fold.GtU, fold.LeU:
		exact = n.unsigned(a) && n.unsigned(b) || n.signed(a) && n.signed(b)
	case fold.LtS, fold.GeS, fold.GtS, fold.LeS:
		if exact = n.signed(a) && n.signed(b); !exact && n.unsigned(a) && n.unsigned(b) {
			return kind - fold.LtS + fold.LtU
		}
	}
	if !exact {
		return fold.None
	}
	return kind
}

func (n *narrower) addCosts(b ir.Block) {
	f := n.f
	for _, v := range f.Insts(b) {
		n.addOperandCosts(v)
	}
	n.addOperandCosts(f.Term(b))
	for _, e := range f.Succs(b) {
		for i, arg := range f.EdgeArgs(e) {
			cost := int32(1)
			if !isExtension(f.Op(arg)) && (n.uses[arg] > 1 || f.Op(arg) == ir.OpParam) {
				cost = copyCost
			}
			n.addCost(arg, f.Params(f.To(e))[i], cost)
		}
	}
}

func (n *narrower) addOperandCosts(v ir.Value) {
	f := n.f
	switch op := f.Op(v); {
	case op == wasm.I32WrapI64:
		n.nodes[f.Arg(v, 0)].gain += int32(min(n.uses[v], copyCost))
		return
	case op == wasm.I64Extend32S:
		n.nodes[v].gain++
	case passesDemand(op) && n.demand[v] == 0:
		return // it is unused
	}
	for i, arg := range f.Args(v) {
		if n.follows(v, i) {
			n.addCost(arg, v, 1)
		} else if i != 1 || !takesEither(f.Op(v)) {
			n.nodes[arg].gain--
		}
	}
}

// follows reports whether v's i'th operand changes its width if v does, which an address does not.
func (n *narrower) follows(v ir.Value, i int) bool {
	return n.nodes[v].free && n.f.Op(v).Info().Width == 0 && n.f.Type(n.f.Arg(v, i)) == wasm.I64
}

// addCost records what it costs if value and its user end up with different widths.
func (n *narrower) addCost(value, user ir.Value, cost int32) {
	f := n.f
	switch {
	case !n.nodes[user].free:
		n.nodes[value].gain -= cost
	case f.IsConst(value):
		n.nodes[user].gain += int32(f.Instr(value).Size() - wasm.ConstI32(int32(f.Instr(value).Bits)).Size())
	case isExtension(f.Op(value)):
		n.nodes[user].gain += cost
	case !n.nodes[value].free:
		n.nodes[user].gain -= cost
	case value != user:
		n.link(value, user, cost)
	}
}
