package gen

import (
	"slices"

	"wopt/wasm"
)

// valueKinds are the ways to push a number or a vector.
var valueKinds = []kind[func(*generator, wasm.ValType)]{
	{20, (*generator).compute, 0},
	{14, (*generator).idiom, 0},
	{5, (*generator).load, 0},
	{2, (*generator).partOfLoad, 0},
	{4, (*generator).choice, 0},
	{4, (*generator).callFor, 0},
	{2, (*generator).assignment, 0},
	{2, (*generator).blockValue, 0},
	{2, (*generator).recurringValue, 0},
	{1, (*generator).tryValue, 0},
	{1, (*generator).query, 0},
	{4, (*generator).heapRead, wasm.FeatureGC},
}

func (g *generator) push(types []wasm.ValType) {
	for _, t := range types {
		g.value(t)
	}
}

// value pushes a value of type t.
func (g *generator) value(t wasm.ValType) {
	g.depth++
	switch {
	case g.inConstant:
		g.constantValue(t)
	case g.spent() || g.chance(5+15*g.depth):
		g.leaf(t)
	case t.IsRef():
		pick(g.dice, (*generator).reference, (*generator).reference, (*generator).choice, (*generator).callFor,
			(*generator).assignment, (*generator).blockValue)(g, t)
	default:
		pick(g.dice, g.values...)(g, t)
	}
	g.depth--
}

// leaf pushes a value in one or a few instructions.
func (g *generator) leaf(t wasm.ValType) {
	if t.Defaultable() && g.chance(25) {
		g.emit(g.literal(t))
	} else {
		g.unknown(t)
	}
}

// unknown pushes a value that is not plainly a constant.
func (g *generator) unknown(t wasm.ValType) {
	local, isLocal := g.variable(t)
	global, isGlobal := g.global(t, false)
	switch roll := g.IntN(100); {
	case roll < 25 && t == wasm.I32 && len(g.counters) > 0:
		g.get(g.counters[roll%len(g.counters)])
	case roll < 90 && isLocal:
		g.get(local)
	case roll%2 == 0 && isGlobal:
		g.index(wasm.GlobalGet, uint32(global))
	case t.IsRef() && g.subtyping != nil && g.knownReference(t):
	case t.IsRef():
		g.freshReference(t)
	case t == wasm.I32:
		g.index(wasm.GlobalGet, uint32(g.sink))
	default:
		g.unknown(wasm.I32)
		g.op(pick(g.dice, widenings[t]...))
	}
}

var widenings = map[wasm.ValType][]wasm.Op{
	wasm.I64:  {wasm.I64ExtendI32S, wasm.I64ExtendI32U},
	wasm.F32:  {wasm.F32ConvertI32S, wasm.F32ReinterpretI32},
	wasm.F64:  {wasm.F64ConvertI32S, wasm.F64ConvertI32U},
	wasm.V128: {wasm.I32x4Splat, wasm.I8x16Splat},
}

func (g *generator) global(t wasm.ValType, mutable bool) (wasm.GlobalIdx, bool) {
	return pickWhere(g, g.globals, func(i wasm.GlobalIdx) bool {
		return g.m.Globals[i].Type == t && (g.m.Globals[i].Mutable || !mutable)
	})
}

// operand returns a function that pushes the same expression each time.
func (g *generator) operand(t wasm.ValType) func() {
	seed, budget, depth := g.Uint64(), pick(g.dice, 0, 0, 0, 4, 8), g.depth
	if g.spent() {
		budget = 0
	}
	return func() {
		outer := g.depth
		g.depth = depth
		g.replay(seed, false, budget, func() {
			if budget == 0 {
				g.unknown(t)
			} else {
				g.value(t)
			}
		})
		g.depth = outer
	}
}

// recurringValue pushes one of a few expressions that the whole module shares.
func (g *generator) recurringValue(t wasm.ValType) {
	g.recurring(8, func() { g.compute(t) })
}

// recurring replays one of the module's snippets, using only constructs that are valid in any function.
func (g *generator) recurring(budget int, write func()) {
	depth, values, statements := g.depth, g.values, g.statements
	g.depth = 0
	g.values = menu[func(*generator, wasm.ValType)]{(*generator).compute, (*generator).compute, (*generator).load}
	g.statements = menu[func(*generator)]{(*generator).assign}
	g.replay(pick(g.dice, g.snippets...), g.chance(50), budget, write)
	g.depth, g.values, g.statements = depth, values, statements
}

// usable reports whether op fits the module's features and types.
func (g *generator) usable(op wasm.Op) bool {
	info := op.Info()
	return g.has(info.Feature) && !slices.ContainsFunc(info.Params, func(t wasm.ValType) bool {
		return !isInt(t) && !slices.Contains(g.types, t) && !slices.Contains(info.Results, t)
	})
}

// someOp picks a usable op. The list must hold one.
func (g *generator) someOp(from []wasm.Op) wasm.Op {
	for {
		if op := pick(g.dice, from...); g.usable(op) {
			return op
		}
	}
}

// nearOp returns op or, with the given chance, another of the same type.
func (g *generator) nearOp(d dice, percent int, op wasm.Op) wasm.Op {
	if alike := ops.alike[op]; d.chance(percent) && len(alike) > 0 {
		if other := pick(d, alike...); g.has(other.Info().Feature) {
			return other
		}
	}
	return op
}

// compute applies any op of the op table that works on values alone.
func (g *generator) compute(t wasm.ValType) {
	op := g.someOp(ops.compute[t])
	if isInt(t) && g.chance(45) {
		op = typedOp(t, pick(g.dice, "add", "add", "sub", "mul", "and", "or", "xor", "shl", "shr_u", "shr_s"))
	}
	info := op.Info()
	g.value(info.Params[0])
	switch rest := info.Params[1:]; {
	case len(rest) == 1 && rest[0].Defaultable() && info.Effects == 0 && g.chance(35):
		g.emit(g.literal(rest[0]))
	case info.Effects&wasm.TrapDivideByZero != 0:
		g.divisor(t)
	case info.Effects&wasm.TrapInvalidConversion != 0 && !g.rash():
		g.typed(info.Params[0], "abs")
		g.emit(floatConst(info.Params[0], 1<<30))
		g.typed(info.Params[0], "min")
	default:
		g.push(rest)
	}
	if g.varying {
		op = g.nearOp(g.noise, 4, op)
	}
	g.apply(op)
}

func (g *generator) divisor(t wasm.ValType) {
	switch n := g.someInt(bitsOf(t)); {
	case g.rash():
		g.value(t)
	case n != 0 && g.chance(60):
		g.emit(intConst(t, n))
	default:
		g.value(t)
		g.emit(intConst(t, 1))
		g.typed(t, "or")
	}
}

// apply writes op with any lanes that it names.
func (g *generator) apply(op wasm.Op) {
	in := wasm.Instr{Op: op}
	if op == wasm.I8x16Shuffle {
		const laneMask = 0x1f1f1f1f1f1f1f1f
		in = wasm.ConstV128(g.Uint64()&laneMask, g.Uint64()&laneMask)
		if g.chance(25) {
			side := pick[uint64](g.dice, 0, 0x1010101010101010)
			in = wasm.ConstV128(0x0706050403020100|side, 0x0f0e0d0c0b0a0908|side)
		}
		in.Op = op
	} else if lanes := op.Info().Lanes; lanes > 0 {
		in.Small = uint8(g.IntN(pick(g.dice, 2, int(lanes))))
	}
	g.emit(in)
}

// condition pushes an i32 that has a fair chance to be zero.
func (g *generator) condition() {
	g.depth++
	t := g.anyType()
	switch roll := g.IntN(10); {
	case roll < 2:
		g.value(wasm.I32)
	case roll < 4:
		g.unknown(wasm.I32)
		g.mask(pick[int32](g.dice, 1, 1, 2, 3, 4, 8))
	case roll < 6 && !g.spent():
		g.writeIdiom(pick(g.dice, conditionIdioms...), g.intType(), wasm.I32)
	case isFloat(t):
		g.push([]wasm.ValType{t, t})
		g.typed(t, pick(g.dice, floatCompares...))
	default:
		t = g.intType()
		g.unknown(t)
		g.leaf(t)
		g.typed(t, pick(g.dice, intCompares...))
	}
	if g.chance(12) {
		g.op(wasm.I32Eqz)
	}
	g.depth--
}

var (
	intCompares   = []string{"eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u"}
	floatCompares = []string{"eq", "ne", "lt", "gt", "le", "ge"}
)

func (g *generator) intType() wasm.ValType {
	if t := g.anyType(); t == wasm.I64 {
		return t
	}
	return wasm.I32
}

func (g *generator) choice(t wasm.ValType) {
	arm := func() { g.value(t) }
	g.choose(t, arm, arm, g.condition)
}

// choose pushes then or otherwise, in one of the ways that compilers spell that.
func (g *generator) choose(t wasm.ValType, then, otherwise, condition func()) {
	if g.chance(12) {
		inner := condition
		then, otherwise, condition = otherwise, then, func() { inner(); g.op(wasm.I32Eqz) }
	}
	results := []wasm.ValType{t}
	switch g.IntN(10) {
	case 0, 1:
		condition()
		g.either(results, then, otherwise)
	case 2:
		done := g.begin(wasm.Block, nil, results)
		then()
		condition()
		g.branch(wasm.BrIf, done)
		g.op(wasm.Drop)
		otherwise()
		g.end()
	default:
		then()
		otherwise()
		condition()
		if t.IsRef() {
			g.index(wasm.SelectT, uint32(t))
		} else {
			g.op(wasm.Select)
		}
	}
}

// assignment changes a variable in the middle of an expression.
func (g *generator) assignment(t wasm.ValType) {
	g.value(t)
	if local, ok := g.variable(t); ok {
		g.tee(local)
	}
}

func (g *generator) blockValue(t wasm.ValType) {
	g.within(wasm.Block, nil, []wasm.ValType{t}, func() {
		g.someStatements()
		g.value(t)
	})
}

// combine replaces the value on the stack with one that depends on it.
func (g *generator) combine(t wasm.ValType) {
	switch {
	case isInt(t):
		g.value(t)
		g.typed(t, pick(g.dice, "add", "sub", "xor", "mul"))
	case isFloat(t):
		g.value(t)
		g.typed(t, pick(g.dice, "add", "sub", "copysign"))
	case t == wasm.V128:
		g.value(t)
		g.op(wasm.V128Xor)
	}
}
