package edit

import (
	"slices"

	"wopt/internal/analysis/callgraph"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// bypassInvokes turns invoke_SIG(slot, args...) into a call of the function in that slot, where the slot is
// a constant and the function cannot throw. LLVM's output never changes the slots that its segments fill.
func (e *editor) bypassInvokes() error {
	refs, err := stackcode.FindRefs(e.c, e.Module)
	if err != nil {
		return err
	}
	slots, throws := e.fixedSlots(), e.mayThrow(refs)
	invokes := func(f wasm.FuncIdx) bool {
		return refs.Has(f, func(ref stackcode.Ref) bool { return ref.Op == wasm.Call && e.isInvoke(wasm.FuncIdx(ref.Index)) })
	}
	return stackcode.EditSome(e.c, e.Module, invokes, func(_ *pass.Worker, _ wasm.FuncIdx, code *wasm.Code) (changed bool) {
		e.eachInvoke(code.Instrs, func(invoke, slot *wasm.Instr) {
			t := e.FuncType(invoke.Func())
			if target, ok := slots[slot.Bits]; ok && !throws[target] && e.hasType(target, t.Params[1:], t.Results) {
				invoke.A, *slot, changed = uint32(target), wasm.Instr{Op: wasm.Nop, Pos: slot.Pos}, true
			}
		})
		return changed
	})
}

// eachInvoke visits the calls of invoke_* whose first operand is a constant pushed in the same straight run of code.
func (e *editor) eachInvoke(code []wasm.Instr, visit func(invoke, slot *wasm.Instr)) {
	var stack []*wasm.Instr // what pushed each operand, as far down as is known
	var params, results []wasm.ValType
	for i := range code {
		in, typed := &code[i], false
		params, results, typed = e.Signature(*in, params[:0], results[:0])
		pops, pushes := len(params), len(results)
		switch {
		case in.Op == wasm.LocalGet:
			pushes = 1
		case in.Op == wasm.LocalSet || in.Op == wasm.Drop:
			pops = 1
		case in.Op == wasm.LocalTee:
			pops, pushes = 1, 1
		case in.Op == wasm.Select:
			pops, pushes = 3, 1
		case !typed || stackcode.Diverts(in.Op):
			pops = len(stack)
		case in.Op == wasm.Call && e.isInvoke(in.Func()) && pops <= len(stack) && stackcode.IsConst(stack[len(stack)-pops].Op):
			visit(in, stack[len(stack)-pops])
		}
		stack = stack[:max(0, len(stack)-pops)]
		for range pushes {
			stack = append(stack, in)
		}
	}
}

// fixedSlots returns the functions in the first table, or nothing if a segment's place is not known.
func (e *editor) fixedSlots() map[uint64]wasm.FuncIdx {
	slots := map[uint64]wasm.FuncIdx{}
	for _, elem := range e.Elems {
		if elem.Mode != wasm.Active || elem.Table != 0 {
			continue
		}
		start, fixed := stackcode.FixedOffset(elem.Offset)
		if !fixed {
			return nil
		}
		for i, item := range elem.Items {
			if f, ok := stackcode.ItemFunc(item); ok {
				slots[start+uint64(i)] = f
			} else {
				delete(slots, start+uint64(i))
			}
		}
	}
	return slots
}

// mayThrow marks the functions that can reach an import, a throw, or a call whose target is not known.
func (e *editor) mayThrow(refs stackcode.Refs) []bool {
	throws, callers := make([]bool, len(e.Funcs)), make([][]wasm.FuncIdx, len(e.Funcs))
	for f, list := range refs {
		throws[f] = e.Funcs[f].Import != nil || slices.ContainsFunc(list, func(ref stackcode.Ref) bool {
			return ref.Op == wasm.Throw || ref.IsIndirectCall() || ref.Op == wasm.CallRef || ref.Op == wasm.ReturnCallRef
		})
		for _, ref := range list {
			if ref.IsCall() {
				callers[ref.Index] = append(callers[ref.Index], wasm.FuncIdx(f))
			}
		}
	}
	callgraph.Closure(throws, callers)
	return throws
}
