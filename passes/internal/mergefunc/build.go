package mergefunc

import (
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/internal/dense"
	"wopt/internal/limit"
	"wopt/internal/prove/hint"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// builder adds merged functions to a module.
type builder struct {
	c         *pass.Context
	m         *wasm.Module
	refs      stackcode.Refs
	types     *stackcode.FuncTypes
	redirects map[wasm.FuncIdx]redirect
	room      *limit.Room
	code      wasm.Code
}

// redirect says what becomes of the calls of a function that was merged.
type redirect struct {
	to    wasm.FuncIdx
	extra []wasm.Instr
	copy  *position.Copy // for debug information
}

func (b *builder) build(g *group) error {
	m, first := b.m, g.members[0]
	constants, calls := g.varying()
	typ, params := *m.FuncType(first.f), g.params(m, constants, calls)
	noRoomToDispatch := func(value int) bool {
		callee := m.FuncType(first.values[value].Func())
		return len(g.members) > b.c.Limits.Max(pass.BrTable) || !b.room.AddFunc(append(slices.Clip(callee.Params), wasm.I32), len(callee.Results), 0)
	}
	if !b.room.AddFunc(params, len(typ.Results), 0) || slices.ContainsFunc(calls, noRoomToDispatch) {
		return nil
	}
	b.c.Serial().Count("merge/function")
	var funcs []wasm.FuncIdx
	for _, x := range g.members {
		funcs = append(funcs, x.f)
	}
	name := stackcode.MergedName(m, funcs)

	// What takes the place of each varying column.
	replacements := map[int][]wasm.Instr{}
	for n, i := range constants {
		replacements[i] = []wasm.Instr{stackcode.Local(wasm.LocalGet, len(typ.Params)+n)}
	}
	placed := slices.DeleteFunc(stackcode.Instrs(&m.Funcs[first.f]), func(in wasm.Instr) bool { return !isValue(first.f, &in) })
	for _, i := range calls {
		call := wasm.Instr{Op: first.values[i].Op, A: uint32(b.addDispatcher(g, i, placed[i].Pos, name)), Pos: placed[i].Pos}
		replacements[i] = []wasm.Instr{stackcode.Local(wasm.LocalGet, len(params)-1), call}
	}

	merged, fn := wasm.FuncIdx(len(m.Funcs)), m.Funcs[first.f]
	if err := b.code.Decode(&fn); err != nil {
		return err
	}
	var body *position.Body
	if b.c.Positions != nil {
		body = position.NewBody(b.code.Instrs)
	}
	b.generalize(g, merged, len(typ.Params), len(params), replacements)
	shared := wasm.Func{Name: name, Type: b.types.Index(params, typ.Results), Locals: fn.Locals}
	shared.LocalNames = shiftNames(fn.LocalNames, len(typ.Params), len(params))
	b.code.Store(&shared, b.c.KeepPositions)
	m.Funcs = append(m.Funcs, shared)

	for n, x := range g.members {
		var extra []wasm.Instr
		for _, i := range constants {
			extra = append(extra, x.values[i])
		}
		if len(calls) > 0 {
			extra = append(extra, wasm.ConstI32(int32(n)))
		}
		var was *position.Copy
		if body != nil {
			was = &position.Copy{Body: body, Positions: position.Of(stackcode.Instrs(&m.Funcs[x.f]))}
		}
		stackcode.Forward(&b.c.Settings, m, &m.Funcs[x.f], merged, extra, b.refs.HasTailCall(x.f), was)
		hints := pass.Kept[hint.Module](b.c)
		hints.Stubs = append(hints.Stubs, x.f)
		if _, stub := passingCost(x, len(typ.Params), constants, len(calls) > 0); !stub {
			b.redirects[x.f] = redirect{merged, extra, was}
		}
	}
	return nil
}

// generalize turns the first member's code into that of the function merged, which has more parameters.
func (b *builder) generalize(g *group, merged wasm.FuncIdx, oldParams, newParams int, replacements map[int][]wasm.Instr) {
	var out []wasm.Instr
	value := 0
	for _, in := range b.code.Instrs {
		switch {
		case isValue(g.members[0].f, &in):
			replacement, ok := replacements[g.column[value]]
			if value++; ok {
				out = appendAt(out, replacement, in.Pos)
				if call := dense.Last(replacement); isCall(call.Op) && b.c.Positions != nil {
					// The dispatcher's call stands for this one.
					own := &position.Copy{Body: position.NewBody([]wasm.Instr{*call}), Positions: []uint32{in.Pos}, Frameless: true}
					dense.Last(out).Pos = b.c.Positions.Shared(in.Pos, own)
				}
				continue
			}
		case isCall(in.Op):
			for i := oldParams; i < newParams; i++ {
				out = appendAt(out, []wasm.Instr{stackcode.Local(wasm.LocalGet, i)}, in.Pos)
			}
			in.A = uint32(merged)
		case in.Op.Info().Imm == wasm.ImmLocal && int(in.A) >= oldParams:
			in.A += uint32(newParams - oldParams)
		}
		out = append(out, in)
	}
	b.code.Instrs = out
}

func appendAt(out, instrs []wasm.Instr, pos uint32) []wasm.Instr {
	for _, in := range instrs {
		in.Pos = pos
		out = append(out, in)
	}
	return out
}

func shiftNames(names map[wasm.LocalIdx]string, oldParams, newParams int) map[wasm.LocalIdx]string {
	shifted := make(map[wasm.LocalIdx]string, len(names))
	for local, name := range names {
		if int(local) >= oldParams {
			local += wasm.LocalIdx(newParams - oldParams)
		}
		shifted[local] = name
	}
	return shifted
}

// addDispatcher adds a function that takes the arguments of a call that differs
// among g's members, then a member's number, and makes that member's call.
func (b *builder) addDispatcher(g *group, value int, pos uint32, name string) wasm.FuncIdx {
	callees, op := g.callees(value), g.members[0].values[value].Op
	typ := *b.m.FuncType(callees[0])
	code := &b.code
	code.Reset()
	emit := func(in wasm.Instr) { code.Instrs = append(code.Instrs, in) }
	for range callees {
		emit(wasm.Instr{Op: wasm.Block})
	}
	for _, x := range g.members {
		code.Labels = append(code.Labels, wasm.LabelIdx(slices.Index(callees, x.values[value].Func())))
	}
	emit(stackcode.Local(wasm.LocalGet, len(typ.Params)))
	emit(wasm.Instr{Op: wasm.BrTable, B: uint32(len(g.members))})
	for n, callee := range callees {
		emit(wasm.Instr{Op: wasm.End})
		for i := range typ.Params {
			emit(stackcode.Local(wasm.LocalGet, i))
		}
		emit(wasm.Instr{Op: op, A: uint32(callee), Pos: pos})
		if op == wasm.Call && n < len(callees)-1 {
			emit(wasm.Instr{Op: wasm.Return})
		}
	}
	emit(wasm.Instr{Op: wasm.End})
	fn := wasm.Func{Type: b.types.Index(append(slices.Clip(typ.Params), wasm.I32), typ.Results)}
	if name != "" {
		fn.Name = "call from " + name
	}
	code.Store(&fn, b.c.KeepPositions)
	b.m.Funcs = append(b.m.Funcs, fn)
	return wasm.FuncIdx(len(b.m.Funcs) - 1)
}

// redirectCalls makes callers pass the values of the functions that need no stub.
func (b *builder) redirectCalls() error {
	stale := func(f wasm.FuncIdx) bool {
		return int(f) >= len(b.refs) || b.refs.Has(f, func(ref stackcode.Ref) bool {
			return ref.IsCall() && b.redirects[wasm.FuncIdx(ref.Index)].to != 0
		})
	}
	return stackcode.EditSome(b.c, b.m, stale, func(_ *pass.Worker, _ wasm.FuncIdx, code *wasm.Code) bool {
		out := make([]wasm.Instr, 0, len(code.Instrs)+8)
		for _, in := range code.Instrs {
			if isCall(in.Op) {
				if r, ok := b.redirects[in.Func()]; ok {
					out, in.A = appendAt(out, r.extra, in.Pos), uint32(r.to)
					in.Pos = b.c.Positions.Shared(in.Pos, r.copy)
				}
			}
			out = append(out, in)
		}
		code.Instrs = out
		return true
	})
}
