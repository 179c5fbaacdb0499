package harness

import (
	"slices"

	"wopt/wasm"
)

// body writes one function of the copy.
type body struct {
	*builder
	wasm.Code
	locals    []wasm.LocalRun
	numLocals uint32
	temps     []temp
}

type temp struct {
	typ   wasm.ValType
	role  int
	local uint32
}

// begin starts the body of f, keeping its locals.
func (w *body) begin(f wasm.FuncIdx) {
	w.Reset()
	w.locals, w.temps = slices.Clip(w.m.Funcs[f].Locals), w.temps[:0]
	w.numLocals = uint32(len(w.m.FuncType(f).Params))
	for _, run := range w.locals {
		w.numLocals += run.Count
	}
}

func (w *body) store(f wasm.FuncIdx) {
	fn := &w.m.Funcs[f]
	fn.Import, fn.Locals = nil, w.locals
	w.Store(fn, false)
}

// temp returns a scratch local. Two roles never share one. A reference in it may be null.
func (w *body) temp(t wasm.ValType, role int) uint32 {
	if t.IsRef() {
		t = wasm.RefTo(t.Heap(), true)
	}
	for _, temp := range w.temps {
		if temp.typ == t && temp.role == role {
			return temp.local
		}
	}
	w.temps = append(w.temps, temp{t, role, w.numLocals})
	w.locals = append(w.locals, wasm.LocalRun{Count: 1, Type: t})
	w.numLocals++
	return w.numLocals - 1
}

func (w *body) emit(instrs ...wasm.Instr) { w.Instrs = append(w.Instrs, instrs...) }

func (w *body) op(op wasm.Op) { w.Instrs = append(w.Instrs, wasm.Instr{Op: op}) }

func op(op wasm.Op) wasm.Instr { return wasm.Instr{Op: op} }

func with[I ~uint32](op wasm.Op, index I) wasm.Instr { return wasm.Instr{Op: op, A: uint32(index)} }

func open(op wasm.Op, t wasm.BlockType) wasm.Instr { return wasm.Instr{Op: op, Bits: uint64(t)} }

func i32(v int32) wasm.Instr         { return wasm.ConstI32(v) }
func get(local uint32) wasm.Instr    { return with(wasm.LocalGet, local) }
func set(local uint32) wasm.Instr    { return with(wasm.LocalSet, local) }
func tee(local uint32) wasm.Instr    { return with(wasm.LocalTee, local) }
func br(label uint32) wasm.Instr     { return with(wasm.Br, label) }
func call(f wasm.FuncIdx) wasm.Instr { return with(wasm.Call, f) }

// addressing spells arithmetic on the addresses of one memory or table.
type addressing bool

func (b *builder) addressing(memory uint32) addressing {
	return addressing(b.m.Memories[memory].Limits.Is64)
}

func (wide addressing) typ() wasm.ValType { return wasm.Limits{Is64: bool(wide)}.AddrType() }

func (wide addressing) constant(v uint64) wasm.Instr {
	if wide {
		return wasm.ConstI64(int64(v))
	}
	return i32(int32(v))
}

func (wide addressing) op(narrow, long wasm.Op) wasm.Instr {
	if wide {
		return op(long)
	}
	return op(narrow)
}

func (wide addressing) add() wasm.Instr   { return wide.op(wasm.I32Add, wasm.I64Add) }
func (wide addressing) shift() wasm.Instr { return wide.op(wasm.I32ShrU, wasm.I64ShrU) }
func (wide addressing) toI32() wasm.Instr { return wide.op(wasm.Nop, wasm.I32WrapI64) }
func (wide addressing) ofI32() wasm.Instr { return wide.op(wasm.Nop, wasm.I64ExtendI32U) }

// base is the operand of an access to the private area.
func (b *builder) base() wasm.Instr { return b.addressing(0).constant(0) }

// private returns an access to the private area of the first memory.
func private(op wasm.Op, address uint64) wasm.Instr { return wasm.Instr{Op: op, Bits: address} }

func (w *body) setByte(address uint64, value int32) {
	w.emit(w.base(), i32(value), private(wasm.I32Store8, address))
}
