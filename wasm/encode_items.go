package wasm

import "slices"

func appendTypeGroup(b []byte, group *[]Type) []byte {
	if len(*group) == 1 {
		return appendType(b, &(*group)[0])
	}
	return appendList(append(b, formRec), *group, appendType)
}

func appendType(b []byte, t *Type) []byte {
	if t.Open || len(t.Supers) > 0 {
		b = append(b, formSubFinal+bit(t.Open, formSub-formSubFinal))
		b = appendList(b, t.Supers, func(b []byte, super *TypeIdx) []byte { return appendUnsigned(b, *super) })
	}
	switch t.Kind {
	case StructKind:
		return appendList(append(b, formStruct), t.Fields, appendField)
	case ArrayKind:
		return appendField(append(b, formArray), &t.Fields[0])
	}
	valType := func(b []byte, v *ValType) []byte { return appendValType(b, *v) }
	return appendList(appendList(append(b, formFunc), t.Params, valType), t.Results, valType)
}

func appendField(b []byte, f *Field) []byte {
	return append(appendValType(b, f.Type), bit(f.Mutable, 1))
}

func appendFuncType(b []byte, fn *Func) []byte { return appendUnsigned(b, fn.Type) }

func appendBody(b []byte, fn *Func) []byte {
	return append(appendLocals(appendUnsigned(b, fn.Size()), fn.Locals), fn.Body...)
}

func appendLimits(b []byte, l Limits) []byte {
	b = append(b, bit(l.HasMax, limitsHasMax)|bit(l.Shared, limitsShared)|bit(l.Is64, limits64))
	if b = appendUnsigned(b, l.Min); l.HasMax {
		b = appendUnsigned(b, l.Max)
	}
	return b
}

// needsInit reports whether the table's elements start as anything but null.
func (t *Table) needsInit() bool {
	return t.Init != nil && (len(t.Init) != 1 || t.Init[0].Unplaced() != Zero(t.Type))
}

func appendTable(b []byte, t *Table) []byte {
	if !t.needsInit() {
		return appendLimits(appendValType(b, t.Type), t.Limits)
	}
	return appendExpr(appendLimits(appendValType(append(b, formTableInit, 0), t.Type), t.Limits), t.Init)
}

func appendMemory(b []byte, m *Memory) []byte { return appendLimits(b, m.Limits) }

func appendTag(b []byte, t *Tag) []byte { return appendUnsigned(append(b, 0), t.Type) }

func appendGlobal(b []byte, g *Global) []byte {
	if b = append(appendValType(b, g.Type), bit(g.Mutable, 1)); g.Import != nil {
		return b
	}
	return appendExpr(b, g.Init)
}

func appendExport(b []byte, e *Export) []byte {
	return appendUnsigned(append(appendBytes(b, e.Name), byte(e.Kind)), e.Index)
}

func appendExpr(b []byte, expr ConstExpr) []byte {
	for i := range expr {
		b = appendInstr(b, &expr[i])
	}
	return append(b, byte(End.Info().code))
}

// listsFuncs reports whether the segment can be written as function indices.
// That may narrow its type from funcref, which no use of it can notice.
func (e *Elem) listsFuncs() bool {
	return (e.Type == FuncRef || e.Type == funcIndexType) &&
		!slices.ContainsFunc(e.Items, func(item ConstExpr) bool { return len(item) != 1 || item[0].Op != RefFunc })
}

func appendElem(b []byte, e *Elem) []byte {
	exprs := !e.listsFuncs()
	explicit := e.Mode == Declarative || e.Mode == Active && (e.Table != 0 || exprs && e.Type != FuncRef)
	b = append(b, bit(e.Mode != Active, segmentInactive)|bit(explicit, segmentExplicit)|bit(exprs, segmentExprs))
	if e.Mode == Active {
		if explicit {
			b = appendUnsigned(b, e.Table)
		}
		b = appendExpr(b, e.Offset)
	}
	typed := explicit || e.Mode != Active
	if exprs {
		if typed {
			b = appendValType(b, e.Type)
		}
		return appendList(b, e.Items, func(b []byte, item *ConstExpr) []byte { return appendExpr(b, *item) })
	}
	if typed {
		b = append(b, byte(ExternFunc))
	}
	return appendList(b, e.Items, func(b []byte, item *ConstExpr) []byte { return appendUnsigned(b, (*item)[0].Func()) })
}

func appendData(b []byte, d *Data) []byte {
	switch {
	case d.Mode != Active:
		b = append(b, segmentInactive)
	case d.Memory != 0:
		b = appendExpr(appendUnsigned(append(b, segmentExplicit), d.Memory), d.Offset)
	default:
		b = appendExpr(append(b, 0), d.Offset)
	}
	return appendBytes(b, d.Bytes)
}
