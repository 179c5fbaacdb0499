package flow

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// fixedTable is a private table that segments fill with functions, and that is then only called through.
type fixedTable struct {
	indices []uint64
	entries map[uint64]*entry
}

type entry struct {
	init   program.Initializer
	called bool
}

// call returns the function that a call of type t finds at an index, unless it traps.
func (table *fixedTable) call(p *program.Program, index uint64, t wasm.TypeIdx) (wasm.FuncIdx, bool) {
	e := table.entries[index]
	if e == nil {
		return 0, false
	}
	in := p.Init.Instr(p.Value(e.init))
	if in.Op != wasm.RefFunc || !p.Subtyping.IsSubheap(wasm.DefinedHeap(p.Funcs[in.A].Type), wasm.DefinedHeap(t)) {
		return 0, false
	}
	e.called = true
	return in.Func(), true
}

func fixedTables(p *program.Program) []*fixedTable {
	m := p.Module.Module
	tables := make([]*fixedTable, len(m.Tables))
	// Code that has escaped can still run after a segment traps, and sees the later ones unapplied.
	if slices.ContainsFunc(m.Elems, func(e wasm.Elem) bool { return e.Mode == wasm.Active && !stackcode.ElemFits(m, &e) }) {
		return tables
	}
	for t, public := range stackcode.Public(m, wasm.TableSpace) {
		if !public && len(m.Tables[t].Init) == 0 {
			tables[t] = &fixedTable{entries: map[uint64]*entry{}}
		}
	}
	unfix := wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.TableSpace {
			tables[index] = nil
		} else if s == wasm.ElemSpace && m.Elems[index].Mode == wasm.Active {
			tables[m.Elems[index].Table] = nil
		}
	})
	p.EachBlock(func(f *ir.Func, b ir.Block) {
		for _, v := range f.Insts(b) {
			if in := f.Instr(v); in.Op != wasm.CallIndirect {
				in.MapIndices(unfix)
			}
		}
	})
	for _, init := range p.Initializers {
		if init.Space != wasm.ElemSpace || m.Elems[init.Index].Mode != wasm.Active {
			continue
		}
		e, in := &m.Elems[init.Index], p.Init.Instr(p.Value(init))
		start, known := stackcode.FixedOffset(e.Offset)
		if !known || in.Op != wasm.RefNull && (in.Op != wasm.RefFunc || stackcode.MayHaveSubtype(p.Module.Module, in.Func())) {
			tables[e.Table] = nil
		} else if table, index := tables[e.Table], start+uint64(init.Item); table != nil {
			table.indices, table.entries[index] = append(table.indices, index), &entry{init: init}
		}
	}
	return tables
}

// initialize passes the value of a constant expression on to what it fills.
func (a *analysis) initialize(init program.Initializer, value node) {
	switch item := node(init.Index); {
	case init.Space == wasm.GlobalSpace:
		a.connect(value, a.globals+item)
	case init.Space == wasm.TableSpace:
		a.connect(value, a.tables+item)
	case a.p.Elems[item].Mode == wasm.Passive:
		a.connect(value, a.elems+item)
	case a.fixed[a.p.Elems[item].Table] == nil:
		a.connect(value, a.tables+node(a.p.Elems[item].Table))
	}
}

// trimTables empties the entries of fixed tables that no call goes through any more.
func (a *analysis) trimTables() {
	for _, table := range a.fixed {
		if table != nil {
			for _, e := range table.entries {
				e.called = false
			}
		}
	}
	a.eachIndirectCall(a.markEntries())
	f := a.p.Init
	for t, table := range a.fixed {
		if table == nil {
			continue
		}
		for _, index := range table.indices {
			if e := table.entries[index]; !e.called && f.Op(a.p.Value(e.init)) != wasm.RefNull {
				a.w.Count("flow/table entry")
				a.p.Elems[e.init.Index].Type = a.p.Tables[t].Type
				f.SetArg(f.Term(e.init.Block), 0, program.Zero(f, a.p.Tables[t].Type))
			}
		}
	}
}

func (a *analysis) eachIndirectCall(visit func(in *instruction, instr wasm.Instr)) {
	for _, b := range a.bodies {
		if b == nil {
			continue
		}
		for _, block := range b.f.Blocks() {
			for v := range program.Instructions(b.f, block) {
				if instr := b.f.Instr(v); instr.Op == wasm.CallIndirect || instr.Op == wasm.ReturnCallIndirect {
					visit(&b.insts[v], instr)
				}
			}
		}
	}
}

// markEntries returns a visitor that marks the entries which a call may go through.
func (a *analysis) markEntries() func(in *instruction, instr wasm.Instr) {
	done := map[hubKey]bool{}
	return func(in *instruction, instr wasm.Instr) {
		table := a.fixed[instr.B]
		if table == nil {
			return
		}
		for _, x := range a.lists[a.targets(in)] {
			if key := (hubKey{table: table, typ: instr.Type()}); x != a.anyNumber {
				table.call(a.p, a.atoms[x].constant.Bits, instr.Type())
			} else if !done[key] {
				done[key] = true
				for _, index := range table.indices {
					table.call(a.p, index, instr.Type())
				}
			}
		}
	}
}
