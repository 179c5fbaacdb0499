package lower

import (
	"wopt/internal/dense"
	"wopt/ir"
)

// webs groups block parameters with the arguments that should share their local.
// A web is a phi congruence class, and only a hint for coalescing: the stages try to keep its values from interfering.
type webs struct {
	f    *ir.Func
	of   []ir.Value // by value: its web's name, or NoValue
	sets dense.Sets[ir.Value]
}

func (w *webs) find(f *ir.Func) {
	w.f, w.of = f, dense.Cleared(w.of, f.NumValues())
	w.sets.Reset(f.NumValues())
	joined := func(p, arg ir.Value) {
		w.of[p], w.of[arg] = p, arg
		w.sets.Merge(arg, p)
	}
	w.eachPair(func(p, arg ir.Value) {
		if f.Local(arg) == f.Local(p) && f.Local(p) != ir.NoLocal {
			joined(p, arg)
		}
	})
	w.eachPair(func(p, arg ir.Value) {
		if belongs(f, arg, p) && (w.of[arg] == ir.NoValue || w.of[p] == ir.NoValue) {
			joined(p, arg)
		}
	})
	for v, web := range w.of {
		if web != ir.NoValue {
			w.of[v] = w.sets.Find(web)
		}
	}
}

// belongs reports whether the input, as far as it says, kept arg in p's local.
func belongs(f *ir.Func, arg, p ir.Value) bool {
	return f.Local(arg) == f.Local(p) || f.Local(arg) == ir.NoLocal || f.Local(p) == ir.NoLocal
}

func (w *webs) eachPair(visit func(p, arg ir.Value)) {
	f := w.f
	for _, b := range f.Blocks() {
		if params := f.Params(b); len(params) > 0 {
			for _, e := range f.Preds(b) {
				for i, arg := range f.EdgeArgs(e) {
					if f.Type(arg) == f.Type(params[i]) && !f.IsConst(arg) {
						visit(params[i], arg)
					}
				}
			}
		}
	}
}
