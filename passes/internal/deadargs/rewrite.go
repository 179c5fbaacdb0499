package deadargs

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// rewrite fits every body to the new signatures.
func rewrite(c *pass.Context, m *ir.Module, shapes []*shape) error {
	var changed []wasm.FuncIdx
	for i := range wasm.FuncIdx(len(shapes)) {
		if m.Lifted(i) && !m.Usage(i).Live() {
			discard(m, i, pass.Scratch[rewriter](c.Serial()))
		} else if touched(m, shapes, i) {
			changed = append(changed, i)
		}
	}
	// Packing reads callees' summaries, which must not speak of arguments that have moved.
	for _, index := range changed {
		if shapes[index] != nil {
			m.ForgetResult(index)
		}
	}
	bodies := make([]ir.Body, len(changed))
	err := c.ForEach(len(changed), func(w *pass.Worker, i int) error {
		r := pass.Scratch[rewriter](w)
		r.shapes = shapes
		r.f.Load(m, changed[i])
		r.function()
		bodies[i] = r.packer.Pack(&r.f)
		return nil
	})
	if err != nil {
		return err
	}
	for i, index := range changed {
		m.SetBody(index, bodies[i])
	}
	return nil
}

// discard empties a function that nothing reaches. Its calls were not surveyed,
// so they need not fit, and later passes need spend no time on it.
func discard(m *ir.Module, index wasm.FuncIdx, r *rewriter) {
	m.Funcs[index].Origin = wasm.FuncOrigin{Reshaped: true}
	r.f.Reset(m, index)
	r.f.SetTerm(ir.Entry, r.f.Make(wasm.Instr{Op: wasm.Unreachable}, 0))
	m.SetBody(index, r.packer.Pack(&r.f))
}

type rewriter struct {
	f      ir.Func
	packer ir.Packer
	shapes []*shape
	insts  []ir.Value
}

func (r *rewriter) function() {
	f := &r.f
	f.Tie()
	own := r.shapes[f.Index()]
	for _, b := range f.Blocks() {
		r.insts = r.insts[:0]
		for _, v := range f.Insts(b) {
			r.insts = append(r.insts, r.call(v))
		}
		f.SetInsts(b, r.insts)
		if term := f.Term(b); f.Op(term) == wasm.Return && own != nil {
			f.Rewrite(term, f.Instr(term), keptResults(own, f.Args(term))...)
		} else if call := r.call(term); call != term {
			r.replaceTerminator(b, call)
		}
	}
	if own == nil {
		return
	}
	for i, p := range f.Params(ir.Entry) {
		if param := own.params[i]; param.used && !param.stays() {
			f.Replace(p, f.Const(param.constant))
		}
	}
	f.RemoveParams(ir.Entry, func(p ir.Value) bool { return !own.params[f.ParamIndex(p)].stays() })
}

// call returns the instruction that takes the place of v.
func (r *rewriter) call(v ir.Value) ir.Value {
	f := &r.f
	callee := calleeShape(f, r.shapes, v)
	if callee == nil {
		return v
	}
	in, args := f.Instr(v), keptParams(callee, f.Args(v))
	if in.Op == wasm.ReturnCall || !slices.Contains(callee.used, false) {
		f.Rewrite(v, in, args...)
		return v
	}
	call := f.MakeMulti(in, f.Module().FuncType(in.Func()).Results, args...)
	for to, from := range keptResults(callee, dense.Iota[uint32](len(callee.used))) {
		f.Replace(f.Result(v, int(from)), f.Result(call, to))
	}
	return call
}

func (r *rewriter) replaceTerminator(b ir.Block, call ir.Value) {
	f := &r.f
	normal, unwind := f.Succs(b)[0], f.Succs(b)[1]
	next, pad := f.To(normal), f.To(unwind)
	f.SetTerm(b, call)
	f.AddEdge(b, next, f.EdgeArgs(normal)...)
	f.AddEdge(b, pad, f.EdgeArgs(unwind)...)
}
