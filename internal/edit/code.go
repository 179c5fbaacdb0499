package edit

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// builder writes a body.
type builder struct {
	instrs []wasm.Instr
	pos    uint32 // given to what is added
	locals []wasm.LocalRun
	next   wasm.LocalIdx // the first local that is not declared
	// temps holds the locals that were added, by type, and taken how many of each are in use.
	temps map[wasm.ValType][]wasm.LocalIdx
	taken map[wasm.ValType]int
}

func newBuilder(params []wasm.ValType, locals []wasm.LocalRun) *builder {
	b := &builder{locals: slices.Clip(locals), next: wasm.LocalIdx(len(params))}
	for _, run := range locals {
		b.next += wasm.LocalIdx(run.Count)
	}
	return b
}

func (b *builder) add(instrs ...wasm.Instr) {
	for _, in := range instrs {
		in.Pos = b.pos
		b.instrs = append(b.instrs, in)
	}
}

// temp returns a local that is free until the next instruction of the input.
func (b *builder) temp(t wasm.ValType) wasm.LocalIdx {
	if b.temps == nil {
		b.temps, b.taken = map[wasm.ValType][]wasm.LocalIdx{}, map[wasm.ValType]int{}
	}
	if b.taken[t] == len(b.temps[t]) {
		b.temps[t], b.locals = append(b.temps[t], b.next), append(b.locals, wasm.LocalRun{Count: 1, Type: t})
		b.next++
	}
	b.taken[t]++
	return b.temps[t][b.taken[t]-1]
}

// spill moves operands of these types from the top of the stack to locals.
func (b *builder) spill(types []wasm.ValType) []wasm.LocalIdx {
	locals := make([]wasm.LocalIdx, len(types))
	for i, t := range slices.Backward(types) {
		locals[i] = b.temp(t)
		b.add(set(locals[i]))
	}
	return locals
}

// reload puts back what spill took.
func (b *builder) reload(locals []wasm.LocalIdx) {
	for _, local := range locals {
		b.add(get(local))
	}
}

// build returns a new function, whose body write adds.
func (e *editor) build(name string, params, results []wasm.ValType, write func(b *builder)) wasm.Func {
	b := newBuilder(params, nil)
	write(b)
	b.add(op(wasm.End))
	fn := wasm.Func{Name: name, Type: e.types.Index(params, results), Locals: b.locals}
	(&wasm.Code{Instrs: b.instrs}).Store(&fn, false)
	return fn
}

// site is an instruction of a body that is being rewritten.
type site struct {
	wasm.Instr
	in    wasm.FuncIdx
	index int // in the body
}

// rewrite offers replace each instruction of the functions that are defined by now. Where
// replace adds anything, that stands for the instruction. It may add functions to the module.
func (e *editor) rewrite(replace func(b *builder, at site) error) error {
	var code wasm.Code
	var buffer []wasm.Instr
	for f := range wasm.FuncIdx(len(e.Funcs)) {
		if e.Funcs[f].Import != nil {
			continue
		}
		if err := code.Decode(&e.Funcs[f]); err != nil {
			return err
		}
		b, changed := newBuilder(e.FuncType(f).Params, e.Funcs[f].Locals), false
		b.instrs = buffer[:0]
		for i, in := range code.Instrs {
			before := len(b.instrs)
			clear(b.taken)
			b.pos = in.Pos
			if err := replace(b, site{in, f, i}); err != nil {
				return err
			}
			if len(b.instrs) == before {
				b.add(in)
			} else {
				changed = true
			}
		}
		if code.Instrs, buffer = b.instrs, code.Instrs; changed {
			e.Funcs[f].Locals = b.locals
			code.Store(&e.Funcs[f], e.c.KeepPositions)
		}
		if err := e.c.Err(); err != nil {
			return err
		}
	}
	return nil
}

func op(o wasm.Op) wasm.Instr            { return wasm.Instr{Op: o} }
func call(f wasm.FuncIdx) wasm.Instr     { return stackcode.Call(f) }
func get(local wasm.LocalIdx) wasm.Instr { return stackcode.Local(wasm.LocalGet, local) }
func set(local wasm.LocalIdx) wasm.Instr { return stackcode.Local(wasm.LocalSet, local) }
func tee(local wasm.LocalIdx) wasm.Instr { return stackcode.Local(wasm.LocalTee, local) }

func global(o wasm.Op, g wasm.GlobalIdx) wasm.Instr { return wasm.Instr{Op: o, A: uint32(g)} }

func list(types ...wasm.ValType) []wasm.ValType { return types }

// pointerOps are the ops on addresses of one width.
type pointerOps struct {
	constant               func(uint64) wasm.Instr
	add, and, ne, ltU, gtU wasm.Op
	load                   wasm.Instr
}

var pointers = map[wasm.ValType]pointerOps{
	wasm.I32: {
		func(v uint64) wasm.Instr { return wasm.ConstI32(int32(v)) },
		wasm.I32Add, wasm.I32And, wasm.I32Ne, wasm.I32LtU, wasm.I32GtU, wasm.Instr{Op: wasm.I32Load, Align: 2},
	},
	wasm.I64: {
		func(v uint64) wasm.Instr { return wasm.ConstI64(int64(v)) },
		wasm.I64Add, wasm.I64And, wasm.I64Ne, wasm.I64LtU, wasm.I64GtU, wasm.Instr{Op: wasm.I64Load, Align: 3},
	},
}
