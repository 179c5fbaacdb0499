package signature

import (
	"slices"
	"sync"

	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// survey returns the shape of each function whose callers are all known, and nil for the others.
func survey(c *pass.Context, m *ir.Module) ([]*shape, error) {
	shapes := make([]*shape, len(m.Funcs))
	for i := range wasm.FuncIdx(len(shapes)) {
		if t, usage := m.FuncType(i), m.Usage(i); m.Lifted(i) && usage.Live() && !usage.Escapes && len(t.Params)+len(t.Results) > 0 {
			shapes[i] = &shape{make([]param, len(t.Params)), make([]bool, len(t.Results))}
		}
	}
	// Facts only accumulate, so the order in which workers add them does not matter.
	var mu sync.Mutex
	return shapes, c.ForEach(len(shapes), func(w *pass.Worker, i int) error {
		if index := wasm.FuncIdx(i); m.Usage(index).Live() && touched(m, shapes, index) {
			s := pass.Scratch[surveyor](w)
			s.read(m, index, shapes)
			mu.Lock()
			defer mu.Unlock()
			s.record(shapes)
		}
		return nil
	})
}

type surveyor struct {
	f         ir.Func
	uses      []uint32
	calls     []ir.Value
	tailCalls bool // to other functions
}

func (s *surveyor) read(m *ir.Module, index wasm.FuncIdx, shapes []*shape) {
	f := &s.f
	f.Load(m, index)
	s.uses, s.calls, s.tailCalls = f.CountUses(s.uses), s.calls[:0], false
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if calleeShape(f, shapes, v) != nil {
				s.calls = append(s.calls, v)
			}
		}
		term := f.Term(b)
		if calleeShape(f, shapes, term) != nil {
			s.calls = append(s.calls, term)
		}
		s.tailCalls = s.tailCalls || ir.IsTailCall(f.Op(term)) && !s.isSelfCall(term)
	}
}

func (s *surveyor) isSelfCall(v ir.Value) bool {
	op := s.f.Op(v)
	return (op == wasm.Call || op == wasm.ReturnCall) && s.f.Instr(v).Func() == s.f.Index()
}

func (s *surveyor) record(shapes []*shape) {
	f := &s.f
	var passedOn []int // parameters that a recursive call gets as they came
	for _, call := range s.calls {
		callee := calleeShape(f, shapes, call)
		for i, arg := range f.Args(call) {
			if s.isSelfCall(call) && arg == f.Params(ir.Entry)[i] {
				passedOn = append(passedOn, i)
			} else {
				callee.params[i].receive(f, arg)
			}
		}
		// A tail call needs the results of both functions to stay alike.
		for i := range callee.used {
			if f.Op(call) == wasm.Call {
				callee.used[i] = callee.used[i] || s.uses[f.Result(call, i)] > 0
			} else {
				callee.used[i] = callee.used[i] || !s.isSelfCall(call)
			}
		}
	}
	own := shapes[f.Index()]
	if own == nil {
		return
	}
	for i, p := range f.Params(ir.Entry) {
		own.params[i].uses = int(s.uses[p])
	}
	for _, i := range passedOn {
		own.params[i].uses--
	}
	if s.tailCalls {
		own.used = slices.Repeat([]bool{true}, len(own.used))
	}
}

func (p *param) receive(f *ir.Func, arg ir.Value) {
	if !f.IsConst(arg) || f.Type(arg).IsRef() || p.constant.Op != 0 && p.constant != f.Instr(arg) {
		p.varies = true
		return
	}
	p.constant = f.Instr(arg)
}
