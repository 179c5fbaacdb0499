package ir

import "wopt/wasm"

// Effects returns what v may do where it stands. It is the op table's answer,
// narrowed by v's operands and guard, the callee's summary, and the module's untaken traps.
func (f *Func) Effects(v Value) wasm.Effects {
	effects := f.unguardedEffects(v)
	if untaken := f.module.Untaken; effects&untaken != 0 {
		effects = effects&^untaken | wasm.AssumedSafe // even if guarded: the op behind the guard may go
	}
	if f.values[v].guarded {
		if effects&(wasm.TrapNullReference|wasm.TrapFailedCast) != 0 {
			effects |= wasm.AssumedSafe // it reads no state, so nothing else keeps it behind the check that guards it
		}
		effects &^= wasm.AnyTrap
	}
	return effects
}

// Speculatable reports whether v may also run on paths where it did not: it can
// do no harm there, though it may read state.
func (f *Func) Speculatable(v Value) bool {
	return f.unguardedEffects(v)&(wasm.Observable|wasm.Allocates|wasm.AssumedSafe) == 0
}

func (f *Func) unguardedEffects(v Value) wasm.Effects {
	x := &f.values[v]
	if x.Op >= wasm.NumOps {
		return 0
	}
	info := x.Op.Info()
	switch x.Op {
	case wasm.Call, wasm.ReturnCall:
		return f.module.Summary(x.Func()).Effects
	case wasm.CatchTag, wasm.CatchAll:
		return wasm.Synchronizes // nothing may move it or remove it
	case wasm.GlobalGet:
		if !f.module.Globals[x.Global()].Mutable {
			return 0
		}
	case wasm.StructGet, wasm.StructGetS, wasm.StructGetU, wasm.ArrayGet, wasm.ArrayGetS, wasm.ArrayGetU:
		if !f.module.Types[x.Type()].Fields[x.B].Mutable {
			return info.Effects &^ wasm.ReadsHeap
		}
	case wasm.MemorySize, wasm.MemoryGrow:
		if f.module.Memories[x.Memory()].Limits.Shared {
			return info.Effects | wasm.Synchronizes // both are sequentially consistent
		}
	}
	switch {
	case info.Effects&wasm.AnyTrap == wasm.TrapMemoryBounds && info.Width != 0:
		if f.inBounds(v, uint64(info.Width)) {
			return info.Effects &^ wasm.TrapMemoryBounds
		}
	case info.Effects&wasm.TrapDivideByZero != 0 && info.Imm == wasm.ImmNone:
		if divisor, ok := f.IntValue(f.Arg(v, 1)); ok && divisor != 0 {
			if divisor != AllOnes(x.typ) {
				return 0
			}
			return info.Effects &^ wasm.TrapDivideByZero
		}
	}
	return info.Effects
}

// inBounds reports whether the access v has a constant address within its memory's least size.
func (f *Func) inBounds(v Value, width uint64) bool {
	const reach = 1 << 40 // keeps the sums below from wrapping
	x := &f.values[v]
	address, ok := f.IntValue(f.Arg(v, 0))
	if !ok || address > reach || x.Offset() > reach {
		return false
	}
	return address+x.Offset()+width <= min(f.module.Memories[x.Memory()].Limits.Min, reach)*wasm.PageSize
}

// AllOnes returns the bits of -1 in the integer type t.
func AllOnes(t wasm.ValType) uint64 {
	if t == wasm.I32 {
		return 1<<32 - 1
	}
	return 1<<64 - 1
}

// GlobalSet is a set of globals that may hold more than was put in it.
type GlobalSet uint64

// AllGlobals holds every global.
const AllGlobals = ^GlobalSet(0)

// GlobalSet returns a set that holds g and every global that may be the same object.
func (m *Module) GlobalSet(g wasm.GlobalIdx) GlobalSet {
	if m.Globals[g].Import != nil {
		return 1 << 63
	}
	return 1 << (g % 63)
}

// Globals returns the mutable globals that v may read, and those that it may write.
func (f *Func) Globals(v Value) (read, written GlobalSet) {
	switch x := &f.values[v]; x.Op {
	case wasm.GlobalGet:
		if f.module.Globals[x.Global()].Mutable {
			read = f.module.GlobalSet(x.Global())
		}
	case wasm.GlobalSet:
		written = f.module.GlobalSet(x.Global())
	case wasm.Call, wasm.ReturnCall:
		summary := f.module.Summary(x.Func())
		return summary.GlobalsRead, summary.GlobalsWritten
	case wasm.CallIndirect, wasm.CallRef, wasm.ReturnCallIndirect, wasm.ReturnCallRef:
		return AllGlobals, AllGlobals
	}
	return read, written
}

// IsCall reports whether op is a call that comes back to its caller.
func IsCall(op wasm.Op) bool {
	return op == wasm.Call || op == wasm.CallIndirect || op == wasm.CallRef
}

// IsTailCall reports whether op is a call that replaces its caller.
func IsTailCall(op wasm.Op) bool {
	return op == wasm.ReturnCall || op == wasm.ReturnCallIndirect || op == wasm.ReturnCallRef
}
