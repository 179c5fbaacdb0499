package recorder

import (
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// global is an imported or exported global.
type global struct {
	*copier
	wasm.Global
	index, port uint32
	known       variable // for a mutable number, its shadow
}

func (g *global) get() code { return on(wasm.GlobalGet, g.index) }

// link returns the code that tells of its first value: among the imports, and after instantiation.
func (g *global) link() (imported, defined code) {
	switch {
	case g.Import != nil && g.Type.IsRef():
		return g.noteObject(recording.SetGlobal, g.port, i32(0), g.Type, g.get()), nil
	case g.Import != nil:
		return seq(g.noteNumber(), g.remember()), nil
	case g.Type.IsRef():
		return nil, g.remember()
	}
	return g.remember(), nil
}

func (g *global) noteNumber() code {
	return seq(g.note(recording.SetGlobal, i32(g.port), i32(0), numValues(types{g.Type})), g.number(g.Type, g.get()))
}

// remember takes the value for the module's own.
func (g *global) remember() code {
	switch {
	case g.Type.IsRef():
		return g.noteObject(recording.SeeGlobal, g.port, i32(0), g.Type, g.get())
	case g.Mutable:
		return g.known.set(g.get())
	}
	return nil
}

// access stands for a global.get or a global.set.
func (g *global) access(_ *function, in wasm.Instr) code {
	var check code
	if g.Type.IsRef() {
		check = g.noteObject(recording.SetGlobal, g.port, i32(0), g.Type, g.get())
	} else {
		known := words(g.Type, g.known.get())
		for i, word := range words(g.Type, g.get()) {
			check = append(check, when(do(wasm.I64Ne, word, known[i]), g.noteNumber(), g.remember())...)
		}
	}
	if in.Op == wasm.GlobalGet {
		return apply(in, check)
	}
	return seq(check, apply(in, get(0)), g.remember())
}
