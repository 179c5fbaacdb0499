// Package consteval evaluates code under the assumption that some of its integers
// are constants, without changing it.
package consteval

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// Values holds the integers assumed so far, and those that follow from them.
type Values struct {
	f     *ir.Func
	known []entry // by value
	stamp uint64
}

type entry struct{ bits, stamp uint64 }

// Reset forgets everything, in constant time, and turns to f.
func (t *Values) Reset(f *ir.Func) {
	t.f = f
	t.known = dense.Grown(t.known, f.NumValues())
	t.stamp++
}

// Assume takes v to have the given bits, zero-extended.
func (t *Values) Assume(v ir.Value, bits uint64) { t.known[v] = entry{bits, t.stamp} }

// Get returns the bits of v, if it is a constant or has been assumed or run.
func (t *Values) Get(v ir.Value) (uint64, bool) {
	if int(v) < len(t.known) && t.known[v].stamp == t.stamp {
		return t.known[v].bits, true
	}
	return t.f.IntValue(v)
}

// Run works out the instruction v from its operands, and reports whether it
// could. If so, v has no effect.
func (t *Values) Run(v ir.Value) bool {
	bits, ok := t.compute(v)
	if ok {
		t.Assume(v, bits)
	}
	return ok
}

func (t *Values) compute(v ir.Value) (uint64, bool) {
	op, args := t.f.Op(v), t.f.Args(v)
	if op == wasm.Select || op == wasm.SelectT {
		switch condition, ok := t.Get(args[2]); {
		case !ok:
			return 0, false
		case condition != 0:
			return t.Get(args[0])
		}
		return t.Get(args[1])
	}
	operation := fold.Describe(op)
	if !operation.Kind.OnIntegers() || operation.Vector {
		return 0, false
	}
	a, ok := t.Get(args[0])
	if !ok {
		return 0, false
	}
	b, ok := t.Get(args[len(args)-1])
	if !ok {
		return 0, false
	}
	return operation.Scalar(a, b)
}

// Taken returns the one edge that b's terminator can take, or NoEdge.
func (t *Values) Taken(b ir.Block) ir.Edge {
	switch t.f.TermOp(b) {
	case wasm.Br:
		return t.f.Succs(b)[0]
	case wasm.BrIf, wasm.BrTable:
		if x, ok := t.Get(t.f.Arg(t.f.Term(b), 0)); ok {
			return t.f.Taken(b, uint32(x))
		}
	}
	return ir.NoEdge
}
