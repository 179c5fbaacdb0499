package escape

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// maxPhiFields bounds the phis that take the place of one.
const maxPhiFields = 8

// web is a set of phis that pass one another their values.
type web struct {
	phis, reads []ir.Value
	// whole says that some use needs more of the object than its immutable fields.
	whole bool
}

// splitPhis replaces phis of boxes by phis of their contents, where only those are used.
//
//	p = phi(new {a}, q); p.x   =>   phi(a, q.x)
func (s *scalarizer) splitPhis() (changed bool) {
	for _, w := range s.findWebs() {
		if !w.whole && len(w.reads) > 0 && s.split(w) {
			s.w.Count("escape/phi")
			changed = true
		}
	}
	return changed
}

func (s *scalarizer) isPhi(v ir.Value) bool {
	return s.f.Op(v) == ir.OpParam && s.f.BlockOf(v) != ir.Entry && s.f.Type(v).IsRef()
}

func (s *scalarizer) findWebs() (webs []*web) {
	f := s.f
	of := map[ir.Value]*web{}
	for _, b := range f.Blocks() {
		for _, p := range f.Params(b) {
			if s.isPhi(p) {
				of[p] = &web{phis: []ir.Value{p}}
				webs = append(webs, of[p])
			}
		}
	}
	if len(webs) == 0 {
		return nil
	}
	for _, b := range f.Blocks() {
		for _, e := range f.Succs(b) {
			for i, arg := range f.EdgeArgs(e) {
				x, y := of[arg], of[f.Params(f.To(e))[i]]
				if x == nil || x == y {
					continue
				}
				if len(x.phis) < len(y.phis) {
					x, y = y, x
				}
				for _, p := range y.phis {
					of[p] = x
				}
				x.phis, y.phis = append(x.phis, y.phis...), nil
			}
		}
	}
	for _, b := range f.Blocks() {
		for _, v := range append(slices.Clip(f.Insts(b)), f.Term(b)) {
			for _, arg := range f.Args(v) {
				if w := of[arg]; w != nil && f.Op(v) == wasm.StructGet && f.Effects(v)&wasm.ReadsHeap == 0 {
					w.reads = append(w.reads, v)
				} else if w != nil {
					w.whole = true
				}
			}
		}
	}
	return webs
}

// split needs every value that enters the web to be an object of the type that is read, and one to be allocated for it alone.
func (s *scalarizer) split(w *web) bool {
	f := s.f
	t := f.Instr(w.reads[0]).Type()
	var fields []uint32
	for _, read := range w.reads {
		if f.Instr(read).Type() != t {
			return false
		}
		fields = append(fields, f.Instr(read).B)
	}
	slices.Sort(fields)
	if fields = slices.Compact(fields); len(fields) > maxPhiFields || !s.gainsBySplit(w, t) {
		return false
	}
	for _, field := range fields {
		typ, parts := f.Module().Types[t].Fields[field].Type, map[ir.Value]ir.Value{}
		for _, p := range w.phis {
			parts[p] = f.AddParam(f.BlockOf(p), typ)
		}
		for _, p := range w.phis {
			for _, e := range f.Preds(f.BlockOf(p)) {
				arg := f.EdgeArg(e, f.ParamIndex(p))
				part, inWeb := parts[arg]
				if f.Op(arg) == wasm.StructNew {
					part = f.Arg(arg, int(field))
				} else if !inWeb {
					part = f.Emit(f.From(e), wasm.Instr{Op: wasm.StructGet, A: uint32(t), B: field}, typ, arg)
					f.Guard(part)
				}
				f.AddEdgeArg(e, part)
			}
		}
		for _, read := range w.reads {
			if f.Instr(read).B == field {
				f.Replace(read, parts[f.Arg(read, 0)])
				f.Guard(read)
			}
		}
	}
	s.removeWeb(w)
	return true
}

func (s *scalarizer) gainsBySplit(w *web, t wasm.TypeIdx) (gains bool) {
	f, inWeb := s.f, map[ir.Value]bool{}
	for _, p := range w.phis {
		inWeb[p] = true
	}
	for _, p := range w.phis {
		for _, e := range f.Preds(f.BlockOf(p)) {
			arg := f.EdgeArg(e, f.ParamIndex(p))
			if inWeb[arg] { // a phi that an earlier split made is not, and may be null
				continue
			}
			if f.Type(arg) != wasm.RefTo(wasm.DefinedHeap(t), false) || !f.Branches(f.From(e)) {
				return false
			}
			gains = gains || s.objectOf(arg) != nil && len(s.objectOf(arg).escapes) == 1
		}
	}
	return gains
}

func (s *scalarizer) removeWeb(w *web) {
	f := s.f
	for _, read := range w.reads {
		f.RemoveInsts(f.BlockOf(read), func(v ir.Value) bool { return v == read })
	}
	for _, p := range w.phis {
		f.RemoveParams(f.BlockOf(p), func(v ir.Value) bool { return v == p })
	}
}
