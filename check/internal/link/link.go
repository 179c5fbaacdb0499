// Package link matches the imports and exports of two modules, and closes each
// over the same mock memories, tables, globals and tags.
package link

import (
	"fmt"
	"slices"

	"wopt/wasm"
)

// Pair is two modules whose interfaces agree.
type Pair struct {
	a, b *face
	// RecordedExports are the exports that recordings count. The first module may have lost some since.
	RecordedExports []wasm.Export
	// ZeroFilled keeps the mock memories of every variant empty.
	ZeroFilled bool
}

// Match compares the interfaces of a and b. Unless mayAddImports, b may import
// nothing that a does not.
func Match(a, b *wasm.Module, mayAddImports bool) (*Pair, *Mismatch) {
	p := &Pair{a: faceOf(a), b: faceOf(b), RecordedExports: a.Exports}
	if mismatch := p.a.compareExports(p.b); mismatch != nil {
		return nil, mismatch
	}
	if mismatch := p.a.compareImports(p.b, mayAddImports); mismatch != nil {
		return nil, mismatch
	}
	return p, nil
}

// ImportsState reports whether a module imports more than functions, so that
// the Variant matters.
func (p *Pair) ImportsState() bool {
	isState := func(p port) bool { return p.kind != wasm.ExternFunc }
	return slices.ContainsFunc(p.a.imports, isState) || slices.ContainsFunc(p.b.imports, isState)
}

// Visibility says when an item can be compared.
type Visibility uint8

// The visibilities. Each sees what those before it see.
const (
	Imported Visibility = iota // even during instantiation
	Exported
	Private // only between calls of single functions
)

// Item is something that both sides have. Its place in a Side's list is the same on both.
type Item struct {
	Name       string
	Index      uint32
	Visibility Visibility
}

// Side is a module that imports only functions and Objects, and what it shares with the other.
type Side struct {
	// Module keeps its indices. It has no exports and no active data.
	Module *wasm.Module
	// Alias must be applied to the bodies. It makes several imports one.
	Alias wasm.Renumbering
	// The shared items. Funcs holds the exported functions.
	Funcs, Tables, Memories, Globals, Tags []Item
	// ImportKeys identifies each imported function by its names and type.
	ImportKeys []string
	// Data is what to write to the memories at instantiation, in order.
	Data []Placed
	// Slots gives, for each table, its first contents as function indices plus
	// one. It is nil for a table that holds anything else.
	Slots [][]uint32
	// Externs lists the imported externref globals, which get their value from the host.
	Externs []Extern
	// Overflows is the kind of the first segment that does not fit: TrapTableBounds,
	// TrapMemoryBounds or zero.
	Overflows wasm.Effects

	// Recorded says that the imports are as a real host gave them. The rest is set only then.
	Recorded bool
	// Ports gives, by kind, the item for each port of the first module, or wasm.Removed.
	Ports [wasm.ExternTag + 1][]uint32
	// FirstExport is the port of the first exported function.
	FirstExport int
	Objects     []Object
	Foreign     []Foreign
}

// Placed is data and where it goes.
type Placed struct {
	Memory  wasm.MemoryIdx
	Address uint64
	Bytes   []byte
}

// Extern is a global and the number of the host's object in it.
type Extern struct {
	Global wasm.GlobalIdx
	Object uint64
}

// Close gives both modules the imports of one variant or, if it is not nil, of a
// linking. With private set, it also shares the private state that b's origins tie to a.
func (p *Pair) Close(v Variant, linking *Linking, private bool) (a, b *Side, err error) {
	a, b = &Side{Module: p.a.m.Clone(), Recorded: linking != nil}, &Side{Module: p.b.m.Clone(), Recorded: linking != nil}
	importsA, importsB := a.adopt(p.a, p.b), b.adopt(p.b, p.a)
	host := newMocks(v, p)
	if linking != nil {
		host.follow(linking, p)
	}
	for _, side := range []struct {
		*Side
		face            *face
		imports, others []port
	}{{a, p.a, importsA, importsB}, {b, p.b, importsB, importsA}} {
		if err := host.supply(side.Side, side.imports); err != nil {
			return nil, nil, err
		}
		side.share(side.imports, side.others, side.face.exports)
		if linking != nil {
			if err := side.findPorts(p, side.imports, side.face.exports, linking); err != nil {
				return nil, nil, err
			}
		}
	}
	host.enlarge(a, b)
	for _, side := range []*Side{a, b} {
		if err := side.checkSizes(); err != nil {
			return nil, nil, err
		}
		if !p.ZeroFilled {
			host.fill(side)
		}
		side.placeSegments()
	}
	if private {
		sharePrivate(a, b)
	}
	return a, b, nil
}

// adopt returns own's imports, and adds the state that only the other module
// imports, so that a write to it is seen to be missing.
func (s *Side) adopt(own, other *face) []port {
	m, imports := s.Module, slices.Clone(own.imports)
	for _, p := range other.imports {
		if _, found := slices.BinarySearchFunc(own.imports, p, byName); found {
			continue
		}
		from := p.index
		p.index = uint32(m.Len(p.kind.Space()))
		switch {
		case p.kind == wasm.ExternMemory:
			m.Memories = append(m.Memories, other.m.Memories[from])
		case p.kind == wasm.ExternTable && isPlain(other.m.Tables[from].Type):
			m.Tables = append(m.Tables, other.m.Tables[from])
		case p.kind == wasm.ExternGlobal && s.Recorded && !other.m.Globals[from].Mutable:
			continue
		case p.kind == wasm.ExternGlobal && isPlain(other.m.Globals[from].Type):
			m.Globals = append(m.Globals, other.m.Globals[from])
		default:
			continue
		}
		imports = append(imports, p)
	}
	slices.SortStableFunc(imports, byName)
	return imports
}

// isPlain reports whether t means the same in any module.
func isPlain(t wasm.ValType) bool {
	_, defined := t.Heap().Defined()
	return !defined
}

func (s *Side) items(kind wasm.ExternKind) *[]Item {
	return [...]*[]Item{&s.Funcs, &s.Tables, &s.Memories, &s.Globals, &s.Tags}[kind]
}

// share lists the imported state that both sides have, and the exports.
func (s *Side) share(imports, others, exports []port) {
	add := func(p port, name string, v Visibility) {
		*s.items(p.kind) = append(*s.items(p.kind), Item{name, s.Alias.Map(p.kind.Space(), p.index), v})
	}
	s.ImportKeys = make([]string, s.Module.NumImports(wasm.FuncSpace))
	for i, p := range imports {
		_, shared := slices.BinarySearchFunc(others, p, byName)
		if p.kind == wasm.ExternFunc {
			s.ImportKeys[p.index] = fmt.Sprintf("%q %q %s", p.module, p.name, p.typ)
		} else if p.kind == wasm.ExternGlobal && s.Recorded && !s.Module.Globals[s.Alias.Map(wasm.GlobalSpace, p.index)].Mutable {
			continue // there may be thousands of string constants, and none can differ
		} else if shared && (i == 0 || imports[i-1].key() != p.key()) {
			add(p, p.importName(), Imported)
		}
	}
	for _, p := range exports {
		add(p, p.name, Exported)
	}
	s.Module.Exports, s.Module.Customs = nil, nil
}

// sharePrivate adds a lone memory that starts the same, and the mutable numbers that b keeps of a.
func sharePrivate(a, b *Side) {
	if len(a.Memories) == 0 && len(a.Module.Memories) == 1 && len(b.Module.Memories) == 1 && sameContents(a, b) {
		memory := Item{"#0", 0, Private}
		a.Memories, b.Memories = append(a.Memories, memory), append(b.Memories, memory)
	}
	shared := map[uint32]bool{}
	for _, item := range b.Globals {
		shared[item.Index] = true
	}
	for i, g := range b.Module.Globals {
		index, origin := uint32(i), g.Origin.Index
		if !g.Origin.Known || !g.Mutable || g.Type.IsRef() || shared[index] || b.Alias.Map(wasm.GlobalSpace, index) != index {
			continue
		}
		if int(origin) < len(a.Module.Globals) && a.Module.Globals[origin].Mutable && a.Module.Globals[origin].Type == g.Type {
			name := fmt.Sprintf("#%d", origin)
			a.Globals = append(a.Globals, Item{name, uint32(origin), Private})
			b.Globals = append(b.Globals, Item{name, index, Private})
		}
	}
}
