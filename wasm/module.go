// Package wasm holds a WebAssembly module as plain data, and decodes,
// validates and encodes it. One table describes every op.
package wasm

// The index spaces of a module. Imports come first in each.
type (
	// TypeIdx indexes Module.Types.
	TypeIdx uint32
	// FuncIdx indexes Module.Funcs.
	FuncIdx uint32
	// TableIdx indexes Module.Tables.
	TableIdx uint32
	// MemoryIdx indexes Module.Memories.
	MemoryIdx uint32
	// GlobalIdx indexes Module.Globals.
	GlobalIdx uint32
	// TagIdx indexes Module.Tags.
	TagIdx uint32
	// ElemIdx indexes Module.Elems.
	ElemIdx uint32
	// DataIdx indexes Module.Datas.
	DataIdx uint32
	// LocalIdx indexes a function's parameters, then its locals.
	LocalIdx uint32
	// LabelIdx counts enclosing constructs outwards from zero.
	LabelIdx uint32
)

// Module is a core module. Names from the name section live on the items they
// name, so they follow an item wherever it moves.
type Module struct {
	Name     string
	Types    []Type
	Funcs    []Func
	Tables   []Table
	Memories []Memory
	Globals  []Global
	Tags     []Tag
	Exports  []Export
	Start    FuncIdx
	HasStart bool
	Elems    []Elem
	Datas    []Data
	Customs  []Custom // all but the name section and the branch hints

	places *places // nil unless decoded
}

// Import says where an imported item comes from.
type Import struct {
	Module, Name string
	Order        uint32 // place in the import section, among imports of all kinds
}

// Func is an imported or defined function. A body stays encoded, which is
// compact; Code is its decoded form.
type Func struct {
	Name       string
	Import     *Import
	Type       TypeIdx
	Locals     []LocalRun
	LocalNames map[LocalIdx]string
	Body       []byte       // the instructions with their final end; never changed in place
	Offset     uint32       // of Body in the input file
	Positions  []uint32     // if not nil, each instruction's Pos, in place of Offset plus its own offset
	Hints      []BranchHint // by rising offset
	Origin     FuncOrigin
}

// LocalRun declares Count locals of one type.
type LocalRun struct {
	Count uint32
	Type  ValType
}

// BranchHint marks the br_if or if at Offset in Func.Body.
type BranchHint struct {
	Offset uint32
	Hint   Hint
}

// Table is an imported or defined table.
type Table struct {
	Name   string
	Import *Import
	Type   ValType
	Limits Limits
	Init   ConstExpr // nil for null elements
}

// Memory is an imported or defined memory.
type Memory struct {
	Name   string
	Import *Import
	Limits Limits
}

// Global is an imported or defined global.
type Global struct {
	Name    string
	Import  *Import
	Type    ValType
	Mutable bool
	Init    ConstExpr
	Origin  GlobalOrigin
}

// Tag is an imported or defined exception tag.
type Tag struct {
	Name   string
	Import *Import
	Type   TypeIdx
}

// ExternKind is the kind of an import or export, as in the binary format.
type ExternKind uint8

// The kinds of import and export.
const (
	ExternFunc ExternKind = iota
	ExternTable
	ExternMemory
	ExternGlobal
	ExternTag
)

// Export gives the item at Index, in Kind's index space, a public name.
type Export struct {
	Name  string
	Kind  ExternKind
	Index uint32
}

// SegmentMode says when a segment is applied.
type SegmentMode uint8

// The modes of a segment. Only element segments can be declarative.
const (
	Active SegmentMode = iota
	Passive
	Declarative
)

// Elem is an element segment.
type Elem struct {
	Name   string
	Mode   SegmentMode
	Table  TableIdx
	Offset ConstExpr
	Type   ValType
	Items  []ConstExpr // a function index is a lone ref.func
}

// Data is a data segment.
type Data struct {
	Name   string
	Mode   SegmentMode
	Memory MemoryIdx
	Offset ConstExpr
	Bytes  []byte // never changed in place
}

// ConstExpr is a constant expression without its final end.
type ConstExpr []Instr

// SectionID is a section's id in the binary format.
type SectionID uint8

// The section ids.
const (
	CustomSection SectionID = iota
	TypeSection
	ImportSection
	FunctionSection
	TableSection
	MemorySection
	GlobalSection
	ExportSection
	StartSection
	ElementSection
	CodeSection
	DataSection
	DataCountSection
	TagSection
)

// Custom is a custom section.
type Custom struct {
	Name  string
	Bytes []byte
	After SectionID // the last other section before it; CustomSection if there is none
}

// FuncType returns the type of function f.
func (m *Module) FuncType(f FuncIdx) *Type { return &m.Types[m.Funcs[f].Type] }

// TagType returns the function type whose parameters are the payload of tag t.
func (m *Module) TagType(t TagIdx) *Type { return &m.Types[m.Tags[t].Type] }
