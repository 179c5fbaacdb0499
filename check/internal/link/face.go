package link

import (
	"cmp"
	"fmt"
	"slices"

	"wopt/wasm"
)

// port is an import or an export.
type port struct {
	module, name string
	kind         wasm.ExternKind
	index        uint32
	typ          string
}

// key identifies an import: those with equal keys count as one.
type key struct{ module, name, typ string }

func (p port) key() key { return key{p.module, p.name, p.typ} }

func (p port) importName() string { return p.module + "." + p.name }

func byName(a, b port) int {
	return cmp.Or(cmp.Compare(a.module, b.module), cmp.Compare(a.name, b.name), cmp.Compare(a.typ, b.typ))
}

// face is what a module shows to its host, sorted by name.
type face struct {
	m                *wasm.Module
	spell            *speller
	imports, exports []port
}

func faceOf(m *wasm.Module) *face {
	f := &face{m: m, spell: newSpeller(m)}
	for kind := wasm.ExternFunc; kind <= wasm.ExternTag; kind++ {
		for index := range uint32(m.NumImports(kind.Space())) {
			from := m.ImportOf(kind.Space(), index)
			f.imports = append(f.imports, port{from.Module, from.Name, kind, index, f.spell.item(kind, index)})
		}
	}
	for _, e := range m.Exports {
		f.exports = append(f.exports, port{"", e.Name, e.Kind, e.Index, f.spell.item(e.Kind, e.Index)})
	}
	slices.SortStableFunc(f.imports, byName)
	slices.SortFunc(f.exports, byName)
	return f
}

// bindings says, for each export, which object it is: an import, the same as
// an earlier export, or one of its own. Each import of a JavaScript function
// makes a new Wasm function, so there a name does not settle which it is.
func (f *face) bindings() []string {
	type object struct {
		kind  wasm.ExternKind
		index uint32
	}
	named := map[object]string{}
	for _, p := range f.imports {
		named[object{p.kind, p.index}] = fmt.Sprintf("the import %q", p.importName())
	}
	bindings := make([]string, len(f.exports))
	for i, p := range f.exports {
		bindings[i] = "an object of its own"
		if p.kind == wasm.ExternGlobal && !f.m.Globals[p.index].Mutable {
			continue // only its value shows
		}
		name, known := named[object{p.kind, p.index}]
		if known {
			bindings[i] = name
		}
		if !known || p.kind == wasm.ExternFunc {
			named[object{p.kind, p.index}] = fmt.Sprintf("the same object as the export %q", p.name)
		}
	}
	return bindings
}

// Mismatch is a difference that shows without running anything.
type Mismatch struct{ Where, A, B string }

const absent = "absent"

func (f *face) compareExports(other *face) *Mismatch {
	for i := range max(len(f.exports), len(other.exports)) {
		switch {
		case i == len(other.exports) || i < len(f.exports) && f.exports[i].name < other.exports[i].name:
			return &Mismatch{fmt.Sprintf("the export %q", f.exports[i].name), f.exports[i].typ, absent}
		case i == len(f.exports) || f.exports[i].name > other.exports[i].name:
			return &Mismatch{fmt.Sprintf("the export %q", other.exports[i].name), absent, other.exports[i].typ}
		case f.exports[i].typ != other.exports[i].typ:
			return &Mismatch{fmt.Sprintf("the type of the export %q", f.exports[i].name), f.exports[i].typ, other.exports[i].typ}
		}
	}
	a, b := f.bindings(), other.bindings()
	for i := range a {
		if a[i] != b[i] {
			return &Mismatch{fmt.Sprintf("what the export %q is bound to", f.exports[i].name), a[i], b[i]}
		}
	}
	return nil
}

// compareImports lets either side lack an import, which is then unused or shows in a run.
func (f *face) compareImports(other *face, mayAdd bool) *Mismatch {
	keys, types := map[key]bool{}, map[key]string{}
	for _, p := range f.imports {
		keys[p.key()], types[key{module: p.module, name: p.name}] = true, p.typ
	}
	shared := map[key]bool{}
	for _, p := range other.imports {
		if keys[p.key()] {
			shared[key{module: p.module, name: p.name}] = true
		}
	}
	for _, p := range other.imports {
		name := key{module: p.module, name: p.name}
		if typ, named := types[name]; named && !shared[name] {
			return &Mismatch{fmt.Sprintf("the type of the import %q", p.importName()), typ, p.typ}
		}
		if !keys[p.key()] && !mayAdd {
			return &Mismatch{fmt.Sprintf("the import %q", p.importName()), absent, p.typ}
		}
	}
	return nil
}
