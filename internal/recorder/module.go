// Package recorder rewrites a module so that it reports all that its host does
// to it, and turns those reports into a recording.
//
// The copy has the module's interface and stands in its place in the real host.
// It notes each crossing between the two. The host's writes cannot be trapped,
// so the copy keeps a shadow of what the module last knew: an access that
// disagrees with its shadow has found a write, made before the last crossing.
// Nearly all of this is Wasm, so that no frame of the host's stands between two
// of the module's, and so that JavaScript and Go need only keep a journal.
package recorder

import (
	"errors"
	"fmt"
	"slices"

	"wopt/internal/format/recording"
	"wopt/internal/format/section"
	"wopt/wasm"
)

// Module is a valid module that can be recorded.
type Module struct {
	source   *wasm.Module
	features wasm.Features
	binary   []byte // without custom sections
	identity recording.Identity

	ports [wasm.ExternTag + 1]map[uint32]uint32 // by index; only for what the host can see
	first wasm.Renumbering                      // takes an import that can change to the first with its names
	state [][2]string                           // those names
}

// New prepares to record a binary core module.
func New(binary []byte) (*Module, error) {
	source, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	m := &Module{source: source, binary: section.Filter(binary, func(string) bool { return false }), identity: recording.IdentityOf(binary), state: [][2]string{}}
	if m.features, err = wasm.Validate(source); err != nil {
		return nil, err
	}
	m.findPorts()
	if err := m.checkInterface(); err != nil {
		return nil, fmt.Errorf("the module cannot be recorded: %w", err)
	}
	return m, nil
}

func (m *Module) findPorts() {
	for kind := range m.ports {
		kind, first := wasm.ExternKind(kind), map[string]uint32{}
		m.ports[kind] = map[uint32]uint32{}
		for index := range uint32(m.source.Len(kind.Space())) {
			same := index
			if from := m.source.ImportOf(kind.Space(), index); from != nil && kind != wasm.ExternFunc && m.isState(kind, index) {
				name := fmt.Sprintf("%q%q", from.Module, from.Name)
				if _, ok := first[name]; !ok {
					first[name], m.state = index, append(m.state, [2]string{from.Module, from.Name})
				}
				same = first[name]
			}
			m.first[kind.Space()] = append(m.first[kind.Space()], same)
		}
		for port, index := range slices.Backward(recording.Ports(m.source, kind)) {
			m.ports[kind][index] = uint32(port)
		}
	}
}

// isState reports whether two imports of an item would see each other's writes.
func (m *Module) isState(kind wasm.ExternKind, index uint32) bool {
	return kind != wasm.ExternGlobal || m.source.Globals[index].Mutable
}

func (m *Module) isFuncRef(t wasm.ValType) bool {
	return t.IsRef() && m.source.TopHeap(t.Heap()) == wasm.HeapFunc
}

// isObject reports whether a value of type t can cross as an externref.
func (m *Module) isObject(t wasm.ValType) bool {
	return t.IsRef() && (m.source.TopHeap(t.Heap()) == wasm.HeapExtern || m.source.TopHeap(t.Heap()) == wasm.HeapAny)
}

func (m *Module) checkInterface() error {
	if slices.ContainsFunc(m.source.Memories, func(memory wasm.Memory) bool { return memory.Limits.Shared }) {
		return errors.New("threads share its memory, and what they do to it has no order; record a build without threads")
	}
	for index := range m.ports[wasm.ExternTable] {
		if t := &m.source.Tables[index]; t.Init != nil || t.Type != wasm.FuncRef && !(m.isObject(t.Type) && t.Type.Nullable()) {
			return errors.New("it shares a table that does not start out null, or whose entries are neither funcref nor objects")
		}
	}
	for index := range m.ports[wasm.ExternGlobal] {
		if t := m.source.Globals[index].Type; t.IsRef() && !m.isObject(t) {
			return errors.New("it shares a global that holds a function or an exception")
		}
	}
	return nil
}
