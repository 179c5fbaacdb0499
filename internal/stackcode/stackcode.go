// Package stackcode holds what the passes over stack code share: a way to
// edit every body, and analyses of a body's nesting, operands and locals.
package stackcode

import (
	"encoding/binary"
	"slices"

	"wopt/passes/pass"
	"wopt/wasm"
)

// Read calls visit, in parallel, with the code of each defined function.
// The code is valid only during the call.
func Read(c *pass.Context, m *wasm.Module, visit func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code)) error {
	return Edit(c, m, func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		visit(w, f, code)
		return false
	})
}

// Edit is Read for a visitor that may change the code, and reports whether it did.
func Edit(c *pass.Context, m *wasm.Module, edit func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool) error {
	return EditSome(c, m, nil, edit)
}

// EditSome is Edit for the functions that wanted accepts; nil accepts all.
func EditSome(c *pass.Context, m *wasm.Module, wanted func(f wasm.FuncIdx) bool,
	edit func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool,
) error {
	edited := *pass.Kept[Edited](c)
	return c.ForEach(len(m.Funcs), func(w *pass.Worker, i int) error {
		f, fn := wasm.FuncIdx(i), &m.Funcs[i]
		if fn.Import != nil || wanted != nil && !wanted(f) {
			return nil
		}
		code := &pass.Scratch[decoded](w).Code
		if err := code.Decode(fn); err != nil {
			return err
		}
		if edit(w, f, code) {
			code.Store(fn, w.KeepPositions)
			edited.Set(fn, true)
		}
		return nil
	})
}

// Edited says, by index in the input, which functions Edit has changed since the driver last lowered them.
type Edited []bool

// Has reports whether fn has changed. One that a pass made always counts as changed.
func (e Edited) Has(fn *wasm.Func) bool {
	return !fn.Origin.Known || int(fn.Origin.Index) >= len(e) || e[fn.Origin.Index]
}

// Set records whether fn has changed.
func (e Edited) Set(fn *wasm.Func, changed bool) {
	if fn.Origin.Known && int(fn.Origin.Index) < len(e) {
		e[fn.Origin.Index] = changed
	}
}

type decoded struct{ wasm.Code }

// Pinned reports whether fn must stay a frame of its own.
func Pinned(s *pass.Settings, fn *wasm.Func) bool { return s.Pinned != nil && s.Pinned(fn) }

// IsConst reports whether op pushes a number or a vector that it holds itself.
func IsConst(op wasm.Op) bool {
	return op == wasm.I32Const || op == wasm.I64Const || op == wasm.F32Const || op == wasm.F64Const || op == wasm.V128Const
}

// ConstType returns the type of the constant that op pushes.
func ConstType(op wasm.Op) wasm.ValType { return op.Info().Results[0] }

// Local returns an instruction on a local.
func Local[Index ~int | ~uint32](op wasm.Op, local Index) wasm.Instr {
	return wasm.Instr{Op: op, A: uint32(local)}
}

// Call returns a call of f.
func Call(f wasm.FuncIdx) wasm.Instr { return wasm.Instr{Op: wasm.Call, A: uint32(f)} }

// LocalTypes appends the type of each of fn's parameters and locals to types.
func LocalTypes(types []wasm.ValType, m *wasm.Module, fn *wasm.Func) []wasm.ValType {
	types = append(types, m.Types[fn.Type].Params...)
	for _, run := range fn.Locals {
		for range run.Count {
			types = append(types, run.Type)
		}
	}
	return types
}

// FuncTypes finds and adds plain function types: final, without a supertype,
// and alone in their recursive group.
type FuncTypes struct {
	m     *wasm.Module
	index map[string]wasm.TypeIdx
	key   []byte
}

// NewFuncTypes indexes the types that m has.
func NewFuncTypes(m *wasm.Module) *FuncTypes {
	ts := &FuncTypes{m: m, index: map[string]wasm.TypeIdx{}}
	for i := len(m.Types) - 1; i >= 0; i-- {
		if t := wasm.TypeIdx(i); IsPlainFuncType(m, t) {
			ts.index[string(ts.keyOf(m.Types[t].Params, m.Types[t].Results))] = t
		}
	}
	return ts
}

// IsPlainFuncType reports whether t is a final function type without a
// supertype, alone in its recursive group.
func IsPlainFuncType(m *wasm.Module, t wasm.TypeIdx) bool {
	typ := &m.Types[t]
	grouped := typ.SameGroup || int(t)+1 < len(m.Types) && m.Types[t+1].SameGroup
	return typ.Kind == wasm.FuncKind && !typ.Open && len(typ.Supers) == 0 && !grouped
}

func (ts *FuncTypes) keyOf(params, results []wasm.ValType) []byte {
	ts.key = AppendSignature(ts.key[:0], params, results)
	return ts.key
}

// AppendSignature appends bytes that tell signatures apart.
func AppendSignature(key []byte, params, results []wasm.ValType) []byte {
	for _, types := range [...][]wasm.ValType{params, results} {
		for _, t := range types {
			key = binary.AppendUvarint(key, uint64(t))
		}
		key = append(key, 0)
	}
	return key
}

// Has reports whether the module has the type.
func (ts *FuncTypes) Has(params, results []wasm.ValType) bool {
	_, ok := ts.index[string(ts.keyOf(params, results))]
	return ok
}

// Index returns the type, which it adds to the module if need be.
func (ts *FuncTypes) Index(params, results []wasm.ValType) wasm.TypeIdx {
	t, ok := ts.index[string(ts.keyOf(params, results))]
	if !ok {
		t = wasm.TypeIdx(len(ts.m.Types))
		ts.index[string(ts.key)] = t
		ts.m.Types = append(ts.m.Types, wasm.Type{Params: slices.Clone(params), Results: slices.Clone(results)})
	}
	return t
}

// NeedsConstant reports whether an engine makes op many times faster when it sees that its last operand is a constant.
func NeedsConstant(op wasm.Op) bool {
	switch op {
	case wasm.I32DivS, wasm.I32DivU, wasm.I32RemS, wasm.I32RemU, wasm.I64DivS, wasm.I64DivU, wasm.I64RemS, wasm.I64RemU,
		wasm.MemoryCopy, wasm.MemoryFill:
		return true
	}
	return false
}

// IsAllocation reports whether op makes a struct or an array.
func IsAllocation(op wasm.Op) bool {
	return op == wasm.StructNew || op == wasm.StructNewDefault || op >= wasm.ArrayNew && op <= wasm.ArrayNewElem
}
