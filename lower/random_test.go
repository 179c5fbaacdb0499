package lower_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"

	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/lower"
	"wopt/wasm"
)

// tangle builds a function with any graph at all, whose blocks shuffle a few
// variables. A count of steps ends its cycles.
type tangle struct {
	*rand.Rand
	f     *ir.Func
	vars  ir.Variables
	names []ir.Variable // the count first
}

func (g *tangle) build(f *ir.Func) {
	g.f, g.names = f, nil
	g.vars.Reset(f)
	for i := range 3 + g.IntN(4) {
		g.names = append(g.names, g.vars.Declare(wasm.I32, f.NewLocals(1)))
		if i < len(f.Params(ir.Entry)) {
			g.vars.Define(g.names[i], ir.Entry, f.Params(ir.Entry)[i])
		}
	}
	var tests, bodies []ir.Block
	for range 1 + g.IntN(7) {
		tests, bodies = append(tests, f.NewBlock(ir.NoBlock)), append(bodies, f.NewBlock(ir.NoBlock))
	}
	exit := f.NewBlock(ir.NoBlock)
	f.Jump(ir.Entry, tests[0])
	for i, b := range tests {
		count := f.Emit(b, wasm.Instr{Op: wasm.I32Sub}, wasm.I32, g.vars.Use(g.names[0], b), f.Int(wasm.I32, 1))
		g.vars.Define(g.names[0], b, count)
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf}, 0, count))
		f.AddEdge(b, bodies[i])
		f.AddEdge(b, exit)
		g.body(bodies[i], append(append([]ir.Block{exit}, tests...), bodies[i+1:]...))
	}
	sum := f.Int(wasm.I32, 0)
	for _, x := range g.names[1 : 2+g.IntN(len(g.names)-1)] {
		sum = f.Emit(exit, wasm.Instr{Op: wasm.I32Mul}, wasm.I32, sum, f.Int(wasm.I32, 1_000_003))
		sum = f.Emit(exit, wasm.Instr{Op: wasm.I32Add}, wasm.I32, sum, g.vars.Use(x, exit))
	}
	f.SetTerm(exit, f.Make(wasm.Instr{Op: wasm.Return}, 0, sum))
	g.vars.Resolve()
}

func (g *tangle) body(b ir.Block, targets []ir.Block) {
	f := g.f
	values := []ir.Value{f.Int(wasm.I32, 0), f.Int(wasm.I32, 1_000_003)}
	for _, x := range g.names {
		values = append(values, g.vars.Use(x, b))
	}
	pick := func() ir.Value { return values[g.IntN(len(values))] }
	ops := []wasm.Op{wasm.I32Add, wasm.I32Sub, wasm.I32Mul, wasm.I32LtU}
	for range g.IntN(4) {
		values = append(values, f.Emit(b, wasm.Instr{Op: ops[g.IntN(len(ops))]}, wasm.I32, pick(), pick()))
	}
	for range g.IntN(4) {
		g.vars.Define(g.names[1+g.IntN(len(g.names)-1)], b, pick())
	}
	ways := 1 + g.IntN(3)
	switch ways {
	case 1:
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.Br}, 0))
	case 2:
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf}, 0, f.Emit(b, wasm.Instr{Op: wasm.I32LtU}, wasm.I32, pick(), pick())))
	default:
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrTable}, 0, f.Emit(b, wasm.Instr{Op: wasm.I32And}, wasm.I32, pick(), f.Int(wasm.I32, 3))))
	}
	for range ways {
		f.AddEdge(b, targets[g.IntN(len(targets))])
	}
	if ways == 3 {
		f.SetCases(b, []uint32{0, 1, 2, 0})
	}
}

// evaluate runs a tangle straight from its graph.
func evaluate(f *ir.Func, args []uint64) uint32 {
	held := map[ir.Value]uint32{}
	get := func(v ir.Value) uint32 {
		if x, ok := f.IntValue(v); ok {
			return uint32(x)
		}
		return held[v]
	}
	for b := ir.Entry; ; {
		for i, p := range f.Params(b) {
			held[p] = uint32(args[i])
		}
		for _, v := range f.Insts(b) {
			x, y := get(f.Arg(v, 0)), get(f.Arg(v, 1))
			held[v] = map[wasm.Op]uint32{
				wasm.I32Add: x + y, wasm.I32Sub: x - y, wasm.I32Mul: x * y, wasm.I32And: x & y, wasm.I32LtU: uint32((uint64(x) - uint64(y)) >> 63),
			}[f.Op(v)]
		}
		if f.TermOp(b) == wasm.Return {
			return get(f.Arg(f.Term(b), 0))
		}
		e := f.Succs(b)[0]
		if f.TermOp(b) != wasm.Br {
			e = f.Taken(b, get(f.Arg(f.Term(b), 0)))
		}
		b, args = f.To(e), nil
		for _, arg := range f.EdgeArgs(e) {
			args = append(args, uint64(get(arg)))
		}
	}
}

func TestAnyGraphRunsTheSameOnceLowered(t *testing.T) {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	irreducible := 0
	for seed := range uint64(1500) {
		m := passtest.Lift(t, `(module (func (export "f") (param i32 i32 i32) (result i32) unreachable))`)
		var f ir.Func
		f.Reset(m, 0)
		g := tangle{Rand: rand.New(rand.NewPCG(seed, 0))}
		if g.build(&f); f.Loops().Irreducible() {
			irreducible++
		}
		m.SetBody(0, new(ir.Packer).Pack(&f))
		code := lowerLast(t, m, lower.Options{ShareConstants: seed%2 == 0, Thorough: seed%3 == 0, ForSpeed: seed%5 == 0, Regular: seed%7 == 0})
		instance, err := runtime.Instantiate(t.Context(), m.Encode(wasm.EncodeOptions{}))
		if err != nil {
			t.Fatal(err)
		}
		for steps := range uint64(8) {
			args := []uint64{1 + 3*steps, uint64(g.Uint32()), uint64(g.Uint32())}
			want := evaluate(&f, args)
			if got, err := instance.ExportedFunction("f").Call(t.Context(), args...); err != nil || uint32(got[0]) != want {
				t.Fatalf("seed %d: f%v gives %v, %v and not %d\n%s\n%s", seed, args, got, err, want, &f, code)
			}
		}
	}
	if irreducible < 150 {
		t.Errorf("only %d graphs were irreducible", irreducible)
	}
}
