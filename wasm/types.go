package wasm

// ValType is a value type or a packed field type. Its low byte is the type's
// first byte in the binary format; a reference keeps its heap type above that.
// The zero value is "no type".
type ValType uint32

// The number, vector and packed types.
const (
	I32  ValType = 0x7f
	I64  ValType = 0x7e
	F32  ValType = 0x7d
	F64  ValType = 0x7c
	V128 ValType = 0x7b
	I8   ValType = 0x78
	I16  ValType = 0x77
)

const (
	nullableRef ValType = 0x63
	nonNullRef  ValType = 0x64
)

// The nullable references that need no typed-reference feature.
const (
	FuncRef   = nullableRef | ValType(HeapFunc)<<8
	ExternRef = nullableRef | ValType(HeapExtern)<<8
	ExnRef    = nullableRef | ValType(HeapExn)<<8
)

// HeapType is what a reference points to: an abstract type or a defined one.
type HeapType uint32

// The abstract heap types, each equal to its byte in the binary format.
const (
	HeapExn      HeapType = 0x69
	HeapArray    HeapType = 0x6a
	HeapStruct   HeapType = 0x6b
	HeapI31      HeapType = 0x6c
	HeapEq       HeapType = 0x6d
	HeapAny      HeapType = 0x6e
	HeapExtern   HeapType = 0x6f
	HeapFunc     HeapType = 0x70
	HeapNone     HeapType = 0x71
	HeapNoExtern HeapType = 0x72
	HeapNoFunc   HeapType = 0x73
	HeapNoExn    HeapType = 0x74

	firstDefinedHeap HeapType = 0x100
)

// DefinedHeap returns the heap type of the module's type t.
func DefinedHeap(t TypeIdx) HeapType { return firstDefinedHeap + HeapType(t) }

// Defined returns the type that h names, or false if h is abstract.
func (h HeapType) Defined() (TypeIdx, bool) {
	return TypeIdx(h - firstDefinedHeap), h >= firstDefinedHeap
}

// RefTo returns the type of references to h.
func RefTo(h HeapType, nullable bool) ValType {
	if nullable {
		return nullableRef | ValType(h)<<8
	}
	return nonNullRef | ValType(h)<<8
}

// IsRef reports whether t is a reference type.
func (t ValType) IsRef() bool { return t&0xff == nullableRef || t&0xff == nonNullRef }

// Nullable reports whether t is a reference type that admits null.
func (t ValType) Nullable() bool { return t&0xff == nullableRef }

// Defaultable reports whether t has a zero value.
func (t ValType) Defaultable() bool { return t&0xff != nonNullRef }

// Heap returns the heap type of the reference type t.
func (t ValType) Heap() HeapType { return HeapType(t >> 8) }

// WithNull returns the reference type t, made to admit null or not to.
func (t ValType) WithNull(nullable bool) ValType { return RefTo(t.Heap(), nullable) }

// Unpacked returns the type that a field of type t has on the stack.
func (t ValType) Unpacked() ValType {
	if t == I8 || t == I16 {
		return I32
	}
	return t
}

// PackedBits returns the width of the packed type t, or zero for any other.
func (t ValType) PackedBits() uint8 {
	switch t {
	case I8:
		return 8
	case I16:
		return 16
	}
	return 0
}

// TypeKind tells function, struct and array types apart.
type TypeKind uint8

// The kinds of defined type.
const (
	FuncKind TypeKind = iota
	StructKind
	ArrayKind
)

// Type is one entry of the type section. The zero value is a final function
// type without parameters or results, alone in its recursive group.
type Type struct {
	Name            string
	Kind            TypeKind
	Params, Results []ValType // of a function type
	Fields          []Field   // of a struct type; an array type has one
	Supers          []TypeIdx // at most one in a valid module
	Open            bool      // may have subtypes
	SameGroup       bool      // is in the recursive group of the type before it
}

// Field is a struct's field or an array's element.
type Field struct {
	Name    string
	Type    ValType
	Mutable bool
}

// Limits bounds a memory, in pages, or a table, in elements.
type Limits struct {
	Min, Max uint64
	HasMax   bool
	Shared   bool
	Is64     bool
}

// AddrType returns the type of addresses, indices and sizes under l.
func (l Limits) AddrType() ValType {
	if l.Is64 {
		return I64
	}
	return I32
}

// PageSize is the size of a memory page in bytes.
const PageSize = 1 << 16
