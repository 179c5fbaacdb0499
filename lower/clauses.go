package lower

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// clauses lists the handlers of pad and of the pads around it, but for those
// that cannot be reached. Each pad's list is made once, from that of the pad
// around it, so that deep nests take linear time.
func (e *emitter) clauses(pad ir.Block) {
	if e.catches == nil {
		e.catches = map[ir.Block][]wasm.Catch{}
	}
	var unlisted []ir.Block
	for p := pad; p != ir.NoBlock && e.catches[p] == nil; p = e.outerPad(p) {
		unlisted = append(unlisted, p)
	}
	for _, p := range slices.Backward(unlisted) {
		e.catches[p] = e.clausesBefore(p, e.catches[e.outerPad(p)])
	}
	e.code.Catches = append(e.code.Catches, e.catches[pad]...)
}

// clausesBefore returns pad's own clauses, then those of outer that they leave something to catch.
func (e *emitter) clausesBefore(pad ir.Block, outer []wasm.Catch) []wasm.Catch {
	f, list := e.f, []wasm.Catch{}
	for _, edge := range f.Succs(pad) {
		handler := f.To(edge)
		if f.IsPad(handler) {
			continue
		}
		catch := f.Insts(handler)[0]
		clause := wasm.Catch{
			All: f.Op(catch) == wasm.CatchAll, Tag: f.Instr(catch).Tag(),
			WithRef: caught(f, catch, e.uses) == f.NumResults(catch), Label: wasm.LabelIdx(e.sites[handler].label),
		}
		if !shadowed(clause, list) {
			list = append(list, clause)
		}
	}
	own := list
	for _, clause := range outer {
		if !shadowed(clause, own) {
			list = append(list, clause)
		}
	}
	return list
}

func shadowed(clause wasm.Catch, earlier []wasm.Catch) bool {
	return slices.ContainsFunc(earlier, func(c wasm.Catch) bool { return c.All || !clause.All && c.Tag == clause.Tag })
}
