package edit

import (
	"fmt"
	"slices"
	"strings"

	"wopt/wasm"
)

// Legalization holds the choices of Legalize.
type Legalization struct {
	// ExportOriginals also exports each wrapped function as orig$NAME, for other modules to link to.
	ExportOriginals bool
	// ExportedHelpers says that the module exports the functions that hold a high half. Otherwise it imports them.
	ExportedHelpers bool
}

// The exports under which Emscripten's runtime offers the helpers.
const (
	getHighExport = "__get_temp_ret"
	setHighExport = "__set_temp_ret"
)

// Legalize takes i64 out of the imports and exports, for JavaScript without BigInt. A parameter
// becomes its low and high halves. A result becomes its low half, and a helper holds the high one.
func Legalize(o Legalization) Edit {
	return editing(func(e *editor) error {
		l := &legalizer{editor: e, Legalization: o, helpers: map[string]wasm.FuncIdx{}}
		imports := wasm.FuncIdx(e.NumImports(wasm.FuncSpace))
		l.wrapExports()
		for f := range imports {
			if holdsI64(e.FuncType(f)) {
				l.wrapImport(f)
			}
		}
		e.removeExports(func(name string) bool { return name == getHighExport || name == setHighExport })
		return l.err
	})
}

type legalizer struct {
	*editor
	Legalization
	helpers map[string]wasm.FuncIdx
	err     error
}

func returnsI64(t *wasm.Type) bool { return slices.Equal(t.Results, list(wasm.I64)) }
func holdsI64(t *wasm.Type) bool   { return returnsI64(t) || slices.Contains(t.Params, wasm.I64) }

// halved returns t as JavaScript sees it.
func halved(t *wasm.Type) (params, results []wasm.ValType) {
	for _, p := range t.Params {
		if p == wasm.I64 {
			params = append(params, wasm.I32, wasm.I32)
		} else {
			params = append(params, p)
		}
	}
	if returnsI64(t) {
		return params, list(wasm.I32)
	}
	return params, t.Results
}

func (l *legalizer) wrapExports() {
	stubs, taken := map[wasm.FuncIdx]wasm.FuncIdx{}, l.exportNames()
	for i, x := range l.Exports {
		f := wasm.FuncIdx(x.Index)
		if x.Kind != wasm.ExternFunc || !holdsI64(l.FuncType(f)) {
			continue
		}
		if _, made := stubs[f]; !made {
			stubs[f] = l.addFunc(l.exportStub(f))
		}
		l.Exports[i].Index = uint32(stubs[f])
		// Only JavaScript calls a dynCall, and an import is offered by the module that defines it.
		if original := "orig$" + x.Name; l.ExportOriginals && !taken[original] && l.Funcs[f].Import == nil && !strings.HasPrefix(x.Name, "dynCall_") {
			l.export(original, f)
		}
	}
}

func (l *legalizer) exportStub(f wasm.FuncIdx) wasm.Func {
	t := *l.FuncType(f)
	params, results := halved(&t)
	return l.build(l.derivedName("legalstub$", f), params, results, func(b *builder) {
		next := wasm.LocalIdx(0)
		for _, p := range t.Params {
			if b.add(get(next)); p == wasm.I64 {
				next++
				b.join(get(next))
			}
			next++
		}
		if b.add(call(f)); returnsI64(&t) {
			whole := b.temp(wasm.I64)
			b.add(tee(whole), op(wasm.I32WrapI64))
			b.high(whole)
			b.add(call(l.helper(setHighExport, "setTempRet0", list(wasm.I32), nil)))
		}
	})
}

// wrapImport makes f a stub that calls a new import, so that no reference to f has to change.
func (l *legalizer) wrapImport(f wasm.FuncIdx) {
	t, legal := *l.FuncType(f), l.Funcs[f]
	legal.Name, legal.Type, legal.LocalNames = l.derivedName("legalimport$", f), l.types.Index(halved(&t)), nil
	imported := l.addFunc(legal)
	stub := l.build(l.derivedName("legalfunc$", f), t.Params, t.Results, func(b *builder) {
		for i, p := range t.Params {
			if b.add(get(wasm.LocalIdx(i))); p == wasm.I64 {
				b.add(op(wasm.I32WrapI64))
				b.high(wasm.LocalIdx(i))
			}
		}
		if b.add(call(imported)); returnsI64(&t) {
			b.join(call(l.helper(getHighExport, "getTempRet0", nil, list(wasm.I32))))
		}
	})
	stub.Type = l.Funcs[f].Type
	l.Funcs[f] = stub
}

// join makes an i64 of the low half on the stack and the high half that an instruction gives.
func (b *builder) join(high wasm.Instr) {
	b.add(op(wasm.I64ExtendI32U), high, op(wasm.I64ExtendI32U), wasm.ConstI64(32), op(wasm.I64Shl), op(wasm.I64Or))
}

func (b *builder) high(whole wasm.LocalIdx) {
	b.add(get(whole), wasm.ConstI64(32), op(wasm.I64ShrU), op(wasm.I32WrapI64))
}

// helper finds the function that gets or sets the high half of a result.
func (l *legalizer) helper(export, name string, params, results []wasm.ValType) wasm.FuncIdx {
	f, known := l.helpers[name]
	switch index, exported := l.exported(wasm.ExternFunc, export); {
	case known:
	case !l.ExportedHelpers:
		f = l.importFunc(name, params, results)
	case exported && l.hasType(wasm.FuncIdx(index), params, results):
		f = wasm.FuncIdx(index)
	default:
		l.err = fmt.Errorf("legalize-js-interface-exported-helpers was given, but the module exports no such helper as %s", export)
	}
	l.helpers[name] = f
	return f
}
