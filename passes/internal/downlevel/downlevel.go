// Package downlevel replaces ops that old engines lack with code from the first
// version of WebAssembly. Results, traps and memory stay exactly the same.
package downlevel

import (
	"slices"

	"wopt/passes/pass"
	"wopt/wasm"
)

// replace puts what expand returns in place of each instruction with one of
// the ops. It calls expand once for each distinct instruction, in the order of
// the module, so expand may add functions.
func replace(c *pass.Context, m *wasm.Module, ops []wasm.Op, expand func(wasm.Instr) []wasm.Instr) error {
	var wanted [wasm.NumOps]bool
	for _, op := range ops {
		wanted[op] = true
	}
	found := make([][]wasm.Instr, len(m.Funcs))
	err := c.ForEach(len(found), func(w *pass.Worker, i int) error {
		code := pass.Scratch[wasm.Code](w)
		err := code.Decode(&m.Funcs[i])
		for _, in := range code.Instrs {
			if wanted[in.Op] {
				found[i] = append(found[i], in.Unplaced())
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	expansions := map[wasm.Instr][]wasm.Instr{}
	for _, in := range slices.Concat(found...) {
		if expansions[in] == nil {
			expansions[in] = expand(in)
		}
	}
	return c.ForEach(len(found), func(w *pass.Worker, i int) error {
		if len(found[i]) == 0 {
			return nil
		}
		return substitute(w, &m.Funcs[i], &wanted, expansions)
	})
}

// output is a worker's buffer for the instructions of a new body.
type output []wasm.Instr

func substitute(w *pass.Worker, fn *wasm.Func, wanted *[wasm.NumOps]bool, expansions map[wasm.Instr][]wasm.Instr) error {
	code, out := pass.Scratch[wasm.Code](w), pass.Scratch[output](w)
	if err := code.Decode(fn); err != nil {
		return err
	}
	*out = (*out)[:0]
	for _, in := range code.Instrs {
		if !wanted[in.Op] {
			*out = append(*out, in)
			continue
		}
		w.Count("downlevel/" + in.Op.String())
		for _, part := range expansions[in.Unplaced()] {
			part.Pos = in.Pos
			*out = append(*out, part)
		}
	}
	code.Instrs, *out = *out, code.Instrs
	code.Store(fn, w.KeepPositions)
	return nil
}

// builder writes a function that stands in for an instruction.
type builder struct{ wasm.Code }

func (b *builder) add(instrs ...wasm.Instr) { b.Instrs = append(b.Instrs, instrs...) }

// define adds the function to m, with the signature of the instruction that it
// stands in for, and returns the code that calls it.
func (b *builder) define(m *wasm.Module, original wasm.Instr, locals ...wasm.LocalRun) []wasm.Instr {
	params, results, _ := m.Signature(original, nil, nil)
	index := slices.IndexFunc(m.Types, func(t wasm.Type) bool {
		return t.Kind == wasm.FuncKind && slices.Equal(t.Params, params) && slices.Equal(t.Results, results)
	})
	if index < 0 {
		index, m.Types = len(m.Types), append(m.Types, wasm.Type{Params: params, Results: results})
	}
	fn := wasm.Func{Name: "lowered." + original.Op.String(), Type: wasm.TypeIdx(index), Locals: locals}
	b.add(op(wasm.End))
	b.Store(&fn, false)
	m.Funcs = append(m.Funcs, fn)
	return []wasm.Instr{{Op: wasm.Call, A: uint32(len(m.Funcs) - 1)}}
}

func op(o wasm.Op) wasm.Instr            { return wasm.Instr{Op: o} }
func get(local wasm.LocalIdx) wasm.Instr { return wasm.Instr{Op: wasm.LocalGet, A: uint32(local)} }
func set(local wasm.LocalIdx) wasm.Instr { return wasm.Instr{Op: wasm.LocalSet, A: uint32(local)} }

// intOps are the ops of one integer type.
type intOps struct {
	constant func(int64) wasm.Instr
	add, geU wasm.Op
}

var ints = map[wasm.ValType]intOps{
	wasm.I32: {func(v int64) wasm.Instr { return wasm.ConstI32(int32(v)) }, wasm.I32Add, wasm.I32GeU},
	wasm.I64: {wasm.ConstI64, wasm.I64Add, wasm.I64GeU},
}
