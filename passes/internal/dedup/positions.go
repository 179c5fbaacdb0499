package dedup

import (
	"wopt/internal/debuginfo/position"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// detour says, for debug information, why the calls of a function go elsewhere.
type detour struct {
	to wasm.FuncIdx
	// If to is equal to the function: the function's own code.
	copy   *position.Copy
	instrs []wasm.Instr
	// If not: the position of the function's call of to.
	call uint32
}

// detours holds the functions whose calls are redirected. It is nil in a run without debug information.
type detours map[wasm.FuncIdx]detour

// addClass notes that the first of some equal functions stands for the others.
func (d detours) addClass(m *wasm.Module, class []wasm.FuncIdx) {
	if d == nil {
		return
	}
	body := &position.Body{}
	for _, f := range class[1:] {
		instrs := stackcode.Instrs(&m.Funcs[f])
		d[f] = detour{to: class[0], instrs: instrs, copy: &position.Copy{Body: body, Positions: position.Of(instrs)}}
	}
}

// record gives each call that is about to be redirected a position that remembers the way.
// It changes no body, so that no later pass takes a function for edited.
func (d detours) record(c *pass.Context, m *wasm.Module, refs stackcode.Refs) {
	redirected := func(ref stackcode.Ref) bool {
		_, ok := d[wasm.FuncIdx(ref.Index)]
		return ok && ref.IsCall()
	}
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		if len(d) > 0 && refs.Has(f, redirected) {
			m.Funcs[f].Positions = d.follow(c.Positions, stackcode.Instrs(&m.Funcs[f]))
		}
	}
	bodies := map[wasm.FuncIdx]*position.Body{}
	for _, way := range d {
		if way.copy != nil {
			copy(way.copy.Positions, d.follow(c.Positions, way.instrs))
			bodies[way.to] = way.copy.Body
		}
	}
	for f, body := range bodies {
		*body = *position.NewBody(stackcode.Instrs(&m.Funcs[f]))
	}
}

// follow returns the positions of instrs once their calls are redirected.
func (d detours) follow(table *position.Table, instrs []wasm.Instr) []uint32 {
	const longestWay = 100
	positions := position.Of(instrs)
	for i, in := range instrs {
		if in.Op != wasm.Call && in.Op != wasm.ReturnCall {
			continue
		}
		way, ok := d[in.Func()]
		for steps := 0; ok && steps < longestWay; steps++ {
			if way.copy != nil {
				positions[i] = table.Shared(positions[i], way.copy)
			} else {
				positions[i] = table.Bypassed(positions[i], way.call)
			}
			way, ok = d[way.to]
		}
	}
	return positions
}
