package deadargs

import (
	"slices"

	"wopt/ir"
	"wopt/wasm"
)

// survey returns the shape of each function whose callers are all known, and nil for the others.
func survey(m *ir.Module) []*shape {
	shapes := make([]*shape, len(m.Funcs))
	for i := range wasm.FuncIdx(len(shapes)) {
		if t, usage := m.FuncType(i), m.Usage(i); m.Lifted(i) && usage.Live() && !usage.Escapes && len(t.Params)+len(t.Results) > 0 {
			shapes[i] = newShape(t, m.Summary(i), usage.Calls)
		}
	}
	for i := range wasm.FuncIdx(len(shapes)) {
		if !m.Usage(i).Live() {
			continue
		}
		for _, site := range m.Calls(i) {
			if callee := shapes[site.Callee]; callee != nil {
				callee.called(site, site.Callee == i)
			}
		}
		for _, arg := range m.FixedArgs(i) {
			if callee := shapes[arg.Callee]; callee != nil {
				callee.params[arg.Place].receive(arg)
			}
		}
	}
	return shapes
}

// A tail call needs the results of both functions to stay alike.
func newShape(t *wasm.Type, body *ir.Summary, calls int) *shape {
	s := &shape{make([]param, len(t.Params)), slices.Repeat([]bool{body.TailCallsOthers}, len(t.Results))}
	for i := range s.params {
		s.params[i] = param{used: body.UnusedParams>>i&1 == 0, varying: calls}
	}
	return s
}

func (s *shape) called(site ir.CallSite, fromItself bool) {
	for i := range s.used {
		s.used[i] = s.used[i] || site.Tail && !fromItself || !site.Tail && site.UnusedResults>>i&1 == 0
	}
}

func (p *param) receive(arg ir.FixedArg) {
	if arg.Op != ir.OpParam && p.constant.Op == 0 {
		p.constant = wasm.Instr{Op: arg.Op, Bits: arg.Bits}
	}
	if arg.Op == ir.OpParam || arg.Bits == p.constant.Bits {
		p.varying--
	}
}
