package known

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/wasm"
)

// Table holds what is known of each value of a function, by id.
type Table []Int

// Of returns what is known of v. A value with no entry is known by its op and type alone.
func (t Table) Of(f *ir.Func, v ir.Value) Int {
	if t[v].mask() == 0 {
		t[v] = Intrinsic(f, v)
	}
	return t[v]
}

// Range returns what is known of the integer v as a hint to the prover, if anything is.
func (t Table) Range(v ir.Value) (hint.Range, bool) {
	k := t[v]
	return hint.Range{Value: v, Zeros: k.Zeros(), Ones: k.Ones(), Low: k.low, High: k.low + k.span}, k.Width() > 1 && !k.Full()
}

// Compute returns what follows for v from what is known of its operands.
func (t Table) Compute(f *ir.Func, v ir.Value) Int {
	op := f.Op(v)
	if o := fold.Describe(op); o.Kind.OnIntegers() && !o.Vector {
		args := f.Args(v)
		var second Int
		if len(args) > 1 {
			second = t.Of(f, args[1])
		}
		return Apply(o, t.Of(f, args[0]), second)
	}
	switch op {
	case wasm.RefIsNull:
		return verdict(fold.Eq, t.Of(f, f.Arg(v, 0)), Exactly(0, 1))
	case wasm.Select, wasm.SelectT:
		args := f.Args(v)
		a, b := t.Of(f, args[0]), t.Of(f, args[1])
		switch cond := t.Of(f, args[2]); {
		case !cond.Has(0):
			return a
		case cond.Max() == 0:
			return b
		}
		return a.Join(b)
	}
	return Intrinsic(f, v)
}

// Intrinsic returns what is known of v whatever its operands are.
func Intrinsic(f *ir.Func, v ir.Value) Int {
	switch op := f.Op(v); {
	case op == wasm.I32Const:
		return Exactly(f.Instr(v).Bits, 32)
	case op == wasm.I64Const:
		return Exactly(f.Instr(v).Bits, 64)
	case op == wasm.RefNull:
		return Exactly(0, 1)
	case op == wasm.RefFunc:
		return Exactly(1, 1)
	case op < wasm.NumOps && results[op].Valid():
		return results[op]
	case op == wasm.Call:
		return returned(f.Module().Summary(f.Instr(v).Func()), f.Type(v))
	case op == wasm.MemorySize:
		return pages(f.Module().Memories[f.Instr(v).Memory()].Limits)
	case op == wasm.StructGetU || op == wasm.ArrayGetU || op == wasm.StructGetS || op == wasm.ArrayGetS:
		in := f.Instr(v)
		field := Any(16)
		if f.Module().Types[in.Type()].Fields[in.B].Type == wasm.I8 {
			field = Any(8)
		}
		if op == wasm.StructGetS || op == wasm.ArrayGetS {
			return field.signExtended(32)
		}
		return Between(0, field.mask(), 32)
	}
	return OfType(f.Type(v))
}

func returned(callee *ir.Summary, t wasm.ValType) Int {
	switch all := OfType(t); {
	case t.IsRef() && callee.ResultNotNull:
		return Exactly(1, 1)
	case (t == wasm.I32 || t == wasm.I64) && callee.ResultHighZeros > 0:
		return all.AtMost(min(all.Max(), fold.Mask(64-callee.ResultHighZeros)))
	default:
		return all
	}
}

func pages(limits wasm.Limits) Int {
	if limits.Is64 {
		return Any(64)
	}
	return Between(limits.Min, MostPages(limits), 32)
}

// MostPages returns how far a 32-bit memory can grow.
func MostPages(limits wasm.Limits) uint64 {
	if limits.HasMax {
		return limits.Max
	}
	return 1 << 16
}

// results holds the range of each op whose result does not fill its type.
var results = func() (table [wasm.NumOps]Int) {
	set := func(k Int, ops ...wasm.Op) {
		for _, op := range ops {
			table[op] = k
		}
	}
	unsigned := func(n, width uint8) Int { return Between(0, fold.Mask(n), width) }
	for op := wasm.I32Eqz; op <= wasm.F64Ge; op++ {
		table[op] = Boolean
	}
	set(Boolean, wasm.RefIsNull, wasm.RefEq, wasm.RefTest, wasm.V128AnyTrue,
		wasm.I8x16AllTrue, wasm.I16x8AllTrue, wasm.I32x4AllTrue, wasm.I64x2AllTrue)
	set(unsigned(2, 32), wasm.I64x2Bitmask)
	set(unsigned(4, 32), wasm.I32x4Bitmask)
	set(unsigned(8, 32), wasm.I32Load8U, wasm.I8x16ExtractLaneU, wasm.I16x8Bitmask)
	set(unsigned(16, 32), wasm.I32Load16U, wasm.I16x8ExtractLaneU, wasm.I8x16Bitmask)
	set(unsigned(31, 32), wasm.I31GetU)
	set(unsigned(8, 64), wasm.I64Load8U)
	set(unsigned(16, 64), wasm.I64Load16U)
	set(unsigned(32, 64), wasm.I64Load32U)
	set(Any(8).signExtended(32), wasm.I32Load8S, wasm.I8x16ExtractLaneS)
	set(Any(16).signExtended(32), wasm.I32Load16S, wasm.I16x8ExtractLaneS)
	set(Any(31).signExtended(32), wasm.I31GetS)
	set(Any(8).signExtended(64), wasm.I64Load8S)
	set(Any(16).signExtended(64), wasm.I64Load16S)
	set(Any(32).signExtended(64), wasm.I64Load32S)
	return table
}()
