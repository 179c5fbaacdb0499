package lower

import (
	"errors"
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// reducer gives each cycle that has several entries one header, which picks the
// entry with a br_table. Such entries are siblings in the dominator tree, and
// form a cycle in the graph that joins siblings whose subtrees have edges between them.
type reducer struct {
	f        *ir.Func
	siblings dense.Groups[ir.Block, ir.Block]
	entering dense.Groups[ir.Block, ir.Edge] // edges into a block, but for its own back edges

	cycles dense.Components[ir.Block]
}

func (r *reducer) reduce(f *ir.Func) error {
	r.f = f
	r.joinSiblings()
	for _, entries := range r.cycles.Cycles(f.NumBlocks(), f.Blocks(), r.siblings.Of) {
		slices.Reverse(entries)
		for _, b := range entries {
			if f.IsPad(b) {
				return errors.New("a pad is an entry of a cycle")
			}
		}
		r.dispatch(entries)
	}
	return nil
}

func (r *reducer) joinSiblings() {
	f, dom := r.f, r.f.Dominators()
	r.siblings.Reset()
	r.entering.Reset()
	var path []ir.Block // the dominators of the current block, by depth
	for _, b := range dom.Preorder() {
		path = append(path[:dom.Depth(b)], b)
		for _, e := range f.Succs(b) {
			to := f.To(e)
			if dom.Dominates(to, b) {
				continue
			}
			r.entering.Add(to, e)
			if dom.Depth(to) < len(path) {
				r.siblings.Add(path[dom.Depth(to)], to)
			}
		}
	}
	r.siblings.Seal(f.NumBlocks())
	r.entering.Seal(f.NumBlocks())
}

// dispatch routes every edge into entries through one new header. Its
// parameters are the selector, and one set of slots that the entries share by type.
func (r *reducer) dispatch(entries []ir.Block) {
	f := r.f
	header := f.NewBlock(entries[len(entries)-1])
	f.SetTerm(header, f.Make(wasm.Instr{Op: wasm.BrTable}, 0, f.AddParam(header, wasm.I32)))
	slots := map[wasm.ValType][]ir.Value{}
	passed := make([][]ir.Value, len(entries))
	cases := make([]uint32, len(entries))
	for i, b := range entries {
		taken := map[wasm.ValType]int{}
		for _, p := range f.Params(b) {
			t := orNull(f.Type(p))
			if taken[t] == len(slots[t]) {
				slots[t] = append(slots[t], f.AddParam(header, t))
			}
			passed[i] = append(passed[i], slots[t][taken[t]])
			taken[t]++
		}
		cases[i] = uint32(i)
		r.leave(header, b, passed[i])
	}
	f.SetCases(header, cases)
	args := make([]ir.Value, len(f.Params(header)))
	for i, b := range entries {
		for j, p := range f.Params(header) {
			args[j] = f.Const(wasm.Zero(f.Type(p)))
		}
		args[0] = f.Int(wasm.I32, uint64(i))
		for _, e := range r.entering.Of(b) {
			for j, slot := range passed[i] {
				args[f.ParamIndex(slot)] = f.EdgeArg(e, j)
			}
			f.Redirect(e, header, args...)
		}
	}
}

// leave adds the edge from the header to the entry b, and restores the types of its arguments.
func (r *reducer) leave(header, b ir.Block, slots []ir.Value) {
	f := r.f
	mid := f.NewBlock(b)
	f.AddEdge(header, mid)
	e := f.Jump(mid, b, slots...)
	for i, p := range f.Params(b) {
		if !f.Type(p).Defaultable() {
			f.SetEdgeArg(e, i, f.Emit(mid, wasm.Instr{Op: wasm.RefAsNonNull}, f.Type(p), slots[i]))
		}
	}
}

// orNull returns t, made nullable if it is a reference.
func orNull(t wasm.ValType) wasm.ValType {
	if t.IsRef() {
		return wasm.RefTo(t.Heap(), true)
	}
	return t
}
