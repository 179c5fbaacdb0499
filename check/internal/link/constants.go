package link

import (
	"fmt"
	"slices"

	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// Constant returns the instruction that pushes a number or a vector.
func Constant(t wasm.ValType, v seeded.Value) wasm.Instr {
	if t == wasm.V128 {
		return wasm.ConstV128(v.Low, v.High)
	}
	in := wasm.Zero(t)
	in.Bits = v.Fit(t).Low
	return in
}

// Default returns an expression of type t: zero or null where t has one. For a
// function reference it adds a function to m that traps.
func Default(m *wasm.Module, t wasm.ValType) (wasm.ConstExpr, error) {
	if t.Defaultable() {
		return wasm.ConstExpr{wasm.Zero(t)}, nil
	}
	i31 := wasm.ConstExpr{wasm.ConstI32(1), {Op: wasm.RefI31}}
	switch t.Heap() {
	case wasm.HeapAny, wasm.HeapEq, wasm.HeapI31:
		return i31, nil
	case wasm.HeapExtern:
		return append(i31, wasm.Instr{Op: wasm.ExternConvertAny}), nil
	case wasm.HeapFunc, wasm.HeapStruct, wasm.HeapArray:
		m.Types = append(m.Types, plainestTypes[t.Heap()])
		t = wasm.RefTo(wasm.DefinedHeap(wasm.TypeIdx(len(m.Types)-1)), false)
	}
	if index, defined := t.Heap().Defined(); defined {
		needsValue := func(f wasm.Field) bool { return !f.Type.Defaultable() }
		switch target := &m.Types[index]; {
		case target.Kind == wasm.FuncKind:
			return trappingFunc(m, index), nil
		case target.Kind == wasm.ArrayKind:
			return wasm.ConstExpr{{Op: wasm.ArrayNewFixed, A: uint32(index)}}, nil
		case !slices.ContainsFunc(target.Fields, needsValue):
			return wasm.ConstExpr{{Op: wasm.StructNewDefault, A: uint32(index)}}, nil
		}
	}
	return nil, fmt.Errorf("a host cannot make a value of type %s", t)
}

var plainestTypes = map[wasm.HeapType]wasm.Type{
	wasm.HeapFunc: {}, wasm.HeapStruct: {Kind: wasm.StructKind}, wasm.HeapArray: {Kind: wasm.ArrayKind, Fields: []wasm.Field{{Type: wasm.I8}}},
}

// HasDefault reports whether Default gives a value of type t.
func HasDefault(m *wasm.Module, t wasm.ValType) bool {
	if t.Defaultable() {
		return true
	}
	scratch := &wasm.Module{}
	if index, defined := t.Heap().Defined(); defined {
		scratch.Types, t = []wasm.Type{m.Types[index]}, wasm.RefTo(wasm.DefinedHeap(0), false)
	}
	_, err := Default(scratch, t)
	return err == nil
}

func trappingFunc(m *wasm.Module, t wasm.TypeIdx) wasm.ConstExpr {
	fn := wasm.Func{Type: t}
	code := wasm.Code{Instrs: []wasm.Instr{{Op: wasm.Unreachable}, {Op: wasm.End}}}
	code.Store(&fn, false)
	m.Funcs = append(m.Funcs, fn)
	return wasm.ConstExpr{{Op: wasm.RefFunc, A: uint32(len(m.Funcs) - 1)}}
}

// inlineGlobals replaces reads of some globals in m's constant expressions.
// Before GC, those may read only imported globals.
func inlineGlobals(m *wasm.Module, values map[wasm.GlobalIdx]wasm.ConstExpr) {
	if len(values) == 0 {
		return
	}
	inline := func(expr *wasm.ConstExpr) {
		var result wasm.ConstExpr
		for _, in := range *expr {
			if value, ok := values[in.Global()]; ok && in.Op == wasm.GlobalGet {
				result = append(result, value...)
			} else {
				result = append(result, in)
			}
		}
		*expr = result
	}
	for i := range m.Globals {
		inline(&m.Globals[i].Init)
	}
	for i := range m.Tables {
		inline(&m.Tables[i].Init)
	}
	for i := range m.Datas {
		inline(&m.Datas[i].Offset)
	}
	for i := range m.Elems {
		inline(&m.Elems[i].Offset)
		for j := range m.Elems[i].Items {
			inline(&m.Elems[i].Items[j])
		}
	}
}

// integers returns the first value of each integer global.
func integers(m *wasm.Module) []uint64 {
	values := make([]uint64, len(m.Globals))
	for i, g := range m.Globals {
		if g.Type == wasm.I32 || g.Type == wasm.I64 {
			values[i] = evaluate(g.Init, values)
		}
	}
	return values
}

// evaluate computes a constant expression of integer type.
func evaluate(expr wasm.ConstExpr, globals []uint64) uint64 {
	stack := make([]uint64, 0, 4)
	for _, in := range expr {
		top := len(stack) - 2
		switch in.Op {
		case wasm.I32Const, wasm.I64Const:
			stack = append(stack, in.Bits)
			continue
		case wasm.GlobalGet:
			stack = append(stack, globals[in.Global()])
			continue
		case wasm.I32Add, wasm.I64Add:
			stack[top] += stack[top+1]
		case wasm.I32Sub, wasm.I64Sub:
			stack[top] -= stack[top+1]
		default:
			stack[top] *= stack[top+1]
		}
		stack = stack[:top+1]
		stack[top] = seeded.Value{Low: stack[top]}.Fit(in.Op.Info().Results[0]).Low
	}
	return stack[0]
}
