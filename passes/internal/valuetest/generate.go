package valuetest

import (
	"math"
	"math/rand/v2"
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/wasm"
)

// Edge returns the bits of a value of type t that is likely to be a special case.
func Edge(r *rand.Rand, t wasm.ValType) fold.Number {
	width := fold.Bits(t)
	switch t {
	case wasm.V128:
		half := func() uint64 {
			lane := pick(r, wasm.I32, wasm.F32)
			return pick(r, Edge(r, wasm.I64)[0], Edge(r, wasm.F64)[0], Edge(r, lane)[0]<<32|Edge(r, lane)[0])
		}
		return fold.Number{half(), half()}
	case wasm.F32, wasm.F64:
		x := fold.FloatBits(pick(r, 0, 0, 1, 2, 0.5, 7, math.Inf(1), math.NaN(), r.NormFloat64()), width)
		return fold.Number{x + pick[uint64](r, 0, 0, 0, 1) | r.Uint64N(2)<<(width-1)}
	}
	power := uint64(1) << r.IntN(int(width))
	x := pick(r, 0, r.Uint64N(10), r.Uint64N(10), r.Uint64N(70), power, -power, 1<<(width-1), pick[uint64](r, 1<<8, 1<<16, 1<<31, 1<<32), -r.Uint64N(20), r.Uint64())
	return fold.Number{(x + pick[uint64](r, 0, 0, 0, 1, math.MaxUint64)) & fold.Mask(width)}
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// generator writes structured code. Its variables are SSA values, merged by hand where paths meet.
type generator struct {
	r         *rand.Rand
	f         *ir.Func
	block     ir.Block
	variables []ir.Value
}

var integerOps = func() (ops []wasm.Op) {
	for op := wasm.I32Eqz; op <= wasm.I64Extend32S; op++ {
		switch o := fold.Describe(op); {
		case o.Kind >= fold.Wrap && o.Kind <= fold.ExtendU, o.Kind == fold.And || o.Kind == fold.Add:
			ops = append(ops, op, op, op, op, op, op)
		case o.Kind.OnIntegers():
			ops = append(ops, op)
		}
	}
	return ops
}()

func generate(r *rand.Rand, f *ir.Func) {
	g := generator{r, f, ir.Entry, slices.Clone(f.Params(ir.Entry))}
	g.statements(3)
	g.statements(2)
	f.SetTerm(g.block, f.Make(wasm.Instr{Op: wasm.Return}, 0, g.value(wasm.I64, 2)))
}

func (g *generator) emit(op wasm.Op, args ...ir.Value) ir.Value {
	return g.emitWith(wasm.Instr{Op: op}, args...)
}

func (g *generator) emitWith(in wasm.Instr, args ...ir.Value) ir.Value {
	var t wasm.ValType
	if results := in.Op.Info().Results; len(results) > 0 {
		t = results[0]
	} else if in.Op == wasm.Select {
		t = g.f.Type(args[0])
	}
	return g.f.Emit(g.block, in, t, args...)
}

func (g *generator) constant(t wasm.ValType) ir.Value { return g.f.Int(t, Edge(g.r, t)[0]) }

func (g *generator) variable(t wasm.ValType) ir.Value {
	for {
		if v := pick(g.r, g.variables...); g.f.Type(v) == t {
			return v
		}
	}
}

func (g *generator) value(t wasm.ValType, depth int) ir.Value {
	switch n := g.r.IntN(20); {
	case depth == 0 || n < 3:
		return g.variable(t)
	case n < 5:
		return g.emit(wasm.Select, g.operand(t, depth), g.operand(t, depth), g.condition(depth-1))
	case n < 7:
		for {
			if op := wasm.I32Load + wasm.Op(g.r.IntN(int(wasm.I32Store-wasm.I32Load))); op.Info().Results[0] == t {
				return g.emitWith(wasm.Instr{Op: op, Bits: g.r.Uint64N(3) * 4}, g.address())
			}
		}
	}
	for {
		op := pick(g.r, integerOps...)
		if info := op.Info(); info.Results[0] == t && len(info.Params) == 1 {
			return g.emit(op, g.value(info.Params[0], depth-1))
		} else if info.Results[0] == t {
			return g.emit(op, g.value(info.Params[0], depth-1), g.operand(info.Params[1], depth))
		}
	}
}

func (g *generator) operand(t wasm.ValType, depth int) ir.Value {
	if g.r.IntN(2) == 0 {
		return g.constant(t)
	}
	return g.value(t, depth-1)
}

func (g *generator) condition(depth int) ir.Value {
	if g.r.IntN(4) == 0 {
		return g.value(wasm.I32, depth)
	}
	t := pick(g.r, wasm.I32, wasm.I64)
	return g.emit(fold.IntOp(fold.Eq+fold.Kind(g.r.IntN(10)), t), g.value(t, depth/2), g.operand(t, 1))
}

func (g *generator) address() ir.Value {
	return g.emit(pick(g.r, wasm.I32Add, wasm.I32Add, wasm.I32Or), g.variables[0], g.f.Int(wasm.I32, uint64(4*g.r.IntN(6)-4)))
}

func (g *generator) statements(depth int) {
	for range 1 + g.r.IntN(depth+1) {
		switch n := g.r.IntN(16); {
		case n < 3 && depth > 0:
			g.fork(wasm.BrIf, g.condition(2), 2, depth-1)
		case n == 3 && depth > 0:
			g.fork(wasm.BrTable, g.value(wasm.I32, 1), 3, depth-1)
		case n == 4 && depth > 0:
			g.loop(depth - 1)
		case n == 5 && depth > 0:
			g.tests(depth - 1)
		case n == 6:
			op := pick(g.r, wasm.I32Store, wasm.I32Store8, wasm.I32Store16, wasm.I64Store, wasm.I64Store8, wasm.I64Store32)
			g.emitWith(wasm.Instr{Op: op, Bits: g.r.Uint64N(3) * 4}, g.address(), g.operand(op.Info().Params[1], 3))
		case n == 7 && depth > 1:
			g.emit(pick(g.r, wasm.MemoryCopy, wasm.MemoryFill), g.address(), pick(g.r, g.address(), g.constant(wasm.I32)), g.f.Int(wasm.I32, g.r.Uint64N(20)))
		case n == 8:
			g.emit(wasm.Call, g.value(wasm.I32, 2), g.operand(wasm.I64, 2))
		default:
			i := 1 + g.r.IntN(len(g.variables)-1)
			g.variables[i] = g.operand(g.f.Type(g.variables[i]), 2+depth)
		}
	}
}

// meeting returns a new block with a parameter for each variable.
func (g *generator) meeting() ir.Block {
	b := g.f.NewBlock(ir.NoBlock)
	for i, v := range g.variables {
		g.f.SetLocal(g.f.AddParam(b, g.f.Type(v)), ir.Local(i+1))
	}
	return b
}

func (g *generator) enter(b ir.Block) {
	g.block, g.variables = b, slices.Clone(g.f.Params(b)[:len(g.variables)])
}

func (g *generator) fork(op wasm.Op, on ir.Value, ways, depth int) {
	f, from, before, join := g.f, g.block, g.variables, g.meeting()
	f.SetTerm(from, f.Make(wasm.Instr{Op: op}, 0, on))
	for range ways {
		g.block, g.variables = f.NewBlock(ir.NoBlock), slices.Clone(before)
		if f.AddEdge(from, g.block); g.r.IntN(3) > 0 {
			g.statements(depth)
		}
		f.Jump(g.block, join, g.variables...)
	}
	if op == wasm.BrTable {
		cases := slices.Repeat([]uint32{0}, 2+g.r.IntN(12))
		for range g.r.IntN(8) {
			cases[g.r.IntN(len(cases))] = g.r.Uint32N(3)
		}
		f.SetCases(from, cases)
	}
	g.enter(join)
}

// tests writes a row of conditional exits, as a short-circuit condition or a switch does.
func (g *generator) tests(depth int) {
	f, join, x, equalities := g.f, g.meeting(), g.variable(wasm.I32), g.r.IntN(2) == 0
	for range 2 + g.r.IntN(5) {
		cond := g.condition(0)
		if equalities {
			cond = g.emit(wasm.I32Eq, x, f.Int(wasm.I32, g.r.Uint64N(9)-1))
		}
		from := g.block
		g.block = f.NewBlock(ir.NoBlock)
		f.SetTerm(from, f.Make(wasm.Instr{Op: wasm.BrIf}, 0, cond))
		f.AddEdge(from, join, g.variables...)
		if f.AddEdge(from, g.block); !equalities && g.r.IntN(2) == 0 {
			f.SwapSuccs(from)
		}
	}
	g.statements(depth)
	f.Jump(g.block, join, g.variables...)
	g.enter(join)
}

func (g *generator) loop(depth int) {
	f, header := g.f, g.meeting()
	counter := f.AddParam(header, wasm.I32)
	f.Jump(g.block, header, append(g.variables, f.Int(wasm.I32, 0))...)
	g.enter(header)
	g.statements(depth)
	next, latch := g.emit(wasm.I32Add, counter, f.Int(wasm.I32, 1)), g.block
	f.SetTerm(latch, f.Make(wasm.Instr{Op: wasm.BrIf}, 0, g.emit(wasm.I32LtS, next, f.Int(wasm.I32, 2+g.r.Uint64N(4)))))
	g.block = f.NewBlock(ir.NoBlock)
	f.AddEdge(latch, header, append(g.variables, next)...)
	f.AddEdge(latch, g.block)
}
