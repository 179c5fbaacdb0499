package edit

import (
	"errors"
	"slices"

	"wopt/wasm"
)

const (
	stackPointer   = "__stack_pointer"
	setStackLimits = "__set_stack_limits"
)

// StackCheck tests each new value of the stack pointer against the base and the limit that the host gives
// to the new export __set_stack_limits. One outside them goes to the import env.HANDLER, or traps if handler is "".
func StackCheck(handler string) Edit {
	return editing(func(e *editor) error {
		sp, ok := e.stackPointer()
		if !ok {
			return nil
		}
		if e.exportNames()[setStackLimits] {
			return errors.New("the module exports " + setStackLimits + ", so its stack is checked already")
		}
		t := e.Globals[sp].Type
		bound := func(name string) wasm.GlobalIdx {
			return e.addGlobal(wasm.Global{Name: name, Type: t, Mutable: true, Init: wasm.ConstExpr{wasm.Zero(t)}})
		}
		base, limit := bound("__stack_base"), bound("__stack_limit")
		var handle wasm.FuncIdx
		if handler != "" {
			handle = e.importFunc(handler, list(t), nil)
		}
		err := e.rewrite(func(b *builder, at site) error {
			if at.Op != wasm.GlobalSet || at.Global() != sp {
				return nil
			}
			next := b.temp(t)
			b.add(tee(next), global(wasm.GlobalGet, base), op(pointers[t].gtU))
			b.add(get(next), global(wasm.GlobalGet, limit), op(pointers[t].ltU), op(wasm.I32Or), op(wasm.If))
			if handler != "" {
				b.add(get(next), call(handle))
			} else {
				b.add(op(wasm.Unreachable))
			}
			b.add(op(wasm.End), get(next), at.Instr)
			return nil
		})
		e.export(setStackLimits, e.addFunc(e.build(setStackLimits, list(t, t), nil, func(b *builder) {
			b.add(get(0), global(wasm.GlobalSet, base), get(1), global(wasm.GlobalSet, limit))
		})))
		return err
	})
}

// stackPointer finds the global by its name. In a module without names, the linker has put it first.
func (e *editor) stackPointer() (wasm.GlobalIdx, bool) {
	g := slices.IndexFunc(e.Globals, func(g wasm.Global) bool {
		return g.Name == stackPointer || g.Import != nil && g.Import.Name == stackPointer
	})
	if g < 0 {
		g = e.NumImports(wasm.GlobalSpace)
	}
	if g == len(e.Globals) {
		return 0, false
	}
	_, isPointer := pointers[e.Globals[g].Type]
	return wasm.GlobalIdx(g), isPointer && e.Globals[g].Mutable
}
