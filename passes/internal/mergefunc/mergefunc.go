// Package mergefunc makes one function of several that differ only in constants
// and callees. The constants become parameters, and one more parameter picks
// the callees. Callers pass them directly, unless a stub that does so is
// shorter or the function's address is taken.
package mergefunc

import (
	"wopt/internal/cost"
	"wopt/internal/limit"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// member is a function that has the same form as another.
type member struct {
	f      wasm.FuncIdx
	values []wasm.Instr // its constants and calls, in order
	size   int
	calls  int  // the direct calls of it from other functions
	named  bool // it is named by more than calls, so it has to stay
}

// Run merges the similar functions of m. Those left unused are for the sweep to remove.
func Run(c *pass.Context, m *wasm.Module) error {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	classes, err := sameForm(c, m, refs)
	if err != nil || len(classes) == 0 {
		return err
	}
	weights, err := cost.Weigh(c, m, nil)
	if err != nil {
		return err
	}
	b := &builder{c: c, m: m, refs: refs, types: stackcode.NewFuncTypes(m), redirects: map[wasm.FuncIdx]redirect{}, room: limit.NewRoom(c.Limits, m)}
	for _, class := range classes {
		p, err := newPricer(c, m, class[0].f, weights)
		if err != nil {
			return err
		}
		for _, g := range p.groups(class) {
			if err := b.build(g); err != nil {
				return err
			}
		}
	}
	return b.redirectCalls()
}

// selfCall stands, in a function's form, for the index of the function itself.
const selfCall = ^uint32(0)

// isValue reports whether in, an instruction of f, may differ between merged functions.
func isValue(f wasm.FuncIdx, in *wasm.Instr) bool {
	return stackcode.IsConst(in.Op) || isCall(in.Op) && in.Func() != f
}

func isCall(op wasm.Op) bool { return op == wasm.Call || op == wasm.ReturnCall }

// sameForm returns the sets of functions that are equal but for their values.
func sameForm(c *pass.Context, m *wasm.Module, refs stackcode.Refs) ([][]*member, error) {
	members, forms := make([]member, len(m.Funcs)), make([]string, len(m.Funcs))
	for f, list := range refs {
		for _, ref := range list {
			if ref.Op == wasm.RefFunc {
				members[ref.Index].named = true
			} else if ref.IsCall() && int(ref.Index) != f {
				members[ref.Index].calls++
			}
		}
	}
	m.MapIndices(wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.FuncSpace {
			members[index].named = true
		}
	}))
	var all []*member
	for f := range m.Funcs {
		if fn := &m.Funcs[f]; fn.Import == nil && !stackcode.Pinned(&c.Settings, fn) && !c.Profile.HoldsHot(fn) {
			members[f].f, members[f].size = wasm.FuncIdx(f), fn.Size()
			all = append(all, &members[f])
		}
	}
	type sketch struct {
		typ  wasm.TypeIdx
		refs int
	}
	classes := stackcode.Split([][]*member{all}, func(x *member) sketch { return sketch{m.Funcs[x.f].Type, len(refs[x.f])} })
	wanted := make([]bool, len(m.Funcs))
	for _, class := range classes {
		for _, x := range class {
			wanted[x.f] = true
		}
	}
	err := stackcode.EditSome(c, m, func(f wasm.FuncIdx) bool { return wanted[f] }, func(_ *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		blankValues(m, f, code)
		forms[f] = stackcode.Key(&c.Settings, &m.Funcs[f], code)
		return false
	})
	if err != nil {
		return nil, err
	}
	classes = stackcode.Split(classes, func(x *member) string { return forms[x.f] })
	var code wasm.Code
	for _, class := range classes {
		for _, x := range class {
			if err := code.Decode(&m.Funcs[x.f]); err != nil {
				return nil, err
			}
			for _, in := range code.Instrs {
				if isValue(x.f, &in) {
					x.values = append(x.values, in.Unplaced())
				}
			}
		}
	}
	return classes, nil
}

// blankValues leaves of each constant its type, and of each call its callee's type.
func blankValues(m *wasm.Module, f wasm.FuncIdx, code *wasm.Code) {
	for i := range code.Instrs {
		switch in := &code.Instrs[i]; {
		case stackcode.IsConst(in.Op):
			*in = wasm.Instr{Op: in.Op}
		case isValue(f, in):
			in.A = uint32(m.Funcs[in.A].Type)
		case isCall(in.Op):
			in.A = selfCall
		}
	}
}
