package gen

import (
	"fmt"
	"slices"

	"wopt/wasm"
)

const (
	// hotBytes is the start of memory, where most accesses go so that they alias.
	hotBytes = 128
	stackTop = 4096
)

// items records the globals, table slots and types that the generator uses for a purpose.
type items struct {
	imports      uint32
	sink         wasm.GlobalIdx   // a hash of the values that were observed
	stackPointer wasm.GlobalIdx   // of the shadow stack
	globals      []wasm.GlobalIdx // those free for any use
	slots        []slot           // the first table's contents at the start
	leaves       wasm.FuncIdx     // only functions below this are referred to, and they call none indirectly
	heap
}

// slot is an element of a table.
type slot struct {
	filled bool
	fn     wasm.FuncIdx
}

// maybeImport returns a new import, or nil.
func (g *generator) maybeImport(percent int) *wasm.Import {
	if !g.chance(percent) {
		return nil
	}
	g.imports++
	return &wasm.Import{Module: "env", Name: fmt.Sprint("i", g.imports), Order: g.imports}
}

// funcType returns a function type, which is now and then a duplicate.
func (g *generator) funcType(params, results []wasm.ValType) wasm.TypeIdx {
	i := slices.IndexFunc(g.m.Types[g.heapTypes:], func(t wasm.Type) bool {
		return t.Kind == wasm.FuncKind && slices.Equal(t.Params, params) && slices.Equal(t.Results, results)
	})
	if i < 0 || g.noise.chance(3) {
		return g.addType(wasm.Type{Params: params, Results: results})
	}
	return g.heapTypes + wasm.TypeIdx(i)
}

func (g *generator) declareItems() {
	g.declareHeapTypes()
	g.declareGlobals()
	g.declareMemory(g.maybeImport(10))
	if g.has(wasm.FeatureMultiMemory) {
		g.declareMemory(nil)
	}
	if g.throws() {
		imported := g.between(-4, 2)
		for i := range g.between(1, 3) {
			payload := g.resultTypes(0)
			if i < imported {
				payload = g.shown(payload)
			}
			tag := wasm.Tag{Type: g.funcType(payload, nil)}
			if i < imported {
				tag.Import = g.maybeImport(100)
			}
			g.m.Tags = append(g.m.Tags, tag)
		}
	}
}

func (g *generator) throws() bool {
	return g.features&(wasm.FeatureExceptions|wasm.FeatureLegacyExceptions) != 0
}

func (g *generator) addGlobal(global wasm.Global) wasm.GlobalIdx {
	g.m.Globals = append(g.m.Globals, global)
	return wasm.GlobalIdx(len(g.m.Globals) - 1)
}

func (g *generator) declareGlobals() {
	for g.chance(20) {
		mutable := g.has(wasm.FeatureMutableGlobals) && g.chance(50)
		t := pick(g.dice, wasm.I32, wasm.I32, wasm.I64)
		g.globals = append(g.globals, g.addGlobal(wasm.Global{Import: g.maybeImport(100), Type: t, Mutable: mutable}))
	}
	g.maybeGlobalCrowd()
	g.stackPointer = g.addGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Init: wasm.ConstExpr{wasm.ConstI32(stackTop)}})
	g.sink = g.addGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Init: wasm.ConstExpr{wasm.ConstI32(1)}})
	for range g.between(1, 4) {
		t := g.anyType()
		if !t.Defaultable() {
			t = wasm.I32
		}
		g.globals = append(g.globals, g.addGlobal(wasm.Global{Type: t, Mutable: g.chance(80), Init: g.initializer(t)}))
	}
}

// initializer returns a constant expression of a defaultable type.
func (g *generator) initializer(t wasm.ValType) wasm.ConstExpr {
	init := wasm.ConstExpr{g.literal(t)}
	if first := g.m.Globals[0]; first.Import != nil && !first.Mutable && first.Type == t && g.chance(40) {
		init[0] = wasm.Instr{Op: wasm.GlobalGet}
	}
	if isInt(t) && g.has(wasm.FeatureExtendedConst) && g.chance(60) {
		init = append(init, g.literal(t), wasm.Instr{Op: typedOp(t, pick(g.dice, "add", "sub", "mul"))})
	}
	return init
}

func addressConst(limits wasm.Limits, n int) wasm.ConstExpr {
	return wasm.ConstExpr{intConst(limits.AddrType(), int64(n))}
}

func (g *generator) declareMemory(from *wasm.Import) {
	limits := wasm.Limits{Min: 1, Max: pick[uint64](g.dice, 1, 2, 3), HasMax: true}
	limits.Shared = g.has(wasm.FeatureThreads) && g.chance(50)
	limits.Is64 = g.has(wasm.FeatureMemory64)
	if !limits.Shared && g.chance(20) {
		limits.Max, limits.HasMax = 0, false
	}
	index := wasm.MemoryIdx(len(g.m.Memories))
	g.m.Memories = append(g.m.Memories, wasm.Memory{Import: from, Limits: limits})
	for i := range g.between(1, 4) {
		data := wasm.Data{Memory: index, Bytes: g.someBytes()}
		switch {
		case i > 0 && g.has(wasm.FeatureBulkMemory) && g.chance(40):
			if data.Mode, data.Memory = wasm.Passive, 0; g.chance(25) {
				data.Bytes = slices.Concat(data.Bytes, make([]byte, 400), g.someBytes())
			}
		case i > 0 && g.chance(5):
			data.Offset = addressConst(limits, wasm.PageSize-len(data.Bytes)+pick(g.dice, 0, 0, 0, 0, -3, -3, -3, 1))
		case g.hasBase(limits) && g.chance(30):
			data.Offset = wasm.ConstExpr{{Op: wasm.GlobalGet}}
		default:
			data.Offset = addressConst(limits, g.IntN(1+i*hotBytes/4))
		}
		g.m.Datas = append(g.m.Datas, data)
	}
}

// hasBase reports whether the first global can place a segment, as in dynamic linking.
func (g *generator) hasBase(limits wasm.Limits) bool {
	first := g.m.Globals[0]
	return first.Import != nil && !first.Mutable && first.Type == limits.AddrType()
}

// someBytes returns random bytes with runs of zeros, which packing looks for.
func (g *generator) someBytes() []byte {
	var b []byte
	for range g.between(1, 4) {
		zeros := g.chance(35)
		for range g.IntN(24) {
			if zeros {
				b = append(b, 0)
			} else {
				b = append(b, byte(g.Uint32()>>pick(g.dice, 0, 0, 30)))
			}
		}
	}
	return b
}

// fillTables adds tables and their segments to some modules.
func (g *generator) fillTables() {
	if g.chance(45) {
		return
	}
	g.slots = make([]slot, pick(g.dice, 4, 4, 8))
	limits := wasm.Limits{Min: uint64(len(g.slots)), Max: uint64(len(g.slots) + g.IntN(4)), HasMax: true}
	limits.Is64 = g.has(wasm.FeatureMemory64) && g.chance(50)
	g.m.Tables = []wasm.Table{{Import: g.maybeImport(10), Type: wasm.FuncRef, Limits: limits}}
	for start := g.IntN(2); len(g.m.Elems) == 0 || g.chance(25); start = g.IntN(len(g.slots)) {
		elem := g.someElem(len(g.slots) - start - g.IntN(2))
		elem.Offset = addressConst(limits, start)
		for i, item := range elem.Items {
			g.slots[start+i] = slot{item[0].Op == wasm.RefFunc, item[0].Func()}
		}
		g.m.Elems = append(g.m.Elems, elem)
	}
	if g.has(wasm.FeatureReferenceTypes) && g.chance(40) {
		g.m.Tables = append(g.m.Tables, wasm.Table{Type: pick(g.dice, wasm.FuncRef, wasm.FuncRef, wasm.ExternRef), Limits: limits})
	}
	for g.has(wasm.FeatureBulkMemory) && g.chance(35) {
		elem := g.someElem(g.IntN(4))
		elem.Mode = wasm.Passive
		g.m.Elems = slices.Insert(g.m.Elems, g.IntN(len(g.m.Elems)+1), elem)
	}
}

func (g *generator) someElem(length int) wasm.Elem {
	elem := wasm.Elem{Type: wasm.FuncRef}
	for range length {
		item := wasm.Instr{Op: wasm.RefFunc, A: uint32(g.IntN(int(g.leaves)))}
		if g.has(wasm.FeatureReferenceTypes) && g.chance(8) {
			item = wasm.Zero(wasm.FuncRef)
		}
		elem.Items = append(elem.Items, wasm.ConstExpr{item})
	}
	return elem
}

func (g *generator) export() {
	add := func(percent int, kind wasm.ExternKind, prefix string, index int) bool {
		if !g.chance(percent) {
			return false
		}
		name := fmt.Sprint(prefix, len(g.m.Exports))
		g.m.Exports = append(g.m.Exports, wasm.Export{Name: name, Kind: kind, Index: uint32(index)})
		return true
	}
	if !g.has(wasm.FeatureMutableGlobals) || !add(85, wasm.ExternGlobal, "g", int(g.sink)) {
		add(100, wasm.ExternFunc, "sink", int(g.addGetter(g.sink)))
	}
	for i, plan := range g.funcs {
		if plan.exported && g.mayShow(g.m.Funcs[i].Type) {
			add(100, wasm.ExternFunc, "f", i)
			add(2, wasm.ExternFunc, "f", i)
		}
	}
	for _, i := range g.globals {
		if global := g.m.Globals[i]; (!global.Mutable || g.has(wasm.FeatureMutableGlobals)) && !g.isPrivate(global.Type) {
			add(35, wasm.ExternGlobal, "g", int(i))
		}
	}
	for i := range g.m.Memories {
		add(80, wasm.ExternMemory, "m", i)
	}
	for i := range g.m.Tables {
		add(25, wasm.ExternTable, "t", i)
	}
	for i, tag := range g.m.Tags {
		if g.mayShow(tag.Type) {
			add(40, wasm.ExternTag, "e", i)
		}
	}
}

func (g *generator) addGetter(global wasm.GlobalIdx) wasm.FuncIdx {
	fn := wasm.Func{Type: g.funcType(nil, []wasm.ValType{g.m.Globals[global].Type})}
	code := wasm.Code{Instrs: []wasm.Instr{{Op: wasm.GlobalGet, A: uint32(global)}, {Op: wasm.End}}}
	code.Store(&fn, false)
	g.m.Funcs = append(g.m.Funcs, fn)
	return wasm.FuncIdx(len(g.m.Funcs) - 1)
}
