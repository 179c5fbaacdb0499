package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"wopt/check/internal/seeded"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Linking is what a real host gave the first module for its imports.
type Linking struct {
	// Events are those of a recorded instance, up to Linked.
	Events []recording.Event
	// ImportsObjects says that the engine can supply a global that holds a host's object.
	ImportsObjects bool
}

// Foreign is a kind of function of another module that stands in a shared table.
type Foreign struct {
	Table wasm.TableIdx
	Type  wasm.Type
}

// Object is an imported global that holds a reference. Unless it is still imported, it must be set.
type Object struct {
	Global wasm.GlobalIdx // before Side.Alias is applied
	Value  recording.Value
}

var linkedKinds = map[recording.Kind]wasm.ExternKind{
	recording.GrowMemory: wasm.ExternMemory, recording.GrowTable: wasm.ExternTable, recording.SetGlobal: wasm.ExternGlobal,
}

// follow has the mocks do as a real host did.
func (h *mocks) follow(l *Linking, p *Pair) {
	type item struct {
		kind wasm.ExternKind
		port uint64
	}
	events := map[item]*recording.Event{}
	for i, e := range l.Events {
		if kind, ok := linkedKinds[e.Kind]; ok {
			events[item{kind, e.Item}] = &l.Events[i]
		}
	}
	h.linking, h.given = l, map[key]*recording.Event{}
	for _, p := range p.a.imports {
		if e := events[item{p.kind, uint64(p.index)}]; e != nil {
			h.given[p.key()] = e
		}
	}
}

// give changes an import that define has mocked to what was recorded.
func (h *mocks) give(s *Side, p port) {
	m, e := s.Module, h.given[p.key()]
	switch {
	case p.kind == wasm.ExternGlobal && m.Globals[p.index].Type.IsRef():
		h.giveObject(s, p, e)
	case e == nil:
	case p.kind == wasm.ExternMemory:
		m.Memories[p.index].Limits.Min = e.Place
	case p.kind == wasm.ExternTable:
		m.Tables[p.index].Limits.Min = e.Place
	case p.kind == wasm.ExternGlobal:
		g := &m.Globals[p.index]
		g.Init = wasm.ConstExpr{Constant(g.Type, seeded.Value{Low: e.Values[0].Bits, High: e.Values[len(e.Values)-1].Bits})}
	}
}

func (h *mocks) giveObject(s *Side, p port, e *recording.Event) {
	// An optimizer may add a string constant, which is imported under its own text.
	value := recording.Value{Kind: recording.String}
	for _, unit := range utf16.Encode([]rune(p.name)) {
		value.Bytes = append(value.Bytes, byte(unit), byte(unit>>8))
	}
	if e != nil {
		value = e.Values[0]
	}
	if value.Kind == recording.Opaque {
		value.Bits = seeded.Hash(p.importName())
	}
	g := &s.Module.Globals[p.index]
	if s.Objects = append(s.Objects, Object{wasm.GlobalIdx(p.index), value}); !g.Mutable && h.linking.ImportsObjects {
		g.Import, g.Init = &wasm.Import{Module: "objects", Name: fmt.Sprint(len(s.Objects) - 1)}, nil
	} else {
		g.Mutable = true
	}
}

// putImportsFirst restores the order of the globals, some of which are still imported.
func (s *Side) putImportsFirst() {
	globals := s.Module.Globals
	var order, rest []uint32
	for index := range uint32(len(globals)) {
		if globals[index].Import != nil {
			order = append(order, index)
		} else {
			rest = append(rest, index)
		}
	}
	moved := make([]uint32, len(globals))
	s.Module.Globals = nil
	for to, from := range slices.Concat(order, rest) {
		moved[from], s.Module.Globals = uint32(to), append(s.Module.Globals, globals[from])
	}
	for from := range uint32(len(globals)) {
		s.alias(wasm.GlobalSpace, from, moved[s.Alias.Map(wasm.GlobalSpace, from)])
	}
}

// findPorts finds this side's item for each port of the first module.
func (s *Side) findPorts(pair *Pair, imports, exports []port, l *Linking) error {
	first := pair.a
	find := func(list []port, p port) uint32 {
		if i, ok := slices.BinarySearchFunc(list, p, byName); ok {
			return s.Alias.Map(p.kind.Space(), list[i].index)
		}
		return wasm.Removed
	}
	for kind := range s.Ports {
		s.Ports[kind] = make([]uint32, first.m.NumImports(wasm.ExternKind(kind).Space()))
	}
	for _, p := range first.imports {
		s.Ports[p.kind][p.index] = find(imports, p)
	}
	s.FirstExport = len(s.Ports[wasm.ExternFunc])
	for _, e := range pair.RecordedExports {
		s.Ports[e.Kind] = append(s.Ports[e.Kind], find(exports, port{name: e.Name, typ: first.spell.item(e.Kind, e.Index)}))
	}
	for _, e := range l.Events {
		if e.Kind != recording.Signature {
			continue
		}
		var list []wasm.ValType
		for _, v := range e.Values {
			list = append(list, wasm.ValType(v.Bits))
		}
		t := wasm.Type{Params: list[:e.Place], Results: list[e.Place:]}
		if _, err := wasm.Validate(&wasm.Module{Types: []wasm.Type{t}}); err != nil || e.Item >= uint64(len(s.Ports[wasm.ExternTable])) {
			return cmp.Or(err, errors.New("the recording names a table that is not there"))
		}
		s.Foreign = append(s.Foreign, Foreign{wasm.TableIdx(s.Ports[wasm.ExternTable][e.Item]), t})
	}
	return nil
}
