package wast

import (
	"fmt"
	"slices"

	"wopt/wasm"
)

// Specialize returns p with the arguments of its calls moved into the modules:
// each call whose arguments are numbers goes to a new export that passes them
// as constants. An optimizer can then fold what the script has a result for.
func (p *Program) Specialize() *Program {
	q := p.Rewrite(func(_ int, binary []byte) []byte { return binary })
	q.commands, q.modules = slices.Clone(p.commands), map[int]*wasm.Module{}
	for i, m := range p.modules {
		q.modules[i] = m.Clone()
	}
	changed := map[int]bool{}
	for i, c := range p.commands {
		if c.Kind != Invoke || len(c.Args) == 0 || slices.ContainsFunc(c.Args, Value.isReference) {
			continue
		}
		if _, callee, ok := p.export(c); ok {
			definition := p.commands[c.Target].Target
			q.commands[i].Name, q.commands[i].Args = fmt.Sprintf("%s%v, call %d", c.Name, c.Args, i), nil
			addCaller(q.modules[definition], q.commands[i].Name, wasm.FuncIdx(callee.Index), c.Args)
			changed[definition] = true
		}
	}
	for i := range changed {
		q.binaries[i] = q.modules[i].Encode(wasm.EncodeOptions{Names: true})
	}
	return q
}

var constOps = map[Class]wasm.Op{I32: wasm.I32Const, I64: wasm.I64Const, F32: wasm.F32Const, F64: wasm.F64Const, V128: wasm.V128Const}

func (v Value) isReference() bool { return constOps[v.Class] == 0 }

func addCaller(m *wasm.Module, name string, callee wasm.FuncIdx, args []Value) {
	var code wasm.Code
	for _, arg := range args {
		constant := wasm.ConstV128(arg.Bits[0], arg.Bits[1]) // a scalar's high half is zero
		constant.Op = constOps[arg.Class]
		code.Instrs = append(code.Instrs, constant)
	}
	code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.Call, A: uint32(callee)}, wasm.Instr{Op: wasm.End})
	fn := wasm.Func{Type: wasm.TypeIdx(len(m.Types))}
	code.Store(&fn, false)
	m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(m.Funcs))})
	m.Types, m.Funcs = append(m.Types, wasm.Type{Results: m.FuncType(callee).Results}), append(m.Funcs, fn)
}
