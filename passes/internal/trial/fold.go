package trial

import "wopt/wasm"

// Fold computes an integer op that cannot trap. A unary op ignores b.
func Fold(op wasm.Op, a, b uint64) (uint64, bool) {
	truth := func(c bool) (uint64, bool) {
		if c {
			return 1, true
		}
		return 0, true
	}
	sa, sb, mask, count := int64(a), int64(b), ^uint64(0), b&63
	if op >= wasm.I32Eqz && op <= wasm.I32GeU || op >= wasm.I32Clz && op <= wasm.I32Rotr {
		sa, sb, mask, count = int64(int32(a)), int64(int32(b)), 1<<32-1, b&31
	}
	switch op {
	case wasm.I32Eqz, wasm.I64Eqz:
		return truth(a == 0)
	case wasm.I32Eq, wasm.I64Eq:
		return truth(a == b)
	case wasm.I32Ne, wasm.I64Ne:
		return truth(a != b)
	case wasm.I32LtS, wasm.I64LtS:
		return truth(sa < sb)
	case wasm.I32LtU, wasm.I64LtU:
		return truth(a < b)
	case wasm.I32GtS, wasm.I64GtS:
		return truth(sa > sb)
	case wasm.I32GtU, wasm.I64GtU:
		return truth(a > b)
	case wasm.I32LeS, wasm.I64LeS:
		return truth(sa <= sb)
	case wasm.I32LeU, wasm.I64LeU:
		return truth(a <= b)
	case wasm.I32GeS, wasm.I64GeS:
		return truth(sa >= sb)
	case wasm.I32GeU, wasm.I64GeU:
		return truth(a >= b)
	case wasm.I32Add, wasm.I64Add:
		return (a + b) & mask, true
	case wasm.I32Sub, wasm.I64Sub:
		return (a - b) & mask, true
	case wasm.I32Mul, wasm.I64Mul:
		return a * b & mask, true
	case wasm.I32And, wasm.I64And:
		return a & b, true
	case wasm.I32Or, wasm.I64Or:
		return a | b, true
	case wasm.I32Xor, wasm.I64Xor:
		return a ^ b, true
	case wasm.I32Shl, wasm.I64Shl:
		return a << count & mask, true
	case wasm.I32ShrU, wasm.I64ShrU:
		return a >> count, true
	case wasm.I32ShrS, wasm.I64ShrS:
		return uint64(sa>>count) & mask, true
	case wasm.I32WrapI64, wasm.I64ExtendI32U:
		return uint64(uint32(a)), true
	case wasm.I64ExtendI32S:
		return uint64(int32(a)), true
	}
	return 0, false
}
