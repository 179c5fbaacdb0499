// Package recording reads and writes the file that stores what a real host did
// to instances of one module. docs/recordings.md describes the format.
package recording

import (
	"slices"

	"wopt/wasm"
)

// Kind says what an event is. The numbers are stored.
type Kind uint8

// The events that pass control to the module.
const (
	Start  Kind = 1 // instantiation runs the start function, if there is one
	Call   Kind = 2 // Item: a Function's label; Values: the arguments
	Answer Kind = 3 // Item: how many later calls to the host are still open; Values: the results
	Throw  Kind = 4 // as Answer; Place: the tag; Values: its payload
)

// The events that pass control to the host.
const (
	Import   Kind = 5 // Item: the function's port; Values: the arguments
	Indirect Kind = 6 // calls a Foreign function. Item: the table's port; Place: the slot; Values: the arguments
	Return   Kind = 7 // Values: the results
	Threw    Kind = 8 // Place: the tag; Values: its payload
	Fail     Kind = 9 // a trap, or an exception in a module that catches none
)

// The events that change state. Item is a port. One that follows a Start, Call,
// Answer or Throw happened before it, and was found as the module ran.
const (
	Write      Kind = 10 // Place: the address; Values: Bytes, and Bytes with a bit for each that counts
	GrowMemory Kind = 11 // Place: the new size, in pages
	GrowTable  Kind = 12 // Place: the new size
	SetSlot    Kind = 13 // Place: the slot; Values: what it holds
	SetGlobal  Kind = 14 // Values: what it holds
)

// The other events.
const (
	// SeeSlot and SeeGlobal are like SetSlot and SetGlobal, for what the module put there.
	SeeSlot   Kind = 15
	SeeGlobal Kind = 16
	// Abandon says that the host never answers the call just made: it exits, or
	// unwinds the module's frames without running a handler.
	Abandon Kind = 17
	// Forget says that the Object with the label Item appears no more.
	Forget Kind = 18
	// Signature numbers the next kind of Foreign function. Item: the table's port;
	// Values: the types of the parameters and results; Place: how many are parameters.
	Signature Kind = 19
	// Linked ends the events that describe the imports, with which an instance begins.
	Linked Kind = 20

	numKinds = 21
)

// Enters reports whether the event passes control to the module.
func (k Kind) Enters() bool { return k >= Start && k <= Throw }

// Leaves reports whether the event passes control to the host.
func (k Kind) Leaves() bool { return k >= Import && k <= Fail }

// The tags of Throw and Threw.
const (
	HostTag    = 0 // one that the module does not know
	PrivateTag = 1 // the module's own; a Throw passes on the last such exception that the host got
	FirstTag   = 2 // plus a port
)

// Event is one thing that happened.
type Event struct {
	Kind        Kind
	Item, Place uint64
	Values      []Value
}

// ValueKind says what a value is. The numbers are stored.
type ValueKind uint8

// The kinds of value. A label is a number that says only which references are
// the same. That of an exported function is its port; any other is tied to a
// reference by the event in which the host first sees it.
const (
	Number   ValueKind = 0 // Bits; a vector is two
	Null     ValueKind = 1
	Opaque   ValueKind = 2 // the host's own, which the module can only pass on
	Small    ValueKind = 3 // Bits: an i31, extended to 32 bits
	Function ValueKind = 4 // Bits: a label
	Object   ValueKind = 5 // a struct or an array of the module's; Bits: a label
	Foreign  ValueKind = 6 // another module's function; Bits: its Signature
	Bytes    ValueKind = 7
	String   ValueKind = 8 // Bytes: UTF-16, little end first

	numValueKinds = 9
)

// Value is a number, a reference or some bytes.
type Value struct {
	Kind  ValueKind
	Bits  uint64
	Bytes []byte
}

// Ports lists the imports of one kind and then the exports of that kind, as
// indices. A recording names an item by its first place in that list.
func Ports(m *wasm.Module, kind wasm.ExternKind) (indices []uint32) {
	for index := range uint32(m.NumImports(kind.Space())) {
		indices = append(indices, index)
	}
	for _, e := range m.Exports {
		if e.Kind == kind {
			indices = append(indices, e.Index)
		}
	}
	return indices
}

// StringModule is where a module imports JavaScript's string builtins from.
// They count as part of the engine, so calls to them are not recorded.
const StringModule = "wasm:js-string"

// StringBuiltins holds their names.
var StringBuiltins = [...]string{
	"cast", "test", "fromCharCodeArray", "intoCharCodeArray", "fromCharCode", "fromCodePoint",
	"charCodeAt", "codePointAt", "length", "concat", "substring", "equals", "compare",
}

// Builtin returns the place of an import in StringBuiltins, if it is one.
func Builtin(from *wasm.Import) (int, bool) {
	if from == nil || from.Module != StringModule {
		return 0, false
	}
	i := slices.Index(StringBuiltins[:], from.Name)
	return i, i >= 0
}

// UsesStrings reports whether m can look inside a string.
func UsesStrings(m *wasm.Module) bool {
	return slices.ContainsFunc(m.Funcs, func(fn wasm.Func) bool {
		_, ok := Builtin(fn.Import)
		return ok
	})
}
