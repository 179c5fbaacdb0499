package gen

import "wopt/wasm"

func (g *generator) table(t wasm.ValType) (wasm.TableIdx, bool) {
	return pickWhere(g, upTo[wasm.TableIdx](len(g.m.Tables)), func(i wasm.TableIdx) bool { return g.m.Tables[i].Type == t })
}

// tableIndex pushes an index or a length that is at most half of the table's size.
func (g *generator) tableIndex(table wasm.TableIdx) {
	g.length(len(g.slots) / 2)
	g.widen(g.m.Tables[table].Limits)
}

func (g *generator) changeTable() {
	if len(g.m.Tables) == 0 {
		g.assign()
		return
	}
	table, elem := wasm.TableIdx(g.IntN(len(g.m.Tables))), g.IntN(len(g.m.Elems))
	t, roll := g.m.Tables[table].Type, g.IntN(10)
	if !g.has(wasm.FeatureReferenceTypes) {
		roll %= 4
	}
	switch {
	case roll == 0:
		g.guarded(func() { g.index(wasm.ElemDrop, uint32(elem)) })
	case roll < 3 && t == wasm.FuncRef:
		available := 0
		if g.m.Elems[elem].Mode == wasm.Passive {
			available = len(g.m.Elems[elem].Items)
		}
		g.tableIndex(table)
		g.length(available / 2)
		g.length((available + 1) / 2)
		g.emit(wasm.Instr{Op: wasm.TableInit, A: uint32(table), B: uint32(elem)})
	case roll < 4:
		from, _ := g.table(t)
		g.tableIndex(table)
		g.tableIndex(from)
		g.tableIndex(table)
		g.emit(wasm.Instr{Op: wasm.TableCopy, A: uint32(table), B: uint32(from)})
	case roll == 4:
		g.value(t)
		g.tableIndex(table)
		g.index(wasm.TableGrow, uint32(table))
		g.consume(g.m.Tables[table].Limits.AddrType())
	case roll == 5:
		g.tableIndex(table)
		g.value(t)
		g.tableIndex(table)
		g.index(wasm.TableFill, uint32(table))
	default:
		g.tableIndex(table)
		g.value(t)
		g.index(wasm.TableSet, uint32(table))
	}
}
