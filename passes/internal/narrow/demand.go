package narrow

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

const (
	allBits = ^uint64(0)
	lowHalf = 1<<32 - 1
	// exactGrowths is how often a value's demand grows before it is rounded up.
	exactGrowths = 3
)

// demands holds the bits of each value on which the function's behaviour may
// depend. The pass keeps every value right in those bits, and in no others.
type demands struct {
	demand  []uint64
	growths []uint8
	work    []ir.Value
}

func (n *narrower) findDemands() {
	f := n.f
	n.demand, n.growths = dense.Cleared(n.demand, f.NumValues()), dense.Cleared(n.growths, f.NumValues())
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if !passesDemand(f.Op(v)) {
				n.demandOperands(v)
			}
		}
		n.demandOperands(f.Term(b))
	}
	for len(n.work) > 0 {
		v := dense.Pop(&n.work)
		if f.Op(v) != ir.OpParam {
			n.demandOperands(v)
			continue
		}
		for _, e := range f.Preds(f.BlockOf(v)) {
			n.need(f.EdgeArg(e, f.ParamIndex(v)), n.demand[v])
		}
	}
}

// passesDemand reports whether op has no effect, and needs of its operands only what its result's users do.
func passesDemand(op wasm.Op) bool {
	o := fold.Describe(op)
	return op == wasm.Select || !o.Vector && (o.Kind >= fold.Add && o.Kind <= fold.Mul ||
		o.Kind >= fold.And && o.Kind <= fold.ShrU || o.Kind >= fold.Extend8S && o.Kind <= fold.ExtendU)
}

func (n *narrower) need(v ir.Value, wanted uint64) {
	if n.f.Type(v) == wasm.I32 {
		wanted &= lowHalf
	}
	if wanted&^n.demand[v] == 0 {
		return
	}
	if n.growths[v]++; n.growths[v] > exactGrowths {
		if wanted |= lowHalf; wanted > lowHalf {
			wanted = allBits
		}
	}
	if wanted > lowHalf {
		wanted |= 1 << 31 // the high half may be rebuilt from the sign of the low one
	}
	n.demand[v] |= wanted
	if op := n.f.Op(v); op == ir.OpParam || passesDemand(op) {
		n.work = append(n.work, v)
	}
}

func (n *narrower) demandOperands(v ir.Value) {
	for i, arg := range n.f.Args(v) {
		n.need(arg, n.demandOn(v, i))
	}
}

// demandOn returns the bits of its i'th operand that v needs.
func (n *narrower) demandOn(v ir.Value, i int) uint64 {
	f, op := n.f, n.f.Op(v)
	switch {
	case i == 1 && op >= wasm.I32Store8 && op <= wasm.I64Store32:
		return fold.Mask(8 * op.Info().Width)
	case op == wasm.Select && i < 2:
		return n.demand[v]
	case op == wasm.Select || !passesDemand(op):
		return allBits
	}
	o := fold.Describe(op)
	wanted := n.demand[v] & fold.Mask(o.Out)
	c, constant := f.IntValue(f.Arg(v, len(f.Args(v))-1))
	switch {
	case o.Kind >= fold.Shl && o.Kind <= fold.ShrU && i == 1:
		return uint64(o.In - 1)
	case o.Kind == fold.And && constant && i == 0:
		return wanted & c
	case o.Kind == fold.Shl && constant:
		return wanted >> (c % uint64(o.In))
	case (o.Kind == fold.ShrU || o.Kind == fold.ShrS) && constant:
		count := c % uint64(o.In)
		if o.Kind == fold.ShrS && wanted&^(fold.Mask(o.In)>>count) != 0 {
			return wanted<<count | 1<<(o.In-1)
		}
		return wanted << count
	case o.Kind == fold.ShrU || o.Kind == fold.ShrS:
		return allBits
	case o.Kind <= fold.Mul || o.Kind == fold.Shl:
		return fold.Mask(uint8(bits.Len64(wanted)))
	}
	if low := fold.Mask(signedBits(o.Kind)); wanted > low {
		return wanted&low | (low/2 + 1)
	}
	return wanted
}

// signedBits returns how many bits an op of this kind extends by their sign, or 64.
func signedBits(kind fold.Kind) uint8 {
	switch kind {
	case fold.Extend8S:
		return 8
	case fold.Extend16S:
		return 16
	case fold.Extend32S, fold.ExtendS:
		return 32
	}
	return 64
}

// dropUnusedWork skips instructions that change no bit in demand, and shortens constants.
func (n *narrower) dropUnusedWork() {
	f := n.f
	for _, b := range f.Blocks() {
		f.RemoveInsts(b, func(v ir.Value) bool {
			if n.demand[v] == 0 || !passesDemand(f.Op(v)) {
				return false
			}
			with := n.unchanged(v)
			if with != ir.NoValue {
				n.w.Count("narrow/unused-work")
				f.Replace(v, with)
			}
			return with != ir.NoValue
		})
	}
	n.demand = dense.Grown(n.demand, f.NumValues())
}

// unchanged returns an earlier value that agrees with v in the bits in demand, or NoValue.
func (n *narrower) unchanged(v ir.Value) ir.Value {
	f, o := n.f, fold.Describe(n.f.Op(v))
	wanted, x := n.demand[v]&fold.Mask(o.Out), f.Arg(v, 0)
	switch o.Kind {
	case fold.Extend8S, fold.Extend16S, fold.Extend32S:
		if wanted <= fold.Mask(signedBits(o.Kind)) {
			return x
		}
	case fold.ExtendS, fold.ExtendU:
		if wanted <= lowHalf && f.Op(x) == wasm.I32WrapI64 {
			return f.Arg(x, 0)
		}
	case fold.And, fold.Or, fold.Xor, fold.Add, fold.Mul:
		c, ok := f.IntValue(f.Arg(v, 1))
		if o.Kind <= fold.Mul {
			wanted = fold.Mask(uint8(bits.Len64(wanted)))
		}
		switch {
		case !ok:
		case o.Kind == fold.And && wanted&^c == 0, o.Kind != fold.And && o.Kind != fold.Mul && wanted&c == 0:
			return x
		case wanted != fold.Mask(o.Out):
			n.shorten(v, c&wanted)
			n.shorten(v, uint64(fold.Signed(c, uint8(bits.Len64(wanted)))))
		}
	}
	return ir.NoValue
}

func (n *narrower) shorten(v ir.Value, other uint64) {
	f := n.f
	if c := f.Int(f.Type(v), other); f.Instr(c).Size() < f.Instr(f.Arg(v, 1)).Size() {
		n.w.Count("narrow/constant")
		f.SetArg(v, 1, c)
	}
}
