package ir

import "wopt/wasm"

// Returned says that a function always returns one number, or one of its
// arguments. The zero value says nothing.
type Returned struct {
	// Const is the number, if its Op is set.
	Const wasm.Instr
	// Arg is the argument's place, if IsArg is set.
	Arg   int
	IsArg bool
}

func (f *Func) returned() (all Returned) {
	if len(f.Results()) != 1 {
		return all
	}
	for _, b := range f.Blocks() {
		if op := f.TermOp(b); op != wasm.Return && !IsTailCall(op) {
			continue
		}
		var here Returned
		switch v := f.returnedBy(f.Term(b)); {
		case v == NoValue || f.Type(v).IsRef():
		case f.IsConst(v):
			here.Const = f.Instr(v)
		case f.Op(v) == OpParam && f.BlockOf(v) == Entry:
			here.Arg, here.IsArg = f.ParamIndex(v), true
		}
		if here == (Returned{}) || all != (Returned{}) && all != here {
			return Returned{}
		}
		all = here
	}
	return all
}

// returnedBy returns the value that an exit yields, or NoValue.
func (f *Func) returnedBy(exit Value) Value {
	v := exit
	if f.Op(exit) == wasm.Return {
		if v = f.Arg(exit, 0); f.Op(v) != wasm.Call {
			return v
		}
	}
	return f.KnownResult(v)
}

// KnownResult returns the constant or the argument that a call always yields, or NoValue.
func (f *Func) KnownResult(call Value) Value {
	if op := f.Op(call); op != wasm.Call && op != wasm.ReturnCall {
		return NoValue
	}
	switch r := f.module.Summary(f.Instr(call).Func()).Result; {
	case r.IsArg:
		return f.Arg(call, r.Arg)
	case r.Const.Op != 0:
		return f.Const(r.Const)
	}
	return NoValue
}

// ForgetResult clears the Result in function f's summary, as a change of its
// signature must. No other goroutine may be reading m.
//
// Deprecated: it is for wopt's own driver and passes.
func (m *Module) ForgetResult(f wasm.FuncIdx) { m.bodies[f].summary.Result = Returned{} }
