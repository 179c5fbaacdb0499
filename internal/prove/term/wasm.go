package term

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// WidthOf returns the width of the terms for values of type typ.
func WidthOf(typ wasm.ValType) Width {
	if typ == wasm.I64 || typ == wasm.F64 {
		return 64
	}
	return 32
}

// Apply returns an uninterpreted function of args. The op, its field A and its lane name the function.
func (t *Table) Apply(in wasm.Instr, w Width, args ...ID) ID {
	n := node{op: apply, width: w, imm: uint64(in.Op)<<48 | uint64(in.Small)<<32 | uint64(in.A)}
	copy(n.args[:], args)
	for i := 3; i < len(args); i++ {
		n.args[2] = t.pair(n.args[2], args[i])
	}
	return t.applied(n)
}

// Applies returns the function that x applies, and its first three operands. The op is zero for any other term.
func (t *Table) Applies(x ID) (wasm.Instr, [3]ID) {
	if e := &t.terms[x]; e.op == apply {
		return e.function(), e.args
	}
	return wasm.Instr{}, [3]ID{}
}

func (n *node) function() wasm.Instr {
	return wasm.Instr{Op: wasm.Op(n.imm >> 48), Small: uint8(n.imm >> 32), A: uint32(n.imm)}
}

// applied folds the applications that a constant operand decides.
func (t *Table) applied(n node) ID {
	in := n.function()
	if in.Op == wasm.RefIsNull {
		switch made, _ := t.Applies(n.args[0]); made.Op {
		case wasm.RefNull:
			return True
		case wasm.RefFunc, wasm.Throw, wasm.CatchAll:
			return False
		}
	}
	if in.Op == 0 || in.Op >= wasm.NumOps || in.Op == wasm.V128Const || len(in.Op.Info().Results) != 1 {
		return t.intern(n)
	}
	var operands [3]fold.Number
	for i, arg := range n.args {
		if e := &t.terms[arg]; e.op == constant {
			operands[i][0] = e.imm
		} else if made, halves := t.Applies(arg); made.Op == wasm.V128Const {
			operands[i] = fold.Number{t.terms[halves[0]].imm, t.terms[halves[1]].imm}
		} else {
			return t.intern(n)
		}
	}
	if in.Op == wasm.I8x16Shuffle {
		return t.intern(n)
	}
	result, ok := fold.Eval(in, operands[0], operands[1], operands[2])
	switch {
	case n.width < 8: // whether it traps, or how
		if ok && n.width == 1 {
			return True
		}
	case ok && in.Op.Info().Results[0] == wasm.V128:
		return t.Constant(result.Instr(wasm.V128))
	case ok:
		return t.Const(n.width, result[0])
	}
	return t.intern(n)
}

// Constant returns the value that in pushes.
func (t *Table) Constant(in wasm.Instr) ID {
	switch in.Op {
	case wasm.RefNull:
		return t.Apply(wasm.Instr{Op: in.Op}, Opaque)
	case wasm.RefFunc:
		return t.Apply(in, Opaque)
	case wasm.V128Const:
		low, high := in.V128()
		return t.Apply(wasm.Instr{Op: in.Op}, Opaque, t.Const(64, low), t.Const(64, high))
	}
	return t.Const(WidthOf(in.Op.Info().Results[0]), in.Bits)
}

// IsNull returns the condition that the reference x is null.
func (t *Table) IsNull(x ID) ID { return t.Apply(wasm.Instr{Op: wasm.RefIsNull}, 1, x) }

// Compute returns the result, of width w, of an op that writes nothing, given that it does not trap.
// The operands of an op that reads a state must end with that state.
func (t *Table) Compute(in wasm.Instr, w Width, args []ID) ID {
	if o := fold.Describe(in.Op); o.Kind != fold.None && !o.Vector {
		x, y := args[0], args[len(args)-1]
		if o.Kind <= fold.ExtendU {
			return t.onIntegers(o.Kind, w, x, y)
		} else if result := t.onFloats(in.Op, w, x, y); result != None {
			return result
		}
	}
	switch in.Op {
	case wasm.Select, wasm.SelectT:
		return t.Select(t.NonZero(args[2]), args[0], args[1])
	case wasm.F32x4Pmin, wasm.F64x2Pmin:
		return t.pseudoExtreme(in.Op, args, args[1], args[0])
	case wasm.F32x4Pmax, wasm.F64x2Pmax:
		return t.pseudoExtreme(in.Op, args, args[0], args[1])
	case wasm.RefIsNull:
		return t.Zext(t.IsNull(args[0]), w)
	case wasm.RefTest:
		return t.Zext(t.Apply(in, 1, args[0]), w)
	case wasm.RefAsNonNull, wasm.RefCast:
		return args[0]
	}
	if table, ok := bitwiseTables[in.Op]; ok && slices.ContainsFunc(args, func(x ID) bool { return !t.isVectorConstant(x) }) {
		return t.bitwise(table, args)
	}
	if mirror, ok := fold.Mirror(in.Op); ok && (mirror < in.Op || mirror == in.Op && args[0] > args[1]) {
		return t.Apply(wasm.Instr{Op: mirror}, w, args[1], args[0])
	}
	return t.Uninterpreted(in, w, args)
}

// Uninterpreted is Apply for an instruction with any immediates.
func (t *Table) Uninterpreted(in wasm.Instr, w Width, args []ID) ID {
	if in.B != 0 || in.Bits != 0 {
		args = append(args[:len(args):len(args)], t.pair(t.Const(32, uint64(in.B)), t.Const(64, in.Bits)))
	}
	return t.Apply(in, w, args...)
}

var integerOps = [fold.ExtendU + 1]op{
	fold.Add: add, fold.Mul: mul, fold.DivS: divS, fold.DivU: divU, fold.RemS: remS, fold.RemU: remU, fold.And: and, fold.Or: or,
	fold.Xor: xor, fold.Shl: shl, fold.ShrS: shrS, fold.ShrU: shrU, fold.Rotl: rotl, fold.Clz: clz, fold.Ctz: ctz, fold.Popcnt: popcnt,
}

func (t *Table) onIntegers(kind fold.Kind, w Width, x, y ID) ID {
	switch kind {
	case fold.Eqz:
		return t.Zext(t.withBits(eq, x, 0), w)
	case fold.Sub:
		return t.minus(x, y)
	case fold.Rotr:
		return t.onIntegers(fold.Rotl, w, x, t.minus(t.Const(w, 0), y))
	case fold.Shl, fold.ShrS, fold.ShrU, fold.Rotl:
		y = t.withBits(and, y, uint64(w-1))
	case fold.Extend8S, fold.Extend16S, fold.Extend32S:
		return t.extend(sext, t.Trunc(x, 8<<(kind-fold.Extend8S)), w)
	case fold.Wrap:
		return t.Trunc(x, w)
	case fold.ExtendS:
		return t.extend(sext, x, w)
	case fold.ExtendU:
		return t.Zext(x, w)
	}
	if kind.Compares() {
		return t.Zext(t.compare(kind, x, y), w)
	}
	return t.binary(integerOps[kind], x, y)
}

func (t *Table) compare(kind fold.Kind, x, y ID) ID {
	switch kind {
	case fold.Eq:
		return t.Eq(x, y)
	case fold.LtS:
		return t.binary(ltS, x, y)
	case fold.LtU:
		return t.binary(ltU, x, y)
	case fold.GtS, fold.GtU:
		return t.compare(kind.Mirror(), y, x)
	}
	return t.Not(t.compare(kind.Inverse(), x, y))
}

// Trap returns the condition that an op which writes nothing goes on, and what ends it otherwise:
// a constant if that is one kind of trap. Effects are the op's, and args are as for Compute.
func (t *Table) Trap(in wasm.Instr, effects wasm.Effects, args []ID) (goesOn, kind ID) {
	effects &= wasm.AnyTrap | wasm.MayNotReturn
	kind = t.TrapKind(effects)
	switch o := fold.Describe(in.Op); {
	case o.Kind == fold.DivS:
		w, divides := t.Width(args[0]), t.NonZero(args[1])
		overflows := t.And(t.withBits(eq, args[0], w.sign()), t.withBits(eq, args[1], w.mask()))
		return t.And(divides, t.Not(overflows)), t.Select(overflows, t.TrapKind(wasm.TrapOverflow), t.TrapKind(wasm.TrapDivideByZero))
	case o.Kind >= fold.DivU && o.Kind <= fold.RemU:
		return t.NonZero(args[1]), kind
	case in.Op == wasm.RefCast:
		return t.Apply(wasm.Instr{Op: wasm.RefTest, A: in.A}, 1, args[0]), kind
	case effects == wasm.TrapNullReference && in.Op != wasm.Call:
		return t.Not(t.IsNull(args[0])), kind
	}
	goesOn = t.Uninterpreted(in, 1, args)
	if effects&(effects-1) != 0 || effects == wasm.MayNotReturn {
		kind = t.pair(t.Uninterpreted(in, 2, args), None)
	}
	return goesOn, kind
}

// TrapKind returns the constant that stands for one kind of trap.
func (t *Table) TrapKind(trap wasm.Effects) ID { return t.Const(Opaque, uint64(trap)) }
