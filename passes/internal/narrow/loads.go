package narrow

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/wasm"
)

// loadShape is what a scalar load yields.
type loadShape struct {
	typ    wasm.ValType
	bytes  uint8
	signed bool // false where the bytes fill the type
}

var loadShapes = [...]loadShape{
	wasm.I32Load: {wasm.I32, 4, false}, wasm.I64Load: {wasm.I64, 8, false},
	wasm.F32Load: {wasm.F32, 4, false}, wasm.F64Load: {wasm.F64, 8, false},
	wasm.I32Load8S: {wasm.I32, 1, true}, wasm.I32Load8U: {wasm.I32, 1, false},
	wasm.I32Load16S: {wasm.I32, 2, true}, wasm.I32Load16U: {wasm.I32, 2, false},
	wasm.I64Load8S: {wasm.I64, 1, true}, wasm.I64Load8U: {wasm.I64, 1, false},
	wasm.I64Load16S: {wasm.I64, 2, true}, wasm.I64Load16U: {wasm.I64, 2, false},
	wasm.I64Load32S: {wasm.I64, 4, true}, wasm.I64Load32U: {wasm.I64, 4, false},
}

func isLoad(op wasm.Op) bool { return op >= wasm.I32Load && op <= wasm.I64Load32U }

func (s loadShape) op() wasm.Op {
	s.signed = s.signed && 8*s.bytes < fold.Bits(s.typ)
	for op := wasm.I32Load; isLoad(op); op++ {
		if loadShapes[op] == s {
			return op
		}
	}
	return 0
}

// fuseLoads replaces a load and its only user, a conversion or a mask, with one load where the first stood.
func (n *narrower) fuseLoads() {
	f := n.f
	n.twin = dense.Cleared(n.twin, f.NumValues())
	fused := false
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if args := f.Args(v); len(args) > 0 && isLoad(f.Op(args[0])) && int(args[0]) < len(n.twin) && n.uses[args[0]] == 1 {
				fused = n.fuse(v, args[0]) || fused
			}
		}
	}
	if !fused {
		return
	}
	for _, b := range f.Blocks() {
		n.out = n.out[:0]
		for _, v := range f.Insts(b) {
			if n.twin[v] == ir.NoValue {
				n.out = append(n.out, v)
			} else if isLoad(f.Op(v)) {
				n.out = append(n.out, n.twin[v])
			}
		}
		f.SetInsts(b, n.out)
	}
}

func (n *narrower) fuse(v, load ir.Value) bool {
	f, in := n.f, n.f.Instr(load)
	shape := n.shapeAfter(v, loadShapes[in.Op])
	// A load of fewer bytes may miss a trap.
	if shape.bytes == 0 || shape.bytes < loadShapes[in.Op].bytes && f.Effects(load)&wasm.AnyTrap != 0 {
		return false
	}
	if in.Op, in.Align = shape.op(), min(in.Align, uint8(bits.TrailingZeros8(shape.bytes))); in.Op == 0 {
		return false
	}
	n.w.Count("narrow/load")
	n.twin[load] = f.Make(in, shape.typ, f.Arg(load, 0))
	if f.Guarded(load) {
		f.Guard(n.twin[load])
	}
	n.twin[v] = n.twin[load]
	f.Replace(v, n.twin[load])
	return true
}

// shapeAfter returns the load that yields what v makes of the load s, or the zero shape.
func (n *narrower) shapeAfter(v ir.Value, s loadShape) loadShape {
	f, op, t := n.f, n.f.Op(v), n.f.Type(v)
	switch kind := fold.Describe(op).Kind; {
	case op >= wasm.I32ReinterpretF32 && op <= wasm.F64ReinterpretI64:
		return loadShape{t, s.bytes, s.signed}
	case kind == fold.Wrap:
		return loadShape{t, min(s.bytes, 4), s.signed}
	case kind == fold.ExtendU && !s.signed:
		return loadShape{t, s.bytes, false}
	case kind == fold.ExtendS:
		return loadShape{t, s.bytes, s.signed || s.bytes == 4}
	case kind >= fold.Extend8S && kind <= fold.Extend32S && signedBits(kind) <= 8*s.bytes:
		return loadShape{t, signedBits(kind) / 8, true}
	case kind == fold.And:
		mask, _ := f.IntValue(f.Arg(v, 1))
		if bytes := uint8(bits.Len64(mask) / 8); mask == fold.Mask(8*bytes) && bytes <= s.bytes {
			return loadShape{t, bytes, false}
		}
	}
	return loadShape{}
}
