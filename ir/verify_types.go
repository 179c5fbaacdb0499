package ir

import (
	"fmt"

	"wopt/wasm"
)

// types checks the operands and results of x against its op's signature.
func (v *verifier) types(x Value) error {
	f := v.f
	if !v.signature(x) {
		return fmt.Errorf("%s has no place in SSA form", f.describe(x))
	}
	if err := v.agree("its operands", f.Args(x), v.params); err != nil {
		return fmt.Errorf("%s: %w", f.describe(x), err)
	}
	ok := len(v.results) == f.NumResults(x)
	for i := 0; ok && i < len(v.results); i++ {
		ok = v.fits(v.results[i], f.Type(f.Result(x, i)))
	}
	if !ok {
		return fmt.Errorf("%s must yield %v", f.describe(x), v.results)
	}
	return nil
}

// signature sets v.params and v.results for x, or returns false if x's op is not one of the IR's.
func (v *verifier) signature(x Value) (ok bool) {
	f, m, in := v.f, v.f.module, v.f.Instr(x)
	params, results := v.params[:0], v.results[:0]
	operand := wasm.ExternRef
	if args := f.Args(x); len(args) > 0 && f.Type(args[0]).IsRef() {
		operand = f.Type(args[0])
	}
	ok = true
	switch in.Op {
	case wasm.Br, OpPad:
	case wasm.BrIf, wasm.BrTable:
		params = append(params, wasm.I32)
	case wasm.Return:
		params = append(params, f.Results()...)
	case wasm.CatchTag:
		results = append(append(results, m.TagType(in.Tag()).Params...), m.CaughtType())
	case wasm.CatchAll:
		results = append(results, m.CaughtType())
	case wasm.Select:
		params, results = append(params, f.Type(x), f.Type(x), wasm.I32), append(results, f.Type(x))
		ok = !f.Type(x).IsRef()
	case wasm.RefIsNull:
		params, results = append(params, operand), append(results, wasm.I32)
	case wasm.RefAsNonNull:
		params, results = append(params, operand), append(results, wasm.RefTo(operand.Heap(), false))
	case wasm.AnyConvertExtern:
		params, results = append(params, wasm.ExternRef), append(results, wasm.RefTo(wasm.HeapAny, operand.Nullable()))
	case wasm.ExternConvertAny:
		params = append(params, wasm.RefTo(wasm.HeapAny, true))
		results = append(results, wasm.RefTo(wasm.HeapExtern, operand.Nullable()))
	default:
		params, results, ok = m.Signature(in, params, results)
	}
	v.params, v.results = params, results
	return ok
}

func (v *verifier) agree(what string, values []Value, types []wasm.ValType) error {
	ok := len(values) == len(types)
	for i := 0; ok && i < len(types); i++ {
		ok = v.fits(v.f.Type(values[i]), types[i])
	}
	if !ok {
		return fmt.Errorf("%s must be %v", what, types)
	}
	return nil
}

// fits compares references by hierarchy and nullability only. Validating the
// lowered module settles the rest.
func (v *verifier) fits(got, want wasm.ValType) bool {
	if !got.IsRef() || !want.IsRef() {
		return got == want
	}
	m := v.f.module
	return m.TopHeap(got.Heap()) == m.TopHeap(want.Heap()) && (want.Nullable() || !got.Nullable())
}
