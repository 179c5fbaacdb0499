package fold

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"wopt/wasm"
)

func edges(t wasm.ValType) []Number {
	var all []Number
	switch t {
	case wasm.I32, wasm.I64:
		for _, x := range []uint64{0, 1, 2, 7, 31, 32, 33, 63, 64, 127, 128, 0x8000, 1<<24 + 1, 1<<31 - 1, 1 << 31, 1 << 32,
			1<<53 + 1, 1<<63 - 1, 1 << 63, 0x8000008000000001, 0x20000020000001, 0x123456789abcdef1} {
			all = append(all, Number{x & Mask(Bits(t))}, Number{-x & Mask(Bits(t))})
		}
	case wasm.F32, wasm.F64:
		width := Bits(t)
		infinity := FloatBits(math.Inf(1), width)
		patterns := []uint64{1, infinity - 1, infinity + 1, FloatBits(math.NaN(), width) + 5}
		for _, x := range []float64{0, 0.1, 0.5, 0.99, 1, 1.5, 2.5, 3, 1<<31 - 1, 1 << 31, 1<<31 + 1, 1<<32 - 1, 1 << 32, 1 << 63, 1 << 64, math.Inf(1)} {
			patterns = append(patterns, FloatBits(x, width))
		}
		for _, x := range patterns {
			all = append(all, Number{x}, Number{x | 1<<(width-1)})
		}
	case wasm.V128:
		r := rand.New(rand.NewPCG(1, 1))
		all = append(all, Number{})
		for _, lane := range slices.Repeat([]wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64}, 7) {
			var n Number
			for i, from := uint8(0), edges(lane); i < 128/Bits(lane); i++ {
				n.setLane(i, Bits(lane), from[r.IntN(len(from))][0])
			}
			all = append(all, n)
		}
	}
	return all
}

// compile returns a function that runs in on its parameters, in wazero's interpreter.
func compile(t *testing.T, runtime wazero.Runtime, in wasm.Instr) api.Function {
	info := in.Op.Info()
	var code wasm.Code
	for i := range info.Params {
		code.Instrs = append(code.Instrs, wasm.Instr{Op: wasm.LocalGet, A: uint32(i)})
	}
	code.Instrs = append(code.Instrs, in, wasm.Instr{Op: wasm.End})
	m := &wasm.Module{
		Types:   []wasm.Type{{Params: info.Params, Results: info.Results}},
		Funcs:   make([]wasm.Func, 1),
		Exports: []wasm.Export{{Name: "f"}},
	}
	code.Store(&m.Funcs[0], false)
	instance, err := runtime.Instantiate(t.Context(), m.Encode(wasm.EncodeOptions{}))
	if err != nil {
		t.Fatalf("%v: %v", in.Op, err)
	}
	return instance.ExportedFunction("f")
}

func run(t *testing.T, fn api.Function, op wasm.Op, operands ...Number) (result Number, ok bool) {
	var params []uint64
	for i, typ := range op.Info().Params {
		if params = append(params, operands[i][0]); typ == wasm.V128 {
			params = append(params, operands[i][1])
		}
	}
	results, err := fn.Call(t.Context(), params...)
	copy(result[:], results)
	if typ := op.Info().Results[0]; typ != wasm.V128 {
		result[0] &= Mask(Bits(typ))
	}
	if o := Describe(op); o.Kind >= floatAdd && o.Kind <= resize {
		for i := range 128 / o.Out {
			result.setLane(i, o.Out, FloatBits(Float(result.lane(i, o.Out), o.Out), o.Out))
		}
	}
	return result, err == nil
}

func TestEvalAgreesWithWazero(t *testing.T) {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	tested := 0
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		in, params := wasm.Instr{Op: op}, op.Info().Params
		if op == wasm.I8x16Shuffle {
			in.Bits, in.A, in.B = 0x1f00110210030f04, 0x05051e01, 0x0a141516
		} else if op.Info().Imm == wasm.ImmLane {
			in.Small = op.Info().Lanes - 1
		}
		if _, ok := Eval(in, Number{}, Number{1}, Number{}); !ok || len(params) == 0 {
			continue
		}
		tested++
		fn, seconds := compile(t, runtime, in), []Number{{}}
		if len(params) > 1 {
			seconds = edges(params[1])
		}
		for _, a := range edges(params[0]) {
			for i, b := range seconds {
				c := seconds[(i+5)%len(seconds)]
				want, returns := run(t, fn, op, a, b, c)
				if got, ok := Eval(in, a, b, c); ok != returns || ok && got != want {
					t.Fatalf("%v of %x, %x: got %x, %t; want %x, %t", op, a, b, got, ok, want, returns)
				}
			}
		}
	}
	if tested < 290 {
		t.Errorf("only %d ops fold", tested)
	}
}
