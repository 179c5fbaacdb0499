package edit

import (
	"fmt"
	"slices"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// widening and narrowing carry a number's bits in an i64.
var (
	widening = map[wasm.ValType][]wasm.Instr{
		wasm.I32: {op(wasm.I64ExtendI32U)},
		wasm.F32: {op(wasm.I32ReinterpretF32), op(wasm.I64ExtendI32U)},
		wasm.F64: {op(wasm.I64ReinterpretF64)},
	}
	narrowing = map[wasm.ValType][]wasm.Instr{
		wasm.I32: {op(wasm.I32WrapI64)},
		wasm.F32: {op(wasm.I32WrapI64), op(wasm.F32ReinterpretI32)},
		wasm.F64: {op(wasm.F64ReinterpretI64)},
	}
)

// EmulateCasts lets C call a function through a pointer of the wrong type. Every function
// in a table, and every indirect call, gets one type: arity i64s to one i64.
func EmulateCasts(arity int) Edit {
	return editing(func(e *editor) error {
		uniform := wasm.Type{Params: slices.Repeat(list(wasm.I64), arity), Results: list(wasm.I64)}
		if err := e.rewrite(func(b *builder, at site) error { return e.callUniformly(b, at, &uniform) }); err != nil {
			return err
		}
		thunks := map[wasm.FuncIdx]wasm.FuncIdx{}
		for _, elem := range e.Elems {
			for i, item := range elem.Items {
				f, ok := stackcode.ItemFunc(item)
				if !ok || elem.Mode == wasm.Declarative || elem.Type.Heap() != wasm.HeapFunc {
					continue
				}
				if _, made := thunks[f]; !made {
					if err := fitsUniformly(e.FuncType(f), arity); err != nil {
						return fmt.Errorf("function %d is in a table, and %w", f, err)
					}
					thunks[f] = e.addFunc(e.thunk(f, &uniform))
				}
				elem.Items[i] = stackcode.FuncItem(thunks[f])
			}
		}
		return nil
	})
}

func fitsUniformly(t *wasm.Type, arity int) error {
	if len(t.Params) > arity {
		return fmt.Errorf("it has %d parameters; add --pass-arg=max-func-params@%[1]d", len(t.Params))
	}
	if len(t.Results) > 1 || slices.ContainsFunc(slices.Concat(t.Params, t.Results), func(v wasm.ValType) bool { return !isNumber(v) }) {
		return fmt.Errorf("its type %v -> %v does not fit in i64s", t.Params, t.Results)
	}
	return nil
}

func (e *editor) callUniformly(b *builder, at site, uniform *wasm.Type) error {
	if at.Op != wasm.CallIndirect && at.Op != wasm.ReturnCallIndirect {
		return nil
	}
	t := e.Types[at.Type()]
	if err := fitsUniformly(&t, len(uniform.Params)); err != nil {
		return fmt.Errorf("function %d has an indirect call, and %w", at.in, err)
	}
	operands, _, _ := e.Signature(at.Instr, nil, nil)
	locals := b.spill(operands)
	for i := range uniform.Params {
		if i < len(t.Params) {
			b.add(get(locals[i]))
			b.add(widening[t.Params[i]]...)
		} else {
			b.add(wasm.ConstI64(0))
		}
	}
	b.add(get(locals[len(t.Params)]), wasm.Instr{Op: wasm.CallIndirect, A: uint32(e.types.Index(uniform.Params, uniform.Results)), B: at.B})
	if len(t.Results) == 0 {
		b.add(op(wasm.Drop))
	} else {
		b.add(narrowing[t.Results[0]]...)
	}
	if at.Op == wasm.ReturnCallIndirect {
		b.add(op(wasm.Return))
	}
	return nil
}

func (e *editor) thunk(f wasm.FuncIdx, uniform *wasm.Type) wasm.Func {
	t := *e.FuncType(f)
	return e.build(e.derivedName("byn$fpcast-emu$", f), uniform.Params, uniform.Results, func(b *builder) {
		for i, p := range t.Params {
			b.add(get(wasm.LocalIdx(i)))
			b.add(narrowing[p]...)
		}
		if b.add(call(f)); len(t.Results) == 0 {
			b.add(wasm.ConstI64(0))
		} else {
			b.add(widening[t.Results[0]]...)
		}
	})
}
