package ir

import (
	"slices"
	"sync/atomic"

	"wopt/wasm"
)

// Module is a wasm.Module whose bodies are in SSA form. Indices do not change
// while it is: items may be added, and those left unused are swept after lowering.
type Module struct {
	*wasm.Module
	// Features are those that a pass may add. Code may hold others, which a lowering left.
	Features wasm.Features
	// Legacy says that exceptions are lowered to try and catch, not try_table.
	// The operand of a throw_ref must then come straight from its catch.
	Legacy bool
	// Untaken holds the kinds of trap that the user promised no run takes.
	Untaken wasm.Effects
	// FixedSlots says that the user promised that the slots which active segments fill never change.
	FixedSlots bool

	bodies  []Body
	usage   []Usage
	tables  fixedTables
	unknown Summary
	code    wasm.Code
	types   atomic.Pointer[subtyping]
}

// NewModule returns m with no body lifted yet.
func NewModule(m *wasm.Module, features wasm.Features) *Module {
	return &Module{
		Module:   m,
		Features: features,
		Legacy:   features&wasm.FeatureExceptions == 0,
		bodies:   make([]Body, len(m.Funcs)),
		unknown:  Summary{Effects: wasm.AnyEffect, GlobalsRead: AllGlobals, GlobalsWritten: AllGlobals},
	}
}

// Snapshot returns a copy of m that later changes to m leave as it is.
func (m *Module) Snapshot() *Module {
	c := NewModule(m.Clone(), m.Features)
	c.Legacy, c.Untaken, c.FixedSlots = m.Legacy, m.Untaken, m.FixedSlots
	c.bodies, c.usage = slices.Clone(m.bodies), slices.Clone(m.usage)
	return c
}

// TypedRefs reports whether the output may name references other than funcref, externref and exnref.
func (m *Module) TypedRefs() bool {
	return m.Features&(wasm.FeatureFunctionReferences|wasm.FeatureGC) != 0
}

type subtyping struct {
	*wasm.Subtyping
	count int
}

// Subtyping returns the relation between the module's types, as they are now.
func (m *Module) Subtyping() *wasm.Subtyping {
	s := m.types.Load()
	if s == nil || s.count != len(m.Types) {
		s = &subtyping{wasm.NewSubtyping(m.Module), len(m.Types)}
		m.types.Store(s)
	}
	return s.Subtyping
}

// CaughtType returns the type of the exception that a catch yields.
func (m *Module) CaughtType() wasm.ValType { return wasm.RefTo(wasm.HeapExn, !m.TypedRefs()) }

// Body is a function's SSA form, packed small, with what callers need to know of it.
type Body struct {
	packed                 []byte
	counts                 counts
	consts, numbers, width int
	locals                 Local
	tied                   bool

	calls     []CallSite
	indirect  []wasm.TypeIdx // of the indirect calls
	fixedArgs []FixedArg
	summary   Summary
}

// Lifted reports whether function f has a body in SSA form.
func (m *Module) Lifted(f wasm.FuncIdx) bool { return m.bodies[f].packed != nil }

// Tied is Func.Tied for the body of function f.
func (m *Module) Tied(f wasm.FuncIdx) bool { return m.bodies[f].tied }

// SetBody makes body that of function f. No other goroutine may be reading m.
func (m *Module) SetBody(f wasm.FuncIdx, body Body) { m.bodies[f] = body }

// Summary returns what is known of function f. Do not change it.
func (m *Module) Summary(f wasm.FuncIdx) *Summary {
	if !m.Lifted(f) {
		return &m.unknown
	}
	return &m.bodies[f].summary
}
