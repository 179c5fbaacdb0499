// Package constpool puts long constants that are used often into immutable globals.
//
//	f64.const 0.5  (9 bytes)   =>   global.get $half  (2 bytes)
package constpool

import (
	"cmp"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// use is a constant that could be read from a global.
type use struct {
	at    int // its place among its function's instructions
	value wasm.Instr
	site  cost.Site
}

// Run pools the constants of m.
func Run(c *pass.Context, m *wasm.Module) error {
	uses, err := findUses(c, m)
	if err != nil {
		return err
	}
	globals := declare(m, uses, c.Limits.Max(pass.Globals))
	pooled := func(u use) bool { _, ok := globals[u.value]; return ok }
	return stackcode.EditSome(c, m, func(f wasm.FuncIdx) bool { return slices.ContainsFunc(uses[f], pooled) },
		func(w *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
			for _, u := range uses[f] {
				if global, ok := globals[u.value]; ok {
					w.Count("pool/constant")
					code.Instrs[u.at] = wasm.Instr{Op: wasm.GlobalGet, A: uint32(global), Pos: code.Instrs[u.at].Pos}
				}
			}
			return true
		})
}

func findUses(c *pass.Context, m *wasm.Module) ([][]use, error) {
	uses, policy := make([][]use, len(m.Funcs)), cost.For(&c.Settings)
	weights, err := cost.Weigh(c, m, func(f wasm.FuncIdx, code *wasm.Code, sites []cost.Site) {
		for i := range code.Instrs {
			in := &code.Instrs[i]
			if stackcode.IsConst(in.Op) && in.Size() > bytecost.GlobalAccess && !sites[i].Protected(policy) && !stackcode.NeedsConstant(code.Instrs[i+1].Op) {
				uses[f] = append(uses[f], use{i, in.Unplaced(), sites[i]})
			}
		}
	})
	for f, weight := range weights {
		uses[f] = slices.DeleteFunc(uses[f], func(u use) bool {
			return float32(u.value.Size()-bytecost.GlobalAccess) <= u.site.Price(policy, weight)*cost.Read
		})
	}
	return uses, err
}

// declare finds or adds a global for each constant that is worth one.
func declare(m *wasm.Module, uses [][]use, maxGlobals int) map[wasm.Instr]wasm.GlobalIdx {
	globals := map[wasm.Instr]wasm.GlobalIdx{}
	existing := map[wasm.Instr]wasm.GlobalIdx{}
	for i, g := range slices.Backward(m.Globals) {
		if !g.Mutable && len(g.Init) == 1 {
			existing[g.Init[0].Unplaced()] = wasm.GlobalIdx(i)
		}
	}
	for _, c := range countConstants(uses) {
		global, ok := existing[c.value]
		size := 0
		if !ok {
			global, size = wasm.GlobalIdx(len(m.Globals)), c.value.Size()+bytecost.Global
		}
		if c.uses*(c.value.Size()-1-wasm.UnsignedSize(uint64(global))) <= size || int(global) >= maxGlobals {
			continue
		}
		globals[c.value] = global
		if !ok {
			m.Globals = append(m.Globals, wasm.Global{Type: stackcode.ConstType(c.value.Op), Init: wasm.ConstExpr{c.value}})
		}
	}
	return globals
}

type constant struct {
	value wasm.Instr
	uses  int
}

// countConstants lists the constants, first those that gain most from a one-byte index.
func countConstants(uses [][]use) []constant {
	var list []constant
	index := map[wasm.Instr]int{}
	for _, inFunc := range uses {
		for _, u := range inFunc {
			i, ok := index[u.value]
			if !ok {
				i, index[u.value], list = len(list), len(list), append(list, constant{value: u.value})
			}
			list[i].uses++
		}
	}
	gain := func(c constant) int {
		size := c.value.Size()
		return min(c.uses, c.uses*(size-bytecost.GlobalAccess)-size-bytecost.Global)
	}
	slices.SortStableFunc(list, func(a, b constant) int { return cmp.Compare(gain(b), gain(a)) })
	return list
}
