package recorder

import (
	"cmp"
	"fmt"
	"slices"

	"wopt/wasm"
)

// code is a run of instructions. The functions below build it as the folded text format would.
type code []wasm.Instr

type types = []wasm.ValType

func seq(parts ...code) code { return slices.Concat(parts...) }

func apply(in wasm.Instr, operands ...code) code { return append(seq(operands...), in) }

func do(op wasm.Op, operands ...code) code { return apply(wasm.Instr{Op: op}, operands...) }

// on applies an op that has an index.
func on[I ~uint32](op wasm.Op, index I, operands ...code) code {
	return apply(wasm.Instr{Op: op, A: uint32(index)}, operands...)
}

func i32[N ~int | ~uint8 | ~uint32](n N) code { return code{wasm.ConstI32(int32(n))} }
func get(local uint32) code                   { return on(wasm.LocalGet, local) }
func set(local uint32, value code) code       { return on(wasm.LocalSet, local, value) }
func tee(local uint32, value code) code       { return on(wasm.LocalTee, local, value) }
func call(f wasm.FuncIdx, args ...code) code  { return on(wasm.Call, f, args...) }
func plus(a, b code) code                     { return do(wasm.I32Add, a, b) }
func below(a, b code) code                    { return do(wasm.I32LtU, a, b) }
func not(condition code) code                 { return do(wasm.I32Eqz, condition) }
func step(local uint32, by int) code          { return set(local, plus(get(local), i32(by))) }

func when(condition code, body ...code) code {
	return seq(do(wasm.If, condition), seq(body...), do(wasm.End))
}

func while(condition code, body ...code) code {
	return seq(do(wasm.Loop), when(condition, seq(body...), on(wasm.Br, uint32(1))), do(wasm.End))
}

// gets pushes count locals, from first on.
func gets(first uint32, count int) (c code) {
	for i := range uint32(count) {
		c = append(c, get(first+i)...)
	}
	return c
}

// narrow makes an i32 of an address, index or size under l.
func narrow(l wasm.Limits, value code) code {
	if l.Is64 {
		return do(wasm.I32WrapI64, value)
	}
	return value
}

// widen undoes narrow.
func widen(l wasm.Limits, value code) code {
	if l.Is64 {
		return do(wasm.I64ExtendI32U, value)
	}
	return value
}

// builder adds functions to a module.
type builder struct {
	m       *wasm.Module
	types   map[string]wasm.TypeIdx
	helpers map[helperKey]wasm.FuncIdx
}

func newBuilder(m *wasm.Module) builder {
	return builder{m, map[string]wasm.TypeIdx{}, map[helperKey]wasm.FuncIdx{}}
}

// helperKey identifies a helper by its job and by the instruction or item that it is for.
type helperKey struct {
	job string
	in  wasm.Instr
}

func keyOf[I ~uint32](job string, index I) helperKey {
	return helperKey{job, wasm.Instr{A: uint32(index)}}
}

// function is a helper while it is written.
type function struct {
	locals  []wasm.LocalRun
	next    uint32
	catches []wasm.Catch
}

// local adds a local of type t.
func (f *function) local(t wasm.ValType) uint32 {
	f.locals, f.next = append(f.locals, wasm.LocalRun{Count: 1, Type: t}), f.next+1
	return f.next - 1
}

// pop moves values from the stack to new locals, and returns the first.
func (f *function) pop(list types) (first uint32, c code) {
	first = f.next
	for _, t := range list {
		c = append(set(f.local(t), nil), c...)
	}
	return first, c
}

func (b *builder) funcType(params, results types) wasm.TypeIdx {
	key := fmt.Sprint(params, results)
	if _, ok := b.types[key]; !ok {
		b.types[key] = wasm.TypeIdx(len(b.m.Types))
		b.m.Types = append(b.m.Types, wasm.Type{Params: params, Results: results})
	}
	return b.types[key]
}

// helper returns the function for key. The first time, write gives its body.
func (b *builder) helper(key helperKey, params, results types, write func(*function) code) wasm.FuncIdx {
	if index, ok := b.helpers[key]; ok {
		return index
	}
	return b.typedHelper(key, b.funcType(params, results), write)
}

// typedHelper is helper for a function that must have one of the module's own types.
func (b *builder) typedHelper(key helperKey, t wasm.TypeIdx, write func(*function) code) wasm.FuncIdx {
	if index, ok := b.helpers[key]; ok {
		return index
	}
	index, f := wasm.FuncIdx(len(b.m.Funcs)), &function{next: uint32(len(b.m.Types[t].Params))}
	b.helpers[key], b.m.Funcs = index, append(b.m.Funcs, wasm.Func{Type: t, Name: cmp.Or(key.job, key.in.Op.String())})
	body := wasm.Code{Instrs: do(wasm.End, write(f))}
	body.Catches, b.m.Funcs[index].Locals = f.catches, f.locals
	body.Store(&b.m.Funcs[index], false)
	return index
}

// variable is a global that the copy adds.
type variable wasm.GlobalIdx

func (b *builder) variable(t wasm.ValType) variable {
	b.m.Globals = append(b.m.Globals, wasm.Global{Type: t, Mutable: true, Init: wasm.ConstExpr{wasm.Zero(t)}})
	return variable(len(b.m.Globals) - 1)
}

func (v variable) get() code           { return on(wasm.GlobalGet, v) }
func (v variable) set(value code) code { return on(wasm.GlobalSet, v, value) }
