// Package ifconvert is if-conversion and its inverse. It writes each choice in the
// cheapest way: as a branch, a select, a merged condition or a br_table.
//
//	if c: x = a + 1                  x = select(a + 1, b, c)
//	else: x = b
package ifconvert

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/internal/cost"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// maxEarly bounds the instructions of a block that may be speculated.
	maxEarly = 12
	// tooCostly is the work of an instruction that must not be speculated.
	tooCostly = 1 << 10
)

type chooser struct {
	w      *pass.Worker
	policy cost.Policy
	f      *ir.Func
	uses   []uint32 // as they were when this stage began
	order  []ir.Block
	args   []ir.Value
	cases  []uint32
	links  []link
	group  []ir.Value
}

// Run rewrites the choices in f. It leaves empty blocks for simplifycfg.
func Run(w *pass.Worker, f *ir.Func) {
	pass.Scratch[hint.Func](w).Converted = true
	f.RemoveUnreachable()
	c := pass.Scratch[chooser](w)
	c.w, c.policy, c.f, c.uses = w, cost.For(w.Settings), f, f.CountUses(c.uses)
	c.order = append(c.order[:0], f.Blocks()...)
	for _, b := range c.order {
		if c.reached(b) && f.TermOp(b) == wasm.BrTable {
			c.trimTable(b)
		} else if c.reached(b) && f.TermOp(b) == wasm.BrIf {
			c.chainToTable(b)
		}
	}
	// Inner choices come first, so that the outer ones find them done.
	for _, b := range slices.Backward(c.order) {
		for c.reached(b) && f.TermOp(b) == wasm.BrIf && (c.toSelect(b) || c.joinBranches(b)) {
			c.absorbNext(b)
		}
	}
	if c.policy.Speed || c.policy.Smallest {
		c.uses, c.order = f.CountUses(c.uses), append(c.order[:0], f.Blocks()...)
		for _, b := range c.order {
			c.toBranches(b)
		}
	}
}

func (c *chooser) reached(b ir.Block) bool {
	return b == ir.Entry || !c.f.Removed(b) && len(c.f.Preds(b)) > 0
}

func (c *chooser) usesOf(v ir.Value) uint32 {
	if int(v) >= len(c.uses) {
		return 1
	}
	return c.uses[v]
}

// private reports whether b is entered by one edge, which passes nothing.
func (c *chooser) private(b ir.Block) bool { return len(c.f.Preds(b)) == 1 && len(c.f.Params(b)) == 0 }

// earlyWork estimates the cycles that b's instructions take if they run whether or not b would have.
func (c *chooser) earlyWork(b ir.Block) int {
	insts := c.f.Insts(b)
	if len(insts) > maxEarly {
		return tooCostly
	}
	total := 0
	for _, v := range insts {
		if !c.f.Speculatable(v) || ir.IsCall(c.f.Op(v)) {
			return tooCostly
		}
		total += work(c.f.Op(v))
	}
	return total
}

func work(op wasm.Op) int {
	switch op {
	case wasm.I32WrapI64, wasm.I64ExtendI32U:
		return 0
	case wasm.F32Neg, wasm.F64Neg, wasm.F32Abs, wasm.F64Abs:
		return 1
	case wasm.F32Div, wasm.F64Div, wasm.F32Sqrt, wasm.F64Sqrt:
		return 12
	}
	switch o := fold.Describe(op); {
	case o.Kind >= fold.DivS && o.Kind <= fold.RemU:
		return 12
	case o.Kind.OnIntegers() && o.Kind != fold.Mul, op == wasm.Select:
		return 1
	}
	return 3
}

// hoist moves the instructions of from to the end of to, and cuts from off.
func (c *chooser) hoist(from, to ir.Block) {
	c.f.Append(to, c.f.Insts(from)...)
	c.f.SetInsts(from, nil)
	c.f.SetTerm(from, c.f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
}

// absorbNext joins to b a short block that only b jumps to.
func (c *chooser) absorbNext(b ir.Block) {
	if f := c.f; f.TermOp(b) == wasm.Br {
		if next := f.To(f.Succs(b)[0]); len(f.Preds(next)) == 1 && len(f.Insts(next)) <= maxEarly && len(f.Succs(next)) <= 2 {
			f.Absorb(b)
		}
	}
}

// emit appends to b an op without immediates, at the position of b's terminator.
func (c *chooser) emit(b ir.Block, op wasm.Op, args ...ir.Value) ir.Value {
	return c.f.Emit(b, wasm.Instr{Op: op, Pos: c.f.Instr(c.f.Term(b)).Pos}, op.Info().Results[0], args...)
}
