// Package edit holds the changes that toolchains ask of Binaryen beside
// optimization. Unlike a pass, an edit changes what a module does or shows, so
// it runs apart from the pipeline, on stack code.
package edit

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Edit changes a valid module. Its error says why it does not apply to that module.
type Edit = func(c *pass.Context, m *wasm.Module) error

// Sequence returns an Edit that makes each in turn, or nil if there are none.
func Sequence(edits ...Edit) Edit {
	if len(edits) == 0 {
		return nil
	}
	return func(c *pass.Context, m *wasm.Module) error {
		for _, e := range edits {
			if err := e(c, m); err != nil {
				return err
			}
		}
		return nil
	}
}

// env is the module from which Emscripten's glue gives its imports.
const env = "env"

// editor adds items to a module. New imports go at the end of their space, until finish.
type editor struct {
	*wasm.Module
	c     *pass.Context
	types *stackcode.FuncTypes
}

// editing makes an Edit of a function that works through an editor.
func editing(run func(e *editor) error) Edit {
	return func(c *pass.Context, m *wasm.Module) error {
		e := &editor{m, c, stackcode.NewFuncTypes(m)}
		if err := run(e); err != nil {
			return err
		}
		return e.finish()
	}
}

// finish moves the imports to the front of their spaces.
func (e *editor) finish() error {
	var r wasm.Renumbering
	for _, s := range [...]wasm.Space{wasm.FuncSpace, wasm.GlobalSpace} {
		to, next := make([]uint32, e.Len(s)), uint32(0)
		for _, imported := range [...]bool{true, false} {
			for i := range to {
				if (e.ImportOf(s, uint32(i)) != nil) == imported {
					to[i] = next
					next++
				}
			}
		}
		if !slices.IsSorted(to) {
			r[s] = to
		}
	}
	if r[wasm.FuncSpace] == nil && r[wasm.GlobalSpace] == nil {
		return nil
	}
	return stackcode.Renumber(e.c, e.Module, &r)
}

func (e *editor) addFunc(fn wasm.Func) wasm.FuncIdx {
	e.Funcs = append(e.Funcs, fn)
	return wasm.FuncIdx(len(e.Funcs) - 1)
}

func (e *editor) addGlobal(g wasm.Global) wasm.GlobalIdx {
	e.Globals = append(e.Globals, g)
	return wasm.GlobalIdx(len(e.Globals) - 1)
}

// findImport returns the function that is imported from env under a name.
func (e *editor) findImport(name string) (wasm.FuncIdx, bool) {
	f := slices.IndexFunc(e.Funcs, func(fn wasm.Func) bool { return isFromEnv(fn.Import, name) })
	return wasm.FuncIdx(f), f >= 0
}

func isFromEnv(from *wasm.Import, name string) bool {
	return from != nil && from.Module == env && from.Name == name
}

// importFunc returns the function of that name and type from env, which it adds if need be.
func (e *editor) importFunc(name string, params, results []wasm.ValType) wasm.FuncIdx {
	if f, ok := e.findImport(name); ok && e.hasType(f, params, results) {
		return f
	}
	return e.addFunc(wasm.Func{Name: name, Import: &wasm.Import{Module: env, Name: name}, Type: e.types.Index(params, results)})
}

func (e *editor) hasType(f wasm.FuncIdx, params, results []wasm.ValType) bool {
	t := e.FuncType(f)
	return slices.Equal(t.Params, params) && slices.Equal(t.Results, results)
}

// exported returns the index of the item of a kind that is exported under a name.
func (e *editor) exported(kind wasm.ExternKind, name string) (uint32, bool) {
	i := slices.IndexFunc(e.Exports, func(x wasm.Export) bool { return x.Kind == kind && x.Name == name })
	if i < 0 {
		return 0, false
	}
	return e.Exports[i].Index, true
}

func (e *editor) exportNames() map[string]bool {
	names := make(map[string]bool, len(e.Exports))
	for _, x := range e.Exports {
		names[x.Name] = true
	}
	return names
}

func (e *editor) export(name string, f wasm.FuncIdx) {
	e.Exports = append(e.Exports, wasm.Export{Name: name, Kind: wasm.ExternFunc, Index: uint32(f)})
}

func (e *editor) removeExports(goes func(name string) bool) {
	e.Exports = slices.DeleteFunc(e.Exports, func(x wasm.Export) bool { return goes(x.Name) })
}

// derivedName returns the name for a function that wraps f.
func (e *editor) derivedName(prefix string, f wasm.FuncIdx) string {
	return stackcode.NameIfNamed(&e.Funcs[f], prefix+e.Funcs[f].Name)
}
