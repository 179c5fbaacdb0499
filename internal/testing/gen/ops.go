package gen

import "wopt/wasm"

// catalog sorts the op table by what the generator needs an op for.
type catalog struct {
	compute map[wasm.ValType][]wasm.Op // on numbers and vectors alone, by result
	loads   map[wasm.ValType][]wasm.Op // accesses with a result
	stores  []wasm.Op
	alike   [wasm.NumOps][]wasm.Op // computations with the same operand and result types
}

var ops = func() *catalog {
	c := &catalog{compute: map[wasm.ValType][]wasm.Op{}, loads: map[wasm.ValType][]wasm.Op{}}
	bySignature := map[string][]wasm.Op{}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		switch info := op.Info(); {
		case info.Effects&wasm.MayNotReturn != 0: // waits
		case info.Width > 0 && len(info.Results) == 0:
			c.stores = append(c.stores, op)
		case info.Width > 0:
			c.loads[info.Results[0]] = append(c.loads[info.Results[0]], op)
		case isComputation(info):
			c.compute[info.Results[0]] = append(c.compute[info.Results[0]], op)
			bySignature[signatureOf(info)] = append(bySignature[signatureOf(info)], op)
		}
	}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		if isComputation(op.Info()) {
			c.alike[op] = bySignature[signatureOf(op.Info())]
		}
	}
	return c
}()

func isComputation(info *wasm.OpInfo) bool {
	plain := info.Imm == wasm.ImmNone || info.Imm == wasm.ImmLane || info.Imm == wasm.ImmV128
	return plain && len(info.Params) > 0 && len(info.Results) == 1 && info.Feature&wasm.FeatureGC == 0
}

func signatureOf(info *wasm.OpInfo) string {
	key := []byte{byte(info.Imm), info.Lanes, byte(info.Results[0])}
	for _, t := range info.Params {
		key = append(key, byte(t))
	}
	return string(key)
}

// typedOp returns the op of type t with a name such as "add".
func typedOp(t wasm.ValType, name string) wasm.Op { return namedOp(t.String() + "." + name) }

func namedOp(name string) wasm.Op {
	op, ok := wasm.OpByName(name)
	if !ok {
		panic("gen: no op is called " + name)
	}
	return op
}

func isInt(t wasm.ValType) bool   { return t == wasm.I32 || t == wasm.I64 }
func isFloat(t wasm.ValType) bool { return t == wasm.F32 || t == wasm.F64 }

func bitsOf(t wasm.ValType) int {
	if t == wasm.I32 || t == wasm.F32 {
		return 32
	}
	return 64
}
