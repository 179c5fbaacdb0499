package asyncify

import (
	"cmp"
	"fmt"
	"slices"

	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// The values of the state global.
const (
	normal = iota
	unwinding
	rewinding
)

// control is one of the protocol's five functions.
type control struct {
	name     string
	role     role // of a function that calls it
	state    int32
	setsData bool
}

const (
	controlModule = "asyncify"
	getState      = "get_state"
)

var controls = []control{
	{"start_unwind", top, unwinding, true},
	{"stop_unwind", bottom, normal, false},
	{"start_rewind", bottom, rewinding, true},
	{"stop_rewind", top, normal, false},
	{name: getState},
}

func (c control) export() string { return controlModule + "_" + c.name }

func isControl(fn wasm.Func) bool { return fn.Import != nil && fn.Import.Module == controlModule }

// controlOf returns the zero value for an import that the protocol does not have.
func controlOf(fn *wasm.Func) control {
	if i := slices.IndexFunc(controls, func(c control) bool { return c.name == fn.Import.Name }); i >= 0 {
		return controls[i]
	}
	return control{}
}

// storable describes a type that can be saved in memory.
type storable struct {
	typ         wasm.ValType
	size        uint64
	load, store wasm.Op
}

var storables = []storable{
	{wasm.I32, 4, wasm.I32Load, wasm.I32Store},
	{wasm.I64, 8, wasm.I64Load, wasm.I64Store},
	{wasm.F32, 4, wasm.F32Load, wasm.F32Store},
	{wasm.F64, 8, wasm.F64Load, wasm.F64Store},
	{wasm.V128, 16, wasm.V128Load, wasm.V128Store},
}

func storableOf(t wasm.ValType) storable {
	return storables[slices.IndexFunc(storables, func(s storable) bool { return s.typ == t })]
}

// longestPush is the most values that one helper saves. Each length takes a function and a type.
const longestPush = 6

// runtime is the globals and helpers that instrumented code uses. Link drops the helpers that none calls.
type runtime struct {
	m       *wasm.Module
	types   *stackcode.FuncTypes
	memory  wasm.MemoryIdx
	pointer wasm.ValType
	// site holds, while a function rewinds, the number of the call that it goes back to.
	state, data, site wasm.GlobalIdx
	marked            []wasm.FuncIdx // by marker, from -1 down

	firstHelper wasm.FuncIdx
	push        map[wasm.ValType][]wasm.FuncIdx // by the number of values, less one
	pop         map[wasm.ValType]wasm.FuncIdx
	// take pops a number of bytes, and returns their address.
	take wasm.FuncIdx
	// enter pops site. If that may be a marker, enterOrPass does: it then rewinds the marked
	// function, and returns 1 once that has unwound again.
	enter, enterOrPass wasm.FuncIdx
}

func (j *Job) addRuntime(m *wasm.Module, features wasm.Features) (err error) {
	r := &j.runtime
	r.m, r.types, r.firstHelper = m, stackcode.NewFuncTypes(m), wasm.FuncIdx(len(m.Funcs))
	if r.memory, err = j.chooseMemory(m); err != nil {
		return err
	}
	r.pointer = m.Memories[r.memory].Limits.AddrType()
	r.state, r.data, r.site = r.global("__asyncify_state", wasm.I32), r.global("__asyncify_data", r.pointer), r.global("__asyncify_site", wasm.I32)
	r.push, r.pop = map[wasm.ValType][]wasm.FuncIdx{}, map[wasm.ValType]wasm.FuncIdx{}
	r.addTake()
	for _, s := range storables {
		if s.typ != wasm.V128 || features&wasm.FeatureSIMD != 0 {
			r.addAccessors(s)
		}
	}
	r.addEntries()
	return nil
}

func (j *Job) chooseMemory(m *wasm.Module) (wasm.MemoryIdx, error) {
	if pages := uint64(j.SecondaryMemoryPages); pages > 0 || len(m.Memories) == 0 {
		pages = max(pages, 1)
		m.Memories = append(m.Memories, wasm.Memory{Name: "asyncify_memory", Limits: wasm.Limits{Min: pages, Max: pages, HasMax: true}})
		return wasm.MemoryIdx(len(m.Memories) - 1), nil
	}
	name := cmp.Or(j.Memory, "memory")
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternMemory && e.Name == name {
			return wasm.MemoryIdx(e.Index), nil
		}
	}
	if len(m.Memories) > 1 {
		return 0, refuse("there are several memories, and none is exported as %q; name one with asyncify-memory", name)
	}
	return 0, nil
}

func (r *runtime) global(name string, t wasm.ValType) wasm.GlobalIdx {
	r.m.Globals = append(r.m.Globals, wasm.Global{Name: name, Type: t, Mutable: true, Init: wasm.ConstExpr{wasm.Zero(t)}})
	return wasm.GlobalIdx(len(r.m.Globals) - 1)
}

// function makes a function that has one pointer for a local, if it needs one.
func (r *runtime) function(name string, params, results []wasm.ValType, code wasm.Code) wasm.Func {
	fn := wasm.Func{Name: name, Type: r.types.Index(params, results)}
	if slices.Contains(code.Instrs, get(len(params))) {
		fn.Locals = []wasm.LocalRun{{Count: 1, Type: r.pointer}}
	}
	code.Instrs = append(code.Instrs, op(wasm.End))
	code.Store(&fn, false)
	return fn
}

func (r *runtime) helper(name string, params, results []wasm.ValType, code wasm.Code) wasm.FuncIdx {
	r.m.Funcs = append(r.m.Funcs, r.function("asyncify."+name, params, results, code))
	return wasm.FuncIdx(len(r.m.Funcs) - 1)
}

func straight(instrs ...wasm.Instr) wasm.Code { return wasm.Code{Instrs: instrs} }

func op(o wasm.Op) wasm.Instr                   { return wasm.Instr{Op: o} }
func get(local int) wasm.Instr                  { return stackcode.Local(wasm.LocalGet, local) }
func tee(local int) wasm.Instr                  { return stackcode.Local(wasm.LocalTee, local) }
func getGlobal(g wasm.GlobalIdx) wasm.Instr     { return wasm.Instr{Op: wasm.GlobalGet, A: uint32(g)} }
func setGlobal(g wasm.GlobalIdx) wasm.Instr     { return wasm.Instr{Op: wasm.GlobalSet, A: uint32(g)} }
func list(types ...wasm.ValType) []wasm.ValType { return types }

// access returns a load or a store of the saved stack, all of which is aligned to four bytes.
func (r *runtime) access(o wasm.Op, offset uint64) wasm.Instr {
	return wasm.Instr{Op: o, Align: 2, A: uint32(r.memory), Bits: offset}
}

// onPointers returns whichever of two ops works on addresses.
func (r *runtime) onPointers(op32, op64 wasm.Op) wasm.Instr {
	if r.pointer == wasm.I64 {
		return op(op64)
	}
	return op(op32)
}

func (r *runtime) bytes(n uint64) wasm.Instr {
	in := r.onPointers(wasm.I32Const, wasm.I64Const)
	in.Bits = n
	return in
}

func (r *runtime) addTake() {
	p := storableOf(r.pointer)
	r.take = r.helper("take", list(p.typ), list(p.typ), straight(
		getGlobal(r.data), getGlobal(r.data), r.access(p.load, 0), get(0), r.onPointers(wasm.I32Sub, wasm.I64Sub), tee(0),
		r.access(p.store, 0), get(0)))
}

func (r *runtime) addAccessors(s storable) {
	p := storableOf(r.pointer)
	r.pop[s.typ] = r.helper("pop_"+s.typ.String(), nil, list(s.typ), straight(r.bytes(s.size), stackcode.Call(r.take), r.access(s.load, 0)))
	for n := 1; n <= longestPush; n++ {
		code := straight(getGlobal(r.data), getGlobal(r.data), r.access(p.load, 0), tee(n),
			r.bytes(uint64(n)*s.size), r.onPointers(wasm.I32Add, wasm.I64Add), r.access(p.store, 0))
		for i := range n {
			code.Instrs = append(code.Instrs, get(n), get(i), r.access(s.store, uint64(i)*s.size))
		}
		name := fmt.Sprintf("push_%d_%v", n, s.typ)
		r.push[s.typ] = append(r.push[s.typ], r.helper(name, slices.Repeat(list(s.typ), n), nil, code))
	}
}

func (r *runtime) addEntries() {
	r.enter = r.helper("enter", nil, nil, straight(stackcode.Call(r.pop[wasm.I32]), setGlobal(r.site)))
	// Block i ends at the call of the function with marker -1-i. A site's number goes past them all.
	n := len(r.marked)
	code := straight(stackcode.Call(r.enter))
	code.Instrs = append(code.Instrs, slices.Repeat([]wasm.Instr{op(wasm.Block)}, n+1)...)
	code.Instrs = append(code.Instrs, getGlobal(r.site), wasm.ConstI32(-1), op(wasm.I32Xor), wasm.Instr{Op: wasm.BrTable, B: uint32(n + 1)}, op(wasm.End))
	code.Labels = dense.Iota[wasm.LabelIdx](n + 1)
	for _, f := range r.marked {
		for _, t := range r.m.FuncType(f).Params {
			code.Instrs = append(code.Instrs, wasm.Zero(t))
		}
		code.Instrs = append(code.Instrs, stackcode.Call(f), wasm.ConstI32(1), op(wasm.Return), op(wasm.End))
	}
	code.Instrs = append(code.Instrs, wasm.ConstI32(0))
	r.enterOrPass = r.helper("enter_or_pass", nil, list(wasm.I32), code)
}

// control makes one of the five functions. The four that set the state trap if the saved stack is past its end.
func (r *runtime) control(c control) wasm.Func {
	if c.name == getState {
		return r.function(c.export(), nil, list(wasm.I32), straight(getGlobal(r.state)))
	}
	p, code := storableOf(r.pointer), straight(wasm.ConstI32(c.state), setGlobal(r.state))
	var params []wasm.ValType
	if c.setsData {
		params, code.Instrs = list(p.typ), append(code.Instrs, get(0), setGlobal(r.data))
	}
	code.Instrs = append(code.Instrs, getGlobal(r.data), r.access(p.load, 0), getGlobal(r.data), r.access(p.load, p.size),
		r.onPointers(wasm.I32GtU, wasm.I64GtU), op(wasm.If), op(wasm.Unreachable), op(wasm.End))
	return r.function(c.export(), params, nil, code)
}
