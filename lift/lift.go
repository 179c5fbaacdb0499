// Package lift turns a function's stack code into SSA form.
//
// Blocks are made in the order of the input, and values remember the local that
// they came through, since the input is a good first answer for lowering.
// Unreachable code leaves no trace.
package lift

import (
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// Lifter lifts one function after another, and keeps its storage between them.
type Lifter struct {
	f    *ir.Func
	m    *ir.Module
	code wasm.Code

	block  ir.Block // NoBlock in unreachable code
	stack  []ir.Value
	frames []frame
	saved  []ir.Value // the parameters of open ifs, for their else arms
	exits  []tryExit  // by instruction, if the function has a legacy try

	variables ir.Variables
	locals    []local
	// path names a run of blocks with no merge, along which locals keep their known values.
	path uint32

	params, results []wasm.ValType
	cases           []uint32
}

type local struct {
	variable ir.Variable
	name     ir.Local
	value    ir.Value
	path     uint32 // on which value holds
}

// Lift makes f the SSA form of function index of m, which must be valid. It may return ir.ErrTooLarge.
func (l *Lifter) Lift(f *ir.Func, m *ir.Module, index wasm.FuncIdx) (err error) {
	defer func() {
		if r := recover(); r == ir.ErrTooLarge { //nolint:errorlint // a panic's value is not wrapped
			err = ir.ErrTooLarge
		} else if r != nil {
			panic(r)
		}
	}()
	if err := l.code.Decode(&m.Funcs[index]); err != nil {
		return err
	}
	f.Reset(m, index)
	l.f, l.m, l.block, l.path = f, m, ir.Entry, 1
	l.stack, l.frames, l.saved, l.exits = l.stack[:0], l.frames[:0], l.saved[:0], l.exits[:0]
	l.declareLocals(&m.Funcs[index])
	l.push(wasm.Block, nil, f.Results())
	for at := range l.code.Instrs {
		l.instr(at, &l.code.Instrs[at])
	}
	l.variables.Resolve()
	return nil
}

func (l *Lifter) declareLocals(fn *wasm.Func) {
	l.variables.Reset(l.f)
	l.locals = l.locals[:0]
	declare := func(t wasm.ValType, name ir.Local) {
		l.locals = append(l.locals, local{variable: l.variables.Declare(t, name), name: name})
	}
	for i, p := range l.f.Params(ir.Entry) {
		declare(l.f.Type(p), l.f.Local(p))
		l.set(wasm.LocalIdx(i), p)
	}
	for _, run := range fn.Locals {
		for range run.Count {
			declare(run.Type, l.f.NewLocals(1))
		}
	}
}

func (l *Lifter) get(index wasm.LocalIdx) ir.Value {
	x := &l.locals[index]
	if x.path != l.path {
		x.value, x.path = l.variables.Use(x.variable, l.block), l.path
	}
	return x.value
}

func (l *Lifter) set(index wasm.LocalIdx, v ir.Value) {
	x := &l.locals[index]
	if x.path == l.path && x.value == v {
		return
	}
	x.value, x.path = v, l.path
	l.variables.Define(x.variable, l.block, v)
	if l.f.Local(v) == ir.NoLocal && !l.f.IsConst(v) {
		l.f.SetLocal(v, x.name)
	}
}

func (l *Lifter) pop() ir.Value { return dense.Pop(&l.stack) }

// top returns the n values on top of the stack.
func (l *Lifter) top(n int) []ir.Value { return l.stack[len(l.stack)-n:] }

// take pops n values. They stay valid until the next push.
func (l *Lifter) take(n int) []ir.Value {
	values := l.top(n)
	l.stack = l.stack[:len(l.stack)-n]
	return values
}

func (l *Lifter) instr(at int, in *wasm.Instr) {
	if l.structure(at, in) || l.block == ir.NoBlock {
		return
	}
	switch in.Op {
	case wasm.LocalGet:
		l.stack = append(l.stack, l.get(in.Local()))
	case wasm.LocalSet:
		l.set(in.Local(), l.pop())
	case wasm.LocalTee:
		l.set(in.Local(), *dense.Last(l.stack))
	case wasm.Nop:
	case wasm.Drop:
		l.pop()
	case wasm.I32Const, wasm.I64Const, wasm.F32Const, wasm.F64Const, wasm.V128Const, wasm.RefNull, wasm.RefFunc:
		l.stack = append(l.stack, l.f.Const(*in))
	case wasm.Select, wasm.SelectT:
		l.selection(*in)
	case wasm.RefIsNull, wasm.RefAsNonNull, wasm.AnyConvertExtern, wasm.ExternConvertAny:
		l.stack = append(l.stack, l.onReference(*in, l.pop()))
	case wasm.Br, wasm.BrIf, wasm.BrTable, wasm.Return:
		l.branch(in)
	case wasm.BrOnNull, wasm.BrOnNonNull, wasm.BrOnCast, wasm.BrOnCastFail:
		l.branchOnReference(in)
	case wasm.Rethrow:
		l.stack = append(l.stack, l.frame(in.Label()).caught)
		l.f.Guard(l.operation(wasm.Instr{Op: wasm.ThrowRef, Pos: in.Pos}))
	default:
		l.operation(*in)
	}
}

// selection keeps the typed form only where it is needed.
func (l *Lifter) selection(in wasm.Instr) {
	args := l.take(3)
	t := l.f.Type(args[0])
	if t.IsRef() {
		t = in.ValType()
	} else {
		in = wasm.Instr{Op: wasm.Select, Pos: in.Pos}
	}
	l.stack = append(l.stack, l.f.Emit(l.block, in, t, args...))
}

// onReference emits an op whose type follows from that of its one operand.
func (l *Lifter) onReference(in wasm.Instr, ref ir.Value) ir.Value {
	t := l.f.Type(ref)
	switch in.Op {
	case wasm.RefAsNonNull:
		t = wasm.RefTo(t.Heap(), false)
	case wasm.AnyConvertExtern:
		t = wasm.RefTo(wasm.HeapAny, t.Nullable())
	case wasm.ExternConvertAny:
		t = wasm.RefTo(wasm.HeapExtern, t.Nullable())
	default:
		t = wasm.I32
	}
	return l.f.Emit(l.block, in, t, ref)
}

// operation lifts an op that has a signature.
func (l *Lifter) operation(in wasm.Instr) ir.Value {
	info := in.Op.Info()
	params, results := info.Params, info.Results
	if info.Imm != wasm.ImmNone {
		l.params, l.results, _ = l.m.Signature(in, l.params[:0], l.results[:0])
		params, results = l.params, l.results
	}
	v := l.f.MakeMulti(in, results, l.take(len(params))...)
	for i := range results {
		l.stack = append(l.stack, l.f.Result(v, i))
	}
	switch {
	case info.Effects&(wasm.Throws|wasm.TrapUnreachable) == 0:
		l.f.Append(l.block, v)
	case ir.IsCall(in.Op):
		l.call(v)
	default:
		l.f.SetTerm(l.block, v)
		if in.Op == wasm.Throw || in.Op == wasm.ThrowRef {
			l.unwind(l.block, dense.Last(l.frames).handler)
		}
		l.block = ir.NoBlock
	}
	return v
}
