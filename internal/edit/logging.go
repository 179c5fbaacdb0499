package edit

import (
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// logger numbers the places that call the host's logging functions, which Emscripten has under -sAUTODEBUG.
type logger struct {
	*editor
	places  int32
	imports map[string]wasm.FuncIdx
}

func logging(replace func(l *logger, b *builder, at site)) Edit {
	return editing(func(e *editor) error {
		l := &logger{editor: e, imports: map[string]wasm.FuncIdx{}}
		return e.rewrite(func(b *builder, at site) error {
			replace(l, b, at)
			return nil
		})
	})
}

// log calls env.NAME with the number of this place and then the constants. If
// t is not zero, it also passes the value on the stack, and the host returns it.
func (l *logger) log(b *builder, name string, t wasm.ValType, constants ...wasm.Instr) {
	var passed []wasm.ValType
	if t != 0 {
		passed = list(t)
	}
	if _, ok := l.imports[name]; !ok {
		params := list(wasm.I32)
		for _, in := range constants {
			params = append(params, stackcode.ConstType(in.Op))
		}
		l.imports[name] = l.importFunc(name, append(params, passed...), passed)
	}
	value := b.spill(passed)
	b.add(wasm.ConstI32(l.places))
	b.add(constants...)
	b.reload(value)
	b.add(call(l.imports[name]))
}

// LogExecution calls env.log_execution on each entry to a function or a loop, and before each return.
func LogExecution() Edit {
	return logging(func(l *logger, b *builder, at site) {
		mark := func() {
			l.log(b, "log_execution", 0)
			l.places++
		}
		if at.index > 0 && at.Op != wasm.Return && at.Op != wasm.Loop {
			return
		}
		if at.Op == wasm.Return || at.index == 0 {
			mark()
		}
		if b.add(at.Instr); at.Op == wasm.Loop {
			mark()
		}
	})
}

// LogLocals passes each i32, f32 and f64 that is read from a local through env.get_TYPE, and each that is written through env.set_TYPE.
func LogLocals() Edit {
	var types []wasm.ValType
	return logging(func(l *logger, b *builder, at site) {
		if at.index == 0 {
			types = stackcode.LocalTypes(types[:0], l.Module, &l.Funcs[at.in])
		}
		if at.Op.Info().Imm != wasm.ImmLocal {
			return
		}
		t, index := types[at.Local()], wasm.ConstI32(int32(at.Local()))
		if !isNumber(t) || t == wasm.I64 {
			return
		}
		if at.Op == wasm.LocalGet {
			b.add(at.Instr)
			l.log(b, "get_"+t.String(), t, index)
		} else {
			l.log(b, "set_"+t.String(), t, index)
			b.add(at.Instr)
		}
		l.places++
	})
}

// LogMemory passes the address of each load and store of a number through env.load_ptr
// or env.store_ptr, and the number through env.load_val_TYPE or env.store_val_TYPE.
func LogMemory() Edit {
	return logging(func(l *logger, b *builder, at site) {
		if !isAccess(at.Instr) {
			return
		}
		operands, results, _ := l.Signature(at.Instr, nil, nil)
		pointer, width := operands[0], wasm.ConstI32(int32(at.Op.Info().Width))
		offset := pointers[pointer].constant(at.Offset())
		switch {
		case len(operands) == 1 && isNumber(results[0]):
			l.log(b, "load_ptr", pointer, width, offset)
			b.add(at.Instr)
			l.log(b, "load_val_"+results[0].String(), results[0])
		case len(results) == 0 && isNumber(operands[1]):
			value := b.spill(operands[1:])
			l.log(b, "store_ptr", pointer, width, offset)
			b.reload(value)
			l.log(b, "store_val_"+operands[1].String(), operands[1])
			b.add(at.Instr)
		}
		l.places++
	})
}

func isNumber(t wasm.ValType) bool { return t != wasm.V128 && !t.IsRef() }
