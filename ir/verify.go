package ir

import (
	"errors"
	"fmt"

	"wopt/wasm"
)

// Verify reports the first broken invariant of f's reachable blocks. Besides
// those of the package comment, a pad is never the target of a back edge.
func (f *Func) Verify() error {
	for b := Entry; int(b) < len(f.blocks); b++ {
		if err := f.verifyLinks(b); err != nil {
			return fmt.Errorf("block %d: %w", b, err)
		}
	}
	v := verifier{f: f, dom: f.Dominators(), place: make([]int, len(f.values))}
	for _, b := range f.Blocks() {
		if err := v.define(b); err != nil {
			return fmt.Errorf("block %d: %w", b, err)
		}
	}
	for _, b := range f.Blocks() {
		if err := errors.Join(v.insts(b), v.terminator(b), v.edges(b)); err != nil {
			return fmt.Errorf("block %d: %w", b, err)
		}
	}
	return nil
}

func (f *Func) verifyLinks(b Block) error {
	if f.Removed(b) {
		return nil
	}
	for _, e := range f.Succs(b) {
		x := f.edges[e]
		if x.from != b || f.Removed(x.to) || int(x.slot) >= len(f.Preds(x.to)) || f.Preds(x.to)[x.slot] != e {
			return errors.New("an edge is loose or leads to a removed block")
		}
	}
	if b == Entry && len(f.Preds(b)) > 0 {
		return errors.New("an edge leads to the entry")
	}
	return nil
}

type verifier struct {
	f               *Func
	dom             *Dominators
	place           []int // by value: one-based place in its block
	params, results []wasm.ValType
}

func (v *verifier) define(b Block) error {
	f := v.f
	if f.Term(b) == NoValue {
		return errors.New("no terminator")
	}
	n := 0
	for _, list := range [][]Value{f.Params(b), f.Insts(b), {f.Term(b)}} {
		for _, x := range list {
			if v.place[x] != 0 || f.values[x].block != b {
				return fmt.Errorf("%s is listed twice, or thinks it is in another block", f.describe(x))
			}
			n++
			v.place[x] = n
		}
	}
	for i, p := range f.Params(b) {
		if f.Op(p) != OpParam || f.ParamIndex(p) != i {
			return fmt.Errorf("%s is not parameter %d", f.describe(p), i)
		}
	}
	if b == Entry {
		return v.agree("the function's parameters", f.Params(b), f.module.FuncType(f.index).Params)
	}
	return nil
}

func (f *Func) describe(x Value) string { return fmt.Sprintf("value %d (%s)", x, opName(f.Op(x))) }

// available checks that x is defined on every path to the given place in b, or to the edge along.
func (v *verifier) available(x Value, b Block, place int, along Edge) error {
	f := v.f
	if f.IsConst(x) {
		return nil
	}
	def := f.Producer(x)
	home := f.BlockOf(def)
	var ok bool
	switch {
	case v.place[def] == 0 || f.Type(x) == 0:
	case def == f.Term(home):
		ok = v.afterCall(f.Succs(home)[0], b, along)
	case home == b:
		ok = v.place[def] < place
	default:
		ok = v.dom.Dominates(home, b)
	}
	if !ok {
		return fmt.Errorf("%s is used where it is not defined", f.describe(x))
	}
	return nil
}

// afterCall reports whether every path to b, or to the edge along, takes a call's normal edge.
func (v *verifier) afterCall(normal Edge, b Block, along Edge) bool {
	if along == normal {
		return true
	}
	next := v.f.To(normal)
	for _, e := range v.f.Preds(next) {
		if from := v.f.From(e); e != normal && v.dom.reached(from) && !v.dom.Dominates(next, from) {
			return false
		}
	}
	return v.dom.Dominates(next, b) && !v.dom.Dominates(next, v.f.From(normal))
}

func (v *verifier) insts(b Block) error {
	f := v.f
	for i, x := range f.Insts(b) {
		switch op := f.Op(x); {
		case op == wasm.CatchTag || op == wasm.CatchAll:
			if i > 0 || len(f.Preds(b)) != 1 || !f.IsPad(f.From(f.Preds(b)[0])) {
				return errors.New("a catch must begin a block whose one predecessor is a pad")
			}
		case op >= wasm.NumOps || IsConstOp(op) || isTerminator(op):
			return fmt.Errorf("%s cannot be an instruction", f.describe(x))
		}
		if err := v.operands(b, x); err != nil {
			return err
		}
	}
	return v.operands(b, f.Term(b))
}

func (v *verifier) operands(b Block, x Value) error {
	for _, arg := range v.f.Args(x) {
		if err := v.available(arg, b, v.place[x], NoEdge); err != nil {
			return err
		}
	}
	return v.types(x)
}

func isTerminator(op wasm.Op) bool {
	switch op {
	case wasm.Br, wasm.BrIf, wasm.BrTable, wasm.Return, wasm.Unreachable, wasm.Throw, wasm.ThrowRef, OpPad:
		return true
	}
	return IsTailCall(op)
}

func (v *verifier) terminator(b Block) error {
	f, op := v.f, v.f.TermOp(b)
	succs, unwinds := f.Succs(b), f.Unwind(b) != NoEdge
	if unwinds {
		succs = succs[:len(succs)-1]
	}
	var ok bool
	switch {
	case op == wasm.Br:
		ok = len(succs) == 1 && !unwinds
	case op == wasm.BrIf:
		ok = len(succs) == 2 && !unwinds
	case op == wasm.BrTable:
		ok = len(f.Cases(b)) > 0 && !unwinds
		for _, c := range f.Cases(b) {
			ok = ok && int(c) < len(succs)
		}
	case op == wasm.Throw || op == wasm.ThrowRef:
		ok = len(succs) == 0
	case op == OpPad:
		ok = len(f.Insts(b)) == 0 && b != Entry
	case IsCall(op):
		ok = len(succs) == 1 && unwinds
	default:
		ok = isTerminator(op) && len(succs) == 0 && !unwinds
	}
	for _, e := range succs {
		ok = ok && !f.IsPad(f.To(e)) && f.IsHandler(f.To(e)) == (op == OpPad)
	}
	if !ok {
		return fmt.Errorf("%s cannot end a block with these successors", opName(op))
	}
	if op == wasm.ThrowRef && f.module.Legacy {
		if from := f.Op(f.Producer(f.Arg(f.Term(b), 0))); from != wasm.CatchTag && from != wasm.CatchAll {
			return errors.New("a legacy rethrow must take its exception straight from a catch")
		}
	}
	return nil
}

func (v *verifier) edges(b Block) error {
	f := v.f
	for _, e := range f.Succs(b) {
		to := f.To(e)
		if f.IsPad(to) && v.dom.Place(to) <= v.dom.Place(b) {
			return errors.New("a back edge leads to a pad")
		}
		v.params = v.params[:0]
		for _, p := range f.Params(to) {
			v.params = append(v.params, f.Type(p))
		}
		if err := v.agree("an edge's arguments", f.EdgeArgs(e), v.params); err != nil {
			return err
		}
		for _, arg := range f.EdgeArgs(e) {
			if err := v.available(arg, b, v.place[f.Term(b)], e); err != nil {
				return err
			}
		}
	}
	return nil
}
