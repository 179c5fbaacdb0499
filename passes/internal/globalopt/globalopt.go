// Package globalopt finds the globals whose value never changes, makes them
// immutable, and puts their values in the code, where later passes can fold them.
package globalopt

import (
	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run folds the constant globals of m. Those left unused are for the sweep to remove.
func Run(c *pass.Context, m *wasm.Module) error {
	public := stackcode.Public(m, wasm.GlobalSpace)
	uses, err := findUses(c, m)
	if err != nil {
		return err
	}
	values := make([]wasm.Instr, len(m.Globals)) // zero where reads stay
	affected := make([]bool, len(m.Funcs))
	for i := range m.Globals {
		g, use := &m.Globals[i], &uses[i]
		if g.Import != nil || g.Mutable && (public[i] || use.changed) {
			continue
		}
		frozen := g.Mutable
		if frozen {
			c.Serial().Count("globals/immutable")
			g.Mutable = false
		}
		if value, ok := valueOf(m, g, values); ok && worthFolding(&c.Settings, value, use.reads, public[i]) {
			values[i] = value
		} else if !frozen {
			continue
		}
		for _, f := range use.users {
			affected[f] = true
		}
	}
	return stackcode.EditSome(c, m, func(f wasm.FuncIdx) bool { return affected[f] },
		func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
			room := w.Limits.Max(pass.BodySize) - m.Funcs[f].Size()
			for i := range code.Instrs {
				switch in := &code.Instrs[i]; {
				case in.Op == wasm.GlobalSet && !m.Globals[in.A].Mutable:
					*in = wasm.Instr{Op: wasm.Drop, Pos: in.Pos}
				case in.Op == wasm.GlobalGet && values[in.A].Op != 0 && values[in.A].Size()-in.Size() <= max(room, 0):
					room -= values[in.A].Size() - in.Size()
					w.Count("globals/fold")
					pos := in.Pos
					*in = values[in.A]
					in.Pos = pos
				}
			}
			return true
		})
}

// valueOf returns the one instruction that yields the constant global g's value, if there is one.
func valueOf(m *wasm.Module, g *wasm.Global, values []wasm.Instr) (wasm.Instr, bool) {
	if len(g.Init) != 1 {
		return wasm.Instr{}, false
	}
	in := g.Init[0].Unplaced()
	if in.Op != wasm.GlobalGet {
		return in, stackcode.IsConst(in.Op)
	}
	if values[in.A].Op != 0 {
		return values[in.A], true
	}
	return in, m.Globals[in.A].Type == g.Type
}

// worthFolding weighs the bytes of the reads against those of the global.
func worthFolding(s *pass.Settings, value wasm.Instr, reads int, public bool) bool {
	// At a size level, constants that stay common get a global again after lowering.
	if policy := cost.For(s); policy.Speed || policy.Outlines() || s.Profile != nil || value.Op == wasm.GlobalGet {
		return true
	}
	saved := 0
	if !public {
		saved = bytecost.Global + value.Size()
	}
	return reads*(value.Size()-bytecost.GlobalAccess) <= saved
}

// use is what the code does with a global.
type use struct {
	reads   int
	changed bool // is written with what may not be its first value
	users   []wasm.FuncIdx
}

func findUses(c *pass.Context, m *wasm.Module) ([]use, error) {
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return nil, err
	}
	uses := make([]use, len(m.Globals))
	var code wasm.Code
	for i, list := range refs {
		f, mayChange := wasm.FuncIdx(i), false
		for _, ref := range list {
			if ref.Space != wasm.GlobalSpace {
				continue
			}
			u := &uses[ref.Index]
			if ref.Op == wasm.GlobalGet {
				u.reads++
			} else if !u.changed {
				mayChange = true
			}
			if n := len(u.users); n == 0 || u.users[n-1] != f {
				u.users = append(u.users, f)
			}
		}
		if mayChange {
			if err := code.Decode(&m.Funcs[f]); err != nil {
				return nil, err
			}
			noteChanges(m, &code, uses)
		}
	}
	return uses, nil
}

func noteChanges(m *wasm.Module, code *wasm.Code, uses []use) {
	for i := range code.Instrs {
		if in := &code.Instrs[i]; in.Op == wasm.GlobalSet {
			init := m.Globals[in.A].Init
			same := i > 0 && len(init) == 1 && stackcode.IsConst(init[0].Op) && code.Instrs[i-1].Unplaced() == init[0].Unplaced()
			uses[in.A].changed = uses[in.A].changed || !same
		}
	}
}
