package recorder

import (
	"slices"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

// A function that the host can get hold of has two forms. The outer one notes
// the crossing and calls the inner one. Exports and shared tables hold the outer
// form, and all that is private holds the inner one.

// callee returns the inner form of a function of the module.
func (c *copier) callee(f wasm.FuncIdx) wasm.FuncIdx {
	if f >= c.imports {
		return f + wasm.FuncIdx(c.added)
	}
	if _, ok := recording.Builtin(c.source.Funcs[f].Import); ok {
		return f
	}
	return c.typedHelper(keyOf("import", f), c.source.Funcs[f].Type, func(fn *function) code {
		return c.callingOut(fn, recording.Import, uint32(f), i32(0), c.source.FuncType(f), call(f))
	})
}

// entry returns the outer form.
func (c *copier) entry(f wasm.FuncIdx) wasm.FuncIdx {
	return c.typedHelper(keyOf("entry", f), c.source.Funcs[f].Type, func(fn *function) code {
		if _, ok := c.labels[f]; !ok {
			c.labels[f], c.labelled = uint32(len(c.labelled)), append(c.labelled, f)
		}
		return c.entered(fn, recording.Call, c.labels[f], c.source.FuncType(f), call(c.callee(f)))
	})
}

// redirectReferences gives each reference outside the code its right form.
func (c *copier) redirectReferences() {
	m, source := c.m, c.source
	for port, f := range recording.Ports(source, wasm.ExternFunc) {
		if _, ok := c.labels[wasm.FuncIdx(f)]; !ok && port >= int(c.imports) {
			c.labels[wasm.FuncIdx(f)] = uint32(port)
		}
		c.labelled = append(c.labelled, wasm.FuncIdx(f))
	}
	inward := func(s wasm.Space, index uint32) uint32 {
		if s == wasm.FuncSpace {
			c.referable = append(c.referable, wasm.FuncIdx(index))
		}
		return c.mapIndex(s, index)
	}
	outward := func(s wasm.Space, index uint32) uint32 {
		if s == wasm.FuncSpace {
			return uint32(c.entry(wasm.FuncIdx(index)))
		}
		return c.mapIndex(s, index)
	}
	for _, s := range []wasm.Space{wasm.GlobalSpace, wasm.TableSpace, wasm.DataSpace} {
		for index := range uint32(source.Len(s)) {
			m.MapItem(s, index, inward)
		}
	}
	for index, e := range source.Elems {
		if e.Mode == wasm.Active && c.tables[e.Table] != nil {
			m.MapItem(wasm.ElemSpace, uint32(index), outward)
		} else {
			m.MapItem(wasm.ElemSpace, uint32(index), inward)
		}
	}
	for i, e := range source.Exports {
		m.Exports[i].Index = outward(e.Kind.Space(), e.Index)
	}
}

// convert turns the function reference in a local into the form that its receiver must have.
func (c *copier) convert(local uint32, t wasm.ValType, how int) code {
	c.converts = true
	table := c.outer
	if how&fromHost != 0 {
		table = c.inner
	}
	converted := call(c.helper(keyOf("convert", table), types{wasm.FuncRef}, types{wasm.FuncRef}, func(f *function) code {
		label := f.local(wasm.I32)
		return seq(
			when(do(wasm.RefIsNull, get(0)), do(wasm.Return, get(0))),
			when(isUnknown(tee(label, c.journal(journalIdentify, get(0)))), c.refuse(foreignFunction), do(wasm.Return, get(0))),
			on(wasm.TableGet, table, get(label)))
	}), get(local))
	if !t.Nullable() {
		converted = do(wasm.RefAsNonNull, converted)
	}
	return set(local, converted)
}

func isUnknown(label code) code { return do(wasm.I32LtS, label, i32(0)) }

// finishReferences fills the tables of both forms, and returns the code that tells the journal of them.
func (c *copier) finishReferences() code {
	if c.converts {
		for _, f := range c.referable {
			c.entry(f)
		}
	}
	fill := func(table wasm.TableIdx, form func(wasm.FuncIdx) wasm.FuncIdx) {
		items := make([]wasm.ConstExpr, len(c.labelled))
		for label, f := range c.labelled {
			if own, ok := c.labels[f]; !ok || own != uint32(label) {
				items[label] = wasm.ConstExpr{wasm.Zero(wasm.FuncRef)}
			} else {
				items[label] = wasm.ConstExpr(on(wasm.RefFunc, form(f)))
			}
		}
		c.m.Tables[table].Limits.Min = uint64(len(items))
		c.m.Elems = append(c.m.Elems, wasm.Elem{Table: table, Offset: wasm.ConstExpr(i32(0)), Type: wasm.FuncRef, Items: items})
	}
	fill(c.inner, c.callee)
	fill(c.outer, c.entry)
	// The copy's code takes references to functions that nothing else may name.
	declared := wasm.Elem{Mode: wasm.Declarative, Type: wasm.FuncRef}
	for _, f := range slices.Compact(slices.Sorted(slices.Values(c.declared))) {
		declared.Items = append(declared.Items, wasm.ConstExpr(on(wasm.RefFunc, f)))
	}
	c.m.Elems = append(c.m.Elems, declared)

	return call(c.helper(helperKey{job: "announce"}, nil, nil, func(f *function) code {
		label := f.local(wasm.I32)
		announce := c.journal(journalAnnounce, on(wasm.TableGet, c.outer, get(label)), get(label))
		if c.converts {
			announce = seq(announce, c.journal(journalAnnounce, on(wasm.TableGet, c.inner, get(label)), get(label)))
		}
		return while(below(get(label), i32(len(c.labelled))), announce, step(label, 1))
	}))
}
