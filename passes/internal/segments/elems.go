package segments

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// activeElems lists the segments of each table of functions that starts out null.
func activeElems(m *wasm.Module) [][]wasm.ElemIdx {
	segments := make([][]wasm.ElemIdx, len(m.Tables))
	for i, e := range m.Elems {
		if e.Mode != wasm.Active || len(e.Items) == 0 {
			continue
		}
		if t := &m.Tables[e.Table]; t.Import == nil && t.Init == nil && t.Type == wasm.FuncRef {
			segments[e.Table] = append(segments[e.Table], wasm.ElemIdx(i))
		}
	}
	return segments
}

func isNull(item wasm.ConstExpr) bool { return item == nil || item[len(item)-1].Op == wasm.RefNull }

// packElems replaces the segments of a table by lists of function indices, if that pays.
func packElems(m *wasm.Module, table wasm.TableIdx, segments []wasm.ElemIdx, maxSegments int) bool {
	limits := m.Tables[table].Limits
	var writes []span[wasm.ConstExpr]
	for _, e := range segments {
		start, _ := stackcode.FixedOffset(m.Elems[e].Offset)
		writes = append(writes, span[wasm.ConstExpr]{start, m.Elems[e].Items})
		if slices.ContainsFunc(m.Elems[e].Items, func(item wasm.ConstExpr) bool {
			return len(item) != 1 || item[0].Op == wasm.GlobalGet
		}) {
			return false
		}
	}
	size := func(spans []span[wasm.ConstExpr]) (size int) {
		for _, s := range spans {
			size += headerSize(uint32(table), stackcode.OffsetExpr(s.start, limits), len(s.items)) + itemsSize(s.items)
		}
		return size
	}
	pieces := cut(overlay(writes, 0), isNull, func(int, span[wasm.ConstExpr]) bool { return true })
	tooLong := func(s span[wasm.ConstExpr]) bool { return len(s.items) > wasm.MaxElements }
	if size(pieces) >= size(writes) || len(m.Elems)+len(pieces) > maxSegments || slices.ContainsFunc(pieces, tooLong) {
		return false
	}
	for _, piece := range pieces {
		offset := stackcode.OffsetExpr(piece.start, limits)
		m.Elems = append(m.Elems, wasm.Elem{Table: table, Offset: offset, Type: wasm.RefTo(wasm.HeapFunc, false), Items: piece.items})
	}
	for _, e := range segments {
		m.Elems[e].Items = nil
	}
	m.DeclareFuncRefs()
	return true
}

// itemsSize returns the bytes of a segment's items. With a null among them, each is an expression.
func itemsSize(items []wasm.ConstExpr) (size int) {
	for _, item := range items {
		size += item[0].Size() - 1
	}
	if slices.ContainsFunc(items, isNull) {
		size += 2 * len(items)
	}
	return size
}
