package check

import (
	"slices"

	"wopt/wasm"
)

// InterfaceChanges says how the second module's imports and exports are meant to differ
// from the first's. Reports, scenarios and recordings go by the first module's names.
type InterfaceChanges struct {
	// Imports and Exports give the first module's name for each of the second's that has changed.
	Imports map[ImportName]ImportName
	Exports map[string]string
	// Removed lists the first module's exports that the second must lack.
	// A replay gets no further than the host's first use of one.
	Removed []string
}

// ImportName is the two names of an import.
type ImportName struct{ Module, Name string }

// undo returns a without the removed exports, and b with a's names. It changes neither.
func (c *InterfaceChanges) undo(a, b *wasm.Module) (*wasm.Module, *wasm.Module) {
	if c == nil {
		return a, b
	}
	a, b = a.Clone(), b.Clone()
	removed := slices.Sorted(slices.Values(c.Removed))
	a.Exports = slices.DeleteFunc(a.Exports, func(e wasm.Export) bool {
		_, found := slices.BinarySearch(removed, e.Name)
		return found
	})
	for i, e := range b.Exports {
		if old, ok := c.Exports[e.Name]; ok {
			b.Exports[i].Name = old
		}
	}
	for kind := wasm.ExternFunc; kind <= wasm.ExternTag; kind++ {
		for i := range uint32(b.NumImports(kind.Space())) {
			from := b.ImportOf(kind.Space(), i)
			if old, ok := c.Imports[ImportName{from.Module, from.Name}]; ok {
				from.Module, from.Name = old.Module, old.Name
			}
		}
	}
	return a, b
}
