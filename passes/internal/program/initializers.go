package program

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// Initializer is a constant expression that gives a global, a table or an element of a segment its value.
type Initializer struct {
	Space wasm.Space
	Index uint32
	Item  int // in a segment
	Block ir.Block
}

// Value returns what the initializer yields.
func (p *Program) Value(init Initializer) ir.Value { return p.Init.Arg(p.Init.Term(init.Block), 0) }

// DropGlobals makes the chosen globals, which nothing names any more, hold a number, so that they name nothing either.
func (p *Program) DropGlobals(drop func(g wasm.GlobalIdx) bool) {
	p.Initializers = slices.DeleteFunc(p.Initializers, func(init Initializer) bool {
		if init.Space != wasm.GlobalSpace || !drop(wasm.GlobalIdx(init.Index)) {
			return false
		}
		p.Globals[init.Index] = wasm.Global{Type: wasm.I32, Init: wasm.ConstExpr{wasm.ConstI32(0)}}
		return true
	})
}

func (p *Program) expr(init Initializer) *wasm.ConstExpr {
	switch init.Space {
	case wasm.GlobalSpace:
		return &p.Globals[init.Index].Init
	case wasm.TableSpace:
		return &p.Tables[init.Index].Init
	}
	return &p.Elems[init.Index].Items[init.Item]
}

func (p *Program) liftInitializers() {
	p.Init = new(ir.Func)
	p.Init.Reset(p.Module, 0) // the function's index and parameters play no part
	for i := range p.Globals {
		p.lift(Initializer{Space: wasm.GlobalSpace, Index: uint32(i)})
	}
	for i := range p.Tables {
		p.lift(Initializer{Space: wasm.TableSpace, Index: uint32(i)})
	}
	for i := range p.Elems {
		if e := &p.Elems[i]; e.Mode != wasm.Declarative {
			e.Items = slices.Clone(e.Items) // others may share the list
			for item := range e.Items {
				p.lift(Initializer{Space: wasm.ElemSpace, Index: uint32(i), Item: item})
			}
		}
	}
}

func (p *Program) lift(init Initializer) {
	f, expr := p.Init, *p.expr(init)
	if len(expr) == 0 {
		return
	}
	init.Block = f.NewBlock(ir.NoBlock)
	var stack []ir.Value
	for _, in := range expr {
		if ir.IsConstOp(in.Op) {
			stack = append(stack, f.Const(in))
			continue
		}
		params, results, ok := p.Signature(in, nil, nil)
		if !ok { // a conversion between the two hierarchies
			operand, to := f.Type(stack[len(stack)-1]), wasm.HeapAny
			if in.Op == wasm.ExternConvertAny {
				to = wasm.HeapExtern
			}
			params, results = []wasm.ValType{operand}, []wasm.ValType{wasm.RefTo(to, operand.Nullable())}
		}
		rest := len(stack) - len(params)
		stack = append(stack[:rest], f.Emit(init.Block, in, results[0], stack[rest:]...))
	}
	f.SetTerm(init.Block, f.Make(wasm.Instr{Op: wasm.Return}, 0, stack[0]))
	p.Initializers = append(p.Initializers, init)
}

// storeInitializers writes each tree of values back. No allocation has two uses.
func (p *Program) storeInitializers() {
	for _, init := range p.Initializers {
		*p.expr(init) = p.appendExpr(nil, p.Value(init))
	}
}

func (p *Program) appendExpr(expr wasm.ConstExpr, v ir.Value) wasm.ConstExpr {
	for _, arg := range p.Init.Args(v) {
		expr = p.appendExpr(expr, arg)
	}
	return append(expr, p.Init.Instr(v))
}
