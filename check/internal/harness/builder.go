package harness

import (
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/wasm"
)

const (
	tableGrowth = 1 << 14
	// mostPages keeps a memory below 4 GiB, where wazero's bounds checks fail.
	mostPages = 60000
)

// builder holds the copy while it grows.
type builder struct {
	*Program
	Config
	source *wasm.Module
	m      *wasm.Module

	fuel       wasm.GlobalIdx
	escaped    wasm.GlobalIdx // for a recording, the last private exception that ended a Run
	all        wasm.TableIdx  // holds every function
	foreignTag wasm.TagIdx
	limits     []uint64 // of each memory, in the guest's pages
	types      map[string]wasm.TypeIdx
	helpers    map[helperKey]wasm.FuncIdx
	blocks     uint32
	mostSites  int
	usesData   bool
}

func newBuilder(s *link.Side, c Config) *builder {
	b := &builder{
		Program: &Program{Side: s, HasCoverage: c.Coverage}, Config: c, source: s.Module, m: s.Module.Clone(),
		types: map[string]wasm.TypeIdx{}, helpers: map[helperKey]wasm.FuncIdx{},
	}
	m := b.m
	b.WrittenTables, b.WrittenGlobals = make([]bool, len(m.Tables)), make([]bool, len(m.Globals))
	m.HasStart = false
	m.MapIndices(shiftFuncs)
	b.importHost()
	b.assignGlobalSlots()
	b.splitVectorPayloads()
	b.layOut()
	for i := range m.Tables {
		l := &m.Tables[i].Limits
		if l.Max, l.HasMax = capped(*l, tableGrowth), true; s.Recorded {
			l.Max = capped(s.Module.Tables[i].Limits, wasm.MaxElements-l.Min)
		}
	}
	b.fuel, b.all, b.foreignTag = wasm.GlobalIdx(len(m.Globals)), wasm.TableIdx(len(m.Tables)), wasm.TagIdx(len(m.Tags))
	m.Globals = append(m.Globals, wasm.Global{Type: wasm.I32, Mutable: true, Init: wasm.ConstExpr{i32(0)}})
	m.Tables = append(m.Tables, wasm.Table{Type: wasm.FuncRef})
	if c.Exceptions {
		m.Tags = append(m.Tags, wasm.Tag{Type: b.funcType(nil, nil)})
	}
	if c.Exceptions && s.Recorded {
		b.escaped = wasm.GlobalIdx(len(m.Globals))
		m.Globals = append(m.Globals, wasm.Global{Type: wasm.ExnRef, Mutable: true, Init: wasm.ConstExpr{wasm.Zero(wasm.ExnRef)}})
	}
	return b
}

func shiftFuncs(s wasm.Space, index uint32) uint32 {
	if s == wasm.FuncSpace {
		return index + FuncShift
	}
	return index
}

func capped(l wasm.Limits, growth uint64) uint64 {
	if l.HasMax {
		return min(l.Max, l.Min+growth)
	}
	return l.Min + growth
}

func (b *builder) importHost() {
	imported := func(name string, param wasm.ValType, results ...wasm.ValType) wasm.Func {
		return wasm.Func{Import: &wasm.Import{Module: "host", Name: name}, Type: b.funcType(types{param}, results)}
	}
	host := slices.Repeat([]wasm.Func{imported("call", wasm.I32, wasm.I32)}, FuncShift)
	host[hostFuncID] = imported("funcID", wasm.FuncRef, wasm.I64)
	host[hostObject] = imported("object", wasm.I64, wasm.ExternRef)
	host[hostIDOf] = imported("objectID", wasm.ExternRef, wasm.I64)
	b.importBuiltins(host)
	if b.ForWazero && b.Exceptions {
		host[hostKeepExn] = imported("keep", wasm.ExnRef)
	}
	b.m.Funcs = append(host, b.m.Funcs...)
}

func (b *builder) assignGlobalSlots() {
	shared := make([]bool, len(b.m.Globals))
	for _, item := range b.Side.Globals {
		shared[item.Index] = true
	}
	b.GlobalSlots = slices.Repeat([]int{-1}, len(b.m.Globals))
	next := 0
	for i, g := range b.m.Globals {
		if shared[i] || g.Mutable && !g.Type.IsRef() {
			b.GlobalSlots[i] = next
			next++
		}
	}
}

// layOut sizes the private area. Its size goes into each access, so it is
// settled first, from bounds: there are fewer blocks than bytes of code.
func (b *builder) layOut() {
	m, l := b.m, &b.Layout
	if len(m.Memories) == 0 {
		m.Memories = []wasm.Memory{{Limits: wasm.Limits{HasMax: true}}}
	}
	for _, memory := range m.Memories {
		b.limits = append(b.limits, min(capped(memory.Limits, b.Growth), mostPages))
	}
	code := uint64(0)
	for i := range m.Funcs {
		code += uint64(len(m.Funcs[i].Body)) + 2
	}
	next := slices.Max(b.limits)*wasm.PageSize>>ChunkShift + 2
	take := func(wanted bool, size uint64) uint64 {
		start := (next + 63) &^ 63
		if next = start; wanted {
			next += size
		}
		return start
	}
	l.Flags = take(true, FlagsSize)
	l.Globals = take(true, uint64(slices.Max(append(b.GlobalSlots, -1))+1)*SlotSize)
	l.Mailbox = take(true, MailboxSlots*SlotSize)
	l.Ranges = take(true, MostRanges*RangeSize)
	l.Watch = take(b.Capture, uint64(len(m.Funcs)))
	l.Coverage = take(b.Coverage, code)
	l.Counts = take(b.Counts, code*CountSize)
	b.mostSites = int(code/5) + 64
	l.Sites = take(b.Operands, uint64(b.mostSites)*SiteSize)
	pages := next/wasm.PageSize + 1
	l.Size = pages * wasm.PageSize
	for i := range m.Memories {
		// One thread runs, so no memory need be shared, and an unshared one can move as it grows.
		old := m.Memories[i].Limits
		m.Memories[i].Limits = wasm.Limits{Min: old.Min + pages, Max: b.limits[i] + pages, HasMax: true, Is64: old.Is64}
		b.export(fmt.Sprint("memory.", i), wasm.ExternMemory, uint32(i))
	}
	b.NumMemories = len(m.Memories)
}

func (b *builder) export(name string, kind wasm.ExternKind, index uint32) {
	b.m.Exports = append(b.m.Exports, wasm.Export{Name: name, Kind: kind, Index: index})
}

type types = []wasm.ValType

func (b *builder) funcType(params, results types) wasm.TypeIdx {
	var key []byte
	for _, t := range slices.Concat(params, types{0}, results) {
		key = append(key, byte(t), byte(t>>8), byte(t>>16), byte(t>>24))
	}
	index, ok := b.types[string(key)]
	if !ok {
		index = wasm.TypeIdx(len(b.m.Types))
		b.m.Types = append(b.m.Types, wasm.Type{Params: params, Results: results})
		b.types[string(key)] = index
	}
	return index
}

func (b *builder) blockType(params, results types) wasm.BlockType {
	switch {
	case len(params) == 0 && len(results) == 0:
		return 0
	case len(params) == 0 && len(results) == 1:
		return wasm.ResultBlock(results[0])
	}
	return wasm.IndexedBlock(b.funcType(params, results))
}

// helperKey identifies a helper by its job and by the instruction that it stands for.
type helperKey struct {
	job string
	in  wasm.Instr
}

// helper returns the function for key. The first time, write gives its body.
func (b *builder) helper(key helperKey, params, results types, write func(*body)) wasm.FuncIdx {
	if index, ok := b.helpers[key]; ok {
		return index
	}
	index := wasm.FuncIdx(len(b.m.Funcs))
	b.helpers[key] = index
	b.m.Funcs = append(b.m.Funcs, wasm.Func{Type: b.funcType(params, results)})
	b.define(index, write)
	return index
}

func (b *builder) define(f wasm.FuncIdx, write func(*body)) {
	w := &body{builder: b}
	w.begin(f)
	write(w)
	w.op(wasm.End)
	w.store(f)
}

// finish puts every function in the table that Run calls through.
func (b *builder) finish() {
	m := b.m
	refs := make([]wasm.Instr, len(m.Funcs)-FuncShift)
	items := make([]wasm.ConstExpr, len(refs))
	for i := range refs {
		refs[i] = wasm.Instr{Op: wasm.RefFunc, A: uint32(i + FuncShift)}
		items[i] = refs[i : i+1]
	}
	m.Tables[b.all].Limits.Min = uint64(len(m.Funcs))
	m.Elems = append(m.Elems, wasm.Elem{Table: b.all, Offset: wasm.ConstExpr{i32(FuncShift)}, Type: wasm.RefTo(wasm.HeapFunc, false), Items: items})
	if !b.usesData {
		m.Datas = nil
	}
	b.Copy = m
}
