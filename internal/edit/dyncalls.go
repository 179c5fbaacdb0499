package edit

import (
	"slices"
	"strings"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// signatureLetters spell a type in the name of a dynCall.
var signatureLetters = map[wasm.ValType]byte{wasm.I32: 'i', wasm.I64: 'j', wasm.F32: 'f', wasm.F64: 'd', wasm.V128: 'V'}

// DynCalls exports dynCall_SIG(slot, args...), with which JavaScript calls through the table, for
// each signature in the table or of an invoke_* import. With onlyI64, the signature must hold an i64.
func DynCalls(onlyI64 bool) Edit {
	return editing(func(e *editor) error {
		taken := e.exportNames()
		for _, t := range e.calledSignatures() {
			letters, ok := spell(t)
			name := "dynCall_" + letters
			if !ok || taken[name] || onlyI64 && !holdsI64(&t) {
				continue
			}
			if taken[name] = true; len(e.Tables) == 0 {
				e.Tables = []wasm.Table{{Import: &wasm.Import{Module: env, Name: "__indirect_function_table"}, Type: wasm.FuncRef}}
			}
			params := append(list(e.Tables[0].Limits.AddrType()), t.Params...)
			e.export(name, e.addFunc(e.build(name, params, t.Results, func(b *builder) {
				for i := range wasm.LocalIdx(len(t.Params)) {
					b.add(get(1 + i))
				}
				b.add(get(0), wasm.Instr{Op: wasm.CallIndirect, A: uint32(e.types.Index(t.Params, t.Results))})
			})))
		}
		return nil
	})
}

func (e *editor) calledSignatures() (types []wasm.Type) {
	for _, elem := range e.Elems {
		for _, item := range elem.Items {
			if f, ok := stackcode.ItemFunc(item); ok && elem.Mode == wasm.Active && elem.Table == 0 {
				types = append(types, *e.FuncType(f))
			}
		}
	}
	for f := range wasm.FuncIdx(e.NumImports(wasm.FuncSpace)) {
		if t := e.FuncType(f); e.isInvoke(f) {
			types = append(types, wasm.Type{Params: t.Params[1:], Results: t.Results})
		}
	}
	return types
}

// isInvoke reports whether f is an import that calls the slot in its first argument inside a JavaScript try.
func (e *editor) isInvoke(f wasm.FuncIdx) bool {
	from := e.Funcs[f].Import
	return from != nil && from.Module == env && strings.HasPrefix(from.Name, "invoke_") && len(e.FuncType(f).Params) > 0
}

// spell returns the letters of the result and the parameters, if Emscripten has letters for them.
func spell(t wasm.Type) (string, bool) {
	var letters []byte
	if len(t.Results) == 0 {
		letters = []byte{'v'}
	}
	for _, v := range slices.Concat(t.Results, t.Params) {
		letters = append(letters, signatureLetters[v])
	}
	return string(letters), len(t.Results) <= 1 && !slices.Contains(letters, 0)
}
