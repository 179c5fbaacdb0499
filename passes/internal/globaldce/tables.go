package globaldce

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// pruneTables rids the sealed tables of the functions that no call can reach.
// A call of an empty slot traps as one of the wrong type does, so those at the
// ends of a table's only segment just go. A segment of function indices cannot
// skip a slot, so the others are replaced by one function that no call can reach either.
func (k *marker) pruneTables(w *pass.Worker) {
	for t, sealed := range k.sealed {
		table := wasm.TableIdx(t)
		if !sealed || !k.live[wasm.TableSpace][t] {
			continue
		}
		unreached := func(item wasm.ConstExpr) bool {
			f, ok := stackcode.ItemFunc(item)
			return ok && !k.reachable(table, f)
		}
		var filler wasm.ConstExpr
		for _, index := range k.elems.Of(table) {
			e := &k.m.Elems[index]
			if !k.live[wasm.ElemSpace][index] || !holdsAnyFunc(e) || !slices.ContainsFunc(e.Items, unreached) {
				continue
			}
			if len(k.elems.Of(table)) == 1 && k.m.Tables[t].Init == nil && stackcode.ElemFits(k.m, e) {
				k.trim(e, unreached)
			}
			e.Items = slices.Clone(e.Items)
			for i, item := range e.Items {
				if !unreached(item) {
					continue
				}
				if filler == nil {
					filler = stackcode.FuncItem(k.filler(table, item[0].Func()))
				}
				if item[0].Func() != filler[0].Func() {
					w.Count("sweep/table entry")
					e.Items[i] = filler
				}
			}
		}
	}
}

func (k *marker) trim(e *wasm.Elem, unreached func(wasm.ConstExpr) bool) {
	start, _ := stackcode.FixedOffset(e.Offset)
	for len(e.Items) > 0 && unreached(e.Items[len(e.Items)-1]) {
		e.Items = e.Items[:len(e.Items)-1]
	}
	for len(e.Items) > 0 && unreached(e.Items[0]) {
		e.Items, start = e.Items[1:], start+1
	}
	e.Offset = stackcode.OffsetExpr(start, k.m.Tables[e.Table].Limits)
}

// filler returns a live function that no call through the table can reach. If
// there is none, it revives spare, which no call can reach, without its body.
func (k *marker) filler(table wasm.TableIdx, spare wasm.FuncIdx) wasm.FuncIdx {
	if k.live[wasm.FuncSpace][spare] {
		return spare
	}
	for f, live := range k.live[wasm.FuncSpace] {
		if live && !k.reachable(table, wasm.FuncIdx(f)) {
			return wasm.FuncIdx(f)
		}
	}
	if fn := &k.m.Funcs[spare]; fn.Import == nil {
		*fn = wasm.Func{Type: fn.Type, Name: stackcode.NameIfNamed(fn, "unreachable table entry")}
		stub := wasm.Code{Instrs: []wasm.Instr{{Op: wasm.Unreachable}, {Op: wasm.End}}}
		stub.Store(fn, false)
		k.refs[spare] = nil
	}
	k.mark(wasm.FuncSpace, uint32(spare))
	k.drain()
	return spare
}
