// Package deadargs is dead argument elimination. It trims the parameters and results of functions whose callers are all known.
package deadargs

import (
	"slices"

	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run removes each parameter that is unused or always gets one constant, and
// each result that no caller uses. What computed them stays, with its effects,
// for dead-code removal to judge.
func Run(c *pass.Context, m *ir.Module) error {
	shapes := survey(m)
	types := stackcode.NewFuncTypes(m.Module)
	signatures := map[wasm.FuncIdx]hint.Signature{}
	for i, s := range shapes {
		if s != nil && s.apply(c.Serial(), m, wasm.FuncIdx(i), types) {
			signatures[wasm.FuncIdx(i)] = s.signature()
		} else {
			shapes[i] = nil
		}
	}
	pass.Kept[hint.Module](c).Signatures = signatures
	return rewrite(c, m, shapes)
}

// shape is what the calls of one function pass and use.
type shape struct {
	params []param
	used   []bool // by result
}

type param struct {
	used     bool       // in the function's body
	constant wasm.Instr // the first that a call passes
	varying  int        // the calls that may pass something else
}

func (p param) stays() bool { return p.used && (p.varying > 0 || p.constant.Op == 0) }

// foldingBytes is a guess at what a constant parameter folds away.
const foldingBytes = 4

// saving estimates the bytes that the new signature saves.
func (s *shape) saving(calls int) (bytes int) {
	for _, p := range s.params {
		switch {
		case !p.used:
			bytes += calls * bytecost.LocalAccess
		case !p.stays():
			bytes += (calls-1)*p.constant.Size() + foldingBytes
		}
	}
	for _, used := range s.used {
		if !used {
			bytes += calls*bytecost.Drop + bytecost.LocalAccess
		}
	}
	return bytes
}

// apply gives the function its new type and origin, and reports whether that pays.
func (s *shape) apply(w *pass.Worker, m *ir.Module, index wasm.FuncIdx, types *stackcode.FuncTypes) bool {
	params, results := keptParams(s, m.FuncType(index).Params), keptResults(s, m.FuncType(index).Results)
	cost := 0
	if !types.Has(params, results) {
		cost = bytecost.Type + len(params) + len(results)
	}
	if s.saving(m.Usage(index).Calls) <= cost {
		return false
	}
	fn := &m.Funcs[index]
	fn.Type = types.Index(params, results)
	if fn.Origin.Known {
		fn.Origin = s.reshaped(fn.Origin)
	}
	fn.Origin.Reshaped = true
	for _, p := range s.params {
		if !p.used {
			w.Count("signatures/unused-parameter")
		} else if !p.stays() {
			w.Count("signatures/constant-parameter")
		}
	}
	for range len(s.used) - len(results) {
		w.Count("signatures/unused-result")
	}
	return true
}

func (s *shape) signature() hint.Signature {
	h := hint.Signature{
		Params: keptParams(s, dense.Iota[uint32](len(s.params))), Results: keptResults(s, dense.Iota[uint32](len(s.used))),
		Constants: make([]wasm.Instr, len(s.params)),
	}
	for i, p := range s.params {
		if p.used && !p.stays() {
			h.Constants[i] = p.constant
		}
	}
	return h
}

func (s *shape) reshaped(o wasm.FuncOrigin) wasm.FuncOrigin {
	if !o.Reshaped {
		o.Reshaped, o.Params, o.Results = true, dense.Iota[wasm.LocalIdx](len(s.params)), dense.Iota[uint32](len(s.used))
	}
	o.Assumed = slices.Clip(o.Assumed)
	for i, p := range s.params {
		if p.used && !p.stays() {
			o.Assumed = append(o.Assumed, wasm.AssumedArg{Param: o.Params[i], Value: p.constant})
		}
	}
	o.Params, o.Results = keptParams(s, o.Params), keptResults(s, o.Results)
	return o
}

func keptParams[T any](s *shape, list []T) []T {
	return kept(list, func(i int) bool { return s.params[i].stays() })
}

func keptResults[T any](s *shape, list []T) []T {
	return kept(list, func(i int) bool { return s.used[i] })
}

func kept[T any](list []T, keep func(i int) bool) (out []T) {
	for i, item := range list {
		if keep(i) {
			out = append(out, item)
		}
	}
	return out
}

// touched reports whether the function has a shape, or calls one that has.
func touched(m *ir.Module, shapes []*shape, index wasm.FuncIdx) bool {
	return m.Lifted(index) && (shapes[index] != nil ||
		slices.ContainsFunc(m.Calls(index), func(site ir.CallSite) bool { return shapes[site.Callee] != nil }))
}

// calleeShape returns the shape of the function that v calls directly, or nil.
func calleeShape(f *ir.Func, shapes []*shape, v ir.Value) *shape {
	if op := f.Op(v); op != wasm.Call && op != wasm.ReturnCall {
		return nil
	}
	return shapes[f.Instr(v).Func()]
}
