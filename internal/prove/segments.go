package prove

import (
	"bytes"
	"maps"
	"slices"

	"wopt/wasm"
)

// tableUses says what the host and the code can do with the tables of a module.
type tableUses struct {
	open       []bool // its entries can be put to any use but a call
	changing   []bool
	called     []map[wasm.TypeIdx]bool // the canonical types of the calls through it
	referenced map[wasm.FuncIdx]bool   // by a ref.func in code
	types      *wasm.Subtyping
}

func findTableUses(m *wasm.Module) *tableUses {
	u := &tableUses{referenced: map[wasm.FuncIdx]bool{}, types: wasm.NewSubtyping(m)}
	for _, t := range m.Tables {
		u.changing, u.called = append(u.changing, t.Import != nil), append(u.called, map[wasm.TypeIdx]bool{})
	}
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternTable {
			u.changing[e.Index] = true
		}
	}
	u.open = slices.Clone(u.changing)
	eachIndexed(m, func(in wasm.Instr) {
		switch in.Op {
		case wasm.CallIndirect, wasm.ReturnCallIndirect:
			u.called[in.Table()][u.types.Canonical(in.Type())] = true
		case wasm.RefFunc:
			u.referenced[in.Func()] = true
		case wasm.TableGet:
			u.open[in.A] = true
		case wasm.TableCopy:
			u.open[in.B], u.open[in.A], u.changing[in.A] = true, true, true
		case wasm.TableSet, wasm.TableFill, wasm.TableInit:
			u.open[in.A], u.changing[in.A] = true, true
		}
	})
	return u
}

type tableSlot struct {
	table wasm.TableIdx
	index uint64
}

// fit returns where a segment of n items starts, if it is sure to fit a table or a memory of the given least size.
func fit(offset wasm.ConstExpr, n int, size uint64) (start uint64, ok bool) {
	if len(offset) != 1 || offset[0].Op != wasm.I32Const && offset[0].Op != wasm.I64Const {
		return 0, false
	}
	return offset[0].Bits, offset[0].Bits <= size && uint64(n) <= size-offset[0].Bits
}

func elemStart(m *wasm.Module, e *wasm.Elem) (uint64, bool) {
	return fit(e.Offset, len(e.Items), m.Tables[e.Table].Limits.Min)
}

func dataStart(m *wasm.Module, d *wasm.Data) (uint64, bool) {
	return fit(d.Offset, len(d.Bytes), min(m.Memories[d.Memory].Limits.Min, 1<<40)*wasm.PageSize)
}

// tableImage returns what the active segments put in the tables, if all are sure to fit.
func tableImage(m *wasm.Module, elems []wasm.Elem) (map[tableSlot]wasm.ConstExpr, bool) {
	image := map[tableSlot]wasm.ConstExpr{}
	for _, e := range elems {
		if e.Mode != wasm.Active {
			continue
		}
		start, fits := elemStart(m, &e)
		if !fits {
			return nil, false
		}
		for i, item := range e.Items {
			image[tableSlot{e.Table, start + uint64(i)}] = item
		}
	}
	return image, true
}

func itemFunc(item wasm.ConstExpr) (wasm.FuncIdx, bool) {
	if len(item) == 1 && item[0].Op == wasm.RefFunc {
		return item[0].Func(), true
	}
	return 0, false
}

func isNull(item wasm.ConstExpr) bool {
	return len(item) == 0 || len(item) == 1 && item[0].Op == wasm.RefNull
}

// fixedTables returns the functions in the tables that nothing changes after instantiation.
func fixedTables(m *wasm.Module) map[tableSlot]wasm.FuncIdx {
	image, _ := tableImage(m, m.Elems)
	entries, changing := map[tableSlot]wasm.FuncIdx{}, findTableUses(m).changing
	for at, item := range image {
		if f, ok := itemFunc(item); ok && !changing[at.table] {
			entries[at] = f
		}
	}
	return entries
}

// sameEntry reports whether two entries of a table of the module after cannot be told apart.
func (c *itemComparer) sameEntry(table wasm.TableIdx, x, y wasm.ConstExpr) bool {
	f, hasOld := itemFunc(x)
	g, hasNew := itemFunc(y)
	switch {
	case hasOld && hasNew && c.r.Map(wasm.FuncSpace, uint32(f)) == uint32(g), isNull(x) && isNull(y):
		return true
	case !hasOld && !isNull(x) || !hasNew && !isNull(y):
		return c.sameExpr(x, y)
	case c.uses().open[table]:
		return false
	}
	// A call of a null traps as one of the wrong type does.
	isCalled := func(m *wasm.Module, f wasm.FuncIdx, renumbered wasm.IndexMap) bool {
		if mayHaveSubtype(m, f) {
			return true
		}
		for t := m.Funcs[f].Type; ; t = m.Types[t].Supers[0] {
			if to := renumbered(wasm.TypeSpace, uint32(t)); to != wasm.Removed && c.uses().called[table][c.uses().types.Canonical(wasm.TypeIdx(to))] {
				return true
			} else if len(m.Types[t].Supers) == 0 {
				return false
			}
		}
	}
	if hasOld && isCalled(c.before, f, c.everyType) || hasNew && isCalled(c.after, g, new(wasm.Renumbering).Map) {
		return hasOld && hasNew && c.sameCallee(f, g) && c.sameType(c.before.Funcs[f].Type, c.after.Funcs[g].Type) &&
			!mayHaveSubtype(c.before, f) && !mayHaveSubtype(c.after, g)
	}
	return true
}

// mayHaveSubtype reports whether the host can give f a type below the declared one.
func mayHaveSubtype(m *wasm.Module, f wasm.FuncIdx) bool {
	return m.Funcs[f].Import != nil && m.FuncType(f).Open
}

// everyType gives a type of the module before an equal one of the module after, if there is one, whatever the hint says.
func (c *itemComparer) everyType(_ wasm.Space, t uint32) uint32 {
	if to, ok := c.typesAfter[c.types.Canonical(wasm.TypeIdx(t))]; ok {
		return uint32(to)
	}
	return wasm.Removed
}

// sameSegments compares what code can copy from the segments, and what instantiation does with them.
func (c *itemComparer) sameSegments() bool {
	for i, x := range c.before.Elems {
		if to := c.r.Map(wasm.ElemSpace, uint32(i)); to != wasm.Removed && int(to) < len(c.after.Elems) {
			if y := c.after.Elems[to]; x.Mode == wasm.Passive != (y.Mode == wasm.Passive) || x.Mode == wasm.Passive && !slices.EqualFunc(x.Items, y.Items, c.sameExpr) {
				return false
			}
		}
	}
	for i, x := range c.before.Datas {
		if to := c.r.Map(wasm.DataSpace, uint32(i)); to != wasm.Removed && int(to) < len(c.after.Datas) {
			if y := c.after.Datas[to]; x.Mode != y.Mode || x.Mode == wasm.Passive && c.repacking == nil && !bytes.Equal(x.Bytes, y.Bytes) {
				return false
			}
		}
	}
	if !keepsApart(c.r[wasm.ElemSpace]) || !keepsApart(c.r[wasm.DataSpace]) {
		return false
	}
	oldElems, oldDatas := effective(c.before, c.r)
	elems, datas := effective(c.after, new(wasm.Renumbering))
	sameElems := slices.EqualFunc(oldElems, elems, func(x, y wasm.Elem) bool {
		return c.r.Map(wasm.TableSpace, uint32(x.Table)) == uint32(y.Table) && c.sameExpr(x.Offset, y.Offset) &&
			slices.EqualFunc(x.Items, y.Items, func(p, q wasm.ConstExpr) bool { return c.sameEntry(y.Table, p, q) })
	})
	sameDatas := slices.EqualFunc(oldDatas, datas, func(x, y wasm.Data) bool {
		return c.r.Map(wasm.MemorySpace, uint32(x.Memory)) == uint32(y.Memory) && c.sameExpr(x.Offset, y.Offset) && bytes.Equal(x.Bytes, y.Bytes)
	})
	return (sameElems || c.sameTableImages(oldElems, elems)) && (sameDatas || c.sameMemoryImages(oldDatas, datas))
}

func keepsApart(to []uint32) bool {
	kept := slices.DeleteFunc(slices.Sorted(slices.Values(to)), func(index uint32) bool { return index == wasm.Removed })
	return len(slices.Compact(slices.Clone(kept))) == len(kept)
}

// effective returns the active segments, but for those that neither can trap nor write what outlasts r.
func effective(m *wasm.Module, r *wasm.Renumbering) (elems []wasm.Elem, datas []wasm.Data) {
	gone := func(s wasm.Space, index uint32) bool {
		return r.Map(s, index) == wasm.Removed && m.ImportOf(s, index) == nil
	}
	for _, e := range m.Elems {
		if e.Mode == wasm.Active {
			if _, fits := elemStart(m, &e); !fits || len(e.Items) > 0 && !gone(wasm.TableSpace, uint32(e.Table)) {
				elems = append(elems, e)
			}
		}
	}
	for _, d := range m.Datas {
		if d.Mode == wasm.Active {
			if _, fits := dataStart(m, &d); !fits || len(d.Bytes) > 0 && !gone(wasm.MemorySpace, uint32(d.Memory)) {
				datas = append(datas, d)
			}
		}
	}
	return elems, datas
}

// sameTableImages compares tables slot by slot. What an imported one held before is not known.
func (c *itemComparer) sameTableImages(oldElems, elems []wasm.Elem) bool {
	written, oldFit := tableImage(c.before, oldElems)
	image, fit := tableImage(c.after, elems)
	old := map[tableSlot]wasm.ConstExpr{}
	for at, item := range written {
		old[tableSlot{wasm.TableIdx(c.renumbered(wasm.TableSpace, uint32(at.table))), at.index}] = item
	}
	for _, slots := range []map[tableSlot]wasm.ConstExpr{old, image} {
		for at := range slots {
			x, y := old[at], image[at]
			if t := &c.after.Tables[at.table]; (x == nil || y == nil) && (t.Import != nil || t.Init != nil) || !c.sameEntry(at.table, x, y) {
				return false
			}
		}
	}
	imported := func(m *wasm.Module, elems []wasm.Elem) (order []wasm.Import) { // two imports may be one table
		for _, e := range elems {
			if from := m.Tables[e.Table].Import; from != nil {
				order = append(order, *from)
			}
		}
		return order
	}
	return oldFit && fit && len(slices.Compact(imported(c.before, oldElems))) <= 1 && len(slices.Compact(imported(c.after, elems))) <= 1
}

// sameMemoryImages compares the memories that start with zeros byte by byte, and the segments of the others in order.
func (c *itemComparer) sameMemoryImages(oldDatas, datas []wasm.Data) bool {
	const chunkSize = 1024
	type chunk struct{ memory, index uint64 }
	type write struct {
		memory, start uint64
		bytes         string
	}
	image := func(m *wasm.Module, datas []wasm.Data, r *wasm.Renumbering) (own map[chunk]*[chunkSize]byte, imported []write, ok bool) {
		own = map[chunk]*[chunkSize]byte{}
		for _, d := range datas {
			at, fits := dataStart(m, &d)
			memory := uint64(r.Map(wasm.MemorySpace, uint32(d.Memory)))
			if !fits {
				return nil, nil, false
			} else if m.Memories[d.Memory].Import != nil && (!c.zeroFilled || m.NumImports(wasm.MemorySpace) > 1) { // two may be one memory
				imported = append(imported, write{memory, at, string(d.Bytes)})
				continue
			}
			for rest := d.Bytes; len(rest) > 0; {
				key := chunk{memory, at / chunkSize}
				if own[key] == nil {
					own[key] = new([chunkSize]byte)
				}
				n := copy(own[key][at%chunkSize:], rest)
				rest, at = rest[n:], at+uint64(n)
			}
		}
		maps.DeleteFunc(own, func(_ chunk, bytes *[chunkSize]byte) bool { return *bytes == [chunkSize]byte{} })
		return own, imported, true
	}
	old, oldImported, oldFit := image(c.before, oldDatas, c.r)
	own, imported, fit := image(c.after, datas, new(wasm.Renumbering))
	return oldFit && fit && slices.Equal(oldImported, imported) && maps.EqualFunc(old, own, func(x, y *[chunkSize]byte) bool { return *x == *y })
}
