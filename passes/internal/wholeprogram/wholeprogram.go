// Package wholeprogram is the pass that optimizes a GC program as a whole: by
// what its values can be, and then by the types that it needs.
package wholeprogram

import (
	"wopt/ir"
	"wopt/passes/internal/flow"
	"wopt/passes/internal/program"
	"wopt/passes/internal/retype"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run optimizes m, if every function is in SSA form.
func Run(c *pass.Context, m *ir.Module) error {
	// Each type may get a successor, and each function a type of its own.
	if !c.Features.Has(wasm.FeatureGC) || 2*len(m.Types)+len(m.Funcs) >= wasm.MaxItems {
		return nil
	}
	p, err := program.Load(c, m)
	if p == nil || err != nil {
		return err
	}
	if err := flow.Optimize(c, p); err != nil {
		return err
	}
	retype.Run(c.Serial(), p)
	p.Store()
	return nil
}
