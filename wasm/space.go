package wasm

// Space is one of a module's index spaces.
type Space uint8

// The index spaces.
const (
	TypeSpace Space = iota
	FuncSpace
	TableSpace
	MemorySpace
	GlobalSpace
	TagSpace
	ElemSpace
	DataSpace

	// NumSpaces is one more than the last space.
	NumSpaces
)

// String returns what an item of s is called.
func (s Space) String() string {
	return [NumSpaces]string{"type", "function", "table", "memory", "global", "tag", "elem segment", "data segment"}[s]
}

// Space returns the index space of imports and exports of kind k.
func (k ExternKind) Space() Space { return FuncSpace + Space(k) }

// Len returns the number of items in space s.
func (m *Module) Len(s Space) int {
	return [NumSpaces]int{
		len(m.Types), len(m.Funcs), len(m.Tables), len(m.Memories),
		len(m.Globals), len(m.Tags), len(m.Elems), len(m.Datas),
	}[s]
}

// ImportOf returns where an item comes from, or nil if the module defines it.
func (m *Module) ImportOf(s Space, index uint32) *Import {
	switch s {
	case FuncSpace:
		return m.Funcs[index].Import
	case TableSpace:
		return m.Tables[index].Import
	case MemorySpace:
		return m.Memories[index].Import
	case GlobalSpace:
		return m.Globals[index].Import
	case TagSpace:
		return m.Tags[index].Import
	}
	return nil
}

// NumImports returns the number of imports that space s starts with.
func (m *Module) NumImports(s Space) int {
	n := 0
	for total := m.Len(s); n < total && m.ImportOf(s, uint32(n)) != nil; {
		n++
	}
	return n
}

// CodeSize returns the bytes of all functions' instructions.
func (m *Module) CodeSize() (size int) {
	for i := range m.Funcs {
		size += len(m.Funcs[i].Body)
	}
	return size
}

// NameOf returns the name that the name section gives an item, or "".
func (m *Module) NameOf(s Space, index uint32) string { return *m.nameField(s, index) }

func (m *Module) nameField(s Space, index uint32) *string {
	switch s {
	case TypeSpace:
		return &m.Types[index].Name
	case FuncSpace:
		return &m.Funcs[index].Name
	case TableSpace:
		return &m.Tables[index].Name
	case MemorySpace:
		return &m.Memories[index].Name
	case GlobalSpace:
		return &m.Globals[index].Name
	case TagSpace:
		return &m.Tags[index].Name
	case ElemSpace:
		return &m.Elems[index].Name
	}
	return &m.Datas[index].Name
}

// GroupEnd returns the index after the last type in t's recursive group.
func (m *Module) GroupEnd(t TypeIdx) TypeIdx {
	for t++; int(t) < len(m.Types) && m.Types[t].SameGroup; {
		t++
	}
	return t
}
