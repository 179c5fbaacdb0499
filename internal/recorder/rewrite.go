package recorder

import (
	"slices"

	"wopt/wasm"
)

// mapIndex takes an index of the module to the one that its code uses in the copy.
func (c *copier) mapIndex(s wasm.Space, index uint32) uint32 {
	if s == wasm.FuncSpace {
		return uint32(c.callee(wasm.FuncIdx(index)))
	}
	return c.first.Map(s, index)
}

// An access within a loop is watched in place, which is quickest. Elsewhere it
// becomes a call, which is shortest, as it does in a function that would grow
// past what engines take.
const (
	mostInlinedBytes  = 400_000
	mostInlinedLocals = wasm.MaxLocals - 16
)

// rewriter copies the module's functions, one at a time.
type rewriter struct {
	*copier
	function
	temps     map[temp]uint32
	mayInline bool
	loops     []bool // for each open construct: it is a loop, or within one
}

// temp is the local that holds an operand of an access.
type temp struct {
	operand int
	typ     wasm.ValType
}

func (c *copier) rewriteFuncs() {
	r := &rewriter{copier: c, temps: map[temp]uint32{}}
	var in, out wasm.Code
	for f := c.imports; int(f) < len(c.source.Funcs); f++ {
		fn := &c.source.Funcs[f]
		_ = in.Decode(fn) // it is valid
		r.function = function{locals: slices.Clip(fn.Locals), next: uint32(len(c.source.FuncType(f).Params))}
		for _, run := range fn.Locals {
			r.next += run.Count
		}
		clear(r.temps)
		r.mayInline, r.loops = c.multiMemory && len(fn.Body) < mostInlinedBytes && r.next < mostInlinedLocals, append(r.loops[:0], false)
		out.Instrs, out.Labels, out.Catches = out.Instrs[:0], in.Labels, in.Catches
		for _, instr := range in.Instrs {
			out.Instrs = r.rewrite(out.Instrs, instr)
		}
		copied := &c.m.Funcs[c.callee(f)]
		copied.Locals = r.locals
		out.Store(copied, false)
	}
}

// rewrite appends what stands for one instruction.
func (r *rewriter) rewrite(out code, in wasm.Instr) code {
	switch last := len(r.loops) - 1; in.Op {
	case wasm.Block, wasm.Loop, wasm.If, wasm.Try, wasm.TryTable:
		r.loops = append(r.loops, r.loops[last] || in.Op == wasm.Loop)
	case wasm.End, wasm.Delegate:
		r.loops = r.loops[:last]
	}
	switch imm := in.Op.Info().Imm; imm {
	case wasm.ImmNone, wasm.ImmLocal, wasm.ImmI32, wasm.ImmI64, wasm.ImmLabel, wasm.ImmBlock:
		return append(out, in)
	case wasm.ImmFunc:
		if in.Op == wasm.RefFunc {
			r.referable, r.declared = append(r.referable, in.Func()), append(r.declared, r.callee(in.Func()))
		}
	}
	in = in.Unplaced().MapIndices(r.mapIndex)
	switch in.Op.Info().Imm {
	case wasm.ImmMemArg, wasm.ImmMemArgLane:
		if r.mayInline && r.loops[len(r.loops)-1] {
			return r.inline(out, in)
		}
		return r.replace(out, in, r.memories[in.Memory()].access)
	case wasm.ImmMemory, wasm.ImmMemoryMemory, wasm.ImmMemoryData:
		if in.Op != wasm.MemorySize {
			return r.replace(out, in, r.memories[in.Memory()].whole)
		}
	case wasm.ImmGlobal:
		if g := r.globals[in.Global()]; g != nil && g.Mutable {
			return r.replace(out, in, g.access)
		}
	case wasm.ImmTypeTable:
		if t := r.tables[in.Table()]; t != nil {
			return append(out, t.callThrough(in)...)
		}
	case wasm.ImmTable, wasm.ImmTableTable, wasm.ImmTableElem:
		if in.Op != wasm.TableSize && (r.tables[in.A] != nil || in.Op == wasm.TableCopy && r.tables[in.B] != nil) {
			return r.replace(out, in, r.tableAccess)
		}
	}
	return append(out, in)
}

func (r *rewriter) inline(out code, in wasm.Instr) code {
	memory, params := r.memories[in.Memory()], in.Op.Info().Params
	var operands [3]uint32
	for i := len(params) - 1; i >= 0; i-- {
		key := temp{i, params[i]}
		if i == 0 {
			key.typ = memory.limits.AddrType()
		}
		local, ok := r.temps[key]
		if !ok {
			local = r.local(key.typ)
			r.temps[key] = local
		}
		operands[i], out = local, append(out, wasm.Instr{Op: wasm.LocalSet, A: local})
	}
	return memory.watch(out, in, operands[:len(params)])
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
