package ir

import "wopt/wasm"

// CallSite describes one direct call.
type CallSite struct {
	Callee       wasm.FuncIdx
	InLoop, Tail bool
	// UnusedResults has a bit for each of the first results that nothing uses.
	UnusedResults uint16
}

// FixedArg is an argument of a direct call that is a number, or that a
// recursive call gets just as its caller did.
//
// Deprecated: it is for wopt's own driver and passes.
type FixedArg struct {
	Callee wasm.FuncIdx
	Place  uint16
	// Op and Bits make the number's constant. Op is OpParam for what is passed on.
	Op   wasm.Op
	Bits uint64
}

// Calls lists the direct calls that function f makes, tail calls too.
func (m *Module) Calls(f wasm.FuncIdx) []CallSite { return m.bodies[f].calls }

// FixedArgs lists the fixed arguments of those calls.
//
// Deprecated: it is for wopt's own driver and passes.
func (m *Module) FixedArgs(f wasm.FuncIdx) []FixedArg { return m.bodies[f].fixedArgs }

// callList gathers what a body records of its calls.
type callList struct {
	sites []CallSite
	fixed []FixedArg
}

// add records a call, and takes the parameters that it passes on out of uses.
func (l *callList) add(f *Func, call Value, inLoop bool, uses []uint32) {
	x := &f.values[call]
	site := CallSite{Callee: x.Func(), InLoop: inLoop, Tail: x.Op == wasm.ReturnCall}
	for i := range f.NumResults(call) {
		if uses[f.Result(call, i)] == 0 {
			site.UnusedResults |= 1 << i
		}
	}
	l.sites = append(l.sites, site)
	params := f.Params(Entry)
	for i, arg := range f.Args(call) {
		switch a := &f.values[arg]; {
		case a.Op == wasm.I32Const || a.Op == wasm.I64Const || a.Op == wasm.F32Const || a.Op == wasm.F64Const:
			l.fixed = append(l.fixed, FixedArg{site.Callee, uint16(i), a.Op, a.Bits})
		case site.Callee == f.index && arg == params[i]:
			l.fixed = append(l.fixed, FixedArg{site.Callee, uint16(i), OpParam, 0})
			uses[arg]--
		}
	}
}
