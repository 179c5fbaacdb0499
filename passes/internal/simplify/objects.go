package simplify

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/wasm"
)

// initializer returns that of the global which x reads, if the global always holds the object that it allocates.
func (s *walker) initializer(x ir.Value) wasm.ConstExpr {
	if s.f.Op(x) != wasm.GlobalGet {
		return nil
	}
	g := &s.f.Module().Globals[s.f.Instr(x).Global()]
	if g.Mutable || g.Import != nil || !stackcode.IsAllocation(g.Init[len(g.Init)-1].Op) {
		return nil
	}
	return g.Init
}

// allocation returns the instruction that made the object x, here or in a global.
func (s *walker) allocation(x ir.Value) (wasm.Instr, bool) {
	if init := s.initializer(x); init != nil {
		return init[len(init)-1], true
	}
	return s.f.Instr(x), stackcode.IsAllocation(s.f.Op(x))
}

// areDistinct reports whether two values are objects from different allocations.
func (s *walker) areDistinct(a, b ir.Value) bool {
	_, knowsA := s.allocation(a)
	_, knowsB := s.allocation(b)
	return knowsA && knowsB && (s.f.Op(a) != wasm.GlobalGet || s.f.Instr(a).Unplaced() != s.f.Instr(b).Unplaced())
}

// field returns what the read v yields from the immutable field or element i, if its object's allocation is known.
func (s *walker) field(v ir.Value, i uint64) ir.Value {
	f, x := s.f, s.f.Arg(v, 0)
	made, ok := s.allocation(x)
	if !ok || f.Effects(v)&wasm.ReadsHeap != 0 {
		return ir.NoValue
	}
	t := f.Module().Types[made.Type()].Fields[f.Instr(v).B].Type
	var value ir.Value
	switch init := s.initializer(x); {
	case made.Op == wasm.StructNewDefault:
		value = s.constant(wasm.Zero(t.Unpacked()))
	case made.Op != wasm.StructNew && (made.Op != wasm.ArrayNewFixed || i >= uint64(made.B)):
		return ir.NoValue
	case init == nil:
		value = f.Arg(x, int(i))
	case len(init) != stackcode.ConstOperands(f.Module().Module, made)+1:
		return ir.NoValue // some operand is several instructions
	case init[i].Op == wasm.GlobalGet:
		value = s.emit(init[i], f.Module().Globals[init[i].Global()].Type)
	case ir.IsConstOp(init[i].Op):
		value = s.constant(init[i])
	default:
		return ir.NoValue
	}
	switch width := t.PackedBits(); f.Op(v) {
	case wasm.StructGetU, wasm.ArrayGetU:
		return s.compose(wasm.I32And, value, s.integer(wasm.I32, fold.Mask(width)))
	case wasm.StructGetS, wasm.ArrayGetS:
		shift := s.integer(wasm.I32, uint64(32-width))
		return s.compose(wasm.I32ShrS, s.compose(wasm.I32Shl, value, shift), shift)
	}
	return value
}
