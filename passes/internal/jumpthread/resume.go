package jumpthread

import (
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Resume spares a fresh call the table with which a resumable function begins.
// Such a table takes its index from the caller, and its targets are not
// alternatives but points along one path, whose start is index zero.
//
//	br_table s, start, a, b    =>    br_if s, table, start
//	                                 table: br_table s, start, a, b
func Resume(w *pass.Worker, f *ir.Func) {
	b := ir.Entry
	if f.TermOp(b) == wasm.Br {
		b = f.To(f.Succs(b)[0])
	}
	if f.TermOp(b) != wasm.BrTable {
		return
	}
	index := f.Arg(f.Term(b), 0)
	given := index
	if b != ir.Entry && isParamOf(f, index, b) {
		given = f.EdgeArg(f.Succs(ir.Entry)[0], f.ParamIndex(index))
	}
	start := f.Taken(b, 0)
	if !isParamOf(f, given, ir.Entry) || !leadsToMost(f, b, f.To(start)) {
		return
	}
	pass.Scratch[hint.Func](w).Converted = true
	table := f.NewBlock(b)
	f.MoveTerm(b, table)
	f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf}, 0, index))
	f.AddEdge(b, table)
	f.AddEdge(b, f.To(start), f.EdgeArgs(start)...)
	w.Count("resume/fresh-call")
}

// leadsToMost reports whether start leads to most targets of the table in b, without passing it.
func leadsToMost(f *ir.Func, b, start ir.Block) bool {
	reached := make([]bool, f.NumBlocks())
	reached[b], reached[start] = true, true
	for work := []ir.Block{start}; len(work) > 0; work = work[1:] {
		for _, e := range f.Succs(work[0]) {
			if to := f.To(e); !reached[to] {
				reached[to], work = true, append(work, to)
			}
		}
	}
	others := 0
	for _, e := range f.Succs(b) {
		if to := f.To(e); reached[to] && to != start {
			others++
		}
	}
	return 3*others >= len(f.Succs(b))
}
