package recorder

import (
	"slices"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

// The functions that keep the journal, in the order of their import.
const (
	// event begins an event: (kind, item, place, number of values). It returns
	// how many calls to the host there have been, which numbers this one.
	journalEvent wasm.FuncIdx = iota
	// value adds a value: (kind, low half, high half).
	journalValue
	// word is a whole Write: (port, address, two halves of the bytes, two halves of the bits that changed).
	journalWord
	// object adds a reference: (externref, how). The constants below give how.
	journalObject
	// changed remembers what a slot or a global holds, and returns whether that is news: (externref, cell, slot).
	journalChanged
	// announce gives a function a label: (funcref, label).
	journalAnnounce
	// identify returns the label of a function, or -1: (funcref).
	journalIdentify
)

// The bits of how.
const (
	fromHost   = 1 // the host hands it to the module
	comparable = 2 // it is an i31, a struct or an array
)

var journalFuncs = [...]struct {
	name            string
	params, results types
}{
	journalEvent:    {"event", slices.Repeat(types{wasm.I32}, 4), types{wasm.I32}},
	journalValue:    {"value", slices.Repeat(types{wasm.I32}, 3), nil},
	journalWord:     {"word", slices.Repeat(types{wasm.I32}, 6), nil},
	journalObject:   {"object", types{wasm.ExternRef, wasm.I32}, nil},
	journalChanged:  {"changed", types{wasm.ExternRef, wasm.I32, wasm.I32}, types{wasm.I32}},
	journalAnnounce: {"announce", types{wasm.FuncRef, wasm.I32}, nil},
	journalIdentify: {"identify", types{wasm.FuncRef}, types{wasm.I32}},
}

// copier holds the copy while it grows.
type copier struct {
	*Module
	builder
	multiMemory bool // the engine lets a module have several memories
	journalName string
	shadows     []string // the module names of those that it imports

	imports wasm.FuncIdx // how many functions the module imports; the journal's follow them
	added   uint32       // how many more the copy does
	order   uint32       // of the last import

	memories []*memory
	tables   []*table  // nil for a private one
	globals  []*global // likewise

	labels    map[wasm.FuncIdx]uint32 // of the functions that the host may get hold of
	labelled  []wasm.FuncIdx          // by label
	epoch     variable                // counts the crossings into the module
	slot      variable                // of the last call through a shared table
	thrown    variable                // sums up the last private exception that left
	inner     wasm.TableIdx           // by label, each function as the module calls it
	outer     wasm.TableIdx           // by label, each function as the host calls it
	converts  bool                    // function references cross at run time
	referable []wasm.FuncIdx          // the functions that the module has references to
	declared  []wasm.FuncIdx          // the functions of the copy that its code takes references to
}

// copy returns the module that records itself. It imports the journal's
// functions from the given module name, and a shadow from each name returned.
func (m *Module) copy(journal string, multiMemory bool) (binary []byte, shadows []string) {
	c := &copier{
		Module: m, builder: newBuilder(m.source.Clone()), multiMemory: multiMemory, journalName: journal,
		labels: map[wasm.FuncIdx]uint32{}, shadows: []string{},
	}
	c.addImports()
	c.addState()
	c.redirectReferences()
	c.rewriteFuncs()
	c.addStart()
	c.m.Customs = nil
	return c.m.Encode(wasm.EncodeOptions{Names: true}), c.shadows
}

// addImports puts the journal's and the shadows' functions after the module's own imports.
func (c *copier) addImports() {
	m := c.m
	c.imports, c.order = wasm.FuncIdx(m.NumImports(wasm.FuncSpace)), 5*wasm.MaxItems
	defined := slices.Clone(m.Funcs[c.imports:])
	m.Funcs = m.Funcs[:c.imports]
	for _, f := range journalFuncs {
		c.importFunc(c.journalName, f.name, f.params, f.results)
	}
	// Under wazero a host can reach a memory that is not exported, so all have shadows.
	for index := range uint32(len(c.source.Memories)) {
		c.memories = append(c.memories, &memory{copier: c, index: index, limits: m.Memories[index].Limits, shadow: c.addShadow()})
	}
	c.tables = make([]*table, len(m.Tables))
	for index := range uint32(len(m.Tables)) {
		if port, ok := c.ports[wasm.ExternTable][index]; ok {
			c.tables[index] = &table{copier: c, Table: m.Tables[index], index: index, port: port}
			if m.Tables[index].Type == wasm.FuncRef {
				c.tables[index].shadow = c.addShadow()
			}
		}
	}
	c.added, m.Funcs = uint32(len(m.Funcs))-uint32(c.imports), append(m.Funcs, defined...)
}

func (c *copier) importFunc(module, name string, params, results types) {
	c.order++
	c.m.Funcs = append(c.m.Funcs, wasm.Func{Import: &wasm.Import{Module: module, Name: name, Order: c.order}, Type: c.funcType(params, results)})
}

func (c *copier) journal(f wasm.FuncIdx, args ...code) code { return call(c.imports+f, args...) }

func (c *copier) addState() {
	c.epoch, c.slot, c.thrown = c.variable(wasm.I32), c.variable(wasm.I32), c.variable(wasm.I64)
	c.inner, c.outer = c.addTable(), c.addTable()
	for _, memory := range c.memories {
		memory.pages, memory.spent = c.variable(wasm.I32), c.variable(wasm.I64)
	}
	for _, t := range c.tables {
		if t != nil {
			if t.size = c.variable(wasm.I32); t.Type == wasm.FuncRef {
				t.callees = c.addTable()
			}
		}
	}
	c.globals = make([]*global, len(c.source.Globals))
	for index := range uint32(len(c.globals)) {
		if port, ok := c.ports[wasm.ExternGlobal][index]; ok {
			g := &global{copier: c, Global: c.m.Globals[index], index: index, port: port}
			if c.globals[index] = g; g.Mutable && !g.Type.IsRef() {
				g.known = c.variable(g.Type)
			}
		}
	}
	for _, memory := range c.memories {
		memory.found = memory.finder()
	}
}

func (c *copier) addTable() wasm.TableIdx {
	c.m.Tables = append(c.m.Tables, wasm.Table{Type: wasm.FuncRef})
	return wasm.TableIdx(len(c.m.Tables) - 1)
}

// addStart makes a start function that describes the imports and what
// instantiation has done, and then runs the module's own.
func (c *copier) addStart() {
	var linking, instantiated code
	for _, memory := range c.memories {
		linking, instantiated = append(linking, memory.link()...), append(instantiated, memory.takeSegments()...)
	}
	for _, t := range c.tables {
		if t != nil {
			linking, instantiated = append(linking, t.link()...), append(instantiated, t.takeSegments()...)
		}
	}
	for _, g := range c.globals {
		if g != nil {
			before, after := g.link()
			linking, instantiated = append(linking, before...), append(instantiated, after...)
		}
	}
	var start code
	if c.source.HasStart {
		start = call(c.callee(c.source.Start))
	}
	run := c.helper(helperKey{job: "run"}, nil, nil, func(f *function) code { return c.entered(f, recording.Start, 0, &wasm.Type{}, start) })
	announce := c.finishReferences()
	c.m.HasStart, c.m.Start = true, c.helper(helperKey{job: "start"}, nil, nil, func(*function) code {
		return seq(linking, c.note(recording.Linked, i32(0), i32(0), 0), announce, instantiated, call(run))
	})
}
