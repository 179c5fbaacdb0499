package harness

import (
	"slices"
	"strings"

	"wopt/wasm"
)

// floatShape is a float type, or a vector of one.
type floatShape uint8

const (
	shapeF32 floatShape = 1 + iota
	shapeF64
	shapeF32x4
	shapeF64x2
)

const (
	nan32 = 0x7fc00000
	nan64 = 0x7ff8 << 48
)

var shapes = [...]struct {
	name       string
	typ        wasm.ValType
	nan        wasm.Instr
	eq, choose wasm.Op
}{
	shapeF32:   {"f32", wasm.F32, wasm.Instr{Op: wasm.F32Const, Bits: nan32}, wasm.F32Eq, wasm.Select},
	shapeF64:   {"f64", wasm.F64, wasm.Instr{Op: wasm.F64Const, Bits: nan64}, wasm.F64Eq, wasm.Select},
	shapeF32x4: {"f32x4", wasm.V128, wasm.ConstV128(nan32<<32|nan32, nan32<<32|nan32), wasm.F32x4Eq, wasm.V128Bitselect},
	shapeF64x2: {"f64x2", wasm.V128, wasm.ConstV128(nan64, nan64), wasm.F64x2Eq, wasm.V128Bitselect},
}

// nanResult gives the shape of each op whose NaN bits the spec leaves open.
var nanResult = func() (table [wasm.NumOps]floatShape) {
	arithmetic := []string{
		"add", "sub", "mul", "div", "min", "max", "sqrt", "ceil", "floor", "trunc", "nearest",
		"demote", "promote", "relaxed",
	}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		prefix, name, _ := strings.Cut(op.String(), ".")
		name, _, _ = strings.Cut(name, "_")
		for shape := shapeF32; shape <= shapeF64x2; shape++ {
			if prefix == shapes[shape].name && slices.Contains(arithmetic, name) {
				table[op] = shape
			}
		}
	}
	return table
}()

// canonicalize makes each NaN in the value on the stack the positive canonical one.
func (w *body) canonicalize(shape floatShape) {
	s := &shapes[shape]
	choose := func(w *body, x uint32) {
		w.watchNaN(shape, x)
		w.emit(s.nan, get(x), get(x), op(s.eq), op(s.choose))
	}
	if w.Compact {
		w.emit(call(w.helper(helperKey{job: s.name}, types{s.typ}, types{s.typ}, func(w *body) {
			w.emit(get(0))
			choose(w, 0)
		})))
		return
	}
	x := w.temp(s.typ, roleValue)
	w.emit(tee(x))
	choose(w, x)
}
