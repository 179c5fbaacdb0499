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
	"wopt/wasm"
)

// Copy is a module that records itself.
type Copy struct {
	Binary []byte
	// Shadow is a module of which each instance of the copy needs Shadows instances.
	Shadow  []byte
	Shadows int
	// Journal is the module name of the functions that it imports to keep its journal.
	Journal string

	original []byte
	source   *wasm.Module
	state    [][2]string // the names of the imports that can change, each once
}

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
	*Copy
	builder
	features wasm.Features
	imports  wasm.FuncIdx // how many functions the module imports; the journal's follow them
	added    uint32       // how many more the copy does
	order    uint32       // of the last import

	ports    [wasm.ExternTag + 1]map[uint32]uint32 // by index; only for what the host can see
	first    wasm.Renumbering                      // takes an import to the first with its names and kind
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
	spare     code                    // for the next body
}

// New makes the copy of a core module. Journal names the module of the imports that it adds.
func New(module []byte, journal string) (*Copy, error) {
	source, err := wasm.Decode(module)
	if err != nil {
		return nil, err
	}
	features, err := wasm.Validate(source)
	if err != nil {
		return nil, err
	}
	c := &copier{
		Copy:    &Copy{Shadow: shadowModule().Encode(wasm.EncodeOptions{}), Journal: journal, original: module, source: source, state: [][2]string{}},
		builder: newBuilder(source.Clone()), features: features, labels: map[wasm.FuncIdx]uint32{},
	}
	c.findPorts()
	if err := c.checkInterface(); err != nil {
		return nil, fmt.Errorf("the module cannot be recorded: %w", err)
	}
	c.addImports()
	c.addState()
	c.redirectReferences()
	if err := c.rewriteFuncs(); err != nil {
		return nil, err
	}
	c.addStart()
	c.m.Customs = nil
	c.Binary = c.m.Encode(wasm.EncodeOptions{Names: true})
	return c.Copy, nil
}

func (c *copier) findPorts() {
	for kind := range c.ports {
		kind, first := wasm.ExternKind(kind), map[string]uint32{}
		c.ports[kind] = map[uint32]uint32{}
		for index := range uint32(c.source.Len(kind.Space())) {
			same := index
			if from := c.source.ImportOf(kind.Space(), index); from != nil && kind != wasm.ExternFunc && c.isState(kind, index) {
				name := fmt.Sprintf("%q%q", from.Module, from.Name)
				if _, ok := first[name]; !ok {
					first[name], c.state = index, append(c.state, [2]string{from.Module, from.Name})
				}
				same = first[name]
			}
			c.first[kind.Space()] = append(c.first[kind.Space()], same)
		}
		for port, index := range slices.Backward(recording.Ports(c.source, kind)) {
			c.ports[kind][index] = uint32(port)
		}
	}
}

// isState reports whether two imports of an item would see each other's writes.
func (c *copier) isState(kind wasm.ExternKind, index uint32) bool {
	return kind != wasm.ExternGlobal || c.source.Globals[index].Mutable
}

func (c *copier) isFuncRef(t wasm.ValType) bool {
	return t.IsRef() && c.m.TopHeap(t.Heap()) == wasm.HeapFunc
}

// isObject reports whether a value of type t can cross as an externref.
func (c *copier) isObject(t wasm.ValType) bool {
	return t.IsRef() && (c.m.TopHeap(t.Heap()) == wasm.HeapExtern || c.m.TopHeap(t.Heap()) == wasm.HeapAny)
}

func (c *copier) checkInterface() error {
	m := c.source
	if slices.ContainsFunc(m.Memories, func(memory wasm.Memory) bool { return memory.Limits.Shared }) {
		return errors.New("threads share its memory, and what they do to it has no order; record a build without threads")
	}
	for index := range c.ports[wasm.ExternTable] {
		if t := &m.Tables[index]; t.Init != nil || t.Type != wasm.FuncRef && !(c.isObject(t.Type) && t.Type.Nullable()) {
			return errors.New("it shares a table that does not start out null, or whose entries are neither funcref nor objects")
		}
	}
	for index := range c.ports[wasm.ExternGlobal] {
		if t := m.Globals[index].Type; t.IsRef() && !c.isObject(t) {
			return errors.New("it shares a global that holds a function or an exception")
		}
	}
	return nil
}

// addImports puts the journal's and the shadows' functions after the module's own imports.
func (c *copier) addImports() {
	m := c.m
	c.imports, c.order = wasm.FuncIdx(m.NumImports(wasm.FuncSpace)), 5*wasm.MaxItems
	defined := slices.Clone(m.Funcs[c.imports:])
	m.Funcs = m.Funcs[:c.imports]
	for _, f := range journalFuncs {
		c.importFunc(c.Journal, f.name, f.params, f.results)
	}
	// Under wazero a host can reach a memory that is not exported, so all have shadows.
	for index := range uint32(len(m.Memories)) {
		c.memories = append(c.memories, &memory{copier: c, index: index, limits: m.Memories[index].Limits, shadow: c.importShadow()})
	}
	c.tables = make([]*table, len(m.Tables))
	for index := range uint32(len(m.Tables)) {
		if port, ok := c.ports[wasm.ExternTable][index]; ok {
			c.tables[index] = &table{copier: c, Table: m.Tables[index], index: index, port: port}
			if m.Tables[index].Type == wasm.FuncRef {
				c.tables[index].shadow = c.importShadow()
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
}

func (c *copier) addTable() wasm.TableIdx {
	c.m.Tables = append(c.m.Tables, wasm.Table{Type: wasm.FuncRef})
	return wasm.TableIdx(len(c.m.Tables) - 1)
}

// mapIndex takes an index of the module to the one that its code uses in the copy.
func (c *copier) mapIndex(s wasm.Space, index uint32) uint32 {
	if s == wasm.FuncSpace {
		return uint32(c.callee(wasm.FuncIdx(index)))
	}
	return c.first.Map(s, index)
}

func (c *copier) rewriteFuncs() error {
	var body wasm.Code
	for f := c.imports; int(f) < len(c.source.Funcs); f++ {
		if err := body.Decode(&c.source.Funcs[f]); err != nil {
			return err
		}
		in := body.Instrs
		body.Instrs, c.spare = c.spare[:0], in
		for i := range in {
			body.Instrs = c.rewrite(body.Instrs, in[i])
		}
		body.Store(&c.m.Funcs[c.callee(f)], false)
	}
	return nil
}

// rewrite appends what stands for one instruction.
func (c *copier) rewrite(out code, in wasm.Instr) code {
	switch imm := in.Op.Info().Imm; imm {
	case wasm.ImmNone, wasm.ImmLocal, wasm.ImmI32, wasm.ImmI64, wasm.ImmLabel, wasm.ImmBlock:
		return append(out, in)
	case wasm.ImmFunc:
		if in.Op == wasm.RefFunc {
			c.referable, c.declared = append(c.referable, in.Func()), append(c.declared, c.callee(in.Func()))
		}
	}
	in = in.Unplaced().MapIndices(c.mapIndex)
	switch in.Op.Info().Imm {
	case wasm.ImmMemArg, wasm.ImmMemArgLane:
		return c.replace(out, in, c.memories[in.Memory()].access)
	case wasm.ImmMemory, wasm.ImmMemoryMemory, wasm.ImmMemoryData:
		if in.Op != wasm.MemorySize {
			return c.replace(out, in, c.memories[in.Memory()].whole)
		}
	case wasm.ImmGlobal:
		if g := c.globals[in.Global()]; g != nil && g.Mutable {
			return c.replace(out, in, g.access)
		}
	case wasm.ImmTypeTable:
		if t := c.tables[in.Table()]; t != nil {
			return append(out, t.callThrough(in)...)
		}
	case wasm.ImmTable, wasm.ImmTableTable, wasm.ImmTableElem:
		if in.Op != wasm.TableSize && (c.tables[in.A] != nil || in.Op == wasm.TableCopy && c.tables[in.B] != nil) {
			return c.replace(out, in, c.tableAccess)
		}
	}
	return append(out, in)
}

// replace appends a call to a helper that has the signature of in.
func (c *copier) replace(out code, in wasm.Instr, write func(*function, wasm.Instr) code) code {
	key := helperKey{in: in}
	helper, ok := c.helpers[key]
	if !ok {
		params, results, _ := c.m.Signature(in, nil, nil)
		helper = c.helper(key, params, results, func(f *function) code { return write(f, in) })
	}
	return append(out, wasm.Instr{Op: wasm.Call, A: uint32(helper)})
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
