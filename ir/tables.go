package ir

import (
	"slices"
	"sync"

	"wopt/wasm"
)

// fixedTables holds the entries of the tables that nothing changes after instantiation.
type fixedTables struct {
	once    sync.Once
	entries map[tableSlot]wasm.ConstExpr
}

type tableSlot struct {
	table wasm.TableIdx
	index uint64
}

// TableEntry returns the function that a slot of a table always holds, if that
// is known. It judges by the stack code that m was lifted from, so a pass must
// not add a write to a table that had none.
func (m *Module) TableEntry(table wasm.TableIdx, index uint64) (wasm.FuncIdx, bool) {
	m.tables.once.Do(m.findFixedTables)
	item := m.tables.entries[tableSlot{table, index}]
	if len(item) != 1 || item[0].Op != wasm.RefFunc {
		return 0, false
	}
	return item[0].Func(), true
}

func (m *Module) findFixedTables() {
	changing := m.changingTables()
	entries := map[tableSlot]wasm.ConstExpr{}
	for _, e := range m.Elems {
		if e.Mode != wasm.Active {
			continue
		}
		// Code that has escaped can still run after a segment traps, and sees the later ones unapplied.
		start, size := e.Offset[0].Bits, m.Tables[e.Table].Limits.Min
		if len(e.Offset) > 1 || e.Offset[0].Op == wasm.GlobalGet || start > size || uint64(len(e.Items)) > size-start {
			return
		}
		if !changing[e.Table] {
			for i, item := range e.Items {
				entries[tableSlot{e.Table, start + uint64(i)}] = item
			}
		}
	}
	m.tables.entries = entries
}

// changingTables marks the tables whose entries the host or the code can replace.
func (m *Module) changingTables() []bool {
	changing := make([]bool, len(m.Tables))
	if m.FixedSlots {
		return changing
	}
	for t := range m.NumImports(wasm.TableSpace) {
		changing[t] = true
	}
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternTable {
			changing[e.Index] = true
		}
	}
	if !slices.Contains(changing, false) {
		return changing
	}
	var code wasm.Code
	for f := range m.Funcs {
		_ = code.DecodeIndices(&m.Funcs[f]) // it is valid
		for _, in := range code.Instrs {
			if in.Op == wasm.TableSet || in.Op == wasm.TableFill || in.Op == wasm.TableCopy || in.Op == wasm.TableInit {
				changing[in.Table()] = true
			}
		}
	}
	return changing
}
