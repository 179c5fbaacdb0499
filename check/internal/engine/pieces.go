package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wopt/wasm"
)

// wazero's interpreter takes some fifty times a function's size to hold it, its
// compiler is slow, and a check runs little of a large module.
// So the module is split. Its core keeps
// the state, and a stub for each function. On its first call a function is
// compiled as a module of its own, which puts it in a table that all call through.

// leastSplit is the size of code from which that saves more than it costs.
const leastSplit = 1 << 16

const loadName = "load"

// pieces holds the functions that were split off.
type pieces struct {
	runtime  wazero.Runtime
	whole    *wasm.Module
	core     *wasm.Module
	table    wasm.TableIdx // of the core: each function that has been loaded, by its index in the whole
	need     wasm.FuncIdx  // of the core: loads the function with a given index, and returns that
	inCore   []bool
	compiled map[wasm.FuncIdx]wazero.CompiledModule
	loaded   []api.Module
}

// split returns the core of m. The last function that m imports must be a filler, whose place it takes.
func split(m *wasm.Module, runtime wazero.Runtime) (*wasm.Module, *pieces) {
	core := m.Clone()
	p := &pieces{runtime: runtime, whole: m, core: core, table: wasm.TableIdx(len(m.Tables)), compiled: map[wasm.FuncIdx]wazero.CompiledModule{}}
	p.chooseCore()
	core.Tables = append(core.Tables, wasm.Table{Type: wasm.FuncRef, Limits: wasm.Limits{Min: uint64(len(m.Funcs))}})
	p.addNeed()
	var code wasm.Code
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		if p.inCore[f] {
			continue
		}
		code.Reset()
		for param := range uint32(len(m.FuncType(f).Params)) {
			code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.LocalGet, A: param})
		}
		code.Instrs = append(p.appendCall(code.Instrs, f), wasm.Instr{Op: wasm.End})
		core.Funcs[f].Locals = nil
		code.Store(&core.Funcs[f], false)
	}
	for kind := wasm.ExternFunc; kind <= wasm.ExternTag; kind++ {
		for index := range uint32(core.Len(kind.Space())) {
			if kind != wasm.ExternFunc || index == uint32(p.need) || p.inCore[index] {
				core.Exports = append(core.Exports, wasm.Export{Name: exportName(kind, index), Kind: kind, Index: index})
			}
		}
	}
	return core, p
}

func exportName(kind wasm.ExternKind, index uint32) string {
	return fmt.Sprint(uint8(kind), " ", index)
}

// chooseCore keeps the functions that use what no other module can name, and
// those on either end of a tail call, which wazero makes a plain call between modules.
func (p *pieces) chooseCore() {
	m := p.whole
	p.inCore = make([]bool, len(m.Funcs))
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternFunc {
			p.inCore[e.Index] = true
		}
	}
	signature := func(t wasm.TypeIdx) string { return fmt.Sprint(m.Types[t].Params, m.Types[t].Results) }
	tailCalled := map[string]bool{}
	var code wasm.Code
	for f := range m.Funcs {
		if m.Funcs[f].Import != nil || code.DecodeIndices(&m.Funcs[f]) != nil {
			p.inCore[f] = true
			continue
		}
		for _, in := range code.Instrs {
			switch in.Op {
			case wasm.ReturnCall:
				p.inCore[f], p.inCore[in.Func()] = true, true
			case wasm.ReturnCallIndirect, wasm.ReturnCallRef:
				p.inCore[f], tailCalled[signature(in.Type())] = true, true
			case wasm.RefFunc, wasm.MemoryInit, wasm.DataDrop, wasm.TableInit, wasm.ElemDrop:
				p.inCore[f] = true
			}
		}
	}
	for f := 0; f < len(m.Funcs) && len(tailCalled) > 0; f++ {
		p.inCore[f] = p.inCore[f] || tailCalled[signature(m.Funcs[f].Type)]
	}
}

func (p *pieces) addNeed() {
	core, takes := p.core, []wasm.ValType{wasm.I32}
	load := wasm.FuncIdx(core.NumImports(wasm.FuncSpace) - 1)
	core.Types = append(core.Types, wasm.Type{Params: takes}, wasm.Type{Params: takes, Results: takes})
	core.Funcs[load] = wasm.Func{Import: &wasm.Import{Module: "host", Name: loadName}, Type: wasm.TypeIdx(len(core.Types) - 2)}
	p.need = wasm.FuncIdx(len(core.Funcs))
	core.Funcs = append(core.Funcs, wasm.Func{Type: wasm.TypeIdx(len(core.Types) - 1)})
	index := wasm.Instr{Op: wasm.LocalGet}
	code := wasm.Code{Instrs: []wasm.Instr{
		index, {Op: wasm.TableGet, A: uint32(p.table)}, {Op: wasm.RefIsNull},
		{Op: wasm.If}, index, {Op: wasm.Call, A: uint32(load)}, {Op: wasm.End}, index, {Op: wasm.End},
	}}
	code.Store(&core.Funcs[p.need], false)
}

// appendCall appends a call to a function that was split off, in the core's indices.
func (p *pieces) appendCall(code []wasm.Instr, f wasm.FuncIdx) []wasm.Instr {
	return append(code, wasm.ConstI32(int32(f)), wasm.Instr{Op: wasm.Call, A: uint32(p.need)},
		wasm.Instr{Op: wasm.CallIndirect, A: uint32(p.whole.Funcs[f].Type), B: uint32(p.table)})
}

// load puts a function in the table of an instance of the core.
func (p *pieces) load(ctx context.Context, core api.Module, f wasm.FuncIdx) error {
	compiled, ok := p.compiled[f]
	if !ok {
		var err error
		if compiled, err = p.runtime.CompileModule(ctx, p.piece(f).Encode(wasm.EncodeOptions{})); err != nil {
			return fmt.Errorf("wazero refused function %d of the copy: %w", f, err)
		}
		p.compiled[f] = compiled
	}
	ctx = experimental.WithImportResolver(ctx, func(string) api.Module { return core })
	instance, err := p.runtime.InstantiateModule(ctx, compiled, anonymous)
	if err == nil {
		p.loaded = append(p.loaded, instance)
	}
	return err
}

func (p *pieces) unload(ctx context.Context) {
	for _, instance := range p.loaded {
		_ = instance.Close(ctx) // it holds nothing of its own
	}
	p.loaded = nil
}

// piece returns a module with one function, which imports from the core what that uses.
func (p *pieces) piece(f wasm.FuncIdx) *wasm.Module {
	fn := p.whole.Funcs[f]
	var code wasm.Code
	_ = code.Decode(&fn) // chooseCore has read it
	instrs := make([]wasm.Instr, 0, len(code.Instrs))
	for _, in := range code.Instrs {
		if in.Op == wasm.Call && !p.inCore[in.Func()] {
			instrs = p.appendCall(instrs, in.Func())
		} else {
			instrs = append(instrs, in)
		}
	}
	code.Instrs = instrs
	x := &extract{from: p.core, to: new(wasm.Module), taken: map[item]uint32{}}
	code.MapIndices(x.take)
	fn.Type, fn.Locals = wasm.TypeIdx(x.take(wasm.TypeSpace, uint32(fn.Type))), slices.Clone(fn.Locals)
	for i, run := range fn.Locals {
		fn.Locals[i].Type = run.Type.MapIndices(x.take)
	}
	code.Store(&fn, false)
	x.to.Elems = []wasm.Elem{{
		Table: wasm.TableIdx(x.take(wasm.TableSpace, uint32(p.table))), Offset: wasm.ConstExpr{wasm.ConstI32(int32(f))},
		Type: wasm.FuncRef, Items: []wasm.ConstExpr{{{Op: wasm.RefFunc, A: uint32(len(x.to.Funcs))}}},
	}}
	x.to.Funcs = append(x.to.Funcs, fn)
	return x.to
}

type item struct {
	space wasm.Space
	index uint32
}

// extract gathers the types and the imports of a piece.
type extract struct {
	from, to *wasm.Module
	taken    map[item]uint32
}

// take is the wasm.IndexMap from the core to the piece.
func (x *extract) take(space wasm.Space, index uint32) uint32 {
	if taken, ok := x.taken[item{space, index}]; ok {
		return taken
	}
	from, to := x.from, x.to
	imported := func(kind wasm.ExternKind) *wasm.Import {
		return &wasm.Import{Module: "core", Name: exportName(kind, index)}
	}
	typeOf := func(t wasm.TypeIdx) wasm.TypeIdx { return wasm.TypeIdx(x.take(wasm.TypeSpace, uint32(t))) }
	switch space {
	case wasm.TypeSpace:
		t := from.Types[index]
		t.MapIndices(x.take)
		to.Types = append(to.Types, t)
	case wasm.FuncSpace:
		to.Funcs = append(to.Funcs, wasm.Func{Import: imported(wasm.ExternFunc), Type: typeOf(from.Funcs[index].Type)})
	case wasm.TableSpace:
		t := from.Tables[index]
		to.Tables = append(to.Tables, wasm.Table{Import: imported(wasm.ExternTable), Type: t.Type.MapIndices(x.take)})
	case wasm.MemorySpace:
		to.Memories = append(to.Memories, wasm.Memory{Import: imported(wasm.ExternMemory)})
	case wasm.GlobalSpace:
		g := from.Globals[index]
		to.Globals = append(to.Globals, wasm.Global{Import: imported(wasm.ExternGlobal), Type: g.Type.MapIndices(x.take), Mutable: g.Mutable})
	case wasm.TagSpace:
		to.Tags = append(to.Tags, wasm.Tag{Import: imported(wasm.ExternTag), Type: typeOf(from.Tags[index].Type)})
	}
	x.taken[item{space, index}] = uint32(to.Len(space) - 1)
	return x.taken[item{space, index}]
}
